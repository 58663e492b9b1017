"""The cost of monthly volumes, with and without swaps."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.book.averages import Averages
from crudecast.errors import InputError
from crudecast.forecasters.scenarios.paths import bands_around
from crudecast.market.history import History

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
                f"--hedge {text} is not a fraction from 0 to 1, an @ and a price. For half of"
                " the volumes at 2.45, write 0.5@2.45."
            )
        return cls(fraction, price)


def swaps_of(hedges: str | Sequence[str]) -> tuple[Swap, ...]:
    """Read one hedge or several, which together cover at most all of the volumes."""
    listed = hedges if isinstance(hedges, list | tuple) else [hedges]
    # Only a comma before a whole further hedge parts two, so that 0.5@2,45 is refused as written.
    texts = (text for each in listed for text in re.split(r",\s*(?=[^,@]+@)", str(each)))
    swaps = tuple(map(Swap.parse, texts))
    if (total := math.fsum(swap.fraction for swap in swaps)) > 1 + 1e-9:
        raise InputError(
            f"The fractions in --hedge add up to {total:g}, and each is a share of the same"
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
    """What the volumes cost on each path.

    Attributes:
        volume: The total, in the price's own unit.
        costs: ``unhedged`` and perhaps ``hedged``: the cost at the central prices, and by path.
        budget: The budgeted price of a unit, if any.
    """

    volume: float
    costs: dict[str, tuple[float, Floats]]
    budget: float | None
    swaps: Sequence[Swap]

    @classmethod
    def of(
        cls, averages: Averages, volumes: pd.Series, budget: float | None, swaps: Sequence[Swap]
    ) -> "Bill":
        """Buy each month's volume at that month's average."""
        volume, (centre, draws) = float(volumes.sum()), averages.total(volumes)
        costs = {"unhedged": (centre, draws)}
        if swaps:
            fixed = sum(swap.fraction * (volume * swap.price) for swap in swaps)
            floating = max(1 - math.fsum(swap.fraction for swap in swaps), 0)
            costs["hedged"] = fixed + floating * centre, fixed + floating * draws
        return cls(volume, costs, budget, swaps)

    def table(self, levels: Sequence[float]) -> pd.DataFrame:
        """Give each bill's centre, bands and mean, and its chance of being ``over-budget``."""
        centres, draws = map(np.array, zip(*self.costs.values(), strict=True))
        table = pd.DataFrame({"bill": list(self.costs), **bands_around(centres, draws, levels)})
        table["mean"] = draws.mean(axis=1)
        if self.budget is not None:
            # A bill that is certain to equal the budget must not pass it by rounding.
            allowed = self.volume * self.budget
            table["over-budget"] = ((draws > allowed) & ~np.isclose(draws, allowed, 1e-12, 0)).mean(
                1
            )
        return table
