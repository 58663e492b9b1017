"""Grids: columns of raw cells, and the limits on their size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.arrays import Ints
from crudecast.errors import InputError
from crudecast.feeds.reading.layout import SAMPLE_ROWS, Rows, date_columns
from crudecast.feeds.reading.shapes import as_text, spread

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
    """

    header: Rows
    columns: list[np.ndarray | pd.DatetimeIndex]
    lines: Ints
    dated: list[int]
    sheet: str = ""
    separator: str = ""
    decimal: str = ""


def check_size(label: str, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse an input past the limits."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
        (size, MAX_BYTES, "bytes"),
    ):
        if count > limit:
            raise InputError(
                f"{label} has {count:,} {unit} or more, and the limit is {limit:,}. "
                "Keep only the newest rows and the columns that you need."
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
    picks = spread(len(frame), SAMPLE_ROWS)
    sample = [list(map(as_text, row)) for row in zip(*(c[picks] for c in columns), strict=True)]
    dated = date_columns([*header, *sample], date_format)
    return [Grid(header, columns, np.arange(1, len(frame) + 1), dated)] if dated else []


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
