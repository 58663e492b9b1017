"""Quantities to buy in each month, read from a user's file."""

import math
import re

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import meaning, words_of
from crudecast.feeds.side_tables import open_table, split_suffix, unused_notes
from crudecast.market.history import History
from crudecast.market.units import MEASURES, Unit, measure_named, measures_in, unit_in

_SCALES = re.compile(
    r"\b(thousands?|millions?|000s?|k|m|mm|(?:k|mm?) ?(?:bbls?|b|gals?|l)|kt|m3|kg|[kmg]wh)\b"
    r"|(?:/|per )(?:d|day)\b|bpd",
    re.IGNORECASE,
)
_PERIODS = {
    **dict.fromkeys(("quarter", "quarters", "qtr", "quartal", "trimestre"), 3),
    **dict.fromkeys(("year", "years", "jahr", "annee", "ano"), 12),
}
_MEASURE = "|".join(MEASURES.values())
_UNIT_HEADINGS = (["unit"], ["units"], ["uom"])
_TOTAL = re.compile("total|sum|gesamt", re.IGNORECASE)


def read_volumes(source: Source, options: Reading, history: History) -> pd.Series:
    """Add up volumes by month, a quarter's or a year's evenly, with ``attrs["notes"]``.

    Args:
        options: The target's, shared as ``open_beside`` says.
        history: The prices, to whose measure the volumes are converted.
    """
    table = open_table(source, options, ["volume"])
    written, unused = _volume_column(table)
    column, _ = split_suffix(written, _MEASURE)
    units = next((c for c in unused if words_of(c.name) in _UNIT_HEADINGS), None)
    for cell, line in zip(map(as_text, column.cells), table.lines, strict=True):
        if not (is_missing(cell) or (is_number(cell) and "%" not in cell)):
            raise InputError(
                f"{table.label}, {table.place} {line}: {cell[:60]!r} is not a plain quantity."
                " Give the number alone, or with a unit such as bbl, gal, litres or tonnes."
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
    factors, converted = _conversions(_measures(table, written, units), history)
    quantities = quantities * factors

    spans = _months_spanned(table)
    firsts = months.astype(int) // spans * spans
    covered = np.concatenate([first + np.arange(n) for first, n in zip(firsts, spans, strict=True)])
    index = pd.PeriodIndex.from_ordinals(covered, freq="M")
    volumes = pd.Series(np.repeat(quantities / spans, spans), index).groupby(level=0).sum()
    notes = [*table.notes, *assumed, *converted, *unused_notes(c for c in unused if c is not units)]
    if (spans > 1).any():
        notes.append("A quarter's or a year's volume is spread evenly over its months.")
    volumes = volumes[volumes > 0]
    volumes.attrs["notes"] = tuple(notes)
    return volumes


def _volume_column(table: DatedTable) -> tuple[Column, list[Column]]:
    """Give the column of quantities, and the other columns."""
    found = (
        table.find("volume")
        or [column for column in table.columns if meaning(column.name)[0] == "volume"]
        or [column for column in table.columns if split_suffix(column, _MEASURE)[0].numeric]
        or table.columns
    )
    if len(found) != 1:
        names = ", ".join(column.name for column in table.columns[:30]) or "of dates alone"
        raise InputError(
            f"{flag('volumes')} has the columns {names}. Name the one with the quantities 'volume'."
        )
    return found[0], list(table.without(found[0]).columns)


def _measures(table: DatedTable, column: Column, units: Column | None) -> list[str]:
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
        suffix = re.search(rf"\d\s*({_MEASURE})$", as_text(column.cells[row]), re.IGNORECASE)
        words = [suffix[1] if suffix else "", as_text(units.cells[row]) if units else ""]
        found = {measure_named(word) or word for word in words if word} or headed
        if len(found) > 1 or found - MEASURES.keys():
            raise InputError(
                f"{table.label}, {table.place} {line}: the quantity is in"
                f" {' and '.join(sorted(found))}. Give one unit of: {', '.join(MEASURES)}."
            )
        measures.append("".join(found))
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
