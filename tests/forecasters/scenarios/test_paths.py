"""The distribution, the paths, and the losses and odds read from them, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from arch.data import wti
from scipy import stats

from crudecast.book import exposure
from crudecast.evaluation import breaches
from crudecast.forecasters.scenarios.paths import simulate
from tests.futures import gaussian_walk, known_bands
from tests.markets import history_of, walk_prices

WALK = history_of(gaussian_walk())


def draw(history, steps, deviation=1.0, paths=20_000, seed=0):
    bands = known_bands(history, stats.norm(0, deviation).ppf, min(steps, 21))
    return simulate(history, bands, np.zeros(steps), paths, seed)


@pytest.mark.parametrize("law", [stats.norm(), stats.t(4), stats.expon(loc=-np.log(2))])
@pytest.mark.parametrize("position", [300, -300])
def test_losses_match_their_closed_forms(law, position):
    found = exposure.loss(WALK, known_bands(WALK, law.ppf, 4), position, 4, 100, 0)
    tail = {"ub": law.ppf(0.025)} if position > 0 else {"lb": law.ppf(0.975)}
    assert found.at_risk == pytest.approx(-2 * position * law.ppf(0.01 if position > 0 else 0.99))
    shortfall = -2 * position * law.expect(conditional=True, **tail)
    assert found.shortfall == pytest.approx(shortfall, rel=0.01)


def test_losses_past_the_bands_carry_on_from_them():
    bands = known_bands(WALK, stats.norm.ppf, 21)
    found = [exposure.loss(WALK, bands, 1, steps, 20_000, 0).at_risk for steps in (21, 22, 60)]
    ratios = found / (2.326 * np.sqrt([21, 22, 60]))
    assert ratios[:2] == pytest.approx(1, abs=0.015)
    # Volatility is on its way to a normal that is a tenth above the past's.
    assert 1 < ratios[2] < 1.1


@pytest.mark.parametrize("steps", [10, 40])
@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_odds_match_the_reflection_principle(steps, side, sign):
    close, distance = WALK.close[-1], np.sqrt(steps)
    found = exposure.odds(close, draw(WALK, steps), close + sign * distance, side)
    assert found.ending == pytest.approx(stats.norm.sf(1), abs=0.01)
    # Broadie, Glasserman and Kou (1997): watching only closes moves the barrier out by 0.5826.
    touching = 2 * stats.norm.sf((distance + 0.5826) / np.sqrt(steps))
    assert found.touching == pytest.approx(touching, abs=0.015)


def test_a_price_already_passed_has_been_touched():
    assert exposure.odds(10.0, np.array([[8.0, 7.0]]), 9.0, "above") == (0, 1)


def test_a_longer_run_extends_a_shorter_and_a_seed_changes_it():
    short = draw(WALK, 30, paths=501)
    assert (draw(WALK, 90, paths=501)[:30] == short).all()
    assert (draw(WALK, 30, paths=501, seed=1) != short).any()


@pytest.fixture(scope="module")
def oil():
    return history_of(wti.load().dropna().loc[:"2017-06-30"])


def test_two_years_of_oil_stay_positive_and_centred(oil):
    close = oil.close[-1]
    prices = draw(oil, 504, 0.02 * close) / close
    assert prices.min() > 0
    assert np.median(prices[-1]) == pytest.approx(1, abs=0.015)
    assert prices[-1].mean() == pytest.approx(1, abs=0.07)
    assert 1.8 < np.quantile(prices[-1], 0.99) < 3
    assert prices.max() < 10


def test_volatility_clusters_and_tails_are_fat(oil):
    moves = np.diff(draw(oil, 60, 0.02 * oil.close[-1]), axis=0)[30:]
    assert stats.kurtosis(moves, axis=None) > 2
    assert np.corrcoef(np.abs(moves[:-1]).ravel(), np.abs(moves[1:]).ravel())[0, 1] > 0.05


def test_volatility_reverts_from_either_side():
    sizes = [np.abs(np.diff(draw(WALK, 400, start, 4000), axis=0)).mean(1) for start in (0.3, 3)]
    assert sizes[1][22] > 3 * sizes[0][22]
    assert sizes[1][-1] == pytest.approx(sizes[0][-1], rel=0.1)


def test_one_freak_day_does_not_haunt_the_paths():
    close = walk_prices(1000)
    close.iloc[-200] = -2 * close.iloc[-200]
    prices = draw(history_of(close), 504, 0.015 * close.iloc[-1], 4000) / close.iloc[-1]
    assert prices.min() > 0
    assert np.mean(np.diff(prices, axis=0).min(axis=0) < -0.25) < 0.01


def test_a_spread_crosses_zero_freely():
    spread = gaussian_walk(500)
    prices = draw(history_of(spread - spread.iloc[-1] + 2), 200)[-1]
    assert np.quantile(prices, [0.1, 0.9]).mean() == pytest.approx(2, abs=0.1)
    assert np.mean(prices < 0) > 0.4


def test_textbook_methods_match_a_plain_loop():
    close = walk_prices(400).to_numpy()
    returns, size = np.diff(close) / close[:-1], 5 * np.sqrt(4) * close[-1]
    found = breaches.textbook_vars(history_of(walk_prices(400)), -5, 4)
    assert found["historical"][-1] == pytest.approx(size * np.quantile(returns[-250:], 0.99))
    variance = 0.0
    for each in returns:
        variance = 0.94 * variance + 0.06 * each**2
    assert found["ewma"][-1] == pytest.approx(size * stats.norm.ppf(0.99) * np.sqrt(variance))


def test_scores_count_only_known_outcomes():
    pnl = np.append(np.repeat([-3.0, 1.0], [10, 240]), np.nan)
    scores = breaches.scores(pnl, {"tight": np.full(251, 2.0), "wide": np.full(251, 3.0)}, 1)
    expected = {"n": [250, 250], "breaches": [10, 0], "light": ["red", "green"]}
    pd.testing.assert_frame_equal(scores[list(expected)], pd.DataFrame(expected))
    assert scores["loss"][0] == pytest.approx((10 * 0.99 + 240 * 0.03) / 250)
    assert scores["christoffersen"][0] < 0.001
