"""Whether prices are as new as they should be, and which dates were still to come."""

from datetime import datetime

import numpy as np

from crudecast.api.desk_page import Stale
from crudecast.feeds.cleaning import new_york_day, unsettled
from crudecast.feeds.sources.catalogue import look_up
from crudecast.feeds.sources.opening import split_picked
from crudecast.feeds.sources.services import usual_publication
from crudecast.market.calendars import last_second
from crudecast.market.history import History
from crudecast.market.publication import after_days

_MOST_MISSED = 20_000


def published(history: History) -> History:
    """Leave out a bridge's estimates, which are the newest rows."""
    return history.rows(0, len(history) - int(history.estimated.sum()))


def is_sample(source: str) -> bool:
    """Tell a source that ships with the package, and so never gets newer."""
    entry = look_up(split_picked(source)[0])
    return bool(entry and entry.is_sample)


def overdue(history: History, source: str, delay: int | None, today: np.datetime64) -> Stale | None:
    """Find the newest price that was out by yesterday evening, if the series stops short of it.

    With no timetable, a value is due once the bar after its own has been dated.
    """
    source, calendar = split_picked(source)[0], history.calendar
    last, entry = published(history).dates[-1].astype("M8[D]"), look_up(source)
    rule = entry.publication if entry else usual_publication(source, calendar.frequency)
    rule = rule if delay is None else after_days(delay)
    days = int((today - last).astype(int))
    bars = min(max(days, 0) * calendar.bars_per_year // 300 + 5, _MOST_MISSED)
    ahead = calendar.after(last_second(last), bars).astype("M8[D]")
    due = ahead[:-1][(rule.known_on(ahead[:-1]) if rule else ahead[1:]) < today]
    return Stale(last, due[-1]) if len(due) else None


def first_open(history: History, now: datetime) -> np.datetime64:
    """Give the first date whose price nobody could know yet, published or not."""
    if history.calendar.intraday:
        return np.datetime64(now.replace(tzinfo=None), "s")
    today = new_york_day(now)
    return today if unsettled(np.array([today]), history.calendar.market, now)[0] else today + 1
