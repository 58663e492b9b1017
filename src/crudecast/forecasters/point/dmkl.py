"""The second paper's deep multiple kernel learning: Bach's hierarchy of kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Job, Point, setting
from crudecast.features.lags import TARGET, leading_drivers
from crudecast.forecasters.findings import Selection
from crudecast.forecasters.point.lagged import Lagged, LaggedFit
from crudecast.learners.hierarchy import (
    HierarchyFit,
    HierarchySettings,
    choose_penalty,
    fit_hierarchy,
)
from crudecast.learners.hierarchy.settings import KERNELS
from crudecast.market.history import DRIVER, ROLLED, History


class DmklFit(LaggedFit):
    """It is of the ``kept`` drivers alone."""

    kept: Sequence[str] = ()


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
    most_drivers: int = setting(50, "drivers searched: those that have led the price best", 1, 50)

    def searched(self, history: History) -> History:
        """Keep the drivers that have led the price best."""
        return _with_drivers(history, leading_drivers(history, self.window, self.most_drivers))

    def fit(self, history: History, job: Job) -> DmklFit:
        history = self.searched(history)
        fit = DmklFit(**vars(super().fit(history, job)), kept=list(history.drivers))
        if not all(step.certified for step in fit.learnt or ()):
            fit.notes.append(
                f"the search reached {self.max_nodes} kernels before it could prove its optimum,"
                " so the fit is uncertified"
            )
        return fit

    def learn(self, x: Floats, y: Floats, seed: int) -> list[HierarchyFit]:
        fits = []
        for step, target in enumerate(y.T):
            penalty, start = self.penalty, None
            if not penalty:
                # Shrinking changes gives no-change, which is safe; shrinking levels is not.
                on_levels = {"embargo": min(step, len(x) // 5), "caution": 0}
                rule = on_levels if self.target == "levels" else {}
                start = choose_penalty(x, target, self._settings, **rule)
                penalty = start.penalty
            fits.append(fit_hierarchy(x, target, penalty, self._settings, start=start))
        return fits

    def apply(self, learnt: list[HierarchyFit], x: Floats) -> Floats:
        return np.array([step.predict(x)[0] for step in learnt])

    def predict(self, fit: DmklFit, history: History, job: Job) -> Point:  # type: ignore[override]
        history = _with_drivers(history, fit.kept)
        if self.daily and fit.inputs:
            # The window slides to today, from the refit's solution and never from yesterday's.
            _, x, y = self.examples(history, job)
            x, starts = self.standard(fit.standardiser, x), zip(y.T, fit.learnt, strict=True)
            today = [fit_hierarchy(x, t, s.penalty, self._settings, start=s) for t, s in starts]
            fit = replace(fit, learnt=today)
        return super().predict(fit, history, job)

    def explain(self, fit: LaggedFit, history: History, job: Job) -> list[Selection]:
        if not fit.inputs:
            return []
        names, step = [name.replace(TARGET, history.name, 1) for name in fit.inputs], fit.learnt[0]
        terms = {" x ".join(names[i] for i in node): size for node, size in step.selected().items()}
        return [Selection(terms, step.penalty, step.certified, step.gap)]

    @property
    def _settings(self) -> HierarchySettings:
        return HierarchySettings(
            self.kernel,
            self.bandwidth,
            self.depth_cost,
            degree=self.degree,
            max_nodes=self.max_nodes,
        )


def _with_drivers(history: History, kept: Sequence[str]) -> History:
    if len(kept) == len(history.drivers):
        return history
    unwanted = history.drivers.keys() - kept
    return history.without(*(kind + name for name in unwanted for kind in (DRIVER, ROLLED)))
