"""The named fuels and the euro, against the stand-in server."""

import pytest

from crudecast.errors import InputError
from crudecast.feeds.options import Reading
from crudecast.feeds.quotes import read_series
from crudecast.feeds.sources.services import SERVICES
from crudecast.market.publication import PUMP_PRICES, SAME_DAY
from tests.feeds.sources.test_services import FRED, server  # noqa: F401

# ruff: noqa: F811


@pytest.mark.parametrize(
    ("name", "asked", "market", "quote", "drivers"),
    [
        ("jet", "DJFUELUSGULF", "ulsd", "spot", "ovx ulsd-futures"),
        ("diesel", "DDFUELUSGULF", "ulsd", "spot", "ovx ulsd-futures"),
        ("gasoline", "DGASUSGULF", "rbob", "spot", "ovx rbob-futures"),
        ("ulsd-futures", "HO=F", "ulsd", "front", "ovx"),
        ("rbob-futures", "RB=F", "rbob", "front", "ovx"),
        ("natgas-futures", "NG=F", "natgas", "front", ""),
        ("pump-diesel", "GASDESW", None, None, "ulsd-futures brent-futures"),
        ("pump-gasoline", "GASREGW", None, None, "rbob-futures brent-futures"),
    ],
)
def test_fuels_know_their_market(server, monkeypatch, name, asked, market, quote, drivers):
    monkeypatch.setitem(SERVICES, "yahoo", {asked: FRED.encode()}.get)
    server.reply = lambda query: (200, FRED) if query["id"] == asked else (404, "")
    (quotes,) = read_series(name)
    assert (quotes.name, quotes.calendar.market, quotes.quote) == (name, market, quote)
    assert quotes.unit == ("USD/MMBtu" if market == "natgas" else "USD/gallon")
    assert list(quotes.entry.drivers) == drivers.split()
    assert (quotes.publication == PUMP_PRICES) == (market is None)


def test_jet_is_no_longer_wti(server):
    with pytest.raises(InputError, match=r"market of jet is ulsd, not wti\. Leave --market out"):
        read_series("jet", Reading(market="wti"))


def test_the_euro_comes_from_the_ecb(server, monkeypatch):
    monkeypatch.setenv("CRUDECAST_ECB_URL", server.address)
    rows = [f'EXR.D.USD,2024-03-{day},1.09{day},"US dollar, 2.15 pm"\r\n' for day in (13, 14)]
    server.reply = lambda query: (200, "KEY,TIME_PERIOD,OBS_VALUE,TITLE\r\n" + "".join(rows))
    (quotes,) = read_series("eurusd")
    assert server.requests == [("/service/data/EXR/D.USD.EUR.SP00.A", {"format": "csvdata"})]
    assert quotes.close.tolist() == [1.0913, 1.0914]
    assert (quotes.unit, quotes.publication) == ("USD/EUR", SAME_DAY)
    server.reply = lambda query: (200, "<html>\nDown for maintenance\n</html>")
    assert "Used the copy cached" in read_series("ecb:usd")[0].notes[0]
    with pytest.raises(InputError, match="ecb:GBP: the reply holds no prices"):
        read_series("ecb:GBP")
