"""The long view against closed forms, and on awkward series."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from crudecast.engine.forecasts import GRID, Quantiles
from crudecast.features.returns import Returns
from crudecast.forecasters.scenarios.bootstrap import Projection, mirrored_draws, past_shocks
from crudecast.forecasters.scenarios.long_view import LongView, volatility
from crudecast.forecasters.scenarios.reversion import Transient
from crudecast.forecasters.scenarios.term_structure import Market, samuelson
from crudecast.market.floors import slowed
from crudecast.market.forwards import Forwards

NORMAL = norm.ppf(GRID)
RANKS = np.arange(1, 27)
CLOCK = (np.arange(9000) + 1) / 21


def noise(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


def walk(rows, daily=0.02, seed=0):
    return 70 * np.exp(daily * noise(rows, seed).cumsum())


def market_of(close, curve=None, rank=None, bars_per_year=252, rolls=0.0):
    returns = Returns.from_moves(close, np.diff(close, prepend=np.nan) - rolls)
    contracts = None if curve is None else Forwards(curve, RANKS[: curve.shape[1]], CLOCK)
    return Market(close, returns, bars_per_year, contracts, rank)


def normal_bands(market, deviations=None):
    if deviations is None:
        size = market.returns.typical()[-1] * market.returns.base[-1]
        size = size if np.isfinite(market.returns.per_step).any() else 0.0
        deviations = 1.25 * size * np.sqrt(np.arange(1, market.bars(1 / 12) + 1))
    height = max(market.close[-1], 0) * market.positive
    return Quantiles(market.close[-1] + slowed(np.outer(deviations, NORMAL), height))


def simulate(market, steps=252, paths=2000, bands=None):
    bands = bands or normal_bands(market)
    scenarios = Projection.of(LongView.fit(market), market, bands, steps)
    shocks = past_shocks(market.returns)
    draws = mirrored_draws(np.random.default_rng(1), len(shocks), steps, paths)
    return scenarios.centre, scenarios.paths(shocks, draws)


def band(prices):
    return np.subtract(*np.quantile(prices, [0.9, 0.1], axis=-1))


def sloping_curve(rows, rate=0.0):
    """Schwartz's one-factor curve, with each contract a dollar under the one before."""
    years = (np.ceil(CLOCK[:rows, None]) + RANKS - 1 - CLOCK[:rows, None]) / 12
    factor = lfilter([0.02], [1, -np.exp(-rate / 252)], noise(rows))
    return (90 - 12 * years) * np.exp(factor[:, None] * np.exp(-rate * years))


def test_an_ornstein_uhlenbeck_spread_has_its_closed_form():
    keep, steps = 0.5 ** (1 / 20), np.arange(1, 253)
    deviations = np.sqrt((1 - keep ** (2 * steps)) / (1 - keep**2))
    shares, widths = [], []
    for seed in range(6):
        close = lfilter([1], [1, -keep], noise(5000, seed))
        close[-20:] += np.linspace(0, 8 - close[-1], 20)
        market = market_of(close)
        known = normal_bands(market, deviations[:21]).values + 8 * (keep ** steps[:21, None] - 1)
        centre, prices = simulate(market, bands=Quantiles(known))
        shares.append(centre[[20, 62, 251]] / 8)
        widths.append(band(prices[[62, 251]]))
    assert np.mean(shares, axis=0) == pytest.approx(keep ** steps[[20, 62, 251]], abs=0.1)
    assert np.mean(widths, axis=0) == pytest.approx(2.563 * deviations[[62, 251]], rel=0.2)


def test_widths_are_those_of_the_stated_response():
    market, today = market_of(noise(500).cumsum() - 100), np.array([499])
    view = LongView(Transient(), 0.6, 0.1, 0.3, 1.0, (1.0,) * 4)
    years, sizes = np.arange(100) / 252, volatility(market, today, 100)
    left = np.exp(-0.3 * years) * (0.6 + 0.4 * 0.5 ** (years / 0.1))
    expected = np.sqrt(np.convolve(sizes[0] ** 2, left**2)[:100])
    assert view.widths(market, today, sizes, sizes)[0] == pytest.approx(expected)


def test_an_unusual_gap_halves_in_a_month_and_the_usual_one_stays():
    front = walk(1000, daily=0.001)
    close = front + 3
    close[-1] += 8
    centre, _ = simulate(market_of(close, np.tile(front[:, None], 26)))
    assert centre[[20, 41, 251]] - front[-1] == pytest.approx([7, 5, 3], abs=0.05)


@pytest.mark.parametrize("rank", [1, 2, 12])
def test_contracts_that_never_change_give_their_prices_and_no_width(rank):
    held = np.ceil(CLOCK).astype(int)
    price = 60 + 5 * np.sin(np.arange(500))
    curve = price[held[:600, None] + RANKS]
    close = curve[:, rank - 1]
    market = market_of(close, curve, rank, rolls=np.diff(close, prepend=np.nan))
    centre, prices = simulate(market)
    assert centre == pytest.approx(price[held[600:852] + rank])
    assert (prices == centre[:, None]).all()


def test_a_curve_with_holes_is_read_as_numpy_would():
    curve = 70 + noise(26 * 40).reshape(40, 26)
    curve[noise(26 * 40, 1).reshape(40, 26) > 0] = np.nan
    found = Forwards(curve, RANKS, CLOCK).along(None, np.arange(40), np.arange(600))
    for row, known in enumerate(np.isfinite(curve)):
        places = 1 + CLOCK[row : row + 600] - np.ceil(CLOCK[row])
        assert found[row] == pytest.approx(np.interp(places, RANKS[known], curve[row, known]))


@pytest.mark.parametrize(("age", "fall"), [(0, 12), (4, 12), (5, 0)])
def test_one_board_gives_the_slope_while_it_is_fresh(age, fall):
    close, curve = walk(630, daily=0.001), np.full((630, 26), np.nan)
    curve[-1 - age] = 72 - RANKS
    centre, _ = simulate(market_of(close, curve))
    assert close[-1] - centre[-1] == pytest.approx(fall, abs=0.25)


def test_samuelsons_rate_is_recovered_and_narrows_the_bands():
    curve = sloping_curve(1500, rate=0.8)
    market = market_of(curve[:, 0], curve, rank=1)
    assert samuelson(market, 5)[1] == pytest.approx(0.8, abs=0.03)
    _, prices = simulate(market, steps=504)
    # Variance in the one-factor model grows as 1 - exp(-2 rate t), and not as t.
    ratios = band(prices) / np.median(prices, axis=1)
    expected = np.sqrt(np.expm1(-1.6 * 2) / np.expm1(-1.6 * 0.5))
    assert ratios[503] / ratios[125] == pytest.approx(expected, rel=0.15)


def test_a_front_month_keeps_the_bands_plus_its_roll():
    curve = sloping_curve(1000)
    market = market_of(curve[:, 0], curve, rank=1)
    bands = Quantiles(normal_bands(market).values + 0.3)
    _, prices = simulate(market, bands=bands)
    for step in range(21):
        quoted = curve[-1, int(CLOCK[1000 + step] > np.ceil(CLOCK[999]))]
        assert np.sort(prices[step]) == pytest.approx(
            quoted - market.close[-1] + bands.evenly(2000)[step]
        )


@pytest.mark.parametrize("factor", [0.5, 1, 3])
def test_there_is_no_seam_whatever_the_bands_width(factor):
    market = market_of(walk(2000))
    bands = normal_bands(market, factor * 0.02 * market.close[-1] * np.sqrt(np.arange(1, 22)))
    centre, prices = simulate(market, steps=40, paths=10_000, bands=bands)
    assert np.abs(np.diff(np.log(band(prices[19:])))).max() < 0.08
    assert np.abs(np.diff(centre)).max() < 1e-3 * centre[0]
    assert np.abs(np.median(prices, axis=1) - centre).max() < 0.02 * band(prices[-1])
    moves = np.abs(np.diff(prices, axis=0)).mean(axis=1)
    assert moves[20] == pytest.approx(moves[19], rel=0.25)


def test_a_longer_horizon_extends_a_shorter_one():
    curve = sloping_curve(700)
    market = market_of(curve[:, 0] + 2, curve)
    short, long = simulate(market, 60, 301), simulate(market, 300, 301)
    assert all((a == b[:60]).all() for a, b in zip(short, long, strict=True))


@pytest.mark.parametrize("power", [-12, 9])
def test_units_do_not_matter(power):
    curve = sloping_curve(900)
    for close, board in [(curve[:, 0] + noise(900, 2), curve), (noise(900), None)]:
        scaled = market_of(close * 2.0**power, None if board is None else board * 2.0**power)
        assert (simulate(scaled)[1] == simulate(market_of(close, board))[1] * 2.0**power).all()


def test_the_records_centres_read_no_later_price():
    curve = sloping_curve(900)
    close, view = curve[:, 0] + noise(900, 2), LongView(Transient(0.25, 0.5), 1, 1, 0, 1, (1,) * 4)
    curve[:500] = np.nan
    for row in (400, 700):
        asked = np.array([row]), np.full((1, 99), 0.02), np.zeros(99)
        then = market_of(close[: row + 1], curve[: row + 1])
        assert (view.centres(market_of(close, curve), *asked) == view.centres(then, *asked)).all()


def test_a_random_walk_loses_little():
    losses = []
    for seed in range(40):
        market = market_of(walk(5000, seed=seed))
        centre = Projection.of(LongView.fit(market), market, normal_bands(market), 252).centre
        losses.append(np.log(centre[-1] / market.close[-1]) ** 2 / (252 * 0.02**2))
    assert np.mean(losses) < 0.05


def test_margins_follow_a_record_of_moves_that_persist():
    """Changes with an autocorrelation of a half add up to root three times as much."""
    close = 70 * np.exp(lfilter([0.003], [1, -0.5], noise(6000)).cumsum())
    assert LongView.fit(market_of(close)).margins[0] == pytest.approx(np.sqrt(3), rel=0.15)


def test_a_long_trend_is_not_fought():
    market = market_of(walk(5000) * np.exp(np.arange(5000) * 0.5 / 252))
    assert LongView.fit(market).trust < 0.5
    centre, prices = simulate(market)
    assert centre[-1] > 0.93 * market.close[-1]
    assert np.quantile(prices[-1], 0.1) > market.close[-1] / 3


def test_a_price_below_zero_for_a_day_is_no_long_run_view():
    close = walk(2000, daily=0.01)
    close[-1] = -37.0
    centre, prices = simulate(market_of(close))
    assert centre[-1] == pytest.approx(close[-2], rel=0.25)
    assert np.quantile(prices[-1], 0.01) > 0


def test_a_collapse_is_not_presumed_to_be_undone():
    close = walk(2000, daily=0.01)
    close[-3:] /= 10
    assert simulate(market_of(close))[0][-1] < 1.5 * close[-1]


def test_shared_draws_move_markets_together():
    markets = [market_of(walk(1500, daily)) for daily in (0.01, 0.02)]
    draws = mirrored_draws(np.random.default_rng(0), len(past_shocks(markets[0].returns)), 99, 500)
    ends = [
        Projection.of(LongView.fit(each), each, normal_bands(each), 99).paths(
            past_shocks(each.returns), draws
        )[-1]
        for each in markets
    ]
    assert np.corrcoef(ends)[0, 1] > 0.95


@pytest.mark.parametrize("level", [0.0, -5.0, 70.0])
def test_a_constant_stays_put(level):
    assert (simulate(market_of(np.full(300, level)))[1] == level).all()


@pytest.mark.parametrize(
    ("close", "bars_per_year", "yearly"),
    [
        (walk(60), 252, 0.32),
        (walk(3000, 0.005), 252, 0.08),
        (walk(600, 0.045), 52, 0.32),
        (walk(200, 0.09), 12, 0.32),
        (walk(60, 0.09), 12, 0.32),
        (np.repeat(walk(150, 0.09), 21), 252, 0.32),
        (np.append(np.full(1500, 70.0), walk(500)), 252, 0.32),
        (3 * np.exp(lfilter([0.04], [1, -0.996], noise(4000))), 252, 0.41),
        (-100 + np.append(noise(1000).cumsum()[::-1], 0), 252, 0.16),
    ],
    ids=["short", "currency", "weekly", "monthly", "few", "posted", "flat", "gas", "negative"],
)
def test_a_years_band_is_near_the_true_one(close, bars_per_year, yearly):
    centre, prices = simulate(market_of(close, bars_per_year=bars_per_year), bars_per_year)
    assert 0.7 < band(prices[-1]) / abs(centre[-1]) / (2.563 * yearly) < 1.4
    assert abs(np.log(centre[-1] / close[-1])) < yearly
    assert close[-1] < 0 or prices.min() > 0


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_few_rows_leave_the_priors(rows):
    market = market_of(walk(rows), sloping_curve(rows))
    assert LongView.fit(market).trust == 1
    assert np.abs(simulate(market)[0] / 64 - 1).max() < 0.3


def test_a_rolled_position_has_no_drift_and_keeps_its_gains():
    curve = sloping_curve(1500, rate=0.8)
    market = market_of(curve[:, 0], curve, rank=1)
    view, bands = LongView.fit(market), normal_bands(market)
    quote, held = (Projection.of(view, market, bands, 252, each) for each in (False, True))
    assert (held.centre == market.close[-1]).all()
    assert quote.centre[-1] < market.close[-1] - 5
    assert held.widths[-1] > 1.3 * quote.widths[-1]
