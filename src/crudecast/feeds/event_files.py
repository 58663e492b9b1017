"""Users' own events and releases, read into the calendar of events."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.arrays import Dates
from crudecast.errors import InputError, flag
from crudecast.feeds.cleaning import in_order
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.tables import DatedTable
from crudecast.feeds.side_tables import frame_of, named_column, open_table, text_of, unused_notes
from crudecast.market.calendars import FRIDAY, weekday
from crudecast.market.events import ORDINARY, SURPRISE, EventCalendar, Kind
from crudecast.market.publication import EIA_WEEKLY, Publication, after_days
from crudecast.market.schedules import ALWAYS, Schedule
from crudecast.plurals import counted

MAX_KINDS = 40

_RELEASE = ("actual", "consensus")
_SURPRISE_RANK = 0.9
_SURPRISES_KEPT = 156
_FEWEST_SURPRISES = 20
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


def read_event_calendar(
    options: Reading,
    events: Source = None,
    surprises: Source = None,
    surprise_lag: int | None = None,
    gas: bool = False,
) -> EventCalendar:
    """Add a user's files to the built-in kinds of event.

    Args:
        options: The target's, shared as ``open_beside`` says.
        events: Dates, with a column ``kind`` and perhaps ``scheduled``, yes or no.
        surprises: Dated releases, with columns ``actual`` and ``consensus``.
        surprise_lag: Calendar days from a release's date to its publication. It may be left
            out for weeks that end on Friday, which then follow the EIA's timetable.
        gas: Whether the prices are of gas, for which the report on crude stocks is no event.
    """
    built_in = EventCalendar().kinds.items()
    calendar = EventCalendar({k: v for k, v in built_in if not (gas and k == "inventory")})
    if events is not None:
        calendar = calendar.plus(_own_events(in_order(open_table(events, options, ["kind"]), None)))
    if surprises is not None:
        table = open_table(surprises, options, _RELEASE)
        releases = frame_of(table, {name: named_column(table, name) for name in _RELEASE})
        releases.attrs["notes"] += _unused(table, _RELEASE)
        calendar = calendar.plus(_surprises(releases, surprise_lag))
    return calendar


def _words(table: DatedTable, name: str) -> pd.Series:
    cells = named_column(table, name).cells
    return pd.Series([text_of(cell).lower() for cell in cells], dtype="str", name=name)


def _unused(table: DatedTable, names: Sequence[str]) -> tuple[str, ...]:
    used = [column for name in names for column in table.find(name)]
    return unused_notes(column for column in table.columns if column not in used)


def _own_events(table: DatedTable) -> EventCalendar:
    days, names = table.dates.astype("M8[D]"), _words(table, "kind")
    marks = _words(table, "scheduled") if table.find("scheduled") else names.str[:0]
    marks = marks.str.removesuffix(".0")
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
            f"{flag('events')} has {names.nunique()} kinds, and the limit is {MAX_KINDS}."
            " Give like events one kind, so that each has cases to learn from."
        )
    kinds = {}
    for name in sorted(set(names)):
        own = (names == name).to_numpy()
        scheduled, unmarked = (np.unique(days[own & marks.isin(m)]) for m in (_YES, [""]))
        listed = np.unique(days[own])
        kinds[name] = Kind(
            listed, ALWAYS, listed[-1], "Your file", Schedule.fixed(scheduled), unmarked
        )
    notes = [f"Events: {note}" for note in (*table.notes, *_unused(table, ["kind", "scheduled"]))]
    if unsaid := int((marks == "").sum()):
        notes.append(
            f"Events: `scheduled` is empty or absent for {counted(unsaid, 'date')}, which no past"
            " forecast therefore knew in advance."
        )
    return EventCalendar(kinds, tuple(notes))


def _surprises(table: pd.DataFrame, lag: int | None) -> EventCalendar:
    """Date the releases that missed the consensus by more than most earlier ones had."""
    misses = (table["actual"] - table["consensus"]).abs().dropna()
    if len(misses) <= _FEWEST_SURPRISES:
        raise InputError(
            f"{flag('surprises')} has {counted(len(misses), 'row')} with both an actual and a "
            f"consensus. The first {_FEWEST_SURPRISES} only set the threshold, so give more than "
            "that."
        )
    dated = misses.index.to_numpy("M8[D]")
    rule = _usual_publication(dated) if lag is None else after_days(lag)
    published = rule.known_on(dated)
    threshold = misses.rolling(_SURPRISES_KEPT, _FEWEST_SURPRISES).quantile(_SURPRISE_RANK).shift()
    days = np.unique(published[(misses > threshold).to_numpy()])
    source = f"Your releases whose miss topped {_SURPRISE_RANK:.0%} of the last {_SURPRISES_KEPT}"
    kind = Kind(days, published[_FEWEST_SURPRISES], published[-1], source)
    notes = [*table.attrs["notes"], f"each release counts as known {rule.text}."]
    if lacking := len(table) - len(misses):
        notes.append(f"left out {counted(lacking, 'row')} with no actual or no consensus.")
    return EventCalendar({SURPRISE: kind}, tuple(f"Surprises: {note}" for note in notes))


def _usual_publication(dated: Dates) -> Publication:
    if (weekday(dated) == FRIDAY).all() and np.median(np.diff(dated).astype(int)) == 7:
        return EIA_WEEKLY
    raise InputError(
        f"The rows of {flag('surprises')} are not weeks that end on Friday, so it is not known "
        f"when they were published. Give {flag('surprise_lag')} DAYS: the calendar days from a "
        f"row's date (its last is {dated[-1]}) to its publication, or 0 if that is the day itself."
    )
