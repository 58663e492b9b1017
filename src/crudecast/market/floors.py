"""How falls slow toward zero, for a price that stays above it."""

import numpy as np

from crudecast.arrays import Floats
from crudecast.market.history import History

_POSITIVE_SHARE = 0.99
"""One day like 2020-04-20 does not make a price a spread."""
_DEEPEST_FALL = 0.95


def stays_positive(close: Floats) -> bool:
    """Tell a price, which moves in proportion to its level, from a spread."""
    return bool(np.count_nonzero(close > 0) >= _POSITIVE_SHARE * len(close))


def height_above_zero(history: History, prices: Floats) -> Floats:
    """Give how far these prices can fall; 0, for no limit, if the series is not a positive one."""
    return np.maximum(prices, 0) * stays_positive(history.close)


def slowed(changes: Floats, height: Floats | float) -> Floats:
    """Turn a fall of x heights into x / sqrt(1 + x^2). Rises, and a height of 0, change nothing.

    Nothing is compounded, since that would lift the mean far above the median.
    """
    return changes / np.sqrt(1 + _falls(changes, height) ** 2)


def unslowed(changes: Floats, height: Floats | float) -> Floats:
    """Give the changes that ``slowed`` turns into these, as far as the deepest fall allows."""
    return changes / np.sqrt(1 - np.maximum(_falls(changes, height), -_DEEPEST_FALL) ** 2)


def _falls(changes: Floats, height: Floats | float) -> Floats:
    return np.minimum(changes, 0) / np.where(height > 0, height, np.inf)
