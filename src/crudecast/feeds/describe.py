"""What a series looks like: its span, gaps, largest moves, moments and unit-root tests."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.market.gaps import missing_bars
from crudecast.market.history import History

_LISTED = 5
_LAGS = (0, 1, 2)
_FEWEST_FOR_TEST = 20


@dataclass(frozen=True)
class Description:
    """A series in figures. Dates are written out, and a moment that is undefined is NaN.

    Attributes:
        rows: How many prices there are, from ``first`` to ``last``.
        gap_count: The runs of missing bars, and ``missing_bars`` their total length. With no
            market, holidays count among them.
        gaps: The longest five, longest first: the bars ``missing`` between ``after`` and ``until``.
        moves: The largest five, largest first: each ``date``, the price ``before``, the ``close``
            and the ``change``.
        deviation: The sample standard deviation.
        kurtosis: The fourth standardised moment, 3 for a normal distribution.
        unit_root: The ``statistic`` and ``p_value`` of the augmented Dickey-Fuller test at ``lags``
            0 to 2, less any that the prices cannot support. Its null is a unit root.
    """

    rows: int
    first: str
    last: str
    gap_count: int
    missing_bars: int
    gaps: pd.DataFrame
    moves: pd.DataFrame
    minimum: float
    maximum: float
    mean: float
    deviation: float
    median: float
    skewness: float
    kurtosis: float
    unit_root: pd.DataFrame


def describe(series: History) -> Description:
    """Describe a series' closes."""
    dates, close, label = series.dates, series.close, series.calendar.label
    missing, change = missing_bars(dates, series.calendar), np.nan_to_num(series.moves[1:])
    # Scaled, so that fourth powers neither overflow nor vanish.
    scale = float(np.ptp(close)) or np.nan
    centred = (close - close.mean()) / scale
    squares = centred * centred
    variance = squares.mean()
    gaps = [(label(dates[i]), label(dates[i + 1]), missing[i]) for i in _largest(missing)]
    moves = [(label(dates[i + 1]), *close[i : i + 2], change[i]) for i in _largest(abs(change))]
    tests = filter(None, (_dickey_fuller(centred, lags) for lags in _LAGS))
    return Description(
        rows=len(close),
        first=label(dates[0]),
        last=label(dates[-1]),
        gap_count=int(np.count_nonzero(missing)),
        missing_bars=int(missing.sum()),
        gaps=pd.DataFrame(gaps, columns=["after", "until", "missing"]),
        moves=pd.DataFrame(moves, columns=["date", "before", "close", "change"]),
        minimum=float(close.min()),
        maximum=float(close.max()),
        mean=float(close.mean()),
        deviation=float(np.nan_to_num(scale * np.sqrt(squares.sum() / max(len(close) - 1, 1)))),
        median=float(np.median(close)),
        skewness=float((squares * centred).mean() / variance**1.5),
        kurtosis=float((squares * squares).mean() / variance**2),
        unit_root=pd.DataFrame(tests, columns=["lags", "statistic", "p_value"]),
    )


def _largest(sizes: np.ndarray) -> list[int]:
    return [row for row, size in pd.Series(sizes).nlargest(_LISTED).items() if size > 0]


def _dickey_fuller(prices: Floats, lags: int) -> tuple[int, float, float] | None:
    """Regress each change on the level before it, a constant, a trend and ``lags`` changes.

    The statistic is the level's t-ratio, and its p-value is MacKinnon's (1994) approximation.
    """
    if len(prices) < _FEWEST_FOR_TEST or np.isnan(prices[0]):
        return None
    from statsmodels.tsa.stattools import adfuller

    with warnings.catch_warnings(action="ignore"):  # A degenerate fit is left out below.
        test = adfuller(prices, lags, "ct", autolag=None, store=True, result_object=True)
    fit = test.resstore.resols
    # The level, a constant, a trend and the lags must be distinct, and must leave some error.
    if fit.model.rank < 3 + lags or fit.ssr <= 1e-20 * fit.uncentered_tss:
        return None
    return lags, test.statistic, test.pvalue
