"""The 19 technical indicators of the logistic direction paper, as model inputs.

Definitions and windows are those of R's TTR package, except that SAR follows TA-Lib and ROC is a
plain return. Ratios divide by a price's absolute value, so negative prices keep their meaning.
Where a range or a volume is zero, an indicator takes its neutral value. Row t depends only on rows
up to t, bit for bit, but recursive averages remember where their window began.

TA-Lib is imported where it is used, since it loads Polars wherever that is installed.
"""

import numpy as np
from numpy.typing import ArrayLike

from crudecast.arrays import Bools, Floats
from crudecast.errors import InputError
from crudecast.market.history import History

NAMES = (
    *("WMA", "DEMA", "ADX", "MACD", "CCI", "Mo", "RSI", "ATR", "CLV", "CMF"),
    *("CMO", "EMV", "MFI", "ROC", "VHF", "SAR", "TRIX", "WPR", "SNR"),
)
_OF_RANGES = {"ADX", "CCI", "ATR", "CLV", "SAR", "WPR", "SNR"}
_OF_VOLUMES = {"CMF", "EMV", "MFI"}
#: Every indicator is finite from this row on; TRIX is the last to start.
WARM_UP = 58

# TA-Lib takes anything below a fixed epsilon for zero, so series are moved to about 2^40 first.
_WORKING_EXPONENT = 40
# A move below this share of the largest price so far is rounding.
_ROUNDING = 1e-12
# Bounds on model inputs, so that one wild bar cannot set the scale of a whole column.
_LIMIT = 10.0
_LARGEST_RETURN = 0.25


def indicator_inputs(
    close: ArrayLike,
    high: ArrayLike | None = None,
    low: ArrayLike | None = None,
    volume: ArrayLike | None = None,
) -> dict[str, Floats]:
    """Give the indicators that the series allow, stationary, bounded and free of units.

    Closes allow WMA, DEMA, MACD, Mo, RSI, CMO, ROC, VHF and TRIX. Highs and lows add ADX, CCI, ATR,
    CLV, SAR, WPR and SNR, and volumes on top of those add CMF, EMV and MFI.

    Moves are counted in ATRs, up to 10; with closes alone, the ATR is that of bars with no range.
    WMA, DEMA and SAR become the close's distance above them, and Mo, MACD and TRIX the moves that
    they measure. ATR is compared with its 50-row counterpart, EMV is taken at the last 20 rows'
    mean volume and squashed, ROC is capped at 25%, and percentages become fractions.

    Args:
        close: Finite prices, oldest first.
        high: With ``low``. A bar spans whichever of its three prices are known, so a missing or
            inconsistent one does no harm.
        low: With ``high``.
        volume: A missing or negative volume counts as none.

    Returns:
        Arrays as long as ``close``, in the order of ``NAMES``, NaN only within the first
        ``WARM_UP`` rows. Scaling the prices or the volumes by a power of two changes no bit.
    """
    bars = _Bars(close, high, low, volume)
    values = _from_closes(bars)
    if bars.has_range:
        values |= _from_ranges(bars)
    if bars.has_volume:
        values |= _from_volumes(bars)
    ranges = bars.true_range(14)

    for name in values.keys() & {"WMA", "DEMA", "SAR"}:
        values[name] = _ratio(bars.close - values[name], ranges)
    for name in ("Mo", "MACD", "TRIX"):
        values[name] = _ratio(values[name], ranges)
    for name in values.keys() & {"ADX", "CCI", "RSI", "CMO", "MFI"}:
        values[name] = values[name] / 100
    values["ROC"] = values["ROC"].clip(-_LARGEST_RETURN, _LARGEST_RETURN)
    if bars.has_range:
        values["ATR"] = _ratio(ranges, bars.true_range(50), neutral=1)
    if bars.has_volume:
        ease = _ratio(values["EMV"] / 10_000 * _window_sum(bars.volume, 20) / 20, ranges**2)
        values["EMV"] = ease / (1 + abs(ease))
    return {name: values[name].clip(-_LIMIT, _LIMIT) for name in NAMES if name in values}


def indicators_of(history: History) -> dict[str, Floats]:
    """The indicators that a history's columns allow, with known rolls taken out of its bars."""
    columns, rolled = history.columns, history.held - history.close
    if not {"high", "low"} <= columns.keys():
        return indicator_inputs(history.held)
    high, low = columns["high"] + rolled, columns["low"] + rolled
    return indicator_inputs(history.held, high, low, columns.get("volume"))


def missing_indicators(history: History) -> list[str]:
    """Name, in a note, the indicators that a history's columns do not allow."""
    if not {"high", "low"} <= history.columns.keys():
        lacking, needing = "highs and lows", _OF_RANGES | _OF_VOLUMES
    elif "volume" not in history.columns:
        lacking, needing = "volumes", _OF_VOLUMES
    else:
        return []
    missing = [name for name in NAMES if name in needing]
    return [
        f"Without {lacking}, {len(NAMES) - len(missing)} of the {len(NAMES)} indicators are used."
        f" Left out: {', '.join(missing)}."
    ]


class _Bars:
    """Consistent bars, with prices and volumes each scaled by a power of two."""

    def __init__(
        self,
        close: ArrayLike,
        high: ArrayLike | None,
        low: ArrayLike | None,
        volume: ArrayLike | None,
    ) -> None:
        closes = np.asarray(close, dtype=float)
        if closes.ndim != 1 or not closes.size or not np.isfinite(closes).all():
            raise InputError(
                f"Cannot compute indicators from closes shaped {closes.shape}. "
                "Give one finite close for each bar, and at least one."
            )
        prices = np.array([closes, _beside(closes, high, "highs"), _beside(closes, low, "lows")])
        sizes = np.fmax.reduce(abs(prices))
        volumes = np.fmax(_beside(closes, volume, "volumes"), 0)
        shift = _shift(sizes)
        prices = np.ldexp(prices, shift)
        self.close, self.high, self.low = prices[0], np.fmax.reduce(prices), np.fmin.reduce(prices)
        self.has_range = high is not None
        self.has_volume = self.has_range and volume is not None
        self.volume = np.ldexp(volumes, _shift(volumes))
        self.rounding = _ROUNDING * np.ldexp(np.maximum.accumulate(sizes), shift)

    def cleaned(self, moves: Floats) -> Floats:
        """Set to zero the moves that are mere rounding."""
        return np.where(abs(moves) <= self.rounding, 0.0, moves)

    def true_range(self, rows: int) -> Floats:
        """Give Wilder's average true range."""
        import talib

        return self.cleaned(talib.ATR(self.high, self.low, self.close, rows))


def _from_closes(bars: _Bars) -> dict[str, Floats]:
    """MACD and TRIX are price moves, which unlike percentages stay sound across zero."""
    import talib

    close = bars.close
    change = talib.MOM(close, 1)
    moved = bars.cleaned(change)
    triple = talib.EMA(talib.EMA(talib.EMA(close, 20), 20), 20)
    still = bars.cleaned(talib.ATR(close, close, close, 14)) == 0
    return {
        "WMA": talib.WMA(close, 10),
        "DEMA": talib.DEMA(close, 10),
        "MACD": bars.cleaned(talib.EMA(close, 12) - talib.EMA(close, 26)),
        "Mo": change,
        "RSI": np.where(still, 50.0, talib.RSI(close, 14)),
        "CMO": np.where(_idle(moved, 14), 0.0, talib.CMOU(close, 14)),
        "ROC": _ratio(change, abs(bars.cleaned(np.append(np.nan, close[:-1])))),
        "VHF": np.where(_idle(moved, 28), 0.0, talib.VHF(close, 28)),
        "TRIX": bars.cleaned(talib.MOM(triple, 1)),
    }


def _from_ranges(bars: _Bars) -> dict[str, Floats]:
    import talib

    high, low, close = bars.high, bars.low, bars.close
    ranges, top = bars.true_range(14), talib.MAX(high, 14)
    typical_moves = bars.cleaned(talib.MOM(high + low + close, 1))
    return {
        "ADX": talib.ADX(high, low, close, 14) * (ranges != 0),
        "CCI": np.where(_idle(typical_moves, 19), 0.0, talib.CCI(high, low, close, 20)),
        "ATR": ranges,
        "CLV": _ratio((close - low) - (high - close), bars.cleaned(high - low)),
        "SAR": talib.SAR(high, low, 0.02, 0.2),
        "WPR": _ratio(top - close, bars.cleaned(top - talib.MIN(low, 14)), neutral=0.5),
        "SNR": _ratio(abs(talib.MOM(close, 14)), ranges),
    }


def _from_volumes(bars: _Bars) -> dict[str, Floats]:
    import talib

    high, low, close, volume = bars.high, bars.low, bars.close, bars.volume
    # TA-Lib's money flow takes the sign of the price, and its EMV repeats itself on an idle bar.
    flow = abs(high + low + close) * volume
    direction = np.sign(bars.cleaned(talib.MOM(high + low + close, 1)))
    inflow, outflow = (_window_sum(flow * np.maximum(way * direction, 0), 14) for way in (1, -1))
    return {
        "CMF": np.where(_idle(volume, 20), 0.0, talib.CMF(high, low, close, volume, 20)),
        "EMV": _ratio(talib.MOM((high + low) / 2, 1) * (high - low) * 10_000, volume),
        "MFI": 100 * _ratio(inflow, inflow + outflow, neutral=0.5),
    }


def _beside(closes: Floats, series: ArrayLike | None, name: str) -> Floats:
    """Read a series that goes with the closes, with NaN for whatever is absent or infinite."""
    values = np.full_like(closes, np.nan) if series is None else np.asarray(series, dtype=float)
    if values.shape != closes.shape:
        raise InputError(
            f"The {name} have shape {values.shape} and the closes {closes.shape}. "
            "Give one for each close, with NaN where it is unknown."
        )
    return np.where(np.isfinite(values), values, np.nan)


def _shift(sizes: Floats) -> int:
    """Choose the working unit from the first size above zero, so that later rows cannot move it."""
    return _WORKING_EXPONENT - int(np.frexp(sizes[(sizes > 0).argmax()])[1])


def _ratio(top: Floats, bottom: Floats, neutral: float = 0.0) -> Floats:
    return np.divide(top, bottom, out=np.where(np.isnan(top), np.nan, neutral), where=bottom != 0)


def _idle(values: Floats, rows: int) -> Bools:
    """Mark where the last ``rows`` values are all zero, which a running sum of them would blur."""
    import talib

    return talib.SUM(abs(np.sign(values)), rows) == 0


def _window_sum(values: Floats, rows: int) -> Floats:
    """Sum the last ``rows`` values, none of them negative."""
    import talib

    return np.where(_idle(values, rows), 0.0, np.maximum(talib.SUM(values, rows), 0))
