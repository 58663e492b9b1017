"""What a model returns. Each type holds one cutoff's forecast or, along a first axis, many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.market.floors import slowed

_LEVELS = np.array([*range(10, 90, 10), 85, 90, 93, 95, 97, 98, 99, 99.5, 99.8, 99.9])
GRID = (100 + np.concatenate([-_LEVELS[::-1], [0], _LEVELS])) / 200
"""The probabilities at which every distribution is kept. They bound the usual bands exactly."""
MEDIAN = len(_LEVELS)

_LOG_ODDS = logit(GRID)
_TAIL_KNOTS = 4


@dataclass(frozen=True, eq=False)
class Forecast:
    """Numbers for other models to read. Its subclasses say what they forecast."""

    values: Floats


class Point(Forecast):
    """A price for each step: (horizon,)."""


class Probabilities(Forecast):
    """The chance of each outcome, along the last axis."""


class Quantiles(Forecast):
    """A predictive distribution for each step, as its quantiles on ``GRID``: (horizon, grid)."""

    @classmethod
    def of(cls, probabilities: Sequence[float], prices: ArrayLike) -> Self:
        """Take quantiles at any rising probabilities, as (horizon, probabilities).

        Example:
            >>> Quantiles.of([0.1, 0.5, 0.9], [[78, 80, 83]]).bands([80])["hi-80"].round(9)
            array([83.])
        """
        known, places = np.asarray(prices, float), logit(np.asarray(probabilities, float))
        rising = len(places) > 1 and np.isfinite(places).all() and (np.diff(places) > 0).all()
        if not rising or known.shape[1:] != places.shape:
            raise InputError(
                f"Quantiles shaped {known.shape} do not suit the probabilities {probabilities}."
                " Give two or more rising probabilities between 0 and 1, and a row for each step."
            )
        return cls(_interpolated(places, np.sort(known), _LOG_ODDS, 1))

    @property
    def median(self) -> Floats:
        """The point forecast."""
        return self.values[..., MEDIAN]

    def at(self, probabilities: ArrayLike) -> Floats:
        """Give quantiles along a last axis: linear in log-odds, so the tails are exponential."""
        return _interpolated(_LOG_ODDS, self.values, logit(probabilities), _TAIL_KNOTS)

    def evenly(self, count: int) -> Floats:
        """Give ``count`` equally likely prices, rising along a last axis."""
        return self.at((np.arange(count) + 0.5) / count)

    def bands(self, levels: Sequence[float]) -> dict[str, Floats]:
        """Give ``centre``, ``lo-80``, ``hi-80`` and so on, for levels in percent."""
        return {"centre": self.median} | {
            f"{name}-{level:g}": self.at([(100 + side * level) / 200])[..., 0]
            for level in levels
            for name, side in (("lo", -1), ("hi", 1))
        }


@dataclass(frozen=True, eq=False)
class Scenarios(Forecast):
    """Equally likely paths, (periods, paths), and each period's ``centre``.

    A walk keeps only their quantiles.
    """

    centre: Floats

    def quantiles(self) -> Quantiles:
        """Summarise each period, with the centre as its median."""
        # One sort serves every probability, where numpy.quantile would partition for each.
        ordered, centre = np.sort(self.values), self.centre[:, None]
        part, whole = np.modf(GRID * (ordered.shape[1] - 1))
        low, high = (ordered[:, whole.astype(int) + next_one] for next_one in (0, 1))
        found = low + (high - low) * part
        below, above = np.minimum(found[:, :MEDIAN], centre), np.maximum(found[:, -MEDIAN:], centre)
        return Quantiles(np.hstack([below, centre, above]))


def points(rows: Floats) -> Floats:
    """Give the point forecasts, (cutoffs, horizon), in a column of points or of quantiles."""
    return rows[..., MEDIAN] if rows.ndim == 3 else rows


def _interpolated(places: Floats, values: Floats, asked: Floats, tail: int) -> Floats:
    """Join the values by lines, and go on at the slope of the outermost ``tail`` of those."""
    last = len(places) - 1
    near = np.clip(places.searchsorted(asked, "right") - 1, 0, last)
    far = np.select([asked < places[0], near == last], [tail, last - tail], near + 1)
    start = values[..., near]
    change = (values[..., far] - start) * ((asked - places[near]) / (places[far] - places[near]))
    # Prices that are positive as far as they are known stay so in the tail.
    return start + slowed(change, np.maximum(start, 0))
