"""Tables: a grid's dated rows, with names, and cells that are converted on demand."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.dates import (
    AmbiguousDates,
    by_format,
    is_clock,
    parse_clocks,
    parse_dates,
)
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import name_columns
from crudecast.feeds.reading.numerals import is_missing, is_number, parse_numbers
from crudecast.feeds.reading.shapes import CellError, Cells, as_text, as_texts, spread
from crudecast.feeds.reading.words import fold, meaning, words_of
from crudecast.plurals import counted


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
        texts = [as_text(cell) for cell in filled[spread(len(filled), 60)]]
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

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def place(self) -> str:
        """What the source calls its rows."""
        return _place(self.grid)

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
        """Look columns up in any letter case: by name, or else by a label above them."""
        wanted = fold(" ".join(name.split()))
        return (
            [column for column in self.columns if column.name == name]
            or [column for column in self.columns if fold(column.name) == wanted]
            or [column for column in self.columns if wanted in map(fold, column.labels)]
        )

    def numbers(
        self, column: Column, strict: bool = True, quantities: bool = False
    ) -> tuple[Floats, list[str]]:
        """Convert a column, giving notes too. Text is refused if ``strict``, or else is NaN."""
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
                    "like the others. Correct or empty the cell, or choose another column with "
                    f"{flag('column')}; if it looks garbled, give {flag('encoding')}."
                )
            notes.append(
                f"Took {counted(len(bad), 'cell')} of {column.name!r} as missing, "
                f"such as {cell!r} in {where}."
            )
        return values, notes


def tables_of(grid: Grid, label: str, date_format: str | None) -> list[DatedTable]:
    """Date a grid's rows. Series set side by side, each with its own dates, give a table each."""
    if grid.sheet:
        label = f"{label}, sheet {grid.sheet!r}"
    names, labels = name_columns(grid.header, len(grid.columns))
    columns = [
        Column(name, above, cells if isinstance(cells, np.ndarray) else np.full(len(cells), np.nan))
        for name, above, cells in zip(names, labels, grid.columns, strict=True)
    ]
    blocks = _side_by_side(grid.dated, columns)
    if not blocks:
        at = min(grid.dated, key=lambda at: _date_rank(names[at]))
        blocks = [(at, [c for other, c in enumerate(columns) if other not in grid.dated])]
    return [_date_rows(grid, label, at, names[at], rest, date_format) for at, rest in blocks]


def _place(grid: Grid) -> str:
    return "line" if grid.separator else "row"


def _date_rank(name: str) -> int:
    """Rank a plain ``Date`` first, and an expiry or a release date last."""
    role, subject = meaning(name)
    if subject & {"expiry", "expiration", "maturity", "delivery", "release", "realtime", "cutoff"}:
        return 2
    return 0 if role == "date" and not subject else 1


def _side_by_side(dated: list[int], columns: list[Column]) -> list[tuple[int, list[Column]]]:
    """Pair each column of dates with those up to the next, if there are several, all priced."""
    starts = sorted(at for at in dated if _date_rank(columns[at].name) < 2)
    blocks = [(at, columns[at + 1 : stop]) for at, stop in pairwise([*starts, len(columns)])]
    several = len(blocks) > 1 and all(any(c.numeric for c in block) for _, block in blocks)
    return blocks if several else []


def _date_rows(
    grid: Grid, label: str, at: int, name: str, columns: list[Column], date_format: str | None
) -> DatedTable:
    cells = grid.columns[at]
    try:
        if isinstance(cells, pd.DatetimeIndex):
            dates = cells.tz_localize(None).to_numpy().astype("M8[s]")
            offsets = (dates - cells.to_numpy("M8[s]")).astype(np.int64)
            texts = np.full(len(cells), "", object)
        else:
            texts, columns = _join_parts(name, as_texts(cells), columns)
            dates, offsets = parse_dates(texts, date_format)
        undated = np.flatnonzero(np.isnat(dates))
        skipped = [row for row in undated.tolist() if _holds_anything(row, texts, columns)]
        _refuse_new_header(skipped, dates, texts, columns)
        if clock := next(filter(_is_clock_column, columns), None):
            columns = [column for column in columns if column is not clock]
            dates = _add_times(dates, clock)
    except CellError as error:
        kind = DateFormatNeeded if isinstance(error, AmbiguousDates) else InputError
        raise kind(f"{label}, {_place(grid)} {grid.lines[error.row]}: {error}") from None
    notes = []
    if date_format and np.isnat(by_format(texts[:: len(texts) // 50 + 1], date_format)).all():
        notes.append(
            f"{flag('date_format')} is not used for {label}, whose dates are plain without."
        )
    if skipped:
        where = f"{_place(grid)} {grid.lines[skipped[0]]}"
        notes.append(f"Skipped {counted(len(skipped), 'row')} with no date, from {where}.")
    table = DatedTable(
        label, dates, offsets, grid.lines, name, tuple(columns), grid, texts, tuple(notes)
    )
    return table.take(~np.isnat(dates)) if len(undated) else table


def _join_parts(name: str, texts: Cells, columns: list[Column]) -> tuple[Cells, list[Column]]:
    """Join a date that is spread over columns: year and quarter, or year, month and perhaps day."""
    named = {fold(column.name): column for column in columns}
    if fold(name) != "year" or not named.keys() & {"month", "quarter"}:
        return texts, columns
    if "month" not in named:
        pairs = zip(texts, as_texts(named["quarter"].cells), strict=True)
        quarters = [f"{year} Q{part.strip('Qq ')}" if part else year for year, part in pairs]
        return np.array(quarters, object), [c for c in columns if c is not named["quarter"]]
    parts = [named[part] for part in ("month", "day") if part in named]
    rows = zip(texts, *(as_texts(part.cells) for part in parts), strict=True)
    joined = np.array(["-".join(filter(None, row)) for row in rows], object)
    return joined, [column for column in columns if column not in parts]


def _holds_anything(row: int, dates: Cells, columns: list[Column]) -> bool:
    """Tell a footer or a total from an empty row, and refuse a price whose date is spoilt."""
    stamp, cells = dates[row].strip(), [as_text(column.cells[row]) for column in columns]
    digits = sum(map(str.isdigit, stamp))
    spoilt = len(re.findall(r"\d+", stamp)) > 1 or 2 * digits > len(stamp)
    if spoilt and (any(map(is_number, cells)) or 2 * digits > len(stamp) > 12):
        raise CellError(
            row,
            f"{stamp[:60]!r} is not a date. Correct it or give {flag('date_format')}; "
            f"if it looks garbled, give {flag('encoding')}.",
        )
    return bool(stamp) or any(cells)


def _refuse_new_header(rows: list[int], dates: Dates, texts: Cells, columns: list[Column]) -> None:
    """Catch files pasted together whose columns differ."""
    for row in rows:
        if meaning(texts[row])[0] == "date" and not np.isnat(dates[row:]).all():
            for column in columns:
                cell = as_text(column.cells[row])
                if cell and column.labels and fold(cell) not in map(fold, column.labels):
                    raise CellError(
                        row,
                        f"a second table starts, with {cell!r} under {column.name!r}. "
                        "Give each table its own file or sheet.",
                    )


def _is_clock_column(column: Column) -> bool:
    named = words_of(column.name) == ["time"]
    sample = column.sample() if column.cells.dtype == object else []
    clocks = sum(is_clock(cell) or (named and cell.isdigit()) for cell in sample)
    return 2 * clocks > len(sample)


def _add_times(dates: Dates, clock: Column) -> Dates:
    texts = as_texts(clock.cells)
    times = parse_clocks(texts)
    for row in np.flatnonzero(np.isnat(times) & ~np.isnat(dates)).tolist():
        if texts[row].strip("0 ") and not is_missing(texts[row]):
            raise CellError(row, f"{texts[row][:60]!r} is not a time of day. Write it as HH:MM.")
        times[row] = 0
    return np.where(times == np.timedelta64(0, "s"), dates, dates.astype("M8[D]") + times)
