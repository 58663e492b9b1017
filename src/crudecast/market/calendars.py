"""Calendars: the dates of future bars. The past always keeps the data's own dates."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from crudecast.arrays import Bools, Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.market.instruments import INSTRUMENTS

WEEKDAYS = "1111100"
FRIDAY = 4
DAY = 86_400
WEEK = 7 * DAY
ONE_SECOND, ONE_DAY, ONE_MONTH = (
    np.timedelta64(1, "s"),
    np.timedelta64(1, "D"),
    np.timedelta64(1, "M"),
)

_MONDAY = np.datetime64("1970-01-05", "s")
MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_GAPS_IN_DAYS = {
    "daily": (0.9, 4.9),
    "weekly": (5, 9),
    "monthly": (27, 35),
    "quarterly": (85, 97),
    "yearly": (360, 370),
}
_BAR_SHARE = 0.75
_RECENT_BARS = 260
_RECENT_WEEKS = 8
# The stock exchange shut on these days, but NYMEX settled.
_NYMEX_SETTLED = np.array(
    ["2007-01-02", "2012-10-29", "2012-10-30", "2018-12-05", "2025-01-09"], "M8[D]"
)
_FIRST_IFEU_YEAR = 2014


@dataclass(frozen=True)
class Calendar:
    """When a series has bars.

    ``anchor`` and ``slots`` follow the newest rows and only name future dates, so they stay out
    of the repr, which enters cache keys.

    Attributes:
        frequency: ``hourly``, ``intraday`` (any other spacing under a day), ``daily``,
            ``weekly``, ``monthly``, ``quarterly`` or ``yearly``.
        market: Whose holidays and expiries apply: a name in ``INSTRUMENTS``, or none.
        weekmask: The days of the week with a daily bar, Monday first.
        spot: Whether the price is known to be no contract's own. In London, that keeps England's
            holidays.
        anchor: For weekly bars the weekday (Monday is 0). For longer bars the day of the month,
            where 31 is the last day, 0 the first trading day and -1 the last trading day.
        slots: For bars within a day, their seconds since Monday 00:00.
    """

    frequency: str = "daily"
    market: str | None = None
    weekmask: str = WEEKDAYS
    spot: bool = False
    anchor: int | None = field(default=None, repr=False, compare=False)
    slots: tuple[int, ...] = field(default=(), repr=False, compare=False)

    @property
    def intraday(self) -> bool:
        """Whether a day holds several bars."""
        return self.frequency in ("hourly", "intraday")

    @property
    def slow(self) -> bool:
        """Whether a bar lasts a week or more."""
        return not (self.intraday or self.frequency == "daily")

    @property
    def bars_per_year(self) -> int:
        """The usual number of bars in a year."""
        if self.intraday:
            return 52 * len(self._week_slots())
        if self.frequency == "daily":
            return 252 if "0" in self.weekmask else 365
        return 52 if self.frequency == "weekly" else 12 // MONTHS[self.frequency]

    def label(self, date: np.datetime64) -> str:
        """Write a date as YYYY-MM-DD, with HH:MM for bars within a day."""
        return str(date.astype("M8[m]" if self.intraday else "M8[D]")).replace("T", " ")

    def after(self, date: np.datetime64, steps: int) -> Dates:
        """Date the ``steps`` bars that follow ``date``, as ``datetime64[s]``."""
        ahead = np.arange(1, steps + 1)
        if self.intraday:
            slots = self._week_slots()
            week, second = divmod(int((date.astype("M8[s]") - _MONDAY).astype(int)), WEEK)
            weeks, slot = np.divmod(np.searchsorted(slots, second, "right") - 1 + ahead, len(slots))
            return _MONDAY + ((week + weeks) * WEEK + slots[slot]) * ONE_SECOND
        day = date.astype("M8[D]")
        if self.frequency == "daily":
            days = day + np.arange(1, 3 * steps // 2 + 15) * ONE_DAY
            days = days[self.is_open(days)][:steps]
        elif self.frequency == "weekly":
            drift = 0 if self.anchor is None else (self.anchor - int(weekday(day)) + 3) % 7 - 3
            days = day + (drift + 7 * ahead) * ONE_DAY
        else:
            months = day.astype("M8[M]") + ahead * MONTHS[self.frequency] * ONE_MONTH
            anchor = int(_day_of_month(day)) if self.anchor is None else self.anchor
            days = self._day_in(months, anchor)
        return days.astype("M8[s]")

    def each_after(self, dates: Dates, steps: int) -> Dates:
        """Date the ``steps`` bars that follow each of some rising dates: (dates, steps)."""
        if self.frequency != "daily":
            return np.array([self.after(date, steps) for date in dates])
        days, ahead = dates.astype("M8[D]")[:, None], np.arange(1, steps + 1)
        trading = self.trading_days(dates[0], days[-1, 0] + (2 * steps + 15) * ONE_DAY)
        return np.busday_offset(days, ahead, roll="backward", busdaycal=trading).astype("M8[s]")

    def trading_days(self, first: np.datetime64, last: np.datetime64) -> np.busdaycalendar:
        """Give the days on which the market settles, valid from ``first`` to ``last``."""
        exchange = None
        if instrument := INSTRUMENTS.get(self.market or ""):
            exchange = instrument.business_days if self.spot else instrument.holidays
        return business_days(exchange, first, last, self.weekmask)

    def is_open(self, dates: Dates) -> Bools:
        """Tell which of some rising dates are trading days."""
        return np.is_busday(dates.astype("M8[D]"), busdaycal=self.trading_days(dates[0], dates[-1]))

    def _week_slots(self) -> Ints:
        return np.array(self.slots) if self.slots else np.arange(0, 5 * DAY, 3600)

    def _day_in(self, months: Dates, anchor: int) -> Dates:
        first, last = months.astype("M8[D]"), (months + ONE_MONTH).astype("M8[D]") - ONE_DAY
        if anchor > 0 or not len(months):
            return np.minimum(first + (anchor - 1) * ONE_DAY, last)
        trading = self.trading_days(first[0], last[-1])
        if anchor == 0:
            return np.busday_offset(first, 0, roll="forward", busdaycal=trading)
        return np.busday_offset(last, 0, roll="backward", busdaycal=trading)


def last_second(moment: np.datetime64) -> np.datetime64:
    """Give a day's last second, or the moment itself if it has a time."""
    unit: Any = np.datetime_data(moment.dtype)[0]
    return moment + np.timedelta64(1, unit) - ONE_SECOND


def weekday(dates: Dates | np.datetime64) -> Ints:
    """Number the days of the week from Monday, 0."""
    return (np.asarray(dates, "M8[D]").astype(np.int64) + 3) % 7


def business_days(
    exchange: str | None, first: np.datetime64, last: np.datetime64, weekmask: str = WEEKDAYS
) -> np.busdaycalendar:
    """Give the open days of ``XNYS``, ``IFEU``, ``England`` or ``US``, over at least a span."""
    start, stop = (int(end.astype("M8[Y]").astype(int)) // 10 for end in (first, last))
    return _business_days(exchange, max(start, -2), min(stop, 13) + 1, weekmask)


@cache
def _business_days(exchange: str | None, start: int, stop: int, weekmask: str) -> np.busdaycalendar:
    """Build the calendar for decades ``start`` to ``stop - 1``, counted from 1970."""
    if exchange is None:
        return np.busdaycalendar(weekmask)
    import holidays

    years = range(1970 + 10 * start, 1970 + 10 * stop)
    if exchange == "England":
        closed = list(holidays.country_holidays("GB", subdiv="ENG", years=years))
    elif exchange == "US":
        closed = list(holidays.country_holidays("US", years=years))
    else:
        closed = list(holidays.financial_holidays(exchange, years=years))
    if exchange == "IFEU":
        before = [year for year in years if year < _FIRST_IFEU_YEAR]
        # Unless a language is given, the names are in the user's.
        early = holidays.country_holidays("GB", years=before, language="en_GB")
        feasts = ("New Year's Day", "Good Friday", "Christmas Day")
        closed += [day for day, name in early.items() if name.startswith(feasts)]
    days = np.array(closed, "M8[D]")
    if exchange == "XNYS":
        days = days[~np.isin(days, _NYMEX_SETTLED)]
    return np.busdaycalendar(weekmask, days)


def infer_frequency(dates: Dates) -> str:
    """Name the spacing of rising dates by the median of the newest gaps."""
    gaps = np.sort(np.diff(dates[-_RECENT_BARS:]).astype(np.int64))
    gap = int(gaps[(len(gaps) - 1) // 2]) if len(gaps) else DAY
    if gap < 0.9 * DAY:
        return "hourly" if gap == 3600 else "intraday"
    for frequency, (least, most) in _GAPS_IN_DAYS.items():
        if least <= gap / DAY <= most:
            return frequency
    raise InputError(
        f"The dates are usually {gap // DAY} days apart, which is not daily, weekly, monthly, "
        f"quarterly or yearly. Resample the series, or give {flag('date_format')} if they were "
        "misread."
    )


def infer_calendar(
    dates: Dates, close: Floats, market: str | None = None, spot: bool = False
) -> Calendar:
    """Work out a series' calendar from its newest rows."""
    frequency = infer_frequency(dates)
    recent = dates[-_RECENT_BARS:]
    if frequency in ("hourly", "intraday"):
        return Calendar(frequency, market, spot=spot, slots=_usual_slots(dates))
    if frequency == "daily":
        weekmask = WEEKDAYS if market else _usual_week(recent, close[-_RECENT_BARS:])
        return Calendar(frequency, market, weekmask, spot)
    if frequency == "weekly":
        anchor = int(np.bincount(weekday(recent[-26:])).argmax())
    else:
        anchor = _usual_day(recent[-24:].astype("M8[D]"))
    return Calendar(frequency, market, spot=spot, anchor=anchor)


def _day_of_month(days: Dates | np.datetime64) -> Ints:
    return (np.asarray(days) - days.astype("M8[M]")).astype(np.int64) + 1


def _usual_week(dates: Dates, close: Floats) -> str:
    """Tell a true weekend market from stray rows and from Friday's price carried over."""
    days = weekday(dates)
    span = np.arange(dates[0].astype("M8[D]"), dates[-1].astype("M8[D]") + ONE_DAY, ONE_DAY)
    chances = np.bincount(weekday(span), minlength=7)
    present = np.bincount(days, minlength=7) / np.maximum(chances, 1)
    usual = present > _BAR_SHARE * present.max()
    moved = np.diff(close, prepend=np.nan) != 0
    weekend = days >= 5
    if not weekend.any() or moved[weekend].mean() < 0.25 * moved.mean():
        return WEEKDAYS
    if usual[5] and usual[6]:
        return "1111111"
    # Sundays beside Fridays are only the first hours of Monday's session.
    return "1111001" if usual[6] and chances[4] and present[4] < 1 - _BAR_SHARE else WEEKDAYS


def _usual_day(days: Dates) -> int:
    number = _day_of_month(days)
    left = (days.astype("M8[M]") + ONE_MONTH - days).astype(np.int64) - 1
    if np.mean(left == 0) > 0.9:
        return 31
    if np.mean(number == 1) > 0.9:
        return 1
    if np.median(left) <= 2 and np.ptp(number[:-1]) > 0:
        return -1
    if np.median(number) <= 3 and np.ptp(number[:-1]) > 0:
        return 0
    return int(np.bincount(number).argmax())


def _usual_slots(dates: Dates) -> tuple[int, ...]:
    """Find the times of the week that had a bar in most of the newest weeks."""
    start = dates[-1] - _RECENT_WEEKS * WEEK * ONE_SECOND
    recent = dates[np.searchsorted(dates, start, "right") :]
    seconds = (recent - _MONDAY).astype(np.int64)
    slots, counts = np.unique(seconds % WEEK, return_counts=True)
    if seconds[-1] - seconds[0] < WEEK:
        days = np.union1d(np.arange(5), slots // DAY)
        return tuple((days[:, None] * DAY + np.unique(slots % DAY)).ravel().tolist())
    return tuple(slots[2 * counts >= counts.max()].tolist())
