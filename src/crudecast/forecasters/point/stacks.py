"""Combinations of members, learnt from their out-of-sample forecasts only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, setting
from crudecast.features.returns import from_moves
from crudecast.forecasters.findings import BlendWeights, ParetoFront
from crudecast.forecasters.point import panel
from crudecast.forecasters.point.panel import Panel
from crudecast.market.history import History
from crudecast.search.mosma import Front, mosma

if TYPE_CHECKING:
    from collections.abc import Callable

    from crudecast.learners.boosting import Booster, Candidate

_VALIDATION = 0.3


@dataclass(frozen=True)
class Mosma:
    """The budget of a multi-objective slime mould search."""

    agents: int = setting(12, "MOSMA's population", 4, 1000)
    iterations: int = setting(10, "MOSMA's iterations", 1, 1000)


@dataclass(frozen=True)
class Boosting:
    """XGBoost, tuned by MOSMA on the newest part of a panel."""

    trees: int = setting(60, "most trees", 1, 5000)
    depth: int = setting(3, "greatest depth", 1, 100)
    leaf: float = setting(0.1, "least share of the examples in a leaf", 0, 0.5)
    search: Mosma = field(default_factory=Mosma)

    def tune(
        self,
        examples: Panel,
        costs: "Callable[[Floats, Floats], tuple[float, float]]",
        seed: int,
        quantiles: Sequence[float] = (),
    ) -> "tuple[Front, list[Candidate]]":
        """Find the front of ``costs(outcomes, predictions)``, and the settings along it."""
        from crudecast.learners.boosting import Runs, Space, search

        older, newer = examples.split(_VALIDATION)
        older = older if quantiles else older.mirrored()  # Skew is real, and quantiles keep it.
        runs = Runs(older.x, older.y, self.leaf, quantiles)
        return search(
            lambda candidate: runs.grown(candidate).predict(newer.x, candidate.trees),
            lambda predictions: costs(newer.y, predictions),
            Space(self.trees, self.depth),
            self.search.agents,
            self.search.iterations,
            seed,
        )

    def grow(
        self, examples: Panel, candidate: "Candidate", quantiles: Sequence[float] = ()
    ) -> "Booster":
        """Fit one candidate to all the examples."""
        from crudecast.learners.boosting import Runs

        examples = examples if quantiles else examples.mirrored()
        return Runs(examples.x, examples.y, self.leaf, quantiles).grown(candidate)


class BoostedFit(Fit):
    """Boosted ``trees``, as XGBoost serialises them."""

    trees: np.ndarray

    @cached_property
    def booster(self) -> "Booster":
        """The trees, loaded once for all the cutoffs that they serve."""
        from crudecast.learners.boosting import Booster

        return Booster.from_bytes(self.trees)


class SearchedFit(Fit):
    """The costs along MOSMA's ``front``, and the point ``chosen``."""

    front: Floats
    chosen: int


class BlendFit(SearchedFit):
    """Each member's weight."""

    weights: Floats


class StackFit(BoostedFit, SearchedFit):
    """The trees of the point chosen."""


def accuracy_and_stability(outcomes: Floats, predictions: Floats) -> tuple:
    """The first paper's equation 8: the mean and deviation of absolute errors, on the last axis."""
    errors = np.abs(outcomes - predictions)
    return errors.mean(axis=-1), errors.std(axis=-1)


@dataclass(frozen=True, kw_only=True)
class Combination(Model):
    """A model whose inputs are other models' forecasts."""

    members: tuple[Model, ...]
    record: int = setting(500, "past cutoffs that it learns from", 40, 5000)

    label: str = ""

    @property
    def name(self) -> str:
        return self.label or super().name

    def needs(self) -> Mapping[str, Model]:
        return panel.columns(self.members)

    def reach(self, job: Job) -> Reach:
        return panel.reach(self.members, self.record, job)


@dataclass(frozen=True, kw_only=True)
class Blend(Combination):
    """M10 to M12: weights that are non-negative and sum to one, chosen by MOSMA."""

    search: Mosma = field(default_factory=lambda: Mosma(40, 40))

    @property
    def description(self) -> str:
        return f"MOSMA's blend of {_listed(self.members)}"

    def fit(self, history: History, job: Job) -> BlendFit:
        examples = Panel.of(history, job.horizon)

        def costs(points: Floats) -> Floats:
            predictions = _on_simplex(points) @ examples.x.T
            return np.column_stack(accuracy_and_stability(examples.y, predictions))

        front = mosma(costs, len(self.members), seed=job.seed, **vars(self.search))
        chosen = front.compromise()
        return BlendFit(front=front.costs, chosen=chosen, weights=_on_simplex(front.points)[chosen])

    def predict(self, fit: BlendFit, history: History, job: Job) -> Point:
        changes = np.nan_to_num(panel.member_changes(history.tail(1))[0])
        return Point(history.close[-1] + fit.weights @ changes)

    def explain(self, fit: BlendFit, history: History, job: Job) -> list[object]:
        weights = zip((member.name for member in self.members), fit.weights, strict=True)
        return [BlendWeights(list(weights)), ParetoFront(fit.front, fit.chosen)]


@dataclass(frozen=True, kw_only=True)
class Stack(Combination):
    """M13 to M15: XGBoost on the members' forecasts, tuned by MOSMA.

    The trees start from no-change, so where the members know little the search picks few trees
    and a low rate, and the forecast stays near the last price.
    """

    boosting: Boosting = field(default_factory=Boosting)

    @property
    def description(self) -> str:
        return f"MOSMA-XGBoost stack of {_listed(self.members)}"

    def fit(self, history: History, job: Job) -> StackFit:
        examples = Panel.of(history, job.horizon)
        front, candidates = self.boosting.tune(examples, accuracy_and_stability, job.seed)
        chosen = front.compromise()
        trees = self.boosting.grow(examples, candidates[chosen]).to_bytes()
        return StackFit(front=front.costs, chosen=chosen, trees=trees)

    def predict(self, fit: StackFit, history: History, job: Job) -> Point:
        inputs, typical = panel.latest(history)
        return Point(history.close[-1] + from_moves(fit.booster.predict(inputs), typical))

    def explain(self, fit: StackFit, history: History, job: Job) -> list[ParetoFront]:
        return [ParetoFront(fit.front, fit.chosen)]


def _listed(members: Sequence[Model]) -> str:
    return ", ".join(member.name for member in members)


def _on_simplex(points: Floats) -> Floats:
    raised = points + 1e-12  # The cube's origin would otherwise have no direction.
    return raised / raised.sum(axis=1, keepdims=True)
