"""Futures curves, read from a user's file."""

import re
from typing import Any

import pandas as pd

from crudecast.errors import InputError
from crudecast.market.side_tables import read_table
from crudecast.market.sources import Source


def read_curve(source: Source, **options: Any) -> pd.DataFrame:
    """Read the columns m1, m2 and so on; ``options`` are those of ``read_table``."""
    table = read_table(source, **options)
    names = [name for name in table if re.fullmatch(r"m[1-9]\d{0,2}", name)]
    if not names and len(table):
        raise InputError(
            f"The curve's columns are {', '.join(table.columns[:30]) or 'only dates'}. "
            "Name them m1 for the front contract, m2 for the next, and so on."
        )
    return table[sorted(names, key=lambda name: int(name[1:]))]
