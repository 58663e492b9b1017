"""Rolls and holders' profits, against contracts priced by delivery month."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.market.contracts import RollsAhead, holder_gains
from crudecast.market.instruments import INSTRUMENTS
from tests.futures import SMALL, by_rank, moving_contracts, still_contracts
from tests.markets import QUIET, histories_of, history_of

NO_CHANGE = QUIET | {"model": "no-change"}


@pytest.fixture
def curve():
    return still_contracts("2024-06-14", 118, listed=3)


def kept_by_hand(months, fronts, rank, horizon):
    """Follow each day's contract, swapping it for the next on its last day."""
    gains = []
    for row in range(len(months) - horizon):
        held, gain = fronts[row] + rank - 1, 0
        for day in range(row, row + horizon):
            held = max(held, fronts[day + 1])
            gain += months[day + 1, held] - months[day, held]
        gains.append(gain)
    return gains


@pytest.mark.parametrize("market", INSTRUMENTS)
@pytest.mark.parametrize(("rank", "horizon"), [(1, 1), (1, 30), (2, 1), (2, 50), (12, 1), (12, 30)])
def test_profit_is_that_of_the_contract_held(market, rank, horizon):
    days, months, fronts = moving_contracts(market)
    curve = by_rank(days, months, fronts)
    history = history_of(curve[f"m{rank}"], market=market, curve=curve)
    expected = kept_by_hand(months, fronts, rank, horizon)
    np.testing.assert_allclose(holder_gains(history, horizon)[:-horizon], expected, atol=1e-9)


@pytest.mark.parametrize("rank", [1, 2])
def test_rolls_ahead_foretell_the_quoted_price(rank):
    curve = still_contracts("2024-06-14", 118, listed=rank + 2)
    history = history_of(curve[f"m{rank}"], market="wti", curve=curve)
    assert np.ptp(history.held) == 0
    together = RollsAhead.of(history, np.arange(69), 35)
    for row in range(69):
        expected = history.close[row + 1 : row + 36] - history.close[row]
        np.testing.assert_array_equal(
            RollsAhead.after(history.rows(0, row + 1), 35).shift, expected
        )
        np.testing.assert_array_equal(together.shift[row], expected)
    assert not together.doubt.any()
    assert RollsAhead.after(history, 90).doubt[-1] > 0


@pytest.mark.parametrize("rank", [1, 3])
def test_bands_and_odds_cross_a_skipped_contract_alike(rank):
    curve = still_contracts("2024-06-14", 118, listed=6)[["m1", "m3", "m6"]]
    asked = {"market": "wti", "curve": curve, "horizon": 30, **NO_CHANGE}
    # Contracts are 2 apart, and these days hold the expiries of 20 June and 22 July.
    expected = curve[f"m{rank}"].iloc[-1] + np.repeat([0, 2, 4], [3, 21, 6])
    bands = crudecast.forecast(curve[f"m{rank}"], **asked).to_frame()
    risk = crudecast.risk(
        curve[f"m{rank}"], above=[expected[-1] - 0.1, expected[-1] + 0.1], **asked
    )
    for ours in (bands["no-change-lo-95"], bands["no-change-hi-95"], risk.bands["centre"]):
        np.testing.assert_allclose(ours, expected)
    assert risk.odds["ending"].tolist() == [1, 0]


@pytest.mark.parametrize("contracts", [None, ["m1", "m3"]])
def test_rolls_are_unknown_without_the_second_contract(curve, contracts):
    history = history_of(curve.m1, market="wti", curve=contracts and curve[contracts])
    np.testing.assert_array_equal(np.isnan(history["roll"][1:]), np.diff(history.close) != 0)
    assert any("5 days by an unknown amount" in note for note in history.notes)


def test_the_band_allows_for_an_unknown_roll_and_the_answer_says_so(curve):
    result = crudecast.forecast(curve.m1, market="wti", horizon=5, **NO_CHANGE)
    high = result.to_frame()["no-change-hi-95"]
    assert high.tolist()[:3] == [70, 70, 70]
    assert high[3:].between(72, 78).all()
    assert "expiry of 2024-06-20" in result.answer()
    assert "unknown" in result.answer()
    odds = crudecast.risk(curve.m1, market="wti", horizon=5, above=71.5, **NO_CHANGE)
    assert 0.1 < odds.odds["ending"][0] < 0.5
    assert "unknown" in odds.answer()


def test_spot_prices_have_no_rolls(curve):
    for history in (
        history_of(curve.m1 + 0.5, market="wti", curve=curve),
        history_of(curve.m1, market="wti", quote="spot"),
        history_of(curve.m1, market="wti", quote="average"),
        history_of("sample"),
        history_of(curve.m1.rename("close")),
    ):
        assert "roll" not in history.columns
        assert not RollsAhead.after(history, 30).crossed.any()


def test_a_front_month_that_strays_from_its_curve_rolls_if_told(curve):
    history = history_of(curve.m1 + 0.5, market="wti", curve=curve, quote="front")
    assert np.ptp(history.held) == 0


def test_later_prices_change_no_earlier_roll(curve):
    changed = curve.m1.where(curve.index < "2024-02-21", 1.0)
    before, after = (
        history_of(each, market="wti", curve=curve, suspect="keep") for each in (curve.m1, changed)
    )
    rows = len(before.upto(np.datetime64("2024-02-21")))
    np.testing.assert_array_equal(before["roll"][:rows], after["roll"][:rows])
    assert after["roll"][-30:].sum() == 0 < before["roll"][-30:].sum()


def test_an_early_switch_is_no_move(curve):
    early = curve.m1.shift(-3).fillna(70)
    history = history_of(early, market="wti", curve=curve)
    np.testing.assert_array_equal(history.close, curve.m1)
    assert any("already the next contract's" in note for note in history.notes)


def test_a_rounded_file_is_still_its_curves_rank():
    curve = by_rank(*moving_contracts("ulsd")) / 30
    assert (history_of(curve.m2.round(2), market="ulsd", curve=curve).ranks[10:] == 2).all()


def test_weekly_and_hourly_bars_roll_too(curve):
    weekly = curve.m1[curve.index.day_of_week == 4]
    hourly = curve.m1.reindex(
        curve.index.repeat(5) + pd.to_timedelta(np.tile(range(9, 14), len(curve)), "h"),
        method="ffill",
    )
    for prices in (weekly, hourly):
        assert np.ptp(history_of(prices, market="wti", curve=curve).held) == 0
        assert np.ptp(history_of(prices, market="wti").held) == 0


def test_an_hourly_bar_never_sees_its_own_days_settlement():
    curve = by_rank(*moving_contracts("wti"))
    hours = pd.date_range(curve.index[-9], curve.index[-1] + pd.Timedelta(hours=5), freq="h")
    history = history_of(
        pd.Series(np.linspace(70, 71, len(hours)), hours), market="wti", curve=curve
    )
    assert set(history["curve:m2"][-6:]) == {curve.m2.iloc[-2]}


def test_a_rank_without_a_market_is_refused_with_the_likely_one():
    curve = by_rank(*moving_contracts("natgas"))
    with pytest.raises(crudecast.InputError, match=r"is the curve's m2.*rolls as natgas does"):
        history_of(curve.m2, curve=curve)


@pytest.mark.parametrize("true", ["wti", "rbob", "gasoil", "natgas"])
def test_a_market_that_the_curve_contradicts_is_refused(true):
    curve = by_rank(*moving_contracts(true))
    for wrong in {"wti", "rbob", "gasoil", "natgas"} - {true}:
        with pytest.raises(crudecast.InputError, match=f"not change on {wrong}'s.*{true}"):
            history_of(curve.m1, market=wrong, curve=curve)


def test_a_curve_is_converted_to_the_series_unit():
    curve = by_rank(*moving_contracts("ulsd")) / 30
    history = history_of(curve.m1 * 42, market="ulsd", unit="USD/barrel", curve=curve)
    np.testing.assert_allclose(history["curve:m2"], curve.m2 * 42)
    assert history.ranks.all()


def test_a_drivers_rolls_are_no_news(curve):
    spot = pd.Series(3.0, curve.index)
    history = history_of(spot, drivers={"crude": curve.m1}, curve={"wti": curve})
    assert np.ptp(history.held_drivers["crude"]) == 0 < np.ptp(history.drivers["crude"])
    assert history.calendar.market is None


def test_a_bridge_follows_one_contract():
    curve = still_contracts("2024-06-25")
    spot = pd.Series(65.0, curve.index[:-5])
    given = {"market": "wti", "drivers": {"f": curve.m1}, "bridge": "f", "live": True}
    known = history_of(spot, curve=curve, **given)
    assert known.close[-5:].tolist() == [65] * 5
    assert known["estimated"][-5:].round(9).tolist() == [0, 0, 1, 1, 1]
    unknown = history_of(spot, **given)
    assert unknown["estimated"][-1] == pytest.approx(2, rel=0.2)


def test_no_skill_is_found_in_contango():
    curve = by_rank(*moving_contracts("wti", slope=3, rows=900))
    contract = {"market": "wti", "curve": curve}
    past = crudecast.backtest(
        curve.m1, start=curve.index[200], horizon=5, settings=SMALL, **contract, **QUIET
    )
    theirs = past.to_frame().filter(["unique_id", "ds", "cutoff", "y", "auto"])
    for table, told in ((past, {}), (past, contract), (theirs, contract)):
        scored = crudecast.score(table, data=curve.m1, **told).scoreboard
        assert not scored.verdicts["skill"].any()
        np.testing.assert_allclose(scored.frame["no-change"], past.to_frame()["no-change"])


def test_the_position_and_the_money_are_in_the_prices_unit():
    curve = by_rank(*moving_contracts("ulsd")) / 30
    result = crudecast.risk(curve.m1, market="HO", name="Diesel", position=4200, **NO_CHANGE)
    assert result.answer().startswith("Diesel closed at")
    assert "USD/gallon" in result.answer()
    assert "position of 4,200 gallons" in result.answer()
    assert result.provenance["Unit"] == "USD/gallon"


def test_gas_has_its_own_buckets_and_no_crude_report():
    prices = by_rank(*moving_contracts("natgas")).m1
    gas = crudecast.events(prices * 3 / prices.median(), market="natgas", **QUIET).to_frame()
    crude = crudecast.events(prices, market="wti", **QUIET).to_frame()
    assert gas["bucket"].tolist()[:2] == ["0-0.2", "0.2-0.5"]
    assert crude["bucket"].tolist()[:2] == ["0-4", "4-10"]
    assert set(crude["kind"]) - set(gas["kind"]) == {"inventory"}


@pytest.mark.parametrize("market", ["wti", "brent"])
def test_real_rolls_fall_where_the_second_contract_becomes_the_first(shared, market):
    curve = shared / "data" / f"{market}_first_two_months.csv"
    (history,) = histories_of(shared / "data" / f"{market}_futures.csv", market=market, curve=curve)
    rolls = np.flatnonzero(np.nan_to_num(history["roll"]))
    assert len(rolls) > 250
    first, second = history["curve:m1"], history["curve:m2"]
    for shift in (-1, 0, 1):
        days = rolls[:-1] + shift
        switched = np.nanmean(np.abs(first[days] - second[days - 1]))
        assert (switched < np.nanmean(np.abs(first[days] - first[days - 1]))) == (shift == 0)
    (spot,) = histories_of(shared / "data" / f"{market}_spot.csv", market=market, curve=curve)
    np.testing.assert_allclose(spot.held, spot.close)
