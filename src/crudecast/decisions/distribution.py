"""``auto``'s bands at many levels, read as a whole distribution of price changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from crudecast.arrays import Floats
from crudecast.engine.model import Model
from crudecast.forecasters import registry
from crudecast.forecasters.bands import tail_probabilities
from crudecast.market.expiry import roll_shifts
from crudecast.market.floors import height_above_zero, slowed
from crudecast.market.history import History

BANDED_STEPS = 21
"""The steps that come from ``auto``, whose cost grows with its horizon. Paths do the rest."""

_PROBABILITIES = tail_probabilities([*range(10, 90, 10), 85, 90, 93, 95, 97, 98, 99, 99.5, 99.8])
_MIDDLE = len(_PROBABILITIES) // 2
_KNOTS = logit(np.insert(_PROBABILITIES, _MIDDLE, 0.5))
_TAIL_SPAN = 3
_FAR = 20.0
# The bands of a price that never moves keep a width of about 2^-40 of it, to stay divisible.
_NEGLIGIBLE = 2.0**-36


def banded_auto(settings: Mapping[str, Any] | None) -> dict[str, Model]:
    """Give the model whose rows ``Distribution`` reads, by name, with the user's settings."""
    bands = registry.with_bands(registry.resolve(registry.DEFAULT), _PROBABILITIES, None)
    return registry.configured({registry.DEFAULT: bands}, None, settings)


@dataclass(frozen=True, eq=False)
class Distribution:
    """What the contract held at a cutoff will gain, step by step.

    Attributes:
        knots: Rising quantiles in price units, (steps, probabilities), free of roll jumps.
        height: The most that it can lose, or 0 if there is no such limit.
    """

    knots: Floats
    height: float = 0.0

    @classmethod
    def of(cls, history: History, row: Floats) -> "Distribution":
        """Read the row that ``banded_auto`` gave for the history's last date."""
        close = history.close[-1]
        quoted = close + roll_shifts(history, len(row))
        changes = np.insert(row[:, 1:], _MIDDLE, row[:, 0], axis=1) - quoted[:, None]
        least = _NEGLIGIBLE * max(abs(close), _NEGLIGIBLE)
        height = height_above_zero(history, history.close[-1:])[0]
        return cls(np.where(np.abs(changes) > least, changes, 0.0), height)

    def __len__(self) -> int:
        return len(self.knots)

    @property
    def medians(self) -> Floats:
        """The point forecast of each step's change."""
        return self.knots[:, _MIDDLE]

    def quantiles(self, step: int, probabilities: Floats) -> Floats:
        """Interpolate in log-odds, and past the outermost bands continue as exponential tails."""
        knots = self.knots[step - 1]
        stretch = (_FAR - _KNOTS[-1]) / (_KNOTS[-1] - _KNOTS[-1 - _TAIL_SPAN])
        low = knots[0] + stretch * (knots[0] - knots[_TAIL_SPAN])
        high = knots[-1] + stretch * (knots[-1] - knots[-1 - _TAIL_SPAN])
        places, values = np.hstack([-_FAR, _KNOTS, _FAR]), np.hstack([low, knots, high])
        changes = np.interp(logit(probabilities), places, values)
        left = self.height + knots[0] if self.height else 0.0
        return np.where(changes < knots[0], knots[0] + slowed(changes - knots[0], left), changes)

    def evenly(self, step: int, count: int) -> Floats:
        """Give ``count`` equally likely changes, rising."""
        return self.quantiles(step, (np.arange(count) + 0.5) / count)
