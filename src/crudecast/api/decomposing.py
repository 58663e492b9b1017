"""``decompose``: a series as the sum of its components."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crudecast import signal
from crudecast.api.cutoffs import between
from crudecast.api.requests import DecomposeRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.arrays import Floats
from crudecast.engine.settings import check_names, configure
from crudecast.errors import InputError
from crudecast.forecasters.findings import Components
from crudecast.forecasters.point.decompositions import Ceemdan, Vmd
from crudecast.market.history import ROLL, History
from crudecast.views.listings import DecompositionView

LABEL = "Hindsight: each component depends on later prices, so it is no input for a backtest."
_ENTROPY_ROWS = 5000
_FEWEST_ROWS = 16
_METHODS = {"vmd": Vmd(window=1024, padding=0), "ceemdan": Ceemdan(padding=0)}


class Decomposed(Result):
    """The columns ``date, close, vmd-mode-1, ...``; each method's columns sum to ``close``.

    For a future they include ``vmd-rolls`` and so on, which keeps its rolls out of the modes.

    Attributes:
        summaries: By method, each component's period, deviation, entropy and last value.
    """

    view = DecompositionView

    history: History
    components: Sequence[Components]
    summaries: Mapping[str, pd.DataFrame]


def run_decompose(run: Run[DecomposeRequest]) -> Decomposed:
    """Split prices by variational mode decomposition (VMD) tuned by RIME, by CEEMDAN, or both.

    Example:
        >>> parts = crudecast.decompose("sample", method="ceemdan", start="2018-01-01").to_frame()
        >>> parts.columns[2]
        'ceemdan-mode-1'
    """
    request, settings = run.request, run.request.settings or {}
    methods = tuple(_METHODS[name] for name in request.method)
    check_names(methods, settings)
    history = run.only(run.read(request.source, request))
    rows = between(request)(history, 0)
    history = history.rows(rows[0], rows[-1] + 1)
    if len(history) < _FEWEST_ROWS:
        raise InputError(
            f"{history.name} has {len(history)} rows there, and a decomposition needs"
            f" {_FEWEST_ROWS}. Give a longer span."
        )
    with run.progress():
        found = [
            each.described(each.tune(history, request.seed), history.dates, history.held)
            for each in configure(methods, settings)
        ]
    rolls = {"rolls": history.close - history.held} if ROLL in history.columns else {}
    columns = {
        f"{each.method}-{name}": part
        for each in found
        for name, part in (dict(each.parts) | rolls).items()
    }
    return run.result(
        Decomposed,
        "Components of {}",
        frame=pd.DataFrame({"date": history.dates, "close": history.close, **columns}),
        label=LABEL,
        history=history,
        components=found,
        summaries={each.method: pd.DataFrame(map(_summary, each.parts.items())) for each in found},
    )


def _summary(named: tuple[str, Floats]) -> dict[str, object]:
    name, part = named
    crossings = np.count_nonzero(np.diff(part > part.mean()))
    return {
        "component": name,
        "period in bars": 2 * len(part) / crossings if crossings else np.nan,
        "deviation": part.std(),
        "sample entropy": signal.sample_entropy(part[-_ENTROPY_ROWS:]),
        "last value": part[-1],
    }


decompose = verb(DecomposeRequest, run_decompose)
