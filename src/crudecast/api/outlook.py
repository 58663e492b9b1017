"""``outlook``: monthly average prices, and the bill for buying at them."""

import numpy as np
import pandas as pd

from crudecast.api.comparing import Comparing
from crudecast.api.cutoffs import between, today
from crudecast.api.options import MOST_MONTHS
from crudecast.api.requests import OutlookRequest
from crudecast.api.result import Result, WordedScoreboard
from crudecast.api.run import Run
from crudecast.api.scenarios import density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.arrays import Ints
from crudecast.book.averages import Averages
from crudecast.book.bill import Bill, check_unit
from crudecast.engine import Model, Quantiles
from crudecast.errors import InputError, flag
from crudecast.evaluation.outlooks import RIVALS, outlook_scores, outlook_table
from crudecast.evaluation.rivals import Rival, comparison
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.feeds.volumes import read_volumes
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Months
from crudecast.market.curve import Curve, curve_notes
from crudecast.market.history import CURVE, History
from crudecast.market.months import days_through, month_ends, settled_averages
from crudecast.views.outlook import OutlookBacktestView, OutlookView


class Outlook(Result):
    """Average prices by month, and what some volumes will cost.

    Attributes:
        settled: The averages of the months that are over.
        periods: The centre and bands of each whole calendar quarter and year.
        curve: The futures that the centre follows, if any.
        bill: The cost of the volumes, if any were given.
        rival: The column and the issue of the forecast given as ``compare``.
    """

    view = OutlookView

    history: History
    model: str
    settled: pd.Series
    periods: pd.DataFrame
    curve: Curve | None
    bill: Bill | None
    rival: Rival | None


class OutlookBacktest(Result):
    """What the outlook would have been at each month's end or issue, and how it scored.

    Attributes:
        scoreboard: Scores, tests and verdicts, with a month as the step.
        against_close: The same for the model and the last close alone.
        scores: By months ahead: squared errors over the last close's, a p-value and the coverage.
        rival: The column of the forecast given as ``compare``.
        comparison: Our squared error over theirs, by months ahead and pooled, with p-values.
    """

    view = OutlookBacktestView

    history: History
    model: str
    scoreboard: WordedScoreboard
    against_close: Scoreboard
    scores: pd.DataFrame
    rival: Rival | None
    comparison: pd.DataFrame | None


def run_outlook(run: Run[OutlookRequest]) -> Outlook | OutlookBacktest:
    """Forecast monthly average prices, and the cost of monthly volumes, by Monte Carlo simulation.

    Example:
        >>> crudecast.outlook("sample", months=2).to_frame()["ds"].dt.month.tolist()
        [1, 2, 3]
    """
    request, (name, bands) = run.request, density_model(run.request)
    name = f"{name}-paths" if name in RIVALS else name
    history = run.only(run.histories)
    if history.calendar.frequency not in ("daily", "weekly", "monthly"):
        raise InputError(
            f"{history.name} has {history.calendar.frequency} prices, and outlook averages daily,"
            " weekly or monthly ones. Give the series at one of those."
        )
    return (_today if request.live else _evaluate)(run, history, name, bands)


def _today(run: Run[OutlookRequest], history: History, name: str, bands: Model) -> Outlook:
    request, current = run.request, pd.Period(history.dates[-1], "M")
    settled, swaps = settled_averages(history), request.hedge or ()
    if request.budget is not None:
        check_unit(flag("budget"), request.budget, history)
    for swap in swaps:
        check_unit(flag("hedge"), swap.price, history)
    volumes = None if request.volumes is None else _volumes(run, history, current, settled)
    months = max(request.months, 0 if volumes is None else (volumes.index[-1] - current).n)
    other = None if request.compare is None else Comparing(run, history, name, months)
    model = paths_model(request, bands, history, Months(months))
    run.note(history, curve_notes(history, days_through(history, months)))
    if not Curve.of(history):
        run.look_ahead(history, model.periods.length(history))
    if history.estimated.any():
        run.notes.append("Monthly averages take the estimated days as fixed, like published ones.")

    [record] = run.walk({}, BANDED_STEPS, today, level=request.level[-1], drawn={name: model})
    ahead = record.latest(model)
    first = min(
        current.asfreq("Y").asfreq("M", "start"), current if volumes is None else volumes.index[0]
    )
    averages = Averages.of(settled[first:], current, ahead)
    weights = averages.period_weights(current)
    periods = averages.totals(weights).quantiles().bands(request.level)
    frame = outlook_table(history, name, ahead.quantiles(), request.level, settled)
    return run.result(
        Outlook,
        "Outlook for {}",
        frame=other.beside(frame) if other else frame,
        rival=other.rival if other else None,
        history=history,
        model=name,
        settled=settled,
        periods=pd.DataFrame({"period": weights.columns, **periods}),
        curve=Curve.of(history),
        bill=None
        if volumes is None
        else Bill.of(averages, volumes, request.budget, swaps, request.level),
    )


def _evaluate(
    run: Run[OutlookRequest], history: History, name: str, bands: Model
) -> OutlookBacktest:
    request, ends = run.request, month_ends(history)
    other = None if request.compare is None else Comparing(run, history, name, request.months)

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
        return rows

    model = paths_model(request, bands, history, Months(request.months))
    [record] = run.walk({name: model}, BANDED_STEPS, cutoffs, level=request.level[-1])
    settled = settled_averages(history)
    tables = []
    for row, found in zip(record.cutoffs, record.rows(model), strict=True):
        seen = history.rows(0, row + 1)
        table = outlook_table(seen, name, Quantiles(found), request.level, settled)
        # At its last close a month is over, so it is no forecast.
        tables.append(table[1:] if row in ends else table)
    if history.group(CURVE) and (flat := sum("curve" not in table for table in tables)):
        run.notes.append(f"The curve is missing at {flat} of {len(tables)} cutoffs.")
    frame = pd.concat(tables, ignore_index=True)
    frame, rival = (other.shared(frame), other.rival) if other else (frame, None)
    others = [*RIVALS[1:], *([rival.name] if rival else [])]
    return run.result(
        OutlookBacktest,
        "Outlook record of {}",
        frame=frame,
        history=history,
        model=name,
        scoreboard=WordedScoreboard(frame),
        against_close=Scoreboard(frame.drop(columns=others, errors="ignore")),
        scores=outlook_scores(frame, name),
        rival=rival,
        comparison=comparison(frame, name, rival.name) if rival else None,
    )


def _volumes(
    run: Run[OutlookRequest], history: History, current: pd.Period, settled: pd.Series
) -> pd.Series:
    """Read the volumes, refusing a month that has no price."""
    volumes = read_volumes(run.request.volumes, run.request, history)
    run.notes += [f"Volumes: {note}" for note in volumes.attrs["notes"]]
    if volumes.index[-1] > current + MOST_MONTHS or volumes.index[-1] < current:
        raise InputError(
            f"{flag('volumes')} ends in {volumes.index[-1]}, and the outlook for {history.name}"
            f" runs from {current} to {current + MOST_MONTHS} at most. End the volumes within that."
        )
    past = volumes.index[volumes.index < current]
    for month in past.difference(settled.index):
        raise InputError(
            f"{flag('volumes')} has {month}, for which {history.name} lacks prices. Give longer"
            " prices, or the volumes of later months alone."
        )
    if len(past):
        run.notes.append(f"Volumes before {current} are priced at their months' actual averages.")
    return volumes


outlook = verb(OutlookRequest, run_outlook)
