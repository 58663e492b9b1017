"""``audit``: does a model or a function look ahead?"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.cutoffs import between, recent
from crudecast.api.options import DEFAULT_MODEL, LEVELS
from crudecast.api.requests import AuditRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.engine.cache import results_cache
from crudecast.engine.executors import Workers
from crudecast.engine.parameters import name_of
from crudecast.errors import InputError, blaming, flag
from crudecast.evaluation.audit.findings import Check, Doubt, Findings
from crudecast.evaluation.audit.functions import FunctionAudit
from crudecast.evaluation.audit.models import ModelAudit
from crudecast.evaluation.audit.outputs import Output
from crudecast.evaluation.audit.own_prices import holds_data, watching
from crudecast.evaluation.hindsight import LABEL, invented_accuracy, with_hindsight
from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.plausibility import hindsight_columns
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.forecasters import plugins, registry
from crudecast.forecasters.registry import BENCHMARK
from crudecast.inputs import Inputs
from crudecast.market.history import History
from crudecast.views.audit import AuditView

_CALENDAR_ROWS = 260


class Audit(Result):
    """One row for each subject and cutoff: its ``place``, ``compared``, ``moved`` and ``largest``.

    Attributes:
        findings: What moved, and any other reason why the subject cannot pass.
        gain: With hindsight, each model's RMSE by step under both protocols.
        board: With hindsight, its scores.
    """

    view = AuditView

    history: History
    findings: Findings
    gain: pd.DataFrame | None = None
    board: Scoreboard | None = None

    @property
    def passed(self) -> bool:
        """Whether nothing earlier moved, in code that works from the data that it is given."""
        return not (self.findings.leaking or self.findings.doubts)

    @property
    def repeatable(self) -> bool:
        """Whether a second run on unchanged data agreed with the first."""
        return all(doubt.kind != "unsteady" for doubt in self.findings.doubts)

    @property
    def exit_status(self) -> int:
        return int(not self.passed)


def run_audit(run: Run[AuditRequest]) -> Audit:
    """Change and cut the data after several cutoffs, and report whether anything earlier moved.

    This is a perturbation test for look-ahead bias. Its subject is ``auto`` unless one is given.

    Example:
        >>> crudecast.audit("sample", function=lambda prices: prices.shift(-1)).passed
        False
    """
    found = _of_function(run) if run.request.function else _of_models(run)
    run.notes += found["findings"].notes
    return run.result(Audit, "Look-ahead audit on {}", frame=found["findings"].frame(), **found)


def _of_function(run: Run[AuditRequest]) -> dict[str, Any]:
    request, sources = run.request, Inputs()
    history = run.only(run.read(request.source, request))
    files = sources.files
    with watching(files) as read_on_loading:
        fresh = plugins.afresh(request.function)
        function = fresh()
    name = name_of(function)
    if not callable(function):
        raise InputError(
            f"{flag('function')} takes a function of the prices, and got a"
            f" {type(function).__name__}. Audit a model with {flag('model')}."
        )
    unused = ["horizon", "curve"] + ([] if plugins.takes_drivers(function) else ["drivers"])
    run.unused("the function has no argument for it", *unused)

    def call(data: History, make: Callable[[], Any] = fresh) -> Output:
        prices = pd.Series(data.close, data.dates, name="close", copy=True)
        each = make()
        with blaming(f"{name}(prices)"):
            return Output.of(each(prices, **plugins.drivers_for(each, data)), data, name)

    held = read_on_loading if read_on_loading and holds_data(function) else []
    with watching(files) as read_in_call:
        try:
            whole = call(history, lambda: function)
        except InputError:
            if callable(request.function):  # Only the original knows which file it is from.
                call(history, lambda: request.function)
            raise
    # A file is run afresh by every command, but an object goes on drawing from its generators.
    again = (lambda: function) if callable(request.function) else fresh
    if any(whole.changed_in(call(history, again)).any() for _ in range(2)):
        untested = Check(name, history.dates[-1], "last rows", 0)
        return {"history": history, "findings": Findings([untested], [Doubt(name, "unsteady")])}
    reload = partial(_reloaded, request, history, lambda r: r.read(request.source, r.request))
    study = FunctionAudit(name, call, history, reload, whole, request.seed)
    found = study.run(between(request)(history, 0), request.cutoffs)
    found.doubts += (Doubt(name, "opens", file) for file in held or read_in_call)
    return {"history": history, "findings": found}


def _of_models(run: Run[AuditRequest]) -> dict[str, Any]:
    request, sources = run.request, Inputs()
    history = run.only(run.histories)
    files = sources.files
    with watching(files) as read_on_loading:
        models = registry.beside_benchmark(
            request.model or DEFAULT_MODEL, None, request.preset, request.settings
        )
    dated = request.start is not None or request.end is not None
    with watching(files) as read_in_walk:
        [causal] = run.walk(models, request.horizon, between(request) if dated else recent)

    def prepare(data: History) -> History:
        return with_hindsight(data, models, request.seed)[0] if request.hindsight else data

    before, used, extra = causal, models, {}
    if request.hindsight:
        leaky, used = with_hindsight(history, models, request.seed)
        [before] = run.walk(used, request.horizon, lambda *_: causal.cutoffs, [leaky])
        board = Scoreboard(forecast_table(before, used, LEVELS))
        gain = invented_accuracy(Scoreboard(forecast_table(causal, models)), board)
        extra = {"gain": gain, "board": board, "label": LABEL}

    subjects = {name: model for name, model in used.items() if name != BENCHMARK} or used
    reload = partial(_reloaded, request, history, Run.load)
    workers = Workers(request.jobs, request.scheduler)
    cache = None if request.no_cache else results_cache()
    study = ModelAudit(subjects, history, before, prepare, reload, workers, cache)
    found = study.run(request.cutoffs)
    decomposed = [name for name, each in history.markets.items() if hindsight_columns(each)]
    for name, model in subjects.items():
        known = {each.about for each in found.doubts if each.subject == name}
        read = causal.drivers_used(models[name]) - known
        found.doubts += (Doubt(name, "driver", each) for each in decomposed if each in read)
        if any(map(plugins.runs_users_code, model.family())):
            held = read_on_loading if read_on_loading and holds_data(model) else []
            found.doubts += (Doubt(name, "opens", file) for file in held or read_in_walk)
    return {"history": history, "findings": found, **extra}


def _reloaded(
    request: AuditRequest, history: History, load: Callable[[Run], list[History]], row: int
) -> History:
    """Read the source again up to a row, so that cleaning and alignment are tested too.

    Rows that cannot be read again, or are too few to show their calendar, are cut as loaded.
    """
    cut = history.rows(0, row + 1)
    sources = [request.source, *(request.drivers or {}).values(), *(request.curve or {}).values()]
    as_of = cut.dates[-1] if history.calendar.intraday else cut.dates[-1].astype("M8[D]")
    with suppress(InputError, OSError):
        paths = (Path(each) for each in sources if isinstance(each, str | PathLike))
        if row >= _CALENDAR_ROWS and not any(str(p) == "-" or p.is_fifo() for p in paths):
            [again, *_] = load(Run(request.part(AuditRequest, as_of=as_of)))
            # A service publishes a row some days after its date.
            return again if np.array_equal(again.dates, cut.dates) else cut
    return cut


audit = verb(AuditRequest, run_audit)
