"""``audit``: does a model or a function look ahead?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from crudecast.api.choices import LEVELS, Models, Settings, banded_models
from crudecast.api.result import Result
from crudecast.api.run import Day, Options, Run, between, recent, whole_number
from crudecast.engine.record import Record
from crudecast.errors import InputError
from crudecast.evaluation import audit as study
from crudecast.evaluation.hindsight import LABEL, with_hindsight
from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.scoreboard import Scoreboard, scoreboard
from crudecast.feeds.options import Source
from crudecast.forecasters import plugins
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.registry import BENCHMARK, DEFAULT
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import evidence

_ROWS_BEFORE, _ROWS_AFTER = 30, 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Result):
    """One row for each subject and cutoff: ``compared``, ``moved`` and the ``largest`` move.

    Attributes:
        repeatable: Whether a second run on unchanged data agreed with the first.
        gain: With hindsight, each model's RMSE by step under both protocols.
    """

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

    def answer(self) -> str:
        cutoffs = self.frame["cutoff"].nunique()
        changed = f"when the data after {cutoffs} cutoff{'s' * (cutoffs > 1)} was changed"
        if self.passed:
            subjects = ", ".join(self.frame["subject"].unique())
            return f"Passed: {changed}, nothing earlier moved in {subjects}."
        failed = self.frame[self.frame["moved"] > 0]
        subjects = ", ".join(failed["subject"].unique())
        if not self.repeatable:
            return (
                f"Failed: {subjects} gives different results on the same data, so look-ahead"
                " cannot be ruled out. Seed it, and audit again."
            )
        moved = f"{failed['moved'].sum():,} earlier values moved"
        return f"Failed: {subjects} looks ahead; {changed}, {moved}."

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Table("Values up to each cutoff", self.frame)]
        if self.gain is not None:
            first = self.gain.iloc[0]
            words = (
                f"One step ahead, the leak takes the RMSE of {first['model']} from"
                f" {first['causal']:.4g} to {first['hindsight']:.4g}, against"
                f" {first[BENCHMARK]:.4g} for no-change."
            )
            title = "RMSE, and the share of it that the leak hides"
            blocks += [Table(title, self.gain, {"invented": ".0%"}), Text(words)]
        return blocks

    def details(self) -> list[Block]:
        prices = pd.Series(self.history.close, self.history.dates)
        tested = Trace("cutoffs tested", prices[self.frame["cutoff"].unique()], "dots")
        traces = [Trace(self.history.name, prices), tested]
        chart = Chart("Where the data was changed", "Date", self.history.unit or "Price", traces)
        return [
            chart,
            *(evidence.record_charts(self.board, self.history.unit) if self.board else []),
        ]


def audit(
    source: Source,
    *,
    model: Models | None = None,
    function: str | Callable[[pd.Series], Any] | None = None,
    hindsight: bool = False,
    cutoffs: int | None = None,
    start: Day | None = None,
    end: Day | None = None,
    horizon: int = 3,
    preset: str | None = None,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Audit:
    """Change the data after several cutoffs, and report whether anything earlier moved.

    Args:
        model: The models to audit; ``auto`` unless a function is given.
        function: In their place, any function from a price series to forecasts or features.
        hindsight: Run the models as the papers do, and measure the accuracy that this invents.
        cutoffs: How many to test: 3 for models and 10 for a function, by default.
    """
    subject = {"model": model, "function": function, "hindsight": hindsight, "cutoffs": cutoffs}
    choice = {
        "start": start,
        "end": end,
        "horizon": horizon,
        "preset": preset,
        "settings": settings,
    }
    run = Run("audit", options, source=source, **subject, **choice)
    count = whole_number(
        "--cutoffs", (10 if function else 3) if cutoffs is None else cutoffs, 1, 1000
    )
    if function and (model or hindsight or preset or settings):
        raise InputError(
            "--function is audited on its own. Leave out --model, --hindsight, --preset and --set."
        )
    if function:
        called = plugins.find(function) if isinstance(function, str) else function
        history = run.only(run.read(source))
        rows = between(start or history.dates[0], end)(history, 0)
        found = _audit_function(called, history, study.spread_over(rows, count), run.seed)
    else:
        models = banded_models(model or DEFAULT, LEVELS, None, preset, settings)
        history = run.only(run.load(source, live=False))
        span = between(start, end) if start or end else recent
        [causal] = run.walk([history], models, horizon, span)
        found = _audit_models(run, causal, models, hindsight, count)
    return Audit(history=history, **found, **run.account(f"Look-ahead audit on {history.name}"))


def _audit_function(
    function: Callable[[pd.Series], Any], history: History, rows: list[int], seed: int
) -> dict[str, Any]:
    before, checks = study.outputs(function, history), []
    for row in rows:
        after = study.outputs(function, study.with_other_future(history, row, seed))
        moved = study.function_movement(before, after, history.dates[row])
        checks.append((getattr(function, "__name__", "function"), history.dates[row], *moved))
    if not any(check[2] for check in checks):
        raise InputError(
            "The function gave nothing dated before the cutoffs, so there is nothing to compare."
            " Have it return values for past dates, or audit it as a model with --model."
        )
    again = study.function_movement(before, study.outputs(function, history), history.dates[-1])
    return {"frame": _table(checks), "repeatable": not again.moved}


def _audit_models(
    run: Run, causal: Record, models: Mapping[str, Bands], hindsight: bool, count: int
) -> dict[str, Any]:
    history, rows = causal.history, causal.cutoffs
    subjects = [name for name in models if name != BENCHMARK] or [BENCHMARK]

    def replay(data: History, cutoffs: range, cached: bool) -> tuple[Record, Mapping[str, Bands]]:
        data, used = with_hindsight(data, models, run.seed) if hindsight else (data, models)
        [record] = run.walk([data], used, causal.job.horizon, lambda *_: cutoffs, aside=not cached)
        return record, used

    before, used = replay(history, rows, cached=True) if hindsight else (causal, models)

    def compare(data: History, row: int) -> list[tuple]:
        # Later cutoffs are run too, so that the changed rows are really there to be peeked at.
        # Nothing comes from the cache, whose keys assume the very thing that is being tested.
        around = range(max(row - _ROWS_BEFORE, rows.start), min(row + _ROWS_AFTER, len(history)))
        after, _ = replay(data, around, cached=False)
        earlier = range(around.start, row + 1)
        pairs = {n: (before.rows(used[n], earlier), after.rows(used[n], earlier)) for n in subjects}
        return [(name, history.dates[row], *study.movement(*pair)) for name, pair in pairs.items()]

    tested = study.spread_over(rows, count)
    futures = ((study.with_other_future(history, row, run.seed), row) for row in tested)
    frame = _table([check for future in futures for check in compare(*future)])
    if hindsight:
        board = scoreboard(forecast_table(before, used))
        gain = _gain(scoreboard(forecast_table(causal, models)), board)
        return {"frame": frame, "gain": gain, "board": board, "label": LABEL}
    unsteady = frame["moved"].any() and _table(compare(history, tested[0]))["moved"].any()
    return {"frame": frame, "repeatable": not unsteady}


def _table(checks: list[tuple]) -> pd.DataFrame:
    return pd.DataFrame(checks, columns=["subject", "cutoff", *study.Movement._fields])


def _gain(causal: Scoreboard, leaking: Scoreboard) -> pd.DataFrame:
    honest, rmse = causal.scores, leaking.scores["rmse"]
    table = honest[["model", "step"]].assign(causal=honest["rmse"], hindsight=rmse)
    table[BENCHMARK] = honest["rmse"] / honest["u2"]
    table["invented"] = 1 - rmse / honest["rmse"]
    return table[table["model"] != BENCHMARK]
