"""A tuned setting is chosen from past out-of-sample forecasts alone."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from tests.markets import QUIET, walk_prices

OPTIONS = {"model": "linear", "horizon": 1, "start": "2020-06-01"} | QUIET


def follows_third_lag(rows=700):
    lead = walk_prices(rows)
    noise = np.random.default_rng(5).normal(0, 0.008, rows)
    return 60 * np.exp((0.8 * np.log(lead).diff().shift(3).fillna(0) + noise).cumsum()), lead


def test_it_gives_the_forecasts_of_the_value_whose_record_is_best():
    target, lead = follows_third_lag()
    options = OPTIONS | {"drivers": {"lead": lead}}
    tuned = crudecast.backtest(target, tune="lags=1,3", **options)
    fixed = crudecast.backtest(target, settings={"lags": 3}, **options)
    np.testing.assert_array_equal(tuned.frame["linear"], fixed.frame["linear"])
    assert any("tuning chose lags=3" in note for note in tuned.notes)
    assert "--tune lags=1,3" in tuned.provenance["Command"]


@pytest.mark.parametrize("tune", [{"lags": [1, 2, 5]}, {"adaptation": [0, 0.05], "lags": [1, 2]}])
def test_later_prices_change_no_choice_and_a_backtest_is_the_live_forecast(tune):
    prices, cutoff = walk_prices(400), pd.Timestamp("2020-10-05")
    other = prices.where(prices.index <= cutoff, prices * np.linspace(2, 0.5, 400))
    frames = [crudecast.backtest(each, tune=tune, **OPTIONS).frame for each in (prices, other)]
    before, after = (each[each["cutoff"] <= cutoff].drop(columns="y") for each in frames)
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    live = crudecast.forecast(prices[:cutoff], model="linear", horizon=1, tune=tune, **QUIET).frame
    assert live["linear-hi-95"].item() == before["linear-hi-95"].iloc[-1]


def test_a_distributions_setting_is_chosen_by_pinball_loss():
    found = crudecast.forecast(walk_prices(500), model="ewma", tune="forgetting=0.5,0.98", **QUIET)
    losses = next(iter(found.findings().values())).set_index("setting").iloc[:, 0]
    assert losses["forgetting=0.98"] == 1 < losses["forgetting=0.5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tune": "lags=2"}, "two or more values"),
        ({"tune": "lag=1,2"}, "Did you mean 'lags'"),
        ({"tune": "lags=1,99"}, "out of range"),
        ({"tune": "lags=1,2", "settings": "lags=3"}, "both"),
        ({"tune": {"lags": range(1, 10), "window": range(50, 60)}}, "limit is 64"),
    ],
)
def test_a_grid_that_cannot_work_is_refused(options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.backtest(walk_prices(), **OPTIONS, **options)


@pytest.mark.parametrize("tune", ["lags=1,5", "adaptation=0,0.05"])
def test_it_is_repeatable_free_of_units_and_coherent_through_zero(tune, cache_folder):
    prices = walk_prices(300) - 55

    def run(each, **options):
        options = OPTIONS | {"start": "2020-12-01", "tune": tune} | options
        return crudecast.backtest(each, **options).frame.iloc[:, 3:]

    cold = run(prices, no_cache=True)
    for again in (run(prices, jobs=2), run(prices), run(prices / 2**14) * 2**14):
        pd.testing.assert_frame_equal(again, cold, check_exact=True)
    bounds = cold[[f"linear{end}" for end in ("-lo-95", "-lo-80", "", "-hi-80", "-hi-95")]]
    assert (np.diff(bounds, axis=1) > 0).all()
