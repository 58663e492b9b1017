"""How far a quote may jump at a roll that no curve gives, and what that does to its bands."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.market.history import ROLL, History

_LARGEST = 0.3
_LEAST = 1e-9
"""An unknown jump never counts as none."""
_YEARS, _MONTHS = 5, 12


def usual_jumps(history: History, front: Ints, cutoffs: Ints, months: Ints) -> Floats:
    """Size a roll as a share of the price, by the rolls before each cutoff.

    That is the largest of half a day's move, the last year's median roll, and the last five
    years' mean roll into the same month of the year. A past roll of unknown size counts as what
    its day's change had beyond an ordinary one.

    Args:
        front: Each row's front month.
        months: The front months rolled into, (cutoffs, any number).
    """
    before = np.append(np.nan, np.fmax(np.abs(history.close[:-1]), _LEAST))
    moves = pd.Series(np.minimum(np.abs(history.moves) / before, _LARGEST))
    ordinary = (moves**2).ewm(halflife=20).mean().fillna(0).to_numpy()
    rows = np.flatnonzero(np.diff(front)) + 1
    changes = np.diff(history.close)[rows - 1] / before[rows]
    beyond = np.sqrt(np.fmax(changes**2 - 2 * ordinary[rows], 0))
    known = np.abs(history[ROLL][rows]) / before[rows]
    sizes = pd.Series(np.minimum(np.where(np.isnan(known), beyond, known), _LARGEST))

    season, usual = front[rows] % _MONTHS, np.zeros((len(rows) + 1, _MONTHS))
    for month in np.unique(season):
        same = sizes[season == month].rolling(_YEARS, min_periods=1).mean()
        usual[1:, month] = same.reindex(sizes.index).ffill().fillna(0)
    usual[1:] = np.fmax(
        usual[1:], sizes.rolling(_MONTHS, min_periods=1).median().to_numpy()[:, None]
    )
    found = usual[rows.searchsorted(cutoffs, "right")[:, None], months % _MONTHS]
    return np.fmax(found, np.fmax(np.sqrt(ordinary[cutoffs, None]) / 2, _LEAST))


def widened(quantiles: Floats, probabilities: Floats, doubt: Floats) -> Floats:
    """Allow, in quantiles along a last axis, for a jump of about ``doubt`` of the price."""
    if not doubt.any():
        return quantiles
    centre = quantiles[..., probabilities == 0.5]
    deviations = np.abs(list(map(NormalDist().inv_cdf, probabilities)))
    jumps = np.minimum(doubt[..., None] * deviations, 1) * quantiles
    return np.sort(centre + np.sign(probabilities - 0.5) * np.hypot(quantiles - centre, jumps))


def jumped(prices: Floats, doubt: Floats, rng: np.random.Generator) -> None:
    """Draw such jumps into paths, (steps, paths), given each step's ``doubt`` so far."""
    factors = np.ones(prices.shape[1])
    for step, added in enumerate(np.diff(doubt**2, prepend=0)):
        if added > 0:
            draws = rng.standard_normal((len(factors) + 1) // 2)
            factors *= np.exp(np.sqrt(added) * np.append(draws, -draws)[: len(factors)])
        if doubt[step]:
            prices[step] *= factors
