"""A standing policy of swaps at the curve, as a model of the walk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.book.averages import Averages
from crudecast.book.bill import bills_of
from crudecast.book.hedges import FUEL, Hedge, Index, Purchase, Swap, swapped
from crudecast.engine import Scenarios
from crudecast.forecasters.scenarios.together import Together
from crudecast.market.curve import curve_averages
from crudecast.market.history import History
from crudecast.market.months import months_behind

BESIDE = "beside:"
"""Sets an index or the rate apart from the drivers in ``History.markets``."""


def series_named(history: History, name: str) -> History:
    """Give the fuel's own history, or one that is drawn beside it."""
    return history if name == FUEL else history.markets[BESIDE + name]


def curve_by_month(series: History, last: pd.Period) -> pd.Series:
    """Give the averages at which a series can be swapped, up to a month."""
    averages = curve_averages(series, months_behind(series, last))
    return pd.Series(averages, pd.period_range(end=last, periods=len(averages)))


def policy_hedges(
    policy: Sequence[Swap], indexes: Mapping[str, Index], history: History, volumes: pd.Series
) -> list[Hedge]:
    """Swap shares of these volumes at the curves of a history's last day."""
    hedges = []
    for swap in policy:
        index = indexes[swap.index]
        strikes = curve_by_month(series_named(history, index.name), volumes.index[-1])
        hedges += swapped(swap, index, volumes, strikes)
    return hedges


@dataclass(frozen=True, kw_only=True)
class PolicyBills(Together):
    """The fuel's averages, and then the next months' bills with their total: unhedged, hedged.

    Attributes:
        indexes: The fuel's, and then that of each swap of the ``policy``.
        pattern: The volume of each month of the year.
    """

    policy: tuple[Swap, ...]
    indexes: tuple[Index, ...]
    pattern: tuple[float, ...]

    @property
    def names(self) -> list[str]:
        """Those of the series that are drawn."""
        return [FUEL, *(name.removeprefix(BESIDE) for name in self.others)]

    def purchase(self, history: History) -> Purchase:
        """Buy and hedge the months after a history's last."""
        months = pd.period_range(history.dates[-1], periods=self.periods.count + 1, freq="M")[1:]
        volumes, (fuel, *others) = (
            pd.Series(np.take(self.pattern, months.month - 1), months),
            self.indexes,
        )
        indexes = {swap.index: index for swap, index in zip(self.policy, others, strict=True)}
        return Purchase(volumes, fuel, policy_hedges(self.policy, indexes, history, volumes))

    def summed(self, averages: list[Scenarios], history: History) -> Scenarios:
        purchase = self.purchase(history)
        months = purchase.volumes.index
        drawn = (Averages(months.insert(0, months[0] - 1), each).cases(months) for each in averages)
        costs = purchase.costs(dict(zip(self.names, drawn, strict=True)))
        return super().summed([averages[0], *bills_of(purchase, costs)], history)
