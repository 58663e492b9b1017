"""``paths``: joint price paths, for questions that the commands do not ask."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.cutoffs import today
from crudecast.api.requests import PathsRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.scenarios import dated_bands, density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.feeds.sources.sharing import sharing_sources
from crudecast.forecasters.scenarios.joint import draw_together
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Steps
from crudecast.market.curve import curve_notes
from crudecast.market.history import History
from crudecast.notes import About
from crudecast.views.paths import JointPathsView, PathsView

_MOST_SERIES = 12
_APART = np.timedelta64(10, "D")


class PricePaths(Result):
    """Equally likely futures. The table has ``ds``, and then ``path-1``, ``path-2`` and so on.

    Attributes:
        prices: The closes, (steps, paths).
        bands: Their ``centre``, ``lo-80`` and so on, by date.
    """

    view = PathsView

    history: History
    prices: Floats
    bands: pd.DataFrame


class JointPaths(Result):
    """Equally likely futures of several series: path n of each belongs to the same one.

    The table has ``unique_id, ds``, and then ``path-1``, ``path-2`` and so on.

    Attributes:
        prices: By name, the closes on that series' own calendar, (steps, paths).
        bands: By name, their ``centre``, ``lo-80`` and so on, by date.
        correlations: Of the last step's closes.
    """

    view = JointPathsView

    histories: Sequence[History]
    prices: Mapping[str, Floats]
    bands: Mapping[str, pd.DataFrame]
    correlations: pd.DataFrame


def run_paths(run: Run[PathsRequest]) -> PricePaths | JointPaths:
    """Simulate closes by filtered historical simulation, from the bands of ``forecast``.

    A mapping of names to sources, or a source with several series, is drawn together.

    Example:
        >>> crudecast.paths("sample", horizon=30, paths=500).prices.shape
        (30, 500)
    """
    request, (name, bands) = run.request, density_model(run.request)
    with sharing_sources():
        histories = _read_each(run) if isinstance(request.source, Mapping) else run.histories
    _check_together(histories)
    for history in histories:
        model = paths_model(request, bands, history, Steps(request.horizon), len(histories))
        dates = history.calendar.after(history.dates[-1], request.horizon)
        run.note(history, curve_notes(history, dates))
        run.look_ahead(history, request.horizon)
    steps = min(request.horizon, BANDED_STEPS)
    records = run.walk({}, steps, today, histories, drawn={name: model})
    if len(histories) == 1 and not isinstance(request.source, Mapping):
        closes = records[0].latest(model)
        bounds = dated_bands(history, closes)
        one = {"history": history, "prices": closes.values, "bands": bounds}
        return run.result(
            PricePaths, "Price paths of {}", frame=_table(closes.values, bounds), **one
        )

    aheads: list[Any] = [
        (record.findings(model) or [model.ahead(None, record.history, record.job)])[0]
        for record in records
    ]
    drawn = draw_together(aheads, request.paths, model.generator(histories[0]))
    # The table and the prices share one array, which is filled as the drawn ones are let go.
    stacked = np.empty((len(histories), request.horizon, request.paths))
    prices, dated = {}, {}
    for history, values in zip(histories, stacked, strict=True):
        closes = drawn.pop(0)
        values[:], prices[history.name] = closes.values, values
        dated[history.name] = dated_bands(history, closes)
    frame = _table(stacked.reshape(-1, request.paths), pd.concat(dated.values()))
    frame.insert(0, "unique_id", np.repeat(list(prices), request.horizon))
    return run.result(
        JointPaths,
        "Joint price paths of {}",
        frame=frame,
        histories=histories,
        prices=prices,
        bands=dated,
        correlations=pd.DataFrame({key: each[-1] for key, each in prices.items()}).corr(),
    )


def _read_each(run: Run[PathsRequest]) -> list[History]:
    """Read a mapping of sources. A curve is that of any series named for it, or following it."""
    request, found = run.request, []
    _check_count(len(request.source))
    for option in ("name", "curve") if "" in (request.curve or {}) else ("name",):
        if getattr(request, option) is not None and len(request.source) > 1:
            raise InputError(
                f"{option} is for one series, and there are {len(request.source)}. Their keys name"
                ' them, and curves go by market, as in curve={"wti": FILE}.'
            )
    for name, source in request.source.items():
        own = request
        if isinstance(source, History):
            source = replace(source, name=str(name))
        else:
            own = replace(request, name=str(name))
        read = run.read(source, own, usual=True, live=True, months=run.months, lone=False)
        found.append(run.only(read))
    for market in (request.curve or {}).keys() - {"", *(each.calendar.market for each in found)}:
        run.notes.append(f"The curve of {market} is not used, since no series here is of it.")
    run.withdraw(About.UNUSED_CURVE)
    return [run.events.mark(each) for each in found]


def _check_count(count: int) -> None:
    if not 1 <= count <= _MOST_SERIES:
        raise InputError(f"There are {count} series to draw together. Give 1 to {_MOST_SERIES}.")


def _check_together(histories: Sequence[History]) -> None:
    _check_count(len(histories))
    newest = max(histories, key=lambda each: each.dates[-1])
    for each in histories:
        if each.calendar.after(each.dates[-1], 1)[0] + _APART < newest.dates[-1]:
            ended = each.calendar.label(each.dates[-1])
            raise InputError(
                f"{each.name} ends on {ended} and {newest.name} on"
                f" {newest.calendar.label(newest.dates[-1])}, so they have no one today. Give"
                f" newer prices, or {flag('as_of')} {ended}."
            )


def _table(closes: Floats, bands: pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(closes, copy=False).rename(columns=lambda n: f"path-{n + 1}")
    frame.insert(0, "ds", bands.index)
    return frame


paths = verb(PathsRequest, run_paths)
