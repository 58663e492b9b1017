"""From a file's bytes to its grids: gzip, workbooks, Parquet and text."""

import gzip
import io
import re
import zlib

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading
from crudecast.feeds.reading.delimited import from_text, split_line
from crudecast.feeds.reading.grids import MAX_BYTES, Grid, check_size, from_frame
from crudecast.feeds.reading.layout import HEAD_ROWS, SAMPLE_ROWS, find_layout, priced_rows
from crudecast.feeds.reading.numerals import decimal_mark
from crudecast.feeds.reading.shapes import as_text, spread
from crudecast.feeds.reading.words import fold

# A table has too few letters to choose among more: given them all, the library takes UTF-8 with
# a euro sign in each row for Cyrillic.
_ENCODINGS = [
    "ascii",
    "utf_8",
    "utf_16",
    "utf_16_le",
    "cp1252",
    "cp932",
    "cp949",
    "gb18030",
    "big5",
]
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_grids(data: bytes, label: str, sheet: str | None, options: Reading) -> list[Grid]:
    """Find the dated tables in a file, whose kind is told by its content."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{label} is a damaged gzip file. Download it again.") from None
    check_size(label, size=len(data))
    if data.startswith(_WORKBOOKS):
        return _from_workbook(data, label, sheet, options.date_format)
    if sheet is not None:
        raise InputError(
            f"{label} is not a workbook, so it has no sheet {sheet!r}. Drop {flag('sheet')}."
        )
    if data.startswith(b"PAR1"):
        return from_frame(_read_parquet(data, label), label, options.date_format)
    check_size(label, rows=data.count(b"\n") - 1)
    return from_text(_decode(data, label, options.encoding), label, options.date_format)


def read_rows(data: bytes, label: str, sheet: str | None) -> list[tuple[str, str, list[list]]]:
    """Split a small file that may have no dates: each sheet, or text by each usual separator.

    Returns:
        The sheet's name, the separator and the rows of each.
    """
    if data.startswith(_WORKBOOKS):
        return [(name, "", rows) for name, rows in _read_sheets(data, label, sheet).items()]
    if sheet is not None or data.startswith((b"\x1f\x8b", b"PAR1")):
        return []
    lines = _decode(data, label, None).split("\n")
    return [("", mark, [split_line(line, mark) for line in lines]) for mark in "\t;|,"]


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


def _from_workbook(
    data: bytes, label: str, sheet: str | None, date_format: str | None
) -> list[Grid]:
    """Find each sheet's table. Covers and lists of contents give way to sheets with numbers."""
    grids, priced = [], []
    for name, rows in _read_sheets(data, label, sheet).items():
        head = [list(map(as_text, row)) for row in rows[:HEAD_ROWS]]
        filled = [row for row in rows if row.count("") < len(row)]
        picks = [filled[at] for at in spread(len(filled), SAMPLE_ROWS)]
        sample = [list(map(as_text, row)) for row in picks]
        if layout := find_layout(head, sample, date_format):
            columns = list(np.array(rows[layout.first :], object).T)
            lines = np.arange(layout.first, len(rows)) + 1
            decimal = decimal_mark(cell for row in picks for cell in row if isinstance(cell, str))
            grids.append(Grid(layout.header, columns, lines, layout.dated, name, decimal=decimal))
            if priced_rows(sample, layout.dated[0], date_format) > 2:
                priced.append(grids[-1])
    return priced or grids


def _read_sheets(data: bytes, label: str, sheet: str | None) -> dict[str, list[list]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [name for name in book.sheet_names if sheet is None or fold(name) == fold(sheet)]
        if not names:
            raise InputError(
                f"{label} has no sheet {sheet!r}. "
                f"Give {flag('sheet')} one of: {', '.join(book.sheet_names)}."
            )
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        for found in sheets.values():
            check_size(label, *(found.end or (0, 0)))
        return {name: found.to_python(skip_empty_area=False) for name, found in sheets.items()}
    except BaseException as error:
        # A panic in the Rust reader is no Exception, and its class cannot be imported.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise InputError(
                f"{label} is not a workbook that can be opened. If it is a zip archive, unpack "
                "it; if it is damaged or has a password, save it again as xlsx or CSV."
            ) from None
        raise


def _decode(data: bytes, label: str, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    try:
        text = (
            data.decode(encoding)
            if encoding
            else str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=9).best() or "\0")
        )
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{label} cannot be read with {flag('encoding')} {encoding!r} ({error}). "
            "Give another, such as utf-8 or cp1252."
        ) from None
    if not text.strip():
        raise InputError(f"{label} is empty. Export or download it again.")
    if "\0" in text:
        raise InputError(
            f"{label} is not text, a workbook or Parquet. Save it as CSV, or give "
            f"{flag('encoding')}."
        )
    if re.match(r"\s*<(!doctype|html|head|body|table|\?xml)", text[:1000], re.IGNORECASE):
        raise InputError(f"{label} is a web page or XML, not a table. Save the data as CSV.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
