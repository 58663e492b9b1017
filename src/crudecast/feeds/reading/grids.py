"""Grids: columns of raw cells, and the limits on their size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Ints
from crudecast.errors import InputError
from crudecast.feeds.reading.layout import SAMPLE_ROWS, Rows, date_columns, further_dates
from crudecast.feeds.reading.shapes import as_text, evenly_spaced

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000
MAX_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Grid:
    """A table's cells, not yet understood.

    Attributes:
        header: The rows above the data.
        columns: The cells from the first row of data down, footers included.
        lines: Each row's number in its source.
        dated: The columns that hold dates, the likeliest first.
        sheet: The sheet's name, in a workbook.
        separator: What separates cells, in a text file.
        decimal: The decimal mark that a sample of cells proves, or empty.
        notes: What was left out on the way.
        across: Whether its rows were the source's columns.
        issued: The month in which it was made, if it calls itself a forecast.
        written: Its dates as they were written, if they have been respelt.
    """

    header: Rows
    columns: list[np.ndarray | pd.DatetimeIndex]
    lines: Ints
    dated: list[int]
    sheet: str = ""
    separator: str = ""
    decimal: str = ""
    notes: tuple[str, ...] = ()
    across: bool = False
    issued: np.datetime64 | None = None
    written: np.ndarray | None = None

    @property
    def place(self) -> str:
        """What the source calls the grid's rows."""
        return "column" if self.across else "line" if self.separator else "row"


def check_size(label: str, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse an input past the limits."""
    check_limit(label, rows, MAX_ROWS, "rows")
    check_limit(label, columns, MAX_COLUMNS, "columns")
    check_limit(label, rows * columns, MAX_CELLS, "cells")
    check_limit(label, size, MAX_BYTES, "bytes")


def check_limit(label: str, count: int, limit: int, unit: str) -> None:
    """Refuse an input past one limit."""
    if count > limit:
        raise InputError(
            f"{label} has {count:,} {unit} or more, and the limit is {limit:,}. "
            "Save only the newest rows and the columns that you need, as CSV."
        )


def from_frame(source: pd.DataFrame | pd.Series, label: str, date_format: str | None) -> list[Grid]:
    """Take a pandas object's index levels and columns as they are."""
    frame = source.to_frame(source.name or "") if isinstance(source, pd.Series) else source
    check_size(label, *frame.shape)
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    header = [
        [as_text(name) for name in (*(i.name for i in levels), *frame.columns.get_level_values(at))]
        for at in range(frame.columns.nlevels)
    ]
    columns = [cells_of(values) for values in (*levels, *(cells for _, cells in frame.items()))]

    def rows(picks: Ints) -> Rows:
        return [list(map(as_text, row)) for row in zip(*(c[picks] for c in columns), strict=True)]

    dated = date_columns([*header, *rows(evenly_spaced(len(frame), SAMPLE_ROWS))], date_format)
    if not dated:
        return []
    dated += further_dates(
        header, rows(np.arange(min(len(frame), SAMPLE_ROWS))), dated, date_format
    )
    return [Grid(header, columns, np.arange(1, len(frame) + 1), dated)]


def cells_of(values: pd.Series | pd.Index) -> np.ndarray | pd.DatetimeIndex:
    """Give a pandas column as dates, as floats, or as text mixed with floats."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values).to_timestamp()
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    if values.dtype.kind in "fiu":
        return values.to_numpy(float, na_value=np.nan)
    cells = values.astype(object).to_numpy(na_value="")
    if pd.api.types.infer_dtype(cells) == "string":
        return cells
    return np.array([cell if type(cell) is float else as_text(cell) for cell in cells], object)
