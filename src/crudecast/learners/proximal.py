"""Proximal solvers for penalised logistic regression."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import expit

from crudecast.arrays import Floats, Ints

_SWEEPS = 10_000
# Damping starts here after a step that fails, and no step can fail once it passes the curvature.
_LEAST_DAMPING = 1e-4


class Penalty(NamedTuple):
    """Charges each weight l1 m - concavity m^2 / 2 + l2 w^2 / 2, with m = min(|w|, l1 / concavity).

    That is the elastic net when ``concavity`` is 0, and MCP when it is 1 / gamma and ``l2`` is 0.
    """

    l1: float
    l2: float
    concavity: float

    def total(self, weights: Floats) -> float:
        """Sum the charge over the weights."""
        sizes = np.minimum(abs(weights), self.l1 / self.concavity if self.concavity else np.inf)
        sparse = self.l1 * sizes.sum() - self.concavity / 2 * (sizes @ sizes)
        return float(sparse + self.l2 / 2 * (weights @ weights))


@dataclass(frozen=True)
class Problem:
    """Minimise mean ln(1 + exp(-sign * z'w)) plus the penalty on all but the last coefficient.

    Attributes:
        z: C-ordered features shaped (rows, coefficients); the last column is the intercept's ones.
        signs: Labels as -1 or +1, shaped (rows,).
        penalty: Its members must be floats.
    """

    z: Floats
    signs: Floats
    penalty: Penalty

    def evaluate(self, coefficients: Floats) -> tuple[float, Floats]:
        """Give the objective, and the probability that each row gives to the wrong label."""
        margins = self.signs * (self.z @ coefficients)
        objective = log_losses(margins).mean() + self.penalty.total(coefficients[:-1])
        return float(objective), expit(-margins)

    def gradient(self, misses: Floats) -> Floats:
        """Give the gradient of the loss alone, from the probabilities that ``evaluate`` gave."""
        return (self.signs * misses) @ self.z / -len(misses)


def log_losses(margins: Floats) -> Floats:
    """Give ln(1 + exp(-margin)) without overflow."""
    return np.log1p(np.exp(-abs(margins))) - np.minimum(margins, 0)


def stochastic(problem: Problem, start: Floats, epochs: int, seed: int) -> Floats:
    """Take a proximal gradient step for each row in shuffled order, epoch after epoch.

    Step j has length 1 / (L (1 + j / rows)), where L = max |z_i|^2 / 4. The noise of single rows
    keeps idle weights from settling at exactly zero, so finish with full-batch steps.
    """
    random, coefficients = np.random.default_rng(seed), start.copy()
    curvature = np.einsum("ij,ij->i", problem.z, problem.z).max() / 4
    for epoch in range(epochs):
        order = random.permutation(len(problem.z))
        _epoch(problem.z, problem.signs, order, coefficients, curvature, epoch, problem.penalty)
    return coefficients


def newton(
    problem: Problem, start: Floats, tolerance: float, steps: int = 200
) -> tuple[Floats, float, bool]:
    """Take full-batch proximal Newton steps until the coefficients are stationary.

    Gradient steps crawl on inputs as collinear as technical indicators; these need a handful of
    passes. A step that fails to lower the objective is damped rather than shortened, which also
    serves a concave penalty.

    Returns:
        The coefficients, their objective, and whether a proximal gradient step of length 1 would
        move none of them by more than ``tolerance``.
    """
    coefficients, damping, previous = start, 0.0, 0.0
    objective, misses = problem.evaluate(coefficients)
    for _ in range(steps):
        gradient = problem.gradient(misses)
        moved = _proximal_step(coefficients, gradient, 1.0, problem.penalty)
        violation = abs(moved - coefficients).max()
        if violation <= tolerance:
            return coefficients, objective, True
        # The Hessian is the dear part, so it is kept for as long as it brings fast progress.
        if violation > previous / 10:
            hessian = _hessian(problem.z, misses)
        previous = violation
        trial = _descend(coefficients, gradient, hessian, damping, problem.penalty, violation / 100)
        trial_objective, trial_misses = problem.evaluate(trial)
        # The last steps move the objective by less than its rounding.
        if trial_objective <= objective + 1e-15:
            coefficients, objective, misses = trial, trial_objective, trial_misses
            damping /= 10
        else:
            damping = max(10 * damping, _LEAST_DAMPING)
    return coefficients, objective, False


def _hessian(z: Floats, misses: Floats) -> Floats:
    scales = np.sqrt(misses * (1 - misses) / len(z))[:, None]
    hessian = np.zeros((z.shape[1], z.shape[1]))
    # Blocks of rows stay in the cache and spare a scaled copy of all the features.
    for start in range(0, len(z), 1024):
        block = scales[start : start + 1024] * z[start : start + 1024]
        hessian += block.T @ block
    return hessian


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _shrink(weight: float, slope: float, curvature: float, penalty: Penalty) -> float:
    """Minimise a parabola about one weight plus its penalty.

    MCP is replaced by its tangent at the weight. The tangent lies above it, so the step descends
    whatever the curvature, and has the same fixed points as MCP's own proximal step.
    """
    threshold = max(penalty.l1 - penalty.concavity * abs(weight), 0.0)
    pull = curvature * weight - slope
    return (pull - min(max(pull, -threshold), threshold)) / (curvature + penalty.l2)


@njit(cache=True, nogil=True, error_model="numpy")
def _proximal_step(start: Floats, gradient: Floats, curvature: float, penalty: Penalty) -> Floats:
    moved = np.empty_like(start)
    for j in range(len(start) - 1):
        moved[j] = _shrink(start[j], gradient[j], curvature, penalty)
    moved[-1] = start[-1] - gradient[-1] / curvature
    return moved


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"})
def _epoch(
    z: Floats,
    signs: Floats,
    order: Ints,
    coefficients: Floats,
    first_curvature: float,
    epoch: int,
    penalty: Penalty,
) -> None:
    rows, columns = z.shape
    for place in range(rows):
        row, sign = z[order[place]], signs[order[place]]
        score = 0.0
        for j in range(columns):
            score += row[j] * coefficients[j]
        residual = -sign / (1 + np.exp(sign * score))
        curvature = first_curvature * (1 + epoch + place / rows)
        for j in range(columns - 1):
            coefficients[j] = _shrink(coefficients[j], residual * row[j], curvature, penalty)
        coefficients[-1] -= residual / curvature


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    start: Floats,
    gradient: Floats,
    hessian: Floats,
    damping: float,
    penalty: Penalty,
    tolerance: float,
) -> Floats:
    """Minimise the loss's quadratic model about ``start``, plus the penalty, by coordinates."""
    coefficients, slopes, columns = start.copy(), gradient.copy(), len(start)
    # A constant input has no curvature at all.
    damping = max(damping, 1e-12)
    for _ in range(_SWEEPS):
        largest = 0.0
        for j in range(columns):
            curvature, weight = hessian[j, j] + damping, coefficients[j]
            if j < columns - 1:
                coefficients[j] = _shrink(weight, slopes[j], curvature, penalty)
            else:
                coefficients[j] -= slopes[j] / curvature
            change = coefficients[j] - weight
            if change != 0:
                for other in range(columns):
                    slopes[other] += change * hessian[j, other]
                slopes[j] += change * damping
                largest = max(largest, abs(change) * (curvature + penalty.l2))
        if largest <= tolerance:
            break
    return coefficients
