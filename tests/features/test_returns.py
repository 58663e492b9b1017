"""Bands keep the size of recent moves through stale prices, gaps and wrong prices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import crudecast
from tests.markets import QUIET, history_of, walk_prices

LEAN = QUIET | {"settings": {"members": "no-change"}, "no_cache": True}
DEVIATION = 0.015


def risk_over_truth(prices, horizon=3, **options):
    """Value at risk and shortfall of a short position, over those of the walk that made it."""
    today = {"start": prices.index[-1], "horizon": horizon}
    row = crudecast.risk(prices, position=-1, **today, **LEAN, **options).frame
    true = prices.iloc[-1] * DEVIATION * np.sqrt(horizon) * norm.ppf(0.99)
    return row[["var-99", "es-97.5"]].to_numpy()[0] / true


def assert_sane(prices, low=0.5, high=2.5, **options):
    assert all(low < ratio < high for ratio in risk_over_truth(prices, **options))
    year = crudecast.outlook(prices, paths=2000, **LEAN, **options).frame.iloc[-1]
    width = (year["auto-hi-80"] - year["auto-lo-80"]) / prices.iloc[-1]
    assert low < width / (2 * norm.ppf(0.9) * DEVIATION * np.sqrt(250)) < high


@given(st.integers(0, 99), st.integers(0, 600), st.integers(5, 550), st.booleans())
def test_bands_match_the_moves_around_any_flat_stretch(seed, start, length, catches_up):
    prices = walk_prices(600, seed)
    stale = slice(start, start + length)
    if catches_up:
        prices.iloc[stale] = prices.iloc[min(start, 599)]
    else:
        moves = np.log(prices).diff().fillna(0)
        moves.iloc[stale] = 0
        prices = 60 * np.exp(moves.cumsum())
    assert_sane(prices)


def test_a_price_set_monthly_has_the_bands_of_the_market_behind_it():
    prices = walk_prices(900)
    assert_sane(prices.groupby(prices.index.to_period("M")).transform("first"))


@pytest.mark.parametrize("interval", ["kde", "bootstrap", "mxq"])
def test_every_interval_method_survives_a_flat_start(interval):
    prices = walk_prices(700)
    prices.iloc[:400] = prices.iloc[400]
    row = crudecast.forecast(prices, model="no-change", interval=interval, horizon=1, **QUIET).frame
    width = (row["no-change-hi-95"] - row["no-change-lo-95"]).item() / prices.iloc[-1]
    assert 0.4 < width / (2 * 1.96 * DEVIATION) < 2


@pytest.mark.parametrize("seed", range(3))
def test_rows_days_apart_give_the_risk_of_one_day(seed):
    prices = walk_prices(3000, seed)
    kept = np.random.default_rng(seed).random(len(prices)) < 0.35
    assert_sane(prices[kept], 0.7, 1.4)


def test_years_without_a_row_are_not_one_wild_day():
    prices = walk_prices(2000)
    prices.iloc[-7:] *= 2
    assert_sane(pd.concat([prices[:900], prices[-7:]]), 0.7, 1.5)


@pytest.mark.parametrize("market", [None, "wti"])
def test_a_weekend_or_a_holiday_is_one_step(market):
    prices = walk_prices(60, end="2020-05-29").drop(pd.to_datetime(["2020-04-10", "2020-05-25"]))
    prices = prices.drop(pd.bdate_range("2020-05-04", "2020-05-08"))
    history = history_of(prices, market=market)
    assert history.dates[history.steps > 1] == [np.datetime64("2020-05-11")]
    assert history.steps.max() == 6


@pytest.mark.parametrize("wrong", [0, 100, 0.01])
@pytest.mark.parametrize(("rows_back", "most"), [(8, 2.5), (40, 1.25)])
def test_a_wrong_price_that_is_kept_is_soon_forgotten(wrong, rows_back, most):
    prices = walk_prices(800)
    clean = risk_over_truth(prices)
    prices.iloc[-rows_back] *= wrong
    assert (risk_over_truth(prices, suspect="keep") < most * clean).all()


@pytest.mark.parametrize("interval", ["conformal", "kde"])
def test_a_positive_price_has_positive_bounds(interval):
    prices = walk_prices(700, level=100) * np.exp(np.linspace(0, -4, 700))
    prices *= walk_prices(700, seed=1, level=1) ** 3
    options = {"model": "no-change", "interval": interval, "horizon": 130, "level": 99}
    assert crudecast.forecast(prices, **options, **QUIET).frame["no-change-lo-99"].min() > 0
    assert crudecast.paths(prices, horizon=21, **LEAN).prices.min() > 0


def test_a_spread_has_bounds_on_both_sides_of_zero():
    spread = walk_prices(500) - walk_prices(500).iloc[-1] + 0.5
    frame = crudecast.forecast(spread, model="no-change", **QUIET).frame
    assert frame["no-change-lo-95"].iloc[-1] < -3


def test_a_driver_named_vol_is_not_taken_for_implied_volatility():
    prices = walk_prices(400)
    volume = pd.Series(np.random.default_rng(1).uniform(1e5, 9e5, 400), prices.index)
    ask = {"model": "no-change", "horizon": 2} | QUIET
    beside = crudecast.forecast(prices, drivers={"vol": volume}, **ask)
    pd.testing.assert_frame_equal(beside.frame, crudecast.forecast(prices, **ask).frame)
    assert "The driver vol is not used by no-change." in beside.notes


def test_only_the_models_that_go_without_a_driver_are_named():
    options = {"model": "arima,linear", "drivers": {"gold": walk_prices(seed=1)}, "horizon": 1}
    notes = crudecast.forecast(walk_prices(), **options, **QUIET).notes
    assert "The driver gold is not used by arima." in notes


@pytest.mark.parametrize(
    "name", ["flat20", "admin", "const_move60", "const_move250", "irregular", "gap_end"]
)
def test_spoilt_copies_of_a_real_series_keep_its_risk(shared, name):
    def shortfall(file):
        path = shared / "faults" / "prices" / f"{file}.csv"
        return crudecast.risk(path, position=-1000, horizon=3, **LEAN).frame["es-97.5"].item()

    assert 0.8 < shortfall(name) / shortfall("base") < 2
