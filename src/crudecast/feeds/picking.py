"""Which table, series and column of an open source are meant."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from crudecast.errors import InputError, flag
from crudecast.feeds.contract_labels import by_trade_date, contract_in
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.columns import (
    BARS,
    how_to_choose,
    likeliest,
    no_column,
    series_named,
    split_series,
)
from crudecast.feeds.reading.shapes import as_texts
from crudecast.feeds.reading.tables import DatedTable, find_columns
from crudecast.feeds.reading.words import meaning
from crudecast.feeds.sources.catalogue import look_up
from crudecast.feeds.sources.opening import (
    Opened,
    grids_in,
    open_source,
    parts_of,
    source_of,
    split_picked,
)
from crudecast.plurals import quoted


def open_prices(
    source: Source, options: Reading, opener: Callable[..., Opened] = open_source
) -> Opened:
    """Open a source of prices. A column's name may stand for one series of a long table."""
    picked = parts_of(split_picked(source)[1])[1:] if isinstance(source, str) else ()
    if any(name and contract_in(name) for name in (options.series, options.column, *picked)):
        opened = opener(source, options, lambda *at: list(map(by_trade_date, grids_in(*at))))
    else:
        opened = opener(source, options)
    if (column := opened.column) is None:
        return opened
    if parts := list(filter(None, (series_named(table, column) for table in opened.tables))):
        return replace(opened, tables=parts, column=None)
    if not any(table.find(column) for table in opened.tables):
        if len(names := _series_in(opened)) > 1:
            raise InputError(
                f"{source_of(opened.tables)} has no column or series {column!r}. Choose from:"
                f" {likeliest(column, [*names, *_columns_in(opened)])}."
            )
        columns = [each for table in opened.tables for each in table.columns]
        raise no_column(
            source_of(opened.tables), column, [c for c in columns if c.numeric] or columns
        )
    return opened


def pick_table(opened: Opened, names: Sequence[str]) -> DatedTable:
    """Choose among sheets and side-by-side blocks: the one with these columns, or with a price."""
    tables = opened.tables
    for test in (
        lambda table: all(map(table.find, names)),
        lambda table: any(meaning(c.name)[0] not in ("volume", "other") for c in table.columns),
    ):
        if len(tables) > 1:
            tables = list(filter(test, tables)) or tables
    if all(_same(tables[0], other, names) for other in tables[1:]):
        return tables[0]
    if len(sheets := dict.fromkeys(table.grid.sheet for table in tables)) > 1:
        raise InputError(
            f"{source_of(tables)} has tables on several sheets. Choose with {flag('sheet')}"
            f" (for a driver, FILE#SHEET!COLUMN) from: {quoted(sheets)}."
        )
    raise InputError(
        f"{tables[0].label} has several series side by side, each with its own dates. "
        f"{how_to_choose(tables[0])} from: {quoted(_columns_in(replace(opened, tables=tables)))}."
    )


def is_own(driver: Source) -> bool:
    """Tell a driver that is in the target's own source, and so starts with its ``#``."""
    return isinstance(driver, str) and driver.startswith("#") and not split_picked(driver)[0]


def own_driver(target: Opened, driver: str) -> Opened:
    """Pick a column on the target's own rows, or else another series or column of its source."""
    sheet, series, column = parts_of(driver[1:])
    if sheet or not (series or column):
        raise InputError(f"The driver {driver} names no column. For a sheet, write FILE{driver}.")
    if series or column is None:
        return target.picking(series, column)
    if any(table.find(column) for table in target.tables):
        return replace(target, column=column)
    if any(find_columns(block.columns, column) for block in target.blocks):
        return target.picking(None, column)
    whole = target.picking(None, target.column)
    if any(series_named(table, column) for table in whole.tables):
        return target.picking(column, target.column)
    source = column if look_up(column) else "SOURCE"
    raise InputError(
        f"The driver {column!r} is no column or series of {source_of(whole.tables)}. For another"
        f" source, write {flag('drivers')} {column}={source}; or choose from:"
        f" {likeliest(column, [*_series_in(whole), *_columns_in(whole)])}."
    )


def without_drivers(target: Opened, drivers: Iterable[Source]) -> Opened:
    """Leave out the columns that are drivers, so that the price is chosen from the rest."""
    names = [driver[1:] for driver in drivers if is_own(driver)]
    if target.column or not names:
        return target

    def rest(table: DatedTable) -> DatedTable:
        found = [column for name in names for column in table.find(name)]
        # A volume or a low is one of the target's bars as well.
        found = [c for c in found if meaning(c.name)[0] not in BARS or meaning(c.name)[1]]
        return reduce(DatedTable.without, found, table)

    tables = [table for table in map(rest, target.tables) if table.columns]
    return replace(target, tables=tables or target.tables)


def _series_in(opened: Opened) -> list[str]:
    return [name for table in opened.tables for name in split_series(table) if name]


def _columns_in(opened: Opened) -> list[str]:
    return [column.name for table in opened.tables for column in table.columns if column.numeric]


def _same(one: DatedTable, other: DatedTable, names: Sequence[str]) -> bool:
    """Tell whether two tables have the same values under these names, as a summary repeats them."""
    ours, theirs = (
        [as_texts(c.cells) for c in (each.find(names[0]) if len(names) == 1 else each.columns)]
        for each in (one, other)
    )
    named = bool(ours and (names or one.series))
    return named and np.array_equal(one.dates, other.dates) and np.array_equal(ours, theirs)
