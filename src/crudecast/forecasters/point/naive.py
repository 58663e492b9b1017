"""The benchmark that every forecast stands beside."""

from dataclasses import dataclass

import numpy as np

from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule
from crudecast.market.history import History

BENCHMARK = "no-change"


@dataclass(frozen=True, kw_only=True)
class NoChange(Model):
    """The random walk: every future price equals the last one."""

    refit: Schedule = "year"

    @property
    def name(self) -> str:
        return BENCHMARK

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=1, prices=1)

    def predict(self, fit: Fit, history: History, job: Job) -> Point:
        return Point(np.full(job.horizon, history.close[-1]))
