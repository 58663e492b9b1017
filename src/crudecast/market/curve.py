"""What the futures curve and its expiries say about the days after a cutoff."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.market.expiry import expiry_dates, front_month, rolls_ahead, strays_from_front
from crudecast.market.history import CURVE, History

FRESH_ROWS = 5
"""A curve stands in for this many rows, since its holidays may not be the series' own."""
_COMPARED_ROWS = 250
_OTHER_UNITS = 3.0


@dataclass(frozen=True, eq=False)
class Curve:
    """The newest contracts' prices known at a cutoff.

    Attributes:
        date: When they were quoted.
        close: The series' own price on that date.
        numbers: Rising, with 1 for the front contract.
        prices: One for each number.
        is_front: Whether the series is m1 itself, and not a spot price beside it.
    """

    date: np.datetime64
    close: float
    numbers: Ints
    prices: Floats
    is_front: bool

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
                f" {ours:.4g}, so they are not in the same unit. Convert the curve (a barrel is"
                f" 42 gallons), or leave out {flag('curve')}."
            )
        row, known = quoted[-1], np.isfinite(table[quoted[-1]])
        numbers = np.array([int(name[1:]) for name in columns])
        is_front = "m1" in columns and not strays_from_front(close, columns["m1"])
        date = history.dates[row - len(table)]
        return cls(date, close[row], numbers[known], table[row, known], is_front)

    def expiries(self, market: str | None) -> Dates:
        """Date the expiry of m1, m2, ... up to the last. Without a market, they end each month."""
        ahead = np.arange(self.numbers[-1])
        if market is None:
            return (self.date.astype("M8[M]") + 1 + ahead).astype("M8[D]") - 1
        return expiry_dates(market, front_month(market, self.date) + ahead)

    def along(self, market: str | None, dates: Dates) -> Floats:
        """Price each date: straight between the contracts quoted, and flat beyond them.

        A front-month series is each contract until it expires. Any other price meets each
        contract on its expiry.
        """
        days, ends = (each.astype("M8[D]").astype(int) for each in (dates, self.expiries(market)))
        passed = (
            ends.searchsorted(days) if self.is_front else np.interp(days, ends, range(len(ends)))
        )
        return np.interp(1 + passed, self.numbers, self.prices)


def in_other_units(first: float, second: float) -> bool:
    """Tell two prices that are too far apart to be of the same thing."""
    low, high = sorted([abs(first), abs(second)])
    return high > _OTHER_UNITS * low


def curve_shifts(history: History, dates: Dates) -> Floats:
    """Give the curve's shape: its price for each date less today's. Zero without a curve."""
    curve = Curve.of(history)
    if curve is None:
        return np.zeros(len(dates))
    prices = curve.along(history.calendar.market, np.append(history.dates[-1], dates))
    return prices[1:] - prices[0]


def curve_notes(history: History, dates: Dates) -> list[str]:
    """Say what ``curve_shifts`` had to assume for these dates."""
    curve, market = Curve.of(history), history.calendar.market
    if curve is None:
        stale = f"The curve has no prices in the last {FRESH_ROWS} rows, so the centre is flat."
        return [stale] * bool(history.group(CURVE)) + expiry_notes(history, len(dates))
    notes, last = [], curve.expiries(market)[-1]
    if curve.date < history.dates[-1]:
        notes.append(f"The curve of {history.calendar.label(curve.date)} is used.")
    if market is None:
        notes.append(
            f"Without {flag('market')}, m1 is taken to expire at the end of"
            f" {curve.date.astype('M8[M]')}, m2 a month later, and so on. Give {flag('market')} wti"
            " or brent for the true expiries."
        )
    if (dates.astype("M8[D]") > last).any():
        notes.append(
            f"The curve ends with m{curve.numbers[-1]}, which expires on {last}; the centre is"
            " flat after that."
        )
    return notes


def expiry_notes(history: History, horizon: int) -> list[str]:
    """Say that the horizon crosses an expiry, and what that does to the quote; else nothing."""
    jumps, market = rolls_ahead(history, horizon), history.calendar.market
    if market is None or not jumps.any():
        return []
    expiry = expiry_dates(market, front_month(market, history.dates[-1:]))[0]
    first = jumps[np.flatnonzero(jumps)[0]]
    if np.isnan(first):
        size = f"an amount that is unknown without a {flag('curve')} that has m1 and m2"
    else:
        size = f"{first:+.4g}, which the prices shown include"
    notes = [
        f"The horizon crosses the expiry of {expiry}, after which the quote moves to the next"
        f" contract by {size}. That jump is no gain or loss."
    ]
    if np.isnan(jumps).any() and not np.isnan(first):
        notes.append("It also crosses a later expiry, to a contract that the curve lacks.")
    return notes
