import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crudecast.errors import InputError
from crudecast.feeds.alignment import align
from crudecast.feeds.loading import load_drivers
from crudecast.feeds.options import Loading
from crudecast.feeds.sources.catalogue import CATALOGUE
from crudecast.market.calendars import Calendar
from tests.markets import histories_of, history_of, series_of

DAYS = pd.bdate_range("2024-01-01", "2024-04-30", unit="s")


def stamped(index):
    """A series whose value spells its date: 312 for 12 March."""
    return pd.Series(100.0 * index.month + index.day, index)


def seen(driver, target=DAYS, **options):
    (history,) = histories_of(stamped(target), drivers={"x": driver}, **options)
    return pd.Series(history.drivers["x"], history.dates), " ".join(history.markets["x"].notes)


def test_a_daily_driver_is_known_that_evening_and_never_carried():
    values, notes = seen(stamped(DAYS.drop(["2024-02-14", "2024-04-30"])))
    assert values["2024-02-13"] == 213
    assert list(values.index[values.isna()].day) == [14, 30]
    assert "known on the evening of its date" in notes
    assert "the value due by 2024-04-30 is absent" in notes


def test_lags_count_calendar_days():
    values, notes = seen(stamped(DAYS), lags={"x": 2})
    assert values["2024-03-11":"2024-03-13"].tolist() == [308, 308, 311]
    assert "2 calendar days after" in notes


def test_a_weekly_driver_needs_a_lag_and_waits_for_it():
    stocks = stamped(DAYS[DAYS.day_of_week == 4].drop(["2024-03-22"]))
    with pytest.raises(InputError, match="--lag x=DAYS"):
        seen(stocks)
    values, _ = seen(stocks, lags={"x": 5})
    assert values["2024-03-08":"2024-03-13"].tolist() == [301, 301, 301, 308]
    assert values["2024-03-27":"2024-04-02"].isna().all()
    assert values[["2024-03-26", "2024-04-03"]].tolist() == [315, 329]


def test_a_monthly_driver_lasts_until_the_next_is_due():
    values, _ = seen(stamped(pd.date_range("2023-11-30", "2024-02-29", freq="ME")), lags={"x": 10})
    assert values[["2024-03-08", "2024-03-11", "2024-04-09"]].tolist() == [131, 229, 229]
    assert np.isnan(values["2024-04-10"])


def test_hourly_bars_see_a_daily_value_only_once_its_day_has_ended():
    hours = pd.date_range("2024-03-11", periods=100, freq="h")
    values, _ = seen(stamped(DAYS), hours)
    assert values[["2024-03-12 23:00", "2024-03-13 00:00"]].tolist() == [311, 312]
    values, _ = seen(pd.Series(hours.hour * 1.0, hours).drop(hours[30]), hours)
    np.testing.assert_array_equal(values.iloc[29:32], [5, np.nan, 7])
    values, _ = seen(pd.Series(hours.hour * 1.0, hours)[::4], hours)
    assert values.iloc[6:8].tolist() == [0, 4]


@pytest.mark.parametrize(
    ("name", "observed", "date", "expected"),
    [
        ("wti", "B", "2024-03-12", 304),
        ("wti", "B", "2024-03-13", 311),
        ("crude-stocks", "W-FRI", "2024-03-13", 308),
        ("crude-stocks", "W-FRI", "2024-02-21", 209),
        ("crude-stocks", "W-FRI", "2024-02-22", 216),
        ("usd-twd", "B", "2024-03-15", 308),
        ("usd-twd", "B", "2024-03-18", 315),
        ("ovx", "B", "2024-03-12", 311),
    ],
)
def test_publication_rules(name, observed, date, expected):
    (quotes,) = series_of(stamped(pd.date_range("2024-01-01", "2024-04-30", freq=observed)))
    rule, dates = CATALOGUE[name].publication, np.array([date], "M8[s]")
    assert align(quotes, rule, dates, Calendar())[0].tolist() == [expected]


@given(st.integers(25, 80), st.sets(st.integers(0, 86), max_size=8), st.integers(0, 9))
def test_as_of_equals_cut_inputs_and_the_past_of_whole_ones(row, holes, lag):
    def loaded(stop=None, **options):
        daily = stamped(DAYS.delete(list(holes)))[:stop]
        (history,) = histories_of(
            stamped(DAYS)[:stop],
            market="wti",
            drivers={"daily": daily, "weekly": daily[daily.index.day_of_week == 4]},
            lags={"daily": lag, "weekly": lag},
            curve=pd.DataFrame({"m1": daily, "m2": daily + 1}),
            **options,
        )
        return history

    holes = {hole for hole in holes if hole > 20}
    cutoff = DAYS[row]
    asked = loaded(as_of=cutoff.date())
    for other in (loaded(cutoff), loaded().upto(cutoff.to_numpy())):
        assert repr(other.calendar) == repr(asked.calendar)
        np.testing.assert_equal(dict(other.columns), dict(asked.columns))


def test_as_of_hides_later_faults_and_covers_its_whole_day(write):
    path = write("date,close\n2024-01-15,70\n2024-01-16,71\n2024-01-17,oops\n2024-01-17,9\n")
    assert histories_of(path, as_of="2024-01-16")[0].close.tolist() == [70, 71]
    hours = stamped(pd.date_range("2024-03-11", periods=72, freq="h"))
    assert len(histories_of(hours, as_of="2024-03-12")[0]) == 48
    assert len(histories_of(hours, as_of="2024-03-12 05:00")[0]) == 30


def test_a_driver_that_starts_after_as_of_is_absent():
    history = history_of(stamped(DAYS), drivers={"x": stamped(DAYS[40:])}, as_of="2024-01-31")
    assert np.isnan(history.drivers["x"]).all()
    assert len(history.markets["x"]) == len(history.tail(3).markets["x"]) == 0
    assert history.markets["x"].notes == (
        "Driver x: the value due by 2024-01-31 is absent, so it is not used.",
    )


def test_a_market_keeps_its_own_rows_and_notes_and_waits_for_its_lag():
    stocks = stamped(DAYS[DAYS.day_of_week == 4]).replace(202, np.nan)
    history = history_of(stamped(DAYS), drivers={"x": stocks}, lags={"x": 5}, as_of="2024-04-30")
    market = history.markets["x"]
    assert (market.name, market.calendar.frequency, market.close[-1]) == ("x", "weekly", 419)
    assert (market.published - market.dates == np.timedelta64(5, "D")).all()
    assert market.notes[0] == "Driver x: Dropped 1 row (2024-02-02): no price."
    assert history.notes == ()
    for cutoff, newest in (("2024-03-12", 301), ("2024-03-13", 308)):
        assert history.upto(np.datetime64(cutoff)).markets["x"].close[-1] == newest


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize("driver", ["B", "4h"])
@pytest.mark.parametrize("target", ["B", "h"])
def test_a_markets_last_close_is_the_aligned_value(target, driver, lag):
    def numbered(rule):
        index = pd.date_range("2024-03-04", "2024-03-15", freq=rule)
        return pd.Series(100.0 + np.arange(len(index)), index)

    history = history_of(numbered(target), drivers={"x": numbered(driver)}, lags={"x": lag})
    known = np.flatnonzero(np.isfinite(history.drivers["x"]))
    newest = [history.rows(0, row + 1).markets["x"].close[-1] for row in known]
    assert len(known) > len(history) / 2
    assert newest == history.drivers["x"][known].tolist()


def test_a_history_is_only_cut():
    hours = history_of(stamped(pd.date_range("2024-03-11", periods=72, freq="h")))
    assert len(history_of(hours, as_of="2024-03-12", no_cache=True)) == 48
    assert len(history_of(hours, as_of="2024-03-12 05:00")) == 30
    with pytest.raises(InputError, match="no rows on or before 2024-03-10"):
        history_of(hours, as_of="2024-03-10")
    with pytest.raises(InputError, match="market cannot apply to a History"):
        history_of(hours, market="wti")


def test_a_drivers_column_and_date_format(write):
    path = write("date,a,b\n02/01/2024,1,2\n03/01/2024,3,4\n")
    with pytest.raises(InputError, match="FILE#COLUMN"):
        seen(str(path), date_format="%d/%m/%Y")
    assert seen(f"{path}#b", date_format="%d/%m/%Y")[0]["2024-01-03"] == 4


def test_curves_join_on_exact_dates():
    curve = pd.DataFrame({"M12": 2.0, "M1": 1.0, "other": 3.0}, DAYS[:-1])
    (history,) = histories_of(stamped(DAYS), curve=curve)
    np.testing.assert_equal(
        history.tail(2).group("curve:"), {"m1": [1, np.nan], "m12": [2, np.nan]}
    )
    assert "The curve has no prices for 2024-04-30." in history.notes


def test_an_old_last_price_is_reported():
    series = stamped(DAYS[:10])
    assert histories_of(series, as_of="2024-01-15")[0].notes == ()
    assert histories_of(series, as_of="2024-01-16")[0].notes == (
        "The last price, of 2024-01-12, is 4 days old.",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drivers": {f"d{n}": "absent.csv" for n in range(51)}}, "limit is 50"),
        ({"lags": {"x": 1}}, "not a driver"),
        ({"drivers": {"x": stamped(DAYS)}, "lags": {"x": -1}}, "from 0 to 3,660"),
        ({"drivers": {"x": stamped(DAYS)}, "bridge": "x"}, "no use on past cutoffs"),
        ({"curve": stamped(DAYS).rename("front")}, "m1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        histories_of(stamped(DAYS), **options)


def test_the_sample_needs_neither_heavy_imports_nor_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "from crudecast.feeds.loading import load\n"
        "(h,) = load('sample')\n"
        "print(h.dates[0], h.close[0], *{'arch', 'httpx', 'scipy', 'numba'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "1986-01-02T00:00:00 25.56\n"


@pytest.mark.parametrize(("as_of", "old"), [("2024-03-15", []), ("2024-05-10", ["10 days old"])])
def test_a_books_spot_prices_age_only_up_to_as_of(as_of, old):
    (spot,) = load_drivers(Loading(drivers={"x": stamped(DAYS)}, as_of=as_of)).values()
    assert re.findall(r"[\d,]+ days old", " ".join(spot.notes)) == old
