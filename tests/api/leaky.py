"""Functions that use later data, as researchers come to write them. Each must fail an audit."""

import numpy as np
import pandas as pd
from scipy import signal
from sklearn.linear_model import LinearRegression
from statsmodels.tsa.filters.hp_filter import hpfilter

from tests.markets import walk_prices

PRICES = walk_prices(150).drop(pd.to_datetime(["2020-09-07", "2020-11-26", "2020-12-25"]))
_SMOOTH = PRICES.rolling(3, center=True, min_periods=1).mean()
_SLOW = PRICES.rolling(100, center=True, min_periods=1).mean()
_REMEMBERED = {}


def _lags(p):
    return pd.concat([p.shift(1), p.shift(2)], axis=1).dropna()


def _in_place(p):
    p /= p.iloc[-1]
    return p


def _scale_remembered(p):
    return p / _REMEMBERED.setdefault("scale", p.max())


def _result_remembered(p, seen={}):  # noqa: B006
    return seen.setdefault("result", p.rolling(5, center=True).mean())


def _fitted_on_everything(p):
    x = _lags(p)
    fitted = LinearRegression().fit(x.to_numpy(), p[x.index]).predict(x.to_numpy())
    return pd.Series(fitted, x.index, name="forecast")


def _best_window(p):
    window = min(
        (2, 5, 20),
        key=lambda n: (p - p.rolling(n).mean().shift(-n)).abs().iloc[-60:-20].mean() / n**0.5,
    )
    return p.rolling(window).mean().rename(f"mean of {window}")


def _scaled_by_training_share(p):
    train = p.iloc[: int(0.8 * len(p))]
    return (p - train.mean()) / train.std()


def _last_block_smoothed(p):
    split = int(0.95 * len(p))
    return pd.concat([p[:split], p[split:].rolling(5, center=True, min_periods=1).mean()])


def _one_day_mended(p):
    return p.mask(p.index == "2020-10-14").interpolate()


def _spikes_removed(p):
    around = (p.shift(1) + p.shift(-1)) / 2
    back = (p.shift(1) / p.shift(-1) - 1).abs() < 0.1
    return p.mask(back & (p > 1.15 * around), around)


def _table_of_steps(p):
    steps = [pd.DataFrame({"cutoff": p.index, "mine": p.shift(-h).to_numpy()}) for h in (0, 1)]
    return pd.concat(steps)


LEAKY = {
    "z-score": lambda p: (p - p.mean()) / p.std(),
    "over the maximum": lambda p: p / p.max(),
    "less the minimum": lambda p: p - p.min(),
    "scaled, last rows only": lambda p: (p - p.mean()).shift().tail(30),
    "scaled by a share of the rows": _scaled_by_training_share,
    "scaled by the first rows, those included": lambda p: p / p.iloc[:40].mean(),
    "ranks": lambda p: p.rank(),
    "quantile labels": lambda p: pd.qcut(p, 3, labels=["low", "middle", "high"]),
    "winsorised": lambda p: p.diff().clip(*p.diff().quantile([0.01, 0.99])),
    "month means": lambda p: p.groupby(p.index.to_period("M")).transform("mean"),
    "weekday means": lambda p: p - p.groupby(p.index.day_of_week).transform("mean"),
    "months labelled at their start": lambda p: p.resample("MS").mean(),
    "weeks labelled on the left": lambda p: p.resample("W", label="left").last(),
    "centred mean": lambda p: p.rolling(5, center=True).mean(),
    "filtfilt": lambda p: signal.filtfilt(*signal.butter(2, 0.2), p),
    "savgol": lambda p: signal.savgol_filter(p, 11, 2),
    "Hodrick-Prescott": lambda p: hpfilter(p)[1],
    "gradient": lambda p: np.gradient(p),
    "detrended": lambda p: signal.detrend(p),
    "warm-up filled backwards": lambda p: p.rolling(20).mean().bfill(),
    "warm-up filled with the mean": lambda p: p.diff().fillna(p.diff().mean()),
    "one column of two filled backwards": lambda p: pd.concat(
        [p, p.rolling(30).max().bfill(limit=1)], axis=1
    ),
    "weekends interpolated": lambda p: p.asfreq("D").interpolate(),
    "holidays filled backwards": lambda p: p.asfreq("B").bfill(),
    "blanks interpolated": lambda p: p.interpolate(),
    "outliers interpolated": lambda p: p.mask(
        p.diff().abs() > 2.5 * p.diff().expanding(20).std().shift()
    ).interpolate(),
    "spikes removed": _spikes_removed,
    "one day mended": _one_day_mended,
    "last block smoothed": _last_block_smoothed,
    "last value repeated": lambda p: p.mask(np.arange(len(p)) == len(p) - 2).bfill(),
    "rows dropped by the next move": lambda p: p[p.pct_change().shift(-1).abs() < 0.2],
    "tomorrow": lambda p: p.shift(-1),
    "tomorrow's sign": lambda p: p.shift(-1) > p,
    "tomorrow's sign in words": lambda p: np.where(p.shift(-1) > p, "up", "down"),
    "a crash to come": lambda p: p[::-1].rolling(10).min()[::-1] < 0.5 * p,
    "rolled round": lambda p: np.roll(p, 1),
    "a trace of tomorrow": lambda p: p + 1e-10 * p.shift(-1).fillna(0),
    "share of the rows gone": lambda p: p * np.linspace(0, 1, len(p)),
    "days to the next row": lambda p: p.index.to_series().diff(-1).dt.days.fillna(-1),
    "fitted on everything": _fitted_on_everything,
    "window chosen on everything": _best_window,
    "forecast from its own date": lambda p: p.ewm(span=5).mean().rename("forecast"),
    "one forecast, of the last date": lambda p: p.tail(1).rename("forecast"),
    "first forecast filled backwards": lambda p: p.shift().bfill().rename("Forecast"),
    "forecast beside a feature": lambda p: pd.DataFrame({"lag": p.shift(), "forecast": p}),
    "table of steps": _table_of_steps,
    "in place": _in_place,
    "scale remembered": _scale_remembered,
    "result remembered": _result_remembered,
    "looked up": lambda p: _SLOW.reindex(p.index),
    "looked up by place": lambda p: _SMOOTH.to_numpy()[: len(p)],
    "partly looked up": lambda p: p - _SMOOTH.shift(-1).reindex(p.index),
    "driver a day early": lambda p, drivers: drivers["other"].shift(-1),
    "driver scaled": lambda p, drivers: p - drivers["other"] / drivers["other"].mean(),
}
