"""A robust linear model of the next changes."""

from dataclasses import dataclass

from crudecast.arrays import Floats
from crudecast.engine import Schedule, refit_setting, setting
from crudecast.features.lags import gaps, recent_changes
from crudecast.features.returns import OUTLIER, typical_move
from crudecast.forecasters.point.lagged import Lagged
from crudecast.learners.ridge import robust_ridge
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Linear(Lagged):
    """Huber ridge regression on lagged changes, the gap to each driver and the last bar's shape."""

    window: int = setting(1500, "training rows", 40, 5000)
    refit: Schedule = refit_setting("quarter")
    target: str = "changes"
    gap_half_life: float = setting(4.0, "bars over which a gap becomes the norm", 0.5, 250)

    regularised = True

    def inputs(self, history: History, first: int = 0) -> dict[str, Floats]:
        changes = recent_changes(history, self.lags, first=first)
        return changes | gaps(history, self.gap_half_life, first) | _bar_shape(history, first)

    def learn(self, x: Floats, y: Floats, seed: int) -> Floats:
        return robust_ridge(x, y)

    def apply(self, learnt: Floats, x: Floats) -> Floats:
        return x[0] @ learnt


def _bar_shape(history: History, first: int) -> dict[str, Floats]:
    """How much further the bar reaches above its open and close than below them.

    Futures trade on for hours after they settle, so this holds a little of the next change.
    """
    if not {"open", "high", "low"} <= history.columns.keys():
        return {}
    high, low, start, close = (history[name][first:] for name in ("high", "low", "open", "close"))
    tilt = (high + low - start - close) / typical_move(history, first)
    return {"the bar's tilt": tilt.clip(-OUTLIER, OUTLIER)}
