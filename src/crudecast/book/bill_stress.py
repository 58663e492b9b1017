"""The bill if a price is reached, or if some past days come again."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.book.hedges import Prices, Purchase
from crudecast.errors import InputError, flag
from crudecast.market.curve import Curve, curve_prices
from crudecast.market.history import History
from crudecast.market.months import days_through, monthly_averages


@dataclass(frozen=True, eq=False)
class Stress:
    """The bill in one case.

    Attributes:
        asked: The case, as its option spells it.
        spoken: The same in plain words.
        months: Each series' average and both bills, by month and in ``total``.
        lines: Each hedge's terms, its index's ``average``, and its ``gain`` after the premium.
    """

    asked: str
    spoken: str
    months: pd.DataFrame
    lines: pd.DataFrame

    @classmethod
    def of(cls, asked: str, spoken: str, purchase: Purchase, prices: Prices) -> "Stress":
        """Price a purchase in the one case that ``prices`` hold."""
        costs = purchase.costs(prices)
        averages = {name or "fuel": np.append(each, np.nan) for name, each in prices.items()}
        unhedged, gain = costs.unhedged[:, 0], (costs.received - costs.premiums)[:, 0]
        lines = purchase.lines.assign(
            average=[prices[hedge.index.name][purchase.row(hedge), 0] for hedge in purchase.hedges],
            gain=[(pays - premium)[0] for pays, premium in purchase.settled(prices)],
        )
        bills = {"unhedged": unhedged, "gain": gain, "hedged": unhedged - gain}
        return cls(asked, spoken, purchase.rows.assign(**averages, **bills), lines)


def conditioned(prices: Prices, given: Floats, reached: Floats) -> Prices:
    """Move every average from its centre by its regression, over the paths, on those ``given``.

    Args:
        prices: Their centre, and then their paths.
        given: Likewise, with a row for each price that is ``reached``.
    """
    deviations = given[:, 1:] - given[:, 1:].mean(axis=1, keepdims=True)
    sizes = deviations.std(axis=1)
    weights = np.linalg.lstsq(deviations / sizes[:, None], (reached - given[:, 0]) / sizes)[0]
    found = {}
    for name, cases in prices.items():
        moved = cases[:, 0] + (cases[:, 1:] - cases[:, :1]) @ weights
        # A line can cross zero, where no path does.
        floor = np.where((lowest := cases.min(axis=1)) > 0, lowest / 100, -np.inf)
        found[name] = np.maximum(moved, floor)[:, None]
    return found


def replayed(series: History, start: np.datetime64, end: np.datetime64, months: int) -> Floats:
    """Average the current month and so many more, as a span's relative changes come again.

    Where there are curves, the changes are from what the curve said then, and apply to what it
    says now, so that a roll is no gain. After the span the price keeps the change that it has.
    """
    days = series.dates.astype("M8[D]")
    first, last = days.searchsorted(np.array([start, end]), "right") - 1
    due = series.calendar.after(series.dates[-1], 1)[0]
    if not 0 <= first < last or end >= due:
        raise InputError(
            f"{flag('replay')} {start}:{end} is not within the prices of {series.name}, which run"
            f" from {days[0]} to {days[-1]}. Choose a span that holds two or more of those."
        )
    if min(series.close[first], series.close[-1]) <= 0:
        raise InputError(
            f"{series.name} is not above 0 on {days[first]} or today, so {flag('replay')} has no"
            f" relative changes to apply. Start on another day, or give {flag('scenario')}."
        )
    steps, then = len(days_through(series, months)), series.rows(0, first + 1)
    rows = np.minimum(first + 1 + np.arange(steps), last)
    if Curve.of(then):
        changes = series.close[rows] / _along(then, steps)[rows - first - 1]
    else:
        changes = 1 + (series.held[rows] - series.held[first]) / series.close[first]
    path = changes * (_along(series, steps) if Curve.of(series) else series.close[-1])
    return monthly_averages(series, months, path)


def _along(series: History, steps: int) -> Floats:
    """Carry the last close along the curve, keeping its gap to it."""
    prices = curve_prices(series, steps, first=0)
    return series.close[-1] + prices[1:] - prices[0]


def stress_tables(stresses: Mapping[str, Stress]) -> dict[str, pd.DataFrame]:
    """Name each case's tables."""
    tables: dict[str, pd.DataFrame] = {}
    for name, stress in stresses.items():
        tables |= {name: stress.months, f"{name}-lines": stress.lines}
    return tables
