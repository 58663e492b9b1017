"""Quick tests of whether inputs hold anything for a learner, with Bonferroni's allowance."""

import numpy as np
from scipy.special import ndtri

from crudecast.arrays import Floats

_FALSE_ALARMS = 0.01
_BOUND = 2.0
"""Where inputs are clipped, in deviations, so that a few rows do not make a product."""


def any_slope(x: Floats, y: Floats, tried: int = 0) -> bool:
    """Tell whether ``y`` varies with any column of ``x``, by a score test with White's variance.

    Args:
        tried: How many columns these were picked from.
    """
    if not x.size:
        return False
    products = (x - x.mean(axis=0)) * (y - y.mean())[:, None]
    limit = -ndtri(_FALSE_ALARMS / 2 / max(tried, x.shape[1]))
    return bool((products.sum(axis=0) ** 2 > limit**2 * ((products**2).sum(axis=0) + 1e-9)).any())


def any_curve(x: Floats, y: Floats) -> bool:
    """Tell whether a square, product or cube of standardised inputs adds to their straight fit.

    It is Tsay's (1986) test for nonlinearity, taken term by term.

    Example:
        >>> x = np.random.default_rng(0).normal(size=(300, 3))
        >>> any_curve(x, x[:, 0] + x[:, 1]), any_curve(x, x[:, 0] * x[:, 1])
        (False, True)
    """
    bounded, (one, other) = x.clip(-_BOUND, _BOUND), np.triu_indices(x.shape[1])
    table = np.column_stack([y, bounded[:, one] * bounded[:, other], bounded**2 * bounded])
    straight = np.column_stack([np.ones(len(x)), x])
    table -= straight @ (np.linalg.pinv(straight.T @ straight) @ (straight.T @ table))
    return any_slope(table[:, 1:], table[:, 0])
