"""A book on the days that all its markets trade, and what it would have made on each."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats, Ints
from crudecast.book.positions import Leg, Position
from crudecast.errors import InputError
from crudecast.market.calendars import Calendar
from crudecast.market.contracts import Strip, contract_gains, fronts, gains_between
from crudecast.market.history import RANK, ROLL, STEPS, History
from crudecast.market.instruments import INSTRUMENTS

_SHARE_HALF_LIFE = 30
"""In days: about the middle of the memories that the bands' volatility has."""


class Board:
    """Several series side by side on the days that they share, with a column for each rank.

    A spot series has the one rank, 1. Each series' first and last columns are NaN, and stand for
    contracts that have expired or are not listed yet.
    """

    def __init__(self, markets: Mapping[str, History]) -> None:
        self.markets = dict(sorted(markets.items()))
        self.dates: Dates = reduce(np.intersect1d, (each.dates for each in markets.values()))
        if not len(self.dates):
            raise InputError(
                f"The prices of {' and '.join(markets)} have no day in common. Give the same years"
                " of each."
            )
        self._rows = {name: each.dates.searchsorted(self.dates) for name, each in markets.items()}
        self._spans, tables, width = dict[str, range](), [], 0
        for name, history in self.markets.items():
            prices = Strip(history).prices if name in INSTRUMENTS else _padded(history.close)
            tables.append(prices[self._rows[name]])
            self._spans[name] = range(width, width := width + prices.shape[1])
        self.prices = np.hstack(tables)

    def ranks(self, leg: Leg) -> Ints:
        """Give a leg's rank on each day: under 1 once it has expired."""
        if leg.month is None:
            return np.full(len(self.dates), leg.rank)
        return leg.month - self._fronts[leg.series] + 1

    def columns(self, leg: Leg) -> Ints:
        """Give the column that prices a leg on each day."""
        span = self._spans[leg.series]
        return span.start + np.clip(self.ranks(leg), 0, len(span) - 1)

    def outcomes(self, horizon: int) -> Floats:
        """Give what one unit of each column's contract gains over the next days; NaN if unknown."""
        tables = []
        for name, history in self.markets.items():
            starts, ends = self._rows[name][:-horizon], self._rows[name][horizon:]
            if name in INSTRUMENTS:
                ranks = np.arange(len(self._spans[name]))
                tables.append(contract_gains(history, starts[:, None], ends[:, None], ranks))
            else:
                tables.append(_padded(gains_between(history, starts, ends)))
        found = np.full(self.prices.shape, np.nan)
        found[:-horizon] = np.hstack(tables)
        return found

    @cached_property
    def moves(self) -> Floats:
        """What had each rank the day before gained on each day."""
        return np.roll(self.outcomes(1), 1, axis=0)

    @cached_property
    def steps(self) -> Floats:
        """How many trading days each day's change took. One market's holiday adds none."""
        clocks = [each.steps.cumsum()[self._rows[name]] for name, each in self.markets.items()]
        return np.append(1.0, np.diff(clocks).min(axis=0))

    def dates_ahead(self, steps: int) -> Dates:
        """Give its dates, and so many more on which all its markets will trade."""
        each = (one.calendar.after(self.dates[-1], 2 * steps + 20) for one in self.markets.values())
        return np.append(self.dates, reduce(np.intersect1d, each)[:steps])

    @cached_property
    def _fronts(self) -> dict[str, Ints]:
        futures = self.markets.keys() & INSTRUMENTS.keys()
        return {name: fronts(self.markets[name].calendar, self.dates) for name in futures}


class Portfolio:
    """Positions on a board. Lines in one contract are netted, so cost follows the contracts.

    Attributes:
        legs: Each different thing that is held.
        leg_of: Which of them each position is in.
        columns: The board's column for each leg on each day: (days, legs).
    """

    def __init__(self, positions: Sequence[Position], markets: Mapping[str, History]) -> None:
        self.positions = positions
        places = {leg: at for at, leg in enumerate(dict.fromkeys(each.leg for each in positions))}
        self.legs = list(places)
        self.board = Board({leg.series: markets[leg.series] for leg in self.legs})
        self.leg_of = np.array([places[each.leg] for each in positions])
        self.sizes = np.array([each.size for each in positions])
        self.columns = np.column_stack([self.board.columns(leg) for leg in self.legs])
        self._net = np.bincount(self.leg_of, self.sizes).astype(float)

    def position_in(self, leg: int) -> Position:
        """Find the first position in one of the ``legs``."""
        return self.positions[int(np.argmax(self.leg_of == leg))]

    def held(self, row: int) -> tuple[Ints, Floats]:
        """Give the columns that are held on a day, and the net size of each."""
        columns, which = np.unique(self.columns[row], return_inverse=True)
        return columns, np.bincount(which, self._net).astype(float)

    def of_legs(self, table: Floats) -> Floats:
        """Pick each leg's own column on each day from a table like the board's: (days, legs)."""
        return np.take_along_axis(table, self.columns, axis=1)

    def profits(self, horizon: int) -> Floats:
        """Give what the contracts held on each day had made ``horizon`` days later."""
        return _total(self.of_legs(self.board.outcomes(horizon)), self._net)

    def between_rolls(self, rows: Ints) -> Iterator[Ints]:
        """Split rising rows wherever a delivery month moves to another rank."""
        changed = np.diff(self.columns[rows], axis=0).any(axis=1)
        return iter(np.split(rows, np.flatnonzero(changed) + 1))

    def past_profits(self, row: int) -> Floats:
        """Give what the ranks held on a day would have made on each day up to it."""
        columns, sizes = self.held(row)
        return _total(self.board.moves[: row + 1, columns], sizes)

    def as_series(self, row: int) -> History:
        """Make those profits the moves of one series, for a model to give bands.

        A profit has no level, so the series stands still at the book's first gross value, and each
        move is undone by a roll. That is negative, since bands keep a positive level above zero
        and nothing limits a book's loss. On 2014-16 this beat sizing moves by each day's value.
        """
        board, (columns, sizes) = self.board, self.held(row)
        gross = _total(np.abs(board.prices[: row + 1, columns]), np.abs(sizes))
        first = int(np.isfinite(gross).argmax())
        level, rolls = np.full(row + 1, -gross[first]), -self.past_profits(row)
        own = {"close": level, ROLL: rolls, RANK: np.ones(row + 1), STEPS: board.steps[: row + 1]}
        currency = self.positions[0].unit.money[0]
        series = History("The book", board.dates[: row + 1], own, Calendar(), currency)
        return series.rows(first, row + 1)

    def shares(self) -> Floats:
        """Give each position's share of today's risk, by Euler's rule. They add up to 1.

        It is the position's recent covariance with the book, over the book's variance.
        """
        total = self.past_profits(len(self.columns) - 1)
        known = np.isfinite(total)
        weighted = (fading(len(total), _SHARE_HALF_LIFE) * total)[known]
        if not (variance := weighted @ total[known]):
            return np.zeros(len(self.positions))
        covariances = weighted @ self.board.moves[known][:, self.columns[-1]]
        return self.sizes * covariances[self.leg_of] / variance

    def to_frame(self) -> pd.DataFrame:
        """Lay out ``line, market, contract, quantity, unit`` and today's ``price``."""
        rows = [
            (line.number, leg.market, leg.contract, quantity, unit.measure)
            for line, leg, quantity, unit in self.positions
        ]
        frame = pd.DataFrame(rows, columns=["line", "market", "contract", "quantity", "unit"])
        return frame.assign(price=self.board.prices[-1, self.columns[-1]][self.leg_of])


def fading(rows: int, half_life: float) -> Floats:
    """Weigh rows by their age, the last by 1."""
    return 0.5 ** (np.arange(rows)[::-1] / half_life)


def _padded(values: Floats) -> Floats:
    return np.pad(values[:, None], ((0, 0), (1, 1)), constant_values=np.nan)


def _total(values: Floats, sizes: Floats) -> Floats:
    # Summed along contiguous rows, a day's total rounds the same whatever days follow it.
    return np.ascontiguousarray(values * sizes).sum(axis=1) + 0.0
