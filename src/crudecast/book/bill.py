"""The cost of monthly volumes, with and without hedges.

Here the first case of any ``Prices`` is each series' centre, and the rest are its paths.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.book.hedges import FUEL, Costs, Prices, Purchase, Swap
from crudecast.engine import Quantiles, Scenarios
from crudecast.errors import InputError
from crudecast.market.history import History

BILLS = ("unhedged", "hedged")
_RECENT = np.timedelta64(730, "D")
_OTHER_UNITS = 2.5
"""How far outside the recent range a price may be. The nearest units differ by 3.8 times."""


def check_unit(option: str, price: float, history: History, slack: float = _OTHER_UNITS) -> None:
    """Refuse a strike or a budget that is too far from recent prices to be in their unit."""
    recent = history.close[history.dates >= history.dates[-1] - _RECENT]
    # Quantiles, so that one freak day does not let every unit pass for years.
    usual = np.append(np.quantile(recent, [0.02, 0.98]), recent[-1])
    low, high, most = usual.min(), usual.max(), slack * np.abs(usual).max()
    nears_zero = low < high / 10 or np.mean(history.close <= 0) > 0.01
    if not (-most if nears_zero else low / slack) <= price <= most:
        raise InputError(
            f"The price in {option}, {price:,.10g}, cannot be in the unit of {history.name}, which"
            f" has lately been from {low:,.6g} to {high:,.6g}. Give the price of one unit in the"
            " series' own terms, not a total (a barrel is 42 gallons)."
        )


def bills_of(purchase: Purchase, costs: Costs) -> list[Scenarios]:
    """Give the unhedged and the hedged bill, by month and in all."""
    unhedged, hedged = costs.unhedged, costs.hedged
    # The bill at the centre is its median only while it is a line in one price.
    bent = {purchase.row(h) for h in purchase.hedges if h.type != "swap" or h.index.name != FUEL}
    rows = [*bent, -1] if bent else []
    hedged[rows, 0] = np.median(hedged[rows, 1:], axis=1)
    return [Scenarios(each[:, 1:], each[:, 0]) for each in (unhedged, hedged)]


def by_month(
    purchase: Purchase, bills: Sequence[Quantiles], levels: Sequence[float]
) -> pd.DataFrame:
    """Lay both bills out as ``month, volume, unhedged, unhedged-lo-80`` and so on."""
    columns = {
        f"{name}-{band}".removesuffix("-centre"): values
        for name, bill in zip(BILLS, bills, strict=True)
        for band, values in bill.bands(levels).items()
    }
    return purchase.rows.assign(**columns)


@dataclass(frozen=True, eq=False)
class Bill:
    """What the volumes cost.

    Attributes:
        volume: The total, in the price's own unit.
        budget: The budgeted price of a unit, if any.
        table: For the ``unhedged`` bill and perhaps the ``hedged``: its centre, bands and mean,
            and its chance of being ``over-budget``.
        exceedance: For each, the price of a unit by its chance of being passed, in percent.
        months: Both bills with their bands, by month and in ``total``.
        cover: For the same rows: the share of the volume that is protected from a rise, the
            premiums, the hedges' mean ``gain`` after those, the payment ``owed-99`` on them that
            is passed once in a hundred times, and the chances of passing the budget.
        hedges: Each one's terms, its index's ``curve`` and ``expected`` average, and its ``gain``.
        off_curve: How much of the swaps' gain is there only as the outlook departs from the curves.
    """

    volume: float
    budget: float | None
    swaps: Sequence[Swap]
    table: pd.DataFrame
    exceedance: pd.DataFrame
    months: pd.DataFrame
    cover: pd.DataFrame
    hedges: pd.DataFrame
    off_curve: float

    @classmethod
    def of(
        cls,
        purchase: Purchase,
        prices: Prices,
        curves: Mapping[str, pd.Series],
        budget: float | None,
        swaps: Sequence[Swap],
        levels: Sequence[float],
    ) -> "Bill":
        """Buy each month's volume at that month's average, and settle the hedges on theirs.

        Args:
            curves: The averages by month at which an index can be swapped today.
        """
        costs, volumes = purchase.costs(prices), purchase.rows["volume"].to_numpy()
        bills, names = bills_of(purchase, costs), list(BILLS if purchase.hedges else BILLS[:1])
        spreads = [bill.quantiles() for bill in bills]
        totals = Quantiles(np.array([each.values[-1] for each in spreads[: len(names)]]))
        means = [bill.values[-1].mean() for bill in bills[: len(names)]]
        table = pd.DataFrame({"bill": names, **totals.bands(levels), "mean": means})
        cover = _cover(purchase, costs)
        if budget is not None:
            for name, bill in zip(names, bills, strict=False):
                cover[f"{name}-over-budget"] = _chance_over(bill.values, budget * volumes[:, None])
            table["over-budget"] = [cover[f"{name}-over-budget"].iloc[-1] for name in names]
        chances, volume = np.linspace(99.5, 0.5, 100), float(volumes[-1])
        exceedance = pd.DataFrame(totals.at(1 - chances / 100).T / volume, chances, names)
        months, (hedges, off) = (
            by_month(purchase, spreads, levels),
            _lines(purchase, prices, curves),
        )
        return cls(volume, budget, swaps, table, exceedance, months, cover, hedges, off)


def _chance_over(bills: Floats, limits: Floats) -> Floats:
    # A bill that is certain to equal the budget must not pass it by rounding.
    return ((bills > limits) & ~np.isclose(bills, limits, 1e-12, 0)).mean(axis=1)


def _cover(purchase: Purchase, costs: Costs) -> pd.DataFrame:
    rows, covered = purchase.rows, np.zeros(len(purchase.volumes) + 1)
    for hedge in purchase.hedges:
        if hedge.type != "put":
            covered[[purchase.row(hedge), -1]] += hedge.volume / hedge.index.per_fuel
    received, premiums = costs.received[:, 1:], costs.premiums[:, 1:].mean(axis=1)
    owed = np.maximum(np.quantile(-received, 0.99, axis=1), 0) + 0.0
    share = covered / rows["volume"].where(rows["volume"] > 0)
    gains = received.mean(axis=1) - premiums
    return rows.assign(cover=share, premiums=premiums, gain=gains, **{"owed-99": owed})


def _lines(
    purchase: Purchase, prices: Prices, curves: Mapping[str, pd.Series]
) -> tuple[pd.DataFrame, float]:
    """Value each hedge, and add up what the swaps would gain if struck at their curves."""
    found, off_curve = [], 0.0
    money = {
        index: index.money(prices).mean(axis=1) for index in {h.index for h in purchase.hedges}
    }
    for hedge, (pays, premium) in zip(purchase.hedges, purchase.settled(prices), strict=True):
        name, row = hedge.index.name, purchase.row(hedge)
        curve = curves[name].get(hedge.month, np.nan) if name in curves else np.nan
        expected = prices[name][row, 1:].mean()
        found.append((curve, expected, (pays - premium)[1:].mean()))
        if hedge.type == "swap" and np.isfinite(curve):
            off_curve += hedge.volume * money[hedge.index][row] * (expected - curve)
    values = pd.DataFrame(found, columns=["curve", "expected", "gain"])
    return purchase.lines.join(values), float(off_curve)
