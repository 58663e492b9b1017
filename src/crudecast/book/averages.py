"""Sums of monthly averages along joint paths, such as a year's mean or a fuel bill."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.engine import Scenarios
from crudecast.market.history import History
from crudecast.market.months import past_averages


@dataclass(frozen=True, eq=False)
class Averages:
    """Every month that is either settled or simulated, with its average on each path."""

    months: pd.PeriodIndex
    scenarios: Scenarios

    @classmethod
    def of(cls, settled: pd.Series, current: pd.Period, ahead: Scenarios) -> "Averages":
        """Put the months that are over before the simulated ones, which start at ``current``."""
        past = settled[settled.index < current]
        months = past.index.append(pd.period_range(current, periods=len(ahead.centre)))
        fixed = np.broadcast_to(past.to_numpy()[:, None], (len(past), ahead.values.shape[1]))
        return cls(
            months, Scenarios(np.vstack([fixed, ahead.values]), np.append(past, ahead.centre))
        )

    def cases(self, months: pd.PeriodIndex) -> Floats:
        """Give these months' centre and then their paths: (months, 1 + paths)."""
        rows = [self.months.get_loc(month) for month in months]
        return np.column_stack([self.scenarios.centre[rows], self.scenarios.values[rows]])

    def totals(self, weights: pd.DataFrame) -> Scenarios:
        """Sum the months, for each column of weights by month."""
        rows, shares = self.months.get_indexer(weights.index), weights.to_numpy().T
        return Scenarios(shares @ self.scenarios.values[rows], shares @ self.scenarios.centre[rows])

    def period_weights(self, current: pd.Period) -> pd.DataFrame:
        """Weigh the months of each calendar quarter, then year, that is open and wholly covered."""
        weights = {}
        for frequency in ("Q", "Y"):
            for period in self.months[self.months >= current].asfreq(frequency).unique():
                months = pd.period_range(period.start_time, period.end_time, freq="M")
                if months.isin(self.months).all():
                    weights[str(period)] = pd.Series(1 / len(months), months)
        return pd.DataFrame(weights).fillna(0)


def priced(series: History, current: pd.Period, ahead: Scenarios, months: pd.PeriodIndex) -> Floats:
    """Give ``Averages.cases`` for any series, where the months that are over are as they were."""
    return Averages.of(past_averages(series)[months[0] :], current, ahead).cases(months)
