"""A member: decompose, forecast each component, and add the forecasts up."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.settings import setting
from crudecast.errors import InputError
from crudecast.features.returns import MEMORY, OUTLIER, from_moves, typical_move
from crudecast.forecasters.point.decompositions import Decomposition, Edges, Whole
from crudecast.forecasters.point.learning import Learner
from crudecast.market.history import History

_FEWEST_EXAMPLES = 150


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

    def fit(self, history: History, job: Job) -> State:
        state = self.decomposition.tune(history, job.seed)
        rows = min(self.train + job.horizon, len(history) + 1 - self.decomposition.window)
        edges = self._edges(state, history, rows)
        typical = typical_move(history)[-rows : -job.horizon, None, None]

        # Each edge ends at its own day's price, so rolls between two days are taken out again.
        newest = edges[:, :, -1].copy()
        level = np.abs(newest).mean(axis=0).argmax()
        newest[:, level] += (history.held - history.close)[-rows:]
        later = np.lib.stride_tricks.sliding_window_view(newest[1:], job.horizon, axis=0)
        y = (later - newest[: -job.horizon, :, None]) / np.sqrt(np.arange(1, job.horizon + 1))
        x, y = np.diff(edges[: -job.horizon]) / typical, y / typical

        sizes = {"x": _size(x), "y": _size(y)}
        fitted = self.learner.fit(_standard(x, sizes["x"]), _standard(y, sizes["y"]), job.seed)
        state.arrays = fitted | {f"size_{name}": size for name, size in sizes.items()}
        return state

    def predict(self, state: State, history: History, job: Job) -> Floats:
        typical = typical_move(history.tail(MEMORY))[-1]
        x = _standard(np.diff(self._edges(state, history, 1)) / typical, state.arrays["size_x"])
        changes = self.learner.predict(state.arrays, x)[:, 0] * state.arrays["size_y"]
        return history.close[-1] + from_moves(changes.sum(axis=0), typical)

    def _edges(self, state: State, history: History, rows: int) -> Floats:
        """The edges seen at the last ``rows`` cutoffs: (rows, components, lags + 1)."""
        if self.decomposition.shared:
            return history["edges"][-rows:]
        tuned = self.decomposition.tuned(state)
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
