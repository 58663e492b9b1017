"""When a value counts as known: live bars, releases, bridges and ``as_of``."""

import os
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.errors import InputError
from crudecast.feeds.sources import downloads
from crudecast.feeds.sources.services import SERVICES
from tests.markets import QUIET, histories_of, history_of, series_of, walk_prices

PRICES = walk_prices(120, end="2024-03-15").rename_axis("date")
CHEAP = {"model": "no-change", "horizon": 1, **QUIET}


@pytest.fixture
def clock(monkeypatch):
    return lambda text: monkeypatch.setattr(downloads, "now", lambda: datetime.fromisoformat(text))


@pytest.fixture
def serve(monkeypatch):
    """Have a service answer every id with some prices."""
    return lambda name, prices: monkeypatch.setitem(
        SERVICES, name, lambda _: prices.to_csv().encode()
    )


@pytest.mark.parametrize("source", ["wti-futures", "brent-futures", "gold", "yahoo:TWD=X"])
@pytest.mark.parametrize(("moment", "last"), [("15T23:59", 14), ("15T15:00", 14), ("16T00:00", 15)])
def test_yahoos_bar_is_live_until_new_yorks_date_ends(clock, serve, source, moment, last):
    serve("yahoo", PRICES)
    clock(f"2024-03-{moment}-04:00")
    assert series_of(source)[0].dates[-1] == np.datetime64(f"2024-03-{last}")


def test_a_cached_bar_is_judged_by_when_it_was_fetched(clock, serve, cache_folder):
    serve("yahoo", PRICES)
    clock("2024-03-15T20:00-04:00")
    series_of("wti-futures")
    for copy in cache_folder.rglob("*"):
        os.utime(copy, (downloads.now().timestamp(),) * 2)
    serve("yahoo", PRICES[:0])
    clock("2024-03-18T09:00-04:00")
    assert series_of("wti-futures")[0].dates[-1] == np.datetime64("2024-03-14")


@pytest.mark.parametrize(
    ("ids", "newest"),
    [
        ("DHOILNYH DGASNYH DDFUELUSGULF dpropanembtx DHHNGSP", "2024-03-11"),
        ("DEXUSEU DEXJPUS DTWEXAFEGS", "2024-03-08"),
        ("VIXCLS GVZCLS", "2024-03-14"),
    ],
)
def test_freds_families_wait_for_their_release(serve, ids, newest):
    serve("fred", PRICES)
    for name in ids.split():
        (history,) = histories_of(PRICES, drivers={"x": f"fred:{name}"})
        assert history.drivers["x"][-1] == pytest.approx(PRICES[newest])


def test_pump_prices_come_on_tuesday(serve):
    serve("fred", PRICES[PRICES.index.day_of_week == 0])
    for name in ("GASREGW", "GASDESW"):
        seen = history_of(PRICES, drivers={"x": f"fred:{name}"}).drivers["x"]
        np.testing.assert_allclose(seen[-5:-3], PRICES[["2024-03-04", "2024-03-11"]])


def test_an_unknown_release_needs_a_lag_only_as_a_driver(serve):
    serve("fred", PRICES)
    assert len(history_of("fred:OTHER")) == 120
    with pytest.raises(InputError, match=r"release is not known.*--lag x=DAYS"):
        histories_of(PRICES, drivers={"x": "fred:OTHER"})
    seen = history_of(PRICES, drivers={"x": "fred:OTHER"}, lags={"x": 2}).drivers["x"]
    assert seen[-1] == pytest.approx(PRICES["2024-03-13"])


def test_a_files_value_is_not_overdue_on_a_holiday():
    driver = PRICES.drop(["2023-12-26", "2024-01-15", "2024-02-14"])
    seen = pd.Series(history_of(PRICES, drivers={"x": driver}).drivers["x"], PRICES.index)
    assert seen["2024-01-15"] == PRICES["2024-01-12"]
    assert list(seen.index[seen.isna()]) == [pd.Timestamp("2024-02-14")]


@pytest.mark.parametrize(("lag", "last"), [(0, 15), (2, 13), (10, 11), (3000, 11)])
def test_the_bridge_waits_for_its_drivers_lag(clock, lag, last):
    options = {"drivers": {"f": PRICES}, "lags": {"f": lag}, "bridge": "f", "live": True}
    replayed = history_of(PRICES[:-4] + 1, as_of="2024-03-15", **options)
    clock("2024-03-15T21:00-04:00")
    for history in (replayed, history_of(PRICES[:-4] + 1, **options)):
        np.testing.assert_allclose(history.close, PRICES[: f"2024-03-{last}"] + 1)


def test_as_of_replays_what_a_service_had_published(serve):
    serve("fred", PRICES)
    for as_of, last in (("2024-03-12", "2024-03-04"), ("2024-03-13", "2024-03-11")):
        assert history_of("wti", as_of=as_of).dates[-1] == np.datetime64(last)


def test_as_of_a_morning_does_not_know_that_days_close():
    for time, last in (("09:00", "2024-03-11"), ("17:00", "2024-03-12")):
        assert history_of(PRICES, as_of=f"2024-03-12 {time}").dates[-1] == np.datetime64(last)


def test_a_history_honours_as_of():
    history = crudecast.forecast(PRICES, **CHEAP).histories[0]
    frames = [crudecast.forecast(s, as_of="2024-03-01", **CHEAP).frame for s in (history, PRICES)]
    pd.testing.assert_frame_equal(*frames)
    with pytest.raises(InputError, match="no rows on or before"):
        crudecast.forecast(history, as_of="2020-01-01", **CHEAP)


@pytest.mark.parametrize(
    "option",
    [{"market": "wti"}, {"drivers": {"x": PRICES}}, {"suspect": "drop"}, {"bridge": "x"}],
)
def test_a_history_refuses_what_comes_too_late(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} cannot apply to a History"):
        crudecast.forecast(history_of(PRICES), **option, **CHEAP)


@pytest.mark.parametrize(
    ("options", "bridged"),
    [({}, False), ({"live": True}, True), ({"live": True, "bridge": "none"}, False)],
)
def test_a_named_spot_price_is_bridged_only_for_today(serve, options, bridged):
    serve("fred", PRICES)
    serve("yahoo", PRICES)
    assert history_of("wti", as_of="2024-03-15", **options).estimated.any() == bridged
