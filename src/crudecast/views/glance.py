"""A market's row on a page's first screen."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crudecast.dates import day, weekday
from crudecast.report.document import Block, Figure, Market, Panel, Table
from crudecast.views import leads, wording

if TYPE_CHECKING:
    from crudecast.api.briefing import Brief

EVENTS = {
    "inventory": "US stocks report",
    "fomc": "Fed rate decision",
    "opec": "OPEC meeting",
    "hurricane": "Hurricane",
    "expiry": "Contract expiry",
}
_TREND_ROWS, _MOST_EVENTS = 60, 8
_CALM, _WILD = 0.85, 1.15


def market(brief: "Brief", today: np.datetime64 | None = None, stale: bool = False) -> Market:
    """Put a brief's main figures into words."""
    history, lead = brief.history, brief.lead
    remark = ", out of date" if stale else ", estimated" if history.estimated[-1] else ""
    likely = Figure(
        "Likely range",
        leads.span(lead.low, lead.high, history),
        f"on {day(lead.end.date, brief.far)}, {lead.level:g}% chance",
    )
    return Market(
        history.name,
        day(history.dates[-1]) + remark,
        Figure("Price", wording.price(history.close[-1]), history.unit),
        _change(brief),
        leads.sign(lead, history),
        [likely, _volatility(lead.volatility), _next_event(brief, today)],
        history.held[-_TREND_ROWS:].tolist(),
    )


def _change(brief: "Brief") -> Figure:
    lead, history = brief.lead, brief.history
    if math.isnan(lead.change):
        return Figure("Change", "unknown", "new contract")
    sign = ("", "+", "-")[leads.sign(lead, history)]
    share = "" if math.isnan(lead.share) else f"{sign}{abs(lead.share):.1%}"
    if history.calendar.frequency == "weekly" and share:
        share += " in a week"
    return Figure("Change", sign + wording.price(abs(lead.change), history.close[-1]), share)


def _volatility(relative: float) -> Figure:
    if not math.isfinite(relative):
        return Figure("Volatility", "unknown")
    word = "Low" if relative < _CALM else "High" if relative > _WILD else "Usual"
    return Figure("Volatility", word, f"{relative:.0%} of normal")


def _next_event(brief: "Brief", today: np.datetime64 | None) -> Figure:
    coming = brief.coming
    if today is not None:
        coming = coming[coming["date"] >= today]
    if coming.empty:
        return Figure("Next event", "None listed")
    date, kind = coming.iloc[0]
    return Figure("Next event", EVENTS.get(kind, kind), weekday(date))


def coming_up(events: pd.DataFrame, fewest: int = 2) -> Iterator[Block]:
    """List events by ``date`` and ``kind``, unless the first screen has the only one."""
    if len(events) >= fewest:
        first = events.sort_values("date", kind="stable").head(_MOST_EVENTS)
        rows = [
            (EVENTS.get(each.kind, each.kind), weekday(each.date)) for each in first.itertuples()
        ]
        yield from (Panel(), Table("Coming up", pd.DataFrame(rows, columns=["Event", "Date"])))
