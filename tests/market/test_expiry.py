import numpy as np
import pandas as pd
import pytest

from crudecast.market.calendars import Calendar
from crudecast.market.expiry import expiry_dates, front_month, rolls_ahead
from tests.markets import histories_of


@pytest.mark.parametrize(
    ("market", "delivery", "expiry"),
    [
        ("wti", "2020-05", "2020-04-21"),
        ("wti", "2024-07", "2024-06-20"),
        ("wti", "2024-01", "2023-12-19"),
        ("wti", "2012-12", "2012-11-16"),
        ("brent", "2024-08", "2024-06-28"),
        ("brent", "2024-05", "2024-03-28"),
        ("brent", "2024-02", "2023-12-28"),
        ("brent", "2020-10", "2020-08-28"),
        ("brent", "2016-03", "2016-01-29"),
        ("brent", "2016-02", "2016-01-14"),
    ],
)
def test_expiries(market, delivery, expiry):
    month, day = np.datetime64(delivery), np.datetime64(expiry)
    assert expiry_dates(market, np.array([month]))[0] == day
    assert front_month(market, day) == month
    assert front_month(market, day + 1) == month + 1


@pytest.fixture
def curve():
    """Contracts that never move, each month 2 above the one before."""
    dates = Calendar(market="wti").after(np.datetime64("2024-01-01"), 115)
    front = 70.0 + 2 * (front_month("wti", dates) - np.datetime64("2024-02")).astype(int)
    return pd.DataFrame({"m1": front, "m2": front + 2, "m3": front + 4}, dates)


def test_constant_contracts_give_no_gain(curve):
    (history,) = histories_of(curve.m1, market="wti", curve=curve)
    assert history["roll"].sum() == 10
    assert history["roll"][history.dates == np.datetime64("2024-01-23")] == 2
    assert np.ptp(history.held) == 0


def test_rolls_ahead_foretell_the_quoted_price(curve):
    (history,) = histories_of(curve.m1, market="wti", curve=curve)
    for rows in range(1, 70):
        expected = history.close[rows : rows + 35] - history.close[rows - 1]
        np.testing.assert_array_equal(rolls_ahead(history.rows(0, rows), 35), expected)
    assert np.isnan(rolls_ahead(history, 90)[-1])


@pytest.mark.parametrize("contracts", [None, ["m1", "m3"]])
def test_rolls_are_unknown_without_the_second_contract(curve, contracts):
    (history,) = histories_of(curve.m1, market="wti", curve=contracts and curve[contracts])
    np.testing.assert_array_equal(np.isnan(history["roll"][1:]), np.diff(history.close) != 0)
    np.testing.assert_array_equal(rolls_ahead(history, 4), [0, 0, 0, np.nan])
    assert any("5 days by an unknown amount" in note for note in history.notes)


def test_spot_prices_have_no_rolls(curve):
    (history,) = histories_of(curve.m1 + 0.3, market="wti", curve=curve)
    assert not history["roll"].any()
    assert not rolls_ahead(history, 90).any()
    for (history,) in (
        histories_of("sample"),
        histories_of(curve.m1),
        histories_of(curve.m1[::5], market="wti"),
    ):
        assert "roll" not in history.columns
        assert not rolls_ahead(history, 30).any()


def test_later_prices_change_no_earlier_roll(curve):
    changed = curve.m1.where(curve.index < "2024-02-21", 1.0)
    (before,), (after,) = (
        histories_of(s, market="wti", curve=curve, suspect="keep") for s in (curve.m1, changed)
    )
    rows = len(before.upto(np.datetime64("2024-02-21")))
    np.testing.assert_array_equal(before["roll"][:rows], after["roll"][:rows])
    assert after["roll"][-30:].sum() == 0 < before["roll"][-30:].sum()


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
    assert not np.nan_to_num(spot["roll"]).any()
