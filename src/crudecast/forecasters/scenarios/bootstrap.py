"""Joint price paths: filtered historical simulation, whose first steps are given."""

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.engine import Job, Quantiles, Scenarios
from crudecast.engine.model import seeded
from crudecast.features.returns import SETTLING_ROWS, Returns
from crudecast.features.volatility import TRAINING_ROWS
from crudecast.forecasters.density.bands import student
from crudecast.market.floors import height_above_zero, slowed, unslowed
from crudecast.market.history import History

_PERSISTENCE = 0.985
"""The share of volatility's distance from normal that is left a step later."""
_REACTION = 0.06
"""How much a shock of twice the usual size raises volatility."""
_LONG_MARGIN = 1.1
"""Normal volatility over its past average, since months move more than their days add up to."""
_WILDEST = 4.0
"""The most that volatility can grow to, as a multiple of normal, unless it starts higher."""
_LARGEST_SHOCK = 8.0
_MEAN_SIZE = np.sqrt(2 / np.pi)
"""A normal variable's mean absolute value, in standard deviations."""


def simulate(
    history: History, bands: Quantiles, shifts: Floats, paths: int, seed: int
) -> Scenarios:
    """Draw closes after the history's last date, (steps, paths).

    The bootstrap says how the steps hang together. At each step that ``bands`` covers, the paths
    keep their ranks and take its quantiles as their values; from there they carry on.

    Args:
        history: Only its last ``TRAINING_ROWS`` rows are read.
        bands: The distribution of the contract held, over the first steps.
        shifts: For each step, what rolls or the curve add to the price. At least as long as
            ``bands``.
        paths: How many to draw.
        seed: With the cutoff's date, it fixes the draws. A longer run extends a shorter one.
    """
    history, seam = history.tail(TRAINING_ROWS), len(bands.median) - 1
    rng = np.random.default_rng(seeded(Job(len(shifts), seed), history).seed)
    prices = _filtered_bootstrap(history, bands, len(shifts), paths, rng)
    centres = np.pad(bands.median, (0, len(shifts) - seam - 1), mode="edge") + shifts
    unmapped = prices[seam].copy()
    for row, ranked in enumerate(bands.evenly(paths)):
        prices[row, np.argsort(prices[row], kind="stable")] = ranked + shifts[row]

    heights = height_above_zero(history, centres)
    carried = unslowed(prices[seam] - centres[seam], heights[seam]) - unmapped
    for row in range(seam + 1, len(shifts)):
        prices[row] = centres[row] + slowed(prices[row] + carried, heights[row])
    return Scenarios(prices, centres)


def _filtered_bootstrap(
    history: History, bands: Quantiles, steps: int, paths: int, rng: np.random.Generator
) -> Floats:
    """Cumulative moves in price units, (steps, paths), in mirrored pairs and so without drift."""
    returns = Returns.of(history)
    if np.isnan(returns.per_step).all():
        return np.zeros((steps, paths))
    past = (returns.per_step[1:] / returns.typical()[:-1])[returns.settled :]
    past = past[np.isfinite(past)]
    past = past if len(past) >= SETTLING_ROWS else student(np.arange(0.005, 1, 0.01))
    past = np.minimum(np.abs(past), _LARGEST_SHOCK)
    shocks = np.append(past, -past) / past.mean()

    # Volatility starts where the bands have it, since they also see ranges and implied volatility.
    width = np.abs(bands.evenly(200)[-1] - bands.median[-1]).mean()
    start = width / (_MEAN_SIZE * np.sqrt(len(bands.median) * np.mean(shocks**2)))
    usual = (returns.normal[-1] + np.nanmean(np.abs(returns.per_step))) / 2
    normal = _LONG_MARGIN * usual * returns.base[-1]
    draws = rng.integers(len(shocks), size=(steps, (paths + 1) // 2), dtype=np.uint16)
    moves = np.empty((steps, paths))
    _accumulate(shocks, draws, start, normal, moves)
    return moves


@njit(cache=True, nogil=True)
def _accumulate(
    shocks: Floats, draws: np.ndarray, start: float, normal: float, moves: Floats
) -> None:
    """Taylor and Schwert's GARCH in absolute moves, capped; ``shocks`` have a mean size of one."""
    steps, half = draws.shape
    ceiling = max(_WILDEST * normal, start)
    size, total = np.full(half, start), np.zeros(half)
    for step in range(steps):
        for path in range(half):
            shock = shocks[draws[step, path]]
            total[path] += size[path] * shock
            kept = _PERSISTENCE + _REACTION * (abs(shock) - 1)
            size[path] = min((1 - _PERSISTENCE) * normal + kept * size[path], ceiling)
            moves[step, path] = total[path]
        for path in range(moves.shape[1] - half):
            moves[step, half + path] = -total[path]
