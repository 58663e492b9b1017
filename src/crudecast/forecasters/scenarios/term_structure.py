"""A price and its futures curve as the long view reads them: sizes of moves, gaps and slopes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.features.returns import CAP, OUTLIER, Returns
from crudecast.market.floors import stays_positive
from crudecast.market.forwards import Forwards
from crudecast.market.history import History

WEEK, MONTH = 1 / 52, 1 / 12

_FEWEST_MOVES = 40
_BELLWETHER = 3
"""Volatility is read this many contracts beyond the series; anything from 1 to 8 does as well."""
_NEAREST, _SHORTEST_CURVE = 2, 5
"""In contracts beyond the series. Nearer ones share its squeezes, and tell nothing of a year."""


@dataclass(frozen=True, eq=False)
class Market:
    """All that the long view knows at a cutoff, which is the last row.

    Attributes:
        close: The prices as quoted.
        returns: Theirs, with any rolls taken out.
        rank: 1 if the series is the front contract, 2 for the next; None for any other price.
    """

    close: Floats
    returns: Returns
    bars_per_year: int
    forwards: Forwards | None = None
    rank: int | None = None

    @classmethod
    def of(cls, history: History, steps: int = 0) -> "Market":
        """View a history, from which to look so many steps ahead."""
        rank, forwards = int(history.ranks[-1]) or None, Forwards.of(history, steps)
        return cls(
            history.close, Returns.of(history), history.calendar.bars_per_year, forwards, rank
        )

    @property
    def has_curve(self) -> bool:
        """Whether the last row has a fresh curve."""
        return self.forwards is not None and self.forwards.newest[-1] >= 0

    def __len__(self) -> int:
        return len(self.close)

    def bars(self, years: float) -> int:
        """Count the bars in a span, and at least one."""
        return max(round(years * self.bars_per_year), 1)

    @cached_property
    def positive(self) -> bool:
        """Whether it is a price, which moves in proportion to its level, and not a spread."""
        return stays_positive(self.close)

    @cached_property
    def sizes(self) -> Floats:
        """Each row's absolute move: a return, or for a spread in price units. NaN if stale.

        Where it can, it reads a contract a few months out, scaled to the series' own average.
        A prompt price's moves hold squeezes that say little of later months.
        """
        own, forwards = np.abs(self.returns.per_step), self.forwards
        if not self.positive:
            return self._spread_sizes()
        if forwards is None:
            return own
        lapsed = np.isnan(forwards.prices[-_FEWEST_MOVES:]).all(axis=0)
        apart = np.abs(forwards.ranks - (self.rank or 1) - _BELLWETHER)
        theirs = forwards.sizes(np.arange(1, len(self)), np.lexsort((apart, lapsed))[:1])
        theirs = np.append(np.nan, theirs) / np.sqrt(self.returns.steps)
        theirs = np.minimum(theirs, CAP * self.returns.normal)
        both = np.isfinite(own) & (theirs > 0)
        if both.sum() < _FEWEST_MOVES:
            return own
        return np.where(both, theirs * (own[both].sum() / theirs[both].sum()), own)

    def _spread_sizes(self) -> Floats:
        """Measure the change between weekly means: a day's is mostly its legs' closing times."""
        moves = np.diff(self.close, prepend=np.nan) / np.sqrt(self.returns.steps)
        moves[np.isnan(self.returns.per_step)] = np.nan
        most = OUTLIER * self.returns.recent(np.abs(moves), self.bars_per_year)[0]
        kernel = np.bartlett(2 * self.bars(WEEK) + 1)[1:-1]
        total = np.convolve(np.nan_to_num(np.clip(moves, -most, most)), kernel)[: len(self)]
        weight = np.convolve(np.isfinite(moves), kernel**2)[: len(self)]
        return np.abs(total) / np.sqrt(np.where(np.isfinite(moves), weight, np.nan))

    def size(self, years: float) -> Floats:
        """Smooth ``sizes`` with this half-life, or four bars; 0 until the price has moved."""
        return np.nan_to_num(self.returns.recent(self.sizes, max(years * self.bars_per_year, 4))[0])

    def scale(self, rows: Ints, prices: Floats) -> Floats:
        """Give what turns ``sizes`` into price units at these later prices, (rows, steps)."""
        if not self.positive:
            return np.ones_like(prices)
        base = self.returns.base[rows, None]
        return np.maximum(base - np.abs(self.close[rows, None]) + prices, base / 4)

    @cached_property
    def gap(self) -> Floats:
        """A spot price less its curve; NaN without a quote on the row, and for a contract."""
        if self.forwards is None or self.rank is not None:
            return np.full(len(self), np.nan)
        rows = np.arange(len(self))
        prices = self.forwards.along(None, rows, np.zeros(1, np.int64))[:, 0]
        return np.where(self.forwards.newest == rows, self.close - prices, np.nan)

    def shifts(self, rows: Ints, steps: int) -> Floats:
        """Give the curve's price at each step less the row's own, (rows, steps); 0 without one."""
        if self.forwards is None:
            return np.zeros((len(rows), steps))
        prices = self.forwards.along(self.rank, rows, np.arange(steps + 1))
        return np.nan_to_num(prices[:, 1:] - prices[:, :1])


def samuelson(market: Market, years: float) -> tuple[float, float] | None:
    """Fit Samuelson's effect, that far contracts move less, over the last ``years``.

    A contract ``t`` years beyond the series moves ``share * exp(-rate * t)`` times as much.

    Returns:
        ``share`` and ``rate``, or None if the curve or its history is too short to tell.
    """
    forwards = market.forwards
    if forwards is None or not market.positive:
        return None
    rows = np.arange(max(len(market) - market.bars(years), 1), len(market))
    moves = forwards.sizes(rows, np.arange(len(forwards.ranks)))
    moves = np.minimum(moves, CAP * market.returns.normal[rows, None])
    own = (market.sizes * np.sqrt(market.returns.steps))[rows, None]
    both = np.isfinite(moves + own)
    theirs, ours = (np.where(both, each, 0).sum(axis=0) for each in (moves, own))
    beyond = forwards.ranks - (market.rank or 1)
    used = (both.sum(axis=0) >= _FEWEST_MOVES) & (theirs > 0) & (beyond >= _NEAREST)
    if used.sum() < 2 or beyond[used][-1] < _SHORTEST_CURVE:
        return None
    slope, intercept = np.polyfit(beyond[used] / 12, np.log(theirs[used] / ours[used]), 1)
    return min(float(np.exp(intercept)), 1.0), max(-float(slope), 0.0)
