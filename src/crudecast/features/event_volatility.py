"""How large the next moves will be, allowing for the scheduled events among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.features.event_effects import shrunk_effect
from crudecast.features.returns import Returns
from crudecast.features.volatility import VolatilityRegression
from crudecast.market.events import NEXT
from crudecast.market.history import History


@dataclass(frozen=True, eq=False)
class EventVolatility:
    """A volatility regression, and how much larger each kind of event has made its day's move."""

    regression: VolatilityRegression
    effects: dict[str, float]

    @classmethod
    def fit(cls, history: History, horizon: int) -> "tuple[EventVolatility, Floats]":
        """Learn from a history, and give its ``expected_moves`` too.

        The bands of every model in a walk ask this of the same rows, so the last answer is kept.
        """
        global _last
        last = _last
        if last and last.moves.shape[1] == horizon and last.history.same_as(history):
            return last.fitted, last.moves
        regression = VolatilityRegression.fit(history, horizon)
        moves = regression.expected_moves(history)
        ratios = np.abs(Returns.of(history).paced(history.outcomes(1))[:, 0]) / moves[:, 0]
        effects = {
            kind: shrunk_effect(ratios, np.where(np.isnan(bars), np.nan, bars == 1)).shrunk
            for kind, bars in history.group(NEXT).items()
        }
        fitted = cls(regression, effects)
        moves = fitted._with_events(moves, history)
        moves.setflags(write=False)
        _last = _Answer(history, fitted, moves)
        return fitted, moves

    def expected_moves(self, history: History, first: int = 0) -> Floats:
        """The absolute change to expect 1..horizon steps after each row from ``first`` on."""
        return self._with_events(self.regression.expected_moves(history, first), history)

    def _with_events(self, moves: Floats, history: History) -> Floats:
        """Change the variance of one day among the steps ahead, for each event within them."""
        for kind, effect in self.effects.items():
            _widen(moves.T, history[NEXT + kind][-len(moves) :], effect)
        return moves


@njit(cache=True, nogil=True)
def _widen(moves: Floats, bars: Floats, effect: float) -> None:
    """Scale, in place, those of (horizon, rows) that reach an event so many ``bars`` ahead."""
    for step in range(1, len(moves) + 1):
        factor = np.sqrt(1 + (effect**2 - 1) / step)
        for row in range(len(bars)):
            if bars[row] <= step:
                moves[step - 1, row] *= factor


class _Answer(NamedTuple):
    history: History
    fitted: EventVolatility
    moves: Floats


_last: _Answer | None = None
