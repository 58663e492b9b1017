"""Scores of forecast probabilities. Outcomes come first: 1 or True where the event happened."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crudecast.arrays import Floats, Ints
from crudecast.scores.undefined import mean, ratio


class Confusion(NamedTuple):
    """Counts of calls against outcomes, where a positive is a rise."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def sensitivity(self) -> float:
        """The share of rises that were called."""
        return ratio(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def specificity(self) -> float:
        """The share of other outcomes that were called."""
        return ratio(self.true_negatives, self.true_negatives + self.false_positives)

    @property
    def accuracy(self) -> float:
        """The share of all calls that were right."""
        return ratio(self.true_positives + self.true_negatives, sum(self))


class Roc(NamedTuple):
    """A receiver operating characteristic, from (0, 0) to (1, 1)."""

    false_positive_rate: Floats
    true_positive_rate: Floats


class Calibration(NamedTuple):
    """For each occupied bin: its edges, size, mean probability and share of events."""

    lower: Floats
    upper: Floats
    n: Ints
    forecast: Floats
    observed: Floats


def confusion(y: NDArray, probability: Floats) -> Confusion:
    """Confusion matrix of calls against outcomes; a probability above a half calls a rise.

    Examples:
        >>> confusion(np.array([0, 0, 1, 1]), np.array([0.25, 0.75, 0.5, 1.0])).accuracy
        0.5
    """
    counts = np.bincount(2 * (probability <= 0.5) + (y == 0), minlength=4)
    return Confusion(*counts.tolist())


def brier(y: NDArray, probability: Floats) -> float:
    """Brier score: the mean squared error of probabilities. Always saying a half scores 0.25.

    Examples:
        >>> brier(np.array([0, 1]), np.array([0.25, 0.75]))
        0.0625
    """
    return mean((y - probability) ** 2)


def roc(y: NDArray, probability: Floats) -> Roc:
    """ROC curve: the rates at every distinct threshold. Both outcomes must occur.

    Examples:
        >>> roc(np.array([0, 0, 1, 1]), np.array([0.25, 0.75, 0.5, 1.0])).true_positive_rate
        array([0. , 0.5, 0.5, 1. , 1. ])
    """
    from sklearn.metrics import roc_curve

    return Roc(*roc_curve(y != 0, probability, drop_intermediate=False)[:2])


def auc(y: NDArray, probability: Floats) -> float:
    """Area under the ROC curve: a half is chance. NaN unless both outcomes occur.

    Examples:
        >>> auc(np.array([0, 0, 1, 1]), np.array([0.25, 0.75, 0.5, 1.0]))
        0.75
    """
    if y.all() or not y.any():
        return math.nan
    if np.ptp(probability) == 0:
        return 0.5
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(y != 0, probability))


def calibration(y: NDArray, probability: Floats, bins: int = 10) -> Calibration:
    """Reliability table: probabilities beside how often the event followed, in equal bins.

    A probability on an edge belongs to the lower bin.

    Examples:
        >>> calibration(np.array([0, 0, 1, 1]), np.array([0.25, 0.75, 0.5, 1.0]), 2).forecast
        array([0.375, 0.875])
    """
    edges = np.arange(bins + 1) / bins
    used, place, n = np.unique(
        np.searchsorted(edges[1:-1], probability), return_inverse=True, return_counts=True
    )
    forecast, observed = np.bincount(place, probability) / n, np.bincount(place, y) / n
    return Calibration(edges[used], edges[used + 1], n, forecast, observed)


def ranked_probability_score(bucket: Ints, probabilities: Floats) -> Floats:
    """Ranked probability score: each observation's summed squared cumulative error.

    Args:
        bucket: The ordered bucket that each outcome fell in, counted from 0.
        probabilities: Observations by buckets.

    Examples:
        >>> ranked_probability_score(np.array([2]), np.array([[0.25, 0.25, 0.5]]))
        array([0.3125])
    """
    reached = bucket[:, None] <= np.arange(probabilities.shape[1])
    return ((probabilities.cumsum(axis=1) - reached) ** 2).sum(axis=1)
