"""A costly member that is run only while the series' own past has something to teach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Forecast, Job, Model, Reach, Schedule
from crudecast.features.returns import typical_move
from crudecast.market.character import has_pattern
from crudecast.market.history import History

_ROWS = 750


class Rest(Fit):
    """No pattern was found, so nothing was learnt."""


@dataclass(frozen=True, kw_only=True)
class Resting(Model):
    """A model of the price's own past, which forecasts no change until that shows a pattern.

    One that two lags explain does not count, since ``linear`` learns it. On traded and pump prices
    there is no other, and such a member has never earned a weight there.
    """

    member: Model
    refit: Schedule = "year"

    def __post_init__(self) -> None:
        object.__setattr__(self, "refit", self.member.refit)

    @property
    def name(self) -> str:
        return self.member.name

    def needs(self) -> Mapping[str, Model]:
        return self.member.needs()

    def reach(self, job: Job) -> Reach:
        return self.member.reach(job)

    def fit(self, history: History, job: Job) -> Fit:
        paced = history.moves[1:] / typical_move(history)[:-1]
        return self.member.fit(history, job) if has_pattern(paced[-_ROWS:]) else Rest()

    def predict(self, fit: Fit, history: History, job: Job) -> Forecast | Floats:
        if isinstance(fit, Rest):
            return np.full(job.horizon, history.close[-1])
        return self.member.predict(fit, history, job)

    def explain(self, fit: Fit, history: History, job: Job) -> Sequence[object]:
        return () if isinstance(fit, Rest) else self.member.explain(fit, history, job)
