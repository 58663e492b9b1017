"""``events``: how large a move to expect after each kind of event."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import pandas as pd

from crudecast.api.cutoffs import between, recent
from crudecast.api.requests import EventsRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.errors import InputError, flag
from crudecast.evaluation.comparisons import Verdict, probability_verdicts
from crudecast.evaluation.events import ALL_DAYS, event_scores, event_table, past_events
from crudecast.features.indicators import missing_indicators
from crudecast.forecasters import registry
from crudecast.forecasters.events.buckets import Buckets
from crudecast.forecasters.events.moves import FREQUENCIES, VOLATILITY, Multinomial
from crudecast.market.history import History
from crudecast.views.events import EventsBacktestView, EventsView
from crudecast.views.view import View


class Events(Result):
    """Each kind's chances at the last cutoff, what they rest on, and the model's record.

    Attributes:
        models: Those asked for.
        walked: Every model's chances at every cutoff walked, with their outcomes.
        scores: Ranked probability scores beside the past frequencies', over all days and by kind.
        standings: The verdict over all days, by series and model.
        past: Each kind's cases, effect with its interval, and plain frequencies.
        coming: ``date, kind, status`` for the two weeks after the last cutoff.
        coverage: The date up to which each kind's calendar is complete, and its source.
    """

    view: ClassVar[type[View]] = EventsView

    histories: Sequence[History]
    models: Sequence[str]
    buckets: Buckets
    walked: pd.DataFrame
    scores: pd.DataFrame
    standings: Mapping[tuple, Verdict]
    past: pd.DataFrame
    coming: pd.DataFrame
    coverage: pd.DataFrame


class EventsBacktest(Events):
    """What each model would have said at each past cutoff, and how that scored."""

    view = EventsBacktestView


def run_events(run: Run[EventsRequest]) -> Events:
    """Give, for each kind of event, the chance that the next absolute move is in each bucket.

    The default is an event study of moves over the volatility expected, shrunk toward no effect.

    Example:
        >>> crudecast.events("sample", buckets="1%,5%").to_frame()["bucket"].tolist()[:3]
        ['0-1%', '1-5%', 'over 5%']
    """
    request, first = run.request, run.histories[0]
    # Later prices must not choose the edges of an earlier cutoff.
    seen = first if request.live else first.rows(0, between(request)(first, 0)[0] + 1)
    buckets = request.buckets or Buckets.suiting(seen)
    if not request.buckets and len({Buckets.suiting(each) for each in run.histories}) > 1:
        buckets = Buckets((5.0, 12.0, 20.0), percent=True)
    # One model measures the effects, and one is the benchmark.
    found = registry.of_family(
        "events", request.model, [VOLATILITY, FREQUENCIES], None, request.settings
    )
    models = {name: replace(model, buckets=buckets) for name, model in found.items()}
    shown = list(models)[: len(request.model)]
    for history in (each for each in run.histories if each.calendar.frequency != "daily"):
        raise InputError(
            f"{history.name} has {history.calendar.frequency} bars, and events are dated by the"
            " day, so no one bar holds their move. Give daily closes."
        )
    records = run.walk(models, 1, recent if request.live else between(request))
    lasts = [record.history.dates[record.cutoffs[-1]] for record in records]
    for history, last in zip(run.histories, lasts, strict=True):
        unknown = (
            f"{name}: calendar unknown after {kind.last}; any later events that {flag('events')}"
            " does not list count as ordinary days."
            for name, kind in run.events.kinds.items()
            if kind.last < last
        )
        run.note(history, unknown)
        if any(isinstance(each, Multinomial) for each in models.values()):
            run.note(history, missing_indicators(history))

    walked = pd.concat([event_table(record, models) for record in records], ignore_index=True)
    scores = event_scores(walked)
    return run.result(
        Events if request.live else EventsBacktest,
        "Moves of {} after events",
        frame=_table(walked[walked["model"].isin(shown)], request.live),
        histories=run.histories,
        models=shown,
        buckets=buckets,
        walked=walked,
        scores=scores,
        standings=probability_verdicts(scores[scores["days"] == ALL_DAYS], FREQUENCIES, 1),
        past=pd.concat(
            [past_events(each, models[VOLATILITY]) for each in records], ignore_index=True
        ),
        coming=run.events.coming(
            max(lasts), replayed=not request.live or request.as_of is not None
        ),
        coverage=run.events.coverage(),
    )


def _table(rows: pd.DataFrame, live: bool) -> pd.DataFrame:
    columns = [key for key in ("unique_id", "model") if rows[key].nunique() > 1]
    columns += ["kind", "n", "bucket", "probability"]
    if live:
        rows = rows[rows["cutoff"] == rows.groupby("unique_id")["cutoff"].transform("max")]
    else:
        columns += ["cutoff", "ds", "y", "due", "happened"]
    return rows[columns].reset_index(drop=True)


events = verb(EventsRequest, run_events)
