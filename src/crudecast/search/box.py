"""The bounds of a search, which itself moves in the unit cube."""

import numpy as np
from numpy.typing import ArrayLike

from crudecast.arrays import Floats
from crudecast.errors import InputError


class Box:
    """Lower and upper bounds, one pair for each dimension. Equal ones hold a dimension fixed."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        low, high = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
        paired = low.ndim == 1 and low.size > 0 and low.shape == high.shape
        if not (paired and np.isfinite([low, high]).all() and (low <= high).all()):
            raise InputError(
                f"Cannot search from {low.tolist()} to {high.tolist()}. Give two lists of finite "
                "bounds, of one length, with no lower bound above its upper bound."
            )
        self.lower, self.upper = low, high

    def place(self, unit: Floats) -> Floats:
        """Map points of the unit cube, shaped (..., dimensions), into the bounds."""
        return np.minimum(self.lower + unit * (self.upper - self.lower), self.upper)
