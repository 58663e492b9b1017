"""How large the next moves will be: a gamma regression on whatever the history holds."""

import re
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.features.returns import CAP, Returns, smooth
from crudecast.learners.scaling import standardise
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History, changes_ahead

# These three were chosen by pinball loss on WTI and Brent; docs/benchmarks.md says on which years.
TRAINING_ROWS = 8000
_HALF_LIFE = 1000
_RIDGE = 60.0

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
        implied = [name for name, v in history.drivers.items() if _is_implied(name, v, returns)]
        anchor, inputs = _inputs(history, returns, implied)
        first = min(returns.settled, len(history) - 1)
        standardiser = Standardiser.fit(inputs[first:])
        x = _with_intercept(standardiser(inputs[first:]))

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
        factors = np.exp(self.slopes.T @ _with_intercept(self.standardiser(inputs)).T).T
        steps = np.arange(1, factors.shape[1] + 1)
        return (returns.base[first:] * anchor)[:, None] * factors * np.sqrt(steps)


def _inputs(
    history: History, returns: Returns, implied: list[str], first: int = 0
) -> tuple[Floats, Floats]:
    """From row ``first`` on, a plain estimate of volatility, and (rows, inputs) to correct it."""
    sizes, least = returns.sizes(20, 2, 8, 30, 120)[:, first:], returns.normal[first:] / 20
    anchor, squares = sizes[0], returns.recent(returns.per_step**2, 3)[:, first:]
    levels = [sizes[1:], np.fmax(np.sqrt(squares), least)]
    if "high" in history.columns:
        ranges = returns.recent(_ranges(history, returns), 1, 4, 20)
        levels.append(np.maximum(ranges[:, first:], least))
    trend = returns.recent(returns.per_step, 10)[:, first:] / anchor
    inputs = [np.log(np.concatenate(levels) / anchor), np.log(sizes[:1]), trend]
    for name in implied:
        level = _log_positive(history.drivers[name])
        norms = [np.log(anchor), *(smooth(level, life)[first:] for life in (7, 120))]
        inputs.append(level[first:] - norms)
    return anchor, np.concatenate(inputs).T


def _ranges(history: History, returns: Returns) -> Floats:
    """Half of each bar's true range, which is about an absolute return; NaN without a bar."""
    if not {"high", "low"} <= history.columns.keys():
        return np.full(len(history), np.nan)
    high, low, held = history["high"][1:], history["low"][1:], history.held
    before = history.close[1:] - (held[1:] - held[:-1])
    halves = np.full(len(history), np.nan)
    halves[1:] = (np.maximum(high, before) - np.minimum(low, before)) / (2 * returns.base[:-1])
    halves[1:][~(high > low) | np.isnan(returns.per_step[1:])] = np.nan
    return np.minimum(halves / np.sqrt(history.steps), CAP * returns.normal)


def named_implied(name: str) -> bool:
    """Tell whether a driver's name says that it is an implied volatility."""
    return bool(_IMPLIED_NAME.search(name.replace("_", " ")))


def _is_implied(name: str, values: Floats, returns: Returns) -> bool:
    """Tell implied volatility by its name, or by foretelling the size of moves with t above 4."""
    if named_implied(name):
        return True
    anchor = returns.size(20)[:-1]
    next_move = np.minimum(np.abs(returns.per_step[1:]) / anchor, CAP)
    table = np.column_stack([np.log(anchor), _log_positive(values[:-1]), next_move])
    table = table[returns.settled :]
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < 250:
        return False
    z = standardise(table)[0]
    driver, move = (z[:, 1:] - z[:, :1] * (z[:, 0] @ z[:, 1:]) / len(z)).T
    return bool(driver @ move > 4 * np.sqrt(driver @ driver * np.mean(move**2)))


def _log_positive(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _with_intercept(x: Floats) -> Floats:
    return np.concatenate([np.ones((1, len(x))), x.T]).T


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
