"""``auto``'s bands at many levels, read as a whole distribution of price changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.forecasts import MEDIAN, Quantiles
from crudecast.engine.model import Model
from crudecast.forecasters import registry
from crudecast.forecasters.density.bands import TAILS
from crudecast.market.expiry import roll_shifts
from crudecast.market.history import History

BANDED_STEPS = 21
"""The steps that come from ``auto``, whose cost grows with its horizon. Paths do the rest."""

_PROBABILITIES = tuple(TAILS.tolist())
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
        close: Its price at the cutoff.
    """

    knots: Floats
    close: float

    @classmethod
    def of(cls, history: History, row: Floats) -> "Distribution":
        """Read the row that ``banded_auto`` gave for the history's last date."""
        close = history.close[-1]
        quoted = close + roll_shifts(history, len(row))
        changes = np.insert(row[:, 1:], MEDIAN, row[:, 0], axis=1) - quoted[:, None]
        least = _NEGLIGIBLE * max(abs(close), _NEGLIGIBLE)
        return cls(np.where(np.abs(changes) > least, changes, 0.0), close)

    def __len__(self) -> int:
        return len(self.knots)

    @property
    def medians(self) -> Floats:
        """The point forecast of each step's change."""
        return self.knots[:, MEDIAN]

    def quantiles(self, step: int, probabilities: Floats) -> Floats:
        """Interpolate in log-odds, and past the outermost bands continue as exponential tails."""
        return Quantiles(self.close + self.knots[step - 1]).at(probabilities) - self.close

    def evenly(self, step: int, count: int) -> Floats:
        """Give ``count`` equally likely changes, rising."""
        return self.quantiles(step, (np.arange(count) + 0.5) / count)
