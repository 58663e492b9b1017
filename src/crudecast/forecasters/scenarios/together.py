"""Monthly averages of a series and of other markets, drawn together as a model of the walk."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crudecast.engine import Fit, Job, Reach, Scenarios
from crudecast.forecasters.density.bands import CENTRE
from crudecast.forecasters.density.conformal import Conformal
from crudecast.forecasters.point.naive import NoChange
from crudecast.forecasters.scenarios.joint import draw_together
from crudecast.forecasters.scenarios.paths import Months, Paths, PathsFit
from crudecast.market.history import History
from crudecast.market.months import months_behind

_PLAIN = Conformal(centre=NoChange())
"""The other markets' first steps. On traded futures and rates, no model here does better."""


class TogetherFit(Fit):
    """The fits of the series, and then of each other market that had enough rows."""

    each: list[PathsFit | None]


@dataclass(frozen=True, kw_only=True)
class Together(Paths):
    """Monthly averages of the series and of ``others``, which are names in ``History.markets``."""

    periods: Months
    others: tuple[str, ...] = ()

    def reach(self, job: Job) -> Reach:
        return replace(super().reach(job), markets=True)

    def fit(self, history: History, job: Job) -> TogetherFit:  # type: ignore[override]
        own, others = super().fit(history, job), [history.markets[name] for name in self.others]
        plain, fewest = _plain(self.periods), _PLAIN.reach(job).minimum
        fits = [plain.fit(_ready(e, job), job) if len(e) >= fewest else None for e in others]
        drivers = [*own.drivers, *(each.name for each in others)]
        return TogetherFit(each=[own, *fits], notes=own.notes, drivers=drivers)

    def predict(self, fit: TogetherFit, history: History, job: Job) -> Scenarios:  # type: ignore[override]
        return self._together(list(fit.each), history, job)

    def stand_in(self, history: History, job: Job) -> Scenarios:
        return self._together([None] * (1 + len(self.others)), history, job)

    def explain(self, fit: Fit, history: History, job: Job) -> list:
        return []

    def summed(self, averages: list[Scenarios], history: History) -> Scenarios:
        """Make the forecast from each series' months, the current one first: here, stack them."""
        values, centres = zip(*((each.values, each.centre) for each in averages), strict=True)
        return Scenarios(np.vstack(values), np.concatenate(centres))

    def _together(self, fits: list[PathsFit | None], history: History, job: Job) -> Scenarios:
        series = self._series(history, job)
        aheads = [
            model.ahead(fit, each, job) for fit, (model, each) in zip(fits, series, strict=True)
        ]
        if not self.others:
            return self.summed([self._drawn(aheads[0])], history)
        drawn, averages = draw_together(aheads, self.count, self.generator(history)), []
        for (model, each), closes in zip(series, drawn, strict=True):
            months = (model.periods.of(each, part) for part in (closes.values, closes.centre))
            averages.append(Scenarios(*(part[-self.periods.count - 1 :] for part in months)))
        return self.summed(averages, history)

    def _series(self, history: History, job: Job) -> list[tuple[Paths, History]]:
        found: list[tuple[Paths, History]] = [(self, history)]
        for other in map(history.markets.__getitem__, self.others):
            behind = months_behind(other, pd.Period(history.dates[-1], "M"))
            found.append((_plain(Months(self.periods.count + behind)), _ready(other, job)))
        return found


def _plain(months: Months) -> Paths:
    return Paths(bands=_PLAIN, periods=months, count=0)


def _ready(other: History, job: Job) -> History:
    """Give it a centre with no record, for which the bands take no-change."""
    return other.with_columns({CENTRE: np.full((len(other), job.horizon), np.nan)})
