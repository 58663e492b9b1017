"""What a member's record says: the regression of one-bar changes on its forecasts of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.features.returns import OUTLIER

_TINY = 1e-18


class Cases(NamedTuple):
    """A record of forecasts and outcomes, a row for each cutoff.

    Attributes:
        forecasts: Each member's prices, (rows, horizon); NaN where it has none.
        base: The move that the base forecasts, of which each step takes its ``shares``.
        moves: The change into each row, and 0 where it is unknown.
        typical: The typical move of the newest rows, as far back as any is summed.
    """

    forecasts: Sequence[Floats]
    close: Floats
    base: Floats
    shares: Floats
    moves: Floats
    typical: Floats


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
    def of(cls, cases: Cases, first: int, stop: int, half_life: float = np.inf) -> "Evidence":
        """Sum what members forecast beyond a base, and what came, in clipped typical moves.

        Args:
            first: With ``stop``, the rows whose forecasts count.
            half_life: The rows in which a case's weight halves.
        """
        rows = first, stop, 0.5 ** (1 / half_life)
        return cls(*np.stack([_sums(each, *cases[1:], *rows) for each in cases.forecasts], axis=1))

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
def _sums(
    forecasts: Floats,
    close: Floats,
    base: Floats,
    shares: Floats,
    moves: Floats,
    typical: Floats,
    first: int,
    stop: int,
    keep: float,
) -> Floats:
    """Give one member's ``Evidence``: (7, horizon)."""
    rows, horizon = forecasts.shape
    sums = np.empty((7, horizon))
    skipped = rows - len(typical)
    for step in range(horizon):
        share = shares[step] - (shares[step - 1] if step else 0.0)
        last = min(rows - 2 - step, stop - 1)
        weight = keep ** (rows - 2 - last)
        cases = ff = fo = oo = ffff = fffo = ffoo = 0.0
        for row in range(last, first - 1, -1):
            weight *= keep
            before = forecasts[row, step - 1] if step else close[row]
            allowed, unit = base[row] * share, 1 / typical[row - skipped]
            f = (forecasts[row, step] - before - allowed) * unit
            o = (moves[row + step + 1] - allowed) * unit
            if np.isfinite(f + o):
                f, o = min(max(f, -OUTLIER), OUTLIER), min(max(o, -OUTLIER), OUTLIER)
                square, product = weight * f * f, weight * f * o
                cases, ff, fo, oo = cases + 1, ff + square, fo + product, oo + weight * o * o
                ffff, fffo, ffoo = ffff + square**2, fffo + square * product, ffoo + product**2
        for place, total in enumerate((cases, ff, fo, oo, ffff, fffo, ffoo)):
            sums[place, step] = total
    return sums
