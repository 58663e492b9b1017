"""The wholesale cost behind a price that follows others, from its drivers' own bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from crudecast.arrays import Bools, Dates, Floats, Ints
from crudecast.features.returns import OUTLIER, Returns, smooth, typical_move
from crudecast.learners.ridge import robust_ridge
from crudecast.market.history import History

YEAR = 365.25
_HALF_LIVES = np.array([0.125, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])
"""The speeds of pass-through that are tried, in days."""
_STALE_DAYS = 10
_MOST_DRIVERS = 4
_SAME_BARS = 0.6
"""A driver with five bars a week keeps up with a target that has seven."""
_HURDLE = 6.0
"""The squared t statistic that a lone driver needs. Each of n drivers needs 2 ln n more."""


class Trail(NamedTuple):
    """Past moves as published by each of the target's rows, faded by age: (rows, half-lives).

    A move of ``m``, ``a`` days old, counts ``m / 2 ** (a / half_life)``: the part that a price
    which follows at that speed has yet to take up. An infinite half-life gives the moves' sum.

    Attributes:
        moves: The changes within a contract.
        rolls: The jumps from one contract to the next. Where the size of one is unknown, the whole
            of that day's change.
        current: For each row, whether the driver had begun and was still being published.
    """

    moves: Floats
    rolls: Floats
    current: Bools

    @classmethod
    def of(cls, driver: History, cutoffs: Dates, half_lives: Floats) -> "Trail":
        """Follow one driver from the first cutoff on, in its own unit."""
        first = driver.dates.searchsorted(cutoffs[0])
        close, moves = driver.close[first:], np.nan_to_num(driver.moves[first:])
        rolls = np.diff(close, prepend=close[:1]) - moves
        rolls[:1] = moves[:1] = 0
        usual = smooth(np.where(moves, np.abs(moves), np.nan), 250)
        moves = _spread_out(moves, OUTLIER * np.append(np.nan, usual[:-1]))

        now, published = _days(cutoffs), _days(driver.known[first:])
        known = published.searchsorted(now, side="right")
        silence = now - np.append(-np.inf, published)[known]
        current = silence <= max(_STALE_DAYS, 2 * YEAR / driver.calendar.bars_per_year)
        faded = _faded(moves, rolls, _days(driver.dates[first:]), now, known, half_lives)
        return cls(faded[0], faded[1], current)


@dataclass(frozen=True)
class Cost:
    """A weighted sum of drivers, in the target's unit, which the target follows with a lag.

    Attributes:
        drivers: Those that count, the most telling first. Empty if none does.
        rates: What a lasting rise of one in each adds to the target in the end.
        half_life: The days in which half of a move arrives.
    """

    drivers: Sequence[str] = ()
    rates: Sequence[float] = ()
    half_life: float = 0.0

    @classmethod
    def fit(cls, history: History, candidates: Sequence[str]) -> "Cost":
        """Fit a geometric distributed lag (Koyck, 1954), choosing drivers by forward selection.

        Drivers with slower bars than the target's, or that have stopped, are passed over.
        """
        trails = {
            name: Trail.of(driver, history.dates, np.append(_HALF_LIVES, np.inf))
            for name, driver in history.markets.items()
            if name in candidates
            and driver.calendar.bars_per_year >= _SAME_BARS * history.calendar.bars_per_year
        }
        names = [name for name, trail in trails.items() if trail.current[-1]]
        if not names:
            return cls()
        first = Returns.of(history).settled
        moves = np.nan_to_num(history.moves[first + 1 :])
        if np.count_nonzero(moves) <= 2 * _MOST_DRIVERS:
            return cls()
        # An outlier's whole row is scaled down, since clipping one side would bias the rates.
        scale = np.maximum(typical_move(history)[first:-1], np.abs(moves) / OUTLIER)
        faded = np.stack([trails[name].moves[first:] for name in names], axis=2)
        arrived = np.diff(faded[:, -1:] - faded[:, :-1], axis=0) / scale[:, None, None]
        size = np.sqrt(np.mean(arrived**2, axis=0))
        x = np.clip(arrived / np.where(size > 0, size, np.inf), -OUTLIER, OUTLIER)
        y = moves / scale

        selections = [_select(x[:, speed], y) for speed in range(len(_HALF_LIVES))]
        speed = int(np.argmax([gain for gain, _ in selections]))
        if not (chosen := selections[speed][1]):
            return cls()
        rates = robust_ridge(x[:, speed, chosen], y) / size[speed, chosen]
        drivers = tuple(names[each] for each in chosen)
        return cls(drivers, tuple(rates.tolist()), float(_HALF_LIVES[speed]))

    def trail(self, history: History, half_lives: Floats) -> Trail:
        """Follow the cost. It is NaN without the first driver; a lesser one just stands still."""
        trails = [Trail.of(history.markets[n], history.dates, half_lives) for n in self.drivers]
        current = trails[0].current
        moves, rolls = (
            np.where(current[:, None], np.stack(parts, axis=2) @ np.array(self.rates), np.nan)
            for parts in ([each.moves for each in trails], [each.rolls for each in trails])
        )
        return Trail(moves, rolls, current)


def _select(x: Floats, y: Floats) -> tuple[float, list[int]]:
    """Add columns while each clears the hurdle. Give their penalised gain in deviance too."""
    hurdle, gain = _HURDLE + 2 * np.log(x.shape[1]), 0.0
    chosen: list[int] = []
    while len(chosen) < _MOST_DRIVERS:
        # The small addition rules out a column that only repeats those already chosen.
        squares = (x**2).sum(axis=0) + 1e-6 * len(y)
        explained = (y @ x) ** 2 / squares / (y @ y)
        best = int(explained.argmax())
        step = -len(y) * np.log1p(-explained[best]) - hurdle
        if step <= 0:
            break
        gain, column = gain + step, x[:, best] / np.sqrt(squares[best])
        x, y = x - np.outer(column, column @ x), y - column * (column @ y)
        x[:, best] = 0
        chosen.append(best)
    return gain, chosen


def _days(dates: Dates) -> Floats:
    return dates.astype("M8[s]").astype(np.int64) / 86_400


@njit(cache=True, nogil=True)
def _spread_out(moves: Floats, limits: Floats) -> Floats:
    """Put off what exceeds a day's limit, so that a spike cancels and a lasting jump arrives."""
    taken, owed = np.zeros_like(moves), 0.0
    for i in range(len(moves)):
        due = owed + moves[i]
        taken[i] = np.sign(due) * limits[i] if abs(due) > limits[i] else due
        owed = due - taken[i]
    return taken


@njit(cache=True, nogil=True)
def _faded(
    moves: Floats, rolls: Floats, days: Floats, now: Floats, known: Ints, half_lives: Floats
) -> Floats:
    """Give (moves and rolls, rows, half-lives), from the first ``known`` days at each row."""
    faded = np.zeros((2, len(now), len(half_lives)))
    for column, half_life in enumerate(half_lives):
        move, roll, day, daily = 0.0, 0.0, 0, 0.5 ** (1 / half_life)
        for row in range(len(now)):
            while day < known[row]:
                gap = days[day] - days[max(day - 1, 0)]
                keep = daily if gap == 1 else np.exp2(-gap / half_life)
                move, roll, day = keep * move + moves[day], keep * roll + rolls[day], day + 1
            if day:
                # On average a day's move is half a day old by its close.
                keep = np.exp2(-(now[row] - days[day - 1] + 0.5) / half_life)
                faded[0, row, column], faded[1, row, column] = keep * move, keep * roll
    return faded
