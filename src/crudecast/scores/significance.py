"""Tests of whether one forecast is better than another by more than luck.

Rows are in time order. ``step`` is how many successive rows share part of their outcome: the
forecast's step, when a forecast is made every day. A test that the data cannot support gives NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from crudecast.arrays import Floats, Ints

SIGNIFICANCE = 0.05
ROUNDING = 1e-9
"""Losses that differ by less than this share of their size count as equal."""


class Significance(NamedTuple):
    """A test's statistic and p-value."""

    statistic: float
    pvalue: float


UNDEFINED = Significance(math.nan, math.nan)


def rows_needed(step: int) -> int:
    """Give the shortest record on which forecasts are compared; shorter, tests over-reject.

    Examples:
        >>> rows_needed(1), rows_needed(10)
        (30, 100)
    """
    return max(30, 10 * step)


def mean_test(values: Floats, step: int | Ints = 1) -> Significance:
    """HAC t-test, two-sided, of whether a serially correlated series has mean zero.

    The long-run variance is the larger of two estimates. Diebold and Mariano's weighs the
    ``step - 1`` overlapping lags fully, but can be negative and misses longer memory. Newey and
    West's sees that memory, but tapers the overlap, so alone it rejects twice too often at ten
    steps. The small-sample correction is Harvey, Leybourne and Newbold's (1997).

    Irregular rows each have their own ``step``. Only the pairs that do overlap are then weighed
    fully, and the mean step stands for the rest.

    Examples:
        >>> mean_test(np.random.default_rng(0).normal(1, 1, 200)).pvalue < 0.01
        True
    """
    n, spans = len(values), np.broadcast_to(step, len(values))
    step = math.ceil(spans.sum() / max(n, 1))
    if n < rows_needed(step) or not values.any():
        return UNDEFINED
    centre = float(values.mean())
    if np.ptp(values) == 0:
        return Significance(math.copysign(math.inf, centre), 0.0)
    deviations = values - centre
    lags = np.arange(1, max(step - 1, math.ceil(n ** (1 / 3))) + 1)
    covariances = np.array([deviations[lag:] @ deviations[:-lag] for lag in lags])
    overlapping = sum(
        deviations[lag:] @ (deviations * (spans > lag))[:-lag] for lag in range(1, spans.max())
    )
    tapered = covariances @ (1 - lags / (len(lags) + 1))
    variance = (deviations @ deviations + 2 * max(overlapping, tapered)) / n
    correction = (n + 1 - 2 * step + step * (step - 1) / n) / n
    statistic = centre * math.sqrt(correction * n / variance)
    return Significance(statistic, float(2 * stdtr(n - 1, -abs(statistic))))


def diebold_mariano(loss: Floats, benchmark_loss: Floats, step: int | Ints = 1) -> Significance:
    """Diebold-Mariano test of equal loss, two-sided. A negative statistic favours the first.

    Examples:
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 200))
        >>> diebold_mariano((noise / 2) ** 2, y**2).statistic < -2
        True
    """
    if _negligible(loss - benchmark_loss, benchmark_loss):
        return UNDEFINED
    return mean_test(loss - benchmark_loss, step)


def clark_west(y: Floats, forecast: Floats, benchmark: Floats, step: int = 1) -> Significance:
    """Clark-West test, one-sided: does a model that nests the benchmark know any more?

    Clark and West (2007) forgive the larger model the noise of estimating its parameters, so
    this test can pass a forecast whose errors are larger. A positive statistic favours the model.

    Examples:
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 200))
        >>> clark_west(y, y + noise, np.zeros(200)).pvalue < 0.01
        True
    """
    if _negligible(forecast - benchmark, benchmark):
        return UNDEFINED
    # e_benchmark^2 - e_model^2 + (forecast - benchmark)^2, multiplied out.
    statistic, pvalue = mean_test(2 * (y - benchmark) * (forecast - benchmark), step)
    return Significance(statistic, pvalue / 2 if statistic > 0 else 1 - pvalue / 2)


def pesaran_timmermann(change: Floats, forecast_change: Floats, step: int = 1) -> Significance:
    """Pesaran-Timmermann test, one-sided: is the direction right more often than by chance?

    The test assumes independent rows, so it uses every ``step``-th. A row where either change is
    zero has no direction and is left out. NaN if either series only ever points one way.

    Examples:
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 200))
        >>> pesaran_timmermann(y, y + noise).pvalue < 0.01
        True
    """
    signs = np.sign([change[::step], forecast_change[::step]])
    signs = signs[:, signs.all(axis=0)]
    if signs.shape[1] < rows_needed(1) or not np.ptp(signs, axis=1).all():
        return UNDEFINED
    from statsmodels.stats import diagnostic

    result = diagnostic.pesaran_timmermann(*signs, alternative="larger")
    return Significance(float(result.statistic), float(result.pvalue))


def model_confidence_set(losses: Floats, step: int = 1, seed: int = 0) -> Floats:
    """Model confidence set (Hansen, Lunde and Nason 2011): p-values for being among the best.

    Args:
        losses: Rows by models.
        step: The overlap of successive rows.
        seed: Seeds the block bootstrap.

    Returns:
        One p-value a model. The 95% set holds the models at or above 0.05.

    Examples:
        >>> losses = np.random.default_rng(0).exponential([1, 3], (200, 2))
        >>> model_confidence_set(losses) >= 0.05
        array([ True, False])
    """
    n, models = losses.shape
    if n < rows_needed(step):
        return np.full(models, math.nan)
    # The bootstrap cannot compare two models whose losses keep a constant distance, so the
    # better of them stands for both.
    leaders = np.full(models, -1)
    for model in np.argsort(losses.mean(axis=0), kind="stable"):
        gaps = losses - losses[:, [model]]
        parallel = np.ptp(gaps, axis=0) <= ROUNDING * np.abs(losses).max(axis=0)
        leaders[parallel & (leaders < 0)] = model
    rivals, place = np.unique(leaders, return_inverse=True)
    pvalues = _bootstrap_set(losses[:, rivals], step, seed) if len(rivals) > 1 else np.ones(1)
    tied = [_negligible(a - b, b) for a, b in zip(losses.T, losses.T[leaders], strict=True)]
    return np.where(tied, pvalues[place], 0.0)


def holm(pvalues: Floats) -> Floats:
    """Holm's (1979) step-down adjustment of p-values. NaN stays NaN and does not count.

    Examples:
        >>> holm(np.array([0.01, np.nan, 0.04]))
        array([0.02,  nan, 0.04])
    """
    # Every forecast has a verdict, and statsmodels takes a second to load.
    order, tried = np.argsort(pvalues), np.isfinite(pvalues).sum()
    stepped = np.maximum.accumulate(pvalues[order] * (tried - np.arange(len(order))))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _bootstrap_set(losses: Floats, step: int, seed: int) -> Floats:
    from arch.bootstrap import MCS

    block = max(3 * (step - 1), math.ceil(len(losses) ** (1 / 3)))
    search = MCS(losses, SIGNIFICANCE, block_size=block, bootstrap="circular", seed=seed)
    search.compute()
    return search.pvalues["Pvalue"].sort_index().to_numpy()


def _negligible(differences: Floats, scale: Floats) -> bool:
    return bool(np.abs(differences).max(initial=0) <= ROUNDING * np.abs(scale).max(initial=0))
