"""Tables: a grid's dated rows, with names, and cells that are converted on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crudecast.arrays import Bools, Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.numerals import is_missing, is_number, parse_numbers
from crudecast.feeds.reading.shapes import CellError, Cells, as_text, sample_of
from crudecast.feeds.reading.words import fold
from crudecast.plurals import counted

_SAVE_AGAIN = "If text looks garbled, save the file as UTF-8."
IF_GARBLED = f"{_SAVE_AGAIN} For the main source, {flag('encoding')} will do too."


class DateFormatNeeded(InputError):
    """The dates read both ways."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column's own name, every header cell above it, and its raw cells."""

    name: str
    labels: tuple[str, ...]
    cells: np.ndarray

    def sample(self) -> list[str]:
        """Pick a few cells that are not missing, as text."""
        filled = self.cells[self.cells != ""] if self.cells.dtype == object else self.cells
        texts = map(as_text, sample_of(filled, 60))
        return [text for text in texts if not is_missing(text)]

    @property
    def numeric(self) -> bool:
        """Whether it mostly holds numbers."""
        if self.cells.dtype != object:
            return not np.isnan(self.cells).all()
        sample = self.sample()
        return 2 * sum(map(is_number, sample)) >= max(len(sample), 1)


@dataclass(frozen=True, eq=False)
class DatedTable:
    """Dated rows.

    Attributes:
        label: The source's name in messages.
        dates: Each row's time as written, ``datetime64[s]``.
        offsets: The seconds by which each time is ahead of UTC, 0 where the file does not say.
        lines: Each row's number in its source.
        date_name: The name of the column of dates.
        columns: All the other columns.
        grid: Where the rows came from.
        stamps: The date of each of the grid's rows as it is spelt, empty where it is not text.
        notes: What was skipped on the way.
        series: Its name, if it is one of a source's several series.
        named_by: The column that gave that name, in a long table.
    """

    label: str
    dates: Dates
    offsets: Ints
    lines: Ints
    date_name: str
    columns: tuple[Column, ...]
    grid: Grid
    stamps: Cells
    notes: tuple[str, ...] = ()
    series: str = ""
    named_by: str = ""

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def place(self) -> str:
        """What the source calls its rows."""
        return self.grid.place

    def take(self, rows: Ints | Bools) -> "DatedTable":
        """Keep some rows."""
        return replace(
            self,
            dates=self.dates[rows],
            offsets=self.offsets[rows],
            lines=self.lines[rows],
            columns=tuple(replace(column, cells=column.cells[rows]) for column in self.columns),
        )

    def without(self, column: Column) -> "DatedTable":
        """Leave a column out."""
        return replace(self, columns=tuple(other for other in self.columns if other is not column))

    def find(self, name: str) -> list[Column]:
        """Look its columns up, as ``find_columns`` does."""
        return find_columns(self.columns, name)

    def numbers(
        self,
        column: Column,
        strict: bool = True,
        quantities: bool = False,
        remedy: str = _SAVE_AGAIN,
    ) -> tuple[Floats, list[str]]:
        """Convert a column, giving notes too. Text is refused if ``strict``, or else is NaN.

        Args:
            remedy: What else to try than mending such a cell, where options can say how to read it.
        """
        marks = self.grid.decimal, self.grid.separator
        try:
            values, bad, note = parse_numbers(column.cells, *marks, quantities)
        except CellError as error:
            if not strict:
                return np.full(len(self), np.nan), [f"Left out {column.name!r}: {error}"]
            where = f"{self.label}, {self.place} {self.lines[error.row]}"
            raise InputError(f"{where}: {error}") from None
        notes = [note] if note else []
        if len(bad):
            row = bad[np.argmin(self.lines[bad])]
            cell, where = as_text(column.cells[row])[:60], f"{self.place} {self.lines[row]}"
            if strict:
                raise InputError(
                    f"{self.label}, {where}: {cell!r} in column {column.name!r} is not a number "
                    f"like the others. Correct or empty the cell. {remedy}"
                )
            notes.append(
                f"Took {counted(len(bad), 'cell')} of {column.name!r} as missing, "
                f"such as {cell!r} in {where}."
            )
        return values, notes


def find_columns(columns: Sequence[Column], name: str) -> list[Column]:
    """Look columns up in any letter case: by name, or else by a label above them."""
    wanted = fold(" ".join(name.split()))
    return (
        [column for column in columns if column.name == name]
        or [column for column in columns if fold(column.name) == wanted]
        or [column for column in columns if wanted in map(fold, column.labels)]
    )
