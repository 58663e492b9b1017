"""A desk from one morning to the next."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.feeds import loading
from crudecast.feeds.curve_sources import front_of
from crudecast.feeds.sources import downloads
from tests.futures import by_rank, moving_contracts
from tests.markets import QUIET, walk_prices

PRICES = walk_prices(100, end="2021-02-05").rename_axis("date")
QUICK = 'model = "no-change"\nhorizon = 3\nmonths = 1\npaths = 200\n'
SERIES = '[series.a]\nsource = "a.csv"\n'


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def morning(day, prices=PRICES, text=SERIES, **options):
        now = datetime.fromisoformat(f"{day} 11:00").replace(tzinfo=UTC)
        monkeypatch.setattr(downloads, "now", lambda: now)
        prices.to_csv("a.csv")
        Path("desk.toml").write_text(QUICK + text)
        return crudecast.run(**QUIET, **options)

    return morning


def table(name):
    return crudecast.score("desk.toml", table=name).to_frame()


def test_the_first_issue_is_scored_by_date(desk, monkeypatch):
    known = PRICES[:"2021-01-26"]
    assert desk("2021-01-27", known).exit_status == 0
    before = Path("ledger.sqlite").read_bytes()
    desk("2021-01-28", known)
    assert Path("ledger.sqlite").read_bytes() == before
    revised = desk("2021-01-27", known + 1).changes.set_index("item").loc["price"]
    assert revised["now"] - revised["previous"] == pytest.approx(1)
    PRICES.drop(pd.Timestamp("2021-01-28")).to_csv("a.csv")
    monkeypatch.setattr(downloads, "now", lambda: datetime(2021, 2, 8, tzinfo=UTC))
    rows = table("ledger")
    assert rows["first"].tolist() == [True] * 3 + [False] * 3
    assert rows["live"].all()
    np.testing.assert_allclose(rows["y"][:3], [PRICES["2021-01-27"], np.nan, PRICES["2021-01-29"]])
    assert table("scores")["rmse"][0] == pytest.approx(abs(PRICES["2021-01-27"] - known.iloc[-1]))
    assert table("outlooks")["y"][0] == pytest.approx(
        PRICES.drop(pd.Timestamp("2021-01-28"))["2021-01"].mean()
    )


def mornings(desk, prices, text=SERIES, days=("2021-01-25", "2021-01-26", "2021-01-27")):
    return [desk("2021-02-08", prices, text, as_of=day) for day in days][-1]


@pytest.mark.parametrize("how", ["source", "content"])
def test_a_key_that_names_another_series_is_not_scored_on_it(desk, how):
    mornings(desk, PRICES)
    other = (PRICES * (1.004 if how == "source" else 1.05)).rename("close")
    other.to_csv("b.csv")
    text = SERIES.replace("a.csv", "b.csv") if how == "source" else SERIES
    page = mornings(desk, other, text, ["2021-01-27"])
    assert page.changes["previous"].isna().all()
    assert page.record["issued"].tolist() == [1, 1]
    assert any("3 days" in note and "another series" in note for note in page.notes)
    rows = table("ledger")
    assert rows["first"].tolist() == rows["y"].notna().tolist() == [False] * 9 + [True] * 3
    np.testing.assert_allclose(rows["y"][9:], other["2021-01-28":][:3])


def test_a_moved_file_and_a_revised_price_keep_their_record(desk):
    mornings(desk, PRICES)
    revised = PRICES.mask(PRICES.index == "2021-01-26", PRICES * 1.04)
    for name in ("a.csv", "moved.csv"):
        revised.to_csv(name)
        Path("desk.toml").write_text(QUICK + SERIES.replace("a.csv", name))
        rows = table("ledger")
        np.testing.assert_allclose(rows["y"], revised[rows["ds"]])
    (PRICES + 9).to_csv("moved.csv")
    assert table("scores").empty


def test_a_book_is_loaded_once_and_may_be_named_for_its_market(desk, monkeypatch):
    curve, loaded = by_rank(*moving_contracts("wti", 110)).rename_axis("date"), []
    monkeypatch.setattr(loading, "front_of", lambda *a: loaded.append(a) or front_of(*a))
    Path("book.csv").write_text("market,contract,lots\nwti,m2,5\n")
    text = '[books.wti]\nname = "Crude spreads"\nbook = "book.csv"\ncurve = {wti = "a.csv"}\n'
    desk("2021-02-02", curve, text + SERIES + 'column = "m9"', as_of="2021-01-27")
    assert len(loaded) == 1
    assert "<h2>Crude spreads</h2>" in Path("desk.html").read_text()
    assert table("risk")["pnl"][0] == pytest.approx(5000 * curve["m2"].diff()["2021-01-28"])


def test_the_keys_that_shape_a_page_reach_it(desk):
    keys = 'level = [50]\nbuckets = "3%,7%"\n[series.b]\nsource = "a.csv"\nmodel = "grnn"'
    page = desk("2021-02-08", text=SERIES + keys)
    shown = Path("desk.html").read_text().partition("<details>")[0]
    assert all(words in shown for words in ("50% range", "3-7%", "chosen model"))
    assert f"{page.briefs['b'].forecast.frame['grnn'].iloc[-1]:.2f}" in shown
    assert "grnn" not in shown


def test_stale_prices_and_replays_are_not_live(desk):
    late = desk("2021-03-01")
    assert (late.exit_status, str(late.stale["a"].due)) == (3, "2021-02-26")
    assert desk("2021-03-01", as_of="2021-02-01").exit_status == 0
    assert not table("ledger")["live"].any()


def test_a_price_that_had_settled_is_no_live_forecast(desk):
    assert not desk("2021-01-28", PRICES[:"2021-01-26"], SERIES + "delay = 3").stale
    assert table("ledger")["live"].tolist() == [False, True, True]


def test_a_failed_series_does_not_stop_the_rest(desk):
    long = pd.concat({"x": PRICES, "y": PRICES[-9:]}, names=["unique_id"])
    text = 'workbook = "d.xlsx"\n' + SERIES + '[series.b]\nsource = "absent.csv"'
    page = desk("2021-02-08", long, text)
    assert (list(page.briefs), list(page.failed), page.exit_status) == (["a/x"], ["a/y", "b"], 3)
    assert Path("desk.html").exists()
    assert len(pd.read_excel("d.xlsx", "forecast", engine="calamine")) == 3
    ahead = crudecast.forecast("a.csv", model="no-change", **QUIET)
    assert set(ahead.frame["unique_id"]) == {"x"}
    assert any(note.startswith("y: Left out") for note in ahead.notes)


def test_a_shared_source_is_fetched_once_and_its_key_is_not_kept(desk, monkeypatch):
    fetched = []
    monkeypatch.setattr(downloads, "get", lambda at: fetched.append(at) or PRICES.to_csv().encode())
    driver = 'drivers = {d = "http://127.0.0.1/d.csv?key=SECRET"}\n'
    page = desk("2021-02-08", text=driver + SERIES + SERIES.replace(".a]", ".b]"))
    assert (len(page.briefs), len(fetched)) == (2, 1)
    assert b"SECRET" not in Path("ledger.sqlite").read_bytes()


def test_a_value_at_risk_is_scored_on_the_contracts_then_held(desk):
    days, months, fronts = moving_contracts("wti", 110)
    curve = by_rank(days, months, fronts).rename_axis("date")
    eve = np.flatnonzero(np.diff(fronts))[-1]
    Path("book.csv").write_text("market,contract,lots\nwti,m2,5\n")
    text = '[books.b]\nbook = "book.csv"\ncurve = {wti = "a.csv"}\n'
    text += SERIES + 'column = "m1"\nmarket = "wti"\ncurve = "a.csv"\nposition = 7'
    assert not desk("2021-02-02", curve, text, as_of=days[eve]).failed
    Path("book.csv").write_text("market,contract,lots\nwti,m4,-1\n")
    gain = months[eve + 1, fronts[eve] + 1] - months[eve, fronts[eve] + 1]
    profits = table("risk").set_index("unique_id")["pnl"]
    assert profits.to_dict() == pytest.approx({"a": 7 * gain, "b": 5000 * gain})


def test_a_bridges_estimate_is_no_outcome(desk):
    (PRICES + 1).to_csv("f.csv")
    text = SERIES + 'drivers = {f = "f.csv"}\nbridge = "f"\n'
    desk("2021-02-08", PRICES[:"2021-02-02"], text, as_of="2021-02-01")
    assert table("ledger")["y"].notna().tolist() == [True, False, False]
