"""Tables as files and as text for other programs. Users' text stays text in every format."""

import io
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crudecast.errors import InputError, unknown
from crudecast.formulas import guarded, unguarded
from crudecast.inputs import note_input
from crudecast.report import cells, markup
from crudecast.report.destinations import (
    FIGURE_ENDINGS,
    TABLE_ENDINGS,
    TEXT_ENDINGS,
    check_destination,
    write_file,
)
from crudecast.report.document import Document, Table

SHEET_ROWS = 1_048_575
_AS_WRITTEN = {"dtype": {"unique_id": str}, "keep_default_na": False, "na_values": [""]}
_NO_NUMBER = r"#?n/?a|-?nan|<na>|null|none"


def write_table(
    frame: pd.DataFrame,
    path: str | Path,
    label: str = "",
    sheets: Mapping[str, pd.DataFrame] | None = None,
) -> None:
    """Write a table, without its index, in the format that the file's ending names.

    Data formats keep full precision and carry ``label`` as a last column. Markdown and LaTeX
    round for reading and carry it as a line above the table. A workbook also holds the other
    ``sheets``, by name.
    """
    ending = check_destination(path, TABLE_ENDINGS).suffix.lower()
    if ending == ".parquet":
        write_file(_labelled(frame, label).to_parquet(index=False), path)
    elif ending == ".xlsx":
        others = dict(sheets or {})
        first = next((name for name, each in others.items() if each is frame), "Sheet1")
        tables = {first: frame, **others}
        write_file(_workbook({n: _labelled(each, label) for n, each in tables.items()}), path)
    else:
        write_file(as_text(frame, TEXT_ENDINGS[ending], label), path)


def read_back(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a table such as ``write_table`` or another tool writes, by the path's ending."""
    readers: dict[str, Callable[[Path], pd.DataFrame]] = {
        ".json": _read_json,
        ".parquet": pd.read_parquet,
        ".xlsx": _read_workbook,
    }
    remedy = "Give a CSV, JSON, Parquet or xlsx table of forecasts."
    if re.match(r"\w\w+://", str(path)):
        raise InputError(f"{path} is an address, and forecasts are read from files. Save it first.")
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises for an unknown user)
    if file.suffix.lower() in (".md", ".tex", *FIGURE_ENDINGS):
        raise InputError(f"{path} is for print, and does not hold the numbers in full. {remedy}")
    note_input(file)
    try:
        return readers.get(file.suffix.lower(), _read_csv)(file)
    except Exception as error:  # Each format's library has errors of its own.
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot read {path}: {reason}. {remedy}") from None


def as_text(frame: pd.DataFrame, format: str, label: str = "") -> str:
    """Give a table as ``csv``, ``json``, ``markdown`` or ``latex``, ending in a line break."""
    writers = {"csv": _csv, "json": _json_rows, "markdown": markup.markdown, "latex": markup.latex}
    if format not in writers:
        raise unknown("format", format, writers)
    return writers[format](frame, label)


def as_json(document: Document, frame: pd.DataFrame) -> str:
    """Give a whole result as strict JSON, in which a missing or infinite number is null."""
    tables = [block for block in document.blocks if isinstance(block, Table)]
    return _json(
        {
            "title": document.title,
            "answer": document.answer,
            "label": document.label,
            "rows": _rows(frame),
            "tables": [{"title": table.title, "rows": _rows(table.frame)} for table in tables],
            "notes": list(document.notes),
            "provenance": dict(document.provenance),
        }
    )


def _labelled(frame: pd.DataFrame, label: str) -> pd.DataFrame:
    """Add the label as a column, unless each row already names its protocol."""
    return frame.assign(label=label) if label and "protocol" not in frame else frame


def _with_text_dates(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.apply(lambda c: c.dt.strftime(cells.date_format(c)) if c.dtype.kind == "M" else c)


def _csv(frame: pd.DataFrame, label: str) -> str:
    safe = _labelled(frame, label).apply(lambda c: c.map(guarded) if c.dtype.kind == "O" else c)
    return _with_text_dates(safe).rename(columns=guarded).to_csv(index=False, lineterminator="\n")


def _read_csv(file: Path) -> pd.DataFrame:
    table = _with_gaps(pd.read_csv(file, **_AS_WRITTEN)).rename(columns=unguarded)
    if "unique_id" in table:
        table["unique_id"] = table["unique_id"].map(unguarded, na_action="ignore")
    return table


def _read_workbook(file: Path) -> pd.DataFrame:
    return _with_gaps(pd.read_excel(file, engine="calamine", **_AS_WRITTEN))


def _with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Take other tools' marks for a missing number as such, except in a series' name."""
    for name, values in table.drop(columns="unique_id", errors="ignore").items():
        if values.dtype.kind == "O":
            table[name] = values.mask(values.astype(str).str.fullmatch(_NO_NUMBER, case=False))
    return table


def _read_json(file: Path) -> pd.DataFrame:
    """Read rows, alone or within a whole result. pandas would take a ``lead_time`` for dates."""
    content = json.loads(file.read_bytes())
    return pd.DataFrame(content.get("rows", content) if isinstance(content, dict) else content)


def _json_rows(frame: pd.DataFrame, label: str) -> str:
    return _json(_rows(_labelled(frame, label)))


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    rows = _with_text_dates(frame).rename(columns=str).to_dict("records")
    return [{name: _scalar(value) for name, value in row.items()} for row in rows]


def _scalar(value: object) -> str | int | float | None:
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if pd.isna(value) is True:
        return None
    if isinstance(value, date):
        return format(value, cells.date_format(pd.Index([value])))
    return str(value)


def _json(content: object) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def _workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    if (rows := max(map(len, tables.values()))) > SHEET_ROWS:
        raise InputError(
            f"The table has {rows:,} rows, and a worksheet holds {SHEET_ROWS:,}. "
            "Write .csv or .parquet instead."
        )
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "remove_timezone": True}) as book:
        for name, frame in tables.items():
            _add_sheet(book, name, frame)
    return content.getvalue()


def _add_sheet(book: Any, title: str, frame: pd.DataFrame) -> None:
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for place, (name, values) in enumerate(frame.items()):
        sheet.write_string(0, place, str(name), bold)
        sheet.set_column(place, place, max(17, len(str(name)) + 2))
        if values.dtype.kind == "M":
            shown = "yyyy-mm-dd hh:mm" if "%H" in cells.date_format(values) else "yyyy-mm-dd"
            style = book.add_format({"num_format": shown})
            sheet.write_column(1, place, [v if pd.notna(v) else None for v in values], style)
            continue
        for row, value in enumerate(map(_scalar, values), start=1):
            # The general write() would take some text for a formula or a link.
            (sheet.write_string if isinstance(value, str) else sheet.write)(row, place, value)
