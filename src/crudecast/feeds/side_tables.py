"""Dated tables beside the prices: volumes, curves, events and releases."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds import cleaning
from crudecast.feeds.quotes import REPEATED, When, pick_table
from crudecast.feeds.reading.dates import parse_date
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import Column, Table
from crudecast.feeds.sources.opening import Source, open_source
from crudecast.plurals import counted


def read_table(
    source: Source,
    columns: Sequence[str] | None = None,
    *,
    text: Sequence[str] = (),
    optional: Sequence[str] = (),
    sheet: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    as_of: When | None = None,
    no_cache: bool = False,
) -> pd.DataFrame:
    """Read named columns into a frame indexed by rising ``date``, with ``attrs["notes"]``.

    A month such as 2025-03 is dated its first day. Dates may repeat only if text is asked for.

    Args:
        source: As for ``read_series``, and so are the remaining options.
        columns: Numeric columns, in any letter case, NaN where missing. None takes them all,
            with their names in lower case, unless ``text`` is given.
        text: Columns to keep as text, empty where missing.
        optional: Those of ``columns`` and ``text`` that are left out if the source lacks them.
    """
    required = [name for name in (*(columns or ()), *text) if name not in optional]
    table = open_table(source, required, sheet, date_format, encoding, no_cache)
    if columns is None and not text:
        numeric = {column.name.lower(): column for column in table.columns if column.numeric}
    else:
        numeric = _named(table, columns or (), optional)
    return frame_of(table, numeric, _named(table, text, optional), as_of)


def open_table(
    source: Source,
    required: Sequence[str] = (),
    sheet: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    no_cache: bool = False,
) -> Table:
    """Open a source's one table, or the one with the ``required`` columns."""
    opened = open_source(source, sheet, date_format, encoding, no_cache)
    table = pick_table(opened, required)
    return replace(table, notes=(*opened.notes, *table.notes))


def frame_of(
    table: Table, numeric: dict[str, Column], worded: dict[str, Column], as_of: When | None
) -> pd.DataFrame:
    """Convert some of a table's columns, as ``read_table`` describes."""
    last = None if as_of is None else parse_date(as_of, "--as-of")
    table = cleaning.in_order(replace(table, columns=(*numeric.values(), *worded.values())), last)
    data, notes = {}, list(table.notes)
    for name, column in zip(numeric, table.columns, strict=False):
        data[name], assumed = table.numbers(column)
        notes += assumed
    repeats = np.zeros(len(table), bool)
    if len(table) and not worded:
        repeats = cleaning.repeated_rows(table, list(data.values()))
    if repeats.any():
        notes.append(f"Dropped {counted(repeats.sum(), 'row')}: {REPEATED}.")
    frame = pd.DataFrame(data, pd.DatetimeIndex(table.dates, name="date"))
    for name, column in zip(worded, table.columns[len(numeric) :], strict=True):
        frame[name] = pd.array([as_text(cell) for cell in column.cells], "str")
    frame = frame[~repeats]
    frame.attrs["notes"] = tuple(dict.fromkeys(notes))
    return frame


def split_suffix(column: Column, suffix: str) -> tuple[Column, set[str]]:
    """Take a flag or a unit, given as a pattern, off the numbers. Give also those that were met."""
    if column.cells.dtype != object:
        return column, set()
    cells, met = column.cells.copy(), set()
    pattern = re.compile(rf"(.*\d)\s*({suffix})\s*", re.IGNORECASE)
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and (match := pattern.fullmatch(cell)):
            cells[row] = match[1]
            met.add(match[2].lower())
    return replace(column, cells=cells), met


def unused_notes(columns: Iterable[Column]) -> tuple[str, ...]:
    """Name columns that are left out, unless they have neither a name nor a value."""
    names = [repr(column.name) for column in columns if column.labels or column.sample()]
    if not names:
        return ()
    return (f"Did not use {counted(len(names), 'column')}: {', '.join(names[:30])}.",)


def _named(table: Table, names: Sequence[str], optional: Sequence[str]) -> dict[str, Column]:
    columns = {}
    for name in names:
        found = table.find(name)
        if len(found) == 1:
            columns[name] = found[0]
        elif found or name not in optional:
            present = ", ".join(repr(column.name) for column in table.columns[:30]) or "only dates"
            raise InputError(
                f"{table.label} needs one column named {name!r}, but has {present}. "
                "Rename or add it."
            )
    return columns
