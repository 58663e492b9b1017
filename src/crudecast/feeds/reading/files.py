"""From a file's bytes or a frame to its grids. A file's kind is told by its content."""

import gzip
import io
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading
from crudecast.feeds.reading import workbooks
from crudecast.feeds.reading.across import HEADING_ROWS, heading_across, turned
from crudecast.feeds.reading.delimited import SEPARATORS, from_text, split_line
from crudecast.feeds.reading.grids import MAX_BYTES, Grid, check_size, from_frame
from crudecast.feeds.reading.layout import HEAD_ROWS, SAMPLE_ROWS, find_layout, priced_rows
from crudecast.feeds.reading.markup import marked_rows, records_in
from crudecast.feeds.reading.numerals import decimal_mark
from crudecast.feeds.reading.shapes import as_text, evenly_spaced, sample_of

# A table has too few letters to choose among more.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le cp1252 cp932 cp949 gb18030 big5"


def read_grids(data: bytes, label: str, sheet: str | None, options: Reading) -> list[Grid]:
    """Find the dated tables in a file."""
    data, date_format = _unpacked(data, label), options.date_format
    if data.startswith(workbooks.SIGNATURES):
        sheets, notes = workbooks.read_sheets(data, label, sheet)
        # Covers, lists of contents and hidden sheets give way to those with numbers on show.
        ranked: dict[tuple[bool, bool], list[Grid]] = {}
        for each in sheets:
            for grid in _from_rows(each.rows, label, date_format, each.name):
                rank = _is_priced(grid, date_format), not each.hidden
                ranked.setdefault(rank, []).append(replace(grid, notes=notes + grid.notes))
        return ranked[max(ranked)] if ranked else []
    if sheet is not None:
        raise InputError(
            f"{label} is not a workbook, so it has no sheet {sheet!r}. Drop {flag('sheet')}."
        )
    if data.startswith(b"PAR1"):
        return frame_grids(_read_parquet(data, label), label, date_format)
    if not data.startswith((b"[", b"{")):  # JSON takes several lines for a row.
        check_size(label, rows=data.count(b"\n") - 1)
    text = _decode(data, label, options.encoding)
    if (records := records_in(text, label)) is not None:
        return frame_grids(records, label, date_format)
    if (rows := marked_rows(text, label)) is not None:
        return _from_rows(rows, label, date_format)
    head = text[:1_000_000].split("\n", 2 * HEADING_ROWS)[: 2 * HEADING_ROWS]
    for mark in (mark for mark in SEPARATORS if any(mark in line for line in head)):
        if heading_across([split_line(line, mark) for line in head], date_format):
            rows = [split_line(line, mark) for line in text.split("\n")]
            return _from_rows(rows, label, date_format, separator=mark)
    return from_text(text, label, date_format)


def frame_grids(
    source: pd.DataFrame | pd.Series, label: str, date_format: str | None
) -> list[Grid]:
    """Find the dated table in a pandas object."""
    if source.ndim == 2 and heading_across(_texts(frame_rows(source[:HEADING_ROWS])), date_format):
        return _from_rows(frame_rows(source), label, date_format)
    return from_frame(source, label, date_format)


def frame_rows(frame: pd.DataFrame) -> list[list]:
    """Give a frame's names and then its rows, with the index unless that only counts them."""
    counts = frame.index.dtype.kind == "i" and not frame.index.name
    frame = frame.reset_index(drop=counts, allow_duplicates=True)
    return [list(frame.columns), *frame.astype(object).to_numpy().tolist()]


def read_rows(data: bytes, label: str, sheet: str | None) -> list[tuple[str, str, list[list]]]:
    """Split a small file that may have no dates: each sheet, or text by each usual separator.

    Returns:
        The sheet's name, the separator and the rows of each.
    """
    if data.startswith(workbooks.SIGNATURES):
        return [(each.name, "", each.rows) for each in workbooks.read_sheets(data, label, sheet)[0]]
    if sheet is not None or data.startswith((b"\x1f\x8b", b"PAR1")):
        return []
    text = _decode(data, label, None)
    if (records := records_in(text, label)) is not None:
        return [("", "", frame_rows(records))]
    return [("", mark, [split_line(n, mark) for n in text.split("\n")]) for mark in SEPARATORS]


def _texts(rows: list[list]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows]


def _from_rows(
    rows: list[list], label: str, date_format: str | None, sheet: str = "", separator: str = ""
) -> list[Grid]:
    """Find the table in rows of cells, whether its dates run down or across."""
    width = max(map(len, rows), default=0)
    check_size(label, len(rows), width)
    rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
    head = _texts(rows[:HEAD_ROWS])
    if across := heading_across(head, date_format):
        return [replace(turned(rows, *across, date_format), sheet=sheet, separator=separator)]
    picks = sample_of([row for row in rows if row.count("") < width], SAMPLE_ROWS)
    if not (layout := find_layout(head, _texts(picks), date_format)):
        return []
    columns = list(np.array(rows[layout.first :], object).T)
    lines = np.arange(layout.first, len(rows)) + 1
    decimal = decimal_mark(cell for row in picks for cell in row if isinstance(cell, str))
    return [Grid(layout.header, columns, lines, layout.dated, sheet, separator, decimal)]


def _is_priced(grid: Grid, date_format: str | None) -> bool:
    filled = np.flatnonzero(grid.columns[grid.dated[0]] != "")
    picks = filled[evenly_spaced(len(filled), SAMPLE_ROWS)]
    sample = [[as_text(cells[at]) for cells in grid.columns] for at in picks]
    return priced_rows(sample, grid.dated[0], date_format) > 2


def _unpacked(data: bytes, label: str) -> bytes:
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{label} is a damaged gzip file. Download it again.") from None
    check_size(label, size=len(data))
    return data


def _read_parquet(data: bytes, label: str) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, BufferReader, parquet
    except ImportError:
        raise InputError(
            f"{label} is a Parquet file, which needs pyarrow: pip install pyarrow."
        ) from None
    try:
        file = parquet.ParquetFile(BufferReader(data))
        check_size(label, file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas()
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{label} is a damaged Parquet file. Save it again.") from None


def _decode(data: bytes, label: str, encoding: str | None) -> str:
    import chardet

    # It takes whatever is valid UTF-8 as that, before any guess. It must see every byte to know.
    found = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS.split(), compat_names=False
    ).get("encoding")
    try:
        text = data.decode(found) if found else "\0"
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{label} cannot be read with {flag('encoding')} {found!r} ({error}). "
            "Give another, such as utf-8 or cp1252."
        ) from None
    if not text.strip():
        raise InputError(f"{label} is empty. Export or download it again.")
    if "\0" in text:
        raise InputError(
            f"{label} is not text, a workbook or Parquet. Save it as CSV, or give "
            f"{flag('encoding')}."
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
