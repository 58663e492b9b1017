"""Dated tables beside the prices: volumes, curves, events and releases."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds import cleaning
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.picking import pick_table
from crudecast.feeds.reading.shapes import as_text, plain
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.sources.opening import Finder, grids_in, open_beside
from crudecast.notes import Note
from crudecast.plurals import counted, quoted


def open_table(
    source: Source, options: Reading, required: Sequence[str] = (), find: Finder = grids_in
) -> DatedTable:
    """Open a side file's one table, or the one with the ``required`` columns."""
    opened = open_beside(source, options, find)
    table = pick_table(opened, required)
    return replace(table, notes=(*opened.notes, *table.notes))


def frame_of(
    table: DatedTable, columns: dict[str, Column], as_of: np.datetime64 | None = None
) -> pd.DataFrame:
    """Convert columns of numbers to a frame indexed by rising date, with ``attrs["notes"]``."""
    table = cleaning.in_order(replace(table, columns=tuple(columns.values())), as_of)
    data, notes = {}, list(table.notes)
    for name, column in zip(columns, table.columns, strict=True):
        data[name], assumed = table.numbers(column)
        notes += assumed
    frame = pd.DataFrame(data, pd.DatetimeIndex(table.dates, name="date"))
    if len(table) and (repeats := cleaning.repeated_rows(table, list(data.values()))).any():
        notes.append(f"Dropped {counted(repeats.sum(), 'row')}: {cleaning.REPEATED}.")
        frame = frame[~repeats]
    frame.attrs["notes"] = tuple(dict.fromkeys(notes))
    return frame


def split_suffix(column: Column, suffix: str) -> tuple[Column, set[str]]:
    """Take a flag or a unit, given as a pattern, off the numbers. Give also those that were met."""
    if column.cells.dtype != object:
        return column, set()
    cells, met = column.cells.copy(), set()
    pattern = re.compile(rf"(.*\d)\s*({suffix})\.?\s*", re.IGNORECASE)
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and (match := pattern.fullmatch(cell)):
            cells[row] = match[1]
            met.add(match[2].lower())
    return replace(column, cells=cells), met


def text_of(cell: object) -> str:
    """Write a cell so that accents, widths and spaces compare equal however they were typed."""
    return " ".join(unicodedata.normalize("NFKC", plain(as_text(cell))).split())


def keyword_of(cell: object) -> str:
    """Read a cell that holds a known word, which may end in a full stop, as ``bbl.`` does."""
    return re.sub(r"(?<=[^\W\d])\.$", "", text_of(cell))


def unused_notes(columns: Iterable[Column]) -> tuple[str, ...]:
    """Name columns that are left out, unless they have neither a name nor a value."""
    names = [column.name for column in columns if column.labels or column.sample()]
    if not names:
        return ()
    words = f"Did not use {counted(len(names), 'column')}: {quoted(names)}."
    return (Note(words, plain=words),)


def named_column(table: DatedTable, name: str) -> Column:
    """Find the one column of a name, in any letter case."""
    if len(found := table.find(name)) != 1:
        present = quoted(column.name for column in table.columns) or "only dates"
        raise InputError(
            f"{table.label} needs one column named {name!r}, but has {present}. Rename or add it."
        )
    return found[0]
