"""What the futures curve and its expiries say about the days after a cutoff."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crudecast.arrays import Dates, Floats, Ints
from crudecast.dates import day, month
from crudecast.errors import InputError, flag
from crudecast.market.calendars import ONE_MONTH
from crudecast.market.contracts import FRESH_ROWS, RollsAhead
from crudecast.market.expiry import expiry_dates, front_month
from crudecast.market.forwards import Forwards
from crudecast.market.history import CURVE, History
from crudecast.market.months import days_through, monthly_averages
from crudecast.market.units import in_other_units
from crudecast.notes import About, Note

_COMPARED_ROWS = 250


@dataclass(frozen=True, eq=False)
class Curve:
    """The newest contracts' prices known at a cutoff.

    Attributes:
        date: When they were quoted.
        close: The series' own price on that date.
        numbers: Rising, with 1 for the front contract.
        prices: One for each number.
        rank: Which of them the series is, or 0 for a spot price beside them.
    """

    date: np.datetime64
    close: float
    numbers: Ints
    prices: Floats
    rank: int

    @classmethod
    def of(cls, history: History) -> "Curve | None":
        """Find the newest curve in the last few rows, refusing one that is in other units."""
        columns = history.tail(_COMPARED_ROWS).group(CURVE)
        if not columns:
            return None
        table, close = np.column_stack(list(columns.values())), history.close[-_COMPARED_ROWS:]
        quoted = np.flatnonzero(np.isfinite(table).any(axis=1))
        if not len(quoted) or quoted[-1] < len(table) - FRESH_ROWS:
            return None
        nearest = table[quoted, np.isfinite(table[quoted]).argmax(axis=1)]
        ours, theirs = np.median(np.abs([close[quoted], nearest]), axis=1)
        if in_other_units(ours, theirs):
            raise InputError(
                f"The curve's nearest contract is usually {theirs:.4g} and {history.name} is"
                f" {ours:.4g}, so they are not in the same unit. Give {flag('market')} and the"
                f" series' {flag('unit')} to have it converted, or leave out {flag('curve')}."
            )
        row, known = quoted[-1], np.isfinite(table[quoted[-1]])
        numbers = np.array([int(name[1:]) for name in columns])
        date, rank = history.dates[row - len(table)], history.ranks[row - len(table)]
        numbers, prices = numbers[known], table[row, known]
        if rank and rank not in numbers:
            at = numbers.searchsorted(rank)
            numbers, prices = np.insert(numbers, at, rank), np.insert(prices, at, close[row])
        return cls(date, close[row], numbers, prices, rank)


class Roll(NamedTuple):
    """The next ``expiry``, its ``jump``, and the first expiry whose jump is ``unknown``."""

    expiry: np.datetime64
    jump: float | None
    unknown: np.datetime64 | None


def curve_prices(history: History, steps: int, first: int = 1) -> Floats:
    """Price steps ``first`` to ``steps`` after the last row by its curve, which must be fresh."""
    forwards = Forwards.of(history.tail(FRESH_ROWS), steps)
    assert forwards
    last = np.array([len(forwards.prices) - 1])
    return forwards.along(history.ranks[-1] or None, last, np.arange(first, steps + 1))[0]


def curve_averages(history: History, months: int) -> Floats:
    """Average the current month and ``months`` more at the curve, which must be fresh."""
    steps = len(days_through(history, months))
    return monthly_averages(history, months, curve_prices(history, steps))


def curve_notes(history: History, dates: Dates) -> list[Note]:
    """Say what has to be assumed to price these dates by the curve."""
    curve, market = Curve.of(history), history.calendar.market
    if curve is None:
        stale = f"The curve has no prices in the last {FRESH_ROWS} rows, so it is not followed."
        plain = "The futures prices are out of date, so they are not used."
        return [Note(stale, About.CURVE, plain)] if history.group(CURVE) else []
    months = front_month(market, curve.date) + (curve.numbers - 1) * ONE_MONTH
    said, last = {}, expiry_dates(market, months)[-1]
    if curve.date < history.dates[-1]:
        words = f"The curve of {history.calendar.label(curve.date)} is used."
        said[words] = f"The newest futures prices are those of {day(curve.date)}."
    if market is None:
        words = (
            f"Without {flag('market')}, m1 is taken to expire at the end of"
            f" {curve.date.astype('M8[M]')}, m2 a month later, and so on. Give {flag('market')}"
            " for the true expiries."
        )
        said[words] = "The contracts' expiry dates are not known, and are taken to be month ends."
    if (np.diff(curve.numbers) > 1).any():
        words = "Contracts that the curve skips are priced on a straight line between the others."
        said[words] = words
    if (dates.astype("M8[D]") > last).any():
        words = (
            f"The curve ends with m{curve.numbers[-1]}, which expires on {last}; it is taken"
            " to be flat after that."
        )
        said[words] = f"The futures end with {month(months[-1])}, and are taken as flat after that."
    return [Note(words, About.CURVE, plain) for words, plain in said.items()]


def next_roll(history: History, steps: int) -> Roll | None:
    """Describe what the expiries within so many steps do to the quote, if there are any."""
    rolls, market = RollsAhead.after(history, steps), history.calendar.market
    if market is None or not rolls.crossed.any():
        return None
    first = int(np.flatnonzero(rolls.crossed)[0])
    unknown = rolls.doubt > 0
    known = rolls.crossed[~unknown].max(initial=0)
    months = front_month(market, history.dates[-1]) + np.array([0, known])
    expiry, unpriced = expiry_dates(market, months)
    return Roll(
        expiry, None if unknown[first] else rolls.shift[first], unpriced if unknown.any() else None
    )
