"""A position's risk, a book's and the odds of a price, in plain words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, VAR, VAR_LEVEL, VAR_TAIL
from crudecast.dates import day
from crudecast.market.instruments import INSTRUMENTS
from crudecast.notes import About
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Panel, Table, Text, Trace
from crudecast.views import wording
from crudecast.views.view import beside

if TYPE_CHECKING:
    from crudecast.api.book_risk import BookRisk
    from crudecast.api.risk_record import RiskBacktest


def holding(risk: "RiskBacktest") -> str:
    """Name a position."""
    amount = risk.position or 0
    held = wording.quantity(abs(amount), risk.history)
    return f"a {'long' if amount > 0 else 'short'} position of {held}"


def at_risk(risk: "RiskBacktest") -> str:
    """Write today's value at risk."""
    return wording.money(risk.frame[VAR].iloc[0], risk.history)


def chance_of_loss(risk: "RiskBacktest", held: str, limit: str = "") -> str:
    """Say what the value at risk, or the words given as ``limit``, and the shortfall mean."""
    row = risk.frame.iloc[0]
    limit = limit or f"{at_risk(risk)} by {day(row['ds'])}"
    return (
        f"There is a {100 - VAR_LEVEL}% chance that {held} loses more than {limit}. Its worst"
        f" outcomes, one in forty, lose {wording.money(row[SHORTFALL], risk.history)} on average."
    )


def in_brief(risk: "RiskBacktest") -> str:
    """Give the value at risk one line of a desk's first screen."""
    end = day(risk.frame["ds"].iloc[0], year=False)
    return (
        f"The value at risk is {at_risk(risk)}, with a {100 - VAR_LEVEL}% chance of losing more by"
        f" {end}."
    )


def losses(risk: "RiskBacktest", held: str) -> Iterator[Block]:
    """Give today's risk as one panel among others."""
    yield Panel(f"{at_risk(risk)} is at risk by {day(risk.frame['ds'].iloc[0], year=False)}")
    yield Text(chance_of_loss(risk, held, "that"))
    if len(risk.record.known):
        yield Text(f"{_breaches(risk)}.", aside=True)
    yield from beside(risk, About.RISK)


def record_chart(risk: "RiskBacktest", *others: Trace) -> Chart:
    """Draw each past profit or loss against the value at risk that had been given for it."""
    record = risk.record
    traces = [
        Trace("Value at risk", -record.methods[record.model]),
        Trace("Loss beyond it", record.breaches.set_index("ds")["pnl"], "dots"),
        Trace("Profit or loss", record.methods["pnl"]),
        *others,
    ]
    profit = wording.titled("Profit", wording.currency(risk.history))
    return Chart(_breaches(risk), "", profit, traces, source=wording.source(risk.history))


def odds(chances: pd.DataFrame, end: str) -> Iterator[Block]:
    """Tabulate the chances of passing some prices by a day."""
    rows = [
        (f"{side.capitalize()} {price:,.10g}", wording.chance(ending), wording.chance(touching))
        for side, price, ending, touching in chances.sort_values("price")[::-1].to_numpy()
    ]
    table = pd.DataFrame(rows, columns=["Price", "On that day", "At any close until then"])
    yield from (Panel(), Table(f"The chance of passing a price by {end}", table))


def book_named(risk: "BookRisk") -> str:
    """Name a book."""
    return f"this book of {counted(len(risk.lines), 'position')}"


def what_ifs(risk: "BookRisk", dated: wording.Dating = day) -> Iterator[str]:
    """Say what a book makes in any replay and scenario."""

    def make(name: str) -> str:
        profit = risk.frame[name].iloc[0]
        return f"{'lose' if profit < 0 else 'make'} {wording.money(abs(profit), risk.history)}"

    if risk.replay:
        days = f"the days from {dated(risk.replay.start)} to {dated(risk.replay.end)}"
        yield f"If {days} came again, it would {make('replay')}."
    if risk.scenarios:
        reached = " and ".join(each.spoken("for") for each in risk.scenarios)
        yield f"With {reached}, it would {make('scenario')}."


def sources(risk: "BookRisk") -> Iterator[Block]:
    """Say which markets a book's risk comes from, or which contracts if it has one market."""
    parts, first = risk.tables["markets"], "Market"
    names = parts["market"].map(_title)
    if len(parts) == 1:
        lines = risk.tables["contributions"]
        parts = lines.groupby("contract", as_index=False)[[VAR, "share"]].sum()
        names, first = parts["contract"], "Contract"
    if len(parts) > 1:
        frame = pd.DataFrame({first: names, "Value at risk": parts[VAR].map(wording.amount)})
        title = wording.titled("Where the risk comes from", wording.currency(risk.history))
        yield from (Panel(), Table(title, frame.assign(Share=parts["share"]), {"Share": "z.0%"}))
        if (parts[VAR] < 0).any():
            yield Text("A negative figure offsets the others.", aside=True)


def worst(risk: "BookRisk") -> Iterator[Block]:
    """List the worst past stretch of each length."""
    stretches = risk.tables["worst"].drop_duplicates("days")
    rows = [
        (counted(days, "trading day"), day(end), wording.amount(-profit))
        for days, end, profit in stretches[["days", "end", "pnl"]].to_numpy()
    ]
    if rows:
        title = wording.titled("If the worst past moves came again", wording.currency(risk.history))
        yield from (Panel(), Table(title, pd.DataFrame(rows, columns=["Over", "Ending", "Loss"])))


def _title(market: str) -> str:
    return INSTRUMENTS[market].title if market in INSTRUMENTS else market


def _breaches(risk: "RiskBacktest") -> str:
    breached = risk.record.known["breach"]
    due = round(VAR_TAIL * len(breached), 1)
    return (
        f"Losses passed the value at risk {counted(int(breached.sum()), 'time')} in"
        f" {counted(len(breached), 'check')}, against {due:,g} expected"
    )
