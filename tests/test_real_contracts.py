"""Profits and odds on real curves, worked out apart from the product."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from tests.markets import QUIET, history_of

NO_CHANGE = QUIET | {"model": "no-change"}


def read(shared, name):
    return pd.read_csv(shared / "data" / name, index_col=0, parse_dates=True)


def expiries(shared, market, days):
    """The table's, and where it lacks a year the products' rule: each month's last trading day."""
    table = pd.read_csv(shared / "data" / "expiries.csv").query("market == @market")
    listed = pd.DatetimeIndex(table["last_trading_day"])
    ends = days.to_series().groupby(days.to_period("M")).max()
    lacking = ends[~ends.index.isin(listed.to_period("M"))] if market in ("ulsd", "rbob") else []
    return listed.union(pd.DatetimeIndex(lacking))


@pytest.mark.slow
@pytest.mark.parametrize("market", ["wti", "brent", "ulsd", "rbob"])
@pytest.mark.parametrize("rank", [1, 2, 12])
def test_every_days_profit(shared, market, rank):
    path = shared / "data" / "curves" / f"{market}.csv"
    asked = {"column": f"m{rank}", "market": market, "curve": path, "start": "2008-01-01"}
    found = crudecast.risk(path, position=1000, **asked, **NO_CHANGE).to_frame()[:-1]
    curve = read(shared, f"curves/{market}.csv")
    last_days = expiries(shared, market, curve.index)
    expired = last_days.searchsorted(found["ds"]) - last_days.searchsorted(found["cutoff"])
    expected = [
        curve.loc[day, f"m{max(rank - gone, 1)}"] - curve.loc[cutoff, f"m{max(rank, gone + 1)}"]
        for cutoff, day, gone in zip(found["cutoff"], found["ds"], expired, strict=True)
    ]
    assert len(found) == curve.loc["2008":, f"m{rank}"].count() - 1
    np.testing.assert_allclose(found["pnl"], 1000 * np.array(expected), atol=1e-6)


@pytest.mark.parametrize(
    ("market", "column", "position", "day", "profit"),
    [
        ("ulsd", "m1", 4_200_000, "2022-05-02", 788_340),
        ("wti", "m2", 100_000, "2020-04-22", 221_000),
    ],
)
def test_two_wild_expiries(shared, market, column, position, day, profit):
    path, before = (
        shared / "data" / "curves" / f"{market}.csv",
        pd.Timestamp(day) - pd.offsets.BDay(),
    )
    asked = {"column": column, "curve": path, "position": position, "start": before, "end": before}
    found = crudecast.risk(path, market=market, **asked, **NO_CHANGE).to_frame()
    assert found["pnl"].tolist() == [pytest.approx(profit)]
    with pytest.raises(crudecast.InputError, match=f"rolls as .*{market}"):
        crudecast.risk(path, **asked, **NO_CHANGE)


def test_gasoline_is_not_crude_and_its_odds_know_the_summer_grade(shared):
    data = shared / "data"
    asked = {"curve": data / "curves" / "rbob.csv", "as_of": "2023-02-24", "horizon": 5}
    odds = crudecast.risk(data / "rbob_futures.csv", market="RB", above=2.55, **asked, **NO_CHANGE)
    assert 0.5 < odds.odds["ending"][0] < 0.7
    with pytest.raises(crudecast.InputError, match="not change on wti's expiry days"):
        crudecast.risk(data / "rbob_futures.csv", market="wti", above=2.55, **asked, **NO_CHANGE)


def test_the_bridge_over_brents_expiry(shared):
    spot, futures = read(shared, "brent_spot.csv")[:"2022-06-30"], read(shared, "brent_futures.csv")
    asked = {"market": "brent", "drivers": {"f": futures}, "bridge": "f", "as_of": "2022-07-01"}
    known = history_of(spot, curve=read(shared, "curves/brent.csv"), live=True, **asked)
    assert known.close[-1] == pytest.approx(119.78 + 111.63 - 109.03)
    assert abs(known.close[-1] - 119.21) < 2 * known["estimated"][-1]
    unknown = history_of(spot, live=True, **asked)
    assert abs(unknown.close[-1] - 119.21) < 2 * unknown["estimated"][-1]
