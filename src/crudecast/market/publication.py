"""When a dated value becomes known."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from crudecast.arrays import Bools, Dates
from crudecast.market.calendars import ONE_DAY, business_days, weekday


class Change(NamedTuple):
    """A release that did not come when its rule says.

    Attributes:
        usual: Its day in a week with no holiday.
        released: The day on which it came.
        announced: A day by whose evening that was known; the day itself if there was no notice.
    """

    usual: str
    released: str
    announced: str


@dataclass(frozen=True)
class Publication:
    """When a value becomes known.

    Attributes:
        lag: The calendar days from a value's date to the evening on which it is known; for a
            weekly release, the fewest.
        text: The rule in words, to follow "known".
        weekday: The day of a weekly release (Monday is 0). A US holiday in its week, up to that
            day, delays it by a day; Christmas or New Year's Day after the Monday, by two.
        changes: The exceptions to that.
    """

    lag: int
    text: str
    weekday: int | None = None
    changes: tuple[Change, ...] = field(default=(), repr=False)

    def known_on(self, dates: Dates) -> Dates:
        """Give the day, ``datetime64[D]``, on whose evening each value is known."""
        usual = dates.astype("M8[D]") + self.lag * ONE_DAY
        if self.weekday is None or not len(usual):
            return usual
        usual += (self.weekday - weekday(usual)) % 7 * ONE_DAY
        days = after_holidays(usual)
        for change in self.changes:
            days[usual == np.datetime64(change.usual)] = change.released
        return days


def after_holidays(usual: Dates) -> Dates:
    """Give the days to which US holidays put off the weekly releases of some usual days."""
    monday = usual - weekday(usual) * ONE_DAY
    offices = business_days("US", monday.min(), usual.max())
    holiday = np.busday_count(monday, usual + ONE_DAY, busdaycal=offices) <= weekday(usual)
    # Offices often close on the eve as well, which is why a Monday release waits for a Tuesday.
    tuesday = monday + ONE_DAY
    year_end = _is_feast(tuesday) | _is_feast(np.maximum(usual, tuesday))
    return usual + np.where(year_end, 2, holiday) * ONE_DAY


def _is_feast(days: Dates) -> Bools:
    """Tell Christmas Day and New Year's Day, which are a week apart."""
    either = np.stack([days + 7 * ONE_DAY, days])
    return (either == either.astype("M8[Y]")).any(axis=0)


def after_days(lag: int) -> Publication:
    """Make the rule for a fixed delay in calendar days."""
    later = f"{lag} calendar day{'' if lag == 1 else 's'} after"
    return Publication(lag, f"{later if lag else 'on the evening of'} its date")


_WEEKLY_REPORT = (
    Change("2012-10-31", "2012-11-01", "2012-11-01"),  # Hurricane Sandy
    Change("2013-10-16", "2013-10-21", "2013-10-21"),  # A government shutdown
    Change("2018-12-05", "2018-12-06", "2018-12-04"),  # A day of mourning
    Change("2021-01-20", "2021-01-22", "2021-01-15"),  # The inauguration
    Change("2022-06-22", "2022-06-29", "2022-06-28"),  # Failed servers
    Change("2023-11-08", "2023-11-15", "2023-11-06"),  # An upgrade of systems
    Change("2025-01-01", "2025-01-02", "2024-12-18"),  # The holiday schedule
    Change("2025-12-24", "2025-12-29", "2025-12-22"),  # Offices closed for three days
)
_PUMP_OUTAGE = tuple(
    Change(usual, "2022-07-07", "2022-07-07")
    for usual in ("2022-06-21", "2022-06-28", "2022-07-05")
)

SAME_DAY = after_days(0)
SAME_RELEASE = Publication(0, "with the series' own, in the same release")
NEXT_DAY = after_days(1)
EIA_PRICES = Publication(
    2, "on Wednesday for the days through Monday, 2 to 8 days late", 2, _WEEKLY_REPORT
)
EIA_WEEKLY = Publication(
    5, "on the Wednesday after its Friday, later in a holiday week", 2, _WEEKLY_REPORT
)
FED_RATES = Publication(3, "on Monday for the week before", 0)
PUMP_PRICES = Publication(
    1, "on the Tuesday after its Monday, later in a holiday week", 1, _PUMP_OUTAGE
)
