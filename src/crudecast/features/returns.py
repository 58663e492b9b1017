"""Returns and their recent size, free of units and safe at zero and negative prices."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.market.history import History, changes_ahead

MEMORY = 500
"""Rows after which the running averages here have all but forgotten how they started."""

OUTLIER = 6.0
"""Where learners' inputs and targets are clipped, in typical moves."""

SETTLING_ROWS = 10
"""Rows before which those averages are too rough to learn from."""

CAP = 12.0
"""The largest return that estimation sees, in long-run mean absolute returns."""

_LONG_RUN = 0.5 ** (1 / 250)
_TINY = 2.0**-40
_ROUNDING = 1e-12
_LATEST = 5
_FIRST_CAP = 0.25
"""The cap until there is a long-run mean to set it by."""
_measured: WeakKeyDictionary[History, "Returns"] = WeakKeyDictionary()
"""One prediction asks for its history's returns many times over."""


@dataclass(frozen=True, eq=False)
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
    """

    base: Floats
    values: Floats
    per_step: Floats
    normal: Floats
    clock: Floats
    steps: Floats

    def __post_init__(self) -> None:
        for shared in (self.base, self.values, self.per_step, self.normal, self.clock):
            shared.setflags(write=False)

    @classmethod
    def of(cls, history: History) -> "Returns":
        """Measure the target, with its rolls taken out."""
        if history not in _measured:
            steps = history.steps.copy()
            _measured[history] = cls(*_measure(np.abs(history.close), history.moves, steps), steps)
        return _measured[history]

    @classmethod
    def from_moves(cls, prices: Floats, moves: Floats) -> "Returns":
        """Measure any series, a step to a row; NaN prices and moves are passed over."""
        steps = np.ones(len(prices))
        return cls(*_measure(np.abs(prices), moves, steps), steps)

    @property
    def settled(self) -> int:
        """The first row that follows enough moves for their averages to be learnt from."""
        return int(np.isfinite(self.per_step).cumsum().searchsorted(SETTLING_ROWS))

    def paced(self, changes: Floats) -> Floats:
        """Rescale changes over 1..horizon rows, (newest rows, horizon), to as many steps.

        They are NaN where the price was stale throughout.
        """
        horizon = changes.shape[1]
        taken = changes_ahead(self.clock[len(self.clock) - len(changes) :], horizon)
        taken[taken <= 0] = np.nan
        return changes * np.sqrt(np.arange(1.0, horizon + 1) / taken)

    def size(self, half_life: float) -> Floats:
        """The recent mean absolute return of one step, never quite zero."""
        return self.sizes(half_life)[0]

    def sizes(self, *half_lives: float) -> Floats:
        """Give ``size`` for several memories: (half-lives, rows)."""
        return np.fmax(self.recent(np.abs(self.per_step), *half_lives), self.normal / 20)

    def recent(self, values: Floats, *half_lives: float) -> Floats:
        """As ``smooth``, with a row for each half-life; but the past also fades over a gap."""
        means = np.empty((len(half_lives), len(values)))
        means[:] = values
        return _smooth(means, np.array(half_lives, float), self.steps)

    def typical(self) -> Floats:
        """The absolute return to expect after each row: a blend of three memories."""
        return self._typical.copy()

    @cached_property
    def _typical(self) -> Floats:
        return np.cbrt(self.sizes(8, 30, 120).prod(axis=0))


def typical_move(history: History) -> Floats:
    """The absolute one-step change to expect after each row, in price units."""
    returns = Returns.of(history)
    return returns.base * returns.typical()


@njit(cache=True, nogil=True)
def returns_of(prices: Floats, moves: Floats) -> Floats:
    """Give ``Returns.values`` for many series, (series, rows), a step to a row."""
    found, steps = np.empty_like(moves), np.ones(moves.shape[1])
    for place in range(len(moves)):
        values = _measure(np.abs(prices[place]), moves[place], steps)[1]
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


def smooth(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean up to each place along the last axis, passing over NaN."""
    means = np.array(values, dtype=np.float64, order="C")
    series = np.atleast_2d(means)
    _smooth(series, np.full(len(series), half_life, float), np.ones(means.shape[-1]))
    return means


@njit(cache=True, nogil=True, error_model="numpy")
def _smooth(series: Floats, half_lives: Floats, steps: Floats) -> Floats:
    """Smooth each of (series, rows) in place."""
    for place in range(len(series)):
        values, keep = series[place], 0.5 ** (1 / half_lives[place])
        total, weight, mean = 0.0, 0.0, np.nan
        for i in range(len(values)):
            if steps[i] > 1 and weight > 1:  # However long the gap, the past counts as one case.
                weight = max(weight * keep ** (steps[i] - 1), 1.0)
                total = mean * weight
            if not np.isnan(values[i]):
                total, weight = keep * total + values[i], keep * weight + 1
                mean = total / weight
            values[i] = mean
    return series


@njit(cache=True, nogil=True)
def _measure(
    sizes: Floats, moves: Floats, steps: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Give the fields of ``Returns``. The floor learns from capped figures, as the cap does."""
    base, normal, clock = np.empty_like(sizes), np.empty_like(sizes), np.empty_like(sizes)
    values, per_step = np.full_like(sizes, np.nan), np.full_like(sizes, np.nan)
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
            size = abs(moves[i]) / before / np.sqrt(waited)
            latest[seen % _LATEST], seen = size, seen + 1
            cap = CAP * mean if seen > SETTLING_ROWS else _FIRST_CAP
            if size > cap:
                # One wrong price makes two large moves. A third shows that the market has changed.
                undone = capped == i - 1 and abs(moves[i] + moves[i - 1]) < abs(moves[i]) / 10
                size, capped = mean if undone else min(size, max(cap, 2 * np.median(latest))), i
            per_step[i] = np.sign(moves[i]) * size
            values[i] = per_step[i] * np.sqrt(waited / steps[i])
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
    return base, values, per_step, normal, clock
