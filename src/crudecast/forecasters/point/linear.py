"""A robust linear model of the next changes."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Schedule, refit_setting, setting
from crudecast.features.lags import gaps, recent_changes
from crudecast.features.returns import OUTLIER, typical_move
from crudecast.forecasters.point.lagged import Lagged
from crudecast.market.history import History

_BEND = 1.345 / 0.6745
"""Huber's usual threshold, in median absolute residuals."""


@dataclass(frozen=True, kw_only=True)
class Linear(Lagged):
    """Huber ridge regression on lagged changes, the gap to each driver and the last bar's shape."""

    window: int = setting(1500, "training rows", 40, 5000)
    refit: Schedule = refit_setting("quarter")
    target: str = "changes"
    gap_half_life: float = setting(4.0, "bars over which a gap becomes the norm", 0.5, 250)

    regularised = True

    def inputs(self, history: History) -> dict[str, Floats]:
        changes = recent_changes(history, self.lags)
        return changes | gaps(history, self.gap_half_life) | _bar_shape(history)

    def learn(self, x: Floats, y: Floats, seed: int) -> Floats:
        return np.column_stack([robust_ridge(x, each) for each in y.T])

    def apply(self, learnt: Floats, x: Floats) -> Floats:
        return x[0] @ learnt


def robust_ridge(x: Floats, y: Floats, ridge: float | None = None) -> Floats:
    """Huber slopes through the origin, by reweighted least squares.

    Unless it is given, the ridge follows MacKay's (1992) evidence rule: slight where the inputs
    explain much, and without limit where they explain nothing.
    """
    weights, penalty = np.ones(len(y)), 1.0 if ridge is None else ridge
    for _ in range(15):
        gram = x.T * weights @ x
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
        slopes = inverse @ (x.T @ (weights * y))
        misses = np.abs(y - x @ slopes)
        bend = _BEND * np.median(misses) + 1e-12
        weights = bend / np.maximum(misses, bend)
        if ridge is None:
            used, noise = np.trace(inverse @ gram), weights @ misses**2 / len(y)
            penalty = np.clip(used * noise / (slopes @ slopes + 1e-30), 1e-3, 1e9)
    return slopes


def _bar_shape(history: History) -> dict[str, Floats]:
    """How much further the bar reaches above its open and close than below them.

    Futures trade on for hours after they settle, so this holds a little of the next change.
    """
    if not {"open", "high", "low"} <= history.columns.keys():
        return {}
    tilt = history["high"] + history["low"] - history["open"] - history.close
    return {"the bar's tilt": np.clip(tilt / typical_move(history), -OUTLIER, OUTLIER)}
