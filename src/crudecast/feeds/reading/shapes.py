"""Cells grouped by shape: their text with every digit written as 9.

A column of a million dates or prices has a handful of shapes. Each shape is understood once, by
a regular expression, and its digits are then read for all rows together.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crudecast.arrays import Bools, Ints

T = TypeVar("T")
Cells = NDArray[np.object_]
Characters = NDArray[np.uint8]

LONGEST_SHAPE = 80

# Not Unicode's NFKC, which would turn a raised footnote mark into one more digit.
_PLAIN: dict[int, int | None] = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **{zero + digit: ord("0") + digit for zero in (0x660, 0x6F0) for digit in range(10)},
    **dict.fromkeys((0xA0, 0x2007, 0x2009, 0x202F, 0x3000), ord(" ")),
    **dict.fromkeys((0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212), ord("-")),
    **dict.fromkeys((0x200B, 0x200E, 0x200F, 0xFEFF)),
    0x2019: ord("'"),
}
_NINES = str.maketrans("012345678", "9" * 9)


def plain(text: str) -> str:
    """Replace typographic digits, dashes and spaces with their ASCII forms."""
    return text if text.isascii() else text.translate(_PLAIN)


def shape_of(cell: str) -> str:
    """Write every digit as 9."""
    return plain(cell).translate(_NINES)


def by_shape(cells: Cells) -> Iterator[tuple[str, Ints, Characters]]:
    """Yield each shape, the rows that have it, and their characters as (rows, len(shape))."""
    if not len(cells):
        return
    text = "\0".join(cells.tolist())
    if text.count("\0") >= len(cells):
        text = "\0".join(cell.replace("\0", "?") for cell in cells)
    text = plain(text)
    codes, shapes = pd.factorize(np.array(text.translate(_NINES).split("\0"), object))
    characters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    widths = np.array([len(shape) + 1 for shape in shapes])[codes]
    starts = np.cumsum(widths) - widths
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for shape, rows in zip(shapes, groups, strict=True):
        windows = np.lib.stride_tricks.sliding_window_view(characters, len(shape))
        yield shape, rows, windows[starts[rows]]


def as_text(cell: object) -> str:
    """Write a cell of any type as text: empty if it is missing, and 12.0 as 12."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(float(cell)).removesuffix(".0")
    return "" if cell is None or cell is pd.NaT or cell is pd.NA else str(cell)


def as_texts(cells: np.ndarray | pd.DatetimeIndex) -> Cells:
    """Write a column as text."""
    if cells.dtype == object and pd.api.types.infer_dtype(cells, skipna=False) == "string":
        return np.asarray(cells)
    return np.array([as_text(cell) for cell in cells.tolist()], object)


def is_filled(cells: np.ndarray) -> Bools:
    """Mark the cells that hold anything, in a column of text or of numbers."""
    return cells != "" if cells.dtype == object else ~np.isnan(cells)


def evenly_spaced(length: int, count: int) -> Ints:
    """Pick at most ``count`` evenly spaced positions, the first and last among them."""
    return np.linspace(0, length - 1, min(length, count)).round().astype(np.int64)


def sample_of(items: Sequence[T] | np.ndarray, count: int) -> list[T]:
    """Pick the items at such positions."""
    return [items[at] for at in evenly_spaced(len(items), count)]


class CellError(ValueError):
    """A cell that cannot be read. The table adds where it stands."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = int(row)
