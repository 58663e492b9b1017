import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from crudecast import InputError
from crudecast.feeds.event_files import read_event_calendar
from crudecast.feeds.options import Reading
from crudecast.market.events import EventCalendar
from tests.markets import history_of, walk_prices


def marked(end="2021-01-15", rows=330, market=None, prices=None, **files):
    history = read_event_calendar(Reading(), **files).mark(
        history_of(walk_prices(rows, end=end) if prices is None else prices, market=market)
    )
    return pd.DataFrame(dict(history.columns), history.dates)


def days_of(column):
    return column.index[column == 1].strftime("%Y-%m-%d").tolist()


def own(*rows):
    return pd.DataFrame(rows, columns=["date", "kind", "scheduled"][: len(rows[0])])


def releases(misses, first="2020-01-03"):
    dates = pd.date_range(first, periods=len(misses), freq="7D")
    return pd.DataFrame({"week_ending": dates, "actual": np.add(misses, 5.0), "consensus": 5.0})


def test_a_weekend_event_belongs_to_the_next_trading_day():
    spring = marked().loc["2020-03":"2020-04"]
    assert days_of(spring["event:opec"]) == ["2020-03-06", "2020-04-09", "2020-04-13"]
    assert days_of(spring["event:fomc"]) == ["2020-03-03", "2020-03-16", "2020-04-29"]


def test_inventory_is_released_on_wednesday_or_later_after_a_holiday():
    september = marked().loc["2020-09", "event:inventory"]
    assert days_of(september) == [f"2020-09-{day}" for day in ("02", "10", "16", "23", "30")]


def test_only_scheduled_events_are_known_in_advance():
    frame = marked()
    assert [name for name in frame if name.startswith("next:")] == [
        "next:opec",
        "next:fomc",
        "next:inventory",
    ]
    assert frame["next:opec"].isna().all()
    # The cut of 2020-03-03 was not on the calendar; the meeting of 03-18 was, until 03-15.
    assert frame.loc["2020-03-02", "next:fomc"] == np.busday_count("2020-03-02", "2020-03-18")
    assert frame.loc["2020-03-16", "next:fomc"] == np.busday_count("2020-03-16", "2020-04-29")
    assert frame.loc["2020-04-28", "next:fomc"] == 1


def test_bars_are_counted_on_the_market_calendar():
    events = own(("2020-11-26", "talks", "yes"), ("2020-11-30", "talks", "yes"))
    bars = marked("2020-11-27", market="wti", events=events)["next:talks"]
    assert bars[["2020-11-24", "2020-11-25", "2020-11-27"]].tolist() == [2, 1, 1]


@pytest.mark.parametrize("cutoff", ["2020-04-28", "2020-09-08", "2020-12-31"])
def test_columns_are_the_same_whether_or_not_the_file_goes_on(cutoff):
    prices = walk_prices().drop(pd.to_datetime(["2020-04-29", "2020-09-09"]))
    whole, cut = marked(prices=prices), marked(prices=prices[:cutoff])
    pd.testing.assert_frame_equal(whole[:cutoff], cut)


def test_outside_its_span_a_calendar_is_unknown():
    late, early = marked("2027-03-03"), marked("2000-03-01")
    assert late.loc["2026-01":"2026-11", "event:opec"].notna().all()
    assert late.loc["2026-12":, "event:opec"].isna().all()
    assert early.loc[:"1999-12-30", ["event:fomc", "next:fomc"]].isna().all(axis=None)
    assert marked("2028-03-01").loc["2028-01-26":, "next:fomc"].isna().all()


def test_coming_never_passes_silence_off_as_no_events():
    coming = EventCalendar().coming(np.datetime64("2027-01-15"))
    assert coming.dropna().astype(str).to_numpy().tolist() == [
        ["2027-01-21", "inventory", "scheduled"],
        ["2027-01-27", "fomc", "scheduled"],
        ["2027-01-27", "inventory", "scheduled"],
    ]
    assert coming.loc[coming["date"].isna(), ["kind", "status"]].to_numpy().tolist() == [
        ["opec", "calendar unknown after 2026-11-29"],
        ["hurricane", "calendar unknown after 2025-12-31"],
    ]
    early = EventCalendar().coming(np.datetime64("1990-01-02")).set_index("kind")
    assert early.loc["fomc", "status"] == "calendar unknown before 2000-01-01"
    assert early["date"].isna().all()
    before_katrina = EventCalendar().coming(np.datetime64("2005-08-25")).set_index("kind")
    assert before_katrina.loc["hurricane", "status"] == "not known in advance"


def expected(today, kind):
    coming = EventCalendar().coming(np.datetime64(today), replayed=True).dropna()
    return coming.loc[coming["kind"] == kind, "date"].astype(str).tolist()


@pytest.mark.parametrize(
    ("today", "kind", "days"),
    [
        ("2025-02-28", "opec", []),
        ("2025-03-31", "opec", []),
        ("2025-04-28", "opec", ["2025-05-05"]),
        ("2025-05-02", "opec", ["2025-05-03"]),
        ("2025-05-22", "opec", ["2025-05-28", "2025-06-01"]),
        ("2026-11-20", "opec", ["2026-11-29"]),
        ("2027-10-20", "fomc", []),
        ("2027-11-10", "fomc", ["2027-11-17"]),
        ("2027-12-01", "fomc", []),
        ("2022-06-17", "inventory", ["2022-06-23", "2022-06-29"]),
        ("2025-12-15", "inventory", ["2025-12-17", "2025-12-24"]),
        ("2025-12-22", "inventory", ["2025-12-29", "2025-12-31"]),
        ("2030-05-20", "inventory", ["2030-05-22", "2030-05-30"]),
        ("2061-12-28", "inventory", ["2061-12-29", "2062-01-05", "2062-01-11"]),
    ],
)
def test_a_replay_expects_what_had_been_announced_by_then(today, kind, days):
    assert expected(today, kind) == days


def test_a_meeting_is_counted_down_to_only_once_it_is_announced():
    frame = marked("2025-09-30")
    assert days_of(frame.loc["2025-03":"2025-05-10", "event:opec"]) == [
        "2025-03-03",
        "2025-04-03",
        "2025-05-05",
    ]
    bars = frame["next:opec"]
    assert bars[:"2024-12-04"].isna().all()
    assert bars["2025-04-02"] == np.busday_count("2025-04-02", "2025-05-28")
    assert bars["2025-04-03"] == np.busday_count("2025-04-03", "2025-05-05")
    assert bars["2025-08-01"] == 1


def test_a_sudden_delay_of_the_report_is_not_foreseen():
    frame = marked("2022-07-29")
    assert frame.loc["2022-06-22", "next:inventory"] == 1
    assert days_of(frame.loc["2022-06-14":"2022-06-30", "event:inventory"]) == [
        "2022-06-15",
        "2022-06-29",
    ]


def test_inventory_dates_never_run_out():
    year = marked("2030-12-31").loc["2030"]
    assert year[["event:inventory", "next:inventory"]].notna().all(axis=None)
    assert year["event:inventory"].sum() == 52
    assert EventCalendar().coverage().set_index("kind").loc["inventory", "complete to"] == "no end"


def test_own_events_join_a_kind_or_found_one():
    events = own(("2020-05-09", "OPEC"), ("2020-05-09", "Strike"), ("2020-07-01", "strike"))
    frame = marked(events=events)
    assert days_of(frame.loc["2020-05", "event:opec"]) == ["2020-05-11"]
    assert days_of(frame["event:strike"]) == ["2020-05-11", "2020-07-01"]
    assert frame.loc["2020-07-02":, "event:strike"].isna().all()
    assert "next:strike" not in frame
    assert (
        read_event_calendar(Reading(), events).kinds["opec"].last
        == EventCalendar().kinds["opec"].last
    )


def test_an_unmarked_date_is_coming_only_if_today_is_not_replayed():
    calendar = read_event_calendar(
        Reading(),
        own(("2020-05-08", "a", ""), ("2020-05-08", "b", "yes"), ("2020-05-08", "c", "no")),
    )

    def listed(replayed):
        coming = calendar.coming(np.datetime64("2020-05-07"), replayed)
        return coming.loc[coming["status"] == "scheduled", "kind"].tolist()[:-2]

    assert (listed(False), listed(True)) == (["a", "b"], ["b"])


def test_a_surprise_is_judged_by_earlier_ones_and_dated_by_its_publication():
    misses = np.ones(45)
    misses[[3, 25, 34, 35]] = 50, -3, 4, 1e6
    # Row 3 comes before any threshold, and row 35's week is followed by Labor Day.
    flags = marked(surprises=releases(misses))["event:surprise"]
    assert days_of(flags) == ["2020-07-01", "2020-09-02", "2020-09-10"]
    assert flags[:"2020-05-26"].isna().all()
    lagged = marked(surprises=releases(misses), surprise_lag=1)
    assert days_of(lagged["event:surprise"]) == ["2020-06-29", "2020-08-31", "2020-09-07"]
    assert "next:surprise" not in lagged


def test_later_surprises_change_no_earlier_one():
    misses = np.random.default_rng(0).normal(size=52)
    whole = marked(surprises=releases(misses * np.where(np.arange(52) < 40, 1, 100)))
    cut = marked(surprises=releases(misses[:40]))
    assert days_of(cut["event:surprise"])
    assert_array_equal(*(each.loc[:"2020-10-07", "event:surprise"] for each in (whole, cut)))


def test_other_bars_get_no_columns():
    weekly = history_of(walk_prices()[::5])
    assert EventCalendar().mark(weekly).columns.keys() == weekly.columns.keys()


def test_ambiguous_dates_take_the_date_format(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("date,kind\n03/04/2020,strike\n")
    with pytest.raises(InputError, match="--date-format"):
        read_event_calendar(Reading(), path)
    assert (
        str(read_event_calendar(Reading(date_format="%d/%m/%Y"), path).kinds["strike"].days[0])
        == "2020-04-03"
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"events": own(("2020-05-08", "a"), ("2020-05-09", ""))}, "2020-05-09 has '' as its kind"),
        ({"events": own(("2020-05-08", "Ordinary"))}, "anything but 'ordinary'"),
        ({"events": own(("2020-05-08", "a", "maybe"))}, "yes or no"),
        ({"events": own(*(("2020-05-08", f"k{k}") for k in range(41)))}, "limit is 40"),
        ({"events": releases([1, 2])}, "column named 'kind'"),
        ({"surprises": releases(np.ones(20))}, "20 rows"),
        ({"surprises": releases(np.ones(30), "2020-01-01")}, "Give --surprise-lag"),
        ({"surprises": releases(np.ones(30)).drop(columns="actual")}, "column named 'actual'"),
    ],
)
def test_bad_files_are_refused(files, message):
    with pytest.raises(InputError, match=message):
        read_event_calendar(Reading(), **files)


def test_the_built_in_dates_agree_with_the_reference_list(shared):
    reference = pd.read_csv(shared / "data" / "events.csv").query("date < '2026'")
    for name, rows in reference.groupby("kind"):
        days = EventCalendar().kinds[name].days
        end = np.datetime64("2025" if name == "opec" else "2026")  # Its OPEC dates stop earlier.
        assert days[days < end].astype(str).tolist() == rows["date"].tolist()
