"""The chance of a rise: the logistic direction paper's model, its rivals, and the base rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Probabilities, Reach, Schedule, refit_setting, setting
from crudecast.features.indicators import NAMES, WARM_UP, indicators_of
from crudecast.features.lags import driver_use, gaps, recent_changes
from crudecast.features.returns import MEMORY
from crudecast.forecasters.findings import InputWeights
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


class BaseRateFit(Fit):
    """The share of rises among the training rows."""

    base_rate: float


class RegressionFit(BaseRateFit):
    """The log-odds for one deviation of each input in use; with none, the base rate answers."""

    weights: dict[str, float]
    standardiser: Standardiser
    regression: LogisticFit | None = None


@dataclass(frozen=True, kw_only=True)
class Classifier(Model):
    """Gives the probability that the close ``horizon`` steps on is higher; unchanged is no rise.

    Attributes:
        same_day: Hindsight: the label is whether the row's own close rose, which its indicators
            already hold.
    """

    refit: Schedule = refit_setting("quarter")
    window: int = setting(2500, "training rows", _FEWEST_EXAMPLES, 20_000)
    same_day: bool = False

    gives = Probabilities

    def labels(self, history: History, horizon: int) -> Floats:
        """Give each row 1 for a rise, else 0; NaN until known, and across an unknown roll."""
        if self.same_day:
            return np.heaviside(history.moves, 0)
        unknown = np.pad(np.isnan(history.moves).cumsum(), (0, horizon), "edge")
        clear = unknown[horizon:] == unknown[:-horizon]
        return np.where(clear, np.heaviside(history.outcomes(horizon)[:, -1], 0), np.nan)

    def fit(self, history: History, job: Job) -> BaseRateFit:
        labels = self.labels(history, job.horizon)
        known = labels[np.isfinite(labels)][-self.window :]
        return BaseRateFit(base_rate=float(known.sum() + 0.5) / (len(known) + 1))

    def predict(self, fit: Any, history: History, job: Job) -> Probabilities:
        return Probabilities(np.array([fit.base_rate]))

    def stand_in(self, history: History, job: Job) -> Probabilities:
        return Probabilities(np.array([np.nan]))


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
    base rate.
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

    def fit(self, history: History, job: Job) -> RegressionFit:
        indicators = indicators_of(history)
        inputs = indicators | self._driven(history)
        y = self.labels(history, job.horizon)
        rows = np.flatnonzero(np.isfinite(y))
        rows = rows[rows >= WARM_UP][-max(self.window, self._fewest(job)) :]
        x, y = np.column_stack(list(inputs.values()))[rows], y[rows]
        standardiser = Standardiser.fit(x)
        used = [name for name, usable in zip(inputs, standardiser.usable, strict=True) if usable]
        fit = RegressionFit(
            base_rate=super().fit(history, job).base_rate,
            weights={},
            standardiser=standardiser,
            **driver_use(history, used),
        )
        if not used or y.all() or not y.any():
            fit.notes.append("its inputs or its labels never vary, so it gives the base rate")
            return fit

        x = standardiser(x)
        settings = self.solver(len(indicators.keys() & used), job.seed)
        strength = choose_strength(
            x, y, settings, folds=_FOLDS, embargo=job.horizon - 1, caution=self.caution
        )
        fit.regression = found = fit_logistic(x, y, strength, settings)
        if not found.converged:
            fit.notes.append("the fit did not converge, so its probabilities may be too extreme")
        fit.weights = {name: float(w) for name, w in zip(used, found.weights, strict=True) if w}
        return fit

    def predict(self, fit: RegressionFit, history: History, job: Job) -> Probabilities:
        if not (fit.weights and fit.regression) or history.estimated[-1]:
            return super().predict(fit, history, job)
        recent = history.tail(MEMORY)
        inputs = indicators_of(recent) | self._driven(recent)
        x = fit.standardiser(np.array([[values[-1] for values in inputs.values()]]))
        return Probabilities(fit.regression.probability(x))

    def explain(self, fit: RegressionFit, history: History, job: Job) -> list[InputWeights]:
        heaviest = sorted(fit.weights.items(), key=lambda pair: -abs(pair[1]))
        return [InputWeights(dict(heaviest), driven=not fit.weights.keys() <= set(NAMES))]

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
            epochs=self.epochs,
            projected=indicators,
            components=self.components,
            seed=seed,
        )


CLASSIFIERS: dict[str, Model] = {
    model.name: model
    for model in (Sparse(), *(Logistic(penalty=each) for each in _PENALTY_WORDS), BaseRate())
}
