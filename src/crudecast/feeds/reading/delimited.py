"""Text split into cells by tabs, semicolons, bars, commas or spaces."""

import csv
import io
import re
from itertools import repeat, zip_longest

import numpy as np
import pandas as pd

from crudecast.arrays import Ints
from crudecast.errors import InputError
from crudecast.feeds.reading.grids import MAX_COLUMNS, Grid, cells_of, check_size
from crudecast.feeds.reading.layout import (
    HEAD_ROWS,
    SAMPLE_ROWS,
    Rows,
    date_columns,
    find_layout,
    main_row,
    priced_rows,
)
from crudecast.feeds.reading.numerals import decimal_mark
from crudecast.feeds.reading.shapes import as_text, is_filled, sample_of
from crudecast.feeds.reading.spellings import is_clock
from crudecast.feeds.reading.words import SERIES_ID, meaning, words_of

SEPARATORS = "\t;|,"
_LONGEST_LINE = 100_000
_SPLIT_NUMBER = re.compile(r"(?:^|,)\s*-?\W?\d+,\d")


def split_line(line: str, separator: str) -> list[str]:
    """Split one line into its cells."""
    cells = csv.reader([line[:_LONGEST_LINE]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(cells)[: MAX_COLUMNS + 1]]


def _choose_separator(lines: list[str], date_format: str | None) -> str:
    """Take the separator that best leaves a whole date and a whole number in each line."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for line in lines if len(row := split_line(line, separator)) > 1]
        dated = date_columns(rows, date_format)
        return (priced_rows(rows, dated[0], date_format), len(rows)) if dated else (-1, 0)

    text = "".join(lines)
    present = [separator for separator in f"{SEPARATORS} " if separator in text] or [","]
    if len(present) == 1:
        return present[0]
    merits = {separator: merit(separator) for separator in present}
    # Titles and dates hold spaces too, so a space separates only where nothing else can.
    usable = [mark for mark in present if mark != " " and merits[mark][0] >= 0]
    return max(usable or present, key=merits.__getitem__)


def _in_fixed_columns(lines: list[str]) -> bool:
    """Tell whether runs of spaces part the cells, leaving single spaces inside names and dates."""
    padded = sum("  " in line.strip() for line in lines) > 0.8 * len(lines)
    return padded and not any(
        re.search(r"\d[.,]\d+ -?\d|[-/]\d+ -?\d+[.,]", line) for line in lines
    )


def from_text(text: str, label: str, date_format: str | None) -> list[Grid]:
    """Find the dated table in some text, if it has one."""
    lines = text.rstrip().split("\n")
    check_size(label, rows=len(lines) - 1)
    picks = sample_of(list(filter(str.strip, sample_of(lines, 2 * SAMPLE_ROWS))), SAMPLE_ROWS)
    separator = _choose_separator(picks, date_format)
    if separator == " " and _in_fixed_columns(picks):
        tabbed = "\n".join(re.sub(" {2,}", "\t", line.strip()) for line in lines)
        return from_text(tabbed, label, date_format)
    sample = [row for line in picks if any(row := split_line(line, separator))]
    head, starts = _read_head(lines[:HEAD_ROWS], separator, label)
    layout = find_layout(head, sample, date_format)
    if not layout:
        return []
    first = starts[layout.first]
    body = [line.strip() for line in lines[first:]] if separator == " " else lines[first:]
    width = max(len(head[layout.first]), _most_cells(body, separator))
    check_size(label, len(body), width)
    decimal = decimal_mark(cell for row in sample for cell in row)
    # pandas converts the columns that it can, if the decimal mark is beyond doubt.
    textual = set(range(width))
    if decimal not in ("", separator) or (separator == "," and '"' not in text):
        textual = set(layout.dated) | {
            at
            for at, name in enumerate(main_row(layout.header))
            if meaning(name)[0] == "date" or words_of(name) == SERIES_ID
        }
    columns = _read_body(body, separator, decimal.replace(separator, "") or ".", width, textual)
    numbers = first + 1 + _line_offsets(columns, body, separator, label, first)
    header = _fit_header(layout.header, head[layout.first], layout.dated[0], separator, label)
    if separator == "," and header:
        _refuse_split_numbers(columns[len(main_row(header)) :], numbers, lines, label)
    dated = [at for at in layout.dated if at < width]
    return [Grid(header, columns, numbers, dated, separator=separator, decimal=decimal)]


def _most_cells(lines: list[str], separator: str) -> int:
    if separator == " ":
        return max(len(line.split()) for line in lines)
    return 1 + max(map(str.count, lines, repeat(separator)))


def _read_body(
    lines: list[str], separator: str, decimal: str, width: int, textual: set[int]
) -> list[np.ndarray | pd.DatetimeIndex]:
    """Split lines into columns, blank lines included. Give none if a quotation is left open."""
    try:
        frame = pd.read_csv(
            io.BytesIO(("\n".join(lines) + "\n").encode(errors="replace")),
            sep=separator,
            decimal=decimal,
            names=range(width),
            index_col=False,
            dtype=dict.fromkeys(textual, object),
            keep_default_na=False,
            na_values={at: [""] for at in range(width) if at not in textual},
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (pd.errors.ParserError, OverflowError):
        return []
    return [cells.to_numpy() if at in textual else cells_of(cells) for at, cells in frame.items()]


def _read_head(lines: list[str], separator: str, label: str) -> tuple[Rows, list[int]]:
    """Split the first lines into rows, giving the line at which each row starts."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            check_size(label, columns=len(row))
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num)
    except csv.Error:
        raise _open_quote(label, starts[-1] + 1) from None
    for row, start, stop in zip(rows, starts, starts[1:], strict=False):
        if stop > start + 1 and any(_swallowed_rows(cell, separator) for cell in row):
            raise _open_quote(label, start + 1)
    return rows, starts


def _swallowed_rows(cell: str, separator: str) -> bool:
    return any(
        separator in line and sum(map(str.isdigit, line)) >= max(6, len(line) // 3)
        for line in cell.split("\n")[1:]
    )


def _open_quote(label: str, line: int) -> InputError:
    return InputError(
        f"{label}, line {line}: a cell runs on, as when a quotation mark is never closed. "
        "Close or remove the mark."
    )


def _line_offsets(columns: list, body: list[str], separator: str, label: str, first: int) -> Ints:
    """Count the lines before each row, which differ from its index if a cell has a line break."""
    if columns and len(columns[0]) == len(body):
        return np.arange(len(body))
    texts = [map(as_text, cells) for cells in columns if cells.dtype == object]
    rows = list(zip_longest(*texts, fillvalue=""))
    if not rows or any(_swallowed_rows(cell, separator) for row in rows for cell in row):
        odd = next((at for at, line in enumerate(body) if line.count('"') % 2), 0)
        raise _open_quote(label, first + odd + 1)
    heights = np.array([1 + "".join(row).count("\n") for row in rows])
    return np.cumsum(heights) - heights


def _fit_header(header: Rows, row: list[str], dated: int, separator: str, label: str) -> Rows:
    """Line the names up with the cells where the separator alone does not."""
    names = main_row(header)
    if dated == 0 and len(names) == len(row) - 1 and names and row[-1]:
        role = meaning(names[0])[0]
        if role != "date" and (role or separator == " " or is_clock(row[1])):
            return [["", *above] for above in header]
    if separator == " " and names and sum(map(bool, names)) != sum(map(bool, row)):
        raise InputError(
            f"{label} is separated by spaces, and its names ({' '.join(names)}) do not line up "
            "with its cells. Save it with commas or tabs."
        )
    return header


def _refuse_split_numbers(extra: list, numbers: Ints, lines: list[str], label: str) -> None:
    """Catch 1,234.5 or 75,5 written without quotes, which moves cells past the header's end."""
    for cells in extra[:1]:
        for number in numbers[is_filled(cells)]:
            if _SPLIT_NUMBER.search(lines[number - 1]):
                raise InputError(
                    f"{label}, line {number}: {lines[number - 1][:80]!r} has more cells than the "
                    "header, as when a number holds a comma. Put such numbers in quotes, or "
                    "name every column."
                )
