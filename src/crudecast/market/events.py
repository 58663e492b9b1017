"""Kinds of event, their dates, and which of those dates were known in advance."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.errors import InputError
from crudecast.feeds.alignment import MAX_LAG
from crudecast.feeds.loading import Source, read_side_file
from crudecast.feeds.side_tables import read_table
from crudecast.market.calendars import Calendar, weekday
from crudecast.market.history import History
from crudecast.market.publication import EIA_WEEKLY, Publication, after_days
from crudecast.plurals import counted

EVENT = "event:"
NEXT = "next:"
ORDINARY = "ordinary"
SURPRISE = "surprise"
MAX_KINDS = 40
COMING_DAYS = 14

_SURPRISE_RANK = 0.9
_SURPRISES_KEPT = 156
_FEWEST_SURPRISES = 20
_FRIDAY = 4
_ALWAYS = np.datetime64("0001-01-01")
_NO_DAY = np.datetime64("NaT", "D")
_NO_DAYS = np.array([], "M8[D]")
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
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


@dataclass(frozen=True, eq=False)
class Diary:
    """The built-in kinds and the user's, by name, with what was assumed in reading them."""

    kinds: Mapping[str, Kind]
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        events: Source | None = None,
        surprises: Source | None = None,
        surprise_lag: int | None = None,
        date_format: str | None = None,
        no_cache: bool = False,
    ) -> "Diary":
        """Add a user's files to the built-in kinds.

        Args:
            events: Dates, with a column ``kind`` and perhaps ``scheduled``, yes or no.
            surprises: Dated releases, with columns ``actual`` and ``consensus``.
            surprise_lag: Calendar days from a release's date to its publication. It may be left
                out for weeks that end on Friday, which then follow the EIA's timetable.
            date_format: Used only for a file whose dates read both ways.
            no_cache: Whether a download leaves the cache alone.
        """

        def read(source: Source, numbers: Sequence[str], text: Sequence[str]) -> pd.DataFrame:
            table = partial(read_table, columns=numbers, text=text, optional=["scheduled"])
            return read_side_file(partial(table, no_cache=no_cache), source, date_format)

        if surprises is None and surprise_lag is not None:
            raise InputError("--surprise-lag dates the rows of --surprises. Give that file too.")
        diary = cls(_built_in())
        if events is not None:
            diary = diary._plus(_own_events(read(events, [], ["kind", "scheduled"])))
        if surprises is not None:
            table = read(surprises, ["actual", "consensus"], [])
            diary = diary._plus(_surprises(table, surprise_lag))
        return diary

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

    def _plus(self, other: "Diary") -> "Diary":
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
        return Diary(kinds, self.notes + other.notes)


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
            releases = EIA_WEEKLY.known_on(weeks[weekday(weeks) == _FRIDAY])
            scheduled = releases[releases <= last]
        kinds[name] = Kind(np.union1d(scheduled, sudden), scheduled, first, last, source, _NO_DAYS)
    return kinds


def _own_events(table: pd.DataFrame) -> Diary:
    days = table.index.to_numpy("M8[D]")
    names = table["kind"].str.strip().str.lower()
    marks = table.get("scheduled", names.str[:0]).str.strip().str.lower().str.removesuffix(".0")
    for column, wrong, rule in (
        (names, names.isin(["", ORDINARY]), f"Name its kind, as anything but {ORDINARY!r}"),
        (marks, ~marks.isin(["", *_YES, *_NO]), "Write yes or no, or leave it empty"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"The event of {days[row]} has {column.iloc[row]!r} as its {column.name}. {rule}."
            )
    if names.nunique() > MAX_KINDS:
        raise InputError(
            f"--events has {names.nunique()} kinds, and the limit is {MAX_KINDS}."
            " Give like events one kind, so that each has cases to learn from."
        )
    kinds = {}
    for name in sorted(set(names)):
        own = (names == name).to_numpy()
        scheduled, unmarked = (np.unique(days[own & marks.isin(m)]) for m in (_YES, [""]))
        listed = np.unique(days[own])
        kinds[name] = Kind(listed, scheduled, _ALWAYS, listed[-1], "Your file", unmarked)
    notes = [f"Events: {note}" for note in table.attrs["notes"]]
    if unsaid := int((marks == "").sum()):
        notes.append(
            f"Events: `scheduled` is empty or absent for {counted(unsaid, 'date')}, which no past"
            " forecast therefore knew in advance."
        )
    return Diary(kinds, tuple(notes))


def _surprises(table: pd.DataFrame, lag: int | None) -> Diary:
    """Date the releases that missed the consensus by more than most earlier ones had."""
    misses = (table["actual"] - table["consensus"]).abs().dropna()
    if len(misses) <= _FEWEST_SURPRISES:
        raise InputError(
            f"--surprises has {counted(len(misses), 'row')} with both an actual and a consensus."
            f" The first {_FEWEST_SURPRISES} only set the threshold, so give more than that."
        )
    dated = misses.index.to_numpy("M8[D]")
    rule = _publication(dated, lag)
    published = rule.known_on(dated)
    threshold = misses.rolling(_SURPRISES_KEPT, _FEWEST_SURPRISES).quantile(_SURPRISE_RANK).shift()
    days = np.unique(published[(misses > threshold).to_numpy()])
    source = f"Your releases whose miss topped {_SURPRISE_RANK:.0%} of the last {_SURPRISES_KEPT}"
    kind = Kind(days, _NO_DAYS, published[_FEWEST_SURPRISES], published[-1], source, _NO_DAYS)
    notes = [*table.attrs["notes"], f"each release counts as known {rule.text}."]
    if lacking := len(table) - len(misses):
        notes.append(f"left out {counted(lacking, 'row')} with no actual or no consensus.")
    return Diary({SURPRISE: kind}, tuple(f"Surprises: {note}" for note in notes))


def _publication(dated: Dates, lag: int | None) -> Publication:
    if lag is None:
        if (weekday(dated) == _FRIDAY).all() and np.median(np.diff(dated).astype(int)) == 7:
            return EIA_WEEKLY
        raise InputError(
            "The rows of --surprises are not weeks that end on Friday, so it is not known when"
            " they were published. Give --surprise-lag DAYS: the calendar days from a row's date"
            f" (its last is {dated[-1]}) to its publication, or 0 if that is the day itself."
        )
    if not isinstance(lag, int | np.integer) or not 0 <= lag <= MAX_LAG:
        raise InputError(
            f"--surprise-lag {lag} is out of range: give a whole number of days from 0 to"
            f" {MAX_LAG}; a negative lag would look ahead."
        )
    return after_days(int(lag))
