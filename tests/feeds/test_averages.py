"""A period's average is known when the period ends."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from tests.markets import QUIET, history_of, walk_prices

DAILY = walk_prices(2000, end="2020-12-31")
FIRSTS = DAILY.resample("MS").mean()[1:]
OTHER = {"other": walk_prices(2000, 1, end="2020-12-31")}


@pytest.mark.parametrize(
    ("prices", "options"),
    [
        (FIRSTS, {"quote": "average"}),
        (FIRSTS.shift(14, "D"), {"quote": "average"}),
        (FIRSTS.rename("MCOILWTICO"), {}),
        (FIRSTS.rename("Average price"), {}),
        (FIRSTS.rename("avg_price"), {}),
        (FIRSTS.rename("MonthlyAverage"), {}),
        (FIRSTS, {"drivers": {"daily": DAILY}}),
    ],
)
def test_a_months_row_sees_its_drivers_at_the_months_end(prices, options):
    history = history_of(prices, usual=True, **{"drivers": OTHER} | options)
    np.testing.assert_array_equal(history.dates, FIRSTS.index + pd.offsets.MonthEnd())
    driver = next(iter(options.get("drivers", OTHER).values()))
    seen = next(iter(history.drivers.values()))
    np.testing.assert_array_equal(seen, driver.resample("ME").last()[1:])
    assert str(history.calendar.after(history.dates[-1], 2)[1])[:10] == "2021-02-28"


def test_prices_that_may_be_of_the_first_stay_there_with_a_word():
    history = history_of(FIRSTS, usual=True, drivers=OTHER)
    np.testing.assert_array_equal(history.dates, FIRSTS.index)
    assert any("--quote average" in note for note in history.notes)


def test_a_month_that_is_not_over_is_not_known():
    history = history_of(FIRSTS, usual=True, quote="average", as_of="2020-06-10")
    assert history.close[-1] == FIRSTS["2020-05-01"]


def test_quarters_and_weeks_too():
    quarters = history_of(DAILY.resample("QS").mean(), usual=True, quote="average")
    assert str(quarters.dates[-2])[:10] == "2020-09-30"
    mondays = DAILY.resample("W-FRI").mean().shift(-4, "D")
    assert str(history_of(mondays, usual=True, quote="average").dates[-2])[:10] == "2020-12-25"


def test_weeks_that_end_on_monday_stay_where_a_driver_shows_it():
    weeks = DAILY.resample("W-MON").mean()[:-1]
    history = history_of(weeks, usual=True, quote="average", drivers={"daily": DAILY})
    np.testing.assert_array_equal(history.dates, weeks.index)


def test_the_backtest_can_be_scored_against_the_same_file():
    options = {"model": "linear", "start": "2019-01-01", "horizon": 1, "quote": "average"}
    past = crudecast.backtest(FIRSTS, **options, **QUIET)
    assert (
        "in the month to 2020-12-31"
        in crudecast.forecast(FIRSTS, quote="average", **QUIET).answer()
    )
    scored = crudecast.score(past.frame.assign(y=np.nan), data=FIRSTS, quote="average")
    np.testing.assert_allclose(
        scored.frame.set_index("model")["rmse"]["linear"], past.scoreboard.scores["rmse"][0]
    )
