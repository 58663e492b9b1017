"""Quantities to buy in each month, read from a user's file."""

import math
import re

import numpy as np
import pandas as pd

from crudecast.arrays import Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import meaning, words_of
from crudecast.feeds.side_tables import open_table, split_suffix, unused_notes

_UNITS = {
    "barrel": "bbls?|barrels?",
    "gallon": "gals?|gallons?",
    "litre": "l|litres?|liters?",
    "tonne": "t|mt|tonnes?|tons?",
}
_PERIODS = {
    **dict.fromkeys(("quarter", "quarters", "qtr", "quartal", "trimestre"), 3),
    **dict.fromkeys(("year", "years", "jahr", "annee", "ano"), 12),
}
_TOTAL = re.compile("total|sum|gesamt", re.IGNORECASE)


def read_volumes(source: Source, options: Reading, price_unit: str) -> pd.Series:
    """Add up volumes by month, a quarter's or a year's evenly, with ``attrs["notes"]``.

    Args:
        options: The target's, shared as ``open_beside`` says.
        price_unit: That of the prices, if known, which the volumes' own must not contradict.
    """
    table = open_table(source, options, ["volume"])
    column, unused = _volume_column(table, price_unit)
    for cell, line in zip(map(as_text, column.cells), table.lines, strict=True):
        if not (is_missing(cell) or (is_number(cell) and "%" not in cell)):
            raise InputError(
                f"{table.label}, {table.place} {line}: {cell[:60]!r} is not a plain quantity."
                " Give the number alone, in the price's own unit."
            )
    quantities, assumed = table.numbers(column, quantities=True)
    months = table.dates.astype("M8[M]")
    for month, quantity in zip(months, quantities, strict=True):
        if not quantity >= 0:
            raise InputError(
                f"{flag('volumes')} has {'no number' if math.isnan(quantity) else f'{quantity:g}'} "
                f"for {month}. Give each month a quantity of 0 or more, or leave it out."
            )
    if not quantities.any():
        raise InputError(
            f"{flag('volumes')} has no quantity above 0. Give rows such as 2025-03,40000."
        )
    _refuse_undated(table)

    spans = _months_spanned(table)
    firsts = months.astype(int) // spans * spans
    covered = np.concatenate([first + np.arange(n) for first, n in zip(firsts, spans, strict=True)])
    index = pd.PeriodIndex.from_ordinals(covered, freq="M")
    volumes = pd.Series(np.repeat(quantities / spans, spans), index).groupby(level=0).sum()
    notes = [*table.notes, *assumed, *unused_notes(unused)]
    if (spans > 1).any():
        notes.append("A quarter's or a year's volume is spread evenly over its months.")
    volumes = volumes[volumes > 0]
    volumes.attrs["notes"] = tuple(notes)
    return volumes


def _volume_column(table: DatedTable, price_unit: str) -> tuple[Column, list[Column]]:
    """Give the column of quantities, without a unit after its numbers, and the other columns."""
    bare = {column: split_suffix(column, "|".join(_UNITS.values())) for column in table.columns}
    found = (
        table.find("volume")
        or [column for column in bare if meaning(column.name)[0] == "volume"]
        or [column for column in bare if bare[column][0].numeric]
        or table.columns
    )
    if len(found) != 1:
        names = ", ".join(column.name for column in table.columns[:30]) or "of dates alone"
        raise InputError(
            f"{flag('volumes')} has the columns {names}. Name the one with the quantities 'volume'."
        )
    column, suffixes = bare[found[0]]
    own, priced = _units_in([*suffixes, *words_of(column.name)]), _units_in(words_of(price_unit))
    if len(own | priced) > 1:
        price = f", and the price is in {price_unit}" if priced else ""
        raise InputError(
            f"{flag('volumes')} counts {' and '.join(f'{unit}s' for unit in sorted(own))}{price}."
            " Convert every quantity to the price's own unit (a barrel is 42 gallons)."
        )
    return column, list(table.without(found[0]).columns)


def _units_in(words: list[str]) -> set[str]:
    return {unit for unit, spelt in _UNITS.items() for word in words if re.fullmatch(spelt, word)}


def _refuse_undated(table: DatedTable) -> None:
    """Refuse a row whose quantity would be lost for want of a month. A total is no such row."""
    grid = table.grid
    for row in np.flatnonzero(~np.isin(grid.lines, table.lines)):
        cells, stamp = [as_text(cells[row]) for cells in grid.columns], table.stamps[row]
        footer = grid.lines[row] > table.lines.max() and not re.search(r"\d", stamp)
        if any(map(is_number, cells)) and not (footer or any(map(_TOTAL.search, cells))):
            raise InputError(
                f"{table.label}, {table.place} {grid.lines[row]}: {stamp[:60]!r} is not a month."
                " Date each row, as in 2025-03 or 2025 Q1."
            )


def _months_spanned(table: DatedTable) -> Ints:
    """Tell for each row whether it is a month's, a quarter's or a year's: 1, 3 or 12."""
    stamps = [stamp.strip() for stamp in table.stamps[np.isin(table.grid.lines, table.lines)]]
    spans = np.ones(len(table), int)
    spans[[bool(re.search(r"q\W*\d", stamp, re.IGNORECASE)) for stamp in stamps]] = 3
    spans[[bool(re.fullmatch(r"\d{4}(\.0*)?", stamp)) for stamp in stamps]] = 12
    if (spans > 1).any():
        return spans

    months, heading = table.dates.astype("M8[M]").astype(int), words_of(table.date_name)
    apart = int(np.gcd.reduce(months - months[0]))
    headed = 1 if "month" in heading else min((_PERIODS.get(w, 13) for w in heading), default=13)
    # A date stands for its calendar quarter or year only at the start or the end of it.
    if headed in (3, 12) and apart % headed == 0 and months[0] % headed in (0, headed - 1):
        return spans * headed
    dayless = all(len(re.findall(r"\d+|[^\W\d]{3,}", stamp)) == 2 for stamp in stamps)
    if (apart in (3, 6, 12) and not (headed == 1 and dayless)) or (headed == 3 and apart != 1):
        raise InputError(
            f"The dates in {table.label} could each stand for one month or for all the months up"
            " to the next. Write quarters as 2025 Q1 and years as 2025; for single months, head"
            " the column 'month' and write them as 2025-03."
        )
    return spans
