"""The fuel bill in words and tables: today's, its stresses, and a policy's record."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.bill import BILLS, Bill
from crudecast.book.bill_stress import Stress
from crudecast.book.hedges import Swap
from crudecast.errors import flag
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import wording

if TYPE_CHECKING:
    from crudecast.api.outlook import Outlook, OutlookBacktest

_PRINTED_LINES = 30
_CASES = {"scenario": "If {} is reached", "replay": "If {} comes again"}


def unit_price(result: "Outlook | OutlookBacktest") -> str:
    """Name the unit of a price in the bill's money."""
    measure = result.history.unit.partition("/")[2]
    return f"{result.currency}/{measure}" if result.currency and measure else result.currency


def words(result: "Outlook") -> str:
    """Say what the fuel will cost."""
    bill = result.bill
    assert bill

    def money(amount: float) -> str:
        return wording.money_in(amount, result.currency)

    def outcome(row: pd.Series, how: str = "") -> str:
        low, high = row.filter(regex="^(lo|hi)-").iloc[:2]
        if low == high:
            return f"is fixed at {money(row['centre'])}{how}"
        band = (
            f"{row.index[2].removeprefix('lo-')}% likely to be from {money(low)} to {money(high)}"
        )
        return f"centres on {money(row['centre'])}{how}, and is {band}"

    months, totals = bill.months["month"], [row for _, row in bill.table.iterrows()]
    span = " to ".join(dict.fromkeys([months.iloc[0], months.iloc[-2]]))
    bought = wording.quantity(float(f"{bill.volume:.7g}"), result.history)
    said = [f"The bill for {bought} in {span} {outcome(totals[0])}."]
    if len(totals) > 1:
        said.append(f"It {outcome(totals[1], f' with {_hedge_words(bill)}')}.")
        if (owed := bill.cover["owed-99"].iloc[-1]) > 0:
            said.append(f"Once in a hundred times you would owe over {money(owed)} on the hedges.")
    if bill.budget is not None:
        chances = " unhedged, and ".join(map(wording.chance, bill.table["over-budget"]))
        said.append(
            f"The chance that it exceeds the budget of {money(bill.budget * bill.volume)} is"
            f" {chances}{' hedged' if len(totals) > 1 else ''}."
        )
    for name, stress in result.stresses.items():
        total = stress.months.iloc[-1]
        hedged = f" unhedged, and {money(total['hedged'])} hedged" if len(totals) > 1 else ""
        said.append(
            f"{_CASES[name].format(stress.asked)}, it is {money(total['unhedged'])}{hedged}."
        )
    return " ".join(said)


def blocks(result: "Outlook") -> Iterator[Block]:
    """List the bill's tables."""
    bill, currency = result.bill, result.currency
    assert bill
    totals = bill.table.set_index("bill").drop(columns="over-budget", errors="ignore").T
    units = (totals / bill.volume).add_suffix(", a unit")
    formats = dict.fromkeys(units.columns, wording.price_format(result.history))
    title = wording.titled(f"The bill for a volume of {bill.volume:,.10g}", currency)
    yield Table(title, totals.join(units).reset_index(names="figure"), formats)
    hedged = len(bill.hedges) > 0
    bands = [f"-{band}" for band in bill.table.columns[2:4]]
    shown = [name + band for name in bill.table["bill"] for band in ("", *bands)]
    yield Table(wording.titled("By month", currency), bill.months[["month", "volume", *shown]])
    shares = {name: ".1%" for name in bill.cover if name.endswith(("cover", "budget"))}
    if hedged:
        yield Table(
            wording.titled("The hedges", currency), bill.cover.drop(columns="volume"), shares
        )
        yield Text(_gain_words(bill, currency))
        yield Table("The hedges, line by line", bill.hedges, page_only=True)
    elif bill.budget is not None:
        title = f"The chance of paying over {bill.budget:,.10g} a unit"
        yield Table(title, bill.cover.filter(regex="month|budget"), shares)
    if len(result.tables.get("ratios", ())) > 1:
        yield Table("The best hedge in each index", result.tables["ratios"], {"removes": ".0%"})
        yield Text(
            "ratio is the share of the later months' volumes, barrel for barrel, whose swap leaves"
            " the bill's least variance, and removes is the share of variance that it takes away."
        )
        title = wording.titled("The bill with such swaps alone", currency)
        yield Table(title, result.tables["levels"], {"cover": ".0%"})
    for name, stress in result.stresses.items():
        yield from _stress_blocks(_CASES[name].format(stress.asked), stress, currency)


def record_words(result: "OutlookBacktest") -> str:
    """Say what a policy paid, and how its bands held."""
    record, policy = result.tables["record"], _swap_words(result.policy)
    if record.empty:
        return f"With {policy}, no bill is wholly paid yet: give an earlier {flag('start')}."
    plain, hedged = (record.set_index("bill").loc[name] for name in BILLS)
    band, like = record.filter(like="in-").columns[0], plain["paid"]
    paid, usual, miss, usual_miss = (
        wording.price(row[name], like) for name in ("paid", "miss") for row in (hedged, plain)
    )
    return (
        f"With {policy}, over {counted(int(hedged['n']), 'past bill')}, fuel cost"
        f" {f'{paid} {unit_price(result)}'.rstrip()} on average, against {usual} unhedged. It"
        f" typically missed its forecast by {miss}, against {usual_miss}. The"
        f" {band.removeprefix('in-')}% band held {hedged[band]:.0%} of the hedged bills, and"
        f" {plain[band]:.0%} of the unhedged."
    )


def record_blocks(result: "OutlookBacktest") -> Iterator[Block]:
    """List a policy's record."""
    record, bills, unit = result.tables["record"], result.tables["bill"], unit_price(result)
    if record.empty:
        return
    totals = bills[bills["month"] == "total"].set_index("cutoff")
    traces = [Trace(name, (totals[f"paid-{name}"] / totals["volume"]).dropna()) for name in BILLS]
    plain, hedged = (record.set_index("bill")["paid"][name] for name in BILLS)
    gap = f"{wording.price(abs(hedged - plain), plain)} {unit}".rstrip()
    title = f"Hedged, fuel cost {gap} {'less' if hedged < plain else 'more'} on average"
    axes = "Date of the hedge", wording.titled("Price paid", unit)
    yield Chart(title, *axes, traces, source=wording.source(result.history))
    formats = dict.fromkeys(record.filter(like="in-"), ".1%")
    yield Table(wording.titled("The policy's bills", unit), record, formats)
    yield Text(
        "Each bill is for the months after one cutoff, swapped at that day's curve. miss is the"
        " root mean square of what was paid less the median, and worst its largest. Bills overlap,"
        " so they hold much less evidence than n suggests."
    )


def _swap_words(swaps: Sequence[Swap]) -> str:
    def level(swap: Swap) -> str:
        if swap.price is not None:
            return f"{swap.price:,.10g}"
        return f"{swap.index}'s curve" if swap.index else "the curve"

    return " and ".join(f"{100 * swap.fraction:g}% hedged at {level(swap)}" for swap in swaps)


def _hedge_words(bill: Bill) -> str:
    """Name a bill's hedges."""
    filed = len(set(bill.hedges["line"]) - set(map(str, bill.swaps)))
    parts = [f"your {counted(filed, 'hedge')}" if filed else "", _swap_words(bill.swaps)]
    return " and ".join(filter(None, parts))


def _gain_words(bill: Bill, currency: str) -> str:
    said = (
        "cover is the share of the volume under swaps and calls. gain is what the hedges pay on"
        " average, less premiums, and owed-99 the payment on them that is passed once in a hundred"
        " times."
    )
    if abs(bill.off_curve) <= 1e-6 * abs(bill.table["centre"].iloc[0]):
        return said
    side, shown = ("above", "gain") if bill.off_curve > 0 else ("below", "loss")
    return (
        f"{said} A swap struck at the curve is a fair bet, but here the swaps show a {shown} of"
        f" {wording.money_in(abs(bill.off_curve), currency)} only because the outlook stands {side}"
        " their curves. That is this model's view, and no reason to trade."
    )


def _stress_blocks(case: str, stress: Stress, currency: str) -> Iterator[Block]:
    yield Table(wording.titled(f"{case}: the bill", currency), stress.months)
    if len(stress.lines):
        lines = stress.lines.drop(columns="premium")
        yield Table(f"{case}: each hedge", lines, page_only=len(lines) > _PRINTED_LINES)
