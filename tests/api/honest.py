"""Functions that use no later data, however much they look as if they did. Each must pass."""

import numpy as np
import pandas as pd
from scipy import signal
from sklearn.linear_model import LinearRegression

_BY_LENGTH = {}


def _fitted_on(p, rows):
    x = np.column_stack([p.shift(1), p.shift(2)])
    model = LinearRegression().fit(x[2:rows], p.iloc[2:rows])
    return pd.Series(model.predict(x[rows:]), p.index[rows:], name="forecast")


def _next_days(p):
    return pd.Series(p.iloc[-1], pd.bdate_range(p.index[-1], periods=4)[1:], name="forecast")


def _refusing(p):
    if len(p) < 100 or (p.pct_change().abs() > 0.5).any():
        raise ValueError("These cannot be the prices.")
    return p.diff()


def _in_place(p):
    p -= p.iloc[0]
    return p


def _remembered(p):
    return _BY_LENGTH.setdefault(len(p), p.rolling(3).mean())


def _single_precision(p):
    return signal.fftconvolve(p.to_numpy(np.float32), np.full(5, 0.2, np.float32))[: len(p)]


def _table_of_steps(p):
    made = {"unique_id": "oil", "cutoff": p.index, "forecast": p.to_numpy()}
    later = ({"ds": p.index.shift(h, "B"), "y": p.shift(-h).to_numpy()} for h in (1, 2))
    return pd.concat(pd.DataFrame(made | each) for each in later)


HONEST = {
    "ewm": lambda p: p.ewm(span=10).mean(),
    "expanding z-score": lambda p: (p - p.expanding().mean()) / p.expanding().std(),
    "expanding rank": lambda p: p.expanding().rank(pct=True),
    "rolling with a warm-up": lambda p: p.rolling(40).std(),
    "warm-up dropped": lambda p: np.log(p).diff().rolling(20).mean().dropna(),
    "running maximum": lambda p: np.maximum.accumulate(p.to_numpy()),
    "one-sided filter": lambda p: signal.lfilter(*signal.butter(2, 0.2), p),
    "weekends filled forwards": lambda p: p.asfreq("D").ffill(),
    "weeks labelled on the right": lambda p: p.resample("W-FRI").mean(),
    "months labelled at their end": lambda p: p.resample("ME").mean(),
    "months as periods": lambda p: p.groupby(p.index.to_period("M")).mean(),
    "last row of each month": lambda p: p.groupby(p.index.to_period("M")).tail(1),
    "last week's mean each day": lambda p: p.resample("W").mean().reindex(p.index, method="ffill"),
    "rows dropped by their own move": lambda p: p[p.diff() > 0],
    "last rows only": lambda p: p.tail(60).ewm(span=30).mean().tail(30),
    "newest first, with a time zone": lambda p: p.diff().tz_localize("UTC")[::-1],
    "fitted on the first rows": lambda p: _fitted_on(p, 60),
    "fitted on a share of the rows": lambda p: _fitted_on(p, int(0.8 * len(p))),
    "fitted up to a date": lambda p: _fitted_on(p, len(p[:"2020-10-01"])),
    "yesterday as the forecast": lambda p: p.shift().rename("forecast"),
    "forecast beside its outcome": lambda p: pd.DataFrame({"y": p, "forecast": p.shift()}),
    "forecasts after the last price": _next_days,
    "forecasts before and after it": lambda p: pd.concat([p.shift(), _next_days(p)]).rename(
        "forecast"
    ),
    "table of steps": _table_of_steps,
    "dates in a column": lambda p: p.diff().dropna().reset_index(),
    "seeded": lambda p: p + np.random.default_rng(1).normal(size=len(p)),
    "Fourier rounding": lambda p: signal.fftconvolve(p, np.full(5, 0.2))[: len(p)],
    "single precision": _single_precision,
    "centred and put back": lambda p: (p - p.mean()).ewm(span=5).mean() + p.mean(),
    "nothing but rounding": lambda p: (p - p.mean()) + p.mean() - p,
    "refuses short or wild input": _refusing,
    "several columns": lambda p: pd.DataFrame({"lag": p.shift(), "up": p.diff() > 0, "words": "x"}),
    "columns of one name": lambda p: pd.concat([p, p.shift(), p.shift(2)], axis=1),
    "dummies": lambda p: pd.get_dummies(np.sign(p.pct_change().round(1)) + 0),
    "a rare flag": lambda p: p.pct_change().abs() > 0.5,
    "infinities": lambda p: 1 / p.diff().clip(lower=0),
    "constant": lambda p: np.ones(len(p)),
    "calendar": lambda p: pd.DataFrame(
        {"day": p.index.day_of_week, "month": p.index.month}, p.index
    ),
    "trend and regime": lambda p: {"t": np.arange(len(p)), "late": p.index > "2020-11-01"},
    "in place": _in_place,
    "remembered": _remembered,
    "driver": lambda p, drivers: (p - drivers["other"]).shift().rename("forecast"),
}
