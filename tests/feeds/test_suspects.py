"""Prices and dates that cannot be right, and odd ones that are."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crudecast
from crudecast.errors import InputError
from crudecast.feeds.sources import downloads
from crudecast.feeds.suspects import suspect_prices
from tests.markets import QUIET, frame_of, histories_of, series_of, walk_prices

PRICES = walk_prices(300, end="2024-06-28").round(2).rename_axis("date")


def slipped(factor, rows, prices=PRICES):
    prices = prices.copy()
    prices.iloc[rows] *= factor
    return prices


def marked(close):
    runs = suspect_prices(np.asarray(close, float))
    return [row for run in runs for row in range(run.start, run.stop)]


@pytest.mark.parametrize("factor", [10, 100, 1000, 0.1, 0.01, 0, 1 / 42, 7.45])
@pytest.mark.parametrize("row", [6, 292, 299])
def test_a_slip_is_refused_dropped_or_kept(write, factor, row):
    prices = slipped(factor, row)
    path, day = write(prices.to_csv()), PRICES.index[row]
    told = rf"line {row + 2}: {day.date()} .*--suspect drop.*--suspect keep"
    with pytest.raises(InputError, match=told):
        series_of(path)
    (quotes,) = series_of(path, suspect="drop")
    np.testing.assert_array_equal(quotes.close, PRICES.drop(day))
    assert quotes.dropped == {"a price that cannot be right": 1}
    np.testing.assert_allclose(series_of(path, suspect="keep")[0].close, prices)


def test_a_dropped_slip_leaves_the_risk_of_the_clean_prices():
    def risk(prices, **options):
        return crudecast.risk(prices, position=1000, paths=200, **options, **QUIET).to_frame()

    assert risk(slipped(100, 292), suspect="drop").equals(risk(PRICES.drop(PRICES.index[292])))


def test_drivers_are_judged_too():
    drivers = {"x": slipped(0, 200)}
    with pytest.raises(InputError, match="a missing price"):
        histories_of(PRICES, drivers=drivers)
    (history,) = histories_of(PRICES, drivers=drivers, suspect="drop")
    assert np.flatnonzero(np.isnan(history.drivers["x"])).tolist() == [200]
    with pytest.raises(InputError, match="Choose from: drop, keep"):
        histories_of(PRICES, suspect="mend")


@pytest.mark.parametrize("factor", [100, 0.001, 1 / 42, 17])
@pytest.mark.parametrize("suspect", [None, "drop"])
def test_a_new_unit_cannot_be_dropped(factor, suspect):
    with pytest.raises(InputError, match=rf"{PRICES.index[240].date()} .* 60 rows, .*one unit"):
        series_of(slipped(factor, slice(240, None)), suspect=suspect)


def test_no_slip_hides_another():
    prices = slipped(0, slice(100, 140), slipped(100, [1, 50, 51, 53, 140, 200]))
    assert marked(prices) == [50, 51, 53, *range(100, 141), 200]
    prices = slipped(10, 250, slipped(0, 260, slipped(-2, 200)))
    assert marked(prices) == [250, 260]


@given(st.dictionaries(st.integers(0, 59), st.sampled_from([0, 0.01, 0.1, -1, 4, 10, 100])))
def test_later_rows_never_change_a_judgement(slips):
    close = slipped(np.array(list(slips.values())), list(slips), PRICES[:60])
    whole = marked(close)
    for stop in range(1, 60):
        assert marked(close[:stop]) == [row for row in whole if row < stop]


def real_oddities(rng, rows=600):
    noise = rng.normal(size=rows)
    walk = np.exp(0.02 * noise.cumsum())
    spikes = np.where(rng.random(rows) < 0.03, rng.uniform(2, 12, rows), 1)
    return {
        "negative": [*(18 * walk / walk[-1]), -37.63, 10.01, 13.78],
        "quadruples": [*(3.15 * walk / walk[-1]), 13.2, 3.25],
        "climbs and falls back": [*(3 * walk / walk[-1]), 6.5, 11.3, 23.9, 30, 3],
        "power": 40 * np.exp(0.2 * noise) * spikes,
        "spread": (3 + 0.3 * noise.cumsum()).round(2),
        "returns": 0.01 * noise,
        "counts": rng.poisson(3, rows),
        "switch": np.arange(rows) // 50 % 2 == 0,
        "rate": np.abs(0.2 + 0.01 * noise.cumsum()).round(2),
        "tiny": 1e-200 * walk,
        "flat, then a move": [*[50] * rows, 51, 50.5],
        "hyperinflation": np.exp(np.linspace(0, 2.5, 200).cumsum() + 0.1 * noise[:200]),
    }


@pytest.mark.parametrize("seed", range(10))
def test_real_oddities_pass(seed):
    series = real_oddities(np.random.default_rng(seed))
    assert [name for name, close in series.items() if marked(close)] == []


@pytest.mark.parametrize("typed", ["2042-06-27", "2026-06-26", "2025-06-27"])
def test_a_mistyped_year(typed, monkeypatch):
    monkeypatch.setattr(downloads, "now", lambda: datetime.fromisoformat("2026-01-05T12:00Z"))
    prices = PRICES.rename({PRICES.index[-1]: pd.Timestamp(typed)})
    with pytest.raises(InputError, match=rf"row 300: {typed} .*year looks mistyped"):
        series_of(prices)
    np.testing.assert_array_equal(series_of(prices, suspect="drop")[0].close, PRICES[:-1])
    assert len(series_of(prices, suspect="keep")[0].close) == 300


def test_dates_may_resume_after_a_gap_or_run_on_but_not_leap_past_today(monkeypatch):
    monkeypatch.setattr(downloads, "now", lambda: datetime.fromisoformat("2024-01-05T12:00Z"))
    assert len(series_of(PRICES)[0].close) == 300
    days = pd.bdate_range(end="2019-06-28", periods=293)
    resumed = PRICES.set_axis(days.append(pd.bdate_range("2023-06-01", periods=7)))
    assert len(series_of(resumed)[0].close) == 300
    with pytest.raises(InputError, match="2032-06-01"):
        series_of(PRICES.set_axis(days.append(pd.bdate_range("2032-06-01", periods=7))))


@pytest.mark.parametrize(("role", "factor"), [("high", 100), ("low", 0), ("open", 0.1)])
def test_a_mistyped_bar_beside_a_good_close_is_missing(bars, role, factor):
    wrong = bars.copy()
    wrong.loc[80, role] *= factor
    bars.loc[80, role] = np.nan
    (quotes,) = series_of(wrong)
    pd.testing.assert_frame_equal(frame_of(quotes), bars)
    assert "row 81" in quotes.notes[0]


def test_a_zero_outside_the_range_is_missing_and_one_inside_is_a_price(bars):
    spread = bars.copy()
    spread[["open", "high", "low", "close"]] -= bars.close[80]
    assert series_of(spread)[0].close[80] == 0
    bars.loc[80, "close"] = 0
    assert series_of(bars)[0].dropped == {"a price of 0 outside the low and high": 1}


def test_no_real_price_is_suspect(shared):
    paths = [*(shared / "data").rglob("*.csv"), *(shared / "faults" / "research").glob("*.csv")]
    assert len(paths) > 30
    for path in paths:
        table = pd.read_csv(path).select_dtypes("number")
        for name in table.columns.difference(["volume"]):
            assert marked(table[name].dropna()) == [], (path.name, name)
