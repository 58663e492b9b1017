"""A curve's price between the contracts that it quotes, for rolls and paths alike."""

import numpy as np
from numba import njit

from crudecast.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def interpolate(prices: Floats, ranks: Floats, rows: Ints, places: Floats) -> Floats:
    """Price rising ``places`` on each row: straight between the ranks quoted, and flat beyond."""
    found = np.full(places.shape, np.nan)
    for i, row in enumerate(rows):
        if row < 0:
            continue
        low = high = -1
        for j, place in enumerate(places[i]):
            for column in range(high + 1, len(ranks)):
                if high >= 0 and ranks[high] >= place:
                    break
                if np.isfinite(prices[row, column]):
                    low, high = high, column
            found[i, j] = prices[row, high]
            if low >= 0 and place < ranks[high]:
                slope = (prices[row, high] - prices[row, low]) / (ranks[high] - ranks[low])
                found[i, j] -= slope * (ranks[high] - place)
    return found
