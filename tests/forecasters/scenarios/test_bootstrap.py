import numpy as np
import pytest
from arch.data import wti
from scipy import stats

from crudecast.engine import Scenarios
from crudecast.forecasters.scenarios.bootstrap import Projection, mirrored_draws, past_shocks
from crudecast.forecasters.scenarios.long_view import LongView
from crudecast.forecasters.scenarios.term_structure import Market
from tests.futures import gaussian_walk, known_bands
from tests.markets import history_of, walk_prices

WALK = history_of(gaussian_walk())


def draw(history, steps, deviation=1.0, paths=20_000, seed=0):
    bands = known_bands(history, stats.norm(0, deviation).ppf, min(steps, 21))
    return drawn_from(history, bands, steps, paths, seed).values


def drawn_from(history, bands, steps, paths=20_000, seed=0):
    market, rng = Market.of(history), np.random.default_rng(seed)
    shocks = past_shocks(market.returns)
    ahead = Projection.of(LongView.fit(market), market, bands, steps)
    draws = mirrored_draws(rng, len(shocks), steps, paths)
    return Scenarios(ahead.paths(shocks, draws), ahead.centre)


def test_a_longer_run_extends_a_shorter_and_a_seed_changes_it():
    short = draw(WALK, 30, paths=501)
    assert (draw(WALK, 90, paths=501)[:30] == short).all()
    assert (draw(WALK, 30, paths=501, seed=1) != short).any()


def test_paths_that_tie_take_their_quantiles_in_the_order_of_their_numbers():
    market, bands = Market.of(WALK), known_bands(WALK, stats.norm.ppf, 1)
    draws = mirrored_draws(np.random.default_rng(0), 2, 1, 2000)
    [prices] = Projection.of(LongView(), market, bands, 1).paths(np.array([-1.0, 1.0]), draws)
    assert (stats.rankdata(prices) == stats.rankdata(draws[0], "ordinal")).all()


@pytest.fixture(scope="module")
def oil():
    return history_of(wti.load().dropna().loc[:"2017-06-30"])


def test_two_years_of_oil_stay_positive_and_centred(oil):
    close = oil.close[-1]
    prices = draw(oil, 504, 0.02 * close) / close
    assert prices.min() > 0
    # From 46 the centre drifts part of the way to the last years' mean of about 65.
    assert 1 < np.median(prices[-1]) < 1.2
    assert prices[-1].mean() == pytest.approx(np.median(prices[-1]), abs=0.07)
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
