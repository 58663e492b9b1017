"""Combinations of members, learnt from their out-of-sample forecasts only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.settings import setting
from crudecast.features.returns import from_moves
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


def booster_of(state: State) -> "Booster":
    """Load the trees that a fit stored."""
    from crudecast.learners.boosting import Booster

    return state.revive(lambda arrays: Booster.from_bytes(arrays["trees"]))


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

    def fit(self, history: History, job: Job) -> State:
        examples = Panel.of(history, job.horizon)

        def costs(points: Floats) -> Floats:
            predictions = _on_simplex(points) @ examples.x.T
            return np.column_stack(accuracy_and_stability(examples.y, predictions))

        lower, upper = np.zeros(len(self.members)), np.ones(len(self.members))
        budget = {"agents": self.search.agents, "iterations": self.search.iterations}
        front = mosma(costs, lower, upper, seed=job.seed, **budget)
        chosen = front.compromise()
        facts = {"front": front.costs.tolist(), "chosen": int(chosen)}
        return State({"weights": _on_simplex(front.points)[chosen]}, facts)

    def predict(self, state: State, history: History, job: Job) -> Floats:
        changes = np.nan_to_num(panel.member_changes(history.tail(1))[0])
        return history.close[-1] + state.arrays["weights"] @ changes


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

    def fit(self, history: History, job: Job) -> State:
        examples = Panel.of(history, job.horizon)
        front, candidates = self.boosting.tune(examples, accuracy_and_stability, job.seed)
        chosen = front.compromise()
        trees = self.boosting.grow(examples, candidates[chosen]).to_bytes()
        facts = {"front": front.costs.tolist(), "chosen": int(chosen)}
        return State({"trees": trees}, facts | {"settings": candidates[chosen]._asdict()})

    def predict(self, state: State, history: History, job: Job) -> Floats:
        inputs, typical = panel.latest(history)
        return history.close[-1] + from_moves(booster_of(state).predict(inputs), typical)


def _listed(members: Sequence[Model]) -> str:
    return ", ".join(member.name for member in members)


def _on_simplex(points: Floats) -> Floats:
    raised = points + 1e-12  # The cube's origin would otherwise have no direction.
    return raised / raised.sum(axis=1, keepdims=True)
