"""Price paths as a model of the walk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Quantiles, Reach, Scenarios
from crudecast.engine.model import seeded
from crudecast.features.volatility import TRAINING_ROWS
from crudecast.forecasters.scenarios.bootstrap import Projection, mirrored_draws, past_shocks
from crudecast.forecasters.scenarios.joint import Ahead
from crudecast.forecasters.scenarios.long_view import LongView
from crudecast.forecasters.scenarios.term_structure import Market
from crudecast.market.contracts import RollsAhead
from crudecast.market.history import History
from crudecast.market.jumps import jumped
from crudecast.market.months import days_through, monthly_averages

BANDED_STEPS = 21
"""The steps that come from the density model, whose cost grows with its horizon."""
_LONGEST_BANDED = 0.25
"""In years. With weekly or longer bars, the long view takes over after this."""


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


class PathsFit(Fit):
    """The density model's own fit, how many first rows that is not shown, and the long view."""

    bands: Fit
    skipped: int
    view: LongView


@dataclass(frozen=True, kw_only=True)
class Paths(Model):
    """The long view, whose first steps have a density model's distribution.

    It fits that model itself, since a column of its quantiles would be too large to pass around.

    Attributes:
        held: For a future, price the position held at the cutoff, and not the quote, which jumps
            at rolls.
        seed: With each cutoff's date it fixes the draws, whenever the last refit was.
    """

    bands: Model
    periods: Steps
    count: int
    held: bool = False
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
        reach = self.bands.reach(job)
        return replace(reach, prices=max(reach.prices, TRAINING_ROWS))

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        return self.bands.vet(level, rows, job)

    def fit(self, history: History, job: Job) -> PathsFit:
        skipped = max(len(history) - self.bands.reach(job).prices, 0)
        own = self.bands.fit(history.rows(skipped, len(history)), job)
        view = LongView.fit(Market.of(history.tail(TRAINING_ROWS)))
        return PathsFit(bands=own, skipped=skipped, view=view, notes=own.notes, drivers=own.drivers)

    def predict(self, fit: PathsFit, history: History, job: Job) -> Scenarios:
        return self._drawn(self.ahead(fit, history, job))

    def stand_in(self, history: History, job: Job) -> Scenarios:
        return self._drawn(self.ahead(None, history, job))

    def explain(self, fit: PathsFit, history: History, job: Job) -> list[Ahead]:
        return [self.ahead(fit, history, job)]

    def ahead(self, fit: PathsFit | None, history: History, job: Job) -> Ahead:
        """Give each later step's distribution; with no fit, from stand-ins and priors."""
        bands: Any
        if fit is None:
            view, bands = LongView(), self.bands.stand_in(history, job)
        else:
            seen = history.rows(fit.skipped, len(history))
            view, bands = fit.view, self.bands.predict(fit.bands, seen, job)
        steps, history = max(self.periods.length(history), job.horizon), history.tail(TRAINING_ROWS)
        market = Market.of(history, steps)
        values = bands.values if isinstance(bands, Quantiles) else np.asarray(bands)
        first = Quantiles(values[: market.bars(_LONGEST_BANDED)])
        doubt = np.zeros(steps) if self.held else RollsAhead.after(history, steps).doubt
        return Ahead(history, market, Projection.of(view, market, first, steps, self.held), doubt)

    def generator(self, history: History) -> np.random.Generator:
        """Give the draws for a cutoff."""
        return np.random.default_rng(seeded(Job(1, self.seed), history).seed)

    def _drawn(self, ahead: Ahead) -> Scenarios:
        rng, shocks = self.generator(ahead.history), past_shocks(ahead.market.returns)
        draws = mirrored_draws(rng, len(shocks), len(ahead.doubt), self.count)
        prices = ahead.projection.paths(shocks, draws)
        jumped(prices, ahead.doubt, rng.spawn(1)[0])
        drawn = (prices, ahead.projection.centre)
        return Scenarios(*(self.periods.of(ahead.history, each) for each in drawn))
