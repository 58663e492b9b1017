"""Kinds of event, their dates, and which of those dates were known in advance."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.market.calendars import FRIDAY, Calendar, weekday
from crudecast.market.history import History
from crudecast.market.publication import EIA_WEEKLY
from crudecast.plurals import counted

EVENT = "event:"
NEXT = "next:"
ORDINARY = "ordinary"
SURPRISE = "surprise"
COMING_DAYS = 14

_NO_DAY = np.datetime64("NaT", "D")
NO_DAYS = np.array([], "M8[D]")
# The first and last day covered, and the source.
_BUILT_IN = {
    "opec": ("1983-07-19", "2024-12-31", "OPEC announcements, from Känzig (2021) and its updates"),
    "fomc": (
        "2000-01-01",
        "2028-01-26",
        "Federal Reserve decisions; unscheduled ones only to 2024-01-31, and tentative from 2027",
    ),
    "hurricane": (
        "1983-01-01",
        "2025-12-31",
        "First fix at hurricane strength in 23-30.5 N, 86-98 W, from NOAA's HURDAT2; none in 2025",
    ),
    "inventory": (
        "1994-03-01",
        "2027-12-31",
        "EIA's weekly report, by its usual rule; one-off delays are not listed",
    ),
}


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind's dates, all as ``datetime64[D]``.

    Attributes:
        days: Every known event, rising.
        scheduled: Those that were announced in advance.
        first: The day from which ``days`` is complete.
        last: The day up to which it is.
        source: Where the dates come from.
        unmarked: Those of a user's dates that say neither way, and so count as unscheduled.
    """

    days: Dates
    scheduled: Dates
    first: np.datetime64
    last: np.datetime64
    source: str
    unmarked: Dates

    def happened(self, days: Dates) -> Floats:
        """Give 1 where an event fell after the row before and by this one, 0 or NaN where not."""
        events = np.diff(self.days.searchsorted(days, "right"))
        covered = (days[:-1] + 1 >= self.first) & (days[1:] <= self.last)
        return np.append(np.nan, np.where(events > 0, 1, np.where(covered, 0, np.nan)))

    def bars_until(self, days: Dates, calendar: Calendar) -> Floats:
        """Count the bars from each row to the one that holds its next scheduled event."""
        following = self.scheduled.searchsorted(days, "right")
        known = (following < len(self.scheduled)) & (days + 1 >= self.first)
        trading = calendar.trading_days(days[0], max(days[-1], self.scheduled[-1]))
        bars = np.full(len(days), np.nan)
        ends = self.scheduled[following[known]]
        bars[known] = np.busday_count(days[known] + 1, ends, busdaycal=trading) + 1
        return bars


@cache
def _built_in() -> dict[str, Kind]:
    listed: dict[tuple[str, str], list[str]] = {}
    with files(__package__).joinpath("event_days.csv").open(encoding="ascii") as file:
        for row in csv.DictReader(file):
            days = [f"{row['year']}-{day}" for day in row["days"].split()]
            listed.setdefault((row["kind"], row["scheduled"]), []).extend(days)
    kinds = {}
    for name, (start, end, source) in _BUILT_IN.items():
        first, last = np.datetime64(start), np.datetime64(end)
        scheduled, sudden = (np.array(listed.get((name, s), []), "M8[D]") for s in ("yes", "no"))
        if name == "inventory":
            weeks = np.arange(first, last)
            releases = EIA_WEEKLY.known_on(weeks[weekday(weeks) == FRIDAY])
            scheduled = releases[releases <= last]
        kinds[name] = Kind(np.union1d(scheduled, sudden), scheduled, first, last, source, NO_DAYS)
    return kinds


@dataclass(frozen=True, eq=False)
class EventCalendar:
    """Kinds by name, the built-in ones by default, with what was assumed in reading them."""

    kinds: Mapping[str, Kind] = field(default_factory=_built_in)
    notes: tuple[str, ...] = ()

    def mark(self, history: History) -> History:
        """Add each kind's columns to daily bars; other bars are returned as they are.

        ``event:KIND`` is 1 where the move into the row held such an event, else 0, or NaN where
        the calendar is unknown. For a kind with scheduled dates, ``next:KIND`` counts the bars to
        the next of them, by the calendar alone, and is NaN if none is known.
        """
        if history.calendar.frequency != "daily":
            return history
        days = history.dates.astype("M8[D]")
        columns = {EVENT + name: kind.happened(days) for name, kind in self.kinds.items()}
        for name, kind in self.kinds.items():
            if len(kind.scheduled):
                columns[NEXT + name] = kind.bars_until(days, history.calendar)
        return history.with_columns(columns)

    def coming(self, today: np.datetime64, replayed: bool = False) -> pd.DataFrame:
        """List ``date, kind, status`` for the two weeks after ``today``.

        Only a "scheduled" row has a date. The others say "not known in advance", or where the
        kind's calendar stops, as in "calendar unknown after 2024-12-31".

        Args:
            replayed: ``today`` is a past day being replayed, so a later date in the user's file
                was not necessarily known on it, and is listed only if marked as scheduled.
        """
        start = today.astype("M8[D]") + 1
        end, rows = start + COMING_DAYS - 1, []
        for name, kind in self.kinds.items():
            known = kind.scheduled if replayed else np.union1d(kind.scheduled, kind.unmarked)
            soon = known[(start <= known) & (known <= end)]
            rows += [(day, name, "scheduled") for day in soon]
            if start < kind.first:
                rows.append((_NO_DAY, name, f"calendar unknown before {kind.first}"))
            elif kind.last < end:
                rows.append((_NO_DAY, name, f"calendar unknown after {kind.last}"))
            elif not (known >= start).any():
                rows.append((_NO_DAY, name, "not known in advance"))
        frame = pd.DataFrame(rows, columns=["date", "kind", "status"]).astype({"date": "M8[s]"})
        return frame.sort_values("date", kind="stable", ignore_index=True)

    def coverage(self) -> pd.DataFrame:
        """List ``kind, complete to, source``."""
        rows = [(name, str(kind.last), kind.source) for name, kind in self.kinds.items()]
        return pd.DataFrame(rows, columns=["kind", "complete to", "source"])

    def plus(self, other: "EventCalendar") -> "EventCalendar":
        """Merge by name. Some added dates do not show that a calendar is complete any further."""
        kinds = dict(self.kinds)
        for name, added in other.kinds.items():
            held = kinds.setdefault(name, added)
            if held is not added:
                kinds[name] = replace(
                    held,
                    days=np.union1d(held.days, added.days),
                    scheduled=np.union1d(held.scheduled, added.scheduled),
                    unmarked=np.union1d(held.unmarked, added.unmarked),
                    source=f"{held.source}; and {counted(len(added.days), 'date')} of yours",
                )
        return EventCalendar(kinds, self.notes + other.notes)
