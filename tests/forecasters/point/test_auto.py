import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.forecasters.point.dmkl import Dmkl
from crudecast.forecasters.point.member import Member
from crudecast.forecasters.point.resting import UntilDriversLead
from crudecast.market.history import DRIVER
from tests.markets import QUIET, history_of, lead_and_follower, tiny, walk_prices


def u2(prices, last, horizon=1, **options):
    options |= {"start": prices.index[-last], "horizon": horizon, "no_cache": True}
    scores = crudecast.backtest(prices, **options, **QUIET).scoreboard.scores
    return scores.query("model == 'auto'")["u2"].to_numpy()


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 8))]
)
def test_on_a_random_walk_it_stays_with_no_change(seed):
    assert (u2(walk_prices(800, seed), 300, horizon=10) <= 1.005).all()


def test_a_lead_earns_a_weight_and_is_called_no_trading_signal():
    lead, follower = lead_and_follower(400)
    result = crudecast.forecast(follower, drivers={"lead": lead}, horizon=1, **QUIET)
    members = result.findings()["Members, one step ahead"].set_index("member")
    assert 0.7 < members["weight"].sum() <= 1
    assert members.loc["vmd-kelm", "weight"] == 0
    assert result.scoreboard.scores["u2"].iloc[0] < 0.75
    assert "no trading signal" in " ".join(str(result).split())
    assert "times normal" in str(result)


@pytest.mark.parametrize("seeds", [5, pytest.param(40, marks=pytest.mark.slow)])
def test_a_lead_that_breaks_is_soon_dropped(seeds):
    ratios = []
    for seed in range(seeds):
        lead, follower = lead_and_follower(750, seed=10 * seed, until=500)
        settings = {"members": "linear"} if seeds < 40 else None
        ratios.append(u2(follower, 251, drivers={"lead": lead}, settings=settings)[0])
    assert np.median(ratios) <= 1.015


def test_sixty_rows_are_enough_and_what_is_left_out_is_named():
    result = crudecast.forecast(walk_prices(60), **QUIET)
    assert np.isfinite(result.to_frame()["auto-hi-95"]).all()
    assert any("vmd-kelm is left out until the series has" in note for note in result.notes)


def stale_spot(days=4):
    futures = walk_prices(300)
    return (futures + 2 + np.random.default_rng(5).normal(0, 0.8, 300))[:-days], futures


def test_a_bridge_adds_the_futures_change_and_counts_from_the_newest_day():
    spot, futures = stale_spot()
    options = {"drivers": {"futures": futures}, "bridge": "futures"}
    rows = crudecast.data(spot, **options).to_frame().set_index("date")
    assert rows["estimated"].tolist()[-5:] == [False, True, True, True, True]
    assert rows["close"].iloc[-4:].tolist() == pytest.approx(
        (spot.iloc[-1] + futures[-4:] - futures.iloc[-5]).tolist()
    )

    options |= {"model": "no-change", "horizon": 1, **QUIET}
    result = crudecast.forecast(spot, **options)
    bridged = result.to_frame().iloc[0]
    as_if_real = crudecast.forecast(rows["close"], **options).to_frame().iloc[0]
    assert bridged["ds"] == pd.Timestamp("2021-01-18")
    assert bridged["no-change"] == as_if_real["no-change"]
    assert bridged["no-change-hi-95"] > as_if_real["no-change-hi-95"] + 0.3
    assert bridged["no-change-lo-95"] < as_if_real["no-change-lo-95"] - 0.3
    assert "is estimated at" in result.answer()
    assert result.scoreboard.frame.dropna()["ds"].max() == spot.index[-1]


def test_a_bridge_between_units_moves_in_proportion():
    _, futures = stale_spot()
    rows = crudecast.data(futures[:-3] / 42, drivers={"f": futures}, bridge="f").to_frame()
    assert rows["close"].to_numpy() == pytest.approx(futures.to_numpy() / 42)


@pytest.mark.parametrize(
    ("days", "bridge", "message"), [(40, "f", "at most 30"), (4, "g", "not a driver")]
)
def test_an_impossible_bridge_is_refused(days, bridge, message):
    spot, futures = stale_spot(days)
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.forecast(spot, drivers={"f": futures}, bridge=bridge)


def test_a_bridged_move_is_not_followed_twice_nor_scored():
    lead, follower = lead_and_follower(400)
    options = {"drivers": {"lead": lead}, "bridge": "lead", **QUIET}
    frame = crudecast.forecast(follower[:-3], horizon=1, **options).to_frame()
    assert frame["auto"].item() == frame["no-change"].item()
    rising = crudecast.direction(follower[:-3], **options)
    assert rising.frame["sparse-logistic"].item() == rising.frame["base-rate"].item()
    held = crudecast.risk(follower[:-3], position=1, **options).record.known
    moved = crudecast.events(follower[:-3], **options).walked
    for scored in (rising.scoreboard.frame, held, moved):
        assert scored.dropna()["ds"].max() == follower.index[-4]


def test_a_bridge_starts_from_the_last_shared_day():
    futures = walk_prices(300)
    holed = futures.drop(futures.index[-15:-2])
    rows = crudecast.data(futures[:-4] + 2, drivers={"f": holed}, bridge="f").to_frame()
    assert rows["close"].iloc[-1] == pytest.approx(futures.iloc[-1] + 2)


def test_the_costly_member_rests_on_a_walk_and_wakes_for_a_cycle(monkeypatch):
    options = {"model": "auto", "settings": tiny("auto"), "horizon": 1, "no_cache": True} | QUIET
    walk = walk_prices(500)
    cycle = walk + 2 * np.sin(np.arange(500))
    found = crudecast.forecast(cycle, **options).findings()["Members, one step ahead"]
    assert found.set_index("member")["RMSE over no-change"]["vmd-kelm"] < 1
    monkeypatch.setattr(Member, "fit", lambda *_: pytest.fail("It was fitted."))
    assert "vmd-kelm is resting" in repr(crudecast.forecast(walk, **options))


@pytest.mark.parametrize("follow", [np.positive, lambda moves: np.abs(moves) - 0.012])
def test_dmkl_wakes_for_a_driver_that_leads_straight_or_bent(follow):
    lead = walk_prices(600)
    moves = follow(np.log(lead).diff().shift().fillna(0))
    follower = walk_prices(600, seed=1) ** 0.3 * np.exp(moves.cumsum())
    found = crudecast.forecast(follower, drivers={"lead": lead}, horizon=1, **QUIET)
    members = found.findings()["Members, one step ahead"].set_index("member")
    assert members["RMSE over no-change"]["dmkl"] < 0.7
    assert "has beaten" in repr(found)


@pytest.mark.parametrize("target", ["changes", "levels"])
def test_dmkl_seldom_wakes_among_drivers_that_tell_nothing(target):
    """Its four tests, each at 1%, allow four alarms in a hundred."""
    member, woken = UntilDriversLead(member=Dmkl(steps=1, most_drivers=4, target=target)), 0
    for seed in range(0, 1000, 10):
        drivers = {f"{DRIVER}{n}": walk_prices(500, seed + n).to_numpy() for n in range(1, 9)}
        woken += member.wakes(history_of(walk_prices(500, seed)).with_columns(drivers))
    assert woken <= 7


def test_dmkl_rests_on_what_pass_through_explains_and_wakes_for_the_rest():
    cost, other = walk_prices(500), walk_prices(500, seed=2)
    trailing = cost.ewm(halflife=7).mean() + walk_prices(500, seed=1) / 20
    options = {"drivers": {"cost": cost, "other": other}, "horizon": 1} | QUIET
    assert "dmkl is resting, since no driver" in repr(crudecast.forecast(trailing, **options))
    sizes = (np.log(other).diff().abs() - 0.012).shift().fillna(0)
    found = crudecast.forecast(trailing + 40 * sizes.cumsum(), **options)
    members = found.findings()["Members, one step ahead"].set_index("member")
    assert members["weight"]["dmkl"] > 0.8
    assert members["RMSE over no-change"]["dmkl"] < 0.6


def test_a_member_that_is_added_takes_the_place_of_its_resting_self():
    options = {"drivers": {"noise": walk_prices(100, seed=1)}, "horizon": 1} | QUIET
    found = crudecast.forecast(walk_prices(100), settings={"add": "dmkl"}, **options)
    assert found.findings()["Members, one step ahead"]["member"].tolist().count("dmkl") == 1
    assert "dmkl is resting" not in repr(found)


def test_among_many_drivers_dmkl_searches_those_that_lead():
    lead, follower = lead_and_follower()
    drivers = {f"noise-{n}": walk_prices(seed=10 + n) for n in range(6)} | {"lead": lead}
    options = {"model": "dmkl", "settings": {"most_drivers": 2}, "horizon": 1} | QUIET
    found = crudecast.forecast(follower, drivers=drivers, **options)
    terms = found.findings()["What dmkl selected for the next step"].iloc[:, 0]
    assert terms.iloc[0] == "lead (lag 1)"
    assert len({name for name in drivers if terms.str.contains(name).any()}) <= 2
    assert "has beaten" in repr(found)
