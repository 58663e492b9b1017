"""``score``: which forecasts are better, ours or anyone's."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias, Unpack

import pandas as pd

from crudecast.api.result import Result
from crudecast.api.run import Reading, Run
from crudecast.book.averages import settled_averages
from crudecast.errors import InputError, unknown
from crudecast.evaluation.joining import join_forecasts
from crudecast.evaluation.scoreboard import Scoreboard, scoreboard
from crudecast.feeds.options import Source
from crudecast.report.document import Block
from crudecast.report.files import read_back
from crudecast.views import evidence

Forecasts: TypeAlias = str | PathLike[str] | pd.DataFrame | Result
_MOST_NAMED = 4
_TABLES = {
    "scores": "scores",
    "tests": "tests",
    "years": "by_year",
    "regimes": "by_regime",
    "verdicts": "verdicts",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scores(Result):
    """The table asked for; ``scoreboard`` holds them all."""

    scoreboard: Scoreboard

    def answer(self) -> str:
        return evidence.verdicts(self.scoreboard)[0]

    def blocks(self) -> list[Block]:
        board = self.scoreboard
        tables = evidence.score_tables(board) + evidence.split_tables(board, page_only=False)
        return evidence.sentences(board)[1:] + tables

    def details(self) -> list[Block]:
        return evidence.record_charts(self.scoreboard)


def score(
    files: Forecasts | Sequence[Forecasts],
    *more: Forecasts,
    data: Source | None = None,
    table: str = "scores",
    **options: Unpack[Reading],
) -> Scores:
    """Score tables in the backtest layout: the same models' as one record, others side by side.

    Args:
        files: Paths, frames or results of ``backtest``, ``forecast`` or ``outlook``.
        data: The prices, which give no-change and the outcomes that the tables lack.
        table: What ``to_frame`` gives: scores, tests, years, regimes or verdicts.
    """
    given = [*(files if isinstance(files, list | tuple) else [files]), *more]
    run = Run("score", options, files=given, data=data, table=table)
    if table not in _TABLES:
        raise unknown("table", table, _TABLES)
    frames = {}
    for number, each in enumerate(given, 1):
        if isinstance(each, Result | pd.DataFrame):
            frames[f"table {number}"] = each if isinstance(each, pd.DataFrame) else each.frame
        elif isinstance(each, str | PathLike):
            name = Path(each).name
            frames[str(each) if name in frames else name] = read_back(each)
        else:
            raise InputError(f"A {type(each).__name__} cannot be scored. Give a path or a frame.")
    history = None if data is None else run.only(run.read(data))
    if history is None:
        joined = join_forecasts(frames)
    else:
        prices = pd.Series(history.close, history.dates)
        joined = join_forecasts(frames, prices, settled_averages(history))
    run.notes += joined.notes
    board = scoreboard(joined.frame)
    named = ", ".join(frames) if len(frames) <= _MOST_NAMED else f"{len(frames)} tables"
    account = run.account(f"Scores of {named}")
    return Scores(frame=getattr(board, _TABLES[table]), scoreboard=board, **account)
