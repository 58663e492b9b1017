"""The months ahead, for a reader who has never heard of crudecast."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crudecast.dates import month
from crudecast.report.document import Block, Fan, Panel, Table, Text
from crudecast.views import evidence, leads, wording

if TYPE_CHECKING:
    from crudecast.api.outlook import Outlook

_PAST_MONTHS, _NEAR_MONTHS = 18, 3


def by_month(outlook: "Outlook") -> pd.DataFrame:
    """Index the table by each month's first day, which is where an axis puts that month's name."""
    return outlook.frame.set_axis(pd.PeriodIndex(outlook.frame["ds"], freq="M").to_timestamp())


def fan(outlook: "Outlook", marks: dict[str, pd.Series] | None = None) -> Fan:
    """Draw the monthly averages, past and to come."""
    history, bands = outlook.history, evidence.fan_frame(by_month(outlook), outlook.model)
    _, low, high = wording.likely_band(bands)
    between = leads.between(bands[low].iloc[-1], bands[high].iloc[-1], history)
    return Fan(
        f"{month(bands.index[-1])} is likely to average {between}",
        history.unit,
        outlook.settled.tail(_PAST_MONTHS).to_timestamp(),
        bands,
        marks or {},
        source=wording.source(history),
        centre="Middle",
        band="range",
    )


def table(outlook: "Outlook", tall: bool = False, every: bool = False) -> Iterator[Block]:
    """List the next months or ``every`` one, and then the quarters and years still open."""
    history, bands = outlook.history, evidence.fan_frame(by_month(outlook), outlook.model)
    level, low, high = wording.likely_band(bands)
    # Rounding alone can part the ends of a period that is over.
    months, periods = (
        each[~np.isclose(each[low], each[high], 1e-9, 0)] for each in (bands, outlook.periods)
    )
    if months.empty:  # Prices that never move.
        months, periods = bands, outlook.periods
    shown = months if every or periods.empty else months.head(_NEAR_MONTHS)
    if len(periods) < _NEAR_MONTHS and len(shown) < len(months):
        shown = pd.concat([shown, months.tail(1)])
    named = [(month(date), row) for date, row in shown.iterrows()]
    named += [(_period(row["period"]), row) for _, row in periods.iterrows()]
    like = history.close[-1]
    rows = [
        (name, wording.price(row["centre"], like), leads.span(row[low], row[high], history))
        for name, row in named
    ]
    frame = pd.DataFrame(rows, columns=["Period", "Middle", f"Likely range ({level}%)"])
    yield from (
        Panel(tall=tall),
        Table(wording.titled("Average prices ahead", history.unit), frame),
    )
    middle = "starts near the last price, and may drift toward the usual level"
    if outlook.curve:
        middle = "follows the futures, drawn a little toward the usual level"
    yield Text(f"{_last_month(outlook)} The middle {middle}.".lstrip(), aside=True)


def _last_month(outlook: "Outlook") -> str:
    past, like = outlook.settled.tail(2), outlook.history.close[-1]
    if len(past) < 2:
        return ""
    (before, last), change = past.index.to_timestamp(), past.diff().iloc[-1]
    moved = f"{wording.price(abs(change), like)} {'less' if change < 0 else 'more'} than"
    if wording.price(abs(change), like) == wording.price(0, like):
        moved = "the same as"
    return f"{month(last)} averaged {wording.price(past.iloc[-1], like)}, {moved} {month(before)}."


def _period(name: str) -> str:
    year, q, quarter = str(name).partition("Q")
    return f"Q{quarter} {year.rstrip('- ')}" if q else f"All of {year}"
