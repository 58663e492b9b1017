"""The column that says which months a row of hedges or volumes is for."""

import re
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.boards import sheets_in
from crudecast.feeds.options import Reading
from crudecast.feeds.periods import year_in
from crudecast.feeds.reading.dates import is_date, may_be_date, parse_dates
from crudecast.feeds.reading.grids import Grid, check_size
from crudecast.feeds.reading.layout import HEAD_ROWS
from crudecast.feeds.reading.numerals import decimal_mark, is_number
from crudecast.feeds.reading.shapes import CellError, Cells, as_text, as_texts
from crudecast.feeds.reading.words import words_of
from crudecast.feeds.sources.opening import grids_in
from crudecast.feeds.trade_terms import dates_booking

# The surest come first.
_HEADINGS = (
    *("month", "months", "period", "tenor", "delivery", "prompt", "quarter", "contract", "strip"),
    *("start", "from", "year", "expiry", "expiration", "maturity", "date"),
)
_ENDS = frozenset({"end", "to", "until", "through"})


def period_grids(
    content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None, options: Reading
) -> list[Grid]:
    """Find tables as for prices, except where years or other dates stand among the periods."""
    found: dict[str, Grid] = {}
    for name, separator, rows in sheets_in(content, label, sheet):
        first = int(isinstance(content, bytes))
        if name not in found and (grid := _grid(rows, first, label, name, separator * first)):
            found[name] = grid
    others = [] if "" in found else grids_in(content, label, sheet, options)
    return [*found.values(), *(grid for grid in others if grid.sheet not in found)]


def _rank(heading: str) -> int | None:
    words = [] if dates_booking(heading) else words_of(heading)
    return next((at for at, name in enumerate(_HEADINGS) if name in words), None)


def _grid(rows: list[list], first: int, label: str, sheet: str, separator: str) -> Grid | None:
    check_size(label, len(rows), max(map(len, rows), default=0))
    head = [list(map(as_text, row)) for row in rows[:HEAD_ROWS]]
    numbered = (at for at, row in enumerate(head) if any(map(is_number, row[1:] and row)))
    above = range(next(numbered, 0))
    tops = [at for at in above if sum(map(bool, head[at])) > 1 and _is_heading(head[at])]
    if not tops:
        return None
    heading, start = head[tops[-1]], tops[-1] + 1
    while not re.search(r"\d", "".join(head[start])):  # A row of units.
        start += 1
    columns = [
        np.array([cell if type(cell) is float else as_text(cell) for cell in cells[1:]], object)
        for cells in zip_longest(heading, *rows[start:], fillvalue="")
    ]
    texts = [as_texts(cells) for cells in columns]
    if (at := _period_column(heading, texts)) is None:
        return None
    lines = np.arange(start, len(rows)) + first
    width = max(place for place, name in enumerate(heading, 1) if name)
    for cells in texts[width:] if separator == "," else ():
        for line in lines[cells != ""]:
            raise InputError(
                f"{label}, line {line}: there are more cells than headings, as when a number holds"
                " a comma. Put such numbers in quotes, or name every column."
            )
    columns[at] = np.array([f"{y}-01" if (y := year_in(t)) else t for t in texts[at]], object)
    for name, cells in zip(heading, texts, strict=False):
        if _ENDS.intersection(words_of(name)) and _run_on(columns[at], cells):
            raise InputError(
                f"{label} has periods that run from {heading[at]!r} to {name!r}. Give each in one"
                " column, as 2025-03, 2025 Q1 or 2025."
            )
    header = [row for row in head[tops[-1] : start] if any(map(str.isalnum, "".join(row)))]
    mark = decimal_mark(cell for cells in columns for cell in cells if isinstance(cell, str))
    return Grid(header, columns, lines, [at], sheet, separator, mark, written=texts[at])


def _is_heading(row: list[str]) -> bool:
    return any(_rank(cell) is not None for cell in row)


def _period_column(heading: list[str], texts: list[Cells]) -> int | None:
    """Find the periods by their heading, if their cells alone would mislead."""
    ranks = {at: rank for at, name in enumerate(heading) if (rank := _rank(name)) is not None}
    at = min(ranks, key=ranks.__getitem__)
    if not any(year_in(text) or may_be_date(text, None) for text in texts[at]):
        return None
    dated = {place for place, cells in enumerate(texts) if any(map(is_date, cells))}
    years = list(filter(year_in, texts[at]))
    return at if dated - {at} or (years and (dated or not all(map(is_number, years)))) else None


def _run_on(starts: Cells, ends: Cells) -> bool:
    """Tell whether any period ends in a later month than it starts in."""
    with suppress(CellError):
        months = parse_dates(np.concatenate([starts, ends]))[0].astype("M8[M]").reshape(2, -1)
        return bool((months[1] > months[0]).any())
    return any(map(is_date, ends))
