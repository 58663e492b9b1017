"""Putting rows in order, and deciding which of them are not bars."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from crudecast.arrays import Bools, Dates, Floats
from crudecast.errors import InputError
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import DatedTable
from crudecast.market.calendars import DAY, ONE_DAY, Calendar, last_second, weekday
from crudecast.market.instruments import INSTRUMENTS, NEW_YORK

REPEATED = "the same date and value twice"

_DAY_ENDS = NEW_YORK, time(17, 0)
_LONG_WEEKEND = timedelta(days=4)
_RECENT_PERIODS = 24
_PADDED = 0.9
_THIN_VOLUME = 0.25
_USUAL_VOLUME_ROWS = 20


def in_order(table: DatedTable, as_of: np.datetime64 | None) -> DatedTable:
    """Sort rows by time and cut them at ``as_of``, a day or a second, inclusive.

    Bars of a day or longer lose their time of day. Shorter ones move to UTC if they carry an
    offset, since a local clock repeats an hour each autumn.
    """
    dates, notes = table.dates, table.notes
    days = dates.astype("M8[D]").astype("M8[s]")
    if (dates != days).any():
        gaps = np.diff(np.sort(dates)).astype(np.int64)
        if gaps.any() and np.median(gaps[gaps > 0]) < 0.75 * DAY:
            if table.offsets.any():
                dates = dates - table.offsets
                notes += ("Times are in UTC.",)
        elif (evening := _evening_before(dates)).any():
            dates = days + ONE_DAY * evening
            notes += ("Bars stamped on the evening before, Sunday to Thursday, moved a day on.",)
        else:
            dates = days
    table = replace(table, dates=dates, notes=notes)
    if (dates[1:] < dates[:-1]).any():
        table = table.take(np.argsort(dates, kind="stable"))
    if as_of is not None and table.dates[-1] > last_second(as_of):
        table = table.take(table.dates <= last_second(as_of))
    return table


def _evening_before(dates: Dates) -> Bools:
    """Mark daily bars stamped at their session's start, or at a midnight east of UTC."""
    late = dates - dates.astype("M8[D]") >= np.timedelta64(13, "h")
    share = np.bincount(weekday(dates[late]), minlength=7) / max(late.sum(), 1)
    return late & (0.1 < share[6] < 0.5) & (share[4] + share[5] < 0.02)


def repeated_rows(table: DatedTable, values: list[Floats]) -> Bools:
    """Mark rows that repeat the row before, and refuse one date with two different values."""
    repeats = np.append(False, table.dates[1:] == table.dates[:-1])
    rows = np.flatnonzero(repeats)
    for column in values:
        this, last = column[rows], column[rows - 1]
        for row in rows[(this != last) & ~(np.isnan(this) & np.isnan(last))][:1]:
            date = written(table.dates[row])
            raise InputError(
                f"{table.label} has two values for {date}: {as_text(column[row - 1])} in "
                f"{table.place} {table.lines[row - 1]} and {as_text(column[row])} in "
                f"{table.place} {table.lines[row]}. Delete the wrong one; if they are different "
                "series, name each in a column unique_id."
            )
    return repeats


def written(date: np.datetime64) -> str:
    """Write a row's date, with its time if it has one."""
    return str(date).removesuffix("T00:00:00").replace("T", " ")


def zeros_outside_range(values: Mapping[str, Floats]) -> Bools:
    """Mark prices of 0 on rows whose low or high shows that the market was elsewhere."""
    return (values["close"] == 0) & ((values.get("low", 0) > 0) | (values.get("high", 0) < 0))


def stray_days(dates: Dates, calendar: Calendar) -> Bools:
    """Mark daily rows on days of the week when the series does not trade."""
    if calendar.frequency != "daily":
        return np.zeros(len(dates), bool)
    return ~np.is_busday(dates.astype("M8[D]"), calendar.weekmask)


def forecast_periods(dates: Dates, issued: np.datetime64 | None, today: np.datetime64) -> Bools:
    """Mark the months, quarters or years that had not ended when their table was made.

    A table that does not say when was made today at the latest, which matters if it runs on past.
    """
    months = dates[-_RECENT_PERIODS:].astype("M8[M]").astype(np.int64)
    span = int(np.diff(months).min(initial=12))
    if issued is None and (np.sum(dates[-2:] > today) < 2 or dates[0] > today):
        span = 0
    if span == 0:
        return np.zeros(len(dates), bool)
    made = int(min(today, today if issued is None else issued).astype("M8[M]").astype(np.int64))
    return dates.astype("M8[M]").astype(np.int64) // span >= made // span


def filler_bars(dates: Dates, values: Mapping[str, Floats]) -> Bools:
    """Mark the bars within a day that pad a closed market with its last price.

    Saturdays show whether a file is padded. On other days a bar must also be flat or have no
    volume, as a price may stand still while the market trades.
    """
    close, day = values["close"], weekday(dates)
    still = np.append(True, close[1:] == close[:-1])
    saturdays = dates[day == 5].astype("M8[D]")
    if not (saturdays[1:] == saturdays[:-1]).any() or still[day == 5].mean() < _PADDED:
        return np.zeros(len(dates), bool)
    flat = values.get("high", close) == values.get("low", close)
    untraded = np.nan_to_num(values["volume"]) == 0 if "volume" in values else "high" in values
    return still & flat & (untraded | (day >= 5))


def holiday_repeats(dates: Dates, close: Floats, calendar: Calendar) -> Bools:
    """Mark daily rows on the market's holidays that only repeat the price before."""
    if calendar.frequency != "daily" or calendar.market is None:
        return np.zeros(len(dates), bool)
    return ~calendar.is_open(dates) & np.append(False, close[1:] == close[:-1])


def new_york_day(moment: datetime) -> np.datetime64:
    """Give New York's date at a moment."""
    return np.datetime64(moment.astimezone(ZoneInfo(NEW_YORK)).date())


def answer_day(now: datetime, as_of: np.datetime64 | None) -> np.datetime64:
    """Give the day that an answer is for: today in New York, or that of ``as_of`` if earlier."""
    today = new_york_day(now)
    return today if as_of is None else min(today, as_of.astype("M8[D]"))


def unsettled(dates: Dates, market: str | None, seen: datetime) -> Bools:
    """Mark the newest daily rows whose market had not settled at the moment ``seen``.

    An evening session is dated the next trading day. A series that runs further into the future
    than that is not live, and is left alone.
    """
    instrument = INSTRUMENTS.get(market or "")
    zone, settlement = (instrument.zone, instrument.settlement) if instrument else _DAY_ENDS
    local = seen.astimezone(ZoneInfo(zone))
    first = np.datetime64(local.date()) + int(local.time() >= settlement) * ONE_DAY
    return (dates >= first) & (dates[-1] <= np.datetime64((local + _LONG_WEEKEND).date()))


def thin_volume_note(volume: Floats) -> str:
    """Warn of a last row that traded a fraction of the usual volume."""
    usual = volume[-_USUAL_VOLUME_ROWS - 1 : -1]
    usual = usual[usual > 0]
    if len(usual) < 5 or not volume[-1] < _THIN_VOLUME * np.median(usual):
        return ""
    return (
        f"The last row has {volume[-1] / np.median(usual):.0%} of the usual volume, "
        "so it may be an unfinished bar."
    )
