"""The textbook's volatility models, as rivals for our bands. Both are centred on no-change."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Quantiles, Reach, Schedule, refit_setting, setting
from crudecast.engine.forecasts import GRID, Scenarios
from crudecast.features.returns import MEMORY, Returns, smooth
from crudecast.market.history import History

RISKMETRICS_DECAY = 0.94
_FEWEST_RETURNS = 100
_SEED_RETURNS = 75


@dataclass(frozen=True, kw_only=True)
class Ewma(Model):
    """RiskMetrics: normal bands, from an exponentially weighted mean of squared returns."""

    refit: Schedule = "year"
    forgetting: float = setting(
        RISKMETRICS_DECAY, "the weight that yesterday's variance keeps", 0.5, 0.995
    )

    gives = Quantiles

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=60, prices=2 * MEMORY)

    def deviations(self, history: History) -> Floats:
        """Give the standard deviation of the change after each row, in price units."""
        returns, base = _returns(history)
        variance = smooth(np.append(np.nan, returns**2), np.log(0.5) / np.log(self.forgetting))
        return base * np.sqrt(variance)

    def predict(self, fit: Fit, history: History, job: Job) -> Quantiles:
        sizes = self.deviations(history)[-1] * np.sqrt(np.arange(1, job.horizon + 1))
        return Quantiles(history.close[-1] + np.outer(sizes, ndtri(GRID)))


class GarchFit(Fit):
    """``omega, alpha, gamma, beta``, for returns measured in ``unit``."""

    parameters: Floats
    unit: float


@dataclass(frozen=True, kw_only=True)
class Garch(Model):
    """GJR-GARCH(1,1) with Student's t, fitted by arch; bands by filtered historical simulation."""

    refit: Schedule = refit_setting("month")
    window: int = setting(2000, "returns that it is fitted to", _FEWEST_RETURNS, 10_000)
    draws: int = setting(4000, "simulated paths", 1000, 100_000)

    gives = Quantiles

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=_FEWEST_RETURNS + 1, prices=self.window + 1)

    def fit(self, history: History, job: Job) -> GarchFit:
        returns = np.nan_to_num(_returns(history)[0])
        if not (unit := float(returns.std())):
            raise ArithmeticError("the price never moved")
        with warnings.catch_warnings(action="ignore"):  # Convergence is read from the result.
            from arch import arch_model

            model = arch_model(returns / unit, mean="zero", o=1, dist="t", rescale=False)
            found = model.fit(disp="off", show_warning=False)
        fit = GarchFit(parameters=found.params.to_numpy()[:4], unit=unit)
        if found.convergence_flag:
            fit.notes.append("the likelihood's search stopped before it converged")
        return fit

    def predict(self, fit: GarchFit, history: History, job: Job) -> Quantiles:
        from scipy.signal import lfilter

        returns, base = _returns(history)
        returns = np.nan_to_num(returns) / fit.unit
        omega, alpha, gamma, beta = fit.parameters

        def news(shocks: Floats) -> Floats:
            return omega + (alpha + gamma * (shocks < 0)) * shocks**2

        first = max(np.mean(returns[:_SEED_RETURNS] ** 2), omega)
        variances = lfilter([1], [1, -beta], np.append(first, news(returns)))
        residuals, variance = returns / np.sqrt(variances[:-1]), variances[-1]
        random = np.random.default_rng([job.seed, len(history)])
        paths = random.choice(residuals, (job.horizon, self.draws))
        for shocks in paths:
            shocks *= np.sqrt(variance)
            variance = news(shocks) + beta * variance
        last = history.close[-1]
        prices = last + base[-1] * fit.unit * paths.cumsum(axis=0)
        return Scenarios(prices, np.full(job.horizon, last)).quantiles()


def _returns(history: History) -> tuple[Floats, Floats]:
    """Give each change over the floored price before it, uncapped as in the textbook, and those."""
    base = Returns.of(history).base
    return history.moves[1:] / base[:-1], base
