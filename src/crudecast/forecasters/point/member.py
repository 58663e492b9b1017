"""A member: decompose, forecast each component, and add the forecasts up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, setting
from crudecast.errors import InputError
from crudecast.features.returns import MEMORY, OUTLIER, from_moves, typical_move
from crudecast.forecasters.findings import Components
from crudecast.forecasters.point.decompositions import Decomposition, Edges, Tuning, Whole
from crudecast.forecasters.point.learning import Learner
from crudecast.market.history import History

_FEWEST_EXAMPLES = 150


class MemberFit(Fit):
    """The decomposition's tuning, what was learnt, and the size of each component's examples."""

    tuning: Tuning
    learnt: dict[str, Any]
    input_size: Floats
    target_size: Floats


@dataclass(frozen=True, kw_only=True)
class Member(Model):
    """The first paper's M1 to M9.

    A component's inputs are its last changes as decomposed at the cutoff. Its target is how far
    its newest value has moved when the window is decomposed again some steps later, so that the
    targets add up to the price's own change. Both are measured in typical moves.
    """

    learner: Learner
    decomposition: Decomposition = field(default_factory=Whole)
    lags: int = setting(10, "past changes of each component used as inputs", 5, 60)
    train: int = setting(750, "most training rows", 20, 5000)

    @property
    def name(self) -> str:
        learner = getattr(self.learner, "name", type(self.learner).__name__.lower())
        return f"{self.decomposition.name}-{learner}".lstrip("-")

    @property
    def description(self) -> str:
        split, _, learner = self.name.upper().rpartition("-")
        return f"{learner} on each {split} component" if split else f"{learner} on the price itself"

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
        learnt = self.learner.fit(_standard(x, inputs), _standard(y, targets), job.seed)
        return MemberFit(tuning=tuning, learnt=learnt, input_size=inputs, target_size=targets)

    def predict(self, fit: MemberFit, history: History, job: Job) -> Point:
        typical = typical_move(history.tail(MEMORY))[-1]
        x = _standard(np.diff(self._edges(fit.tuning, history, 1)) / typical, fit.input_size)
        changes = self.learner.predict(fit.learnt, x)[:, 0] * fit.target_size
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
        return np.array([tuned.edge(history.rows(0, end), self.lags) for end in ends])


def _size(values: Floats) -> Floats:
    """Each component's mean absolute value, as a column. Unlike a deviation it survives a spike."""
    bounded = np.minimum(np.abs(values), OUTLIER)
    return bounded.mean(axis=(0, 2))[:, None]


def _standard(values: Floats, size: Floats) -> Floats:
    """Scale and clip (rows, components, ...), giving (components, rows, ...)."""
    scaled = np.divide(values, size, out=np.zeros_like(values), where=size > 0)
    return np.ascontiguousarray(np.clip(scaled, -OUTLIER, OUTLIER).swapaxes(0, 1))
