"""Standardised inputs, with absent ones replaced by what the others imply."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Bools, Floats

_FEWEST_VALUES = 30
_LIMIT = 6.0


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Centres, scales and clips the inputs that vary and have enough values; drops the rest.

    An absent input takes its expectation given those present. For a linear model that is the
    same as refitting without it, and a stale value never passes for a fresh one.
    """

    usable: Bools
    mean: Floats
    scale: Floats
    correlation: Floats

    @classmethod
    def fit(cls, x: Floats) -> "Standardiser":
        """Measure (rows, inputs), in which NaN marks an absent value."""
        spread = np.fmax.reduce(x, initial=-np.inf) - np.fmin.reduce(x, initial=np.inf)
        enough = np.isfinite(x).sum(axis=0) >= min(_FEWEST_VALUES, len(x) // 2)
        usable = enough & (spread > 1e-12 * np.fmax.reduce(np.abs(x), initial=0))
        x = x[:, usable]
        mean, scale = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
        z, present = np.nan_to_num((x - mean) / scale), np.isfinite(x).astype(np.float64)
        # Correlations measured on different rows need not be consistent with one another.
        values, vectors = np.linalg.eigh(z.T @ z / np.maximum(present.T @ present, 1))
        return cls(usable, mean, scale, vectors * np.maximum(values, 1e-3) @ vectors.T)

    def __call__(self, x: Floats, limit: float = _LIMIT) -> Floats:
        """Give (rows, usable inputs), all finite and within ``limit`` deviations."""
        z = ((x[:, self.usable] - self.mean) / self.scale).clip(-limit, limit)
        absent = np.isnan(z)
        if not absent.any():
            return z
        left = np.flatnonzero(absent.any(axis=1))
        while len(left):
            gone = absent[left[0]]
            alike = (absent[left] == gone).all(axis=1)
            rows, left = left[alike], left[~alike]
            given = self.correlation[~gone]
            slopes = np.linalg.solve(given[:, ~gone], given[:, gone])
            z[np.ix_(rows, gone)] = z[np.ix_(rows, ~gone)] @ slopes
        return z
