"""Pass-through against a simulated error-correction process, whose best forecast is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.engine import Job, Record
from crudecast.engine.walk import plan
from crudecast.features.wholesale import Cost, Trail
from crudecast.forecasters.point.pass_through import PassThrough
from crudecast.forecasters.registry import MODELS
from crudecast.market.calendars import Calendar
from crudecast.market.history import DRIVER, History, Markets
from tests.markets import history_of, lead_and_follower

MODEL, JOB = PassThrough(), Job(4)
RATE, HALF_LIFE, DUTY = 0.6, 12, 70
QUIET = {"jobs": 1, "progress": False, "no_cache": True}


def walk(weeks=400, seed=0):
    days = pd.bdate_range("2005-01-03", periods=5 * weeks)
    return pd.Series(80 + np.random.default_rng(seed).normal(0, 1, len(days)).cumsum(), days)


def follow(cost, half_life=HALF_LIFE, falls=None):
    """Each day the price closes a share of its gap to the day before's cost, plus a duty."""
    aim = DUTY + RATE * cost.asfreq("D").ffill()
    price = [aim.iloc[0]]
    for yesterday in aim.iloc[:-1]:
        gap = yesterday - price[-1]
        price.append(
            price[-1] + gap * (1 - 0.5 ** (1 / (falls if falls and gap < 0 else half_life)))
        )
    return pd.Series(price, aim.index) + np.random.default_rng(99).normal(0, 0.02, len(aim))


def weekly(prices, day="MON"):
    return prices.asfreq(f"W-{day}")


def series(prices, frequency="daily", lag=0, **columns):
    dates = prices.index.to_numpy().astype("M8[s]")
    columns = {"close": prices.to_numpy(), **columns}
    published = dates + np.timedelta64(lag, "D")
    return History("", dates, columns, Calendar(frequency), published=published)


def history(prices, frequency="weekly", **drivers):
    own = series(prices, frequency)
    markets = Markets({n: d if isinstance(d, History) else series(d) for n, d in drivers.items()})
    own = own.with_columns({DRIVER + name: np.full(len(own), np.nan) for name in markets})
    return replace(own, markets=markets.upto(own.dates[-1]))


def changes(whole, last=60):
    """Forecast changes at the last cutoffs, from one fit at the first of them."""
    cuts = [whole.rows(0, end + 1) for end in range(len(whole) - last, len(whole))]
    state = MODEL.fit(cuts[0], JOB)
    return np.array([MODEL.predict(state, cut, JOB).values - cut.close[-1] for cut in cuts])


def pending(whole):
    return MODEL.explain(MODEL.fit(whole, JOB), whole, JOB)


def gap(cost, prices):
    return (DUTY + RATE * cost.asof(prices.index) - prices).to_numpy()


def relative_error(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


COST = walk()
PUMP = weekly(follow(COST))


def test_a_trail_is_the_sum_of_the_published_moves_faded_by_age():
    cost, cutoffs = walk(12), series(PUMP[:12]).dates
    trail = Trail.of(series(cost, lag=8), cutoffs, np.array([3, np.inf]))
    for cutoff, found in zip(cutoffs, trail.moves, strict=True):
        moves = cost.diff()[: cutoff - np.timedelta64(8, "D")].dropna()
        ages = (cutoff - moves.index).days + 0.5
        assert found == pytest.approx([(moves * 0.5 ** (ages / 3)).sum(), moves.sum()])


@pytest.mark.parametrize("half_life", [4, 12, 32])
def test_it_recovers_the_rate_and_the_speed(half_life):
    cost = Cost.fit(history(weekly(follow(COST, half_life)), cost=COST), ["cost"])
    assert cost.half_life == half_life
    assert cost.rates == pytest.approx([RATE], rel=0.05)


@pytest.mark.parametrize(
    ("rule", "frequency", "days"),
    [("W-MON", "weekly", 7), ("W-THU", "weekly", 7), ("ME", "monthly", 30.4), ("D", "daily", 1)],
)
def test_it_forecasts_as_the_true_process_would(rule, frequency, days):
    prices = follow(COST).asfreq(rule)
    truth = np.outer(gap(COST, prices)[-20:], 1 - 0.5 ** (days * np.arange(1, 5) / HALF_LIFE))
    assert relative_error(changes(history(prices, frequency, cost=COST), 20), truth) < 0.15


def test_what_is_pending_is_the_gap_that_has_yet_to_close():
    whole, ends = history(PUMP, cost=COST), np.arange(350, 400, 5)
    found = [pending(whole.rows(0, end + 1))[0] for end in ends]
    assert {each.bars for each in found} == {6}  # Nine tenths take 40 days.
    truth = gap(COST, PUMP)[ends] * (1 - 0.5 ** (42 / HALF_LIFE))
    assert relative_error(np.array([each.change for each in found]), truth) < 0.1


def test_it_learns_that_rises_arrive_sooner_than_falls():
    prices = weekly(follow(COST, 5, falls=30))
    state, said = MODEL.fit(history(prices, cost=COST), JOB), []
    for shock in (6, 0, -6):
        cost = COST.mask(COST.index > prices.index[-2], COST[prices.index[-2]] + shock)
        shocked = history(weekly(follow(cost, 5, falls=30)), cost=cost)
        said.append(MODEL.predict(state, shocked, JOB).values[0])
    assert said[0] - said[1] > 1.3 * (said[1] - said[2]) > 0


@pytest.mark.parametrize("lag", [0, 8])
def test_a_past_row_uses_only_what_was_published_by_then(lag):
    cutoffs, lives = series(PUMP).dates, np.array([2, np.inf])
    unpublished = COST.index > PUMP.index[300] - pd.Timedelta(days=lag)
    before, after = (
        Trail.of(series(cost, lag=lag), cutoffs, lives).moves
        for cost in (COST, COST.mask(unpublished, -5 * COST))
    )
    assert (before[:301] == after[:301]).all()
    assert (before[301] != after[301]).all()


def test_units_scale_the_result_bit_for_bit():
    other = walk(seed=1)
    prices = weekly(follow(COST - other / 2))
    plain = changes(history(prices, cost=COST, other=other), 5)
    scaled = changes(history(prices * 128, cost=COST / 1024, other=other * 32), 5)
    assert plain.all()
    assert (scaled == 128 * plain).all()


def test_a_roll_is_not_taken_for_a_move():
    roll = np.where(
        np.arange(len(COST)) % 21 == 20, np.random.default_rng(3).normal(0, 5, len(COST)), 0
    )
    quoted, truth = COST + roll.cumsum(), gap(COST, PUMP)[-60:] * (1 - 0.5 ** (7 / HALF_LIFE))
    errors = [
        relative_error(changes(history(PUMP, cost=cost))[:, 0], truth)
        for cost in (series(quoted, roll=roll, rank=np.ones(len(roll))), quoted)
    ]
    assert errors[0] < 0.1 < errors[1]


def test_one_negative_settlement_neither_wrecks_a_forecast_nor_lingers():
    clean = changes(history(PUMP, cost=COST))
    spiked = changes(history(PUMP, cost=COST.mask(COST.index == PUMP.index[-30], -37.63)))
    assert np.abs(spiked - clean).max() < 5 * RATE
    # Two weeks on, it is what one day at the limit of six usual moves would truly leave.
    left = RATE * 6 * 0.8 * (1 - 0.5 ** (1 / HALF_LIFE)) * 0.5 ** (13 / HALF_LIFE)
    assert np.abs(spiked - clean)[-28:].max() < left


def test_a_spread_that_crosses_zero_is_followed_too():
    spread = PUMP - PUMP[-60:].median()
    found = changes(history(spread, cost=COST - COST.median()))
    assert relative_error(found, changes(history(PUMP, cost=COST))) < 0.1


def test_it_finds_the_one_driver_among_fifty():
    others = {f"other {seed}": walk(seed=seed) for seed in range(1, 48)}
    others |= {"flat": 0 * COST, "unborn": COST.shift(3000, "D")}
    assert MODEL.fit(history(PUMP, **others, cost=COST), JOB).cost.drivers == ("cost",)


def test_a_driver_that_stops_leaves_the_prices_own_momentum():
    stopped = history(PUMP, cost=COST[: PUMP.index[-50]])
    truth = gap(COST, PUMP)[-40:] * (1 - 0.5 ** (7 / HALF_LIFE))
    assert relative_error(changes(stopped)[-40:, 0], truth) < 0.75
    assert not MODEL.explain(MODEL.fit(stopped.rows(0, 340), JOB), stopped, JOB)


def test_a_year_of_rows_is_enough_even_for_a_long_horizon():
    short = history(PUMP[:52], cost=COST)
    path = MODEL.predict(MODEL.fit(short, Job(100)), short, Job(100)).values - short.close[-1]
    assert path.shape == (100,)
    assert path[-1] == pytest.approx(gap(COST, PUMP)[51], abs=0.5)


@pytest.mark.parametrize(
    "whole",
    [
        pytest.param(history(PUMP), id="no driver"),
        pytest.param(history(weekly(walk(seed=1)), cost=COST), id="unrelated"),
        pytest.param(history(0 * PUMP + 1, cost=COST), id="constant"),
        pytest.param(history(COST.shift(1).dropna(), "daily", cost=COST), id="a day's lead"),
    ],
)
def test_where_it_does_not_apply_it_says_no_change(whole):
    assert not changes(whole, 3).any()
    assert not pending(whole)


def step_errors(prices, members, last):
    options = {"drivers": {"cost": COST}, "settings": {"members": members}, **QUIET}
    result = crudecast.backtest(prices, start=prices.index[-last], horizon=4, **options)
    return result.scoreboard.scores.query("model == 'auto'")["u2"].to_numpy()


def test_auto_keeps_nearly_all_the_skill_that_there_is():
    prices = PUMP[:250]
    came = history(prices).outcomes(4)[-80:]
    truth = np.outer(gap(COST, prices)[-80:], 1 - 0.5 ** (7 * np.arange(1, 5) / HALF_LIFE))
    best = np.sqrt(np.nanmean((came - truth) ** 2, axis=0) / np.nanmean(came**2, axis=0))
    assert step_errors(prices, "linear,pass-through", 80) == pytest.approx(best, abs=0.03)


def test_auto_drops_it_once_the_price_stops_following():
    errors = []
    for seed in range(3):
        cut_loose = PUMP.iloc[200] + np.random.default_rng(seed).normal(0, 0.5, 100).cumsum()
        prices = pd.Series(np.append(PUMP[:200], cut_loose), PUMP.index[:300])
        errors.append(step_errors(prices, "pass-through", 60))
    assert (np.median(errors, axis=0) <= 1.015).all()


def test_a_roll_of_unknown_size_is_no_news_but_stays_in_the_level():
    cost = walk(12)
    roll = np.where(np.arange(len(cost)) == 20, np.nan, 0)
    quoted = series(cost + 9 * np.isnan(roll).cumsum(), roll=roll, rank=np.ones(len(roll)))
    moves, rolls, _ = Trail.of(quoted, quoted.dates, np.array([np.inf]))
    assert moves[20] == moves[19]
    assert (moves + rolls)[:, 0] == pytest.approx(quoted.close - quoted.close[0])


@pytest.mark.parametrize(
    ("drivers", "market", "frequency", "walked"),
    [
        ({}, None, "B", False),
        ({"ovx": COST}, None, "B", False),
        ({"cost": COST}, "wti", "B", False),
        ({"cost": COST}, None, "h", False),
        ({"cost": COST}, None, "B", True),
        ({"cost": COST}, None, "W-MON", True),
    ],
)
def test_auto_walks_it_only_where_it_can_apply(drivers, market, frequency, walked):
    prices = walk(20, seed=1).set_axis(pd.date_range("2006-01-02", periods=100, freq=frequency))
    record = Record(history_of(prices, drivers=drivers, market=market), JOB, [99])
    assert (MODEL in {node.model for node in plan(record, [MODELS["auto"]])}) == walked


def test_it_changes_nothing_where_a_driver_leads_by_a_day():
    lead, follower = lead_and_follower(200)
    options = {"drivers": {"lead": lead}, "start": follower.index[-30], "horizon": 3, **QUIET}
    without, beside = (
        crudecast.backtest(follower, settings={"members": members}, **options).to_frame()
        for members in ("linear", "linear,pass-through")
    )
    assert (without["auto"] != without["no-change"]).any()
    pd.testing.assert_frame_equal(without, beside, check_exact=True)


def test_with_no_driver_it_says_why_it_has_nothing_to_say():
    notes = crudecast.forecast(PUMP[:60], model="pass-through", **QUIET).notes
    assert any("no driver is a price that it could follow" in note for note in notes)


@pytest.mark.parametrize(("shock", "word"), [(4, "rise"), (-4, "fall")])
def test_the_answer_says_what_has_yet_to_arrive(shock, word):
    cost = COST.mask(COST.index > PUMP.index[98], COST[PUMP.index[98]])
    cost = cost + shock * (cost.index >= PUMP.index[110])
    options = {"drivers": {"cost": cost}, "unit": "EUR/litre", "model": "pass-through", **QUIET}
    result = crudecast.forecast(weekly(follow(cost))[:111], horizon=6, **options)
    change = (result.frame["pass-through"] - result.frame["no-change"]).iloc[-1]
    assert change == pytest.approx(0.9 * RATE * shock, rel=0.25)
    assert result.answer().endswith(
        f"Of past moves in cost, a {word} of {abs(change):.2f}"
        " EUR/litre has yet to reach this price, and is due within 6 weeks."
    )
    assert not any("not used" in note for note in result.notes)


def test_the_guarantees_hold_where_it_speaks():
    """The shared ones use a lead of one day, on which it forecasts no change."""
    prices, cutoff = PUMP[:90], PUMP.index[80]
    options = {"model": "pass-through", "horizon": 2, **QUIET}

    def at_cutoff(cost, **more):
        given = options | {"drivers": {"cost": cost}, "start": prices.index[75]} | more
        frame = crudecast.backtest(prices, **given).to_frame()
        return frame[frame["cutoff"] == cutoff]

    past = at_cutoff(COST)
    assert (past["pass-through"] != past["no-change"]).all()
    live = crudecast.forecast(prices[:cutoff], drivers={"cost": COST[:cutoff]}, **options).frame
    others = [at_cutoff(COST.mask(COST.index > cutoff, 1.2 * COST)), live]
    others += [at_cutoff(COST, no_cache=False) for _ in ("cold", "cached")]
    columns = ["pass-through", "pass-through-lo-95", "pass-through-hi-95"]
    for other in others:
        assert (other[columns].to_numpy() == past[columns].to_numpy()).all()
