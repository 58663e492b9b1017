"""The second paper's rivals."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule, refit_setting, setting
from crudecast.forecasters.point.lagged import Lagged
from crudecast.learners.scaling import standardise
from crudecast.market.history import History


@dataclass(frozen=True, kw_only=True)
class Grnn(Lagged):
    """General regression neural network: an average of similar past days."""

    spread: float = setting(1.0, "the distance at which a day's weight halves", 1e-3, 1e3)

    def learn(self, x: Floats, y: Floats, seed: int) -> tuple[Floats, Floats]:
        return x, y

    def apply(self, learnt: tuple[Floats, Floats], x: Floats) -> Floats:
        inputs, targets = learnt
        distances = ((inputs - x) ** 2).sum(axis=1)
        weights = np.exp2((distances.min() - distances) / self.spread**2)
        return weights @ targets / weights.sum()


@dataclass(frozen=True, kw_only=True)
class Ffnn(Lagged):
    """Feed-forward network with one hidden layer of tanh units."""

    units: int = setting(5, "hidden units", 1, 1024)
    ridge: float = setting(30.0, "ridge penalty", 0, 1e6)
    epochs: int = setting(200, "most L-BFGS iterations", 1, 100_000)

    def learn(self, x: Floats, y: Floats, seed: int) -> tuple[Floats, ...]:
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
        return hidden, hidden_bias, output * scale, bias * scale + centre

    def apply(self, learnt: tuple[Floats, ...], x: Floats) -> Floats:
        hidden, hidden_bias, output, bias = learnt
        return np.tanh(x[0] @ hidden + hidden_bias) @ output + bias


class ArimaFit(Fit):
    """The ``parameters`` for prices measured from ``origin`` in mean absolute moves, ``unit``."""

    origin: float
    unit: float
    parameters: Floats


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

    def fit(self, history: History, job: Job) -> ArimaFit:
        moves = np.abs(np.diff(history.held)).mean()
        if moves == 0:
            raise ArithmeticError("the price never moved")
        # Poor starting values only warn; a failure to converge is read from the result.
        with warnings.catch_warnings(action="ignore"):
            found = self._model(history, history.close[-1], moves).fit(cov_type="none")
        fit = ArimaFit(origin=history.close[-1], unit=moves, parameters=found.params)
        if not found.mle_retvals["converged"]:
            fit.notes.append("the likelihood's search stopped before it converged")
        return fit

    def predict(self, fit: ArimaFit, history: History, job: Job) -> Point:
        filtered = self._model(history, fit.origin, fit.unit).filter(
            fit.parameters, cov_type="none"
        )
        return Point(fit.origin + fit.unit * filtered.forecast(job.horizon))

    def _model(self, history: History, origin: float, unit: float) -> Any:
        with warnings.catch_warnings():  # statsmodels edits the warning filters as it loads.
            from statsmodels.tsa.arima.model import ARIMA

        prices = (history.tail(self.window).held - origin) / unit
        return ARIMA(prices, order=(self.p, self.d, self.q))
