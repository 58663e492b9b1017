"""Penalised logistic regression, with an optional random projection and a validated strength."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from crudecast.arrays import Bools, Floats
from crudecast.errors import InputError, unknown
from crudecast.learners import proximal
from crudecast.learners.scaling import check_new_rows, check_rows, standardise
from crudecast.learners.validation import check_split, strongest_within_noise

# Each penalty at a strength of 1. Logistic curvature is at most 1/4, so MCP's concavity is less.
PENALTIES = {
    "none": proximal.Penalty(l1=0.0, l2=0.0, concavity=0.0),
    "ridge": proximal.Penalty(l1=0.0, l2=1.0, concavity=0.0),
    "lasso": proximal.Penalty(l1=1.0, l2=0.0, concavity=0.0),
    "elastic-net": proximal.Penalty(l1=0.5, l2=0.5, concavity=0.0),
    "mcp": proximal.Penalty(l1=1.0, l2=0.0, concavity=1 / 8),
}
_PATH_LENGTH = 12
_PATH_DEPTH = 1e-3
# Validation losses differ by far more than a fit this loose can move them.
_PATH_TOLERANCE = 1e-5


@dataclass(frozen=True)
class LogisticSettings:
    """A logistic model, apart from the strength of its penalty.

    Attributes:
        penalty: Unless ``"none"``, a standardised weight w at strength s costs s w^2 / 2 under
            ``"ridge"``, s |w| under ``"lasso"``, and their mean under ``"elastic-net"``. ``"mcp"``
            costs s |w| - w^2 / 16 up to |w| = 8 s, and no more beyond.
        epochs: Passes of stochastic proximal gradient, if any, before the full-batch proximal
            Newton steps that finish every fit.
        tolerance: How far from stationary a finished fit may be.
        projected: This many leading inputs are standardised and replaced by random mixtures.
        components: How many mixtures; never more than ``projected``.
        seed: Fixes the projection and the order of stochastic steps.
    """

    penalty: str = "lasso"
    epochs: int = 0
    tolerance: float = 1e-8
    projected: int = 0
    components: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if self.penalty not in PENALTIES:
            raise unknown("penalty", self.penalty, PENALTIES)

    def at(self, strength: float) -> proximal.Penalty:
        """Give the penalty at a finite strength."""
        l1, l2, concavity = PENALTIES[self.penalty]
        return proximal.Penalty(float(l1 * strength), float(l2 * strength), concavity)


DEFAULTS = LogisticSettings()


@dataclass(frozen=True)
class LogisticFit:
    """A fitted model, written in terms of the original inputs whatever the projection.

    Attributes:
        weights: The change in log-odds for one standard deviation of each input.
        intercept: The log-odds at the inputs' means.
        centre: The mean of each input.
        scale: The standard deviation of each input.
        objective: The mean log loss plus the penalty.
        converged: Whether the fit is stationary to within the tolerance.
    """

    weights: Floats
    intercept: float
    centre: Floats
    scale: Floats
    objective: float
    converged: bool

    def log_odds(self, x: Floats) -> Floats:
        """Give the log-odds of label 1 for inputs shaped (rows, inputs)."""
        check_new_rows(x, len(self.centre))
        return (x - self.centre) / self.scale @ self.weights + self.intercept

    def probability(self, x: Floats) -> Floats:
        """Give the probability of label 1 for inputs shaped (rows, inputs)."""
        return expit(self.log_odds(x))


def random_projection(inputs: int, components: int, seed: int) -> Floats:
    """Draw a matrix shaped (inputs, components) of independent N(0, 1 / components) entries."""
    return np.random.default_rng(seed).normal(0, components**-0.5, (inputs, components))


def fit_logistic(
    x: Floats, y: Floats | Bools, strength: float, settings: LogisticSettings = DEFAULTS
) -> LogisticFit:
    """Fit at one strength of the penalty, which never touches the intercept.

    Args:
        x: Inputs in any units, shaped (rows, inputs). Constant ones get no weight.
        y: Labels, 0 or 1, shaped (rows,). If all agree there is no optimum: the result is flagged
            as not converged, and is the intercept alone, with half a case added to each label.
        strength: From 0 to infinity, which gives the intercept alone.
        settings: The penalty, the solver and the projection.
    """
    return next(logistic_path(x, y, [strength], settings))


def logistic_path(
    x: Floats, y: Floats | Bools, strengths: Iterable[float], settings: LogisticSettings = DEFAULTS
) -> Iterator[LogisticFit]:
    """Fit at each strength in turn, starting each from the last. Give the strongest first."""
    signs = _signs(x, y)
    z, mixing, centre, scale = _features(x, settings)
    rises, rows = np.count_nonzero(y), len(y)
    mixed = 0 < rises < rows
    base_rate = np.zeros(z.shape[1])
    base_rate[-1] = logit(rises / rows if mixed else (rises + 0.5) / (rows + 1))

    coefficients = base_rate
    for strength in strengths:
        if not strength >= 0:
            raise InputError(f"The penalty's strength is {strength}. Give 0 or more.")
        if mixed and strength < np.inf:
            problem, start = proximal.Problem(z, signs, settings.at(strength)), coefficients
            if settings.epochs:
                start = proximal.stochastic(problem, start, settings.epochs, settings.seed)
            coefficients, objective, converged = proximal.newton(problem, start, settings.tolerance)
        else:
            coefficients, converged = base_rate, bool(mixed)
            objective = float(proximal.log_losses(signs * base_rate[-1]).mean())
        weights, intercept = mixing @ coefficients[:-1], float(coefficients[-1])
        yield LogisticFit(weights, intercept, centre, scale, objective, converged)


def choose_strength(
    x: Floats,
    y: Floats | Bools,
    settings: LogisticSettings = DEFAULTS,
    *,
    folds: int = 4,
    embargo: int = 0,
    caution: float = 2.0,
) -> float:
    """Choose the penalty's strength by log loss on later rows; 0 if there is no penalty.

    The rows, in time order, are cut into ``folds + 1`` blocks, and each block after the first is
    predicted from those before it. The result is infinite, meaning the intercept alone, unless some
    strength beats that by ``caution`` standard errors. Otherwise it is the strongest within one
    standard error of the best. For labels h steps ahead, give h - 1 as the ``embargo``: that many
    rows are dropped before each block.
    """
    signs = _signs(x, y)
    if settings.penalty == "none":
        return 0.0
    edges = np.arange(1, folds + 2) * len(y) // (folds + 1)
    check_split(len(y), edges[0] - embargo, edges[0], embargo, least=5)

    # The lasso keeps nothing above the steepest slope at zero. Ridge needs far more to come close.
    steepest = abs(signs @ _features(x, settings)[0][:, :-1]).max() / (2 * len(y))
    if steepest == 0:
        return np.inf
    strongest = steepest / max(settings.at(1).l1, 0.01)
    strengths = np.r_[np.inf, np.geomspace(strongest, steepest * _PATH_DEPTH, _PATH_LENGTH)]

    quick = replace(settings, epochs=0, tolerance=max(settings.tolerance, _PATH_TOLERANCE))
    log_odds = [
        [
            fit.log_odds(x[first:last])
            for fit in logistic_path(x[: first - embargo], y[: first - embargo], strengths, quick)
        ]
        for first, last in pairwise(edges)
    ]
    losses = proximal.log_losses(signs[edges[0] :] * np.hstack(log_odds))
    if strongest_within_noise(losses, caution, embargo) == 0:
        return np.inf
    return float(strengths[strongest_within_noise(losses, min(caution, 1), embargo)])


def _signs(x: Floats, y: Floats | Bools) -> Floats:
    labels = np.asarray(y, dtype=float)
    check_rows(x, labels)
    stray = labels[(labels != 0) & (labels != 1)]
    if stray.size:
        raise InputError(f"A label is {stray[0]}. Give each row 0 or 1.")
    return 2 * labels - 1


def _features(x: Floats, settings: LogisticSettings) -> tuple[Floats, Floats, Floats, Floats]:
    """Give the solver's features, their map from standardised inputs, and the inputs' moments."""
    standard, centre, scale = standardise(x)
    projected, mixing = settings.projected, np.diag(standard.any(axis=0).astype(float))
    if projected:
        matrix = random_projection(projected, min(settings.components, projected), settings.seed)
        mixtures, _, spread = standardise(standard[:, :projected] @ matrix)
        standard = np.hstack([mixtures, standard[:, projected:]])
        mixing = np.hstack([mixing[:, :projected] @ matrix / spread, mixing[:, projected:]])
    return np.hstack([standard, np.ones((len(x), 1))]), mixing, centre, scale
