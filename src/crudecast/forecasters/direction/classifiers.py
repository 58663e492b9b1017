"""The chance of a rise: the logistic direction paper's model, its rivals, and the base rate."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.settings import setting
from crudecast.features.indicators import WARM_UP, indicator_inputs
from crudecast.features.returns import MEMORY
from crudecast.forecasters.point.lagged import account_for_drivers, gaps, recent_changes
from crudecast.learners.logistic import LogisticFit, LogisticSettings, choose_strength, fit_logistic
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

BASE_RATE = "base-rate"

_FEWEST_EXAMPLES = 60
_FOLDS = 4
_LEAST_IN_A_FOLD = 5
_GAP_HALF_LIFE = 1.0
_PENALTY_WORDS = {
    "none": "no penalty",
    "ridge": "a ridge penalty",
    "lasso": "a lasso penalty",
    "elastic-net": "an elastic net penalty",
    "mcp": "a minimax concave penalty",
}


def indicators_of(history: History) -> dict[str, Floats]:
    """The indicators that a history's columns allow, with known rolls taken out of its bars."""
    columns, rolled = history.columns, history.held - history.close
    if not {"high", "low"} <= columns.keys():
        return indicator_inputs(history.held)
    high, low = columns["high"] + rolled, columns["low"] + rolled
    return indicator_inputs(history.held, high, low, columns.get("volume"))


@dataclass(frozen=True, kw_only=True)
class Classifier(Model):
    """Gives the probability that the close ``horizon`` steps on is higher; unchanged is no rise.

    That one probability fills the whole row.

    Attributes:
        same_day: Hindsight: the label is whether the row's own close rose, which its indicators
            already hold.
    """

    refit: Schedule = refit_setting("quarter")
    window: int = setting(2500, "training rows", _FEWEST_EXAMPLES, 20_000)
    same_day: bool = False

    def labels(self, history: History, horizon: int) -> Floats:
        """Give each row 1 for a rise, else 0, and NaN until that is known."""
        if self.same_day:
            return np.heaviside(np.diff(history.held, prepend=np.nan), 0)
        return np.heaviside(history.outcomes(horizon)[:, -1], 0)

    def fit(self, history: History, job: Job) -> State:
        labels = self.labels(history, job.horizon)
        known = labels[np.isfinite(labels)][-self.window :]
        return State(facts={"base rate": float(known.sum() + 0.5) / (len(known) + 1)})

    def predict(self, state: State, history: History, job: Job) -> Floats:
        return np.full(job.horizon, state.facts["base rate"])


@dataclass(frozen=True, kw_only=True)
class BaseRate(Classifier):
    """The share of past closes that were followed by a rise."""

    @property
    def name(self) -> str:
        return BASE_RATE

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=job.horizon + 1, prices=self.window + job.horizon)


@dataclass(frozen=True, kw_only=True)
class Logistic(Classifier):
    """Logistic regression on the indicators and the drivers' recent changes.

    Where forward validation finds no penalty that beats the intercept alone, the model gives the
    base rate. A fit's ``weights`` fact holds the log-odds for one deviation of each input in use,
    and its ``indicators`` fact says which of those inputs are not the drivers'.
    """

    penalty: str = "none"
    lags: int = setting(2, "past changes of each driver used as inputs", 1, 20)
    caution: float = setting(2.0, "standard errors by which it must beat the base rate", 0, 10)

    @property
    def name(self) -> str:
        return "logistic" if self.penalty == "none" else f"{self.penalty}-logistic"

    @property
    def description(self) -> str:
        return f"Logistic regression on indicators and drivers, with {_PENALTY_WORDS[self.penalty]}"

    def reach(self, job: Job) -> Reach:
        fewest = self._fewest(job)
        return Reach(
            WARM_UP + fewest + job.horizon, max(self.window, fewest) + job.horizon + MEMORY
        )

    def solver(self, indicators: int, seed: int) -> LogisticSettings:
        """Say how to fit inputs of which the first ``indicators`` are indicators."""
        return LogisticSettings(penalty=self.penalty)

    def fit(self, history: History, job: Job) -> State:
        state = super().fit(history, job)
        indicators = indicators_of(history)
        inputs = indicators | self._driven(history)
        y = self.labels(history, job.horizon)
        rows = np.flatnonzero(np.isfinite(y))
        rows = rows[rows >= WARM_UP][-max(self.window, self._fewest(job)) :]
        x, y = np.column_stack(list(inputs.values()))[rows], y[rows]
        standardiser = Standardiser.fit(x)
        used = [name for name, usable in zip(inputs, standardiser.usable, strict=True) if usable]
        state.facts |= {"weights": {}, "indicators": list(indicators)}
        account_for_drivers(state, history, used)
        if not used or y.all() or not y.any():
            state.notes.append("its inputs or its labels never vary, so it gives the base rate")
            return state

        x = standardiser(x)
        settings = self.solver(len(indicators.keys() & used), job.seed)
        strength = choose_strength(
            x, y, settings, folds=_FOLDS, embargo=job.horizon - 1, caution=self.caution
        )
        fit = fit_logistic(x, y, strength, settings)
        if not fit.converged:
            state.notes.append("the fit did not converge, so its probabilities may be too extreme")
        state.facts["weights"] = {n: float(w) for n, w in zip(used, fit.weights, strict=True) if w}
        # Both have a scale, so the fit's arrays take a prefix.
        state.arrays = vars(standardiser) | {f"fit {k}": v for k, v in fit.to_arrays().items()}
        return state

    def predict(self, state: State, history: History, job: Job) -> Floats:
        if not state.facts["weights"] or history.estimated[-1]:
            return super().predict(state, history, job)
        recent = history.tail(MEMORY)
        inputs = indicators_of(recent) | self._driven(recent)
        standardiser, fit = state.revive(_revive)
        x = standardiser(np.array([[values[-1] for values in inputs.values()]]))
        return np.full(job.horizon, fit.probability(x)[0])

    def _driven(self, history: History) -> dict[str, Floats]:
        if not history.drivers:
            return {}
        return recent_changes(history, self.lags, own=False) | gaps(history, _GAP_HALF_LIFE)

    def _fewest(self, job: Job) -> int:
        """The examples that leave every fold a few rows once overlapping labels are dropped."""
        return max(_FEWEST_EXAMPLES, (_FOLDS + 1) * (_LEAST_IN_A_FOLD + job.horizon - 1))


@dataclass(frozen=True, kw_only=True)
class Sparse(Logistic):
    """The paper's model. Drivers bypass the projection, which would dilute them."""

    penalty: str = "lasso"
    components: int = setting(10, "random mixtures of the indicators", 1, 19)
    epochs: int = setting(50, "passes of stochastic proximal gradient", 1, 1000)

    @property
    def name(self) -> str:
        return "sparse-logistic"

    @property
    def description(self) -> str:
        return "Randomly projected indicators, then lasso-logistic by stochastic proximal gradient"

    def solver(self, indicators: int, seed: int) -> LogisticSettings:
        return LogisticSettings(
            penalty=self.penalty,
            method="stochastic",
            epochs=self.epochs,
            projected=indicators,
            components=self.components,
            seed=seed,
        )


def _revive(arrays: dict[str, np.ndarray]) -> tuple[Standardiser, LogisticFit]:
    fitted = {key[4:]: values for key, values in arrays.items() if key.startswith("fit ")}
    return Standardiser.from_arrays(arrays), LogisticFit.from_arrays(fitted)


CLASSIFIERS: dict[str, Model] = {
    model.name: model
    for model in (Sparse(), *(Logistic(penalty=each) for each in _PENALTY_WORDS), BaseRate())
}
