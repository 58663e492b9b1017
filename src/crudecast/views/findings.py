"""What a fitted model found, in the user's terms."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.engine.model import Model, State
from crudecast.engine.record import Record
from crudecast.engine.schedule import blocks as blocks_of
from crudecast.features.returns import Returns
from crudecast.features.volatility import expected_moves
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.point import panel
from crudecast.forecasters.point.auto import Auto
from crudecast.forecasters.point.decompositions import Decomposition, Whole
from crudecast.forecasters.point.dmkl import Dmkl, fits_of, sits_out
from crudecast.forecasters.point.lagged import TARGET
from crudecast.forecasters.point.member import Member
from crudecast.forecasters.point.stacks import Blend, Combination
from crudecast.market.events import NEXT
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.scores.undefined import ratio
from crudecast.views import wording

SELECTED = "What dmkl selected for the next step"
_NORMAL_ROWS = 2500


@singledispatch
def findings(model: Model, record: Record) -> list[Block]:
    """What is worth a few lines under a forecast."""
    return []


@findings.register
def _(model: Bands, record: Record) -> list[Block]:
    failed = record.states[model.centre].facts.get("failed")
    blocks = [] if failed else findings(model.centre, record)
    if isinstance(model.centre, Auto) and "table" in record.states[model].arrays:
        blocks.append(Text(_volatility(record.states[model], _view(model, record))))
    return blocks


@findings.register
def _(model: Auto, record: Record) -> list[Block]:
    history, job = _view(model, record), record.job
    weights = model.weights(history, job)
    naive = history.outcomes(1)[:, 0]
    missed = naive[:, None] - panel.member_changes(history)[:, :, 0]
    rows = []
    for member, weight, errors in zip(model.members, weights, missed.T, strict=True):
        if not sits_out(member, history):
            known = np.flatnonzero(np.isfinite(errors))[-model.record :]
            u2 = ratio((errors[known] ** 2).sum(), (naive[known] ** 2).sum()) ** 0.5
            rows.append((member.name, weight[0], len(known), u2))
    frame = pd.DataFrame(rows, columns=["member", "weight", "cutoffs", "RMSE over no-change"])
    formats = {"weight": ".0%", "RMSE over no-change": ".3f"}
    blocks: list[Block] = [Table("Members, one step ahead", frame, formats)]
    if history.estimated[-1]:
        blocks.append(Text("The last price is an estimate that already holds the drivers' moves."))
    elif not weights.any():
        blocks.append(Text("No member has earned a weight, so the centre is no-change."))
    elif history.drivers or "high" in history.columns:
        blocks.append(Text(wording.NO_SIGNAL))
    return blocks


@findings.register
def _(model: Dmkl, record: Record) -> list[Block]:
    state = record.states[model]
    if not state.facts["inputs"]:
        return []
    names = [name.replace(TARGET, record.history.name, 1) for name in state.facts["inputs"]]
    fit = fits_of(state)[0]
    terms = [(" x ".join(names[i] for i in node), size) for node, size in fit.selected().items()]
    proof = "certified optimal" if fit.certified else "not certified"
    about = f"lambda {fit.penalty:.0e}, {proof}, duality gap {fit.gap:.0e}"
    if not terms:
        return [Text(f"dmkl selected no input for the next step ({about}).")]
    frame = pd.DataFrame(terms, columns=["input or interaction", "weight"])
    meaning = f"A weight is the term's size as a share of the target's deviation ({about})."
    blocks: list[Block] = [Table(SELECTED, frame, {"weight": ".3f"}), Text(meaning)]
    return blocks + [Text(wording.NO_SIGNAL)] * bool(record.history.drivers)


@findings.register
def _(model: Blend, record: Record) -> list[Block]:
    weights = record.states[model].arrays["weights"]
    frame = pd.DataFrame({"member": [each.name for each in model.members], "weight": weights})
    return [Table("The blend's weights", frame, {"weight": ".1%"})]


def workings(model: Model, record: Record) -> list[Block]:
    """Charts of the searches and decompositions behind a model's newest fit."""
    history = record.history.rows(0, record.cutoffs.stop)
    blocks: list[Block] = []
    shown = set()
    for part in _with_members(model):
        state = record.states.get(part)
        if state is None or state.facts.get("failed"):
            continue
        if "front" in state.facts:
            blocks.append(_front(state))
        if isinstance(part, Dmkl):
            blocks += [_bars(b) for b in findings(part, record) if isinstance(b, Table)]
        if isinstance(part, Member) and not isinstance(part.decomposition, Whole):
            if part.decomposition not in shown:
                blocks += _decomposition(part.decomposition, state, history)
            shown.add(part.decomposition)
    return blocks


def component_chart(title: str, dates: np.ndarray, parts: dict[str, Floats], unit: str) -> Chart:
    """Draw components one above the other."""
    traces = [Trace(name, pd.Series(values, dates)) for name, values in parts.items()]
    return Chart(title, "Date", unit or "Price", traces, panels=True)


def rime_chart(state: State) -> list[Block]:
    """Draw RIME's convergence, where it ran."""
    if "rime" not in state.facts:
        return []
    trace = Trace("best so far", pd.Series(state.facts["rime"]))
    return [Chart("RIME's convergence", "Iteration", "Sample entropy", [trace])]


def vmd_choice(state: State) -> str:
    """Word the settings that RIME chose, or nothing where it did not run."""
    if "rime" not in state.facts:
        return ""
    chosen = state.facts["settings"]
    edge = ", at the edge of the range searched" if state.facts["at_bound"] else ""
    return f"RIME chose K = {chosen['modes']} and alpha = {chosen['alpha']:g}{edge}"


def _view(model: Model, record: Record) -> History:
    """What a model saw at the last cutoff."""
    last, ready = record.cutoffs[-1], model.reach(record.job).minimum - 1
    return record.view(model, blocks_of(record.history, model.refit, ready, last, last)[0])


def _volatility(state: State, history: History) -> str:
    moves = expected_moves(state, history)[:, 0]
    relative = moves / Returns.of(history).base
    used = ["closes", *["high-low ranges"] * ("high" in history.columns), *state.facts["drivers"]]
    due = [
        f" The next close takes in a scheduled {kind} event, whose moves have been {effect:.2f}"
        " times the usual."
        for kind, effect in state.facts["events"].items()
        if history[NEXT + kind][-1] == 1
    ]
    return (
        f"Volatility is {relative[-1] / np.median(relative[-_NORMAL_ROWS:]):.2f} times normal:"
        f" expect the next move to be about {wording.price(moves[-1], history.close[-1])} either"
        f" way, judging by {', '.join(used)}.{''.join(due)}"
    )


def _bars(terms: Table) -> Chart:
    weights = terms.frame.set_index(terms.frame.columns[0])["weight"].head(12)
    return Chart(terms.title, "Term", "Share of the deviation", [Trace("weight", weights, "bars")])


def _with_members(model: Model) -> Iterator[Model]:
    yield model
    if isinstance(model, Combination):
        for member in model.members:
            yield from _with_members(member)


def _decomposition(decomposition: Decomposition, state: State, history: History) -> list[Block]:
    window = history.tail(decomposition.window)
    parts = decomposition.tuned(state).components(window.held)
    title = f"{decomposition.name.upper()} of the last {len(window)} prices"
    title += f" ({choice})" if (choice := vmd_choice(state)) else ""
    named = decomposition.named(parts)
    return [component_chart(title, window.dates, named, history.unit), *rime_chart(state)]


def _front(state: State) -> Chart:
    costs = np.array(state.facts["front"])
    front = pd.Series(costs[:, 1], costs[:, 0])
    chosen = front.iloc[[state.facts["chosen"]]]
    traces = [Trace("front", front.sort_index(), "dots"), Trace("chosen", chosen, "dots")]
    axes = ("Mean absolute error (typical moves)", "Deviation of absolute errors")
    return Chart("MOSMA's front", *axes, traces)
