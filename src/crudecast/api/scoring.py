"""``score``: which forecasts are better, ours or anyone's."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from crudecast.api.printing import PRINT, Printable
from crudecast.api.requests import ScoreRequest
from crudecast.api.result import Result, WordedScoreboard
from crudecast.api.run import Run
from crudecast.errors import InputError, flag, unknown
from crudecast.evaluation.forecast_tables import iso_dates, models_of
from crudecast.evaluation.hurdles import covers
from crudecast.evaluation.joining import join_forecasts
from crudecast.evaluation.layout import shifts_to
from crudecast.evaluation.tracks import BENCHMARK, model_columns
from crudecast.market.calendars import FRIDAY
from crudecast.market.months import settled_averages
from crudecast.report.files import read_back
from crudecast.views.forecasts import ScoresView

_MOST_NAMED = 4
_ATTRIBUTES = {"years": "by_year", "regimes": "by_regime"}


class Scores(Result):
    """The table asked for; ``scoreboard`` holds them all."""

    view = ScoresView

    scoreboard: WordedScoreboard


def table_of(board: WordedScoreboard, name: str) -> pd.DataFrame:
    """Give one of a scoreboard's tables, by the name that ``table`` takes."""
    return getattr(board, _ATTRIBUTES.get(name, name))


def asked_of(board: WordedScoreboard, request: Printable) -> dict[str, Any]:
    """Give the fields of a result that hold the table which was asked for, if one was."""
    if request.table == PRINT:
        printed = board.for_print(request.scores, request.steps)
        return {"tables": {PRINT: printed.frame}, "printed": printed}
    return {"tables": {request.table: table_of(board, request.table)}} if request.table else {}


def run_score(run: Run[ScoreRequest]) -> Scores:
    """Score tables in the backtest layout: the same models' as one record, others side by side.

    They may be paths, frames or results. The tests are Diebold-Mariano, Clark-West and the model
    confidence set, and for bands Kupiec's and Christoffersen's. A desk's project file, given alone,
    scores its ledger.

    Example:
        >>> past = crudecast.backtest("sample", model="linear", start="2018-06-01", horizon=1)
        >>> crudecast.score(past, table="verdicts").to_frame()["model"].tolist()
        ['no-change', 'linear']
    """
    request, frames = run.request, {}
    for number, each in enumerate(request.files, 1):
        if isinstance(each, Result | pd.DataFrame):
            frames[f"table {number}"] = each if isinstance(each, pd.DataFrame) else each.frame
        elif isinstance(each, str | PathLike):
            name = Path(each).name
            frames[str(each) if name in frames else name] = read_back(each)
        else:
            raise InputError(f"A {type(each).__name__} cannot be scored. Give a path or a frame.")
    histories = {h.name: h for each in request.files for h in getattr(each, "histories", ())}
    if request.data is None:
        joined = join_forecasts(frames)
    else:
        history = run.only(run.read(request.data, request, ends=_at_period_ends(frames.values())))
        prices = pd.Series(history.close, history.dates)
        joined = join_forecasts(
            frames, prices, settled_averages(history), partial(shifts_to, history)
        )
        histories = dict.fromkeys(joined.frame["unique_id"].unique(), history) | {
            name: own for name, own in histories.items() if not history.drivers
        }
        use = "only helps to judge the forecasts; it changes none"
        if not covers(history, joined.frame):
            use = f"is not used, since {flag('data')} lacks most of the cutoffs"
        run.notes += [f"The driver {name} {use}." for name in history.drivers]
    run.notes += joined.notes
    board = WordedScoreboard(joined.frame, histories=histories)
    for name in board.misnamed:
        label = f"{name} (given)"
        run.notes.append(f"{name} is shown as {label!r}, since it is not that naive forecast.")
        own = (name, *models_of(board.frame)[name])
        names = {column: label + column.removeprefix(name) for column in own}
        board = replace(board, frame=board.frame.rename(columns=names))
    if request.benchmark != BENCHMARK:
        board = replace(board, benchmark=_column(request.benchmark, board.table))
    asked = asked_of(board, request)
    frame = asked["tables"][request.table]
    named = ", ".join(frames) if len(frames) <= _MOST_NAMED else f"{len(frames)} tables"
    return run.result(Scores, f"Scores of {named}", frame=frame, scoreboard=board, **asked)


def _column(name: str, table: pd.DataFrame) -> str:
    """Find the benchmark, which must have forecast every series."""
    models = {model.lower(): model for model in model_columns(table.columns)}
    if str(name).lower() not in models:
        raise unknown("benchmark", str(name), models.values())
    column = name if name in models.values() else models[name.lower()]
    for series, count in table.groupby("unique_id")[column].count().items():
        if not count:
            raise InputError(
                f"The benchmark {column} has no forecast of {series}. Score that series apart."
            )
    return column


def _at_period_ends(frames: Iterable[pd.DataFrame]) -> bool:
    """Tell tables dated as a backtest dates averages: by months' last days, or by Fridays."""
    cutoffs = iso_dates(
        pd.Index([str(day) for each in frames for day in each.get("cutoff", [])[:60]])
    )
    return bool(cutoffs.is_month_end.all() or (cutoffs.day_of_week == FRIDAY).all())
