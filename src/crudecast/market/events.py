"""Kinds of event, their dates, and which of those dates were known in advance."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from crudecast.arrays import Dates, Floats
from crudecast.market.calendars import ONE_DAY, Calendar
from crudecast.market.history import History
from crudecast.market.schedules import ALWAYS, FIRST_REPORT, NEVER, NO_DAY, Schedule, weekly_reports
from crudecast.plurals import counted

if TYPE_CHECKING:
    import pandas as pd

EVENT = "event:"
NEXT = "next:"
ORDINARY = "ordinary"
SURPRISE = "surprise"
COMING_DAYS = 14

NO_DAYS = np.array([], "M8[D]")
# The first and last day covered, and the source.
_LISTED = {
    "opec": (
        "1983-07-19",
        "2026-11-29",
        "OPEC announcements, from Känzig (2021) and its updates; OPEC+ decisions from 2025",
    ),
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
}


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind's dates, all as ``datetime64[D]``.

    Attributes:
        days: Every known event, rising.
        first: The day from which ``days`` is complete.
        last: The day up to which it is.
        source: Where the dates come from.
        schedule: The dates that were announced in advance.
        unmarked: Those of a user's dates that say neither way, and so count as unscheduled.
        rule: For dates that never run out, schedules them to some weeks past a day.
    """

    days: Dates
    first: np.datetime64
    last: np.datetime64
    source: str
    schedule: Schedule = field(default_factory=lambda: Schedule.fixed(NO_DAYS))
    unmarked: Dates = field(default_factory=NO_DAYS.copy)
    rule: Callable[[np.datetime64], Schedule] | None = None

    def through(self, day: np.datetime64) -> "Kind":
        """Write out the dates of its rule, if it has one, to some weeks past a day."""
        if self.rule is None:
            return self
        ruled = self.rule(day)
        return replace(self, days=np.union1d(self.days, ruled.held), schedule=self.schedule + ruled)

    def happened(self, days: Dates) -> Floats:
        """Give 1 where an event fell after the row before and by this one, 0 or NaN where not."""
        events = np.diff(self.days.searchsorted(days, "right"))
        covered = (days[:-1] + ONE_DAY >= self.first) & (days[1:] <= self.last)
        return np.append(np.nan, np.where(events > 0, 1, np.where(covered, 0, np.nan)))

    def bars_until(self, days: Dates, calendar: Calendar) -> Floats:
        """Count the bars from each row to the one that was to hold its next scheduled event."""
        ends, starts = self.schedule.next_after(days), days + ONE_DAY
        known = ~np.isnat(ends) & (starts >= self.first)
        trading = calendar.trading_days(days[0], ends[known].max(initial=days[-1]))
        bars = np.full(len(days), np.nan)
        bars[known] = np.busday_count(starts[known], ends[known], busdaycal=trading) + 1
        return bars


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__package__).joinpath(name).read_text("ascii").splitlines()))


@cache
def _built_in() -> dict[str, Kind]:
    listed: dict[tuple[str, str], list[str]] = {}
    for row in _rows("event_days.csv"):
        days = [f"{row['year']}-{day}" for day in row["days"].split()]
        listed.setdefault((row["kind"], row["scheduled"]), []).extend(days)
    notices, kinds = _rows("event_notices.csv"), {}
    for name, (first, last, source) in _LISTED.items():
        fixed, sudden = (np.array(listed.get((name, s), []), "M8[D]") for s in ("yes", "no"))
        schedule = Schedule.fixed(fixed) + Schedule.of(
            (row["day"], row["announced"] or ALWAYS, row["withdrawn"] or NEVER)
            for row in notices
            if row["kind"] == name
        )
        span = np.datetime64(first), np.datetime64(last)
        kinds[name] = Kind(np.union1d(schedule.held, sudden), *span, source, schedule)
    source = "EIA's weekly report, by its holiday rule and its known delays"
    kinds["inventory"] = Kind(NO_DAYS, FIRST_REPORT, NEVER, source, rule=weekly_reports)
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
        the next that was expected that evening, by the calendar alone, and is NaN if none was.
        """
        if history.calendar.frequency != "daily":
            return history
        days = history.dates.astype("M8[D]")
        kinds = {name: kind.through(days[-1]) for name, kind in self.kinds.items()}
        columns = {EVENT + name: kind.happened(days) for name, kind in kinds.items()}
        for name, kind in kinds.items():
            if len(kind.schedule):
                columns[NEXT + name] = kind.bars_until(days, history.calendar)
        return history.with_columns(columns)

    def coming(self, today: np.datetime64, replayed: bool = False) -> "pd.DataFrame":
        """List ``date, kind, status`` for the two weeks after ``today``.

        Only a "scheduled" row has a date. The others say "not known in advance", or where the
        kind's calendar stops, as in "calendar unknown after 2024-12-31".

        Args:
            replayed: ``today`` is a past day being replayed, so a later date in the user's file
                was not necessarily known on it, and is listed only if marked as scheduled.
        """
        import pandas as pd  # Workers need only the columns' names, and so never load it.

        today = today.astype("M8[D]")
        start, end, rows = today + ONE_DAY, today + COMING_DAYS * ONE_DAY, []
        for name, kind in self.kinds.items():
            known = kind.through(today).schedule.expected_on(today)
            if not replayed:
                known = np.union1d(known, kind.unmarked)
            soon = known[(start <= known) & (known <= end)]
            rows += [(day, name, "scheduled") for day in soon]
            if start < kind.first:
                rows.append((NO_DAY, name, f"calendar unknown before {kind.first}"))
            elif kind.last < end:
                rows.append((NO_DAY, name, f"calendar unknown after {kind.last}"))
            elif not (known >= start).any():
                rows.append((NO_DAY, name, "not known in advance"))
        frame = pd.DataFrame(rows, columns=["date", "kind", "status"]).astype({"date": "M8[s]"})
        return frame.sort_values("date", kind="stable", ignore_index=True)

    def coverage(self) -> "pd.DataFrame":
        """List ``kind, complete to, source``."""
        import pandas as pd

        rows = [
            (name, "no end" if kind.rule else str(kind.last), kind.source)
            for name, kind in self.kinds.items()
        ]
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
                    schedule=held.schedule + added.schedule,
                    unmarked=np.union1d(held.unmarked, added.unmarked),
                    source=f"{held.source}; and {counted(len(added.days), 'date')} of yours",
                )
        return EventCalendar(kinds, self.notes + other.notes)
