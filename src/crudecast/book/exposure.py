"""What a position can lose, and the odds of crossing a price."""

from typing import NamedTuple

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Quantiles

VAR_LEVEL, SHORTFALL_LEVEL = 99, 97.5
VAR, SHORTFALL = f"var-{VAR_LEVEL}", f"es-{SHORTFALL_LEVEL}"
VAR_TAIL = (100 - VAR_LEVEL) / 100
_SLICES = 1000
_TAILS = np.append(VAR_TAIL, (np.arange(_SLICES) + 0.5) / _SLICES * (100 - SHORTFALL_LEVEL) / 100)


class Odds(NamedTuple):
    """The chances that the last close, and that any close from today's on, is beyond a price."""

    ending: float
    touching: float


def losses(ending: Quantiles, close: Floats, position: float) -> tuple[Floats, Floats]:
    """Give each cutoff's value at risk and expected shortfall, in money, with losses positive.

    Args:
        ending: The distribution of the price at which the position is closed, by cutoff.
        close: The price at which it is held, by cutoff.
    """
    lost = 0.0 - position * (ending.at(_TAILS if position > 0 else 1 - _TAILS) - close[:, None])
    # Summed along contiguous rows, a cutoff's mean rounds the same alone as among others.
    return lost[:, 0], np.ascontiguousarray(lost[:, 1:]).mean(axis=1)


def odds(close: float, prices: Floats, price: float, side: str) -> Odds:
    """Count the paths, (steps, paths), that go ``above`` or ``below`` a price."""
    beyond, extreme = (np.greater, np.max) if side == "above" else (np.less, np.min)
    reached = extreme(prices, axis=0, initial=close)
    touched = beyond(reached, price) | (reached == price)
    return Odds(float(beyond(prices[-1], price).mean()), float(touched.mean()))
