"""What models found, in the user's terms."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from crudecast.forecasters import findings
from crudecast.market.history import History
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import wording

_SELECTED = "What dmkl selected for the next step"
_LAG = "Those weights come from the time that this price takes to follow its drivers."
_BASES = {
    "averaged-walk": "that of an averaged random walk, whose last move carries on by a quarter",
    "past-mean": "a return toward the series' mean",
    "last-close": "the period's last close",
}
_BARS = {
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
}


def pending(found: Sequence[object], history: History, drivers: str = "") -> str:
    """Word what has yet to reach the price; nothing if its model has lost its weight."""
    dropped = {
        record.member
        for each in found
        if isinstance(each, findings.Members)
        for record in each.records
        if not record.weight
    }
    for each in found:
        if isinstance(each, findings.Pending) and each.model not in dropped:
            moves, last = (
                f"past moves in {drivers or ' and '.join(each.drivers)}",
                history.close[-1],
            )
            size = wording.price(abs(each.change), last)
            if size == wording.price(0, last):
                return f"The price has caught up with {moves}."
            amount = f"{'rise' if each.change > 0 else 'fall'} of {size} {history.unit}".rstrip()
            within = counted(each.bars, _BARS[history.calendar.frequency])
            return (
                f"Of {moves}, a {amount} has yet to reach this price, and is due within {within}."
            )
    return ""


def summary(finding: object, history: History, trailing: bool = False) -> Iterator[Block]:
    """Give what is worth a few lines under a forecast; its price may be ``trailing`` a cost."""
    match finding:
        case findings.Members(records, earned, base, resting):
            frame = pd.DataFrame(
                records, columns=["member", "weight", "cutoffs", "RMSE over no-change"]
            )
            formats = {"weight": ".0%", "RMSE over no-change": ".3f"}
            yield Table("Members, one step ahead", frame, formats)
            for name, reason in resting.items():
                yield Text(f"{name} is resting, since {reason}.")
            if history.estimated[-1]:
                yield Text("The last price is an estimate that already holds the drivers' moves.")
            elif not earned and base in _BASES:
                yield Text(f"No member has earned a weight, so the forecast is {_BASES[base]}.")
            elif not earned:
                yield Text("No member has earned a weight, so no move is forecast.")
            elif trailing:
                yield Text(_LAG)
            elif history.drivers or "high" in history.columns:
                yield Text(wording.NO_SIGNAL)
        case findings.Tuning(model, losses, cutoffs):
            frame = pd.DataFrame(losses.items(), columns=["setting", "loss over the best's"])
            frame.iloc[:, 1] /= min(losses.values()) or 1
            title = f"{model}'s last tuning, on {counted(cutoffs, 'cutoff')}"
            yield Table(title, frame, {frame.columns[1]: ".3f"})
        case findings.BlendWeights(weights):
            frame = pd.DataFrame(weights, columns=["member", "weight"])
            yield Table("The blend's weights", frame, {"weight": ".1%"})
        case findings.Selection(terms, penalty, certified, gap):
            proof = "certified optimal" if certified else "not certified"
            about = f"lambda {penalty:.0e}, {proof}, duality gap {gap:.0e}"
            if not terms:
                yield Text(f"dmkl selected no input for the next step ({about}).")
                return
            frame = pd.DataFrame(terms.items(), columns=["input or interaction", "weight"])
            yield Table(_SELECTED, frame, {"weight": ".3f"})
            yield Text(
                f"A weight is the term's size as a share of the target's deviation ({about})."
            )
            if history.drivers and not trailing:
                yield Text(wording.NO_SIGNAL)
        case findings.VolatilityReading(relative, next_move, inputs, events):
            due = "".join(
                f" The next close takes in a scheduled {kind} event, whose moves have been"
                f" {effect:.2f} times the usual."
                for kind, effect in events.items()
            )
            yield Text(
                f"Volatility is {relative:.2f} times normal: expect the next move to be about"
                f" {wording.price(next_move, history.close[-1])} either way, judging by"
                f" {', '.join(inputs)}.{due}"
            )


def workings(found: Iterable[object], unit: str) -> Iterator[Block]:
    """Draw the searches and decompositions behind a model, each method's once."""
    methods = set()
    for finding in found:
        match finding:
            case findings.ParetoFront(costs, chosen):
                front = pd.Series(costs[:, 1], costs[:, 0])
                points = {"front": front.sort_index(), "chosen": front.iloc[[chosen]]}
                axes = ("Mean absolute error (typical moves)", "Deviation of absolute errors")
                yield Chart(
                    "MOSMA's front", *axes, [Trace(*each, "dots") for each in points.items()]
                )
            case findings.Selection(terms) if terms:
                bars = Trace("weight", pd.Series(terms).head(12), "bars")
                yield Chart(_SELECTED, "Term", "Share of the deviation", [bars])
            case findings.Components(method, dates) if method not in methods:
                methods.add(method)
                title = f"{method.upper()} of the last {len(dates)} prices{tuning(finding)}"
                yield from component_charts(title, finding, unit)


def component_charts(title: str, found: findings.Components, unit: str) -> Iterator[Chart]:
    """Draw components one above the other, and RIME's convergence where it ran."""
    traces = [Trace(name, pd.Series(values, found.dates)) for name, values in found.parts.items()]
    yield Chart(title, "Date", unit or "Price", traces, panels=True)
    if found.convergence:
        trace = Trace("best so far", pd.Series(found.convergence))
        yield Chart("RIME's convergence", "Iteration", "Sample entropy", [trace])


def tuning(found: findings.Components) -> str:
    """Word, to follow a title, the settings that RIME chose; or nothing where it did not run."""
    if not found.convergence:
        return ""
    edge = ", at the edge of the range searched" if found.at_bound else ""
    return (
        f" (RIME chose K = {found.settings['modes']} and alpha = {found.settings['alpha']:g}{edge})"
    )
