"""Prices and dates that cannot be right.

A price is judged only from the trusted rows before it, so that dropping it cannot leak.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Dates, Floats
from crudecast.market.calendars import ONE_DAY

# More wrong prices in a row than this are in another unit, and no slip.
LONGEST_SLIP = 3

# Jumps are logarithms of ratios. Gas has quadrupled in a day, and a tonne is 7.4 barrels.
_LEAST_JUMP = np.log(6)
_ONE_PLACE = np.log(10)
_LARGE_SLIP = np.log(30)
# The usual moves that a jump must exceed: with a slip's own size, and with any other.
_SLIP_MOVES, _OTHER_MOVES = 35, 85
_PRECEDENT = 2.5
_FEWEST_ROWS = 4
_USUAL_ROWS = 100
_MEMORY = 1000
_UNKNOWN_MOVE = 0.09

_FAR_GAPS = 10
_LONG_WEEKEND = np.timedelta64(4, "D")
_NEARLY_A_YEAR = np.timedelta64(300, "D")


class Suspect(NamedTuple):
    """Rows ``start`` to ``stop - 1``, and whether they last too long to be slips."""

    start: int
    stop: int
    lasting: bool = False


def suspect_prices(close: Floats) -> Iterator[Suspect]:
    """Find each run of zeros, slipped decimal points or prices in another unit, oldest first."""
    with np.errstate(divide="ignore", invalid="ignore"):
        sizes = np.log(np.abs(close))
        jumps = np.abs(np.diff(sizes, prepend=np.nan))
    rows = np.flatnonzero((jumps > _LEAST_JUMP) & np.isfinite(np.roll(sizes, 1)))
    trusted = np.ones(len(close), bool)
    stop, excused, excused_until = _FEWEST_ROWS, 0.0, 0
    zero_excused_until = 0
    for row, jump in zip(rows.tolist(), jumps[rows].tolist(), strict=True):
        # A real jump is a precedent. Remembering it spares most of the work in a wild series.
        if row < stop or (row < excused_until and jump < excused):
            continue
        if close[row] == 0 and row < zero_excused_until:
            continue
        past = slice(max(row - _MEMORY, 0), row)
        if _cannot_follow(close[past][trusted[past]], close[row]):
            stop = row + 1
            while stop < len(close) and abs(sizes[stop] - sizes[row - 1]) > _LEAST_JUMP:
                stop += 1
            trusted[row:stop] = False
            yield Suspect(row, stop, int(np.count_nonzero(close[row:stop])) > LONGEST_SLIP)
            stop += 1
        elif close[row] == 0:
            zero_excused_until = row + _MEMORY
        elif row > 2 * _FEWEST_ROWS and (close[row] > 0) == (close[row - 1] > 0):
            excused, excused_until = _PRECEDENT * jump, row + _MEMORY


def _cannot_follow(past: Floats, price: float) -> bool:
    """Tell whether a jump is far beyond both the usual move and the largest that has been seen."""
    last = abs(past[-1])
    usual = _usual_move(past) / last
    crossings = np.count_nonzero(np.sign(past) != np.sign(past[-1]))
    if price == 0:
        # One negative price, as WTI has had, does not make a spread of a series.
        far_from_zero = past.all() and crossings <= 2 and _SLIP_MOVES * usual < _ONE_PLACE
        return bool(far_from_zero and _PRECEDENT * _largest_jump(past) < np.log(100))
    if abs(price) < last and (crossings > 2 or np.sign(price) != np.sign(past[-1])):
        return False
    level = np.median(np.abs(past[-20:]))
    if level / 3 < abs(price) < 3 * level:  # A spike has fallen back.
        return False
    jump = abs(np.log(abs(price)) - np.log(last))
    slip = jump > _LARGE_SLIP or abs(jump - _ONE_PLACE) < 0.04 + 3 * usual
    moves = _SLIP_MOVES if slip else _OTHER_MOVES
    return bool(jump > max(moves * usual, _PRECEDENT * _largest_jump(past)))


def _usual_move(past: Floats) -> float:
    """The median change, flat days aside; more if the last few show a market in turmoil."""
    changes = np.abs(np.diff(past))
    changes = changes[changes > 0][-_USUAL_ROWS:]
    if len(changes) < _FEWEST_ROWS - 1:
        return _UNKNOWN_MOVE * abs(past[-1])
    return max(np.median(changes), changes[-3:].max() / 3)


def _largest_jump(past: Floats) -> float:
    """The largest jump between prices of one sign."""
    if len(past) > 2 * _FEWEST_ROWS:
        # The first rows had nothing to be judged by, so a slip there must excuse no other.
        past = past[_FEWEST_ROWS:]
    alike = np.sign(past[1:]) * np.sign(past[:-1]) > 0
    return np.abs(np.log(past[1:][alike] / past[:-1][alike])).max(initial=0)


def suspect_dates(dates: Dates, today: np.datetime64) -> int:
    """Count the newest rows whose year looks mistyped.

    They leap past today, or one stands alone about a year or more after the rest. A series that
    runs on evenly into the future, as a projection does, is left alone.
    """

    def leaps(row: int, least: np.timedelta64) -> bool:
        if not 2 < row < len(dates):
            return False
        gaps = np.diff(dates[max(row - _USUAL_ROWS, 0) : row + 1])
        return bool(gaps[-1] > max(least, _FAR_GAPS * np.median(gaps[:-1])))

    stop = int(dates.searchsorted(today + _LONG_WEEKEND + ONE_DAY))
    if not leaps(stop, _LONG_WEEKEND + ONE_DAY):
        stop = len(dates)
    return len(dates) - stop + leaps(stop - 1, _NEARLY_A_YEAR)


def suspect_bars(values: Mapping[str, Floats]) -> Iterator[tuple[str, Bools]]:
    """Mark each open, high and low that is many times off a close which stands far from zero."""
    close = np.abs(values["close"])
    ratio = np.exp(_LEAST_JUMP)
    for role in filter(values.__contains__, ("open", "high", "low")):
        bar = np.abs(values[role])
        far = (bar > ratio * close) | (ratio * bar < close)
        if far.any():
            changes = pd.Series(values["close"]).diff().abs()
            usual = changes.rolling(20, min_periods=1).mean().fillna(0).to_numpy()
            yield role, far & (5 * usual < close)
