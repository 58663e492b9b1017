"""``outlook``: monthly average prices, and the bill for buying at them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.billing import Billing
from crudecast.api.buying import Buying
from crudecast.api.comparing import Comparing
from crudecast.api.cutoffs import between, today
from crudecast.api.policies import Replaying
from crudecast.api.requests import OutlookRequest
from crudecast.api.result import Result, WordedScoreboard
from crudecast.api.run import Run
from crudecast.api.scenarios import density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.arrays import Ints
from crudecast.book.averages import Averages
from crudecast.book.bill import Bill
from crudecast.book.bill_stress import Stress
from crudecast.book.hedges import Swap
from crudecast.engine import Model, Quantiles
from crudecast.errors import InputError, flag
from crudecast.evaluation.outlooks import RIVALS, outlook_scores, outlook_table
from crudecast.evaluation.rivals import Rival, comparison
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.feeds.hedges import HedgeFile, read_hedges
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Months
from crudecast.market.curve import Curve, curve_notes
from crudecast.market.history import CURVE, History
from crudecast.market.months import days_through, month_ends, settled_averages
from crudecast.notes import About, Note
from crudecast.views.outlook import OutlookBacktestView, OutlookView


class Outlook(Result):
    """Average prices by month, and what some volumes will cost.

    Attributes:
        settled: The averages of the months that are over.
        periods: The centre and bands of each whole calendar quarter and year.
        curve: The futures that the centre follows, if any.
        bill: The cost of the volumes, if any were given.
        currency: That of the bill, or empty if it is unknown.
        indexes: The markets whose prices the bill or its hedge ratios use.
        stresses: The bill under the ``scenario`` and the ``replay``, where those were asked for.
        rival: The column and the issue of the forecast given as ``compare``.
    """

    view = OutlookView

    history: History
    model: str
    settled: pd.Series
    periods: pd.DataFrame
    curve: Curve | None
    bill: Bill | None
    currency: str
    indexes: tuple[str, ...]
    stresses: Mapping[str, Stress]
    rival: Rival | None


class OutlookBacktest(Result):
    """What the outlook would have been at each month's end or issue, and how it scored.

    Attributes:
        scoreboard: Scores, tests and verdicts, with a month as the step.
        against_close: The same for the model and the last close alone.
        scores: By months ahead: squared errors over the last close's, a p-value and the coverage.
        rival: The column of the forecast given as ``compare``.
        comparison: Our squared error over theirs, by months ahead and pooled, with p-values.
        policy: The swaps that were replayed, whose bills are the tables ``bill`` and ``record``.
        currency: That of those bills.
    """

    view = OutlookBacktestView

    history: History
    model: str
    scoreboard: WordedScoreboard
    against_close: Scoreboard
    scores: pd.DataFrame
    rival: Rival | None
    comparison: pd.DataFrame | None
    policy: tuple[Swap, ...]
    currency: str


def run_outlook(run: Run[OutlookRequest]) -> Outlook | OutlookBacktest:
    """Forecast monthly average prices, and the cost of monthly volumes, by Monte Carlo simulation.

    Example:
        >>> crudecast.outlook("sample", months=2).to_frame()["ds"].dt.month.tolist()
        [1, 2, 3]
    """
    density_model(run.request)  # An unknown model is refused before anything is read.
    return outlook_of(run, *read_with_hedges(run))


def read_with_hedges(run: Run[Any]) -> tuple[History, HedgeFile | None]:
    """Read the hedges first, since a curve that they settle on need not be the series' own."""
    request = run.request
    file = None if request.hedges is None else read_hedges(request.hedges, request)
    indexes = {swap.index for swap in request.policy} | set(file.rows["index"] if file else ())
    return run.only(run.load(lone=not indexes & (request.curve or {}).keys() - {""})), file


def outlook_of(
    run: Run[OutlookRequest], history: History, file: HedgeFile | None
) -> Outlook | OutlookBacktest:
    """Answer for a series and hedges that have been read."""
    request, (name, bands) = run.request, density_model(run.request)
    name = f"{name}-paths" if name in RIVALS else name
    if history.calendar.frequency not in ("daily", "weekly", "monthly"):
        raise InputError(
            f"{history.name} has {history.calendar.frequency} prices, and outlook averages daily,"
            " weekly or monthly ones. Give the series at one of those."
        )
    if request.live:
        return _today(run, history, name, bands, file)
    return _evaluate(run, history, name, bands)


def _today(
    run: Run[OutlookRequest], history: History, name: str, bands: Model, file: HedgeFile | None
) -> Outlook:
    request, current = run.request, pd.Period(history.dates[-1], "M")
    settled, buys = settled_averages(history), request.volumes is not None or request.policy
    billing = Billing(Buying(run, history), file) if buys else None
    months = billing.months if billing else request.months
    other = None if request.compare is None else Comparing(run, history, name, months)
    model = paths_model(request, bands, history, Months(months))
    run.note(history, curve_notes(history, days_through(history, months)))
    if not Curve.of(history):
        run.look_ahead(history, model.periods.length(history))
    if history.estimated.any():
        words = "Monthly averages take the estimated days as fixed, like published ones."
        run.notes.append(Note.for_all(words, About.OUTLOOK))

    if billing:
        ahead, bill, stresses, tables = billing.answer(name, bands)
    else:
        [record] = run.walk({}, BANDED_STEPS, today, [history], request.level[-1], {name: model})
        ahead, bill, stresses, tables = record.latest(model), None, {}, {}
    averages = Averages.of(settled[current.asfreq("Y").asfreq("M", "start") :], current, ahead)
    weights = averages.period_weights(current)
    totals = averages.totals(weights).quantiles().bands(request.level)
    periods = pd.DataFrame({"period": weights.columns, **totals})
    frame = outlook_table(history, name, ahead.quantiles(), request.level, settled)
    frame = other.beside(frame) if other else frame
    return run.result(
        Outlook,
        "Outlook for {}",
        frame=frame,
        tables={"months": frame, "periods": periods, **tables},
        rival=other.rival if other else None,
        history=history,
        model=name,
        settled=settled,
        periods=periods,
        curve=Curve.of(history),
        bill=bill,
        currency=billing.buying.currency if billing else "",
        indexes=tuple(filter(None, billing.buying.indexes)) if billing else (),
        stresses=stresses,
    )


def _evaluate(
    run: Run[OutlookRequest], history: History, name: str, bands: Model
) -> OutlookBacktest:
    request, ends = run.request, month_ends(history)
    other = None if request.compare is None else Comparing(run, history, name, request.months)
    policy = Replaying(Buying(run, history)) if request.policy else None

    def cutoffs(history: History, ready: int) -> Ints:
        within = between(request)(history, ready)
        rows = other.cutoffs(ready) if other else np.intersect1d(ends, within)
        if not len(rows):
            raise InputError(
                f"No month's last trading day falls from {flag('start')} to {flag('end')}, and"
                " outlook is evaluated from those. Start earlier or end later."
            )
        # Reading the curve refuses one in other units, which should not wait for the walk.
        if Curve.of(history.rows(0, rows[-1] + 1)) and history.calendar.market is None:
            run.notes.append(
                f"Without {flag('market')}, m1 is taken to expire as each cutoff's month ends."
            )
        return policy.cutoffs(rows) if policy else rows

    model = paths_model(request, bands, history, Months(request.months))
    model, walked = policy.model(bands) if policy else (model, history)
    [record] = run.walk({name: model}, BANDED_STEPS, cutoffs, [walked], request.level[-1])
    settled = settled_averages(history)
    tables = []
    for row, found in zip(record.cutoffs, record.rows(model), strict=True):
        seen, averages = history.rows(0, row + 1), Quantiles(found[: request.months + 1])
        table = outlook_table(seen, name, averages, request.level, settled)
        # At its last close a month is over, so it is no forecast.
        tables.append(table[1:] if row in ends else table)
    if history.group(CURVE) and (flat := sum("curve" not in table for table in tables)):
        run.notes.append(f"The curve is missing at {flat} of {len(tables)} cutoffs.")
    frame = pd.concat(tables, ignore_index=True)
    frame, rival = (other.shared(frame), other.rival) if other else (frame, None)
    others = [*RIVALS[1:], *([rival.name] if rival else [])]
    scores = outlook_scores(frame, name)
    compared = {"comparison": comparison(frame, name, rival.name)} if rival else {}
    bills = policy.tables(record, model) if policy else {}
    return run.result(
        OutlookBacktest,
        "Outlook record of {}",
        frame=frame,
        history=history,
        model=name,
        scoreboard=WordedScoreboard(frame),
        against_close=Scoreboard(frame.drop(columns=others, errors="ignore")),
        scores=scores,
        rival=rival,
        comparison=compared.get("comparison"),
        tables={"months": frame, "scores": scores, **compared, **bills},
        policy=request.policy,
        currency=policy.buying.currency if policy else "",
    )


outlook = verb(OutlookRequest, run_outlook)
