"""Where the table lies among titles, headers and footers, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

import numpy as np

from crudecast.feeds.reading.dates import date_count, is_date, is_serial, may_be_date, run_one_way
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.words import meaning

Rows = list[list[str]]

HEAD_ROWS = 500
SAMPLE_ROWS = 24
_HEADER_ROWS = 8
_SPOILT = re.compile(r"#[A-Z]|(?:\D*\d){4}")


@dataclass(frozen=True)
class Layout:
    """The index of the first row of data, the header rows above it, and the columns of dates."""

    first: int
    header: Rows
    dated: list[int]


def date_columns(sample: Rows, date_format: str | None) -> list[int]:
    """Find the columns of dates in a sample of rows, the likeliest first.

    Numbers pass as dates only where no column spells dates out, and only if they run one way.
    """
    columns = list(zip_longest(*sample, fillvalue=""))
    spelled = [[cell for cell in cells if is_date(cell, date_format)] for cells in columns]
    most = max(map(len, spelled), default=0)
    counted = {}
    if 2 * most < len(sample):
        for at, cells in enumerate(columns):
            counts = np.array([date_count(cell) for cell in cells])
            steps = np.diff(counts[~np.isnan(counts)])
            ordered = max(np.sum(steps > 0), np.sum(steps < 0)) >= 0.8 * np.sum(steps != 0) > 0
            roles = {meaning(cell)[0] for cell in cells}
            named, ordered = "date" in roles, ordered and roles == {""}
            if (ordered or named) and len(steps) >= max(most, len(sample) // 3):
                counted[at] = not named
    if counted:
        return [min(counted, key=counted.__getitem__)]
    found = [at for at, dates in enumerate(spelled) if dates and 3 * len(dates) >= most]
    return sorted(found, key=lambda at: 2 * len(set(spelled[at])) < most)


def _has_date(row: list[str], at: int, date_format: str | None) -> bool:
    return at < len(row) and may_be_date(row[at], date_format)


def _has_number(row: list[str], at: int) -> bool:
    return any(map(is_number, row[:at] + row[at + 1 :]))


def priced_rows(rows: Rows, at: int, date_format: str | None) -> int:
    """Count the rows with a date in column ``at`` and a number elsewhere."""
    return sum(_has_date(row, at, date_format) and _has_number(row, at) for row in rows)


def find_layout(head: Rows, sample: Rows, date_format: str | None) -> Layout | None:
    """Locate the table from its sheet's first rows and a sample of all rows."""
    dated = date_columns(sample, date_format)
    if not dated:
        return None
    at = dated[0]
    lines = [line for line, row in enumerate(head) if any(row)]
    rows = [head[line] for line in lines]
    stamps = [row[at] if at < len(row) else "" for row in rows]

    def starts() -> Iterator[int]:
        """Yield the dated rows, except one just above the header, which is a title."""
        for place, (_, below) in enumerate(pairwise([*stamps, ""])):
            if _has_date(rows[place], at, date_format) and meaning(below)[0] != "date":
                yield place

    start = next(chain((p for p in starts() if _has_number(rows[p], at)), starts()), None)
    if start is None:
        return None
    # Rows that lack a price, or whose date is spoilt, belong to the table and not to its header.
    while start and (
        _has_date(rows[start - 1], at, date_format)
        or (_has_number(rows[start - 1], at) and _SPOILT.match(stamps[start - 1]))
    ):
        start -= 1
    above = range(max(start - _HEADER_ROWS, 0), start)
    dated += further_dates([rows[p] for p in above], rows[start:][:SAMPLE_ROWS], dated, date_format)
    header: Rows = []
    for place in reversed(above):
        names = [cell for row in header for cell in row if meaning(cell)[0]]
        # Blocks side by side repeat their names, so only the titles above can tell them apart.
        repeated = dated[1:] and len(set(names)) < len(names)
        if names and not repeated and lines[place + 1] > lines[place] + 1:
            break
        if not all(map(is_missing, rows[place])):
            header.insert(0, rows[place])
    return Layout(lines[start], header, dated)


def further_dates(header: Rows, top: Rows, dated: list[int], date_format: str | None) -> list[int]:
    """Find the dates of blocks that a sample of all rows misses: short ones, and serial numbers."""
    columns = list(zip_longest(main_row(header), *top, fillvalue=""))
    found = []
    for at, ((name, *cells), (next_name, *prices)) in enumerate(pairwise([*columns, ("",)])):
        role, opening = meaning(name)[0], [cell for cell in cells[:3] if not is_missing(cell)]
        if at in dated or role not in ("", "date") or not (opening and (role or any(prices))):
            continue
        spelled = [is_date(cell, date_format) for cell in opening]
        serials = list(filter(is_serial, cells))
        run = run_one_way(serials, 366)
        apart = at > 0 and not any(columns[at - 1])
        unnamed = len(serials) >= 10 and (apart or not (name and next_name))
        counted = all(may_be_date(cell, date_format) for cell in opening)
        if all(spelled[1:] or spelled) or (counted and serials and run and (role or unnamed)):
            found.append(at)
    return found


def main_row(header: Rows) -> list[str]:
    """Pick the row of names from among titles, groups, tickers and units."""

    def merit(row: list[str]) -> tuple[int, int]:
        cells = [cell for cell in row if cell and not cell.startswith("(")]
        known = sum(bool(meaning(cell)[0]) for cell in cells) if any(row[1:]) else 0
        return known, sum(not cell.startswith("[") for cell in cells)

    return max(reversed(header), key=merit, default=[])


def carried_right(row: list[str]) -> list[str]:
    """Spread a merged cell's label over the empty cells to its right."""
    labels = row[:1]
    for cell in row[1:]:
        labels.append(cell or labels[-1])
    return labels


def name_columns(header: Rows, width: int) -> tuple[list[str], list[tuple[str, ...]]]:
    """Give each column a name of its own, and every label that stands above it.

    Columns that share a name are told apart by the nearest header row that can do so.
    """
    rows = [[" ".join(cell.split()) for cell in row[:width]] for row in header]
    rows = [row + [""] * (width - len(row)) for row in rows]
    main = main_row(rows) or [""] * width
    names = list(main)
    shared = [at for at, name in enumerate(main) if name and main.count(name) > 1]
    labels = [tuple(row[at] for row in rows if row[at]) for at in range(width)]
    groups = [carried_right(row) for row in reversed(rows) if row is not main]
    groups.sort(key=lambda row: any(is_date(row[at]) or row[at][:1] == "(" for at in shared))
    if shared and groups:
        group = max(groups, key=lambda row: len({(row[at], main[at]) for at in shared}))
        for at in shared:
            names[at] = f"{group[at]} {main[at]}".strip()
            labels[at] += (group[at],)
    counts = Counter(names)
    for at, name in enumerate(names):
        if rows and meaning(rows[-1][at]) == ("date", frozenset()) and counts[name] == 1:
            names[at] = rows[-1][at]
        elif not name or counts[name] > 1:
            names[at] = f"{name} column {at + 1}".strip()
    return names, labels
