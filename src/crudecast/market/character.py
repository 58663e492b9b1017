"""What kind of series some prices are: smooth or rough, returning or wandering."""

import numpy as np

from crudecast.arrays import Floats

FEWEST_MOVES = 20
_RETURNING = 80.0
"""A random walk's statistic is about 10, and passes this in under one sample in 10,000."""


def tamed(moves: Floats) -> Floats:
    """Centre the known moves, clip them at twice their ninth decile, and scale them to unit norm.

    Unknown moves become zero, so the product of two such series is their correlation.
    """
    known = np.isfinite(moves)
    if known.sum() < FEWEST_MOVES:
        return np.zeros(len(moves))
    centred = np.where(known, moves - np.median(moves[known]), 0)
    limit = 2 * np.quantile(np.abs(centred[known]), 0.9)
    clipped = np.clip(centred, -limit, limit)
    clipped[known] -= clipped[known].mean()
    return clipped / (np.linalg.norm(clipped) or 1)


def persistence(moves: Floats) -> float:
    """The correlation of each move with the last: 0 for a random walk, 0.25 for its averages."""
    unit = tamed(moves)
    return float(unit[1:] @ unit[:-1])


def alike_in_moves(one: Floats, other: Floats) -> float:
    """The correlation of two series' moves where both are known, each over its size at the time.

    So a price and its logarithm are alike, however far its level wanders.
    """
    pair = np.array([one, other])[:, np.isfinite(one + other)]
    if pair.shape[1] < FEWEST_MOVES:
        return 0.0
    sizes = np.array([np.convolve(np.abs(each), np.ones(13), "same") for each in pair])
    first, second = map(tamed, pair / np.where(sizes > 0, sizes, np.inf))
    return float(first @ second)


def has_pattern(moves: Floats) -> bool:
    """Tell moves with more pattern than two lags explain: Box-Pierce on ten lags, at 0.1%.

    Example:
        >>> noise = np.random.default_rng(0).normal(size=500)
        >>> has_pattern(noise), has_pattern(noise + np.sin(np.arange(500)))
        (False, True)
    """
    unit = tamed(moves)
    last_two = np.column_stack([unit[1:-1], unit[:-2]])
    unit = tamed(unit[2:] - last_two @ np.linalg.lstsq(last_two, unit[2:])[0])
    return bool(len(unit) * sum((unit[lag:] @ unit[:-lag]) ** 2 for lag in range(1, 11)) > 26.12)


def keeps_returning(prices: Floats) -> bool:
    """Tell a series that keeps coming back to its mean, by Sargan and Bhargava's test on ranks.

    Example:
        >>> noise = np.random.default_rng(0).normal(size=200)
        >>> keeps_returning(noise), keeps_returning(noise.cumsum())
        (True, False)
    """
    ranks = np.sort(prices).searchsorted(prices).astype(float)
    spread = ((ranks - ranks.mean()) ** 2).sum()
    return bool(len(ranks) * (np.diff(ranks) ** 2).sum() > _RETURNING * spread)
