"""The second paper's deep multiple kernel learning: Bach's hierarchy of kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, State
from crudecast.engine.settings import setting
from crudecast.forecasters.point.lagged import Lagged
from crudecast.learners.hierarchy import (
    HierarchyFit,
    HierarchySettings,
    choose_penalty,
    fit_hierarchy,
)
from crudecast.learners.hierarchy.settings import KERNELS
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Dmkl(Lagged):
    """Hierarchical kernel learning over every subset of the lagged inputs."""

    kernel: str = setting("gaussian", "the base kernel", choices=KERNELS)
    bandwidth: float = setting(0.05, "b in exp(-b (x - z)^2)", 1e-6, 100)
    depth_cost: float = setting(4.0, "how much dearer each further input of a term is", 1, 100)
    degree: int = setting(3, "highest power, for the polynomial kernel", 1, 8)
    max_nodes: int = setting(200, "most kernels searched", 2, 2000)
    penalty: float = setting(0.0, "lambda; 0 chooses it by forward validation", 0, 1e3)
    daily: bool = setting(False, "solve again at every cutoff, with the last refit's lambda")
    only_with_drivers: bool = False

    def fit(self, history: History, job: Job) -> State:
        return State(facts={"inputs": []}) if sits_out(self, history) else super().fit(history, job)

    def learn(self, x: Floats, y: Floats, seed: int) -> State:
        fits = []
        for step, target in enumerate(y.T):
            penalty, start = self.penalty, None
            if not penalty:
                # Shrinking changes gives no-change, which is safe; shrinking levels is not.
                on_levels = {"embargo": min(step, len(x) // 5), "caution": 0}
                rule = on_levels if self.target == "levels" else {}
                choice = choose_penalty(x, target, self._settings, **rule)
                penalty, start = choice.penalty, choice.start
            fits.append(fit_hierarchy(x, target, penalty, self._settings, start=start))
        return self._state(fits)

    def apply(self, state: State, x: Floats) -> Floats:
        return np.array([fit.predict(x)[0] for fit in fits_of(state)])

    def predict(self, state: State, history: History, job: Job) -> Floats:
        if self.daily and state.facts["inputs"]:
            state = self._solved_again(state, history, job)
        return super().predict(state, history, job)

    def _solved_again(self, state: State, history: History, job: Job) -> State:
        """Slide the window to today, starting from the refit's solution and never yesterday's."""
        _, x, y = self.examples(history, job)
        x = self.standard(Standardiser.from_arrays(state.arrays), x)
        starts = zip(y.T, fits_of(state), strict=True)
        today = self._state(
            [fit_hierarchy(x, t, s.penalty, self._settings, start=s) for t, s in starts]
        )
        return State(state.arrays | today.arrays, state.facts)

    def _state(self, fits: list[HierarchyFit]) -> State:
        arrays = {
            f"step{step}.{name}": values
            for step, fit in enumerate(fits)
            for name, values in fit.to_arrays().items()
        }
        notes = [
            f"the search reached {self.max_nodes} kernels before it could prove its optimum,"
            " so the fit is uncertified"
        ]
        return State(arrays, notes=[] if all(fit.certified for fit in fits) else notes)

    @property
    def _settings(self) -> HierarchySettings:
        return HierarchySettings(
            self.kernel,
            self.bandwidth,
            self.depth_cost,
            degree=self.degree,
            max_nodes=self.max_nodes,
        )


def sits_out(model: Model, history: History) -> bool:
    """Tell whether this is a DMKL that is not worth its cost, for want of drivers."""
    return isinstance(model, Dmkl) and model.only_with_drivers and not history.drivers


def fits_of(state: State) -> list[HierarchyFit]:
    """Rebuild each step's fit."""

    def build(arrays: dict[str, Any]) -> list[HierarchyFit]:
        steps: dict[str, dict[str, Any]] = {}
        for key, values in arrays.items():
            step, dot, name = key.partition(".")
            if dot:
                steps.setdefault(step, {})[name] = values
        return [HierarchyFit.from_arrays(each) for each in steps.values()]

    return state.revive(build)
