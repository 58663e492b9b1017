"""The learners that a member can apply to its components."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import setting
from crudecast.features.returns import OUTLIER
from crudecast.learners import networks
from crudecast.learners.kelm import fit_kelm, predict_kelm


class Learner(Protocol):
    """One regression for each component, on inputs and targets of about unit size."""

    def fit(self, x: Floats, y: Floats, seed: int) -> dict[str, Any]:
        """Learn from (components, rows, lags) and (components, rows, horizon)."""

    def predict(self, fitted: dict[str, Any], x: Floats) -> Floats:
        """Map (components, 1, lags) to (components, 1, horizon)."""


@dataclass(frozen=True)
class Kelm:
    """Kernel extreme learning machine, which is Gaussian kernel ridge regression."""

    c: float = setting(0.02, "regularisation coefficient; less shrinks more", 1e-6, 1e6)
    width: float = setting(1.0, "kernel width, on inputs within [-1, 1]", 1e-3, 1e6)

    def fit(self, x: Floats, y: Floats, seed: int) -> dict[str, Any]:
        x = x / OUTLIER
        weights = [fit_kelm(*each, c=self.c, width=self.width) for each in zip(x, y, strict=True)]
        return {"inputs": x, "weights": np.array(weights)}

    def predict(self, fitted: dict[str, Any], x: Floats) -> Floats:
        return predict_kelm(fitted["inputs"], fitted["weights"], x / OUTLIER, width=self.width)


@dataclass(frozen=True)
class Regressor:
    """Any scikit-learn regressor, cloned for each component and step."""

    estimator: Any = field(hash=False)

    @property
    def name(self) -> str:
        """What models built on it are called."""
        return type(self.estimator).__name__.lower()

    def fit(self, x: Floats, y: Floats, seed: int) -> dict[str, Any]:
        from sklearn.base import clone
        from sklearn.multioutput import MultiOutputRegressor

        template = clone(self.estimator)
        unseeded = [
            k for k, v in template.get_params().items() if k.endswith("random_state") and v is None
        ]
        template.set_params(**dict.fromkeys(unseeded, seed))
        pairs = zip(x, y, strict=True)
        return {"estimators": [MultiOutputRegressor(template).fit(*pair) for pair in pairs]}

    def predict(self, fitted: dict[str, Any], x: Floats) -> Floats:
        pairs = zip(fitted["estimators"], x, strict=True)
        return np.array([estimator.predict(row) for estimator, row in pairs])


@dataclass(frozen=True)
class _Network:
    units: int = setting(8, "hidden units, or channels", 1, 1024)
    epochs: int = setting(40, "passes over the training rows", 1, 100_000)
    rate: float = setting(0.02, "Adam's learning rate", 1e-6, 1)
    decay: float = setting(0.01, "weight decay", 0, 10)

    @property
    def _kind(self) -> str:
        return type(self).__name__.lower()

    def fit(self, x: Floats, y: Floats, seed: int) -> dict[str, Any]:
        from crudecast.learners.training import train

        components, _, lags = x.shape
        start = networks.initial_weights(self._kind, components, lags, self.units, y.shape[2], seed)
        return train(self._kind, start, x, y, self.epochs, self.rate, self.decay)

    def predict(self, fitted: dict[str, Any], x: Floats) -> Floats:
        return networks.forward(self._kind, fitted, x.astype(np.float32))


@dataclass(frozen=True)
class Lstm(_Network):
    """Long short-term memory network."""


@dataclass(frozen=True)
class Gru(_Network):
    """Gated recurrent unit network."""


@dataclass(frozen=True)
class Cnn(_Network):
    """Two one-dimensional convolutions."""

    decay: float = setting(0.05, "weight decay", 0, 10)
