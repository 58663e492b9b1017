"""The cost of monthly volumes, with and without swaps."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.book.averages import Averages
from crudecast.engine import Scenarios
from crudecast.errors import InputError, flag
from crudecast.market.history import History
from crudecast.options import listed

_RECENT = np.timedelta64(730, "D")
_OTHER_UNITS = 2.5
"""How far outside the recent range a price may be. The nearest units differ by 3.8 times."""


@dataclass(frozen=True)
class Swap:
    """A fixed ``price`` for a ``fraction`` of every month's volume, against its average."""

    fraction: float
    price: float

    @classmethod
    def parse(cls, text: str) -> "Swap":
        """Read ``FRACTION@PRICE``."""
        try:
            fraction, price = map(float, str(text).split("@"))
        except ValueError:
            fraction = price = math.nan
        if not (0 <= fraction <= 1 and math.isfinite(price)):
            raise InputError(
                f"{flag('hedge')} {text} is not a fraction from 0 to 1, an @ and a price. For half"
                " of the volumes at 2.45, write 0.5@2.45."
            )
        return cls(fraction, price)

    def __str__(self) -> str:
        return f"{self.fraction:.15g}@{self.price:.15g}"


def swaps_of(hedges: str | Sequence[str]) -> tuple[Swap, ...]:
    """Read one hedge or several, which together cover at most all of the volumes."""
    # Only a comma before a whole further hedge parts two, so that 0.5@2,45 is refused as written.
    texts = (text for each in listed(hedges) for text in re.split(r",\s*(?=[^,@]+@)", str(each)))
    swaps = tuple(map(Swap.parse, texts))
    if (total := math.fsum(swap.fraction for swap in swaps)) > 1 + 1e-9:
        raise InputError(
            f"The fractions in {flag('hedge')} add up to {total:g}, and each is a share of the same"
            " volumes. Keep their sum to 1 or less."
        )
    return swaps


def check_unit(option: str, price: float, history: History) -> None:
    """Refuse a strike or a budget that is too far from recent prices to be in their unit."""
    recent = history.close[history.dates >= history.dates[-1] - _RECENT]
    # Quantiles, so that one freak day does not let every unit pass for years.
    usual = np.append(np.quantile(recent, [0.02, 0.98]), recent[-1])
    low, high, most = usual.min(), usual.max(), _OTHER_UNITS * np.abs(usual).max()
    nears_zero = low < high / 10 or np.mean(history.close <= 0) > 0.01
    if not (-most if nears_zero else low / _OTHER_UNITS) <= price <= most:
        raise InputError(
            f"The price in {option}, {price:,.10g}, cannot be in the unit of {history.name}, which"
            f" has lately been from {low:,.6g} to {high:,.6g}. Give the price of one unit in the"
            " series' own terms, not a total (a barrel is 42 gallons)."
        )


@dataclass(frozen=True, eq=False)
class Bill:
    """What the volumes cost.

    Attributes:
        volume: The total, in the price's own unit.
        budget: The budgeted price of a unit, if any.
        table: For the ``unhedged`` bill and perhaps the ``hedged``: its centre, bands and mean,
            and its chance of being ``over-budget``.
        exceedance: For each, the price of a unit by its chance of being passed, in percent.
    """

    volume: float
    budget: float | None
    swaps: Sequence[Swap]
    table: pd.DataFrame
    exceedance: pd.DataFrame

    @classmethod
    def of(
        cls,
        averages: Averages,
        volumes: pd.Series,
        budget: float | None,
        swaps: Sequence[Swap],
        levels: Sequence[float],
    ) -> "Bill":
        """Buy each month's volume at that month's average."""
        volume, bought = float(volumes.sum()), averages.totals(volumes.to_frame())
        names = ["unhedged", "hedged"] if swaps else ["unhedged"]
        fixed = np.array([0, sum(swap.fraction * (volume * swap.price) for swap in swaps)])
        floating = np.array([1, max(1 - math.fsum(swap.fraction for swap in swaps), 0)])
        draws = (fixed[:, None] + floating[:, None] * bought.values)[: len(names)]
        costs = Scenarios(draws, (fixed + floating * bought.centre)[: len(names)]).quantiles()
        table = pd.DataFrame({"bill": names, **costs.bands(levels), "mean": draws.mean(axis=1)})
        if budget is not None:
            # A bill that is certain to equal the budget must not pass it by rounding.
            over = (draws > volume * budget) & ~np.isclose(draws, volume * budget, 1e-12, 0)
            table["over-budget"] = over.mean(axis=1)
        chances = np.linspace(99.5, 0.5, 100)
        exceedance = pd.DataFrame(costs.at(1 - chances / 100).T / volume, chances, names)
        return cls(volume, budget, swaps, table, exceedance)
