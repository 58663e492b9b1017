"""Swaps and options on monthly averages, read from a user's file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.periods import covered_months, months_spanned, refuse_undated
from crudecast.feeds.reading.numerals import is_missing
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import fold, words_of
from crudecast.feeds.side_tables import keyword_of, named_column, open_table, unused_notes
from crudecast.feeds.volumes import SPREAD_EVENLY, plain_quantities, stated_measures, unit_column
from crudecast.market.instruments import market_named
from crudecast.plurals import counted

TYPES = ("swap", "call", "put")
MOST_HEDGES = 2000
_SOLD = {"sell", "sold", "short", "written", "s"}


@dataclass(frozen=True, eq=False)
class HedgeFile:
    """Hedges as they were written.

    Attributes:
        place: What comes before a line's number in a message.
        rows: ``line, month, index, type, volume, measure, strike, premium``, with a row for each
            month of a line. An ``index`` that is no market is as typed.
    """

    place: str
    rows: pd.DataFrame
    notes: tuple[str, ...]


def read_hedges(source: Source, options: Reading) -> HedgeFile:
    """Read ``month, index, type, volume, unit, strike, premium``.

    Args:
        options: The target's, shared as ``open_beside`` says.
    """
    table = open_table(source, options, ["type", "strike"])
    if len(table) > MOST_HEDGES:
        raise InputError(
            f"{table.label} has {len(table):,} hedges, and the limit is {MOST_HEDGES:,}. Add up"
            " those that have the same terms."
        )
    refuse_undated(table)
    kind, volume, strike = (_column(table, name) for name in ("type", "volume", "strike"))
    index, premium = (
        _column(table, name) if _headed(table, name) else None for name in ("index", "premium")
    )
    units = unit_column(table.columns)
    unused = [c for c in table.columns if c not in (kind, volume, strike, index, premium, units)]
    _refuse_terms_in(unused, table, index is not None)

    volumes, notes = plain_quantities(table, volume)
    strikes, about_strikes = table.numbers(strike)
    premiums, about_premiums = table.numbers(premium) if premium else (np.nan, [])
    rows = pd.DataFrame(
        {
            "line": table.lines,
            "index": [market_named(text) or text for text in _texts(index)] if index else "",
            "type": [fold(text) for text in _texts(kind)],
            "volume": volumes,
            "measure": stated_measures(table, volume, units),
            "strike": strikes,
            "premium": premiums,
        }
    )
    place = f"{table.label}, {table.place}"
    for row in rows.to_dict("records"):
        if fault := _fault(row):
            raise InputError(f"{place} {row['line']}: {fault}")
    notes = [*table.notes, *notes, *about_strikes, *about_premiums, *unused_notes(unused)]
    if free := (rows["premium"].isna() & (rows["type"] != "swap")).sum():
        notes.append(f"Took {counted(free, 'option')} with no premium to have cost nothing.")
    spans = months_spanned(table)
    if (spans > 1).any():
        notes.append(SPREAD_EVENLY)
    rows = rows.assign(volume=volumes / spans, premium=rows["premium"].fillna(0))
    rows = rows.loc[rows.index.repeat(spans)].assign(month=covered_months(table, spans))
    return HedgeFile(place, rows, tuple(dict.fromkeys(notes)))


def _headed(table: DatedTable, name: str) -> list[Column]:
    """Find the columns of this name, or else those that start with it, as ``Volume (bbl)`` does."""
    return table.find(name) or [c for c in table.columns if words_of(c.name)[:1] == [name]]


def _column(table: DatedTable, name: str) -> Column:
    found = _headed(table, name)
    return found[0] if len(found) == 1 else named_column(table, name)


def _texts(column: Column) -> list[str]:
    return ["" if is_missing(text) else text for text in map(keyword_of, column.cells)]


def _refuse_terms_in(unused: list[Column], table: DatedTable, indexed: bool) -> None:
    """Refuse a column that would change what the hedges pay if it were read."""
    for column in unused:
        for text, line in zip(_texts(column), table.lines, strict=True):
            said = f"{table.label}, {table.place} {line}: {text!r} under {column.name!r}"
            if fold(text) in _SOLD:
                raise InputError(
                    f"{said} would not be read. Give what was sold a negative volume, and delete"
                    " that column."
                )
            if market_named(text) and not indexed:
                raise InputError(f"{said} is a market. Name the column of markets 'index'.")


def _fault(row: dict) -> str:
    if row["type"] not in TYPES:
        return (
            f"the type {row['type'][:60]!r} is none of {', '.join(TYPES)}. A collar is two rows: a"
            " call, and a put with a negative volume."
        )
    for name in ("volume", "strike"):
        if not np.isfinite(row[name]):
            return f"there is no {name}. Give one, or delete the row."
    if row["premium"] < 0:
        return (
            f"the premium {row['premium']:g} is negative. Give it as a price; a negative volume"
            " says that the option was sold."
        )
    return ""
