"""Regressions on the last few values of the target and of each driver."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.settings import setting
from crudecast.features.returns import MEMORY, OUTLIER, Returns, smooth, typical_move
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

_FEWEST_EXAMPLES = 40
TARGET = "{target}"
"""Stands for the series' name in the names of inputs, since a fit never depends on that name."""


def recent_changes(
    history: History, lags: int, own: bool = True, spanning: bool = False
) -> dict[str, Floats]:
    """The last returns of the target and of each driver, over the target's typical return.

    Args:
        spanning: Keep a driver's return over its missing bars. Beside ``gaps`` it only misleads,
            since the target may already have followed part of it.
    """
    returns = Returns.of(history)
    series = {name: _returns(values, spanning) for name, values in history.drivers.items()}
    series = {TARGET: returns.values} | series if own else series
    typical = returns.typical()
    return {name: values / typical for name, values in _with_lags(series, lags).items()}


def gaps(history: History, half_life: float) -> dict[str, Floats]:
    """How far each driver has lately run ahead of the target, in typical returns."""
    if not history.drivers:
        return {}
    returns = Returns.of(history)
    own, typical, found = np.nancumsum(returns.values), returns.typical(), {}
    for name, values in history.drivers.items():
        ahead = np.nancumsum(_returns(values, spanning=True)) - own
        ahead[np.isnan(values)] = np.nan
        found[f"gap to {name}"] = (ahead - smooth(ahead, half_life)) / typical
    return found


def account_for_drivers(state: State, history: History, used: list[str]) -> None:
    """Record the drivers whose newest value is among the inputs used, and note the others."""
    state.facts["drivers"] = [name for name in history.drivers if _lag_name(name, 0) in used]
    state.notes += [
        f"the driver {name} is left out, since it is constant or has too few values"
        for name in history.drivers
        if name not in state.facts["drivers"]
    ]


def _lag_name(name: str, lag: int) -> str:
    return f"{name} (lag {lag + 1})"


def _returns(values: Floats, spanning: bool) -> Floats:
    before = carried(values[:-1]) if spanning else values[:-1]
    return Returns.from_moves(values, values - np.append(np.nan, before)).values


def _with_lags(series: dict[str, Floats], lags: int) -> dict[str, Floats]:
    return {
        _lag_name(name, lag): np.append(np.full(lag, np.nan), values[: len(values) - lag])
        for name, values in series.items()
        for lag in range(lags)
    }


@dataclass(frozen=True, kw_only=True)
class Lagged(Model):
    """A learner on a sliding window of lagged inputs, with one target for each step.

    On changes, step h learns the one-bar change h bars on, and the forecast adds these up, so
    that targets never overlap and a learner that finds nothing forecasts no change.
    """

    refit: Schedule = refit_setting("month")
    lags: int = setting(2, "past values of each series used as inputs", 1, 20)
    window: int = setting(300, "training rows", _FEWEST_EXAMPLES, 5000)
    target: str = setting("changes", "what it learns", choices=("changes", "levels"))
    steps: int = setting(0, "steps learnt, later ones holding the last; 0 for all", 0)

    def learn(self, x: Floats, y: Floats, seed: int) -> State:
        """Fit standardised inputs, (rows, inputs), to targets, (rows, steps)."""
        raise NotImplementedError

    def apply(self, state: State, x: Floats) -> Floats:
        """Map one row of inputs, (1, inputs), to each step's target."""
        raise NotImplementedError

    def inputs(self, history: History) -> dict[str, Floats]:
        """Name and compute the inputs for every row."""
        if self.target == "changes":
            return recent_changes(history, self.lags, spanning=True)
        return _with_lags({TARGET: history.held} | history.drivers, self.lags)

    def reach(self, job: Job) -> Reach:
        steps = self._steps(job)
        return Reach(_FEWEST_EXAMPLES + self.lags + steps, prices=self.window + steps + MEMORY)

    def fit(self, history: History, job: Job) -> State:
        names, x, y = self.examples(history, job)
        standardiser = Standardiser.fit(x)
        used = [name for name, usable in zip(names, standardiser.usable, strict=True) if usable]
        state = self.learn(self.standard(standardiser, x), y, job.seed) if used else State()
        state.arrays |= vars(standardiser)
        state.facts["inputs"] = used
        account_for_drivers(state, history, used)
        return state

    def predict(self, state: State, history: History, job: Job) -> Floats:
        # An estimated price already holds the drivers' moves, which must not be followed twice.
        if not state.facts["inputs"] or history.estimated[-1]:
            return np.full(job.horizon, history.close[-1])
        recent = history.tail(MEMORY)
        x = np.array([[values[-1] for values in self.inputs(recent).values()]])
        y = self.apply(state, self.standard(Standardiser.from_arrays(state.arrays), x))
        if self.target == "changes":
            y = history.close[-1] + y.cumsum() * typical_move(recent)[-1]
        return np.pad(y, (0, job.horizon - len(y)), mode="edge")

    def examples(self, history: History, job: Job) -> tuple[list[str], Floats, Floats]:
        """The inputs' names, and the newest window of inputs and targets that is wholly known."""
        steps, inputs = self._steps(job), self.inputs(history)
        y = history.outcomes(steps)
        if self.target == "changes":
            y = np.diff(y, prepend=0) / typical_move(history)[:, None]
            y = np.clip(y, -OUTLIER, OUTLIER)
        else:
            y += history.held[:, None]
        rows = slice(max(len(history) - steps - self.window, self.lags), -steps)
        return list(inputs), np.column_stack(list(inputs.values()))[rows], y[rows]

    def standard(self, standardiser: Standardiser, x: Floats) -> Floats:
        """Standardise inputs. Levels wander out of their old range, so they are not clipped."""
        return standardiser(x, OUTLIER if self.target == "changes" else np.inf)

    def _steps(self, job: Job) -> int:
        return min(self.steps or job.horizon, job.horizon)
