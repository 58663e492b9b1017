"""Choosing the hierarchy's penalty by forward validation."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from crudecast.arrays import Floats
from crudecast.learners.hierarchy.fit import HierarchyFit
from crudecast.learners.hierarchy.kernels import NodeKernels
from crudecast.learners.hierarchy.search import DEFAULTS, Window
from crudecast.learners.hierarchy.settings import HierarchySettings
from crudecast.learners.scaling import check_rows
from crudecast.learners.validation import check_split, strongest_within_noise

# No finite penalty gives exactly the mean, but the first of these comes within a few percent.
PENALTIES = np.array([10 ** (-halves / 2) for halves in range(2, 15)])
# About where a true interaction starts to pay, at the default settings.
_WEAK = 5e-5
# A constant kernel this large leaves the intercept all but unpenalised.
_FREE_INTERCEPT = 1e3


def choose_penalty(
    x: Floats,
    y: Floats,
    settings: HierarchySettings = DEFAULTS,
    *,
    embargo: int = 0,
    caution: float = 1.0,
) -> HierarchyFit:
    """Choose the strongest penalty whose validation loss is within noise of the best.

    Each penalty selects its kernel on the rows before the last fifth, and each row of that
    block is then predicted from all the rows known by its time. One frozen fit would instead be
    judged on extrapolating for months, which on price levels favours far too strong a penalty.

    Args:
        x: Inputs in time order, shaped (rows, inputs).
        y: Targets, shaped (rows,).
        settings: As for the fit.
        embargo: How many of the latest rows are not yet known at each prediction. For targets h
            steps ahead, give h - 1.
        caution: How many standard errors count as noise; 0 takes the least loss.

    Returns:
        The chosen penalty's fit on the rows before the block: a warm start for the whole window.
    """
    check_rows(x, y)
    validation = len(y) // 5
    training = len(y) - validation - embargo
    check_split(len(y), training, validation, embargo, least=2)

    window = Window(x[:training], y[:training], settings)
    points, targets = (x - window.centre) / window.scale, (y - window.y_centre) / window.y_scale
    fits: list[HierarchyFit] = []
    losses: list[Floats] = []
    for penalty in PENALTIES:
        fits.append(window.fit(penalty, fits[-1] if fits else None))
        losses.append(rolling_errors(fits[-1], points, targets, embargo)[embargo:] ** 2)
        if _far_enough(fits[-1], np.mean(losses, axis=1)):
            break
    return fits[strongest_within_noise(np.array(losses), caution, embargo)]


def rolling_errors(fit: HierarchyFit, points: Floats, targets: Floats, embargo: int) -> Floats:
    """Give the errors of ridge regression with the fit's kernel, refitted for each later row.

    ``points`` and ``targets`` are the fit's standardised rows followed by the later ones, for which
    errors are returned. Row t is predicted from the rows before t - embargo.

    One Cholesky factor L of the whole system does every refit: with L z = y, the rows before s
    explain the terms j < s of y_t = sum_j L_tj z_j, and the other terms are the error.
    """
    fitted = len(fit.x)
    ridge = fitted * fit.penalty
    factors = NodeKernels(fit.nodes, points, fit.settings).factors(1e-3 * ridge / fit.zeta)
    features = np.concatenate([z**0.5 * f for z, f in zip(fit.zeta, factors, strict=True)])
    system = features.T @ features + _FREE_INTERCEPT
    system.flat[:: len(system) + 1] += ridge
    lower = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
    surprises = solve_triangular(lower, targets, lower=True, check_finite=False)
    return np.triu(lower[fitted:], fitted - embargo) @ surprises


def _far_enough(fit: HierarchyFit, losses: Floats) -> bool:
    """Tell whether the descent should end at this fit, whose loss is the last of ``losses``."""
    # An early rise proves nothing: on collinear price levels the loss can climb by half before it
    # falls to its least, and interactions enter only after main effects have begun to overfit. Once
    # they have entered, each step costs as much as all the earlier ones, and a search that has run
    # out of nodes would only run out again.
    reached_interactions = fit.penalty < _WEAK and np.count_nonzero(fit.nodes, axis=1).max() > 1
    rising = len(losses) > 1 and losses[-1] > losses[-2]
    return bool(reached_interactions and rising) or not fit.certified
