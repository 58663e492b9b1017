"""What today's book makes if past days come again, or if some prices are reached."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.book.portfolio import Board, Portfolio, fading
from crudecast.book.positions import Leg
from crudecast.errors import InputError, flag
from crudecast.features.returns import Returns
from crudecast.market.floors import stays_positive
from crudecast.market.history import History

_WORST_OF_EACH = 3
_WEEK, _HALF_LIFE = 5, 250
"""A week's changes tie together prices that are fixed at different hours, as a day's do not."""
_OUTLIER, _FEWEST_WEEKS, _MOST_TIMES = 4.0, 40, 10


class Past:
    """Some of a board's columns, whose past changes are put at today's prices.

    A change is what a holder of that rank got, as a share of the price at its start. Prices near
    zero are floored as in ``Returns``. A fall below zero is no share of anything, so that part is
    taken as it was; so are all changes of a series that is often negative, such as a differential.
    """

    def __init__(self, board: Board, columns: Ints) -> None:
        self._prices, moves = board.prices[:, columns], board.moves[:, columns]
        self._gained, self._unknown = np.nancumsum(moves, axis=0), np.isnan(moves).cumsum(axis=0)
        self.base = np.column_stack(
            [
                Returns.from_moves(*map(np.array, each)).base
                for each in zip(self._prices.T, moves.T, strict=True)
            ]
        )
        self._relative = [stays_positive(each[np.isfinite(each)]) for each in self._prices.T]

    def changes(self, starts: Ints, ends: Ints) -> Floats:
        """Give the changes between pairs of rows, (pairs, columns); NaN where one is unknown."""
        gains, prices = self._gained[ends] - self._gained[starts], self._prices[starts]
        gains[self._unknown[ends] > self._unknown[starts]] = np.nan
        below = np.minimum(prices + gains, 0) - np.minimum(prices, 0)
        scale = np.where(self._relative, self.base[-1] / self.base[starts], 1)
        return (gains - below) * scale + below

    def over(self, days: int) -> Floats:
        """Give the changes from each row to so many days later."""
        starts = np.arange(len(self.base) - days)
        return self.changes(starts, starts + days)


def worst_stretches(book: Portfolio, lengths: Iterable[int]) -> pd.DataFrame:
    """List ``days, start, end, pnl`` of the worst losses of each length that do not overlap."""
    (columns, sizes), dates, rows = book.held(-1), book.board.dates, []
    past = Past(book.board, columns)
    for days in sorted(set(lengths)):
        profits = np.nan_to_num(past.over(days) @ sizes)
        for _ in range(_WORST_OF_EACH):
            if profits.min(initial=0) < 0:
                at = int(profits.argmin())
                rows.append((days, dates[at], dates[at + days], profits[at]))
                profits[max(at - days + 1, 0) : at + days] = 0
    return pd.DataFrame(rows, columns=["days", "start", "end", "pnl"])


def replayed(book: Portfolio, start: np.datetime64, end: np.datetime64) -> pd.DataFrame:
    """Move each line as its rank did from the last close by ``start`` to the last by ``end``."""
    days = book.board.dates.astype("M8[D]")
    first, last = days.searchsorted(np.array([start, end]), "right") - 1
    if first < 0 or end > days[-1] or first == last:
        raise InputError(
            f"{flag('replay')} {start}:{end} needs two closes from {days[0]} to {days[-1]}, when"
            " the book's markets all have prices. Choose dates within that."
        )
    [changes] = Past(book.board, book.columns[-1]).changes(np.array([first]), np.array([last]))
    for at in np.flatnonzero(np.isnan(changes)):
        line, leg, *_ = book.position_in(int(at))
        raise line.refusal(
            f"{leg.market} m{book.board.ranks(leg)[-1]} lacks a quote, or the next rank's at a"
            f" roll, between {start} and {end}. Give a fuller curve, or replay other days."
        )
    return _by_line(book, changes)


def conditioned(
    book: Portfolio, prices: Mapping[Leg, float], markets: Mapping[str, History]
) -> pd.DataFrame:
    """Move some legs to these prices at once, and the rest by their expectation given that.

    It is a regression of weekly changes on those legs', which favours the last year or two.
    """
    legs, today = [*prices, *book.legs], book.board.dates[-1]
    board = Board({leg.series: markets[leg.series].upto(today) for leg in legs})
    columns, count = np.array([board.columns(leg)[-1] for leg in legs]), len(prices)
    now, option = board.prices[-1, columns], flag("scenario")
    for leg, price in zip(prices, now, strict=False):
        if np.isnan(price) or board.dates[-1] != today:
            raise InputError(
                f"{option} moves {leg.market} {leg.contract}, which has no quote on"
                f" {today.astype('M8[D]')}. Name a contract that has one."
            )
    if len(set(columns[:count])) < count:
        raise InputError(f"{option} gives one contract two prices. Give each one.")
    past = Past(board, columns)
    for (leg, price), base in zip(prices.items(), past.base[-1], strict=False):
        if abs(price) > _MOST_TIMES * base:
            raise InputError(
                f"{option} takes {leg.market} to {price:g}, over {_MOST_TIMES} times its price."
                f" Give it in {markets[leg.series].unit or 'the unit of its prices'}."
            )
    weeks = past.over(_WEEK)
    known = np.isfinite(weeks).all(axis=1)
    if known.sum() < _FEWEST_WEEKS:
        raise InputError(
            f"{option} needs {_FEWEST_WEEKS} days that end a week with prices for all its contracts"
            f" and the book's, and has {known.sum()}. Give longer curves."
        )
    weeks, weights = weeks[known], fading(len(weeks), _HALF_LIFE)[known]
    # One week like that of 2020-04-20 would otherwise set the slopes for years.
    sizes = np.abs(weeks[:, :count])
    usual = np.maximum(np.average(sizes, 0, weights), np.finfo(float).tiny)
    weeks *= (np.sqrt(weights) / np.maximum((sizes / usual).max(axis=1) / _OUTLIER, 1))[:, None]
    shocks = np.array(list(prices.values())) - now[:count]
    changes = shocks @ np.linalg.lstsq(weeks[:, :count], weeks)[0]
    for column, shock in zip(columns, shocks, strict=False):
        changes[columns == column] = shock
    return _by_line(book, changes[count:])


def _by_line(book: Portfolio, changes: Floats) -> pd.DataFrame:
    frame, moved = book.to_frame(), changes[book.leg_of]
    return frame.assign(after=frame["price"] + moved, pnl=book.sizes * moved + 0.0)
