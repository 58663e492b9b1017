"""What all interval methods share: a centre, and ordered quantiles around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from crudecast.arrays import Bools, Floats
from crudecast.engine import Job, Model, Quantiles
from crudecast.engine.forecasts import GRID, MEDIAN, points
from crudecast.errors import InputError, flag
from crudecast.features.returns import Returns, from_moves, typical_move
from crudecast.market.floors import height_above_zero, slowed, unslowed
from crudecast.market.history import ESTIMATED, History

CENTRE = "centre"
TAILS = np.delete(GRID, MEDIAN)
_SIDES = np.sign(TAILS - 0.5)
_NEGLIGIBLE = 2.0**-36
"""A price that never moves keeps a volatility under this share of it, only to stay divisible."""
_LATELY = 60
FEWEST_ERRORS = 40
"""They put one beyond each bound of a 95% band."""


def student(probabilities: Sequence[float] | Floats) -> Floats:
    """Quantiles of Student's t with four degrees of freedom, whose mean absolute value is one."""
    return stdtrit(4, probabilities)


@dataclass(frozen=True, kw_only=True)
class Bands(Model):
    """An interval method: it turns a point forecaster's record into a distribution."""

    centre: Model

    gives = Quantiles

    def needs(self) -> Mapping[str, Model]:
        return {CENTRE: self.centre}

    def offsets(self, fit: Any, history: History, job: Job) -> Floats:
        """Give the quantiles of the centre's error: (horizon, ``TAILS``), in price units."""
        raise NotImplementedError

    def errors_seen(self, rows: int, job: Job) -> int:
        """Count the past errors that its bounds rest on, in a history of so many rows."""
        raise NotImplementedError

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        needed, seen = round(200 / (100 - level)), self.errors_seen(rows, job)
        if needed > max(seen, FEWEST_ERRORS):
            raise InputError(
                f"A {level:g}% band needs {needed} past errors, and {self.name} has {seen}. Lower"
                f" {flag('level')}, keep more with {flag('settings')}, or use {flag('interval')}"
                " conformal."
            )
        return []

    def predict(self, fit: Any, history: History, job: Job) -> Quantiles:
        return _around_centre(self.offsets(fit, history, job), history)

    def stand_in(self, history: History, job: Job) -> Quantiles:
        """Plain Student bands, as wide as recent moves suggest."""
        sizes = from_moves(np.ones(job.horizon), typical_move(history)[-1])
        return _around_centre(np.outer(sizes, student(TAILS)), history)


def _around_centre(offsets: Floats, history: History) -> Quantiles:
    distances = np.maximum(np.sort(offsets, axis=1) * _SIDES, 0)
    if history.estimated[-1]:
        distances = np.hypot(distances, history[ESTIMATED][-1] * student(TAILS))
    centre = centres(history, 1)[0]
    distances[distances <= _NEGLIGIBLE * max(abs(history.close[-1]), _NEGLIGIBLE)] = 0
    offsets = slowed(distances * _SIDES, height_above_zero(history, centre)[:, None])
    bounds = centre[:, None] + offsets
    return Quantiles(np.concatenate([bounds[:, :MEDIAN], centre[:, None], bounds[:, MEDIAN:]], 1))


def centres(history: History, newest: int) -> Floats:
    """The centre's forecasts, (newest rows, horizon), with no-change where it has none."""
    rows = np.asfortranarray(points(history[CENTRE][-newest:]))
    return np.where(np.isfinite(rows), rows, history.close[-newest:, None])


def errors(history: History, forecasts: Floats) -> Floats:
    """Outcome minus forecast, (..., newest rows, horizon), as with no floor, gap or stale price.

    It is NaN until the outcome is known.
    """
    rows, horizon = forecasts.shape[-2:]
    newest = history.tail(rows)
    missed = newest.outcomes(horizon) - (forecasts - newest.close[:, None])
    return Returns.of(history).paced(unslowed(missed, height_above_zero(history, forecasts)))


def lacks_driver(history: History, newest: int) -> Bools:
    """Mark those of the newest rows at which a driver has lately gone, or is already spent."""
    recent = history.tail(newest + _LATELY)
    lacking = recent.estimated
    if drivers := recent.drivers:
        absent, rows = np.isnan(list(drivers.values())), np.arange(len(recent))
        absent = absent[absent.any(axis=1)]
        last_seen = np.maximum.accumulate(np.where(absent, -np.inf, rows), axis=1)
        lacking |= (absent & (rows - last_seen <= _LATELY)).any(axis=0)
    return lacking[-newest:]
