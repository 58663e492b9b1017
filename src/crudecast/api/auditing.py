"""``audit``: does a model or a function look ahead?"""

from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.cutoffs import between, recent
from crudecast.api.options import DEFAULT_MODEL, LEVELS
from crudecast.api.requests import AuditRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.arrays import Ints
from crudecast.engine import Quantiles, Record
from crudecast.errors import InputError, flag
from crudecast.evaluation import audit as study
from crudecast.evaluation.hindsight import LABEL, invented_accuracy, with_hindsight
from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.forecasters import plugins, registry
from crudecast.forecasters.registry import BENCHMARK
from crudecast.market.history import History
from crudecast.views.audit import AuditView

_ROWS_BEFORE, _ROWS_AFTER = 30, 10
_COMPARED = (0.025, 0.1, 0.5, 0.9, 0.975)


class Audit(Result):
    """One row for each subject and cutoff: ``compared``, ``moved`` and the ``largest`` move.

    Attributes:
        repeatable: Whether a second run on unchanged data agreed with the first.
        gain: With hindsight, each model's RMSE by step under both protocols.
        board: With hindsight, its scores.
    """

    view = AuditView

    history: History
    repeatable: bool = True
    gain: pd.DataFrame | None = None
    board: Scoreboard | None = None

    @property
    def passed(self) -> bool:
        """Whether nothing earlier moved."""
        return not self.frame["moved"].any()

    @property
    def exit_status(self) -> int:
        return int(not self.passed)


def run_audit(run: Run[AuditRequest]) -> Audit:
    """Change the data after several cutoffs, and report whether anything earlier moved.

    This is a perturbation test for look-ahead bias. Its subject is ``auto`` unless one is given.

    Example:
        >>> crudecast.audit("sample", function=lambda prices: prices.shift(-1)).passed
        False
    """
    found = _of_function(run) if run.request.function else _of_models(run)
    return run.result(Audit, "Look-ahead audit on {}", **found)


def _of_function(run: Run[AuditRequest]) -> dict[str, Any]:
    request, function = run.request, run.request.function
    function = plugins.find(function) if isinstance(function, str) else function
    history = run.only(run.read(request.source, request))
    run.unused("the function is given the prices alone", "horizon", "drivers", "curve")
    before, checks = study.outputs(function, history), []
    for row in study.spread_over(between(request)(history, 0), request.cutoffs or 10):
        after = study.outputs(function, study.with_other_future(history, row, request.seed))
        moved = study.function_movement(before, after, history.dates[row])
        checks.append((getattr(function, "__name__", "function"), history.dates[row], *moved))
    if not any(check[2] for check in checks):
        raise InputError(
            "The function gave nothing dated before the cutoffs, so there is nothing to compare."
            f" Have it return values for past dates, or audit it as a model with {flag('model')}."
        )
    again = study.function_movement(before, study.outputs(function, history), history.dates[-1])
    return {"frame": _table(checks), "history": history, "repeatable": not again.moved}


def _of_models(run: Run[AuditRequest]) -> dict[str, Any]:
    request = run.request
    models = registry.beside_benchmark(
        request.model or DEFAULT_MODEL, None, request.preset, request.settings
    )
    subjects = [name for name in models if name != BENCHMARK] or [BENCHMARK]
    history, dated = run.only(run.histories), request.start is not None or request.end is not None
    [causal] = run.walk(models, request.horizon, between(request) if dated else recent)

    def replay(data: History, cutoffs: Ints, made_up: bool) -> tuple[Record, dict[str, Any]]:
        data, used = (
            with_hindsight(data, models, request.seed) if request.hindsight else (data, models)
        )
        return run.walk(used, request.horizon, lambda *_: cutoffs, [data], made_up=made_up)[0], used

    before, used = replay(history, causal.cutoffs, False) if request.hindsight else (causal, models)

    def compare(data: History, row: int) -> list[tuple]:
        # Later cutoffs are run too, so that the changed rows are really there to be peeked at.
        # Nothing comes from the cache, whose keys assume the very thing that is being tested.
        first = max(row - _ROWS_BEFORE, causal.cutoffs[0])
        after, _ = replay(data, np.arange(first, min(row + _ROWS_AFTER, len(history))), True)
        earlier = np.arange(first, row + 1)
        pairs = {
            n: [Quantiles(r.rows(used[n], earlier)).at(_COMPARED) for r in (before, after)]
            for n in subjects
        }
        return [(name, history.dates[row], *study.movement(*pair)) for name, pair in pairs.items()]

    tested = study.spread_over(causal.cutoffs, request.cutoffs or 3)
    futures = ((study.with_other_future(history, row, request.seed), row) for row in tested)
    frame = _table([check for future in futures for check in compare(*future)])
    if request.hindsight:
        board = Scoreboard(forecast_table(before, used, LEVELS))
        gain = invented_accuracy(Scoreboard(forecast_table(causal, models)), board)
        return {"frame": frame, "history": history, "gain": gain, "board": board, "label": LABEL}
    unsteady = frame["moved"].any() and _table(compare(history, tested[0]))["moved"].any()
    return {"frame": frame, "history": history, "repeatable": not unsteady}


def _table(checks: list[tuple]) -> pd.DataFrame:
    return pd.DataFrame(checks, columns=["subject", "cutoff", *study.Movement._fields])


audit = verb(AuditRequest, run_audit)
