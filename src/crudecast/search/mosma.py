"""MOSMA (Premkumar et al. 2021): a slime mould search for the trade-offs between several costs.

The published moves pull every coordinate towards zero, which suits only problems whose optimum
lies there. Here a coordinate either moves about a leader drawn from the first front or stays put,
and an agent's fitness is its place in the survival order.
"""

from collections.abc import Callable

import numpy as np

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.search.pareto import Front, crowding, front_ranks

__all__ = ["Front", "mosma"]

_REDRAW_CHANCE = 0.03


def mosma(
    costs: Callable[[Floats], Floats],
    dimensions: int,
    *,
    agents: int = 20,
    iterations: int = 20,
    seed: int = 0,
) -> Front:
    """Find the non-dominated front of ``costs`` in the unit cube, in ``iterations + 1`` calls.

    Args:
        costs: Maps the whole population, shaped (agents, dimensions), to finite costs shaped
            (agents, objectives). Points can recur, so a dear function should remember them.
        dimensions: How many coordinates a point has, each from 0 to 1.
        agents: The size of the population, at least 2, and the most members the front can have.
        iterations: How many times each agent moves.
        seed: Fixes every random draw.
    """
    random = np.random.default_rng(seed)

    points = random.random((agents, dimensions))
    points, values, leaders = _survivors(points, _evaluate(costs, points), agents)
    for iteration in range(1, iterations + 1):
        children = _move(points, leaders, np.arctanh(1 - iteration / iterations), random)
        child_values = _evaluate(costs, children)
        # A child that is its parent's copy would take a second place in the population.
        new = (children != points).any(axis=1)
        points, values, leaders = _survivors(
            np.vstack([points, children[new]]), np.vstack([values, child_values[new]]), agents
        )

    members, distinct = np.unique(points[:leaders], axis=0, return_index=True)
    order = np.lexsort(values[distinct].T[::-1])
    return Front(members[order], values[distinct][order])


def _survivors(points: Floats, values: Floats, agents: int) -> tuple[Floats, Floats, int]:
    """Keep the best by front and then by room, best first, and count those on the first front."""
    ranks = front_ranks(values)
    kept = np.lexsort((-crowding(values, ranks), ranks))[:agents]
    return points[kept], values[kept], int(np.count_nonzero(ranks[kept] == 0))


def _move(points: Floats, leaders: int, reach: float, random: np.random.Generator) -> Floats:
    """Give each agent, ordered best first, one child in the unit cube."""
    agents, dimensions = points.shape
    standing = np.arange(agents)[:, None] / (agents - 1)
    pull, swing, chance, fresh = random.random((4, agents, dimensions))
    weight = 1 + np.where(standing <= 0.5, pull, -pull) * np.log10(1 + standing)
    one, other = points[random.integers(agents, size=(2, *points.shape)), np.arange(dimensions)]
    leader = points[random.integers(leaders, size=agents)]
    approach = leader + reach * (2 * swing - 1) * (weight * one - other)
    children = np.where(chance < np.tanh(standing), approach, points)
    return np.where(random.random((agents, 1)) < _REDRAW_CHANCE, fresh, children).clip(0, 1)


def _evaluate(costs: Callable[[Floats], Floats], points: Floats) -> Floats:
    values = costs(points)
    if not np.isfinite(values).all():
        agent = np.isfinite(values).all(axis=1).argmin()
        raise InputError(
            f"The costs at {points[agent].tolist()} are {values[agent].tolist()}. "
            "MOSMA needs finite costs: give bad points large ones."
        )
    return values
