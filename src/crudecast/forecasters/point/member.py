"""A member: decompose, forecast each component, and add the forecasts up."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, setting
from crudecast.engine.guards import guarded
from crudecast.engine.subclasses import is_users
from crudecast.errors import InputError, flag
from crudecast.features.lags import driver_use, recent_changes
from crudecast.features.returns import MEMORY, OUTLIER, from_moves, typical_move
from crudecast.forecasters.findings import Components
from crudecast.forecasters.point.decompositions import (
    Decomposition,
    Edges,
    Splitter,
    Tuning,
    Vmd,
    Whole,
)
from crudecast.forecasters.point.learning import Learner, Regressor
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

_FEWEST_EXAMPLES = 150


class MemberFit(Fit):
    """The decomposition's tuning, what was learnt, and the scales of its examples."""

    tuning: Tuning
    learnt: dict[str, Any]
    input_size: Floats
    target_size: Floats
    driver_scales: Standardiser | None = None


@dataclass(frozen=True, kw_only=True)
class Member(Model):
    """The first paper's M1 to M9.

    A component's inputs are its last changes as decomposed at the cutoff. Its target is how far
    its newest value has moved when the window is decomposed again some steps later, so that the
    targets add up to the price's own change. Both are measured in typical moves. With
    ``drivers``, every component's inputs end with each driver's last returns.
    """

    learner: Learner = field(hash=False)
    decomposition: Decomposition = field(default_factory=Whole)
    lags: int = setting(10, "past changes of each component used as inputs", 5, 60)
    train: int = setting(750, "most training rows", 20, 5000)
    drivers: bool = setting(False, "whether the drivers' returns are inputs too")
    driver_lags: int = setting(2, "past returns of each driver", 1, 20)

    def __post_init__(self) -> None:
        if hasattr(self.learner, "get_params"):
            object.__setattr__(self, "learner", Regressor(self.learner))
        if not isinstance(self.decomposition, Decomposition) and callable(self.decomposition):
            object.__setattr__(self, "decomposition", Splitter(function=self.decomposition))
        if not isinstance(self.drivers, bool):
            raise InputError(
                f"A Member's drivers is True or False, not {self.drivers!r}. It takes all those"
                f" that are given with {flag('drivers')}."
            )

    @property
    def name(self) -> str:
        learner = getattr(self.learner, "name", type(self.learner).__name__.lower())
        return f"{self.decomposition.name}-{learner}".lstrip("-")

    @property
    def description(self) -> str:
        split, _, learner = self.name.upper().rpartition("-")
        return f"{learner} on each {split} component" if split else f"{learner} on the price itself"

    @property
    def shared_work(self) -> Decomposition | None:
        return self.decomposition if type(self.decomposition) is Vmd else None

    def needs(self) -> Mapping[str, Model]:
        if not self.decomposition.shared:
            return {}
        return {"edges": Edges(decomposition=self.decomposition, lags=self.lags)}

    def reach(self, job: Job) -> Reach:
        window = self.decomposition.window
        if self.lags >= window:
            raise InputError(f"lags={self.lags} must be less than window={window}; lower it.")
        record = self.train + job.horizon
        minimum = window + min(_FEWEST_EXAMPLES, self.train) + job.horizon
        return Reach(minimum, prices=record + max(window, MEMORY), record=record)

    def fit(self, history: History, job: Job) -> MemberFit:
        tuning = self.decomposition.tune(history, job.seed)
        rows = min(self.train + job.horizon, len(history) + 1 - self.decomposition.window)
        edges = self._edges(tuning, history, rows)
        typical = typical_move(history)[-rows : -job.horizon, None, None]

        # Each edge ends at its own day's price, so rolls between two days are taken out again.
        newest = edges[:, :, -1].copy()
        level = np.abs(newest).mean(axis=0).argmax()
        newest[:, level] += (history.held - history.close)[-rows:]
        later = np.lib.stride_tricks.sliding_window_view(newest[1:], job.horizon, axis=0)
        y = (later - newest[: -job.horizon, :, None]) / np.sqrt(np.arange(1, job.horizon + 1))
        x, y = np.diff(edges[: -job.horizon]) / typical, y / typical

        inputs, targets = _size(x), _size(y)
        x, scales, use = _standard(x, inputs), None, {}
        if self.drivers and history.drivers:
            names, returns = self._driver_returns(history)
            scales = Standardiser.fit(returns := returns[-rows : -job.horizon])
            use = driver_use(history, list(compress(names, scales.usable)))
            x = _beside(x, scales, returns)
        with self._guard("fit"):
            learnt = self.learner.fit(x, _standard(y, targets), job.seed)
        use |= {"input_size": inputs, "target_size": targets, "driver_scales": scales}
        return MemberFit(tuning=tuning, learnt=learnt, **use)

    def predict(self, fit: MemberFit, history: History, job: Job) -> Point:
        recent, edge = history.tail(MEMORY), self._edges(fit.tuning, history, 1)
        self.decomposition.check_counts(edge.shape[1], len(fit.input_size))
        typical = typical_move(recent)[-1]
        x = _standard(np.diff(edge) / typical, fit.input_size)
        if fit.driver_scales:
            returns = self._driver_returns(recent)[1][-1:]
            # An estimated price already holds the drivers' moves, which must not be followed twice.
            x = _beside(x, fit.driver_scales, np.where(history.estimated[-1], np.nan, returns))
        with self._guard("predict"):
            found = np.asarray(self.learner.predict(fit.learnt, x))
        if found.shape != (wanted := (len(x), 1, job.horizon)):
            raise InputError(
                f"The learner of {self.name} gave values shaped {found.shape}. Return"
                f" (components, 1, horizon), which here is {wanted}."
            )
        changes = found[:, 0] * fit.target_size
        return Point(history.close[-1] + from_moves(changes.sum(axis=0), typical))

    def explain(self, fit: MemberFit, history: History, job: Job) -> list[Components]:
        if not self.decomposition.has_parts:
            return []
        window = history.tail(self.decomposition.window)
        return [self.decomposition.described(fit.tuning, window.dates, window.held)]

    def _edges(self, tuning: Tuning, history: History, rows: int) -> Floats:
        """The edges seen at the last ``rows`` cutoffs: (rows, components, lags + 1)."""
        if self.decomposition.shared:
            return history["edges"][-rows:]
        tuned = self.decomposition.tuned(tuning)
        ends = range(len(history) + 1 - rows, len(history) + 1)
        edges = [tuned.edge(history.rows(0, end), self.lags) for end in ends]
        tuned.check_counts(*map(len, edges))
        return np.array(edges)

    def _driver_returns(self, history: History) -> tuple[list[str], Floats]:
        inputs = recent_changes(history, self.driver_lags, own=False, spanning=True)
        return list(inputs), np.column_stack(list(inputs.values()))

    def _guard(self, method: str) -> AbstractContextManager[None]:
        outside = is_users(type(self.learner)) or isinstance(self.learner, Regressor)
        return guarded(f"The {method} of {self.name}") if outside else nullcontext()


def _beside(x: Floats, scales: Standardiser, returns: Floats) -> Floats:
    """Put the drivers' returns, (rows, inputs), after every component's own inputs."""
    shared = scales(returns, OUTLIER)
    return np.concatenate([x, np.broadcast_to(shared, (len(x), *shared.shape))], axis=2)


def _size(values: Floats) -> Floats:
    """Each component's mean absolute value, as a column. Unlike a deviation it survives a spike."""
    bounded = np.minimum(np.abs(values), OUTLIER)
    return bounded.mean(axis=(0, 2))[:, None]


def _standard(values: Floats, size: Floats) -> Floats:
    """Scale and clip (rows, components, ...), giving (components, rows, ...)."""
    scaled = np.divide(values, size, out=np.zeros_like(values), where=size > 0)
    return np.ascontiguousarray(np.clip(scaled, -OUTLIER, OUTLIER).swapaxes(0, 1))
