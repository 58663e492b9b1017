"""What all interval methods share: a centre, and ordered quantiles around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from crudecast.arrays import Floats
from crudecast.engine.forecasts import GRID, MEDIAN, Quantiles
from crudecast.engine.model import Job, Model, State
from crudecast.errors import InputError
from crudecast.features.returns import Returns, from_moves, typical_move
from crudecast.market.expiry import roll_shifts
from crudecast.market.floors import height_above_zero, slowed, unslowed
from crudecast.market.history import ESTIMATED, History

TAILS = np.delete(GRID, MEDIAN)


def tail_probabilities(levels: Sequence[float]) -> tuple[float, ...]:
    """List the bounds of bands at these levels, in percent, as rising probabilities."""
    return tuple(sorted((100 + side * level) / 200 for level in levels for side in (-1, 1)))


def student(probabilities: Sequence[float] | Floats) -> Floats:
    """Quantiles of Student's t with four degrees of freedom, whose mean absolute value is one."""
    return stdtrit(4, probabilities)


@dataclass(frozen=True, kw_only=True)
class Bands(Model):
    """A row is (horizon, 1 + probabilities): the point forecast, and then the quantiles."""

    centre: Model
    probabilities: tuple[float, ...]

    @property
    def thinnest_tail(self) -> float:
        """The probability beyond the outermost bound."""
        return min(self.probabilities[0], 1 - self.probabilities[-1])

    def needs(self) -> Mapping[str, Model]:
        return {"centre": self.centre}

    def offsets(self, state: State, history: History, job: Job) -> Floats:
        """Give the quantiles of the centre's error: (horizon, probabilities), in price units."""
        raise NotImplementedError

    def predict(self, state: State, history: History, job: Job) -> Floats:
        return self._row(self.offsets(state, history, job), history, job)

    def stand_in(self, history: History, job: Job) -> Floats:
        """Plain Student bands, as wide as recent moves suggest."""
        sizes = from_moves(np.ones(job.horizon), typical_move(history)[-1])
        return self._row(np.outer(sizes, student(TAILS)), history, job)

    def _row(self, offsets: Floats, history: History, job: Job) -> Floats:
        sides = np.sign(TAILS - 0.5)
        distances = np.maximum(np.sort(offsets, axis=1) * sides, 0)
        if history.estimated[-1]:
            distances = np.hypot(distances, history[ESTIMATED][-1] * student(TAILS))
        centre = centres(history.tail(1))[0]
        offsets = slowed(distances * sides, height_above_zero(history, centre)[:, None])
        quantiles = Quantiles(centre[:, None] + np.insert(offsets, MEDIAN, 0, axis=1))
        # Models forecast the contract held today; past an expiry the quote is the next one's.
        return quantiles.at([0.5, *self.probabilities]) + roll_shifts(history, job.horizon)[:, None]

    def examples_needed(self, available: int) -> int:
        """Count the past errors that put at least one beyond the widest bound."""
        tail = self.thinnest_tail
        needed = max(round(1 / tail), 40)
        if needed > available:
            raise InputError(
                f"A {100 - 200 * tail:g}% band needs {needed} past errors, and {self.name} keeps"
                f" {available}. Lower --level, keep more with --set, or use --interval conformal."
            )
        return needed


def centres(history: History) -> Floats:
    """The centre's forecasts, (rows, horizon), with no-change where it has none."""
    rows = history["centre"]
    return np.where(np.isfinite(rows), rows, history.close[:, None])


def errors(history: History, forecasts: Floats) -> Floats:
    """Outcome minus forecast, (rows, horizon), as it would be with no floor, gap or stale price.

    It is NaN until the outcome is known.
    """
    missed = history.outcomes(forecasts.shape[1]) - (forecasts - history.close[:, None])
    return Returns.of(history).paced(unslowed(missed, height_above_zero(history, forecasts)))


def lacks_driver(history: History) -> np.ndarray:
    """Mark the rows at which a driver that was there shortly before is absent, or already spent."""
    lacking = history.estimated
    rows = np.arange(len(history))
    for values in history.drivers.values():
        last_seen = np.maximum.accumulate(np.where(np.isnan(values), -np.inf, rows))
        lacking |= np.isnan(values) & (rows - last_seen <= 60)
    return lacking
