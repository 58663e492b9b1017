from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from crudecast.feeds.sources import downloads
from tests.markets import series_of


def rising(index):
    return pd.Series(70.0 + np.arange(len(index)), index)


def test_stray_weekends_go_and_true_weekends_stay():
    days = pd.date_range("2024-01-01", periods=70)
    assert len(series_of(rising(days))[0].dates) == 70
    carried = rising(days).where(days.day_of_week < 5).ffill()
    for series, strays in ((rising(days[days.day_of_week != 5]), 10), (carried, 20)):
        (quotes,) = series_of(series)
        assert quotes.dropped == {"a weekend in a weekday series": strays}
        assert len(quotes.dates) == 50
        assert f"Dropped {strays} rows" in quotes.notes[0]


def test_only_holidays_that_repeat_are_dropped_and_only_for_a_market():
    series = rising(pd.bdate_range("2024-01-02", "2024-02-29"))
    series["2024-01-15"], series["2024-01-24"] = series["2024-01-12"], series["2024-01-23"]
    assert series_of(series)[0].dropped == {}
    (quotes,) = series_of(series, market="wti")
    assert list(series.index.difference(quotes.dates)) == [pd.Timestamp("2024-01-15")]


def test_gaps_and_extremes_are_kept_and_copies_dropped(write):
    rows = "2020-04-16,0\n2020-04-17,.\n2020-04-20,-37.63\n2020-04-20,-37.63\n2020-04-21,1e6\n"
    (quotes,) = series_of(write(rows))
    assert quotes.close.tolist() == [0, -37.63, 1e6]
    assert quotes.dropped == {"no price": 1, "the same date and value twice": 1}


@pytest.mark.parametrize(
    ("market", "clock", "last"),
    [
        ("wti", "2024-03-20T18:29Z", "2024-03-19"),
        ("wti", "2024-03-20T18:30Z", "2024-03-20"),
        ("wti", "2024-03-21T03:00+09:00", "2024-03-19"),
        ("wti", "2024-03-19T23:00Z", "2024-03-19"),
        ("brent", "2024-03-20T19:29Z", "2024-03-19"),
        ("brent", "2024-03-20T19:30Z", "2024-03-20"),
        (None, "2024-03-20T20:59Z", "2024-03-19"),
        (None, "2024-03-20T21:00Z", "2024-03-20"),
    ],
)
def test_today_waits_for_the_settlement(market, clock, last, monkeypatch):
    monkeypatch.setattr(downloads, "now", lambda: datetime.fromisoformat(clock))
    (quotes,) = series_of(rising(pd.bdate_range("2024-03-01", "2024-03-20")), market=market)
    assert quotes.dates[-1] == np.datetime64(last)
    assert bool(quotes.notes) == (last == "2024-03-19")


def test_a_thin_last_row_draws_a_note(bars):
    assert not series_of(bars)[0].notes
    bars.loc[89, "volume"] = 20_000
    assert "of the usual volume" in series_of(bars)[0].notes[0]


def test_text_in_the_volume_is_reported_and_not_refused(bars):
    bars = bars.astype({"volume": object})
    bars.loc[3, "volume"] = "see note"
    (quotes,) = series_of(bars)
    assert np.isnan(quotes.columns["volume"][3])
    assert "'see note' in row 4" in quotes.notes[0]


def test_the_unit_and_the_columns_are_reported(write):
    (quotes,) = series_of(write("Day,Adj Close,Close (USD/bbl)\n2024-01-15,1,70.5\n", "oil.csv"))
    assert (quotes.name, quotes.unit) == ("oil", "USD/barrel")
    assert quotes.taken == {"date": "Day", "close": "Close (USD/bbl)"}
    assert "left 'Adj Close'" in quotes.notes[0]
