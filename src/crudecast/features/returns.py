"""Returns and their recent size, free of units and safe at zero and negative prices."""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.market.history import History

MEMORY = 500
"""Rows after which the running averages here have all but forgotten how they started."""

OUTLIER = 6.0
"""Where learners' inputs and targets are clipped, in typical moves."""

SETTLING_ROWS = 10
"""Rows before which those averages are too rough to learn from."""

CAP = 12.0
"""The largest return that estimation sees, in long-run mean absolute returns."""

LEAST = 0.05
"""The smallest that recent returns are taken to be, in the same unit."""

_LONG_RUN = 0.5 ** (1 / 250)
_TINY = 2.0**-40
_ROUNDING = 1e-12
_LATEST = 5
_FIRST_CAP = 0.25
"""The cap until there is a long-run mean to set it by."""
_measured: WeakKeyDictionary[History, "Returns"] = WeakKeyDictionary()
"""One prediction asks for its history's returns many times over."""


@dataclass(eq=False)
class Returns:
    """A series' changes as fractions of a floored price. Every row uses earlier rows only.

    A price that repeats is stale, not calm: it says nothing about volatility, and the move that
    ends the stretch is spread over all of it, as is a move over missing days.

    Attributes:
        base: The absolute price, but at least a quarter of its usual level and ten usual moves.
        values: Each change over the base before it, capped, since one day like 2020-04-20 would
            otherwise set volatility for months. NaN first, and on rolls of unknown size.
        per_step: ``values`` over the root of the steps that each took; NaN on stale rows too.
        normal: The long-run mean absolute return of one step.
        clock: The steps that the known moves have taken, up to the newest price that was not stale.
        steps: The steps from the row before.
        settled: The first row that follows enough moves for their averages to be learnt from.
    """

    base: Floats
    values: Floats
    per_step: Floats
    normal: Floats
    clock: Floats
    steps: Floats
    settled: int
    _typical: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, history: History) -> "Returns":
        """Measure the target, with its rolls taken out."""
        if (found := _measured.get(history)) is None:
            found = cls._of_arrays(history.close, history.moves, history.steps.copy())
            _measured[history] = found
        return found

    @classmethod
    def from_moves(cls, prices: Floats, moves: Floats) -> "Returns":
        """Measure any series, a step to a row; NaN prices and moves are passed over."""
        return cls._of_arrays(prices, moves, np.ones(len(prices)))

    @classmethod
    def _of_arrays(cls, prices: Floats, moves: Floats, steps: Floats) -> "Returns":
        shared, settled = _measure(np.abs(prices), moves, steps)
        shared.setflags(write=False)
        return cls(shared[0], shared[1], shared[2], shared[3], shared[4], steps, settled)

    def paced(self, changes: Floats) -> Floats:
        """Rescale changes over 1..horizon rows, (..., newest rows, horizon), to as many steps.

        They are NaN where the price was stale throughout.
        """
        rows, horizon = changes.shape[-2:]
        return changes * _paces(self.clock[len(self.clock) - rows :], horizon).T

    def size(self, half_life: float) -> Floats:
        """The recent mean absolute return of one step, never quite zero."""
        return self.sizes(half_life)[0]

    def sizes(self, *half_lives: float, first: int = 0) -> Floats:
        """Give ``size`` for several memories: (half-lives, rows from ``first`` on)."""
        means = self.recent(np.abs(self.per_step), *half_lives, first=first)
        return np.fmax(means, LEAST * self.normal[first:])

    def recent(self, values: Floats | list[Floats], *half_lives: float, first: int = 0) -> Floats:
        """As ``smooth``, with a row for each half-life; but the past also fades over a gap.

        Args:
            values: One series, or one for each half-life.
        """
        series = np.array(values if isinstance(values, list) else [values] * len(half_lives), float)
        return _smooth(series, np.array(half_lives, float), self.steps, first)

    def typical(self, first: int = 0) -> Floats:
        """The absolute return to expect after each row from ``first`` on: three memories' blend."""
        if first not in self._typical:
            short, middle, long = self.sizes(8, 30, 120, first=first)
            self._typical[first] = np.cbrt(short * middle * long)
        return self._typical[first].copy()


def typical_move(history: History, first: int = 0) -> Floats:
    """The absolute one-step change to expect after each row from ``first`` on, in price units."""
    returns = Returns.of(history)
    return returns.base[first:] * returns.typical(first)


@njit(cache=True, nogil=True)
def returns_of(prices: Floats, moves: Floats) -> Floats:
    """Give ``Returns.values`` for many series, (series, rows), a step to a row."""
    found, steps = np.empty_like(moves), np.ones(moves.shape[1])
    for place in range(len(moves)):
        values = _measure(np.abs(prices[place]), moves[place], steps)[0][1]
        for row in range(len(values)):
            found[place, row] = values[row]
    return found


def in_moves(changes: Floats, typical: Floats) -> Floats:
    """Put changes over 1..horizon steps, (rows, ..., horizon), on one scale, and clip them."""
    steps = np.sqrt(np.arange(1, changes.shape[-1] + 1))
    per_row = typical.reshape(-1, *[1] * (changes.ndim - 1))
    return np.clip(changes / (per_row * steps), -OUTLIER, OUTLIER)


def from_moves(scaled: Floats, typical: float) -> Floats:
    """Undo ``in_moves`` for one row, whose last axis is the step."""
    return scaled * typical * np.sqrt(np.arange(1, scaled.shape[-1] + 1))


def smooth(values: Floats, half_life: float, first: int = 0) -> Floats:
    """The exponentially weighted mean up to each place along the last axis, passing over NaN.

    Args:
        first: The first place for which it is wanted.
    """
    series = np.array(values, dtype=np.float64, order="C", ndmin=2)
    half_lives = np.full(len(series), half_life, float)
    means = _smooth(series, half_lives, np.ones(series.shape[1]), first)
    return means if np.ndim(values) > 1 else means[0]


@njit(cache=True, nogil=True, error_model="numpy")
def _smooth(series: Floats, half_lives: Floats, steps: Floats, first: int) -> Floats:
    """Smooth all of (series, rows) abreast, since each alone would wait on its own last sum."""
    count, rows = series.shape
    means = np.empty((count, max(rows - first, 0)))
    keeps, totals, weights = np.empty(count), np.zeros(count), np.zeros(count)
    for place in range(count):
        keeps[place] = 0.5 ** (1 / half_lives[place])
    for row in range(rows):
        for place in range(count):
            keep, total, weight = keeps[place], totals[place], weights[place]
            if steps[row] > 1 and weight > 1:  # However long the gap, the past counts as one case.
                mean, weight = total / weight, max(weight * keep ** (steps[row] - 1), 1.0)
                total = mean * weight
            if not np.isnan(series[place, row]):
                total, weight = keep * total + series[place, row], keep * weight + 1
            totals[place], weights[place] = total, weight
            if row >= first:
                means[place, row - first] = total / weight
    return means


@njit(cache=True, nogil=True, error_model="numpy")
def _paces(clock: Floats, horizon: int) -> Floats:
    """Give the root of each number of rows over the steps that they took: (horizon, rows)."""
    paces = np.full((horizon, len(clock)), np.nan)
    for step in range(1, horizon + 1):
        for row in range(len(clock) - step):
            taken = clock[row + step] - clock[row]
            if taken > 0:
                paces[step - 1, row] = 1.0 if taken == step else np.sqrt(step / taken)
    return paces


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(sizes: Floats, moves: Floats, steps: Floats) -> tuple[Floats, int]:
    """Give the fields of ``Returns``. The floor learns from capped figures, as the cap does."""
    found, settled = np.full((5, len(sizes)), np.nan), len(sizes)
    base, values, per_step, normal, clock = found[0], found[1], found[2], found[3], found[4]
    latest = np.zeros(_LATEST)
    returns = changes = levels = weight = peak = floor = now = waited = 0.0
    mean, before, seen, capped = _TINY, _TINY, 0, -1
    for i in range(len(sizes)):
        waited += steps[i]
        if i == 0 or np.isnan(moves[i]):
            waited = 0.0
        elif abs(moves[i]) <= _ROUNDING * before:
            values[i] = 0.0
        else:
            # A series that has only ever been zero has no base but this first move's.
            before = before if before > _TINY else 10 * abs(moves[i])
            size = abs(moves[i]) / before
            if waited != 1:
                size /= np.sqrt(waited)
            latest[seen % _LATEST], seen = size, seen + 1
            settled = i if seen == SETTLING_ROWS else settled
            cap = CAP * mean if seen > SETTLING_ROWS else _FIRST_CAP
            if size > cap:
                # One wrong price makes two large moves. A third shows that the market has changed.
                undone = capped == i - 1 and abs(moves[i] + moves[i - 1]) < abs(moves[i]) / 10
                size, capped = mean if undone else min(size, max(cap, 2 * np.median(latest))), i
            per_step[i] = values[i] = math.copysign(size, moves[i])
            if waited != steps[i]:
                values[i] *= np.sqrt(waited / steps[i])
            returns, weight = _LONG_RUN * returns + size, _LONG_RUN * weight + 1
            usual = min(before, 4 * levels / (weight - 1)) if seen > 1 else before
            changes = _LONG_RUN * changes + size * usual
            levels = _LONG_RUN * levels + min(sizes[i], 4 * usual)
            mean = max(returns / weight, _TINY)
            # After a lasting collapse the old level must soon stop being the usual one.
            peak = max(0.8 * peak, sizes[i], 10 * abs(moves[i]))
            floor = min(max(levels / 4, 10 * changes) / weight, 2 * peak)
            now, waited = now + waited, 0.0
        if not np.isnan(sizes[i]):
            before = max(sizes[i], floor) or _TINY
        base[i], normal[i], clock[i] = before, mean, now
    return found, settled
