"""What a position can lose, and the odds of crossing a price."""

from typing import NamedTuple

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.forecasts import GRID, Quantiles
from crudecast.forecasters.scenarios.distribution import Distribution
from crudecast.forecasters.scenarios.paths import simulate
from crudecast.market.history import History

VAR_LEVEL, SHORTFALL_LEVEL = 99, 97.5
VAR_TAIL = (100 - VAR_LEVEL) / 100
_SLICES = 1000
_TAILS = np.append(VAR_TAIL, (np.arange(_SLICES) + 0.5) / _SLICES * (100 - SHORTFALL_LEVEL) / 100)


class Loss(NamedTuple):
    """Value at risk and expected shortfall, in money, with losses positive."""

    at_risk: float
    shortfall: float


class Odds(NamedTuple):
    """The chances that the last close, and that any close from today's on, is beyond a price."""

    ending: float
    touching: float


def loss(
    history: History, bands: Distribution, position: float, horizon: int, paths: int, seed: int
) -> Loss:
    """Measure a position held for ``horizon`` steps from the history's last close.

    Paths are drawn only past the steps that ``bands`` covers; within them no draw is needed.
    """
    probabilities = _TAILS if position > 0 else 1 - _TAILS
    if horizon <= len(bands):
        changes = bands.quantiles(horizon, probabilities)
    else:
        ends = simulate(history, bands, np.zeros(horizon), paths, seed)[-1]
        changes = Quantiles(np.quantile(ends, GRID)).at(probabilities) - history.close[-1]
    losses = 0.0 - position * changes
    return Loss(float(losses[0]), float(losses[1:].mean()))


def odds(close: float, prices: Floats, price: float, side: str) -> Odds:
    """Count the paths, (steps, paths), that go ``above`` or ``below`` a price."""
    beyond, extreme = (np.greater, np.max) if side == "above" else (np.less, np.min)
    reached = extreme(prices, axis=0, initial=close)
    touched = beyond(reached, price) | (reached == price)
    return Odds(float(beyond(prices[-1], price).mean()), float(touched.mean()))
