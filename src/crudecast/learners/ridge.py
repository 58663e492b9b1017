"""Robust ridge regression."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from crudecast.arrays import Floats

_BEND = 1.345 / 0.6745
"""Huber's usual threshold, in median absolute residuals."""


def robust_ridge(x: Floats, y: Floats, ridge: float | None = None) -> Floats:
    """Huber slopes through the origin, by reweighted least squares, for each column of ``y``.

    Unless it is given, the ridge follows MacKay's (1992) evidence rule: slight where the inputs
    explain much, and without limit where they explain nothing.
    """
    x, targets = np.ascontiguousarray(x), np.ascontiguousarray(np.atleast_2d(y.T))
    whole, identity = x.T @ x, np.eye(x.shape[1])
    weights = np.ones_like(targets)
    penalty = np.full(len(targets), 1.0 if ridge is None else ridge)
    for _ in range(15):
        grams = np.array([whole - _excess(x, each) for each in weights])
        roots = np.array(list(map(_inverse_root, grams + penalty[:, None, None] * identity)))
        slopes = (((weights * targets) @ x)[:, None] @ roots.mT @ roots)[:, 0]
        misses = np.abs(targets - slopes @ x.T)
        bend = _BEND * _medians(misses)[:, None] + 1e-12
        weights = bend / np.maximum(misses, bend)
        if ridge is None:
            used = len(whole) - penalty * np.einsum("sij,sij->s", roots, roots)
            noise = np.vecdot(weights * misses, misses) / len(y)
            penalty = np.clip(used * noise / ((slopes**2).sum(axis=1) + 1e-30), 1e-3, 1e9)
    return slopes.T.reshape(x.shape[1], *y.shape[1:])


def _medians(rows: Floats) -> Floats:
    """As ``numpy.median``, which partitions about several places and so is not vectorised."""
    count = rows.shape[1]
    parted = np.partition(rows, count // 2)
    return (parted[:, : (count + 1) // 2].max(axis=1) + parted[:, count // 2]) / 2


def _excess(x: Floats, weights: Floats) -> Floats:
    """What down-weighting takes from the Gram matrix. It touches only about a fifth of the rows."""
    [rows] = (weights < 1).nonzero()
    scaled = x.take(rows, axis=0)
    scaled *= np.sqrt(1 - weights.take(rows))[:, None]
    return scaled.T @ scaled


def _inverse_root(gram: Floats) -> Floats:
    """Invert the Cholesky factor, which takes a quarter of the work of the whole inverse."""
    factor, failed = dpotrf(gram.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("Singular matrix")
    return dtrtri(factor, overwrite_c=True)[0].T
