"""Swaps and options on monthly averages, read from a user's file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.period_columns import period_grids
from crudecast.feeds.periods import covered_months, months_spanned, refuse_undated
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import fold, words_of
from crudecast.feeds.side_tables import named_column, open_table, unused_notes
from crudecast.feeds.trade_terms import (
    MARKET_HEADINGS,
    SIDE_HEADINGS,
    TYPE_HEADINGS,
    dates_booking,
    holds,
    like_market,
    like_side,
    market_called,
    refuse_unread,
    signed,
    terms_of,
    type_called,
)
from crudecast.feeds.volumes import SPREAD_EVENLY, plain_quantities, stated_measures, unit_column
from crudecast.plurals import counted

TYPES = ("swap", "call", "put")
MOST_HEDGES = 2000
_VAGUE = ("reference", "instrument", "contract", "symbol", "ticker")
_HEADINGS = {
    "type": (*TYPE_HEADINGS, "instrument", "product", "structure"),
    "index": ("index", *MARKET_HEADINGS, "reference price", *_VAGUE, "product"),
    "side": (*SIDE_HEADINGS, "position"),
    "volume": ("volume", "quantity", "qty", "notional quantity", "net position", "position"),
    "strike": ("strike", "fixed price"),
    "premium": ("premium", "option premium"),
}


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
    table = open_table(source, options, ["type", "strike"], period_grids)
    if len(table) > MOST_HEDGES:
        raise InputError(
            f"{table.label} has {len(table):,} hedges, and the limit is {MOST_HEDGES:,}. Add up"
            " those that have the same terms."
        )
    if dates_booking(table.date_name):
        raise InputError(
            f"{table.label} is dated by {table.date_name!r}, which is not when a hedge settles."
            " Name the column of those months 'month'."
        )
    refuse_undated(table)
    roles, units = _roles(table), unit_column(table.columns)
    unused = [column for column in table.columns if column not in (*roles.values(), units)]
    kind, volume, strike = (
        roles.get(name) or named_column(table, name) for name in ("type", "volume", "strike")
    )
    index, side, premium = map(roles.get, ("index", "side", "premium"))
    wanted = {"market": "index", "side": "side"}
    refuse_unread(table, unused, {term: name for term, name in wanted.items() if name not in roles})

    place = f"{table.label}, {table.place}"
    volumes, notes = plain_quantities(table, volume)
    if side:
        lines = zip(volumes, terms_of(side), table.lines, strict=True)
        volumes = np.array([signed(size, word, f"{place} {line}") for size, word, line in lines])
    strikes, about_strikes = table.numbers(strike)
    premiums, about_premiums = table.numbers(premium) if premium else (np.nan, [])
    rows = pd.DataFrame(
        {
            "line": table.lines,
            "index": [market_called(text) or text for text in terms_of(index)] if index else "",
            "type": [type_called(text) or fold(text) for text in terms_of(kind)],
            "volume": volumes,
            "measure": stated_measures(table, volume, units),
            "strike": strikes,
            "premium": premiums,
        }
    )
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


def _roles(table: DatedTable) -> dict[str, Column]:
    """Give each role the column with the surest heading for it."""
    roles: dict[str, Column] = {}
    for role, names in _HEADINGS.items():
        for name in names:
            found = [c for c in _headed(table, name) if _suits(role, name, c)]
            if found := [column for column in found if column not in roles.values()]:
                roles[role] = found[0] if len(found) == 1 else named_column(table, role)
                break
    return roles


def _headed(table: DatedTable, name: str) -> list[Column]:
    """Find the columns of this name, or else those that start with it, as ``Volume (bbl)`` does."""
    words = name.split()
    return table.find(name) or [c for c in table.columns if words_of(c.name)[: len(words)] == words]


def _suits(role: str, name: str, column: Column) -> bool:
    """Tell by its cells what a heading means that has several uses, as ``Instrument`` has."""
    if role == "type":
        return name == "type" or holds(column, type_called)
    if role == "index" and name in _VAGUE:
        return any(map(like_market, terms_of(column)))
    if role == "index":
        return name == "index" or not (column.numeric or holds(column, type_called))
    if name == "position":
        return holds(column, like_side) == (role == "side")
    return True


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
