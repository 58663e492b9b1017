"""A bill, a position and a book in plain words, and how their figures changed."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, VAR, VAR_LEVEL
from crudecast.market.instruments import INSTRUMENTS
from crudecast.plurals import counted
from crudecast.report.document import Block, Panel, Table, Text
from crudecast.views import bills, leads, wording

if TYPE_CHECKING:
    from crudecast.api.book_risk import BookRisk
    from crudecast.api.outlook import Outlook
    from crudecast.api.risk_record import RiskBacktest

_SUMS = {"bill": "Fuel bill", "var": "Value at risk"}


def bill(outlook: "Outlook") -> Iterator[Block]:
    """Set the hedged bill beside the unhedged."""
    found, history = outlook.bill, outlook.history
    assert found
    table, columns = found.table.set_index("bill"), {}
    for name, row in table.iterrows():
        figures = {
            "Middle": _sum(row["centre"]),
            "Likely range, low end": _sum(row["lo-80"]),
            "Likely range, high end": _sum(row["hi-80"]),
        }
        if found.budget is not None:
            figures["Chance of passing the budget"] = wording.chance(row["over-budget"])
        columns[name.capitalize()] = figures
    frame = pd.DataFrame(columns).reset_index(names=outlook.currency or "Bill")
    middle = table["centre"].iloc[-1]
    total = wording.money_in(middle, outlook.currency)
    if abs(middle) >= 1e6:
        total = f"{middle / 1e6:,.2f} million {outlook.currency}".rstrip()
    hedged = len(table) > 1
    yield Panel()
    yield Table(f"The {'hedged' if hedged else 'fuel'} bill centres on {total}", frame)
    months = dict.fromkeys(leads.month(each) for each in found.months["month"].iloc[[0, -2]])
    bought = wording.quantity(float(f"{found.volume:.7g}"), history)
    said = [f"For {bought} in {' to '.join(months)}"]
    said[0] += f", with {bills.hedge_words(found)}." if hedged else "."
    if found.budget is not None:
        said.append(
            f"The budget is {found.budget:,.10g} {bills.unit_price(outlook)}".rstrip() + "."
        )
    if hedged and (owed := found.cover["owed-99"].iloc[-1]) > 0:
        owing = wording.money_in(owed, outlook.currency)
        said.append(f"Once in a hundred times, over {owing} would be owed on the hedges.")
    yield Text(" ".join(said), aside=True)


def position(risk: "RiskBacktest") -> Iterator[Block]:
    """Say what a position can lose."""
    amount = risk.position or 0
    held = wording.quantity(abs(amount), risk.history)
    return _losses(risk, f"a {'long' if amount > 0 else 'short'} position of {held}")


def book(risk: "BookRisk") -> Iterator[Block]:
    """Say what a book can lose, and in which markets."""
    yield from _losses(risk, f"this book of {counted(len(risk.lines), 'position')}")
    for name, case in (
        ("replay", "the replayed days came again"),
        ("scenario", "its scenario came"),
    ):
        if name in risk.frame:
            profit = risk.frame[name].iloc[0]
            amount = wording.money(abs(profit), risk.history)
            yield Text(f"If {case}, it would {'lose' if profit < 0 else 'make'} {amount}.")
    markets = risk.tables["markets"]
    if len(markets) > 1:
        rows = [
            (INSTRUMENTS[name].title if name in INSTRUMENTS else name, _sum(part), f"{share:.0%}")
            for name, part, share in markets[["market", VAR, "share"]].to_numpy()
        ]
        title = wording.titled("Where the risk comes from", wording.currency(risk.history))
        yield Panel()
        yield Table(title, pd.DataFrame(rows, columns=["Market", "Value at risk", "Share"]))
        if (markets[VAR] < 0).any():
            yield Text("A negative figure offsets the others.", aside=True)


def at_risk(risk: "RiskBacktest") -> str:
    """Write today's value at risk."""
    return wording.money(risk.frame[VAR].iloc[0], risk.history)


def changed(changes: pd.DataFrame, prices: Mapping[str, str], like: float = 0) -> Iterator[Block]:
    """Set figures beside their earlier selves: any sums of money, and the ``prices`` named."""
    names, rows = {**prices, **_SUMS}, []
    known = changes.dropna(subset=["previous", "now"])
    for item, *pair in known[["item", "previous", "now"]].to_numpy():
        if names.get(item):
            figures = (_sum(each) if item in _SUMS else wording.price(each, like) for each in pair)
            rows.append((names[item], *figures))
    if rows:
        since = leads.day(known["previous_cutoff"].iloc[0], year=False)
        yield Panel()
        yield Table(
            f"What changed since {since}", pd.DataFrame(rows, columns=["Figure", "Was", "Now"])
        )


def _losses(risk: "RiskBacktest", holding: str) -> Iterator[Block]:
    row = risk.frame.iloc[0]
    yield Panel(f"{at_risk(risk)} is at risk by {leads.day(row['ds'], year=False)}")
    yield Text(
        f"There is a {100 - VAR_LEVEL}% chance that {holding} loses more than that. Its worst"
        f" outcomes, one in forty, lose {wording.money(row[SHORTFALL], risk.history)} on average."
    )
    if len(risk.record.known):
        breached = risk.record.known["breach"]
        passed = f"Losses passed this limit {counted(int(breached.sum()), 'time')}"
        yield Text(f"{passed} in the last {len(breached):,} checks.", aside=True)


def _sum(amount: float) -> str:
    return wording.money_in(amount, "")
