"""When a dated value becomes known."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Dates
from crudecast.market.calendars import business_days, weekday


@dataclass(frozen=True)
class Publication:
    """When a value becomes known.

    Attributes:
        lag: The calendar days from a value's date to the evening on which it is known; for a
            weekly release, the fewest.
        text: The rule in words, to follow "known".
        weekday: The day of a weekly release (Monday is 0), which a US holiday earlier in its
            week delays.
    """

    lag: int
    text: str
    weekday: int | None = None

    def known_on(self, dates: Dates) -> Dates:
        """Give the day, ``datetime64[D]``, on whose evening each value is known."""
        days = dates.astype("M8[D]") + self.lag
        if self.weekday is None or not len(days):
            return days
        days = days + (self.weekday - weekday(days)) % 7
        monday = days - self.weekday
        offices = business_days("US", monday.min(), days.max())
        after_monday = np.busday_count(monday + 1, days + 1, busdaycal=offices) < self.weekday
        return days + np.where(after_monday, 2, ~np.is_busday(monday, busdaycal=offices))


def after_days(lag: int) -> Publication:
    """Make the rule for a fixed delay in calendar days."""
    later = f"{lag} calendar day{'' if lag == 1 else 's'} after"
    return Publication(lag, f"{later if lag else 'on the evening of'} its date")


SAME_DAY = after_days(0)
NEXT_DAY = after_days(1)
EIA_PRICES = Publication(2, "on Wednesday for the days through Monday, 2 to 8 days late", 2)
EIA_WEEKLY = Publication(5, "on the Wednesday after its Friday, later in a holiday week", 2)
FED_RATES = Publication(3, "on Monday for the week before", 0)
PUMP_PRICES = Publication(1, "on the Tuesday after its Monday, later in a holiday week", 1)
