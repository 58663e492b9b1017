"""One market's panels, for a reader who has never heard of crudecast."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.dates import day, month
from crudecast.notes import About
from crudecast.report.document import Block, Chart, Panel, Text, Trace
from crudecast.views import (
    events,
    evidence,
    leads,
    money_panels,
    outlook_panels,
    risk_panels,
)
from crudecast.views.view import beside, beside_fan

if TYPE_CHECKING:
    from crudecast.api.briefing import Brief


def panels(brief: "Brief", changes: pd.DataFrame, *subjects: About) -> Iterator[Block]:
    """List the fan, the curve, the outlook, the money, and then the smaller tables.

    Args:
        subjects: Further notes to say beside the fan.
    """
    yield from _fan(brief)
    yield from beside_fan(brief, *subjects, *([] if brief.curves else [About.CURVE]))
    if brief.curves:
        yield from (*_curve(brief), *beside(brief, About.CURVE))
    if brief.outlook:
        yield from (Panel(), replace(outlook_panels.fan(brief.outlook), page_only=True))
        yield from outlook_panels.table(brief.outlook, tall=bool(brief.curves))
        yield from beside(brief, About.OUTLOOK)
    yield from money(brief)
    if brief.odds_asked and brief.odds is not None:
        yield from risk_panels.odds(brief.odds, day(brief.lead.end.date, brief.far))
    if brief.buckets_asked and "Events" in brief.parts:
        yield from events.moves_panel(brief.parts["Events"], brief.history)
    yield from _changes(brief, changes)


def money(brief: "Brief") -> Iterator[Block]:
    """List the panels of any bill and position."""
    if brief.outlook and brief.outlook.bill:
        yield from money_panels.bill(brief.outlook)
    if brief.position:
        yield from risk_panels.losses(brief.position, risk_panels.holding(brief.position))


def _fan(brief: "Brief") -> Iterator[Block]:
    history, lead, forecast = brief.history, brief.lead, brief.forecast
    bands = evidence.fan_frame(forecast.frame.set_index("ds"), forecast.models[0])
    yield from (Panel(wide=True), leads.fan(lead, history, bands, brief.far))
    said = [f"A likely range is meant to hold the price {lead.level:g}% of the time."]
    said.append(leads.record(lead))
    if not brief.outlook:
        said.append("These prices give no monthly outlook; the workings say why.")
    yield Text(" ".join(said), aside=True)


def _curve(brief: "Brief") -> Iterator[Block]:
    history, now = brief.history, brief.curves["now"]
    near, far = now.iloc[0], now.iloc[-1]
    first, last = month(now.index[0]), month(now.index[-1])
    gap = leads.priced(abs(far - near), history)
    title = f"Futures for {last} cost {gap} {'less' if far < near else 'more'} than for {first}"
    if gap == leads.priced(0, history):
        title = f"Futures for {last} cost the same as for {first}"
    names = {"now": day(now.name, year=False), "week": "A week ago", "month": "A month ago"}
    traces = [
        Trace(names[when], prices, "guide" if when == "month" else "line")
        for when, prices in brief.curves.items()
    ]
    yield Panel()
    source = "futures prices by month of delivery; calculations by crudecast"
    yield Chart(title, "", history.unit or "Price", traces, source=source)


def _changes(brief: "Brief", changes: pd.DataFrame) -> Iterator[Block]:
    names = {
        "price": "Price",
        "forecast": "Forecast, at the chart's end" if brief.lead.proven else "",
    }
    names |= {"low": "Likely range, low end", "high": "Likely range, high end"}
    if brief.outlook:
        last = outlook_panels.by_month(brief.outlook).index[-1]
        names["outlook"] = f"Average price expected in {month(last)}"
    return money_panels.changed(changes, names, brief.history.close[-1])
