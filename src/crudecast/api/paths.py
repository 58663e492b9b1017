"""``paths``: joint price paths, for questions that the commands do not ask."""

import pandas as pd

from crudecast.api.cutoffs import today
from crudecast.api.requests import PathsRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.scenarios import dated_bands, density_model, paths_model
from crudecast.api.verbs import verb
from crudecast.arrays import Floats
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Steps
from crudecast.market.curve import curve_notes
from crudecast.market.history import History
from crudecast.views.paths import PathsView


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


def run_paths(run: Run[PathsRequest]) -> PricePaths:
    """Simulate closes by filtered historical simulation, from the bands of ``forecast``.

    Example:
        >>> crudecast.paths("sample", horizon=30, paths=500).prices.shape
        (30, 500)
    """
    request, (name, bands) = run.request, density_model(run.request)
    history = run.only(run.histories)
    model = paths_model(request, bands, history, Steps(request.horizon))
    dates = history.calendar.after(history.dates[-1], request.horizon)
    run.note(history, curve_notes(history, dates))
    run.look_ahead(history, request.horizon)
    [record] = run.walk({}, min(request.horizon, BANDED_STEPS), today, drawn={name: model})
    closes = record.latest(model)
    frame = pd.DataFrame(closes.values, copy=False).rename(columns=lambda n: f"path-{n + 1}")
    frame.insert(0, "ds", dates)
    drawn = {"history": history, "prices": closes.values, "bands": dated_bands(history, closes)}
    return run.result(PricePaths, "Price paths of {}", frame=frame, **drawn)


paths = verb(PathsRequest, run_paths)
