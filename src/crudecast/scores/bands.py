"""Scores of prediction bands and quantiles.

Observed prices come first, and levels are in percent. The losses give one value for each
observation, as significance tests need.
"""

import math
from collections.abc import Mapping

import numpy as np

from crudecast.arrays import Bools, Floats
from crudecast.scores.undefined import mean, ratio, spread

Bounds = Mapping[float, tuple[Floats, Floats]]
"""Lower and upper bounds by level."""


def breaches(y: Floats, lower: Floats, upper: Floats) -> Bools:
    """Mark the prices outside their band; a price on a bound is inside.

    Examples:
        >>> breaches(np.array([70.0, 80.0]), np.array([68.0, 68.0]), np.array([72.0, 78.0]))
        array([False,  True])
    """
    return (y < lower) | (y > upper)


def picp(y: Floats, lower: Floats, upper: Floats) -> float:
    """Prediction interval coverage probability: the fraction of prices inside their band.

    Examples:
        >>> picp(np.array([70.0, 80.0]), np.array([68.0, 68.0]), np.array([72.0, 78.0]))
        0.5
    """
    return mean(~breaches(y, lower, upper))


def pinaw(y: Floats, lower: Floats, upper: Floats) -> float:
    """Prediction interval normalised average width: over the prices' range, NaN if that is 0.

    Examples:
        >>> pinaw(np.array([70.0, 80.0]), np.array([68.0, 68.0]), np.array([72.0, 78.0]))
        0.7
    """
    return ratio(mean(upper - lower), spread(y))


def cwc(y: Floats, lower: Floats, upper: Floats, level: float) -> float:
    """Coverage-width criterion: equation 17 of the dual decomposition paper, corrected.

    The paper penalises 95% bands that cover under 90%. Other levels get the same five points
    of grace.

    Examples:
        >>> y = np.array([70.0, 80.0])
        >>> round(cwc(y, y - 1, y + 1, 95), 3)
        1.2
    """
    width = 6 * pinaw(y, lower, upper)
    shortfall = (level - 5) / 100 - picp(y, lower, upper)
    return (0.1 + width) * (1 + math.exp(15 * shortfall)) if shortfall > 0 else width


def winkler(y: Floats, lower: Floats, upper: Floats, level: float) -> Floats:
    """Winkler's interval score: each width plus ``2 / alpha`` times the miss, in price units.

    Examples:
        >>> winkler(np.array([70.0, 80.0]), np.array([68.0, 68.0]), np.array([72.0, 78.0]), 80)
        array([ 4., 30.])
    """
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return upper - lower + 200 / (100 - level) * miss


def pinball(y: Floats, quantile: Floats, probability: float) -> Floats:
    """Pinball (quantile) loss of each forecast of the ``probability`` quantile, in price units.

    Examples:
        >>> pinball(np.array([70.0, 80.0]), np.array([74.0, 76.0]), 0.75)
        array([1., 3.])
    """
    error = y - quantile
    return np.maximum(probability * error, (probability - 1) * error)


def band_pinball(y: Floats, median: Floats, bands: Bounds) -> Floats:
    """Each observation's pinball loss, averaged over the median and every bound.

    Examples:
        >>> y = np.array([70.0, 80.0])
        >>> band_pinball(y, y, {50: (y - 6, y + 6)})
        array([1., 1.])
    """
    total = pinball(y, median, 0.5)
    for level, (lower, upper) in bands.items():
        tail = (100 - level) / 200
        total += pinball(y, lower, tail) + pinball(y, upper, 1 - tail)
    return total / (1 + 2 * len(bands))
