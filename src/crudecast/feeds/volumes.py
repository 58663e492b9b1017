"""Quantities to buy in each month, read from a user's file."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.period_columns import period_grids
from crudecast.feeds.periods import covered_months, months_spanned, refuse_undated
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import meaning, words_of
from crudecast.feeds.side_tables import keyword_of, open_table, split_suffix, unused_notes
from crudecast.market.history import History
from crudecast.market.units import MEASURES, Unit, measure_named, measures_in, unit_in
from crudecast.plurals import quoted

SPREAD_EVENLY = "A quarter's or a year's volume is spread evenly over its months."
_SCALES = re.compile(
    r"\b(thousands?|millions?|000s?|k|m|mm|(?:k|mm?) ?(?:bbls?|b|gals?|l)|kt|m3|kg|[kmg]wh)\b"
    r"|(?:/|per )(?:d|day)\b|bpd",
    re.IGNORECASE,
)
_MEASURE = "|".join(MEASURES.values())
_UNIT_HEADINGS = (["unit"], ["units"], ["uom"])


def read_volumes(source: Source, options: Reading, history: History) -> pd.Series:
    """Add up volumes by month, a quarter's or a year's evenly, with ``attrs["notes"]``.

    Args:
        options: The target's, shared as ``open_beside`` says.
        history: The prices, to whose measure the volumes are converted.
    """
    table = open_table(source, options, ["volume"], period_grids)
    written, unused = _volume_column(table)
    units = unit_column(unused)
    quantities, assumed = plain_quantities(table, written)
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
    refuse_undated(table)
    factors, converted = _conversions(_measures(table, written, units), history)
    quantities = quantities * factors

    spans = months_spanned(table)
    index = covered_months(table, spans)
    volumes = pd.Series(np.repeat(quantities / spans, spans), index).groupby(level=0).sum()
    notes = [*table.notes, *assumed, *converted, *unused_notes(c for c in unused if c is not units)]
    if (spans > 1).any():
        notes.append(SPREAD_EVENLY)
    volumes = volumes[volumes > 0]
    volumes.attrs["notes"] = tuple(notes)
    return volumes


def plain_quantities(table: DatedTable, written: Column) -> tuple[Floats, list[str]]:
    """Convert a column of quantities, less any unit after each, giving notes too."""
    column, _ = split_suffix(written, _MEASURE)
    for cell, line in zip(map(as_text, column.cells), table.lines, strict=True):
        if not (is_missing(cell) or (is_number(cell) and "%" not in cell)):
            raise InputError(
                f"{table.label}, {table.place} {line}: {cell[:60]!r} is not a plain quantity."
                " Give the number alone, or with a unit such as bbl, gal, litres or tonnes."
            )
    return table.numbers(column, quantities=True)


def unit_column(columns: Iterable[Column]) -> Column | None:
    """Find the column that gives each row's unit."""
    return next((c for c in columns if words_of(c.name) in _UNIT_HEADINGS), None)


def _volume_column(table: DatedTable) -> tuple[Column, list[Column]]:
    """Give the column of quantities, and the other columns."""
    found = (
        table.find("volume")
        or [column for column in table.columns if meaning(column.name)[0] == "volume"]
        or [column for column in table.columns if split_suffix(column, _MEASURE)[0].numeric]
        or table.columns
    )
    if len(found) != 1:
        names = quoted(column.name for column in table.columns) or "of dates alone"
        raise InputError(
            f"{flag('volumes')} has the columns {names}. Name the one with the quantities 'volume'."
        )
    return found[0], list(table.without(found[0]).columns)


def stated_measures(table: DatedTable, column: Column, units: Column | None) -> list[str]:
    """Give each row's measure from its suffix, its unit or the heading; empty if none says."""
    heading = " ".join(column.labels).replace("_", " ")
    if scale := _SCALES.search(column.name.replace("_", " ")):
        raise InputError(
            f"{table.label}: {scale[0]!r} in {column.name!r} is no unit that converts. Give each"
            " month's whole quantity in barrels, gallons, litres, tonnes or MMBtu."
        )
    headed = set(filter(None, map(measure_named, words_of(heading))))
    measures = []
    for row, line in enumerate(table.lines):
        suffix = re.search(rf"\d\s*({_MEASURE})$", keyword_of(column.cells[row]), re.IGNORECASE)
        words = [suffix[1] if suffix else "", keyword_of(units.cells[row]) if units else ""]
        found = {measure_named(word) or word for word in words if word} or headed
        if len(found) > 1 or found - MEASURES.keys():
            raise InputError(
                f"{table.label}, {table.place} {line}: the quantity is in"
                f" {' and '.join(sorted(found))}. Give one unit of: {', '.join(MEASURES)}."
            )
        measures.append("".join(found))
    return measures


def _measures(table: DatedTable, column: Column, units: Column | None) -> list[str]:
    """Give a row that states no measure that of the others."""
    measures = stated_measures(table, column, units)
    if "" in measures and len(stated := set(measures) - {""}) > 1:
        raise InputError(
            f"{table.label}, {table.place} {table.lines[measures.index('')]}: the quantity has no"
            f" unit, and others are in {' and '.join(sorted(stated))}. Give it one."
        )
    return [measure or max(measures) for measure in measures]


def _conversions(measures: list[str], history: History) -> tuple[Floats, list[str]]:
    """Give the factor that takes each row to the price's measure, and a note for each factor."""
    priced = (unit_in(history.unit) or Unit()).measure
    factors, notes = {"": 1.0, priced: 1.0}, []
    for measure in sorted(set(measures) - factors.keys()):
        counts = f"{flag('volumes')} counts {measure}s"
        if not priced:
            raise InputError(
                f"{counts}, and the price's unit is unknown. Give it with {flag('unit')}, as in"
                f" USD/{measure}."
            )
        if (factor := measures_in(measure, priced, history.density)) is None:
            weighed = measures_in(measure, priced, 1.0) is not None
            raise InputError(
                f"{counts}, and the price is in {history.unit}. Give the quantities in {priced}s"
                + (f", or {flag('market')} for the fuel's density." if weighed else ".")
            )
        factors[measure] = factor
        notes.append(f"Converted {measure}s to {priced}s, at {factor:.6g} {priced}s a {measure}.")
    return np.array([factors[measure] for measure in measures]), notes
