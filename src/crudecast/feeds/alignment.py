"""Drivers aligned to what had been published by each of the target's dates."""

import numpy as np

from crudecast.arrays import Dates, Floats
from crudecast.errors import InputError
from crudecast.feeds.quotes import Quotes
from crudecast.market.calendars import DAY, MONTHS, WEEKDAYS, Calendar, business_days
from crudecast.market.publication import Publication, after_days

MAX_LAG = 3660


def publication_of(quotes: Quotes, lag: int | None, name: str | None = None) -> Publication:
    """Give the rule for a driver: the user's lag in calendar days, or else its source's own."""
    name = name or quotes.name
    if lag is None:
        if quotes.publication is None:
            why = f"{quotes.calendar.frequency}, and such a value is rarely published on its date"
            if quotes.address:
                why = f"{quotes.address}, whose release is not known, and a guess could look ahead"
            raise InputError(
                f"The driver {name!r} is {why}. Give --lag {name}=DAYS: the calendar days from a "
                f"row's date (its last is {quotes.calendar.label(quotes.dates[-1])}) to its "
                "publication."
            )
        return quotes.publication
    if not isinstance(lag, int | np.integer) or not 0 <= lag <= MAX_LAG:
        raise InputError(
            f"The lag of {name!r} is {lag!r}. Give a whole number of days from 0 to {MAX_LAG}; "
            "a negative lag would look ahead."
        )
    return after_days(int(lag))


def align(
    quotes: Quotes, dates: Dates, lag: int | None = None, calendar: Calendar | None = None
) -> Floats:
    """Give the driver's newest published value at each date, NaN if a newer one was due.

    What is due follows from the driver's calendar and its earlier rows, never its later ones.

    Args:
        quotes: The driver.
        dates: The target's dates.
        lag: Calendar days from a value's date to its publication, in place of the source's rule.
        calendar: The target's calendar, needed if it has several bars a day. A daily value is
            then known only once its day has ended.
    """
    rule = publication_of(quotes, lag)
    dates = dates.astype("M8[s]")
    intraday = calendar is not None and calendar.intraday
    if calendar is not None and intraday and quotes.calendar.intraday:
        # A bar is stamped at its start, so a longer one ends after the target's does.
        length = _bar_seconds(quotes.calendar)
        known = quotes.dates + rule.lag * DAY + max(length - _bar_seconds(calendar), 0)
        due = known + length
    else:
        days = quotes.dates.astype("M8[D]")
        known, due = (
            (rule.known_on(dated) + int(intraday)).astype("M8[s]")
            for dated in (days, _next_dates(quotes, days))
        )
    newest = np.searchsorted(known, dates, side="right") - 1
    return np.where((newest >= 0) & (dates < due[newest]), quotes.close[newest], np.nan)


def _bar_seconds(calendar: Calendar) -> int:
    return int(np.diff(calendar.slots).min()) if len(calendar.slots) > 1 else 3600


def _next_dates(quotes: Quotes, days: Dates) -> Dates:
    """Date the value that is expected after each one."""
    calendar = quotes.calendar
    if calendar.frequency == "weekly":
        # A holiday moves one week's date a day early, and the next goes back to the usual day.
        return np.maximum(days + 7, np.append(days[0], days[:-1] + 14).clip(max=days + 9))
    if calendar.frequency in MONTHS:
        months = days.astype("M8[M]")
        following = months + MONTHS[calendar.frequency]
        into = days - months
        last_day = (following + 1).astype("M8[D]") - 1
        return np.where(into >= np.timedelta64(24, "D"), last_day, following + into)
    if quotes.entry and quotes.entry.holidays:
        trading = business_days(quotes.entry.holidays, days[0], days[-1] + 9)
    elif calendar.market is None and calendar.weekmask == WEEKDAYS:
        # Whose holidays it keeps is unknown, so nothing is overdue on those of oil's two centres.
        closed = [business_days(c, days[0], days[-1] + 9).holidays for c in ("US", "England")]
        trading = np.busdaycalendar(holidays=np.concatenate(closed))
    else:
        trading = calendar.trading_days(days[0], days[-1] + 9)
    return np.busday_offset(days, 1, roll="backward", busdaycal=trading)
