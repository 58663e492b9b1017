"""A bill in plain words, and how a page's figures changed."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.dates import day, month
from crudecast.notes import About
from crudecast.report.document import Block, Chart, Panel, Table, Text, Trace
from crudecast.views import bills, hedge_terms, wording
from crudecast.views.view import beside

if TYPE_CHECKING:
    from crudecast.api.outlook import Outlook

_SUMS = {"bill": "Fuel bill", "var": "Value at risk"}
_MILLION = 1e6


def headline(outlook: "Outlook") -> str:
    """Say what the bill that will be paid centres on, its range, and how it stands to budget."""
    assert outlook.bill
    last, (write, money) = outlook.bill.table.iloc[-1], _scale(outlook)
    level, low, high = wording.likely_band(outlook.bill.table)
    said = _title(outlook)
    if last[low] != last[high]:
        between = f"{write(last[low])} and {write(last[high])} {money}".rstrip()
        said += f", and is {level}% likely to be between {between}"
    return f"{said}. {_against_budget(outlook)}".rstrip()


def in_brief(outlook: "Outlook") -> str:
    """Give the bill one line of a desk's first screen."""
    assert outlook.bill
    months = hedge_terms.months_named(outlook.bill.months["month"][:-1])
    return f"{_title(outlook)} for {months}. {_against_budget(outlook)}".rstrip()


def bill(outlook: "Outlook") -> Iterator[Block]:
    """Set the hedged bill beside the unhedged."""
    found, history = outlook.bill, outlook.history
    assert found
    (write, money), (_, low, high) = _scale(outlook), wording.likely_band(found.table)
    columns = {}
    for name, row in found.table.set_index("bill").iterrows():
        figures = {
            "Middle": write(row["centre"]),
            "Likely range": f"{write(row[low])} to {write(row[high])}",
        }
        if found.budget is not None:
            figures["Budget"] = write(found.budget * found.volume)
            figures["Chance of passing the budget"] = wording.chance(row["over-budget"])
        for stress in outlook.stresses.values():
            figures[stress.spoken] = write(stress.months[name].iloc[-1])
        columns[name.capitalize()] = figures
    frame = pd.DataFrame(columns).reset_index(names=f"In {money}" if money else "Bill")
    yield from (Panel(), Table(_title(outlook), frame))
    months, hedged = hedge_terms.months_named(found.months["month"][:-1]), len(columns) > 1
    said = [f"For {wording.quantity(float(f'{found.volume:.7g}'), history)} in {months}"]
    said[0] += "." if found.budget is None else f", budgeted at {_a_unit(found.budget, outlook)}."
    if hedged:
        total = found.cover.iloc[-1]
        said.append(hedge_terms.described(found.hedges, history.unit))
        if total["cover"] > 0:
            said.append(f"They cover {total['cover']:.0%} of the volume against a rise.")
        if total["owed-99"] > 0:
            owing = _sum(total["owed-99"], outlook)
            said.append(f"Once in a hundred times, over {owing} would be owed on them.")
    yield Text(" ".join(filter(None, said)), aside=True)
    yield from map(Text, hedge_terms.excess(found.cover))
    yield from beside(outlook, About.BILL)


def bill_by_month(outlook: "Outlook") -> Iterator[Block]:
    """Give each month's bill, after any hedges."""
    found, (write, money) = outlook.bill, _scale(outlook)
    assert found
    paid, (_, low, high) = found.table["bill"].iloc[-1], wording.likely_band(found.table)
    figures = found.months[["month", paid, f"{paid}-{low}", f"{paid}-{high}"]][:-1].to_numpy()
    rows = [
        (month(when), write(mid), " to ".join(map(write, ends))) for when, mid, *ends in figures
    ]
    frame = pd.DataFrame(rows, columns=["Month", "Middle", "Likely range"])
    title = "The bill by month"
    if len(found.hedges):
        frame["Volume hedged"], title = found.cover["cover"], f"{title}, after hedging"
    if len(frame) > 1:
        yield from (Panel(), Table(wording.titled(title, money), frame, {"Volume hedged": "z.0%"}))


def exceedance(outlook: "Outlook", wide: bool) -> Iterator[Block]:
    """Draw the chance of paying more than each price."""
    found = outlook.bill
    assert found
    traces = [
        Trace(name.capitalize(), pd.Series(paid.index, paid.array))
        for name, paid in found.exceedance.items()
    ]
    one_in_ten = found.exceedance.iloc[:, -1].reindex([*found.exceedance.index, 10]).sort_index()
    dear = _a_unit(one_in_ten.interpolate("index")[10], outlook)
    title = f"{'Hedged, the' if len(traces) > 1 else 'The'} chance of paying over {dear} is 10%"
    if found.budget is not None:
        traces.append(Trace("Budget", pd.Series([0, 100], [found.budget] * 2), "guide"))
    paid = wording.titled("Average price paid", bills.unit_price(outlook))
    source = wording.source(outlook.history)
    yield from (Panel(wide=wide), Chart(title, paid, "Chance (%)", traces, source=source))


def changed(changes: pd.DataFrame, prices: Mapping[str, str], like: float = 0) -> Iterator[Block]:
    """Set figures beside their earlier selves: any sums of money, and the ``prices`` named."""
    names, rows = {**prices, **_SUMS}, []
    known = changes.dropna(subset=["previous", "now"])
    for item, *pair in known[["item", "previous", "now"]].to_numpy():
        if names.get(item):
            figures = (wording.amount(n) if item in _SUMS else wording.price(n, like) for n in pair)
            rows.append((names[item], *figures))
    if rows:
        since = day(known["previous_cutoff"].iloc[0], year=False)
        yield Panel()
        yield Table(
            f"What changed since {since}", pd.DataFrame(rows, columns=["Figure", "Was", "Now"])
        )


def _title(outlook: "Outlook") -> str:
    assert outlook.bill
    table = outlook.bill.table
    total = _sum(table["centre"].iloc[-1], outlook)
    return f"The {'hedged' if len(table) > 1 else 'fuel'} bill centres on {total}"


def _against_budget(outlook: "Outlook") -> str:
    found = outlook.bill
    assert found
    if found.budget is None:
        return ""
    budget = _sum(found.budget * found.volume, outlook)
    chance = wording.chance(found.table["over-budget"].iloc[-1])
    return f"The chance of passing the budget of {budget} is {chance}."


def _sum(amount: float, outlook: "Outlook") -> str:
    write, money = _scale(outlook)
    return f"{write(amount)} {money}".rstrip()


def _scale(outlook: "Outlook") -> tuple[Callable[[float], str], str]:
    """Give a way to write a bill's sums, and their unit. Millions claim no false precision."""
    assert outlook.bill
    size = abs(outlook.bill.table["centre"].iloc[0])
    if size < 1000:
        return lambda amount: wording.price(amount, size), outlook.currency
    if size < 10 * _MILLION:
        return lambda amount: f"{amount:z,.0f}", outlook.currency
    return lambda amount: f"{amount / _MILLION:z,.2f}", f"million {outlook.currency}".rstrip()


def _a_unit(price: float, outlook: "Outlook") -> str:
    return f"{wording.price(price)} {bills.unit_price(outlook)}".rstrip()
