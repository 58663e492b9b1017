"""The second paper's model and its baselines."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import huber
from sklearn.neighbors import KNeighborsRegressor

import crudecast
from crudecast.forecasters.point.baselines import Ffnn, Grnn
from crudecast.learners.ridge import robust_ridge
from tests.markets import QUIET, lead_and_follower, walk_prices

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
LEAD, FOLLOWER = lead_and_follower(500)


def test_grnn_is_a_weighted_average_of_all_neighbours():
    y, model = RNG.normal(size=(399, 2)), Grnn(spread=0.7)
    oracle = KNeighborsRegressor(399, weights=lambda d: np.exp(-np.log(2) * d**2 / 0.49))
    state = model.learn(X[1:], y, 0)
    assert model.apply(state, X[:1]) == pytest.approx(oracle.fit(X[1:], y).predict(X[:1])[0])
    assert np.isfinite(model.apply(state, X[:1] + 1e3)).all()


def test_ffnn_recovers_a_known_network():
    y = 70 + np.tanh(X @ [[1, 0], [-1, 0.5], [0, 1]]) @ [[3], [-2]]
    model = Ffnn(ridge=0, epochs=2000)
    state = model.learn(X[20:], y[20:], 0)
    assert np.array([model.apply(state, row[None]) for row in X[:20]]) == pytest.approx(
        y[:20], abs=0.05
    )


def test_the_robust_fit_minimises_hubers_loss():
    y = X @ [1, -2, 0] + RNG.standard_t(2, 400)
    slopes = robust_ridge(X, y, ridge=5)
    bend = 1.345 / 0.6745 * np.median(np.abs(y - X @ slopes))
    oracle = minimize(lambda w: huber(bend, y - X @ w).sum() + 2.5 * w @ w, np.zeros(3))
    assert slopes == pytest.approx(oracle.x, abs=1e-4)


def test_the_ridge_shrinks_noise_and_spares_signal():
    noise = np.linalg.qr(np.c_[X, RNG.normal(size=400)])[0][:, 3] * 20 + 0.03 * X[:, 0]
    assert np.abs(robust_ridge(X, noise)).max() < 0.005
    assert robust_ridge(X, noise + X[:, 1])[1] == pytest.approx(1, abs=0.05)


def test_arima_follows_an_autoregression_in_the_changes():
    moves = np.zeros(1500)
    for row in range(1, 1499):
        moves[row] = 0.6 * moves[row - 1] + RNG.normal()
    moves[-1] = 3
    prices = pd.Series(500 + moves.cumsum(), pd.bdate_range(end="2021-01-15", periods=1500))
    options = {
        "start": prices.index[-1],
        "horizon": 2,
        "settings": {"window": 1400, "errors_kept": 20},
    }
    frame = crudecast.backtest(prices, model="arima", **options, **QUIET).to_frame()
    assert (frame["arima"] - prices.iloc[-1]).tolist() == pytest.approx([1.8, 2.88], abs=0.25)


def u2(model, drivers, **options):
    options = QUIET | {"start": "2020-08-01", "horizon": 1, "drivers": drivers} | options
    options["settings"] = {"errors_kept": 20} | options.get("settings", {})
    result = crudecast.backtest(FOLLOWER, model=model, **options)
    return result.scoreboard.scores["u2"].iloc[0], " ".join(result.notes)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((name, {}) for name in ("dmkl", "linear", "ffnn", "grnn")),
        *(("dmkl", {"settings": {"kernel": kernel}}) for kernel in ("anova", "polynomial")),
        ("dmkl", {"preset": "paper"}),
    ],
)
def test_a_leading_market_is_put_to_use(model, options):
    assert u2(model, {"lead": LEAD}, **options)[0] < 0.8


@pytest.mark.parametrize("model", ["dmkl", "linear"])
def test_awkward_drivers_do_no_harm_and_are_named(model):
    drivers = {
        "lead": LEAD.drop(LEAD.index[::30]),
        "twin": LEAD.drop(LEAD.index[::30]),
        "flat": LEAD * 0 + 7,
        "late": walk_prices(25, seed=9),
    }
    score, notes = u2(model, drivers)
    assert score < u2(model, {"lead": LEAD})[0] + 0.06
    assert "flat is left out" in notes
    assert "late is left out" in notes
    assert "lead is missing at 4 of" in notes


def test_dmkl_names_what_it_selected():
    drivers = {"Brent": LEAD, "gold": walk_prices(500, seed=9)}
    result = crudecast.forecast(FOLLOWER[-200:], model="dmkl", horizon=1, drivers=drivers, **QUIET)
    assert result.findings()["What dmkl selected for the next step"].iloc[0, 0] == "Brent (lag 1)"
    assert "certified optimal" in str(result)


def test_an_uncertified_fit_says_so():
    assert (
        "uncertified" in u2("dmkl", {"lead": LEAD}, settings={"max_nodes": 2, "penalty": 1e-6})[1]
    )


def test_a_stock_figure_changes_nothing_before_it_is_published():
    fridays = pd.date_range(end="2021-01-08", periods=100, freq="W-FRI")
    stocks = pd.Series(400 + RNG.normal(size=100).cumsum(), fridays)

    def run(driver):
        options = {"drivers": {"stocks": driver}, "lags": {"stocks": 5}, "horizon": 1}
        frame = crudecast.backtest(FOLLOWER, model="grnn", start="2020-12-01", **options, **QUIET)
        return frame.to_frame().set_index("cutoff")["grnn"]

    moved = run(stocks) != run(stocks.where(stocks.index != "2020-12-11", 410))
    assert moved.idxmax() == pd.Timestamp("2020-12-16")
