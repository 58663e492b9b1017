"""Arithmetic that answers NaN, quietly, where a score has no meaning."""

import math

import numpy as np
from numpy.typing import NDArray


def ratio(top: float, bottom: float) -> float:
    """Divide, or give NaN if ``bottom`` is zero.

    Examples:
        >>> ratio(1, 2), ratio(1, 0)
        (0.5, nan)
    """
    return float(top) / float(bottom) if bottom else math.nan


def mean(values: NDArray) -> float:
    """Average, or give NaN if there are no values.

    Examples:
        >>> mean(np.array([1, 2])), mean(np.array([]))
        (1.5, nan)
    """
    return ratio(values.sum(), values.size)


def spread(values: NDArray) -> float:
    """Give the largest value less the smallest, or NaN if there are none.

    Examples:
        >>> spread(np.array([70.0, 80.0]))
        10.0
    """
    return float(np.ptp(values)) if values.size else math.nan
