"""yfinance itself, with every request of its own sent to a stand-in server on loopback."""

import json
import logging
from datetime import datetime
from urllib.parse import urlsplit

import numpy as np
import pytest
import yfinance
from yfinance.data import YfData

from crudecast.errors import InputError
from crudecast.feeds.live_curve import fetch_curve
from crudecast.feeds.options import Reading
from crudecast.feeds.sources import downloads
from tests.markets import series_of

UNKNOWN = {"code": "Not Found", "description": "No data found, symbol may be delisted"}


@pytest.fixture
def yahoo(server, monkeypatch, tmp_path):
    send = YfData._make_request

    def to_stand_in(self, url, *words, **options):
        return send(self, server.address + urlsplit(url).path, *words, **options)

    monkeypatch.setattr(YfData, "_make_request", to_stand_in)
    monkeypatch.setattr(YfData, "_get_cookie_and_crumb", lambda *_: (None, "basic"))
    yfinance.set_tz_cache_location(str(tmp_path / "zones"))
    YfData.cache_get.cache_clear()
    return server


def at(monkeypatch, moment):
    monkeypatch.setattr(downloads, "now", lambda: datetime.fromisoformat(f"{moment}-04:00"))


def chart(closes):
    """Lay out closes, by New York time, as Yahoo does."""
    meta = {"currency": "USD", "instrumentType": "FUTURE", "priceHint": 2, "validRanges": ["max"]}
    meta["exchangeTimezoneName"] = "America/New_York"
    quote = {role: list(closes.values()) for role in ("open", "high", "low", "close")}
    result = {
        "meta": meta,
        "timestamp": [int(datetime.fromisoformat(f"{t}-04:00").timestamp()) for t in closes],
        "indicators": {"quote": [quote | {"volume": [900] * len(closes)}]},
    }
    return 200, json.dumps({"chart": {"result": [result], "error": None}})


@pytest.mark.parametrize(
    ("saved", "day", "close"),
    [("2026-09-08T2249NY_last8", "2026-09-04", 96.28), ("2026-09-09T0948NY", "2026-09-08", 97.92)],
)
def test_saved_replies_give_only_settled_bars(yahoo, shared, monkeypatch, saved, day, close):
    text = (shared / "replies" / f"yahoo_BZX26_{saved}.json").read_text()
    yahoo.reply = lambda query: (200, text)
    at(monkeypatch, saved[:15])
    (quotes,) = series_of("yahoo:BZX26.NYM", market="brent")
    assert (quotes.dates[-1], round(quotes.close[-1], 2)) == (np.datetime64(day), close)


def test_an_evening_bar_and_empty_ones_are_left_out(yahoo, monkeypatch):
    closes = {"2024-06-10T00:00": 80.5, "2024-06-11T00:00": None, "2024-06-12T00:00": 81.25}
    yahoo.reply = lambda query: chart(closes | {"2024-06-13T22:49": 83.0})
    at(monkeypatch, "2024-06-13T22:49")
    assert series_of("yahoo:BZU24.NYM", market="brent")[0].close.tolist() == [80.5, 81.25]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((429, "Too Many Requests"), "limiting the rate of requests.* Wait some minutes"),
        ((404, json.dumps({"chart": {"result": None, "error": UNKNOWN}})), "Check the name"),
        ((503, "<html>Will be right back</html>"), "network"),
    ],
    ids=["rate limit", "wrong name", "outage"],
)
def test_a_failure_is_named_and_yfinance_prints_nothing(yahoo, caplog, reply, message):
    yahoo.reply = lambda query: reply
    with pytest.raises(InputError, match=message):
        series_of("wti-futures")
    assert not caplog.records
    logging.getLogger("yfinance").error("The user's own call")
    assert len(caplog.records) == 1


def test_a_live_curve_stops_asking_at_a_rate_limit_and_says_why(yahoo, monkeypatch):
    good = chart({"2024-06-11T00:00": 80.0, "2024-06-12T00:00": 81.0})
    yahoo.reply = lambda query: good
    history = yfinance.Ticker.history

    def limited(ticker, **options):
        asked.append(ticker.ticker)
        if ticker.ticker != "CLN24.NYM":
            raise yfinance.exceptions.YFRateLimitError
        return history(ticker, **options)

    asked = []
    monkeypatch.setattr(yfinance.Ticker, "history", limited)
    at(monkeypatch, "2024-06-13T09:00")
    curve = fetch_curve("wti", 12, Reading())
    assert (len(asked), curve["m1"].tolist()) == (4, [80, 81])
    assert (
        "limiting the rate of requests, so there are no prices for CLQ24" in curve.attrs["notes"][0]
    )
