"""``brief``: all of today's answers on one page."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from crudecast.api import requests
from crudecast.api.direction import run_direction
from crudecast.api.events import run_events
from crudecast.api.forecasting import Forecast, run_forecast
from crudecast.api.leads import Lead
from crudecast.api.outlook import Outlook, outlook_of, read_with_hedges
from crudecast.api.result import Result
from crudecast.api.risk import Risk, run_risk
from crudecast.api.run import Run
from crudecast.api.scenarios import density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.dates import day
from crudecast.errors import InputError
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Steps
from crudecast.market.calendars import ONE_MONTH
from crudecast.market.curve import Curve, next_roll
from crudecast.market.expiry import front_month
from crudecast.market.history import History
from crudecast.notes import About, Note
from crudecast.plurals import counted
from crudecast.views.brief import BriefView
from crudecast.views.wording import LIKELY

_DISTANCES, _BUCKETS = (0.05, 0.1), "1%,2%,5%"
_EARLIER = {"now": 0, "week": 7, "month": 30}
_FAR = np.timedelta64(120, "D")


class Brief(Result):
    """The table is ``item, previous, now, change``; ``parts`` holds each command's own result.

    Attributes:
        curves: Futures by month of delivery, ``now`` and a ``week`` and a ``month`` earlier, as far
            as they are known. Each is named by its date.
        coming: The ``date`` and ``kind`` of scheduled events and of the next expiry.
        changes: The likely range and the forecast beside those of the previous close.
        odds_asked: Whether the user named the prices whose odds are given.
        buckets_asked: Whether the user named the sizes of move whose chances are given.
    """

    view = BriefView

    parts: dict[str, Result]
    curves: Mapping[str, pd.Series]
    coming: pd.DataFrame
    changes: pd.DataFrame
    odds_asked: bool = False
    buckets_asked: bool = False

    @property
    def forecast(self) -> Forecast:
        """The one part that every brief has."""
        return cast(Forecast, self.parts["Forecast"])

    @property
    def outlook(self) -> Outlook | None:
        """The months ahead, and any bill."""
        return cast(Outlook | None, self.parts.get("Outlook"))

    @property
    def position(self) -> Risk | None:
        """The position's risk to the next close."""
        return cast(Risk | None, self.parts.get("Position"))

    @property
    def odds(self) -> pd.DataFrame | None:
        """The chances of passing prices."""
        return getattr(self.parts.get("Price odds"), "odds", None)

    @property
    def history(self) -> History:
        """The series."""
        return self.forecast.histories[0]

    @property
    def lead(self) -> Lead:
        """The forecast in a few figures."""
        return self.forecast.leads[self.history.name]

    @property
    def far(self) -> bool:
        """Whether the horizon's date needs its year."""
        return bool(self.lead.end.date - self.history.dates[-1] > _FAR)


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
    first = Run(request.part(requests.ForecastRequest), [history])
    chances = request.part(requests.RiskRequest, position=None, **odds)
    if request.horizon <= BANDED_STEPS:  # The odds then need the forecast's own walk.
        with suppress(InputError):  # Their part will say why.
            bands = density_model(chances)[1]
            first.for_later = [paths_model(chances, bands, history, Steps(request.horizon))]
    ahead, used = run_forecast(first), first.drivers_used
    parts: dict[str, Result] = {"Forecast": ahead}
    moves = request.part(requests.EventsRequest, buckets=_BUCKETS)
    others: dict[str, tuple[Any, Any]] = {
        "Direction": (run_direction, request.part(requests.DirectionRequest, horizon=1)),
        "Events": (run_events, moves),
        "Price odds": (run_risk, chances),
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
        own.records = first.records
        try:
            parts[title] = answer(own)
            used |= own.drivers_used
        except InputError as error:
            if title == "Position" or (title == "Outlook" and billed):
                raise
            run.notes.append(f"{title} is left out. {error}")
    run.notes = _once_for_each_driver([*run.notes, *(n for p in parts.values() for n in p.notes)])
    run.withdraw(About.UNUSED_DRIVER, used)
    run.withdraw(About.UNUSED_CURVE, getattr(parts.get("Outlook"), "indexes", ()))
    run.look_ahead(history, request.horizon)
    found = run.result(
        Brief,
        f"Brief on {{}}, {day(history.dates[-1])}",
        frame=_changes(history, ahead, parts.get("Direction")),
        parts=parts,
        odds_asked=not odds,
        buckets_asked=request.part(requests.EventsRequest).buckets is not None,
        curves=_curves(history),
        coming=_coming(run, history),
        changes=_range_changes(ahead),
    )
    return replace(found, provenance=ahead.provenance | found.provenance)


def _once_for_each_driver(notes: list[str]) -> list[str]:
    """Keep the first of the parts' notes on a driver, which differ only in their models."""
    kept: dict[object, str] = {}
    for note in map(Note.of, notes):
        alike = note.about in (About.UNUSED_DRIVER, About.MISSING_DRIVER)
        kept.setdefault((note.about, note.name) if alike else note, note)
    return list(kept.values())


def _curves(history: History) -> dict[str, pd.Series]:
    """Price by month of delivery, from today's nearest on, so that a roll is no move."""
    curves: dict[str, pd.Series] = {}
    for when, days in _EARLIER.items():
        curve = Curve.of(history.upto(history.dates[-1] - np.timedelta64(days, "D")))
        if curve and len(curve.prices) > 1 and (curves or not days):
            months = (
                front_month(history.calendar.market, curve.date) + (curve.numbers - 1) * ONE_MONTH
            )
            prices = pd.Series(curve.prices, months.astype("M8[s]"), name=pd.Timestamp(curve.date))
            curves[when] = prices[curves.get("now", prices).index[0] :]
    if history.calendar.frequency not in ("daily", "weekly") and not history.calendar.intraday:
        curves.pop("week", None)
    return curves


def _coming(run: Run[requests.BriefRequest], history: History) -> pd.DataFrame:
    listed = run.events.coming(history.dates[-1], replayed=run.request.as_of is not None)
    rows = list(listed.dropna(subset="date")[["date", "kind"]].itertuples(index=False, name=None))
    if roll := next_roll(history, run.request.horizon):
        rows.append((pd.Timestamp(roll.expiry), "expiry"))
    return pd.DataFrame(sorted(rows), columns=["date", "kind"]).astype({"date": "M8[s]"})


def _range_changes(ahead: Forecast) -> pd.DataFrame:
    last, model = ahead.scoreboard.frame.groupby("cutoff").tail(1), ahead.models[0]
    columns = {"forecast": model, "low": f"{model}-lo-{LIKELY}", "high": f"{model}-hi-{LIKELY}"}
    before, now = last.shift().iloc[-1], last.iloc[-1]
    rows = [(item, before[name], now[name], before["cutoff"]) for item, name in columns.items()]
    return pd.DataFrame(rows, columns=["item", "previous", "now", "previous_cutoff"])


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
