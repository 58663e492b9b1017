"""How large the next moves will be: a gamma regression on whatever the history holds."""

import re
from dataclasses import dataclass

import numpy as np
from numba import njit

from crudecast.arrays import Floats
from crudecast.features.returns import CAP, LEAST, Returns, smooth
from crudecast.learners.scaling import standardise
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import DRIVER, History, changes_ahead

# These three were chosen by pinball loss on WTI and Brent; docs/benchmarks.md says on which years.
TRAINING_ROWS = 8000
_HALF_LIFE = 1000
_RIDGE = 60.0

_HALF_LIVES = (20, 2, 8, 30, 120, 3, 10, 1, 4, 20)
"""Of five mean absolute returns, a mean square, a signed mean, and three means of ranges."""
_SQUARES, _TREND = 5, 6

_IMPLIED_NAME = re.compile(r"ovx|vix|implied|volatility|\biv\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class VolatilityRegression:
    """A HAR-like regression of the mean absolute return over the next 1..horizon steps.

    A path's mean absolute return, helped by its ranges, is a far less noisy target than its one
    overall change. The log link keeps forecasts positive, and the ridge pulls a short history
    toward plain exponential smoothing.

    Attributes:
        implied: The drivers taken for implied volatility.
        slopes: (1 + inputs, horizon).
    """

    implied: list[str]
    standardiser: Standardiser
    slopes: Floats

    @classmethod
    def fit(cls, history: History, horizon: int) -> "VolatilityRegression":
        """Learn from every row whose following steps are known."""
        returns = Returns.of(history)
        implied = _implied(history.drivers, returns)
        anchor, inputs = _inputs(history, returns, implied)
        first = min(returns.settled, len(history) - 1)
        standardiser = Standardiser.fit(inputs[first:])
        x = np.insert(standardiser(inputs[first:]).T, 0, 1.0, axis=0).T

        daily, ranges = np.abs(returns.per_step), _ranges(history, returns)
        daily = np.where(np.isfinite(ranges), (daily + ranges) / 2, daily)
        ahead = changes_ahead(np.cumsum(np.where(np.isnan(daily), anchor, daily)), horizon)
        y = (ahead / np.arange(1, horizon + 1) / anchor[:, None])[first:]
        # A quiet spell followed by any move at all gives ratios that would swamp the rest.
        return cls(implied, standardiser, _gamma_regression(x, np.clip(y, 1e-3, CAP)))

    def expected_moves(self, history: History, first: int = 0) -> Floats:
        """The absolute change to expect 1..horizon steps after each row from ``first`` on."""
        returns = Returns.of(history)
        anchor, inputs = _inputs(history, returns, self.implied, first)
        factors = np.exp(self.slopes[1:].T @ self.standardiser(inputs).T + self.slopes[:1].T)
        steps = np.arange(1.0, len(factors) + 1)
        return (returns.base[first:] * anchor * factors).T * np.sqrt(steps)


def _inputs(
    history: History, returns: Returns, implied: list[str], first: int = 0
) -> tuple[Floats, Floats]:
    """From row ``first`` on, a plain estimate of volatility, and (rows, inputs) to correct it."""
    levels = [np.abs(returns.per_step)] * 5 + [returns.per_step**2, returns.per_step]
    levels += [_ranges(history, returns)] * 3 if "high" in history.columns else []
    means = returns.recent(levels, *_HALF_LIVES[: len(levels)], first=first)
    anchor, own = _relative(means, returns.normal[first:])
    inputs = [own]
    for name in implied:
        level = _log_positive(history[DRIVER + name])
        norms = [np.log(anchor), *(smooth(level, life, first) for life in (7, 120))]
        inputs.append(level[first:] - norms)
    return anchor, np.concatenate(inputs).T


@njit(cache=True, nogil=True, error_model="numpy")
def _relative(means: Floats, normal: Floats) -> tuple[Floats, Floats]:
    """Give the first of the ``_HALF_LIVES``' means, and each in terms of it, on a log scale."""
    anchor, inputs = np.empty(len(normal)), np.empty_like(means)
    for row in range(len(normal)):
        least = LEAST * normal[row]
        anchor[row] = np.fmax(means[0, row], least)
        inputs[0, row] = np.log(anchor[row])
        for place in range(1, len(means)):
            mean = np.sqrt(means[place, row]) if place == _SQUARES else means[place, row]
            if place == _TREND:
                inputs[place, row] = mean / anchor[row]
            else:  # Before the first move, returns have the least size and ranges have none.
                size = np.fmax(mean, least) if place < _TREND else np.maximum(mean, least)
                inputs[place, row] = np.log(size / anchor[row])
    return anchor, inputs


def _ranges(history: History, returns: Returns) -> Floats:
    """Half of each bar's true range, which is about an absolute return; NaN without a bar."""
    if not {"high", "low"} <= history.columns.keys():
        return np.full(len(history), np.nan)
    bars = history["high"], history["low"], history.close - history.moves
    return _half_ranges(*bars, returns.base, returns.per_step, returns.steps, returns.normal)


@njit(cache=True, nogil=True, error_model="numpy")
def _half_ranges(
    high: Floats,
    low: Floats,
    before: Floats,
    base: Floats,
    per_step: Floats,
    steps: Floats,
    normal: Floats,
) -> Floats:
    halves = np.full(len(high), np.nan)
    for row in range(1, len(high)):
        if high[row] > low[row] and not np.isnan(per_step[row]):
            half = (max(high[row], before[row]) - min(low[row], before[row])) / (2 * base[row - 1])
            halves[row] = min(half / np.sqrt(steps[row]), CAP * normal[row])
    return halves


def named_implied(name: str) -> bool:
    """Tell whether a driver's name says that it is an implied volatility."""
    return bool(_IMPLIED_NAME.search(name.replace("_", " ")))


def _implied(drivers: dict[str, Floats], returns: Returns) -> list[str]:
    """Tell implied volatility by its name, or by foretelling the size of moves."""
    if all(map(named_implied, drivers)):
        return list(drivers)
    rows = slice(returns.settled, -1)
    anchor = returns.size(20)[rows]
    next_move = np.minimum(np.abs(returns.per_step[returns.settled + 1 :]) / anchor, CAP)
    known = np.log(anchor), next_move
    return [
        name
        for name, values in drivers.items()
        if named_implied(name) or _foretells(_log_positive(values[rows]), *known)
    ]


def _foretells(driver: Floats, anchor: Floats, move: Floats) -> bool:
    """Tell whether the driver's t, beside the anchor in a regression of the move, is above 4."""
    table = np.array([anchor, driver, move])
    table = table.compress(np.isfinite(table).all(axis=0), axis=1)
    if table.shape[1] < 250:
        return False
    z = standardise(table.T)[0].T
    driver, move = z[1:] - np.outer(z[1:] @ z[0] / len(z[0]), z[0])
    return bool(driver @ move > 4 * np.sqrt(driver @ driver * np.mean(move**2)))


def _log_positive(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _gamma_regression(x: Floats, y: Floats) -> Floats:
    """Fisher scoring for all columns of ``y`` at once, favouring new rows and skipping NaN."""
    penalty = np.append(0.0, np.full(x.shape[1] - 1, _RIDGE))[:, None]
    recency = 0.5 ** (np.arange(len(x))[::-1] / _HALF_LIFE)
    weighted = x.T * recency / recency.mean()
    inverse = np.linalg.inv(weighted @ x + np.diagflat(penalty))
    slopes = np.zeros((x.shape[1], y.shape[1]))
    known = np.isfinite(y)
    # One case of a ratio of one stands in for a step that no row has reached.
    slopes[0] = np.log((np.nansum(y, axis=0) + 1) / (known.sum(axis=0) + 1))
    y, counted = np.where(known, y, 0).T.copy(), weighted @ known
    for _ in range(10):
        ratios = np.exp(-slopes.T @ x.T)
        ratios *= y
        slopes += np.clip(inverse @ (weighted @ ratios.T - counted - penalty * slopes), -0.5, 0.5)
    return slopes
