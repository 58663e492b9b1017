"""The months, quarters and years that a side table's rows stand for."""

import re

import numpy as np
import pandas as pd

from crudecast.arrays import Ints
from crudecast.errors import InputError
from crudecast.feeds.reading.numerals import is_number
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import DatedTable
from crudecast.feeds.reading.words import words_of

_PERIODS = {
    **dict.fromkeys(("quarter", "quarters", "qtr", "quartal", "trimestre"), 3),
    **dict.fromkeys(("year", "years", "jahr", "annee", "ano"), 12),
}
_YEAR = re.compile(
    r"((?:1[89]|2[01])\d\d)(?:\.0*)?|(?:cal(?:endar)?|cy)[-.' ]*((?:20)?\d\d)", re.IGNORECASE
)
_TOTAL = re.compile(r"total|\bsum(me)?\b|gesamt", re.IGNORECASE)


def year_in(stamp: str) -> int | None:
    """Read a calendar year, written as ``2025``, ``Cal 25`` or ``CY2025``."""
    if match := _YEAR.fullmatch(stamp.strip()):
        return int(match[1] or match[2]) if match[1] or match[2][2:] else 2000 + int(match[2])
    return None


def refuse_undated(table: DatedTable) -> None:
    """Refuse a row whose number would be lost for want of a month. A total is no such row."""
    grid = table.grid
    for row in np.flatnonzero(~np.isin(grid.lines, table.lines)):
        cells, stamp = [as_text(cells[row]) for cells in grid.columns], table.stamps[row]
        footer = grid.lines[row] > table.lines.max() and not re.search(r"\d", stamp)
        if any(map(is_number, cells)) and not (footer or any(map(_TOTAL.search, cells))):
            raise InputError(
                f"{table.label}, {table.place} {grid.lines[row]}: {stamp[:60]!r} is not a month."
                " Date each row, as in 2025-03, 2025 Q1 or 2025."
            )


def months_spanned(table: DatedTable) -> Ints:
    """Tell for each row whether it is a month's, a quarter's or a year's: 1, 3 or 12."""
    stamps = [stamp.strip() for stamp in table.stamps[np.isin(table.grid.lines, table.lines)]]
    spans = np.ones(len(table), int)
    spans[[bool(re.search(r"q\W*\d", stamp, re.IGNORECASE)) for stamp in stamps]] = 3
    spans[[bool(year_in(stamp)) for stamp in stamps]] = 12
    if (spans > 1).any():
        return spans

    months, heading = table.dates.astype("M8[M]").astype(int), words_of(table.date_name)
    apart = int(np.gcd.reduce(months - months[0]))
    headed = 1 if "month" in heading else min((_PERIODS.get(w, 13) for w in heading), default=13)
    # A date stands for its calendar quarter or year only at the start or the end of it.
    if headed in (3, 12) and apart % headed == 0 and months[0] % headed in (0, headed - 1):
        return spans * headed
    dayless = all(map(without_day, stamps))
    if (apart in (3, 6, 12) and not (headed == 1 and dayless)) or (headed == 3 and apart != 1):
        raise InputError(
            f"The dates in {table.label} could each stand for one month or for all the months up"
            " to the next. Write quarters as 2025 Q1 and years as 2025; for single months, head"
            " the column 'month' and write them as 2025-03."
        )
    return spans


def covered_months(table: DatedTable, spans: Ints) -> pd.PeriodIndex:
    """List each row's months, one row after another."""
    firsts = table.dates.astype("M8[M]").astype(int) // spans * spans
    covered = np.concatenate([first + np.arange(n) for first, n in zip(firsts, spans, strict=True)])
    return pd.PeriodIndex.from_ordinals(covered, freq="M")


def without_day(stamp: str) -> bool:
    """Tell a date such as 2025-03 or Mar 2025 from a day, be it a spreadsheet's serial number."""
    parts = re.findall(r"\d+|[^\W\d]{3,}", stamp)
    return len(parts) == 2 and not re.fullmatch(r"\d{5,}\.\d+", stamp)
