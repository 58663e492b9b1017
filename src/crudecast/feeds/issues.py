"""Someone else's forecasts of monthly averages, by the day of issue, read from a user's file."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crudecast.arrays import Dates
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.periods import covered_months, months_spanned, refuse_undated, without_day
from crudecast.feeds.picking import pick_table
from crudecast.feeds.reading.columns import unit_of
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import name_columns
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import meaning, words_of
from crudecast.feeds.side_tables import named_column, unused_notes
from crudecast.feeds.sources.opening import grids_in, open_beside
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.units import unit_in
from crudecast.plurals import counted, quoted

_ISSUED = re.compile(r"\b(issued?|vintage|published|publication|released?|as ?of|cutoff|made)\b")
_PERIOD = re.compile(r"\b(month|quarter|year|period|ds)\b")


@dataclass(frozen=True, eq=False)
class Issues:
    """A forecaster's prices.

    Attributes:
        name: The file's, or empty.
        rows: ``issued, month, price, span`` in that order, with one row for an issue and month.
            ``issued`` is NaT where the file has none; ``span`` is how many months share the price.
    """

    name: str
    rows: pd.DataFrame
    notes: tuple[str, ...]


def read_issues(source: Source, options: Reading, history: History) -> Issues:
    """Read ``issued, month, price``. A quarter's or a year's price stands for each of its months.

    Args:
        options: The target's, shared as ``open_beside`` says.
        history: The prices that are forecast, which choose among several columns.
    """
    opened = open_beside(source, options, _months_then_issues)
    sheets: dict[str, list[DatedTable]] = {}
    for each in opened.tables:
        sheets.setdefault(each.grid.sheet, []).append(each)
    firsts = replace(opened, tables=[tables[0] for tables in sheets.values()])
    table = pick_table(firsts, [opened.column or "price"])
    if _says(_ISSUED, table.date_name):
        raise InputError(f"{table.label} has no column of months. Give it issued, month and price.")
    issued: Dates = np.full(len(table), np.datetime64("NaT", "s"))
    for dated in sheets[table.grid.sheet][1:]:
        issued = _issue_dates(table, dated)
        table = table.without(named_column(table, dated.date_name))
    column, chosen = _price_column(table, opened.column, history)
    _refuse_other_unit(table, column, history)
    refuse_undated(table)
    prices, assumed = table.numbers(column)
    notes = [*opened.notes, *table.notes, *chosen, *assumed]
    if not opened.column:
        notes += unused_notes(table.without(column).columns)
    if (blank := np.isnan(prices)).all():
        raise InputError(f"{table.label} has no price under {column.name!r}. Fill that column in.")
    if blank.any():
        notes.append(f"Skipped {counted(blank.sum(), 'row')} with no price under {column.name!r}.")
    spans = months_spanned(table)
    rows = pd.DataFrame({"issued": issued, "price": prices, "span": spans, "line": table.lines})
    rows = rows.loc[rows.index.repeat(spans)].assign(month=covered_months(table, spans))
    return Issues(opened.name, _one_each(rows.dropna(subset="price"), table), tuple(notes))


def _says(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.search(" ".join(words_of(name))))


def _months_then_issues(
    content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None, options: Reading
) -> list[Grid]:
    """Give each grid dated by its months, and then again by its issues if it has them."""
    found = []
    for grid in grids_in(content, label, sheet, options):
        names, _ = name_columns(grid.header, len(grid.columns))
        issued = [at for at, name in enumerate(names) if _says(_ISSUED, name)]
        periods = [at for at, name in enumerate(names) if _says(_PERIOD, name) and at not in issued]
        dated = [at for at in sorted(grid.dated) if at not in issued]
        months = [at for at in periods if at in dated] or periods or dated[::-1]
        issued += [at for at in dated if at not in (*periods, *months[:1])]
        found += [replace(grid, dated=[at]) for at in months[:1] + issued[:1]]
    return found


def _issue_dates(table: DatedTable, dated: DatedTable) -> Dates:
    """Give each row's day of issue. A month alone would hide which closes the forecaster saw."""
    days = pd.Series(dated.dates, dated.lines).dt.normalize().reindex(table.lines)
    stamps = pd.Series(dated.stamps, dated.grid.lines)[table.lines]
    vague = days.isna() | stamps.map(without_day)
    if vague.any():
        raise InputError(
            f"{table.label}, {table.place} {vague.idxmax()}: {stamps[vague.idxmax()][:60]!r} under"
            f" {dated.date_name!r} is no day. Give every row its day of issue, as in 2025-03-11."
        )
    return days.to_numpy()


def _price_column(
    table: DatedTable, wanted: str | None, history: History
) -> tuple[Column, list[str]]:
    """Find the column that was asked for, the one named like the series, or the only one."""
    columns = [column for column in table.columns if column.numeric]
    name, market = set(words_of(history.name)), history.calendar.market
    # An empty column counts where it is named, lest its neighbour's prices stand in for it.
    named = [c for c in table.columns if c in columns or not c.sample()]
    choices = [
        [c for c in named if (subject := meaning(c.name)[1]) and subject <= name],
        [c for c in named if market in _markets(c)],
        [c for c in columns if not (market and _markets(c))] if len(columns) == 1 else [],
        table.find("price"),
    ]
    for found in [table.find(wanted)] if wanted else choices:
        if len(found) == 1:
            chosen = len(columns) > 1 and not wanted
            return found[0], [f"Took {found[0].name!r} for {history.name}."] if chosen else []
    names = quoted(column.name for column in columns or table.columns)
    sought = f"named {wanted!r}" if wanted else f"that is clearly the forecast of {history.name}"
    raise InputError(
        f"{table.label} has no one column {sought}. Choose with {flag('compare')} FILE#COLUMN, or"
        f" name it 'price'. It has {names or 'only dates'}."
    )


def _markets(column: Column) -> set[str]:
    return set(words_of(column.name)) & INSTRUMENTS.keys()


def _refuse_other_unit(table: DatedTable, column: Column, history: History) -> None:
    theirs, ours = unit_in(unit_of(table, column)), unit_in(history.unit)
    if theirs and ours and ours.measure and theirs != ours:
        raise InputError(
            f"{table.label} is in {theirs}, and {history.name} in {ours}. Convert its prices."
        )


def _one_each(rows: pd.DataFrame, table: DatedTable) -> pd.DataFrame:
    """Keep each month's price from its shortest period, refusing two prices for one period."""
    keys = ["issued", "month", "span"]
    rows = rows.drop_duplicates([*keys, "price"])
    for row in rows[rows.duplicated(keys)].itertuples():
        raise InputError(
            f"{table.label}, {table.place} {row.line}: {row.price:g} is a second price for"
            f" {row.month} in one issue. Keep one, or give each its own day under 'issued'."
        )
    rows = rows.sort_values(keys).drop_duplicates(keys[:2], ignore_index=True)
    return rows[["issued", "month", "price", "span"]]
