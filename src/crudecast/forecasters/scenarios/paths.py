"""Price paths as a model of the walk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Quantiles, Reach, Scenarios
from crudecast.forecasters.scenarios.bootstrap import simulate
from crudecast.market.contracts import RollsAhead
from crudecast.market.curve import curve_shifts
from crudecast.market.history import History
from crudecast.market.jumps import jumped
from crudecast.market.months import days_through, monthly_averages

BANDED_STEPS = 21
"""The steps that come from the density model, whose cost grows with its horizon."""


@dataclass(frozen=True)
class Steps:
    """The closes of so many steps, from step ``first`` on."""

    count: int
    first: int = 1

    def length(self, history: History) -> int:
        """Count the steps to draw."""
        return self.count

    def of(self, history: History, prices: Floats) -> Floats:
        """Turn prices by step, along a first axis, into the periods' own."""
        return prices[self.first - 1 : self.count]


class Months(Steps):
    """The averages of the current month and so many more."""

    def length(self, history: History) -> int:
        return len(days_through(history, self.count))

    def of(self, history: History, prices: Floats) -> Floats:
        return monthly_averages(history, self.count, prices)


@dataclass(frozen=True, kw_only=True)
class Paths(Model):
    """Filtered historical simulation, whose first steps have a density model's distribution.

    It fits that model itself, since a column of its quantiles would be too large to pass around.

    Attributes:
        follows: What is priced: the ``contract`` held at the cutoff; the ``quote``, which jumps at
            rolls; or the series as it runs along its ``curve``.
        seed: With each cutoff's date it fixes the draws, whenever the last refit was.
    """

    bands: Model
    periods: Steps
    count: int
    follows: Literal["contract", "quote", "curve"] = "curve"
    seed: int = 0

    gives = Scenarios

    def __post_init__(self) -> None:
        object.__setattr__(self, "refit", self.bands.refit)

    @property
    def name(self) -> str:
        return self.bands.name

    def needs(self) -> Mapping[str, Model]:
        return self.bands.needs()

    def reach(self, job: Job) -> Reach:
        return self.bands.reach(job)

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        return self.bands.vet(level, rows, job)

    def fit(self, history: History, job: Job) -> Fit:
        return self.bands.fit(history, job)

    def predict(self, fit: Any, history: History, job: Job) -> Scenarios:
        return self._drawn(self.bands.predict(fit, history, job), history, job)

    def stand_in(self, history: History, job: Job) -> Scenarios:
        return self._drawn(self.bands.stand_in(history, job), history, job)

    def _drawn(self, bands: Any, history: History, job: Job) -> Scenarios:
        steps = max(self.periods.length(history), job.horizon)
        rolls = RollsAhead.after(history, steps)
        shifts = rolls.shift if self.follows == "quote" else np.zeros(steps)
        if self.follows == "curve":
            shifts = curve_shifts(history, history.calendar.after(history.dates[-1], steps))
        bands = bands if isinstance(bands, Quantiles) else Quantiles(bands)
        drawn = simulate(history, bands, shifts, self.count, self.seed)
        if self.follows != "contract":
            jumped(drawn.values, rolls.doubt, np.random.default_rng([self.seed, 1]))
        return Scenarios(*(self.periods.of(history, each) for each in (drawn.values, drawn.centre)))
