"""Monthly average prices along joint paths, and sums of them such as a year or a fuel bill."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats, Ints
from crudecast.forecasters.scenarios.distribution import Distribution
from crudecast.forecasters.scenarios.paths import central_path, simulate
from crudecast.market.curve import Curve, curve_shifts
from crudecast.market.history import History

_WEEKEND = np.timedelta64(2, "D")


def month_ends(history: History) -> Ints:
    """Find the rows that are the last of their month; the calendar decides for the newest."""
    following = history.calendar.after(history.dates[-1], 1)
    return np.flatnonzero(np.diff(np.append(history.dates, following).astype("M8[M]")))


def settled_averages(history: History) -> pd.Series:
    """Average the closes of each month that is over, unless the prices start well into it."""
    averages = pd.Series(history.close).groupby(_months(history.dates)).mean()
    first = history.dates[0]
    bar = np.diff(history.calendar.after(first, 6)).min()
    partial = first - first.astype("M8[M]") > bar + _WEEKEND
    return averages.iloc[int(partial) : len(month_ends(history))]


def days_through(history: History, months: int) -> Dates:
    """Date the bars that are left in the current month and in ``months`` more."""
    today = history.dates[-1]
    dates = history.calendar.after(today, 31 * (months + 1))
    return dates[dates.astype("M8[M]") <= today.astype("M8[M]") + months]


@dataclass(frozen=True, eq=False)
class Averages:
    """The current month's average and later ones, as seen from one cutoff.

    Attributes:
        centre: By month, the average of each day's median price.
        draws: (months, paths). A column is one path, so sums down it are joint.
        rivals: By month: ``no-change`` (the last close), ``last-average`` (the newest whole
            month's) and, where there is one, the ``curve`` as quoted.
        settled: The averages of the months that are over.
    """

    centre: pd.Series
    draws: Floats
    rivals: pd.DataFrame
    settled: pd.Series

    @classmethod
    def of(
        cls, history: History, bands: Distribution, months: int, paths: int, seed: int
    ) -> "Averages":
        """Simulate ``months`` after the history's last. Its days so far enter as they were."""
        left = days_through(history, months)
        dates = history.calendar.after(history.dates[-1], max(len(left), len(bands)))
        index = pd.period_range(history.dates[-1], periods=months + 1, freq="M")
        edges = _months(left).searchsorted(index, side="right")
        so_far = history.close[history.dates >= np.datetime64(index[0].start_time)]

        def monthly(prices: Floats) -> Floats:
            current, *later, _ = np.split(prices, edges)
            fixed = (so_far.sum() + current.sum(axis=0)) / (len(so_far) + len(current))
            return np.array([fixed, *(days.mean(axis=0) for days in later)])

        shifts, settled = curve_shifts(history, dates), settled_averages(history)
        rivals = {
            "no-change": monthly(np.full(len(dates), history.close[-1])),
            "last-average": settled.iloc[-1],
        }
        if curve := Curve.of(history):
            rivals["curve"] = monthly(curve.along(history.calendar.market, dates))
        centre = pd.Series(monthly(central_path(history, bands, shifts)), index)
        draws = monthly(simulate(history, bands, shifts, paths, seed))
        return cls(centre, draws, pd.DataFrame(rivals, index), settled)

    @property
    def months(self) -> pd.PeriodIndex:
        """Every month that is either settled or simulated."""
        return self.settled.index.union(self.centre.index)

    def total(self, weights: pd.Series) -> tuple[float, Floats]:
        """Sum some of ``months``, each times its weight: for the centre, and on each path."""
        centre, draws = 0.0, np.zeros(self.draws.shape[1])
        for month, weight in weights.items():
            if month in self.centre.index:
                centre += weight * self.centre[month]
                draws += weight * self.draws[self.centre.index.get_loc(month)]
            else:
                centre += weight * self.settled[month]
                draws += weight * self.settled[month]
        return centre, draws

    def periods(self) -> dict[str, tuple[float, Floats]]:
        """Average the months of each calendar quarter, then each year, that is wholly covered."""
        found = {}
        for frequency in ("Q", "Y"):
            for period in self.centre.index.asfreq(frequency).unique():
                months = pd.period_range(period.start_time, period.end_time, freq="M")
                if months.isin(self.months).all():
                    found[str(period)] = self.total(pd.Series(1 / len(months), months))
        return found


def _months(dates: Dates) -> pd.PeriodIndex:
    return pd.DatetimeIndex(dates).to_period("M")
