"""A workbook's sheets as rows, read in bounded memory."""

import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from crudecast.errors import InputError, flag
from crudecast.feeds.reading.grids import check_limit, check_size
from crudecast.feeds.reading.words import fold
from crudecast.plurals import counted, quoted

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED, MAX_SHEET_CELLS = 130_000_000, 2_200_000

_FILLED_CELL = re.compile(rb'c [^>]*?\br="([A-Z]{1,3}\d{1,7})"[^>]*(?<!/)>')
_WHOLE_CELL = rb'<(?:\w+:)?c [^>]*?\br="(?:%b)".*?</(?:\w+:)?c>'
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,9})')
# So few cells, beyond so many empty rows or columns, are no part of the table.
_MOST_STRAYS, _ROW_GAP, _COLUMN_GAP = 50, 1_000, 100


class Sheet(NamedTuple):
    """A sheet's name, its rows from the first, and whether the workbook hides it."""

    name: str
    rows: list[list]
    hidden: bool


def read_sheets(data: bytes, label: str, wanted: str | None) -> tuple[list[Sheet], tuple[str, ...]]:
    """Read every sheet or the one that is wanted. Give notes too."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with _opening(label):
        data, notes = _vetted(data, label) if data.startswith(SIGNATURES[0]) else (data, ())
        book, sheets, cells = CalamineWorkbook.from_filelike(io.BytesIO(data)), [], 0
        for each in book.sheets_metadata:
            if wanted is None or fold(each.name) == fold(wanted):
                found = book.get_sheet_by_name(each.name, load_merged_cells=False)
                rows, columns = (last + 1 for last in found.end or (-1, -1))
                check_size(label, rows, columns)
                check_limit(label, cells := cells + rows * columns, MAX_SHEET_CELLS, "cells")
                hidden = each.visible != SheetVisibleEnum.Visible
                sheets.append(Sheet(each.name, found.to_python(skip_empty_area=False), hidden))
    if not sheets:
        raise InputError(
            f"{label} has no sheet {wanted!r}. Give {flag('sheet')} one of:"
            f" {quoted(book.sheet_names)}."
        )
    return sheets, notes


@contextmanager
def _opening(label: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except BaseException as error:
        damaged = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
        # A panic in the Rust reader is no Exception, and its class cannot be imported.
        if isinstance(error, damaged) or type(error).__name__ == "PanicException":
            raise InputError(
                f"{label} is not a workbook that can be opened. If it is a zip archive, unpack "
                "it; if it is damaged or has a password, save it again as xlsx or CSV."
            ) from None
        raise


def _vetted(data: bytes, label: str) -> tuple[bytes, tuple[str, ...]]:
    """Refuse an archive that would fill memory, and take out far cells that alone would.

    Calamine has no limits of its own. It allots the whole rectangle around a sheet's cells, and a
    copy of a shared text for each cell that shows it.
    """
    archive, strays = zipfile.ZipFile(io.BytesIO(data)), {}
    parts = archive.infolist()
    check_limit(label, sum(part.file_size for part in parts), MAX_UNPACKED, "unpacked bytes")
    lengths = np.zeros(1, int)
    for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
        if not part.filename.lower().endswith(".xml"):
            continue
        xml = _unpack(archive, part)
        check_limit(label, xml.count(b"</c>") + xml.count(b"</si>") // 2, MAX_SHEET_CELLS, "cells")
        if "sharedstrings" in part.filename.lower():
            lengths = np.diff([0, *(end.end() for end in re.finditer(rb"/(?:\w+:)?si>", xml)), 0])
        elif b"sheetData" in xml:
            shown = np.array(_SHARED_TEXT.findall(xml), bytes).astype(int)
            check_limit(label, lengths.take(shown, mode="clip").sum(), MAX_UNPACKED, "letters")
            if far := _far_cells(xml, label):
                strays[part.filename] = far
    if not strays:
        return data, ()
    with zipfile.ZipFile(
        mended := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as copy:
        for part in parts:
            xml = _unpack(archive, part)
            if far := strays.get(part.filename, []):
                xml = re.sub(_WHOLE_CELL % b"|".join(far), b"", xml, flags=re.DOTALL)
            copy.writestr(part.filename, xml)
    names = [name.decode() for far in strays.values() for name in far]
    note = f"Left out {counted(len(names), 'cell')} far from the rest: {quoted(names, 3)}."
    return mended.getvalue(), (note,)


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """Read in pieces, which stops at the size that the part declares. One read would not."""
    with archive.open(part) as packed:
        shutil.copyfileobj(packed, content := io.BytesIO())
    return content.getvalue()


def _far_cells(xml: bytes, label: str) -> list[bytes]:
    """Name the few cells that stretch a sheet past the limits, or refuse it if there are many."""
    names = np.array(_FILLED_CELL.findall(xml), "S10")
    if not len(names):
        return []
    rows = np.strings.lstrip(names, bytes(range(65, 91))).astype(int)
    letters = np.strings.rjust(np.strings.rstrip(names, b"0123456789"), 3, b"@").astype("S3")
    columns = (letters.view(np.uint8).reshape(-1, 3) - ord("@")) @ np.array([676, 26, 1], np.int32)
    far = np.zeros(len(names), bool)
    for places, gap in ((rows, _ROW_GAP), (columns, _COLUMN_GAP)):
        used = np.flatnonzero(np.bincount(places))
        edges = used[:-1][np.diff(used) > gap]
        few = (edge for edge in edges if np.sum(places > edge) <= _MOST_STRAYS)
        far |= places > next(few, used[-1])
    far &= not far.all()
    check_limit(label, int(rows[~far].max()) * int(columns[~far].max()), MAX_SHEET_CELLS, "cells")
    return names[far].tolist()
