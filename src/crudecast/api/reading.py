"""``data``: what was read from a source."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from crudecast.api.requests import DataRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.feeds.describe import Description, describe
from crudecast.market.history import ESTIMATED, History
from crudecast.views.data import DataView

_BARS = ("close", "open", "high", "low", "volume")


class Data(Result):
    """The tidy table: ``date, close``, any other bar columns, and each driver as it was known.

    A series that has a name of its own, apart from its source's, has that in ``unique_id``.
    """

    view = DataView

    histories: Sequence[History]

    @cached_property
    def descriptions(self) -> dict[str, Description]:
        """Each series in figures. Its unit-root tests wait to be read, as they load statsmodels."""
        return {history.name: describe(history) for history in self.histories}


def run_data(run: Run[DataRequest]) -> Data:
    """Read a source as every other command would, and say what was understood.

    The summary has the moments and the augmented Dickey-Fuller test.

    Example:
        >>> list(crudecast.data("sample").to_frame())
        ['date', 'close']
    """
    request = run.request
    histories = run.read(request.source, request, live=request.bridge is not None)
    frames = [_frame(history) for history in histories]
    # A name that is not the source's own would be lost without a column for it.
    if len(frames) > 1 or request.name or "name" in histories[0].taken:
        frames = [f.assign(unique_id=h.name) for f, h in zip(frames, histories, strict=True)]
    for history in histories:
        run.note(history, (note for each in history.markets.values() for note in each.notes))
    frame = pd.concat(frames, ignore_index=True)
    return run.result(Data, "Data of {}", frame=frame, histories=histories)


def _frame(history: History) -> pd.DataFrame:
    columns: dict = {"date": history.dates}
    columns |= {name: history[name] for name in _BARS if name in history.columns}
    if ESTIMATED in history.columns:
        columns[ESTIMATED] = history.estimated
    drivers = {f"driver:{name}": values for name, values in history.drivers.items()}
    return pd.DataFrame(columns | drivers)


data = verb(DataRequest, run_data)
