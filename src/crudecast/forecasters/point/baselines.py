"""The second paper's rivals."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.settings import setting
from crudecast.forecasters.point.lagged import Lagged
from crudecast.learners.scaling import standardise
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Grnn(Lagged):
    """General regression neural network: an average of similar past days."""

    spread: float = setting(1.0, "the distance at which a day's weight halves", 1e-3, 1e3)

    def learn(self, x: Floats, y: Floats, seed: int) -> State:
        return State({"x": x, "y": y})

    def apply(self, state: State, x: Floats) -> Floats:
        distances = ((state.arrays["x"] - x) ** 2).sum(axis=1)
        weights = np.exp2((distances.min() - distances) / self.spread**2)
        return weights @ state.arrays["y"] / weights.sum()


@dataclass(frozen=True, kw_only=True)
class Ffnn(Lagged):
    """Feed-forward network with one hidden layer of tanh units."""

    units: int = setting(5, "hidden units", 1, 1024)
    ridge: float = setting(30.0, "ridge penalty", 0, 1e6)
    epochs: int = setting(200, "most L-BFGS iterations", 1, 100_000)

    def learn(self, x: Floats, y: Floats, seed: int) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        standard, centre, scale = standardise(y)
        network = MLPRegressor(
            hidden_layer_sizes=(self.units,),
            activation="tanh",
            solver="lbfgs",
            alpha=self.ridge,
            max_iter=self.epochs,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(x, standard.squeeze())  # Stopping at `epochs` is the intended limit.
        (hidden, output), (hidden_bias, bias) = network.coefs_, network.intercepts_
        layers = {"hidden": hidden, "hidden_bias": hidden_bias}
        return State(layers | {"output": output * scale, "bias": bias * scale + centre})

    def apply(self, state: State, x: Floats) -> Floats:
        w = state.arrays
        return np.tanh(x[0] @ w["hidden"] + w["hidden_bias"]) @ w["output"] + w["bias"]


@dataclass(frozen=True, kw_only=True)
class Arima(Model):
    """ARIMA(p, d, q) by maximum likelihood."""

    refit: Schedule = refit_setting("month")
    window: int = setting(300, "training rows", 40, 5000)
    p: int = setting(1, "autoregressive order", 0, 10)
    d: int = setting(1, "order of differencing", 0, 2)
    q: int = setting(1, "moving-average order", 0, 10)

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=40, prices=self.window)

    def fit(self, history: History, job: Job) -> State:
        moves = np.abs(np.diff(history.held)).mean()
        if moves == 0:
            raise ArithmeticError("the price never moved")
        state = State(facts={"origin": history.close[-1], "unit": moves})
        # Poor starting values only warn; a failure to converge is read from the result.
        with warnings.catch_warnings(action="ignore"):
            fitted = self._model(state, history).fit(cov_type="none")
        state.arrays["parameters"] = fitted.params
        if not fitted.mle_retvals["converged"]:
            state.notes.append("the likelihood's search stopped before it converged")
        return state

    def predict(self, state: State, history: History, job: Job) -> Floats:
        filtered = self._model(state, history).filter(state.arrays["parameters"], cov_type="none")
        return state.facts["origin"] + state.facts["unit"] * filtered.forecast(job.horizon)

    def _model(self, state: State, history: History) -> Any:
        with warnings.catch_warnings():  # statsmodels edits the warning filters as it loads.
            from statsmodels.tsa.arima.model import ARIMA

        prices = (history.tail(self.window).held - state.facts["origin"]) / state.facts["unit"]
        return ARIMA(prices, order=(self.p, self.d, self.q))
