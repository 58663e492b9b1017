"""The kernel extreme learning machine: yhat = k(x, X) (K + I / c)^-1 y.

The kernel is k(x, z) = exp(-|x - z|^2 / width). There is no intercept, so scale the inputs and
centre the target on the training rows first.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.learners.scaling import check_rows


def fit_kelm(x: Floats, y: Floats, *, c: float = 2.0, width: float = 4.0) -> Floats:
    """Solve for the weight of each training row.

    Args:
        x: Inputs, shaped (rows, inputs).
        y: Targets, shaped (rows,) or (rows, outputs).
        c: The inverse of the ridge penalty.
        width: The squared distance at which the kernel falls to 1/e.

    Returns:
        Weights, shaped like ``y``.
    """
    if not (0 < c < np.inf and 0 < width < np.inf):
        raise InputError(f"KELM got c={c} and width={width}. Make both positive and finite.")
    for target in np.atleast_2d(y.T):
        check_rows(x, target)
    system = _kernel(x, x, width)
    np.fill_diagonal(system, 1 + 1 / c)
    # The transpose is the same matrix, in the layout that LAPACK can overwrite.
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, y, check_finite=False)


def predict_kelm(x_train: Floats, weights: Floats, x_new: Floats, *, width: float = 4.0) -> Floats:
    """Predict from one machine, or from a stack of them along the leading axes.

    Args:
        x_train: The inputs that were fitted, shaped (..., rows, inputs).
        weights: Shaped (..., rows) or (..., rows, outputs), with the leading axes of ``x_train``.
        x_new: Shaped (..., new rows, inputs).
        width: As in the fit.

    Returns:
        Predictions, shaped (..., new rows) or (..., new rows, outputs).
    """
    kernel = _kernel(x_new, x_train, width)
    if weights.ndim < x_train.ndim:
        return (kernel @ weights[..., None])[..., 0]
    return kernel @ weights


def _kernel(left: Floats, right: Floats, width: float) -> Floats:
    # Expanding the square cancels badly far from the origin, so move the origin into the data.
    origin = right[..., :1, :]
    left, right = left - origin, right - origin
    exponent = (left * (2 / width)) @ right.swapaxes(-1, -2)
    exponent -= np.einsum("...i,...i", left, left)[..., :, None] / width
    exponent -= np.einsum("...i,...i", right, right)[..., None, :] / width
    return np.exp(exponent, out=exponent)
