"""RIME (Su et al. 2023): a population search for the least of one cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from crudecast.arrays import Floats
from crudecast.errors import InputError

# The angle whose cosine scales the soft-rime step, as it stands at the last iteration.
_FINAL_ANGLE = {"paper": np.pi / 10, "code": 10 * np.pi}
# The step shrinks to nothing in this many stages.
_STAGES = 5


@dataclass(frozen=True)
class RimeResult:
    """The best point that a search found.

    Attributes:
        best: The point, shaped (dimensions,).
        trace: The least cost so far after each iteration, shaped (iterations,).
    """

    best: Floats
    trace: Floats


def rime(
    cost: Callable[[Floats], float],
    lower: Floats,
    upper: Floats,
    *,
    agents: int = 10,
    iterations: int = 20,
    seed: int = 0,
    angle: Literal["paper", "code"] = "paper",
) -> RimeResult:
    """Minimise ``cost`` within bounds, in ``agents * (iterations + 1)`` calls.

    Args:
        cost: Maps one point to a finite number that is not negative.
        lower: The least value of each dimension.
        upper: The greatest value of each dimension. Equal bounds hold a dimension fixed.
        agents: The size of the population, at least 2.
        iterations: How many times each agent moves.
        seed: Fixes every random draw.
        angle: At iteration t of T, ``"paper"`` uses pi t / (10 T), as the dual decomposition paper
            prints it. ``"code"`` uses 10 pi t / T, as RIME's authors' code does; at T = 20 that
            makes the step zero in 12 iterations.
    """

    def place(unit: Floats) -> Floats:
        """Map points from the unit cube, in which the agents move, into the bounds."""
        return np.minimum(lower + unit * (upper - lower), upper)

    random = np.random.default_rng(seed)
    shape = (agents, lower.size)
    points = random.random(shape)
    costs = _evaluate(cost, place(points))
    trace = np.empty(iterations)
    for iteration in range(iterations):
        progress = (iteration + 1) / iterations
        best = points[costs.argmin()]
        reach = 1 - np.floor(_STAGES * progress + 0.5) / _STAGES
        step = random.uniform(-1, 1) * np.cos(_FINAL_ANGLE[angle] * progress) * reach
        soft = random.random(shape) < np.sqrt(progress)
        hard = random.random(shape) * np.linalg.norm(costs) < costs[:, None]
        moved = np.where(soft, best + step * random.random(shape), points)
        moved = np.where(hard, best, moved).clip(0, 1)

        moved_costs = _evaluate(cost, place(moved))
        better = moved_costs < costs
        points[better], costs[better] = moved[better], moved_costs[better]
        trace[iteration] = costs.min()
    return RimeResult(place(points[costs.argmin()]), trace)


def _evaluate(cost: Callable[[Floats], float], points: Floats) -> Floats:
    costs = np.array([cost(point) for point in points], dtype=float)
    # The hard-rime move reads each cost's share of their norm as a probability.
    unusable = np.flatnonzero(~np.isfinite(costs) | (costs < 0))
    if unusable.size:
        raise InputError(
            f"The cost at {points[unusable[0]].tolist()} is {costs[unusable[0]]}. RIME needs "
            "finite costs that are not negative: shift the cost, and give bad points a large one."
        )
    return costs
