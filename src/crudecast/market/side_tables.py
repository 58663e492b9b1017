"""Dated tables beside the prices: volumes, curves, events and releases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.market import cleaning
from crudecast.market.quotes import REPEATED, When, pick_table
from crudecast.market.reading.dates import parse_date
from crudecast.market.reading.shapes import as_text
from crudecast.market.reading.tables import Column, Table, counted
from crudecast.market.sources import Source, open_source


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
    last = None if as_of is None else parse_date(as_of, "--as-of")
    opened = open_source(source, sheet, date_format, encoding, no_cache)
    required = [name for name in (*(columns or ()), *text) if name not in optional]
    table = pick_table(opened, required)
    if columns is None and not text:
        numeric = {column.name.lower(): column for column in table.columns if column.numeric}
    else:
        numeric = _named(table, columns or (), optional)
    worded = _named(table, text, optional)
    table = cleaning.in_order(replace(table, columns=(*numeric.values(), *worded.values())), last)
    data, notes = {}, [*opened.notes, *table.notes]
    for name, column in zip(numeric, table.columns, strict=False):
        data[name], assumed = table.numbers(column)
        notes += assumed
    repeats = np.zeros(len(table), bool)
    if len(table) and not text:
        repeats = cleaning.repeated_rows(table, list(data.values()))
    if repeats.any():
        notes.append(f"Dropped {counted(repeats.sum(), 'row')}: {REPEATED}.")
    frame = pd.DataFrame(data, pd.DatetimeIndex(table.dates, name="date"))
    for name, column in zip(worded, table.columns[len(numeric) :], strict=True):
        frame[name] = pd.array([as_text(cell) for cell in column.cells], "str")
    frame = frame[~repeats]
    frame.attrs["notes"] = tuple(dict.fromkeys(notes))
    return frame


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
