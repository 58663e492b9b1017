"""Robust ridge regression."""

import numpy as np

from crudecast.arrays import Floats

_BEND = 1.345 / 0.6745
"""Huber's usual threshold, in median absolute residuals."""


def robust_ridge(x: Floats, y: Floats, ridge: float | None = None) -> Floats:
    """Huber slopes through the origin, by reweighted least squares.

    Unless it is given, the ridge follows MacKay's (1992) evidence rule: slight where the inputs
    explain much, and without limit where they explain nothing.
    """
    weights, penalty = np.ones(len(y)), 1.0 if ridge is None else ridge
    for _ in range(15):
        gram = x.T * weights @ x
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
        slopes = inverse @ (x.T @ (weights * y))
        misses = np.abs(y - x @ slopes)
        bend = _BEND * np.median(misses) + 1e-12
        weights = bend / np.maximum(misses, bend)
        if ridge is None:
            used, noise = np.trace(inverse @ gram), weights @ misses**2 / len(y)
            penalty = np.clip(used * noise / (slopes @ slopes + 1e-30), 1e-3, 1e9)
    return slopes
