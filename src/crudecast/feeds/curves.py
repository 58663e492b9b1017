"""Futures curves, read from a user's file."""

import re

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.tables import Column
from crudecast.feeds.side_tables import frame_of, open_table, split_suffix, unused_notes
from crudecast.plurals import counted

_CONTRACT = re.compile(r"m ?0*([1-9]\d{0,2})(?: column \d+)?", re.IGNORECASE)
_SETTLEMENT_FLAG = "s"


def read_curve(
    source: Source, options: Reading, market: str | None, last: np.datetime64
) -> pd.DataFrame:
    """Read the columns m1, m2 and so on, NaN where unquoted, up to ``as_of``."""
    table = open_table(source, options)
    contracts: dict[int, Column] = {}
    unused = []
    for column in table.columns:
        if not (match := _CONTRACT.fullmatch(column.name)):
            unused.append(column)
        elif (number := int(match[1])) in contracts:
            raise InputError(f"{table.label} has two columns for m{number}. Rename or remove one.")
        else:
            contracts[number] = split_suffix(column, _SETTLEMENT_FLAG)[0]
    if not contracts:
        names = ", ".join(column.name for column in unused[:30]) or "only dates"
        raise InputError(
            f"The curve's columns are {names}. "
            "Name them m1 for the front contract, m2 for the next, and so on."
        )
    curve = frame_of(table, {f"m{n}": contracts[n] for n in sorted(contracts)}, options.as_of)
    notes = curve.attrs["notes"] + unused_notes(unused)
    # Vendors write 0 for a contract that has no quote. A negative number is a price.
    if zeros := int((curve == 0).sum(axis=None)):
        notes += (f"Took {counted(zeros, 'price')} of 0 to mean that there was no quote.",)
        curve = curve.mask(curve == 0)
    if len(curve) and (empty := list(curve.columns[curve.isna().all()])):
        notes += (f"There is no quote for {', '.join(empty)}.",)
    curve.attrs.update(notes=notes, market=None, unit="")
    return curve
