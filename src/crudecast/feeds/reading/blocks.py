"""A grid's blocks: each a column of dates and the columns that it dates, read only when asked."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from crudecast.arrays import Dates
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.dates import AmbiguousDates, by_format, parse_dates
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import main_row, name_columns
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.shapes import CellError, Cells, as_text, as_texts
from crudecast.feeds.reading.spellings import is_clock, parse_clocks
from crudecast.feeds.reading.tables import IF_GARBLED, Column, DatedTable, DateFormatNeeded
from crudecast.feeds.reading.words import CLOSES, SERIES_ID, fold, meaning, words_of
from crudecast.plurals import counted


@dataclass(frozen=True, eq=False)
class Block:
    """The dates in a grid's column ``at``, whose name is ``date_name``, and their columns."""

    grid: Grid
    label: str
    at: int
    date_name: str
    columns: list[Column]
    date_format: str | None

    @cached_property
    def table(self) -> DatedTable:
        """Its dated rows. A fault in them is raised here."""
        grid, label, date_format, columns = self.grid, self.label, self.date_format, self.columns
        cells = grid.columns[self.at]
        try:
            if isinstance(cells, pd.DatetimeIndex):
                dates = cells.tz_localize(None).to_numpy().astype("M8[s]")
                offsets = (dates - cells.to_numpy("M8[s]")).astype(np.int64)
                texts = np.full(len(cells), "", object)
            else:
                texts, columns = _join_parts(self.date_name, as_texts(cells), columns)
                dates, offsets = parse_dates(texts, date_format)
            undated = np.flatnonzero(np.isnat(dates))
            skipped = [row for row in undated.tolist() if _holds_anything(row, texts, columns)]
            _refuse_new_header(skipped, dates, texts, columns)
            if clock := next(filter(_is_clock_column, columns), None):
                columns = [column for column in columns if column is not clock]
                dates = _add_times(dates, clock)
        except CellError as error:
            kind = DateFormatNeeded if isinstance(error, AmbiguousDates) else InputError
            raise kind(f"{label}, {grid.place} {grid.lines[error.row]}: {error}") from None
        notes = grid.notes
        if date_format and np.isnat(by_format(texts[:: len(texts) // 50 + 1], date_format)).all():
            notes += (
                f"{flag('date_format')} is not used for {label}, whose dates are plain without.",
            )
        if skipped:
            where = f"{grid.place} {grid.lines[skipped[0]]}"
            notes += (f"Skipped {counted(len(skipped), 'row')} with no date, from {where}.",)
        texts = texts if grid.written is None else grid.written
        table = DatedTable(
            label, dates, offsets, grid.lines, self.date_name, tuple(columns), grid, texts, notes
        )
        return table.take(~np.isnat(dates)) if len(undated) else table


def blocks_of(grid: Grid, label: str, date_format: str | None) -> list[Block]:
    """Give a grid's one block, or one for each series set side by side with its own dates."""
    if grid.sheet:
        label = f"{label}, sheet {grid.sheet!r}"
    names, labels = name_columns(grid.header, len(grid.columns))
    columns = [
        Column(name, above, cells if isinstance(cells, np.ndarray) else np.full(len(cells), np.nan))
        for name, above, cells in zip(names, labels, grid.columns, strict=True)
    ]
    dated = [at for at in grid.dated if words_of(names[at]) != SERIES_ID] or grid.dated
    starts = sorted(at for at in dated if _date_rank(names[at]) < 2)
    leading = {a: range(a + 1, b) for a, b in pairwise([*starts, len(columns)])}
    trailing = {b: range(a + 1, b) for a, b in pairwise([-1, *starts])}
    for spans in (leading, trailing) if starts[1:] else ():
        if all(any(_for_prices(columns[at]) for at in span) for span in spans.values()):
            parts = {at: _titled(grid, columns, at, span) for at, span in spans.items()}
            break
    else:
        at = min(dated, key=lambda at: _date_rank(names[at]))
        parts = {at: [column for other, column in enumerate(columns) if other not in dated]}
    return [Block(grid, label, at, names[at], rest, date_format) for at, rest in parts.items()]


def _date_rank(name: str) -> int:
    """Rank a plain ``Date`` first, and an expiry or a release date last."""
    role, subject = meaning(name)
    if subject & {"expiry", "expiration", "maturity", "delivery", "release", "realtime", "cutoff"}:
        return 2
    return 0 if role == "date" and not subject else 1


def _for_prices(column: Column) -> bool:
    """Tell a column of numbers, or one that would be if its download had not failed."""
    if column.numeric or meaning(column.name)[0] in CLOSES:
        return True
    return column.cells.dtype == object and not column.sample() and (column.cells != "").any()


def _titled(grid: Grid, columns: list[Column], dates: int, span: range) -> list[Column]:
    """Let a block's title, which stands over its dates or just beside, name all its columns."""
    main, titles = main_row(grid.header), []
    for row in grid.header:
        own = row is main or any(row[at] for at in span if at < len(row) and abs(at - dates) > 1)
        cells = row[dates : dates + 1] + ([] if own else row[span.start : span.stop])
        titles += [cell for cell in cells if cell and meaning(cell)[0] != "date"]
    titled: list[Column] = []
    for column in columns[span.start : span.stop]:
        if not (column.labels or column.sample()):
            continue
        if titles and not column.labels:
            column = replace(column, name=f"{titles[-1]} {column.name}" if titled else titles[-1])
        titled.append(replace(column, labels=(*column.labels, *titles)))
    return titled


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
            f"{stamp[:60]!r} is not a date. Correct it or give {flag('date_format')}. {IF_GARBLED}",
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
