"""A file's hedges in their indexes' own units, each checked against that index's prices."""

from typing import Any

import pandas as pd

from crudecast.api.buying import Buying, at, unit_of
from crudecast.book.bill import check_unit
from crudecast.book.hedges import FUEL, Hedge
from crudecast.errors import InputError, flag
from crudecast.feeds.hedges import HedgeFile
from crudecast.feeds.reading.words import words_of
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.units import measures_in
from crudecast.notes import About, Note


def names_the_fuel(text: str, fuel: History) -> bool:
    """Tell ``fuel``, or words of the series' own name, such as ``jet`` for jet_spot.csv."""
    return set(words_of(text)) <= {"fuel", *words_of(fuel.name)}


def hedges_in(file: HedgeFile, buying: Buying, first: pd.Period, last: pd.Period) -> list[Hedge]:
    """Convert every line, refusing by its number one that cannot be valued."""
    buying.run.notes += [Note.of(note).led_by("Hedges: ", About.BILL) for note in file.notes]
    hedges = []
    for row in file.rows.to_dict("records"):
        with at(f"{file.place} {row['line']}"):
            if not first <= row["month"] <= last:
                raise InputError(
                    f"{row['month']} is outside the outlook, which runs from {first} to {last}."
                    f" Leave that month out, or reach it with {flag('volumes')} or"
                    f" {flag('months')}."
                )
            hedges.append(_hedge(row, buying))
    return hedges


def _hedge(row: dict[str, Any], buying: Buying) -> Hedge:
    name = row["index"]
    if name not in INSTRUMENTS and not names_the_fuel(name, buying.history):
        raise InputError(
            f"The index {name[:60]!r} is unknown. Leave it empty for the fuel's own price, or give"
            f" one of: {', '.join(INSTRUMENTS)}."
        )
    index = buying.index(name if name in INSTRUMENTS else FUEL)
    series = buying.series[index.name]
    # Where the price states no measure, a strike that suits it shows the line to be in the same.
    priced = unit_of(series).measure or row["measure"]
    measure = row["measure"] or priced
    if (factor := measures_in(measure, priced, series.density)) is None:
        raise InputError(
            f"The volume counts {measure}s, and {series.name} is in {series.unit}. Give the volume,"
            f" strike and premium for {priced}s."
        )
    as_written = series.with_columns({"close": series.close * factor})
    check_unit(f"the strike for a {measure or 'unit'}", row["strike"], as_written)
    if row["premium"] > (most := max(abs(row["strike"]), abs(as_written.close[-250:]).max())):
        raise InputError(
            f"The premium, {row['premium']:,.10g}, is more than the price itself, {most:,.6g} at"
            f" most. Give it for one {measure or 'unit'}, in the strike's money."
        )
    terms = row["volume"] * factor, row["strike"] / factor, row["premium"] / factor
    return Hedge(str(row["line"]), row["month"], index, row["type"], *terms)
