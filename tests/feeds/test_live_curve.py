"""The live curve, against a stand-in for yfinance."""

import json
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.live_curve import fetch_curve
from crudecast.feeds.options import Reading
from crudecast.feeds.sources import downloads
from crudecast.market.contracts import RollsAhead
from tests.markets import history_of

NEW_YORK = "America/New_York"


@pytest.fixture
def yahoo(monkeypatch):
    """Serve ``yahoo.bars`` on 22 August 2024, two days after WTI's September contract expired."""
    days = pd.bdate_range(end="2024-08-22", periods=200, tz=NEW_YORK)
    prices = {"CLU24.NYM": 74.1, "CLV24.NYM": 73.2, "CLX24.NYM": np.nan, "CLZ24.NYM": 71.4}
    bars = {k: pd.DataFrame({"Close": float(np.float32(v))}, days) for k, v in prices.items()}
    state = SimpleNamespace(bars=bars, asked=[], now=datetime(2024, 8, 22, 23, tzinfo=UTC))

    def ticker(name):
        state.asked.append(name)
        return SimpleNamespace(history=lambda **_: state.bars.get(name, pd.DataFrame()))

    monkeypatch.setitem(sys.modules, "yfinance", SimpleNamespace(Ticker=ticker))
    monkeypatch.setattr(downloads, "now", lambda: state.now)
    return state


def test_contracts_are_ranked_across_an_expiry_and_today_is_left_out(yahoo):
    curve = fetch_curve("wti", 4, Reading())
    assert (len(curve), curve.index[-1]) == (60, pd.Timestamp("2024-08-21"))
    expected = [[74.1, 73.2, np.nan, 71.4], [73.2, np.nan, 71.4, np.nan]]
    np.testing.assert_array_equal(curve.iloc[-2:, :4], expected)
    assert curve.attrs == {
        "notes": ("Yahoo gave no prices for CLX24.NYM, CLF25.NYM.",),
        "market": "wti",
        "unit": "USD/barrel",
    }


def test_as_of_chooses_the_contracts_and_cuts_them(yahoo):
    curve = fetch_curve("wti", 2, Reading(as_of="2024-08-15"))
    assert sorted(yahoo.asked) == ["CLQ24.NYM", "CLU24.NYM", "CLV24.NYM"]
    assert curve.index[-1] == pd.Timestamp("2024-08-15")
    assert curve.iloc[-1, :2].tolist() == [74.1, 73.2]


def test_a_dead_service_is_given_up_quickly_or_the_cache_stands_in(yahoo, monkeypatch):
    good = fetch_curve("wti", 3, Reading())
    yahoo.bars, yahoo.asked = {}, []
    with pytest.raises(InputError, match=r"no live curve for wti.*Yahoo sent no prices"):
        fetch_curve("wti", 24, Reading(no_cache=True))
    assert len(yahoo.asked) == 4
    kept = fetch_curve("wti", 3, Reading(as_of="2024-08-21"))
    pd.testing.assert_frame_equal(kept, good)
    assert "Used the copy cached" in kept.attrs["notes"][0]
    monkeypatch.setitem(sys.modules, "yfinance", None)
    with pytest.raises(InputError, match="pip install yfinance"):
        fetch_curve("ulsd", 24, Reading())
    with pytest.raises(InputError, match="Yahoo lists no gasoil"):
        fetch_curve("gasoil", 2, Reading())


@pytest.mark.parametrize(
    ("saved", "day", "price"),
    [("2026-09-08T2249NY_last8", "2026-09-04", 96.28), ("2026-09-09T0948NY", "2026-09-08", 97.92)],
)
def test_saved_replies_give_settlements_only(yahoo, shared, saved, day, price):
    reply = json.loads((shared / f"replies/yahoo_BZX26_{saved}.json").read_text())
    chart = reply["chart"]["result"][0]
    times = pd.to_datetime(chart["timestamp"], unit="s", utc=True).tz_convert(NEW_YORK)
    bars = pd.DataFrame(chart["indicators"]["quote"][0], times).rename(columns=str.title)
    yahoo.bars = {"BZX26.NYM": bars}
    yahoo.now = datetime.fromtimestamp(chart["meta"]["regularMarketTime"], UTC)
    curve = fetch_curve("brent", 2, Reading())
    assert (curve.index[-1], curve["m1"].iloc[-1]) == (pd.Timestamp(day), price)


@pytest.fixture
def switched_early(yahoo):
    """On 19 August, CL=F has been October's contract for two days, though September's trades."""
    yahoo.now = datetime(2024, 8, 20, 12, tzinfo=UTC)
    yahoo.bars = {name: bars[:"2024-08-19"] for name, bars in yahoo.bars.items()}
    yahoo.bars["CL=F"] = yahoo.bars["CLU24.NYM"].copy()
    yahoo.bars["CL=F"].iloc[-2:] = yahoo.bars["CLV24.NYM"].iloc[-1]
    return yahoo


def test_a_named_future_brings_its_curve_and_survives_the_early_switch(switched_early):
    history = history_of("wti-futures", live=True, months=1)
    first, *contracts = switched_early.asked  # Those are fetched side by side, in any order.
    assert (first, sorted(contracts)) == ("CL=F", [f"CL{month}24.NYM" for month in "QUVX"])
    assert history.close[-3:].tolist() == pytest.approx([74.1] * 3)
    assert RollsAhead.after(history, 2).shift == pytest.approx([0, -0.9])


def test_without_a_curve_the_early_switch_is_no_move(switched_early):
    history = history_of("wti-futures", live=True)
    assert switched_early.asked == ["CL=F"]
    assert np.ptp(history.held) == 0 < np.ptp(history.close)


def test_the_sample_fetches_no_curve(yahoo):
    history_of("sample", usual=True, live=True, months=12)
    assert yahoo.asked == []
