"""``brief``: all of today's answers on one page."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from crudecast.api import requests
from crudecast.api.direction import run_direction
from crudecast.api.events import run_events
from crudecast.api.forecasting import Forecast, run_forecast
from crudecast.api.outlook import outlook_of, read_with_hedges
from crudecast.api.result import Result
from crudecast.api.risk import run_risk
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.errors import InputError
from crudecast.market.history import History
from crudecast.plurals import counted
from crudecast.views.brief import BriefView

_DISTANCES = (0.05, 0.1)


class Brief(Result):
    """The table is ``item, previous, now, change``; ``parts`` holds each command's own result."""

    view = BriefView

    parts: dict[str, Result]


def run_brief(run: Run[requests.BriefRequest]) -> Brief:
    """Give the forecast, direction, coming events, price odds and outlook together.

    The odds are for prices 5% and 10% either side of the last, unless others are given. With
    ``volumes`` the outlook has a bill, and a ``position`` adds its value at risk to the next close.

    Example:
        >>> list(crudecast.brief("sample").parts)
        ['Forecast', 'Direction', 'Events', 'Price odds', 'Outlook']
    """
    request, (history, hedges) = run.request, read_with_hedges(run)
    last, odds = history.close[-1], {}
    if not (request.above or request.below):
        for side, sign in (("above", 1), ("below", -1)):
            odds[side] = [float(f"{last + sign * share * abs(last):.3g}") for share in _DISTANCES]
    ahead = run_forecast(Run(request.part(requests.ForecastRequest), [history]))
    parts: dict[str, Result] = {"Forecast": ahead}
    others: dict[str, tuple[Any, Any]] = {
        "Direction": (run_direction, request.part(requests.DirectionRequest, horizon=1)),
        "Events": (run_events, request.part(requests.EventsRequest, buckets="1%,2%,5%")),
        "Price odds": (run_risk, request.part(requests.RiskRequest, position=None, **odds)),
        "Outlook": (
            partial(outlook_of, history=history, file=hedges),
            request.part(requests.OutlookRequest),
        ),
    }
    if request.position is not None:
        held = request.part(requests.RiskRequest, horizon=1, above=None, below=None)
        others["Position"] = (run_risk, held)
    billed = request.volumes is not None or request.policy
    for title, (answer, question) in others.items():
        own = Run(question, [history])
        # A bill withdraws the notes that call its indexes' curves unused.
        own.notes = list(run.notes) if title == "Outlook" else []
        try:
            parts[title] = answer(own)
        except InputError as error:
            if title == "Position" or (title == "Outlook" and billed):
                raise
            run.notes.append(f"{title} is left out. {error}")
    if "Outlook" in parts:
        run.notes = []
    run.notes += [note for part in parts.values() for note in part.notes]
    run.look_ahead(history, request.horizon)
    title = f"Brief on {{}}, {history.calendar.label(history.dates[-1])}"
    frame = _changes(history, ahead, parts.get("Direction"))
    found = run.result(Brief, title, frame=frame, parts=parts)
    return replace(found, provenance=ahead.provenance | found.provenance)


def _changes(history: History, ahead: Forecast, rising: Any) -> pd.DataFrame:
    """Set today's figures beside those that the same models gave one close earlier."""
    by_cutoff, model = ahead.scoreboard.frame.groupby("cutoff"), ahead.models[0]
    first, last = by_cutoff.head(1), by_cutoff.tail(1)
    series = {
        "price": pd.Series(history.close),
        f"forecast in {counted(len(ahead.frame), 'step')}": last[model],
        "low end of its 95% band": last[f"{model}-lo-95"],
        "high end of its 95% band": last[f"{model}-hi-95"],
        "width of the next 95% band": first[f"{model}-hi-95"] - first[f"{model}-lo-95"],
    }
    if rising is not None:
        series["chance of a rise, %"] = 100 * rising.scoreboard.frame[rising.models[0]]
    rows = [(item, values.shift().iloc[-1], values.iloc[-1]) for item, values in series.items()]
    frame = pd.DataFrame(rows, columns=["item", "previous", "now"])
    return frame.assign(change=frame["now"] - frame["previous"])


brief = verb(requests.BriefRequest, run_brief)
