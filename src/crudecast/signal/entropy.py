"""Sample entropy (Richman and Moorman 2000)."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from crudecast.arrays import Floats, Ints
from crudecast.signal.inputs import unit_series

TOLERANCE = 0.2


def sample_entropy(x: ArrayLike) -> float:
    """Sample entropy (Richman and Moorman 2000): irregularity as -ln(A / B), in nats.

    B and A count the pairs of templates, of lengths 2 and 3, whose values all differ by less
    than 0.2 standard deviations. Both lengths use the same n - 2 starting points.

    Args:
        x: From 1 to 200,000 finite values, in time order.

    Returns:
        The entropy, or infinity if no templates match. None do in fewer than four values, nor
        in a constant series, whose tolerance is zero.

    Raises:
        InputError: If the series breaks these rules.

    Examples:
        >>> sample_entropy([1, 2, 3] * 20)
        0.0
    """
    unit, _ = unit_series(x)
    pairs, triples = _count_matches(unit, np.argsort(unit[:-2]))
    return math.log(pairs / triples) if triples else math.inf


@njit(cache=True, nogil=True)
def _count_matches(x: Floats, order: Ints) -> tuple[int, int]:
    """Count matching templates of lengths 2 and 3, given their order by first value.

    In that order, the templates whose first value matches form one short run, so only that run
    is compared, in a loop without branches that the compiler turns into vector code.
    """
    radius = TOLERANCE * _deviation(x)
    count = order.size
    first, second, third = np.empty(count), np.empty(count), np.empty(count)
    for rank in range(count):
        start = order[rank]
        first[rank], second[rank], third[rank] = x[start], x[start + 1], x[start + 2]

    pairs = triples = end = 0
    for rank in range(count):
        while end < count and first[end] - first[rank] < radius:
            end += 1
        own_second, own_third = second[rank], third[rank]
        # An unsigned index spares the test for a negative one, which would block vector code.
        for other in range(np.uint64(rank + 1), np.uint64(end)):
            near = abs(second[other] - own_second) < radius
            pairs += near
            triples += near & (abs(third[other] - own_third) < radius)
    return pairs, triples


@njit(inline="always")
def _deviation(x: Floats) -> float:
    """The standard deviation, taken about the first value so that a constant gives exactly 0."""
    total = squares = 0.0
    for value in x:
        total += value - x[0]
    for value in x:
        squares += (value - x[0] - total / x.size) ** 2
    return math.sqrt(squares / x.size)
