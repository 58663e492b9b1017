"""Tables whose dates run across: a series in each row, or a year's months or a week's days."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from crudecast.feeds.reading.dates import is_date, may_be_date, parse_dates, run_one_way
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import Rows, carried_right
from crudecast.feeds.reading.numerals import decimal_mark, is_missing, is_number
from crudecast.feeds.reading.shapes import CellError, as_text
from crudecast.feeds.reading.words import month_number, weekday_number
from crudecast.plurals import quoted

HEADING_ROWS = 60
_FEWEST, _YEARS_ABOVE = 4, 6
_YEAR = re.compile(r"(?:18|19|20|21)\d\d(?:\.0+)?")
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.0+)?")
_QUARTER = re.compile(r"Q([1-4])|([1-4])Q", re.IGNORECASE)
_WEEK = re.compile(r"(\d{4}) +(\w{3})- ?(\d\d?) to .*")
_FORECAST = re.compile("forecast|outlook|projection", re.IGNORECASE)
_WRITTEN_MONTH = re.compile(r"\b[^\W\d]{3,9}\.? (?:\d\d?, )?\d{4}\b")


def heading_across(head: Rows, date_format: str | None) -> tuple[int, dict[int, str]] | None:
    """Find the row that dates the numbers under it, and the date or part of one in each column."""
    for top, row in enumerate(head[:HEADING_ROWS]):
        if sum(map(bool, row)) < _FEWEST:
            continue
        stamps = _stamps(head, top, date_format)
        filled = sum(map(bool, row[min(stamps, default=0) :]))
        if len(set(stamps.values())) < max(_FEWEST, len(stamps), 0.6 * filled):
            continue
        first = min(stamps)
        below = [row for row in head[top + 1 : top + HEADING_ROWS] if _holds_numbers(row, stamps)]
        stubs = [row[:first] for row in below]
        if may_be_date(stamps[first], date_format):
            # With dates down the side too, those across are contracts' months.
            fits = [not any(may_be_date(cell, date_format) for cell in stub) for stub in stubs]
        else:
            fits = [any(_joined(cell, stamps[first]) for cell in stub) for stub in stubs]
        if 2 * sum(fits) > len(fits):
            return top, stamps
    return None


def turned(cells: list[list], top: int, stamps: dict[int, str], date_format: str | None) -> Grid:
    """Give the table under ``heading_across``, in rows of one length, with dates running down."""
    rows, first = [list(map(as_text, row)) for row in cells], min(stamps)
    priced = [at for at in range(top + 1, len(rows)) if _holds_numbers(rows[at], stamps)]
    decimal = decimal_mark(
        cell for at in priced for cell in cells[at][first:] if isinstance(cell, str)
    )
    others = [cell for at, cell in enumerate(rows[top]) if cell and at > first and at not in stamps]
    notes = (f"Did not use the columns {quoted(others, 10)}.",) if others else ()
    titles = [" ".join(filter(None, row)) for row in rows[:top] if any(row)][-3:]
    stubs = [rows[at][:first] for at in priced]
    whole = may_be_date(stamps[first], date_format)
    if whole and not any(_joined(stamps[first], cell) for cell in stubs[0]):
        header = _labels(rows, top, priced, first)
        series = [[cells[at][column] for column in stamps] for at in priced]
        columns = list(np.array([list(stamps.values()), *series], object))
        grid = Grid(header, columns, np.array(list(stamps)) + 1, [0], decimal=decimal, notes=notes)
        return replace(grid, across=True, issued=_issued(rows[: top + 1], first))

    # One series, or one for each name in the other columns at the side.
    def date_of(stub: str, stamp: str) -> str:
        return _joined(stamp, stub) if whole else _joined(stub, stamp)

    key = max(range(first), key=lambda at: sum(bool(date_of(s[at], stamps[first])) for s in stubs))
    sides = [at for at in range(first) if at != key and any(stub[at] for stub in stubs)]
    found = [
        (
            at + 1,
            date_of(stub[key], stamp) or stub[key],
            cells[at][column],
            *(stub[s] for s in sides),
        )
        for at, stub in zip(priced, stubs, strict=True)
        for column, stamp in stamps.items()
        if rows[at][column]
    ]
    lines, *columns = np.array(found, object).T
    header = [*(["", title] for title in titles), ["date", "value", *(rows[top][s] for s in sides)]]
    return Grid(header, columns, lines.astype(int), [0], decimal=decimal, notes=notes)


def _holds_numbers(row: list[str], stamps: dict[int, str]) -> bool:
    """Tell a row of values from a section's heading, and from the heading of dates repeated."""
    cells = {at: row[at] for at in stamps if at < len(row) and not is_missing(row[at])}
    return any(map(is_number, cells.values())) and cells != stamps


def _joined(whole: str, part: str) -> str:
    """Date a year's month or quarter, or a week's day; give nothing if they are no such pair."""
    if _YEAR.fullmatch(whole):
        if quarter := _QUARTER.fullmatch(part):
            return f"{whole[:4]} Q{quarter[1] or quarter[2]}"
        return f"{whole[:4]}-{month:02}" if (month := month_number(part.rstrip("."))) else ""
    if (week := _WEEK.fullmatch(whole)) and (day := weekday_number(part)) is not None:
        first = np.datetime64(f"{week[1]}-{month_number(week[2]) or 1:02}", "D")
        monday = np.busday_offset(
            first + np.timedelta64(int(week[3]) - 1, "D"), 0, "backward", "Mon"
        )
        return str(monday + np.timedelta64(day, "D"))
    return ""


def _stamps(head: Rows, top: int, date_format: str | None) -> dict[int, str]:
    """Read a row as months or quarters, under any years; or as weekdays, years or dates."""
    row = dict(enumerate(head[top]))
    words = {at: cell for at, cell in row.items() if cell[:2].strip("0123456789.,-")}
    if len(parts := {at: cell for at, cell in words.items() if _joined("2000", cell)}) >= _FEWEST:
        for above in reversed(head[max(top - _YEARS_ABOVE, 0) : top]):
            years = [cell if _YEAR.fullmatch(cell) else "" for cell in above + [""] * len(row)]
            years = carried_right(years)
            if years[min(parts)]:
                return {at: _joined(years[at], cell) for at, cell in parts.items()}
        return parts
    if len(days := {at: c for at, c in words.items() if weekday_number(c) is not None}) >= _FEWEST:
        return days
    for form, most in ((_YEAR, 1), (_SERIAL, 366)):
        counts = {at: cell for at, cell in row.items() if form.fullmatch(cell)}
        # Years with gaps between them stand over a row of months.
        adjacent = len(counts) >= _FEWEST and max(counts) - min(counts) < len(counts)
        if adjacent and run_one_way(counts.values(), most):
            return counts
    return {at: cell for at, cell in row.items() if is_date(cell, date_format)}


def _labels(rows: Rows, top: int, priced: list[int], first: int) -> Rows:
    """Head each series with the cells at its side and, in brackets, the headings of its section."""
    labels: Rows = [["date"] * first + [""]]
    for above, at in zip([top, *priced], priced, strict=False):
        between = [row[:first] for row in rows[above + 1 : at] if not any(row[first:])]
        if above == top or any(map(any, between)):
            section = [cell for row in between for cell in row if cell]
        # A row may give only a unit, under a heading that names it.
        own = [
            f"{section[-1]} {cell}" if cell.startswith("(") and section else cell.rstrip(" .…")
            for cell in rows[at][:first]
        ]
        labels.append([*own, f"({': '.join(section[::-1])})" if section else ""])
    return [list(row) for row in zip(*labels, strict=True) if any(row[1:])]


def _issued(heading: Rows, first: int) -> np.datetime64 | None:
    """Give the month in which a table that calls itself a forecast was made, if it says."""

    def dates() -> Iterator[str]:
        for place, row in enumerate(heading, 1):
            for cell in row[:first] if place == len(heading) else row:
                if is_date(cell):
                    yield cell
                elif _FORECAST.search(cell):
                    yield from filter(is_date, _WRITTEN_MONTH.findall(cell))

    if not any(_FORECAST.search(cell) for row in heading for cell in row):
        return None
    try:
        found = parse_dates(np.array(list(dates()), object))[0]
    except CellError:
        return None
    return found.min().astype("M8[M]") if len(found) else None
