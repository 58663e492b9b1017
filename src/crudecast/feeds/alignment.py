"""Drivers aligned to what had been published by each of the target's dates."""

import numpy as np

from crudecast.arrays import Dates, Floats
from crudecast.errors import InputError, flag
from crudecast.feeds.quotes import Quotes
from crudecast.market.calendars import (
    DAY,
    MONTHS,
    ONE_DAY,
    ONE_MONTH,
    ONE_SECOND,
    WEEKDAYS,
    Calendar,
    business_days,
)
from crudecast.market.publication import Publication, after_days


def publication_of(quotes: Quotes, lag: int | None, name: str) -> Publication:
    """Give the rule for a driver: the user's lag in calendar days, or else its source's own."""
    if lag is not None:
        return after_days(lag)
    if quotes.publication is None:
        why = f"{quotes.calendar.frequency}, and such a value is rarely published on its date"
        if quotes.address:
            why = f"{quotes.address}, whose release is not known, and a guess could look ahead"
        raise InputError(
            f"The driver {name!r} is {why}. Give {flag('lags')} {name}=DAYS: the calendar days "
            f"from a row's date (its last is {quotes.calendar.label(quotes.dates[-1])}) to its "
            "publication."
        )
    return quotes.publication


def align(
    quotes: Quotes, rule: Publication, dates: Dates, calendar: Calendar
) -> tuple[Floats, Dates]:
    """Give the driver's newest published value at each date, NaN if a newer one was due.

    What is due follows from the driver's calendar and its earlier rows, never its later ones.

    Args:
        quotes: The driver.
        rule: When its values are published.
        dates: The target's dates.
        calendar: The target's. If it has several bars a day, a daily value is known only once
            its day has ended.

    Returns:
        The values, and the moment at which each of the driver's rows counts as known.
    """
    if calendar.intraday and quotes.calendar.intraday:
        # A bar is stamped at its start, so a longer one ends after the target's does.
        length = _bar_seconds(quotes.calendar)
        known = (
            quotes.dates + (rule.lag * DAY + max(length - _bar_seconds(calendar), 0)) * ONE_SECOND
        )
        due = known + length * ONE_SECOND
    else:
        days = quotes.dates.astype("M8[D]")
        known, due = (
            (rule.known_on(dated) + int(calendar.intraday) * ONE_DAY).astype("M8[s]")
            for dated in (days, _next_dates(quotes, days))
        )
    newest = np.searchsorted(known, dates, side="right") - 1
    return np.where((newest >= 0) & (dates < due[newest]), quotes.close[newest], np.nan), known


def _bar_seconds(calendar: Calendar) -> int:
    return int(np.diff(calendar.slots).min()) if len(calendar.slots) > 1 else 3600


def _next_dates(quotes: Quotes, days: Dates) -> Dates:
    """Date the value that is expected after each one."""
    calendar = quotes.calendar
    if calendar.frequency == "weekly":
        # A holiday moves one week's date a day early, and the next goes back to the usual day.
        usual = np.append(days[0], days[:-1] + 14 * ONE_DAY)
        return np.maximum(days + 7 * ONE_DAY, usual.clip(max=days + 9 * ONE_DAY))
    if calendar.frequency in MONTHS:
        months = days.astype("M8[M]")
        following = months + MONTHS[calendar.frequency] * ONE_MONTH
        into = days - months
        last_day = (following + ONE_MONTH).astype("M8[D]") - ONE_DAY
        return np.where(into >= np.timedelta64(24, "D"), last_day, following + into)
    span = days[0], days[-1] + 9 * ONE_DAY
    if quotes.entry and quotes.entry.holidays:
        trading = business_days(quotes.entry.holidays, *span)
    elif calendar.market is None and calendar.weekmask == WEEKDAYS:
        # Whose holidays it keeps is unknown, so nothing is overdue on those of oil's two centres.
        closed = [business_days(c, *span).holidays for c in ("US", "England")]
        trading = np.busdaycalendar(holidays=np.concatenate(closed))
    else:
        trading = calendar.trading_days(*span)
    return np.busday_offset(days, 1, roll="backward", busdaycal=trading)
