"""The benchmark that every forecast stands beside."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.schedule import Schedule
from crudecast.market.history import History

BENCHMARK = "no-change"


@dataclass(frozen=True, kw_only=True)
class NoChange(Model):
    """Every future price equals the last one."""

    refit: Schedule = "year"

    @property
    def name(self) -> str:
        return BENCHMARK

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=1, prices=1)

    def predict(self, state: State, history: History, job: Job) -> Floats:
        return np.full(job.horizon, history.close[-1])
