"""A table's values as the text that people read, in the terminal, the page and print."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
from rich.cells import cell_len

from crudecast.redaction import plain

MISSING = "-"
P_VALUE = "p"
"""The format of a p-value: three decimals, and ``<0.001`` for one that would round to zero."""
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DAY = rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?\d\d? {_MONTH}(?: \d{{4}})?"
DATE = re.compile(
    rf"\b(\d{{4}}-\d\d(?:-\d\d(?: \d\d:\d\d)?)?|{_DAY}|(?:{_MONTH}|Q[1-4]) \d{{4}})\b"
)
"""A date within a sentence, which must not break across lines."""
GAP = 2
"""Characters between columns."""


@dataclass(frozen=True)
class TextColumn:
    """A column as text.

    Attributes:
        numeric: Aligned to the right.
        wraps: Holds words, which may break across lines; numbers and dates never do.
        label: Identifies the row, so it is repeated when a table is split.
    """

    name: str
    cells: Sequence[str]
    numeric: bool
    wraps: bool
    label: bool

    @cached_property
    def longest(self) -> int:
        """The width of its widest cell."""
        return max(map(cell_len, self.cells), default=0)

    def width(self, limit: int) -> int:
        """Count the characters it needs, when words wrap at ``limit`` (half that in a label)."""
        limit = limit // 2 if self.label else limit
        name = max(map(cell_len, self.name.split()), default=1)
        return max(min(self.longest, limit) if self.wraps else self.longest, min(name, limit))


def date_format(dates: pd.Series | pd.Index) -> str:
    """Choose YYYY-MM-DD, with as much of the time and zone as these dates have."""
    known = pd.DatetimeIndex(dates).dropna()
    if known.is_normalized:
        return "%Y-%m-%d"
    seconds = ":%S.%f" if known.microsecond.any() else ":%S" if known.second.any() else ""
    return f"%Y-%m-%d %H:%M{seconds}{'%z' if known.tz else ''}"


def number_format(values: Sequence[float] | np.ndarray | pd.Series) -> str:
    """Choose decimals that suit the values' size: cents for prices, three for ratios."""
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not sizes.size:
        return "z.2f"
    typical, largest = np.median(sizes), sizes.max()
    if not 1e-4 <= largest < 1e15:
        return "z.2e"
    if typical >= 10:
        return "z,.0f" if typical >= 1e4 else "z,.2f"
    return f"z,.{max(3 if typical >= 0.1 else 4, 2 - math.floor(math.log10(largest)))}f"


def columns(frame: pd.DataFrame, formats: Mapping[str, str] | None = None) -> list[TextColumn]:
    """Write out a frame, using ``formats`` for the columns that it names."""
    frame = frame.infer_objects()
    labels = _count_labels(frame)
    printed = []
    for place, (name, values) in enumerate(frame.items()):
        dated = values.dtype.kind == "M"
        numeric = values.dtype.kind in "iuf"
        spec = (formats or {}).get(name) or _column_format(values)
        cells = [_cell(value, spec) for value in values.tolist()]
        printed.append(
            TextColumn(plain(name), cells, numeric, not (numeric or dated), place < labels)
        )
    return printed


def split(table: Sequence[TextColumn], width: int) -> list[list[TextColumn]]:
    """Divide a table evenly into the fewest parts that fit, each led by the label columns."""
    labels = [column for column in table if column.label]

    def pack(room: int) -> list[list[TextColumn]]:
        parts = [list(labels)]
        for column in table[len(labels) :]:
            needed = sum(widths([*parts[-1], column], width)) + GAP * len(parts[-1])
            if needed > room and len(parts[-1]) > len(labels):
                parts.append(list(labels))
            parts[-1].append(column)
        return parts

    parts = pack(width)
    for room in range(width // 2, width, 4):
        if len(tighter := pack(room)) == len(parts):
            return tighter
    return parts


def widths(part: Sequence[TextColumn], width: int) -> list[int]:
    """Give the columns' widths, with long text wrapped at half of ``width``."""
    return [column.width(width // 2) for column in part]


def _count_labels(frame: pd.DataFrame) -> int:
    """Count the leading text, date and whole-number columns that it takes to tell rows apart."""
    for count, kind in enumerate(dtype.kind for dtype in frame.dtypes):
        if kind == "f" or (count and not frame.iloc[:, :count].astype(str).duplicated().any()):
            return count
    return min(1, frame.shape[1])


def _column_format(values: pd.Series) -> str:
    match values.dtype.kind:
        case "M":
            return date_format(values)
        case "f":
            return number_format(values.dropna())
        case "i" | "u":
            # Years take no comma.
            return ",d" if (values.abs() >= 10_000).any() else "d"
    return ""


def _cell(value: object, spec: str) -> str:
    if pd.isna(value) is True:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if spec == P_VALUE and isinstance(value, int | float):
        return "<0.001" if value < 0.0005 else f"{value:.3f}"
    if isinstance(value, datetime):
        return format(value, spec or date_format(pd.Index([value])))
    if isinstance(value, float):
        # A whole-number column becomes floats as soon as one value is missing.
        return format(value, re.sub("d$", ".0f", spec) or number_format([value]))
    return format(value, spec) if isinstance(value, int | np.integer) else plain(value)
