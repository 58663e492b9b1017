import numpy as np
import pandas as pd
import pytest
from scipy.stats import gaussian_kde

import crudecast
from crudecast.forecasters.density.conformal import _GRID, _adapted, _ranks, _read_off
from crudecast.forecasters.density.mxq import conformal_margins
from crudecast.forecasters.density.resampled import bootstrap_quantiles, kde_quantiles
from tests.markets import QUIET, lead_and_follower, walk_prices

RNG = np.random.default_rng(0)
TAILS = np.array([0.025, 0.1, 0.9, 0.975])


def test_kde_quantiles_invert_scipys_density():
    sample = RNG.standard_t(4, 200)
    density = gaussian_kde(sample, "silverman")
    held = [density.integrate_box_1d(-np.inf, q) for q in kde_quantiles(sample, TAILS)]
    assert held == pytest.approx(TAILS, abs=1e-9)


def test_bootstrap_quantiles_of_normal_errors_are_normal():
    found = bootstrap_quantiles(2 * RNG.normal(size=5000), TAILS, 100, seed=0)
    assert found == pytest.approx(2 * np.array([-1.96, -1.28, 1.28, 1.96]), abs=0.15)


def test_conformal_margins_take_the_textbook_rank():
    outcomes = np.arange(1.0, 40.0)
    assert conformal_margins(outcomes, np.zeros((39, 4)), TAILS).tolist() == [-38, -32, 32, 38]


def test_too_many_breaches_push_the_bounds_out():
    wanted, too_wide = np.array([0.05, 0.95]), np.clip(RNG.normal(0.5, 0.5, 500), 0, 1)
    [[low, high]] = _adapted(too_wide[None], wanted, 0.004)
    assert low < 0.03 < 0.97 < high


def test_ranks_and_quantiles_are_read_off_a_table_as_numpy_would():
    tables = np.sort(RNG.normal(size=(2, len(_GRID))).round(1))
    scores, shares = RNG.standard_t(2, (2, 300)).round(2), RNG.uniform(-0.1, 1.1, (2, 300))
    scores[:, ::7] = np.nan
    for step, table in enumerate(tables):
        expected = np.interp(scores[step], table, _GRID)
        assert _ranks(scores, tables)[step] == pytest.approx(expected, nan_ok=True)
        expected = np.interp(shares[step], _GRID, table)
        assert _read_off(tables, shares)[step] == pytest.approx(expected)


def clustered(rows, seed=0):
    """Prices whose volatility wanders widely, and that volatility a day ahead."""
    rng, level = np.random.default_rng(seed), np.zeros(rows + 1)
    for row in range(rows):
        level[row + 1] = 0.97 * level[row] + 0.12 * rng.normal()
    sigma, days = 0.012 * np.exp(level), pd.bdate_range(end="2021-01-15", periods=rows)
    return pd.Series(60 * np.exp(np.cumsum(sigma[:-1] * rng.normal(size=rows))), days), pd.Series(
        sigma[1:], days
    )


def board(prices, model="no-change", last=1000, **options):
    options = QUIET | {"start": prices.index[-last], "horizon": 1} | options
    return crudecast.backtest(prices, model=model, **options).scoreboard


def test_conformal_bands_hold_in_calm_and_wild_markets():
    found = board(clustered(3000)[0], last=2000)
    assert found.scores["picp-95"].item() == pytest.approx(0.95, abs=0.012)
    assert found.by_regime["picp-95"].to_numpy() == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("interval", ["mxq", "kde", "bootstrap"])
def test_the_other_bands_hold_on_a_random_walk(interval):
    steady = 20 * np.log(walk_prices(1300))  # KDE and the bootstrap assume moves of one size.
    scores = board(steady, last=600, interval=interval).scores
    assert scores[["picp-80", "picp-95"]].iloc[0].tolist() == pytest.approx([0.8, 0.95], abs=0.05)


@pytest.mark.parametrize("name", ["ovx", "anything"])
def test_implied_volatility_sharpens_the_bands_under_any_name(name):
    prices, implied = clustered(1500)
    alone, helped = (board(prices, last=500, drivers=d).scores for d in ({}, {name: implied}))
    assert helped["pinball"].item() < 0.985 * alone["pinball"].item()


def test_a_scheduled_event_widens_the_band_that_it_falls_in():
    prices = walk_prices(800)
    moves = np.log(prices).diff().fillna(0)
    days = pd.bdate_range(prices.index[1], periods=820)[::20]
    prices = 60 * np.exp(moves.where(~moves.index.isin(days), 4 * moves).cumsum())
    events = pd.DataFrame({"date": days, "kind": "auction", "scheduled": "yes"})
    frame = board(prices, last=100, events=events).frame
    width = frame["no-change-hi-95"] - frame["no-change-lo-95"]
    assert width[frame["ds"].isin(days)].mean() > 2 * width[~frame["ds"].isin(days)].mean()


def test_bands_go_without_a_driver_that_is_late():
    lead, follower = lead_and_follower(600)

    def width(driver):
        result = crudecast.forecast(
            follower, model="linear", drivers={"lead": driver}, horizon=1, **QUIET
        )
        row = result.to_frame().iloc[0]
        share = (row["linear-hi-95"] - row["linear-lo-95"]) / (
            row["no-change-hi-95"] - row["no-change-lo-95"]
        )
        return share, " ".join(result.notes)

    assert width(lead)[0] < 0.75
    late, notes = width(lead[:-1])
    assert late > 0.9
    assert "is absent" in notes


def test_sixty_rows_give_honest_bands_and_say_what_they_lean_on():
    held = []
    for seed in range(150):
        prices = walk_prices(61, seed)
        result = crudecast.backtest(
            prices, model="no-change", start=prices.index[59], horizon=1, no_cache=True, **QUIET
        )
        row = result.to_frame().iloc[0]
        held.append(row["no-change-lo-95"] <= row["y"] <= row["no-change-hi-95"])
    assert np.mean(held) > 0.93
    assert any("Student's t" in note for note in result.notes)


def test_a_level_that_the_errors_cannot_support_is_refused():
    with pytest.raises(crudecast.InputError, match=r"99\.9% band needs 2000 past errors"):
        crudecast.forecast(walk_prices(), model="kelm", interval="kde", level=99.9)


@pytest.mark.parametrize("silent_from", ["2000-01-01", "2020-01-15"])
@pytest.mark.parametrize("interval", ["conformal", "mxq", "kde"])
def test_a_centre_that_falls_silent_still_gets_bands(interval, silent_from):
    def fading(prices, horizon):
        return np.full(horizon, np.nan if str(prices.index[-1]) > silent_from else prices.iloc[-1])

    result = crudecast.forecast(
        walk_prices(700), model=fading, interval=interval, horizon=2, **QUIET
    )
    frame = result.to_frame()
    assert (frame["fading-lo-95"] < frame["no-change"]).all()
    assert (frame["fading"] == frame["no-change"]).all()
    assert any("stands in" in note for note in result.notes)


def test_a_known_roll_outlasts_a_later_unknown_one():
    prices = walk_prices()
    curve = pd.DataFrame({"m1": prices, "m2": prices + 2})
    result = crudecast.forecast(
        prices, model="no-change", market="wti", curve=curve, horizon=45, **QUIET
    )
    jumps = (result.to_frame()["no-change"] - prices.iloc[-1]).round(9)
    assert jumps.tolist() == [0] * 2 + [2] * 43
    assert "expiry of 2021-01-20" in result.answer()
    assert "lacks the contract after 2021-02-22" in result.answer()
