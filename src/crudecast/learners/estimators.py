"""The kernel learners as scikit-learn regressors, for use apart from any time series."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from crudecast.arrays import Floats
from crudecast.learners.hierarchy import HierarchySettings, choose_penalty, fit_hierarchy
from crudecast.learners.kelm import fit_kelm, predict_kelm


@dataclass(eq=False, repr=False)
class KELMRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """The kernel extreme learning machine: kernel ridge regression on the target less its mean.

    It takes inputs as they come, so put a scaler before it.

    Args:
        c: The inverse of the ridge penalty.
        width: The kernel is exp(-|x - z|^2 / width).

    Attributes:
        X_fit_: The training inputs.
        dual_coef_: The weight of each training row.
        intercept_: The mean of the training targets.

    Examples:
        >>> x = np.linspace(-2, 2, 40)[:, None]
        >>> KELMRegressor(c=100).fit(x, x[:, 0] ** 2).predict([[1.0]]).round(1)
        array([1.])
    """

    c: float = 2.0
    width: float = 4.0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to inputs shaped (rows, inputs) and targets shaped (rows,) or (rows, outputs)."""
        self.X_fit_, targets = validate_data(
            self, X, y, dtype=np.float64, copy=True, multi_output=True, y_numeric=True
        )
        self.intercept_ = np.mean(targets, axis=0, dtype=float)
        self.dual_coef_ = fit_kelm(
            self.X_fit_, targets - self.intercept_, c=self.c, width=self.width
        )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict for inputs shaped (rows, inputs)."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, reset=False)
        return self.intercept_ + predict_kelm(self.X_fit_, self.dual_coef_, x, width=self.width)


@dataclass(eq=False, repr=False)
class HierarchicalKernelRegressor(RegressorMixin, BaseEstimator):
    """Bach's hierarchical kernel learning, which selects inputs and their interactions.

    It standardises the inputs and the target itself. A fit that the duality gap does not certify
    gives a ``ConvergenceWarning``.

    Args:
        penalty: The weight of the squared norm. ``None`` chooses it on the last fifth of the rows.
            The other arguments are those of ``HierarchySettings``.

    Attributes:
        hierarchy_: The ``HierarchyFit``, with its penalty, objective and gap.
        importances_: Maps each selected tuple of columns to its importance, the greatest first.

    Examples:
        >>> x = np.random.default_rng(0).normal(size=(60, 3))
        >>> model = HierarchicalKernelRegressor(0.01).fit(x, 2 * x[:, 1])
        >>> next(iter(model.importances_))
        (1,)
    """

    penalty: float | None = None
    _: KW_ONLY
    kernel: str = HierarchySettings.kernel
    bandwidth: float = HierarchySettings.bandwidth
    depth_cost: float = HierarchySettings.depth_cost
    root_cost: float = HierarchySettings.root_cost
    degree: int = HierarchySettings.degree
    tolerance: float = HierarchySettings.tolerance
    max_nodes: int = HierarchySettings.max_nodes

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to inputs shaped (rows, inputs) and targets shaped (rows,)."""
        x, targets = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        targets = targets.astype(float)
        settings = HierarchySettings(
            **{field.name: getattr(self, field.name) for field in fields(HierarchySettings)}
        )
        penalty, start = self.penalty, None
        if penalty is None:
            start = choose_penalty(x, targets, settings)
            penalty = start.penalty
        self.hierarchy_ = fit_hierarchy(x, targets, penalty, settings, start=start)
        self.importances_ = self.hierarchy_.selected()
        if not self.hierarchy_.certified:
            warnings.warn(
                f"The search ended at {len(self.hierarchy_.nodes)} nodes with a duality gap of "
                f"{self.hierarchy_.gap:.2g}. Raise penalty, max_nodes or tolerance to certify it.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict for inputs shaped (rows, inputs)."""
        check_is_fitted(self)
        return self.hierarchy_.predict(validate_data(self, X, dtype=np.float64, reset=False))
