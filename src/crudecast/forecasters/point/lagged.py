"""Regressions on the last few values of the target and of each driver."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule, refit_setting, setting
from crudecast.features.lags import TARGET, driver_use, recent_changes, with_lags
from crudecast.features.returns import MEMORY, OUTLIER, typical_move
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

_FEWEST_EXAMPLES = 40


class LaggedFit(Fit):
    """The ``inputs`` that varied, their scales, and what was ``learnt`` from them."""

    inputs: list[str]
    standardiser: Standardiser
    learnt: Any


@dataclass(frozen=True, kw_only=True)
class Lagged(Model):
    """A learner on a sliding window of lagged inputs, with one target for each step.

    On changes, step h learns the one-bar change h bars on, and the forecast adds these up, so
    that targets never overlap and a learner that finds nothing forecasts no change.
    """

    refit: Schedule = refit_setting("month")
    lags: int = setting(2, "past values of each series used as inputs", 1, 20)
    window: int = setting(300, "training rows", _FEWEST_EXAMPLES, 5000)
    target: str = setting("changes", "what it learns", choices=("changes", "levels"))
    steps: int = setting(0, "steps learnt, later ones holding the last; 0 for all", 0)

    def learn(self, x: Floats, y: Floats, seed: int) -> Any:
        """Fit standardised inputs, (rows, inputs), to targets, (rows, steps)."""
        raise NotImplementedError

    def apply(self, learnt: Any, x: Floats) -> Floats:
        """Map one row of inputs, (1, inputs), to each step's target."""
        raise NotImplementedError

    def inputs(self, history: History, first: int = 0) -> dict[str, Floats]:
        """Name and compute the inputs for every row from ``first`` on."""
        if self.target == "changes":
            return recent_changes(history, self.lags, spanning=True, first=first)
        return with_lags({TARGET: history.held} | history.held_drivers, self.lags, first=first)

    def reach(self, job: Job) -> Reach:
        steps = self._steps(job)
        return Reach(_FEWEST_EXAMPLES + self.lags + steps, prices=self.window + steps + MEMORY)

    def fit(self, history: History, job: Job) -> LaggedFit:
        names, x, y = self.examples(history, job)
        scales = Standardiser.fit(x)
        used = [name for name, usable in zip(names, scales.usable, strict=True) if usable]
        learnt = self.learn(self.standard(scales, x), y, job.seed) if used else None
        return LaggedFit(
            inputs=used, standardiser=scales, learnt=learnt, **driver_use(history, used)
        )

    def predict(self, fit: LaggedFit, history: History, job: Job) -> Point:
        # An estimated price already holds the drivers' moves, which must not be followed twice.
        if not fit.inputs or history.estimated[-1]:
            return Point(np.full(job.horizon, history.close[-1]))
        recent = history.tail(MEMORY)
        last = len(recent) - 1
        x = np.concatenate(list(self.inputs(recent, last).values()))[None]
        y = self.apply(fit.learnt, self.standard(fit.standardiser, x))
        if self.target == "changes":
            y = history.close[-1] + y.cumsum() * typical_move(recent, last)
        return Point(y.take(np.arange(job.horizon), mode="clip"))

    def examples(self, history: History, job: Job) -> tuple[list[str], Floats, Floats]:
        """The inputs' names, and the newest window of inputs and targets that is wholly known."""
        steps, inputs = self._steps(job), self.inputs(history)
        y = history.outcomes(steps)
        if self.target == "changes":
            y = np.diff(y, prepend=0) / typical_move(history)[:, None]
            y = np.clip(y, -OUTLIER, OUTLIER)
        else:
            y += history.held[:, None]
        rows = slice(max(len(history) - steps - self.window, self.lags), -steps)
        return list(inputs), np.column_stack(list(inputs.values()))[rows], y[rows]

    def standard(self, standardiser: Standardiser, x: Floats) -> Floats:
        """Standardise inputs. Levels wander out of their old range, so they are not clipped."""
        return standardiser(x, OUTLIER if self.target == "changes" else np.inf)

    def _steps(self, job: Job) -> int:
        return min(self.steps or job.horizon, job.horizon)
