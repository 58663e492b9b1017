"""What a member's record says: the regression of one-bar changes on its forecasts of them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.features.returns import OUTLIER

_TINY = 1e-18


class Evidence(NamedTuple):
    """Sums over a record of forecasts ``f`` and outcomes ``o``, each (members, horizon).

    With a weight ``w`` on each case, ``ff`` sums w f^2, and ``ffoo`` sums w^2 f^2 o^2.
    """

    cases: Floats
    ff: Floats
    fo: Floats
    oo: Floats
    ffff: Floats
    fffo: Floats
    ffoo: Floats

    @classmethod
    def of(
        cls,
        changes: Floats,
        base: Floats,
        moves: Floats,
        typical: Floats,
        half_life: float = np.inf,
    ) -> "Evidence":
        """Sum what members forecast beyond a base, and what came, in clipped typical moves.

        Args:
            changes: Each member's forecast change, (rows, members, horizon); NaN if it has none.
            base: The base's, (rows, horizon).
            moves: The change into each row.
            half_life: The rows in which a case's weight halves.
        """
        return cls(*_sums(changes, base, moves, typical, 0.5 ** (1 / half_life)))

    def slope(self) -> tuple[Floats, Floats]:
        """The slope of outcomes on forecasts, and White's standard error for it."""
        spread = np.maximum(self.ff, _TINY)
        slope = self.fo / spread
        missed = self.ffoo - 2 * slope * self.fffo + slope**2 * self.ffff
        return slope, np.sqrt(np.maximum(missed, 0)) / spread

    def size(self) -> Floats:
        """The outcomes' size over the forecasts'."""
        return np.sqrt(np.maximum(self.oo, _TINY) / np.maximum(self.ff, _TINY))

    def log_likelihood(self, weights: Floats) -> Floats:
        """That of the outcomes given the weighted forecasts, less that given no change."""
        left = self.oo - 2 * weights * self.fo + weights**2 * self.ff
        return -self.cases / 2 * np.log(np.maximum(left, _TINY) / np.maximum(self.oo, _TINY))


@njit(cache=True, nogil=True, error_model="numpy")
def _sums(changes: Floats, base: Floats, moves: Floats, typical: Floats, keep: float) -> Floats:
    rows, members, horizon = changes.shape
    sums, weight = np.zeros((7, members, horizon)), 1.0
    for row in range(rows - 2, -1, -1):
        weight *= keep
        for member in range(members):
            if np.isnan(changes[row, member, 0]):
                continue
            before = base_before = 0.0
            for step in range(min(horizon, rows - 1 - row)):
                beyond = changes[row, member, step] - base[row, step]
                f = (beyond - before) / typical[row]
                o = (moves[row + step + 1] - (base[row, step] - base_before)) / typical[row]
                before, base_before = beyond, base[row, step]
                if np.isfinite(f + o):
                    f, o = min(max(f, -OUTLIER), OUTLIER), min(max(o, -OUTLIER), OUTLIER)
                    ff, fo = weight * f * f, weight * f * o
                    sums[0, member, step] += 1
                    sums[1, member, step] += ff
                    sums[2, member, step] += fo
                    sums[3, member, step] += weight * o * o
                    sums[4, member, step] += ff * ff
                    sums[5, member, step] += ff * fo
                    sums[6, member, step] += fo * fo
    return sums
