"""One market's panels, for a reader who has never heard of crudecast."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Fan, Panel, Table, Text, Trace
from crudecast.views import evidence, leads, money_panels, wording
from crudecast.views.glance import EVENTS

if TYPE_CHECKING:
    from crudecast.api.briefing import Brief
    from crudecast.api.outlook import Outlook

_PAST_ROWS, _PAST_MONTHS, _NEAR_MONTHS, _MOST_EVENTS = 60, 18, 3, 6
_MIDDLE = "Middle"


def panels(brief: "Brief", changes: pd.DataFrame) -> Iterator[Block]:
    """List the fan, the curve, the outlook, the money, and then the smaller tables."""
    yield from _fan(brief)
    if brief.curves:
        yield from _curve(brief)
    if brief.outlook:
        yield from _outlook(brief.outlook)
    yield from money(brief)
    if brief.odds_asked and brief.odds is not None:
        yield from _odds(brief, brief.odds)
    yield from _changes(brief, changes)
    if len(brief.coming) > 1:
        rows = [
            (EVENTS.get(kind, kind), f"{date.day_name()[:3]} {leads.day(date, year=False)}")
            for date, kind in brief.coming.head(_MOST_EVENTS).to_numpy()
        ]
        yield from (Panel(), Table("Coming up", pd.DataFrame(rows, columns=["Event", "Date"])))


def money(brief: "Brief") -> Iterator[Block]:
    """List the panels of any bill and position."""
    if brief.outlook and brief.outlook.bill:
        yield from money_panels.bill(brief.outlook)
    if brief.position:
        yield from money_panels.position(brief.position)


def _fan(brief: "Brief") -> Iterator[Block]:
    history, lead, forecast = brief.history, brief.lead, brief.forecast
    between = f"{leads.span(lead.low, lead.high, history, 'and')} {history.unit}".rstrip()
    yield Panel(wide=True)
    yield Fan(
        f"Likely to be between {between} on {leads.day(lead.end.date, brief.far)}",
        history.unit,
        pd.Series(history.close, history.dates).tail(_PAST_ROWS),
        evidence.fan_frame(forecast.frame.set_index("ds"), forecast.models[0]),
        source=wording.source(history),
        centre="Forecast" if lead.proven else _MIDDLE,
        band="range",
    )
    said = [f"A likely range is meant to hold the price {lead.level:g}% of the time."]
    said.append(leads.record(lead))
    for roll in brief.rolls.values():
        size = "by an amount that is not known"
        if roll.jump is not None:
            side = "higher" if roll.jump > 0 else "lower"
            size = f"which is {wording.price(abs(roll.jump), history.close[-1])} {side}"
        said.append(
            f"After {leads.day(roll.expiry, year=False)} the quote moves to the next contract,"
            f" {size}. The range allows for that, and it is no gain or loss."
        )
    if estimated := int(history.estimated.sum()):
        said.append(f"Not yet published, and estimated from futures: {counted(estimated, 'day')}.")
    if not brief.outlook:
        said.append("These prices give no monthly outlook; the workings say why.")
    yield Text(" ".join(said), aside=True)


def _curve(brief: "Brief") -> Iterator[Block]:
    history, now = brief.history, brief.curves["now"]
    near, far = now.iloc[0], now.iloc[-1]
    first, last = leads.month(now.index[0]), leads.month(now.index[-1])
    gap = wording.price(abs(far - near), near)
    title = f"Futures for {last} cost {gap} {'less' if far < near else 'more'} than for {first}"
    if gap == wording.price(0, near):
        title = f"Futures for {last} cost the same as for {first}"
    names = {"now": leads.day(now.name, year=False), "week": "A week ago", "month": "A month ago"}
    traces = [Trace(names[when], prices) for when, prices in brief.curves.items()]
    yield Panel()
    source = "futures prices, by month of delivery"
    yield Chart(title, "", history.unit or "Price", traces, source=source)


def _outlook(outlook: "Outlook") -> Iterator[Block]:
    history, frame = outlook.history, outlook.frame
    months = pd.PeriodIndex(frame["ds"], freq="M").to_timestamp()
    fan = evidence.fan_frame(frame.set_axis(months), outlook.model)
    low, high = fan[["lo-80", "hi-80"]].iloc[-1]
    between = leads.span(low, high, history, "and")
    yield Panel()
    yield Fan(
        f"{leads.month(months[-1])} is likely to average between {between}",
        history.unit,
        outlook.settled.tail(_PAST_MONTHS).to_timestamp(),
        fan,
        page_only=True,
        source=wording.source(history),
        centre=_MIDDLE,
        band="range",
    )
    shown = fan if outlook.periods.empty else fan.head(_NEAR_MONTHS)
    named = [(leads.month(date), row) for date, row in shown.iterrows()]
    named += [(_period(row["period"]), row) for _, row in outlook.periods.iterrows()]
    if not outlook.periods.empty and len(fan) > _NEAR_MONTHS and len(outlook.periods) < 3:
        named.append((leads.month(months[-1]), fan.iloc[-1]))
    rows = [
        (
            name,
            wording.price(row["centre"], history.close[-1]),
            leads.span(row["lo-80"], row["hi-80"], history)
            if row["lo-80"] < row["hi-80"]
            else "known",
        )
        for name, row in named
    ]
    table = pd.DataFrame(rows, columns=["Period", "Middle", "Likely range"])
    yield from (
        Panel(tall=True),
        Table(wording.titled("Average prices ahead", history.unit), table),
    )
    middle = "starts near the last price, and may drift toward the usual level"
    if outlook.curve:
        middle = "follows the futures, drawn a little toward the usual level"
    yield Text(f"The middle {middle}.", aside=True)


def _period(name: str) -> str:
    year, q, quarter = str(name).partition("Q")
    return f"Q{quarter} {year.rstrip('- ')}" if q else f"All of {year}"


def _odds(brief: "Brief", odds: pd.DataFrame) -> Iterator[Block]:
    odds = odds.sort_values("price", ascending=False)
    rows = [
        (f"{side.capitalize()} {price:,.10g}", wording.chance(ending), wording.chance(touching))
        for side, price, ending, touching in odds.to_numpy()
    ]
    end = leads.day(brief.lead.end.date, brief.far)
    table = pd.DataFrame(rows, columns=["Price", "On that day", "At any close until then"])
    yield from (Panel(), Table(f"The chance of passing a price by {end}", table))


def _changes(brief: "Brief", changes: pd.DataFrame) -> Iterator[Block]:
    names = {
        "price": "Price",
        "forecast": "Forecast, at the chart's end" if brief.lead.proven else "",
    }
    names |= {"low": "Likely range, low end", "high": "Likely range, high end"}
    names["outlook"] = "Middle of the last month ahead"
    return money_panels.changed(changes, names, brief.history.close[-1])
