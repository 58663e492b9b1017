"""The forecasts that take no skill: no-change, and its like for series that are no plain walk."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule
from crudecast.features.returns import smooth
from crudecast.market.averaging import AVERAGE, AVERAGES_TO
from crudecast.market.character import (
    alike_in_moves,
    keeps_returning,
    persistence,
)
from crudecast.market.history import History

BENCHMARK = "no-change"
WINDOW = 1250
"""The rows from which a series' mean and its kind are read."""

_WORKING = 2 - np.sqrt(3)
"""The moving-average term that gives changes an autocorrelation of a quarter."""
_ECHOES = _WORKING * (-_WORKING) ** np.arange(12)
_SLOPE_HALF_LIFE, _FEWEST_PERIODS = 6, 3
_PERSISTENT = 0.125
"""Halfway from a plain walk's autocorrelation to an averaged one's."""


@dataclass(frozen=True, kw_only=True)
class NoChange(Model):
    """The random walk: every future price equals the last one."""

    refit: Schedule = "year"

    @property
    def name(self) -> str:
        return BENCHMARK

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=1, prices=1)

    def predict(self, fit: Fit, history: History, job: Job) -> Point:
        return Point(np.full(job.horizon, history.close[-1]))


@dataclass(frozen=True, kw_only=True)
class Naive(Model):
    """A forecast that needs no skill on the series that it suits. It is the same at every step."""

    refit: Schedule = "year"

    def suits(self, history: History) -> bool:
        """Tell whether a model must beat it on this series."""
        raise NotImplementedError

    def driver(self, history: History) -> str | None:
        """Name the driver that it reads, if any."""
        return None

    def moves(self, history: History) -> Floats:
        """Give the change that it forecasts from each row, on that row and earlier ones."""
        raise NotImplementedError

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=1, prices=WINDOW)

    def fit(self, history: History, job: Job) -> Fit:
        used = self.driver(history)
        return Fit(drivers=[used] if used else [])

    def predict(self, fit: Fit, history: History, job: Job) -> Point:
        return Point(np.full(job.horizon, history.close[-1] + self.moves(history)[-1]))


@dataclass(frozen=True, kw_only=True)
class AveragedWalk(Naive):
    """The best forecast of a random walk's period averages, from those alone (Working, 1960)."""

    @property
    def name(self) -> str:
        return "averaged-walk"

    def suits(self, history: History) -> bool:
        if history.calendar.slow:
            return True
        moves = history.moves[-WINDOW:]
        return persistence(moves) > max(_PERSISTENT, 3 / np.sqrt(len(moves)))

    def moves(self, history: History) -> Floats:
        return np.convolve(np.nan_to_num(history.moves), _ECHOES)[: len(history)]


@dataclass(frozen=True, kw_only=True)
class Mean(Naive):
    """The mean of the last 1,250 prices, for a series that keeps returning to it."""

    @property
    def name(self) -> str:
        return "past-mean"

    def suits(self, history: History) -> bool:
        return keeps_returning(history.held[-WINDOW:])

    def moves(self, history: History) -> Floats:
        prices = history.held - history.held[0]
        return _trailing_sums(prices) / _trailing_sums(np.ones(len(prices))) - prices


@dataclass(frozen=True, kw_only=True)
class LastClose(Naive):
    """For a period's average, the last close of the driver that averages to it."""

    @property
    def name(self) -> str:
        return "last-close"

    def driver(self, history: History) -> str | None:
        """Name the driver whose averages move most as the series does, if any comes close."""
        likeness = {
            name: alike_in_moves(history.moves[-WINDOW:], np.diff(each, prepend=np.nan)[-WINDOW:])
            for name, each in history.group(AVERAGE).items()
        }
        alike = [name for name in likeness if likeness[name] > AVERAGES_TO]
        return max(alike, key=likeness.__getitem__, default=None)

    def suits(self, history: History) -> bool:
        return self.driver(history) is not None

    def moves(self, history: History) -> Floats:
        if (name := self.driver(history)) is None:
            return np.zeros(len(history))
        averages = history[AVERAGE + name]
        changes = np.diff(averages, prepend=np.nan)
        known = np.isfinite(changes + history.moves)
        # The slope is 1 for the series' own daily prices, and otherwise converts their unit. It
        # is a recent one, since the series may be their logarithm.
        products, squares = (
            smooth(np.where(known, changes * each, np.nan), _SLOPE_HALF_LIFE)
            for each in (history.moves, changes)
        )
        enough = (known.cumsum() >= _FEWEST_PERIODS) & (squares > 0)
        slope = np.divide(products, squares, out=np.zeros(len(history)), where=enough)
        return slope * np.nan_to_num(history.drivers[name] - averages)


NAIVE: dict[str, Naive] = {each.name: each for each in (LastClose(), Mean(), AveragedWalk())}


def _trailing_sums(values: Floats) -> Floats:
    sums = values.cumsum()
    sums[WINDOW:] -= sums[:-WINDOW].copy()
    return sums
