"""Rolls: which contract a series quotes, and which of its changes are only a switch of contract.

Rank 1 is the front contract, and rank 0 stands for a price that is no contract's. Every row here
depends on earlier rows alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from crudecast.arrays import Bools, Dates, Floats, Ints, carried
from crudecast.market.calendars import Calendar
from crudecast.market.expiry import expiry_dates, front_month
from crudecast.market.history import CURVE, RANK, ROLL, History
from crudecast.market.jumps import usual_jumps

FRESH_ROWS = 5
"""A curve stands in for this many rows, since its holidays may not be the series' own."""

# A series is a rank if it was within this fraction of it on most of its recent rows.
_TOLERANCE, _TRACKING_ROWS, _TRACKING_SHARE = 1e-4, 40, 0.7
# It is none once it has missed on a few rows, or by more than a last trade misses a settlement.
_FEW_ROWS, _PLAINLY_APART = 5, 0.005
_EVENING = np.timedelta64(6, "h")
"""Bars this close to midnight belong to the next day's session."""
_EARLY_DAYS = np.timedelta64(10, "D")


class Strip:
    """A series' curve as one table, in which the series stands in for its own rank."""

    def __init__(self, history: History) -> None:
        columns = {int(name[1:]): each for name, each in history.group(CURVE).items()}
        self._close, self._own = history.close, history.ranks
        self.prices = np.full((len(history), max(columns, default=0) + 2), np.nan)
        for rank, values in columns.items():
            self.prices[:, rank] = values

    def at(self, rows: Ints, ranks: Ints) -> Floats:
        """Price a rank on each row; NaN where the curve lacks it."""
        found = self.prices[rows, np.clip(ranks, 0, self.prices.shape[1] - 1)]
        return np.where(np.isnan(found) & (ranks == self._own[rows]), self._close[rows], found)

    def along(self, rows: Ints, ranks: Ints) -> Floats:
        """Price rising ranks, (rows, any number), filling the curve's gaps; NaN past its ends."""
        every = np.arange(1, self.prices.shape[1])
        found, table = self.at(rows[:, None], ranks), self.at(rows[:, None], every)
        quoted = np.where(np.isfinite(table), every, np.nan)
        first, last = (end.reduce(quoted, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
        if (skipped := np.isnan(found) & (first < ranks) & (ranks < last)).any():
            # Numba is slow to load, and most curves have no gaps.
            from crudecast.market.interpolation import interpolate

            listed, places = every.astype(float), ranks.astype(float)
            found[skipped] = interpolate(table, listed, np.arange(len(rows)), places)[skipped]
        return found

    def spread(self, rows: Ints, ranks: Ints, others: Ints) -> Floats:
        """Give one rank less another on each row, which for the same rank is known to be 0."""
        return np.where(ranks == others, 0, self.at(rows, ranks) - self.at(rows, others))


def fresh_rows(prices: Floats) -> Ints:
    """For each row of a curve, give the row whose prices stand for it, or -1 if none is fresh."""
    rows = np.arange(len(prices))
    quoted = np.maximum.accumulate(np.where(np.isfinite(prices).any(axis=1), rows, -1))
    return np.where(rows - quoted < FRESH_ROWS, quoted, -1)


def same_price(close: Floats, other: Floats) -> Bools:
    """Tell where two quotes agree, though the first may have been rounded."""
    near = np.abs(close - other) <= _TOLERANCE * np.abs(other)
    return near | (close == other.round(2)) | (close == other.round(3))


def ranks_matched(history: History, declared: int, told: bool = False) -> Ints:
    """Find which of its curve's ranks the series has been following, on each row.

    Args:
        declared: The rank to take until the curve says otherwise.
        told: Whether the series is known to be a contract, however far it strays from the curve.
    """
    if not history.group(CURVE) or history.calendar.intraday or (told and not declared):
        return np.full(len(history), declared)
    prices, close = Strip(history).prices, history.close
    quoted, agreed = _recently(np.isfinite(prices)), _recently(same_price(close[:, None], prices))
    shares, own = agreed / np.maximum(quoted, 1), min(max(declared, 1), prices.shape[1] - 1)
    best = np.where(shares[:, own] == shares.max(axis=1), own, shares.argmax(axis=1))
    ranks = np.where(shares.max(axis=1) >= _TRACKING_SHARE, best, np.nan)
    if not told:
        apart = np.abs(close - prices[:, own]) > _PLAINLY_APART * np.abs(close)
        ranks[np.isnan(ranks) & (apart | (quoted[:, own] >= _FEW_ROWS))] = 0
    return np.nan_to_num(carried(ranks), nan=declared).astype(int)


def _recently(marks: Bools) -> Ints:
    counts = marks.cumsum(axis=0, dtype=np.int32)
    counts[_TRACKING_ROWS:] -= counts[:-_TRACKING_ROWS].copy()
    return counts


def fronts(calendar: Calendar, dates: Dates) -> Ints:
    """Number each bar's front contract by its delivery month, in months from 1970."""
    assert calendar.market
    sessions = dates + _EVENING if calendar.intraday else dates
    return front_month(calendar.market, sessions).astype(np.int64)


def days_to_expiry(market: str, dates: Dates) -> np.ndarray:
    """Give the time from each date to the front contract's last day."""
    months, which = np.unique(front_month(market, dates), return_inverse=True)
    return expiry_dates(market, months)[which] - dates.astype("M8[D]")


def with_rolls(history: History, ranks: Ints) -> History:
    """Add each row's rank and its roll: the part of its change that a holder did not get.

    A holder of a deferred contract keeps it as its rank falls. A holder of the front one swaps it
    for the next on its expiry day, at that day's prices.
    """
    if not ranks.any():
        return history
    history = history.with_columns({RANK: ranks.astype(float)})
    crossed = np.diff(fronts(history.calendar, history.dates))
    rows = np.flatnonzero((crossed > 0) & (ranks[:-1] > 0))
    strip, rank, crossed = Strip(history), ranks[rows], crossed[rows]
    kept, roll = np.maximum(rank - crossed, 1), np.zeros(len(history))
    roll[rows + 1] = strip.spread(rows, kept + crossed, rank) + strip.spread(rows + 1, rank, kept)
    return history.with_columns({ROLL: roll})


def early_switches_undone(history: History, ranks: Ints) -> tuple[History, Bools]:
    """Put back its own rank's price on the rows, just before an expiry, that quote the next one."""
    strip, rows, market = Strip(history), np.arange(len(history)), history.calendar.market
    assert market
    own, close = strip.at(rows, ranks), history.close
    early = same_price(close, strip.at(rows, ranks + 1)) & np.isfinite(own) & (ranks > 0)
    early &= ~same_price(close, own) & (days_to_expiry(market, history.dates) <= _EARLY_DAYS)
    bars = {role: history[role] for role in ("open", "high", "low") if role in history.columns}
    bars = {role: np.where(early, each + own - close, each) for role, each in bars.items()}
    return history.with_columns(bars | {"close": np.where(early, own, close)}), early


def holder_gains(history: History, horizon: int) -> Floats:
    """Give what one unit of each row's contract had gained ``horizon`` rows later.

    It is NaN until known, and where the price of that contract is not.
    """
    gains, ranks = np.full(len(history), np.nan), history.ranks
    starts = np.arange(len(history) - horizon)
    published = np.where(history.estimated, np.nan, history.moves)
    gains[starts] = _summed(published, starts, starts + horizon)
    if ranks.max() < 2 or len(history) <= horizon:
        return gains
    front = fronts(history.calendar, history.dates)
    rows = np.flatnonzero((front[horizon:] > front[:-horizon]) & (ranks[:-horizon] > 1))
    rounding = Strip(history).at(rows, ranks[rows]) - history.close[rows]
    gains[rows] = contract_gains(history, rows, rows + horizon, ranks[rows]) + rounding
    return gains


def contract_gains(history: History, starts: Ints, ends: Ints, ranks: Ints) -> Floats:
    """Give what one unit of the contract with a rank on one row had gained by a later row.

    It is held until then or to its own expiry, and from there on it is the front month. The three
    arrays are broadcast together, and a gain is NaN where the curve lacks a price that it needs.
    """
    front, strip = fronts(history.calendar, history.dates), Strip(history)
    month = front[starts] + ranks - 1
    sold = np.minimum(ends, front.searchsorted(month, "right") - 1)
    first = replace(history, columns={**history.columns, "close": strip.prices[:, 1]})
    rolled = gains_between(with_rolls(first, np.ones(len(history), int)), sold, ends)
    return strip.at(sold, month - front[sold] + 1) - strip.at(starts, ranks) + rolled


def gains_between(history: History, starts: Ints, ends: Ints) -> Floats:
    """Add up a series' own moves after some rows, to later ones; NaN if one is unknown."""
    return _summed(history.moves, starts, ends)


def _summed(moves: Floats, starts: Ints, ends: Ints) -> Floats:
    gained, unknown = np.nancumsum(moves), np.isnan(moves).cumsum()
    return np.where(unknown[ends] > unknown[starts], np.nan, gained[ends] - gained[starts])


@dataclass(frozen=True, eq=False)
class RollsAhead:
    """What expiries will do to a quote, as known at each cutoff. Arrays are (cutoffs, steps).

    Attributes:
        crossed: How many contracts will have expired.
        shift: The sum of the jumps that the curve gives, straight across any ranks that it skips.
        doubt: The likely size of those that it does not give, as a share of the price.
    """

    crossed: Ints
    shift: Floats
    doubt: Floats

    @classmethod
    def of(cls, history: History, cutoffs: Ints, steps: int) -> "RollsAhead":
        """Look ahead from some rising rows."""
        shape, calendar, ranks = (len(cutoffs), steps), history.calendar, history.ranks[cutoffs]
        if not ranks.any():
            return cls(np.zeros(shape, int), np.zeros(shape), np.zeros(shape))
        dates = history.dates[cutoffs]
        front = fronts(calendar, dates)[:, None]
        crossed = (fronts(calendar, calendar.each_after(dates, steps)) - front) * (ranks > 0)[
            :, None
        ]
        strip, counts = Strip(history), np.arange(crossed.max() + 1)
        rows = fresh_rows(strip.prices)[cutoffs]
        rows = np.where(rows >= 0, rows, cutoffs)[:, None]
        # On an older curve the same contracts may have had higher ranks.
        own = ranks[:, None] + front - fronts(calendar, history.dates[rows])
        prices = strip.along(rows[:, 0], own + counts)
        jumps = np.where(counts > 0, prices - prices[:, :1], 0)
        known = np.maximum.accumulate(np.where(np.isnan(jumps), 0, counts), axis=1)
        doubts = np.zeros(jumps.shape)
        if (known < counts).any():
            sizes = usual_jumps(history, fronts(calendar, history.dates), cutoffs, front + counts)
            squares = np.cumsum(sizes**2, axis=1)
            doubts = np.sqrt(squares - np.take_along_axis(squares, known, 1))
        shifts = np.take_along_axis(jumps, known, 1)
        return cls(crossed, *(np.take_along_axis(each, crossed, 1) for each in (shifts, doubts)))

    @classmethod
    def after(cls, history: History, steps: int) -> "RollsAhead":
        """Look ahead from the last row, with arrays of (steps,)."""
        found = cls.of(history, np.array([len(history) - 1]), steps)
        return cls(found.crossed[0], found.shift[0], found.doubt[0])
