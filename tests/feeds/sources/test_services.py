"""The live sources, against a stand-in server on loopback."""

import json
import logging
import os
import sys
import time
import traceback
from types import SimpleNamespace
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.feeds.sources.downloads import DownloadError
from crudecast.feeds.sources.services import SERVICES
from crudecast.market.publication import EIA_PRICES
from tests.feeds.sources.conftest import KEY
from tests.markets import QUIET, frame_of, histories_of, series_of, walk_prices

DAYS = pd.bdate_range(end="2024-03-15", periods=5200).strftime("%Y-%m-%d").tolist()
FRED = "observation_date,DCOILWTICO\n2024-03-12,78.5\n2024-03-13,\n2024-03-14,80\n2024-03-15,81\n"


def eia_page(query):
    start = int(query["offset"])
    rows = [{"period": day, "value": str(n)} for n, day in enumerate(DAYS)]
    rows[1]["value"] = "Not Available"
    response = {"total": str(len(rows)), "data": rows[start : start + int(query["length"])]}
    return 200, json.dumps({"response": response, "request": {"params": query}})


def healthy(query):
    return eia_page(query) if "api_key" in query else (200, FRED)


@pytest.fixture
def server(server):
    server.reply = healthy
    return server


def test_a_name_and_its_ids_share_unit_market_and_lag(server):
    for source in ("wti", "fred:dcoilwtico", "eia:RWTC"):
        (quotes,) = series_of(source)
        assert (quotes.unit, quotes.calendar.market) == ("USD/barrel", "wti")
        assert (quotes.publication, quotes.entry.futures) == (EIA_PRICES, "wti-futures")
    assert server.requests[0] == ("/graph/fredgraph.csv", {"id": "DCOILWTICO"})
    (history,) = histories_of("wti")
    assert (history.name, history.close.tolist()) == ("wti", [78.5, 80, 81])


def test_eia_pages_are_joined(server):
    (quotes,) = series_of("eia:RBRTE")
    np.testing.assert_array_equal(quotes.close, np.delete(np.arange(5200), 1))
    assert [(path, query["offset"], query["frequency"]) for path, query in server.requests] == [
        ("/v2/petroleum/pri/spt/data/", offset, "daily") for offset in ("0", "5000")
    ]


FAULTS = {
    "403": lambda query: (403, json.dumps(query)),
    "429": lambda query: (429, "Slow down"),
    "500": lambda query: (500, "<html>Oops</html>"),
    "web page": lambda query: (200, f"<!DOCTYPE html><html>{query}</html>"),
    "empty": lambda query: (200, ""),
    "no rows": lambda query: (200, '{"response": {"total": "0", "data": []}}'),
    "cut off": lambda query: (200, healthy(query)[1][:60], 500),
    "silence": lambda query: None,
    "second page": lambda query: eia_page(query) if query.get("offset") == "0" else (503, ""),
    "same page": lambda query: eia_page({**query, "offset": 0}) if "offset" in query else (404, ""),
}


@pytest.mark.parametrize("source", ["wti", "eia:RWTC"])
@pytest.mark.parametrize("fault", FAULTS)
def test_faults_fail_clearly_or_use_the_cache_and_hide_the_key(
    server, source, fault, cache_folder, caplog, monkeypatch
):
    if source == "wti":
        monkeypatch.delenv("EIA_API_KEY")

    def broken():
        with monkeypatch.context() as patch:
            patch.setattr(server, "reply", FAULTS[fault])
            patch.setenv("CRUDECAST_TIMEOUT", "0.1" if fault == "silence" else "8")
            return series_of(source)[0]

    caplog.set_level(logging.DEBUG)
    with pytest.raises(DownloadError, match=r"Could not download .* no cached copy") as caught:
        broken()
    assert not list(cache_folder.rglob("*"))
    (good,) = series_of(source)
    (copy,) = (cache_folder / "downloads").iterdir()
    saved = copy.read_text()
    os.utime(copy, (time.time() - 3.5 * 86400,) * 2)
    old = broken()
    np.testing.assert_array_equal(old.close, good.close)
    assert "3 days old" in old.notes[0]
    assert copy.read_text() == saved
    told = [*traceback.format_exception(caught.value), *old.notes, saved, copy.name, caplog.text]
    assert KEY not in " ".join(told)


def test_a_passing_fault_is_tried_again(server):
    server.reply = lambda query: (429, "") if len(server.requests) < 3 else healthy(query)
    assert len(series_of("wti")[0].close) == 3


def test_a_reply_that_stops_early_does_not_replace_a_longer_one(server, monkeypatch):
    monkeypatch.delenv("EIA_API_KEY")
    series_of("wti")
    server.reply = lambda query: (200, FRED[:45])
    (quotes,) = series_of("wti")
    assert len(quotes.close) == 3
    assert "ends earlier" in quotes.notes[0]


def test_the_cache_can_be_off_or_unwritable(server, cache_folder):
    series_of("wti", no_cache=True)
    assert not cache_folder.exists()
    cache_folder.write_text("a file where the folder should be")
    assert len(series_of("wti")[0].close) == 3


def test_a_named_source_turns_to_the_eia_when_fred_fails(server, monkeypatch, cache_folder):
    server.reply = lambda query: eia_page(query) if "api_key" in query else (503, "")
    (quotes,) = series_of("brent")
    assert (quotes.name, quotes.unit, quotes.close[-1]) == ("brent", "USD/barrel", 5199)
    assert quotes.notes[0] == (
        "Could not download fred:DCOILBRENTEU: the server answered 503 Service Unavailable."
        " Used eia:RBRTE instead."
    )
    server.reply = lambda query: (404, "")
    assert "nor eia:RBRTE: the server answered 404" in series_of("brent")[0].notes[0]
    assert series_of("brent")[0].close[-1] == 5199

    server.requests.clear()
    with pytest.raises(DownloadError):
        series_of("fred:DCOILWTICO")
    monkeypatch.delenv("EIA_API_KEY")
    with pytest.raises(DownloadError, match=r"404 Not Found\. There is no"):
        series_of("wti")
    assert [path for path, _ in server.requests] == ["/graph/fredgraph.csv"] * 2


@pytest.mark.parametrize("source", ["ovx", "eia:RWTC"])
def test_a_silence_is_tried_once_more(server, monkeypatch, source):
    monkeypatch.setenv("CRUDECAST_TIMEOUT", "0.5")
    server.reply = lambda query: healthy(query) if server.requests[1:] else None
    assert len(series_of(source)[0].close) >= 3
    server.reply, server.requests = FAULTS["silence"], []
    with pytest.raises(DownloadError, match=r"did not answer in 0\.5 seconds"):
        series_of(source, no_cache=True)
    assert len(server.requests) == 2


def test_a_rate_limit_does_not_blame_the_name(server):
    server.reply = FAULTS["429"]
    with pytest.raises(DownloadError, match=r"no cached copy to use\. Wait some minutes"):
        series_of("ovx")


def test_a_missing_key_is_explained_before_any_request(server, monkeypatch):
    monkeypatch.delenv("EIA_API_KEY")
    with pytest.raises(DownloadError, match="EIA_API_KEY"):
        series_of("crude-stocks")
    assert not server.requests


def test_addresses_keep_their_query_out_of_messages(server):
    address = f"{server.address}/data/oil.csv?token={quote(KEY)}"
    assert series_of(f"{address}#DCOILWTICO")[0].close[0] == 78.5
    assert server.requests == [("/data/oil.csv", {"token": KEY})]
    server.reply = FAULTS["403"]
    (quotes,) = series_of(address)
    assert quotes.name == "oil"
    assert "403 Forbidden" in quotes.notes[0]
    assert KEY not in quotes.notes[0]


def test_yahoo_through_a_stand_in_for_yfinance(bars, monkeypatch):
    frame = bars.set_index("date").rename(columns=str.title).tz_localize("America/New_York")
    replies = [frame.assign(Dividends=0.0), frame[:0]]

    def history(period, auto_adjust, timeout):
        assert (period, auto_adjust) == ("max", False)
        return replies.pop(0)

    module = SimpleNamespace(Ticker={"CL=F": SimpleNamespace(history=history)}.get)
    monkeypatch.setitem(sys.modules, "yfinance", module)
    pd.testing.assert_frame_equal(frame_of(series_of("wti-futures")[0]), bars)
    assert "Yahoo sent no prices" in series_of("yahoo:CL=F")[0].notes[0]
    monkeypatch.setitem(sys.modules, "yfinance", None)
    with pytest.raises(DownloadError, match=r"pip install yfinance"):
        series_of("gold")


def fred_rows(prices):
    return 200, prices.rename_axis("observation_date").to_csv()


@pytest.fixture
def stale_wti(server, monkeypatch):
    """Spot that ends three days before its futures, with OVX beside it."""
    futures = walk_prices(120, end="2024-03-15")
    replies = {"DCOILWTICO": fred_rows(futures[:-3] + 1), "OVXCLS": fred_rows(futures * 0 + 30)}
    server.reply = lambda query: replies[query["id"]]
    monkeypatch.setitem(SERVICES, "yahoo", lambda ticker: fred_rows(futures)[1].encode())
    return futures, replies


def test_named_spot_brings_its_drivers_and_is_brought_up_to_date(stale_wti):
    result = crudecast.forecast("wti", horizon=1, **QUIET)
    assert list(result.histories[0].drivers) == ["ovx", "wti-futures"]
    row = result.to_frame().iloc[0]
    assert (row["cutoff"], row["ds"]) == (pd.Timestamp("2024-03-15"), pd.Timestamp("2024-03-18"))
    assert row["no-change"] == pytest.approx(stale_wti[0].iloc[-1] + 1)
    unbridged = crudecast.forecast("wti", bridge="none", horizon=1, **QUIET).to_frame()
    assert unbridged["cutoff"].item() == pd.Timestamp("2024-03-12")


def test_a_usual_driver_that_cannot_be_had_is_only_noted(stale_wti):
    stale_wti[1]["OVXCLS"] = (404, "")
    result = crudecast.forecast("wti", horizon=1, **QUIET)
    assert list(result.histories[0].drivers) == ["wti-futures"]
    assert any("Carried on without ovx" in note for note in result.notes)
