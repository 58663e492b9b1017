"""``forecast`` and ``backtest``: the same walk, over different cutoffs."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd

from crudecast.api.cutoffs import Cutoffs, between, recent
from crudecast.api.leads import Lead, lead_of
from crudecast.api.requests import BacktestRequest, ForecastRequest
from crudecast.api.result import Result, WordedScoreboard
from crudecast.api.run import Run
from crudecast.api.scoring import asked_of
from crudecast.api.verbs import verb
from crudecast.engine import Model, Record
from crudecast.evaluation.layout import forecast_table
from crudecast.forecasters import registry
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.point.auto import Auto
from crudecast.forecasters.point.naive import BENCHMARK, NAIVE
from crudecast.forecasters.point.pass_through import PassThrough
from crudecast.market.history import History
from crudecast.views.forecasts import BacktestView, ForecastView
from crudecast.views.view import MOST_DETAILED, View


class Backtest(Result):
    """What each model would have said at each past cutoff, and how that scored.

    Attributes:
        scoreboard: Scores, tests and verdicts for every cutoff walked, each as a pandas table.
        workings: For the first few series, the searches and decompositions behind the first model.
    """

    view: ClassVar[type[View]] = BacktestView

    histories: Sequence[History]
    models: Sequence[str]
    scoreboard: WordedScoreboard
    workings: Mapping[str, Sequence[object]]


class Forecast(Backtest):
    """The coming prices with their bands, each model's recent record, and what it has ``found``."""

    view = ForecastView

    found: Mapping[str, Sequence[object]]
    leads: Mapping[str, Lead]

    def findings(self) -> dict[str, pd.DataFrame]:
        """Give what the models found, such as members' weights, as tables by their titles."""
        return ForecastView(self).finding_tables()


def run_forecast(run: Run[ForecastRequest]) -> Forecast:
    """Forecast a price, with bands and the model's recent record beside no-change.

    The default is a shrinkage combination toward the random walk, with adaptive conformal
    intervals scaled by a HAR-like volatility regression.

    Example:
        >>> crudecast.forecast("sample", horizon=3, level=90).to_frame().shape
        (3, 10)
    """
    records, models, walked = _walk(run, recent)
    horizon, first = run.request.horizon, next(iter(models.values()))
    explained = [*(getattr(model, "centre", model) for model in models.values()), first]
    explained += [each for each in first.family() if isinstance(each, PassThrough)]
    found = {}
    for record in records:
        run.look_ahead(record.history, horizon)
        found[record.history.name] = record.findings(*explained)
    frame = walked["scoreboard"].frame.groupby("unique_id", sort=False).tail(horizon)
    name, board = walked["models"][0], walked["scoreboard"]
    rows = dict(list(frame.groupby("unique_id")))
    leads = {
        each.name: lead_of(each, name, rows[each.name], board, found[each.name], run.request.level)
        for each in walked["histories"]
    }
    walked |= {"found": found, "leads": leads}
    return run.result(Forecast, "Forecast of {}", frame=frame.reset_index(drop=True), **walked)


def run_backtest(run: Run[BacktestRequest]) -> Backtest:
    """Replay ``forecast`` at every cutoff from ``start``: rolling-origin evaluation.

    Example:
        >>> past = crudecast.backtest("sample", model="linear", start="2018-06-01", horizon=1)
        >>> past.scoreboard.verdicts["skill"].tolist()
        [False, False]
    """
    request = run.request
    *_, walked = _walk(run, between(request, request.every), request.benchmark)
    walked |= asked_of(walked["scoreboard"], request)
    return run.result(Backtest, "Backtest of {}", frame=_exported(walked["scoreboard"]), **walked)


def _exported(board: WordedScoreboard) -> pd.DataFrame:
    """Keep the naive forecasts that suited a series by its first cutoff: no column looks ahead."""
    firsts = board.frame.groupby("unique_id")["cutoff"].min()
    seen = [each.upto(firsts[name].to_datetime64()) for name, each in board.histories.items()]
    later = [name for name, naive in NAIVE.items() if not any(map(naive.suits, seen))]
    return board.table.drop(columns=[n for n in later if n in board.table and n not in board.frame])


def _walk(
    run: Run[Any], cutoffs: Cutoffs, benchmark: str = BENCHMARK
) -> tuple[list[Record], dict[str, Model], dict[str, Any]]:
    request = run.request
    choices = (request.model, request.interval, request.preset, request.settings)
    benchmark = registry.column_of(benchmark, request.model)
    models = registry.beside_benchmark(*choices, tune=request.tune, benchmark=benchmark)
    records = run.walk(models, request.horizon, cutoffs, level=request.level[-1], lenient=True)
    tables = [forecast_table(record, models, request.level) for record in records]
    histories = {record.history.name: record.history for record in records}
    board = WordedScoreboard(pd.concat(tables, ignore_index=True), benchmark, histories, True)
    family = next(iter(models.values())).family()
    parts = [each for each in family if not isinstance(each, Bands | Auto | PassThrough)]
    return (
        records,
        models,
        {
            "histories": list(histories.values()),
            "models": list(models),
            "scoreboard": board,
            "workings": {r.history.name: r.findings(*parts) for r in records[:MOST_DETAILED]},
        },
    )


forecast, backtest = verb(ForecastRequest, run_forecast), verb(BacktestRequest, run_backtest)
