import numpy as np
import pytest
from scipy import stats

import crudecast
from crudecast.engine.forecasts import GRID, MEDIAN, Quantiles, Scenarios
from crudecast.engine.task import Task
from crudecast.extend import Model, Reach
from tests.markets import QUIET, tiny, walk_prices

PRICES = walk_prices(200)
BETWEEN = np.array([0.002, 0.03, 0.22, 0.5, 0.61, 0.93, 0.998])


@pytest.mark.parametrize("law", [stats.norm(), stats.t(4), stats.laplace()])
def test_quantiles_are_exact_on_the_grid_and_close_between(law):
    found = Quantiles(law.ppf(GRID)[None] - 100)
    assert found.at(GRID)[0] + 100 == pytest.approx(law.ppf(GRID), abs=1e-9)
    assert found.at(BETWEEN)[0] + 100 == pytest.approx(law.ppf(BETWEEN), rel=0.01, abs=0.005)


def test_a_logistic_law_is_recovered_from_three_quantiles_tails_and_all():
    law, given = stats.logistic([[-50], [-60]], [[1], [2]]), [0.2, 0.5, 0.7]
    asked = [1e-6, *BETWEEN, 1 - 1e-6]
    np.testing.assert_allclose(Quantiles.of(given, law.ppf(given)).at(asked), law.ppf(asked))


def test_positive_prices_stay_positive_in_the_tail():
    assert Quantiles.of([0.1, 0.5, 0.9], [[1, 5, 9]]).at([1e-9]).item() > 0


@pytest.mark.parametrize("probabilities", [[0.9, 0.1], [0, 0.5], [10, 90], [0.5], [0.1, 0.5, 0.9]])
def test_probabilities_that_do_not_suit_the_prices_are_refused(probabilities):
    with pytest.raises(crudecast.InputError, match="rising probabilities between 0 and 1"):
        Quantiles.of(probabilities, [[1, 2]])


@pytest.mark.parametrize("count", [100, 1001])
def test_scenarios_have_numpys_quantiles_around_their_centre(count):
    paths = np.random.default_rng(0).standard_t(3, (4, count))
    found = Scenarios(paths, np.median(paths, axis=1)).quantiles().values
    np.testing.assert_allclose(found, np.quantile(paths, GRID, axis=1).T, atol=1e-12)
    aside = Scenarios(paths, np.ones(4)).quantiles().values
    assert (aside[:, MEDIAN] == 1).all()
    assert (np.diff(aside) >= 0).all()


@pytest.mark.parametrize("interval", ["conformal", "mxq", "kde"])
def test_another_level_refits_and_predicts_nothing(interval, monkeypatch):
    settings = tiny("kelm", interval=interval)
    asked = QUIET | {"model": "kelm", "interval": interval, "settings": settings, "horizon": 2}
    crudecast.forecast(walk_prices(), level=80, **asked)
    fresh = crudecast.forecast(walk_prices(), level=[55, 91], no_cache=True, **asked).to_frame()
    monkeypatch.setattr(Task, "run", lambda task: pytest.fail(f"{task.model.name} ran again"))
    assert crudecast.forecast(walk_prices(), level=[55, 91], **asked).to_frame().equals(fresh)


class Gaussian(Model):
    """A random walk with normal steps of three, which no interval method would find."""

    gives = Quantiles

    def reach(self, job):
        return Reach(minimum=60, prices=200)

    def predict(self, fit, history, job):
        deviations = 3 * np.sqrt(np.arange(1, job.horizon + 1))[:, None]
        return Quantiles.of(GRID, stats.norm.ppf(GRID, history.close[-1], deviations))


def test_a_users_quantiles_are_its_bands_unless_a_method_is_named():
    asked = QUIET | {"model": Gaussian(), "horizon": 4}
    own = crudecast.forecast(PRICES, **asked).to_frame()["gaussian-hi-95"] - PRICES.iloc[-1]
    np.testing.assert_allclose(own, stats.norm.ppf(0.975) * 3 * np.sqrt([1, 2, 3, 4]))
    conformal = crudecast.forecast(PRICES, interval="conformal", **asked).to_frame()
    assert (conformal["gaussian-hi-95"] - PRICES.iloc[-1] < 0.6 * own).all()


def test_a_users_quantiles_are_its_risk_and_its_paths():
    asked = QUIET | {"model": Gaussian(), "horizon": 4}
    risk = crudecast.risk(PRICES, position=10, **asked)
    assert risk.to_frame()["var-99"].item() == pytest.approx(10 * 6 * stats.norm.ppf(0.99))
    assert risk.scores["method"][0] == "gaussian"
    deviations = crudecast.paths(PRICES, **asked).prices.std(axis=1)
    assert deviations == pytest.approx(3 * np.sqrt([1, 2, 3, 4]), rel=0.01)


def test_a_users_quantiles_are_its_outlook():
    # With one day of January's 21 to come, the average moves by that share of the day's change.
    prices = walk_prices(200, end="2021-01-28")
    row = crudecast.outlook(prices, model=Gaussian(), months=0, **QUIET).to_frame().iloc[0]
    expected = stats.norm.ppf(0.975) * 3 / 21
    assert row["gaussian-hi-95"] - row["gaussian"] == pytest.approx(expected, rel=0.01)


def test_a_users_median_can_earn_a_weight_in_auto():
    class Climbing(Gaussian):
        def predict(self, fit, history, job):
            return Quantiles(super().predict(fit, history, job).values + 2)

    prices = PRICES + 2 * np.arange(len(PRICES))
    result = crudecast.forecast(prices, settings={"members": [Climbing()]}, horizon=1, **QUIET)
    assert result.to_frame()["auto"].item() - prices.iloc[-1] == pytest.approx(2, abs=0.2)


def test_a_forecast_of_an_undeclared_type_is_refused():
    class Undeclared(Model):
        reach, predict = Gaussian.reach, Gaussian.predict

    with pytest.raises(crudecast.InputError, match="Write `gives = Quantiles`"):
        crudecast.forecast(PRICES, model=Undeclared(), **QUIET)
