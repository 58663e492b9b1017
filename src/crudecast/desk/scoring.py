"""``score``, which for a project file scores the ledger."""

from functools import wraps

import pandas as pd

from crudecast.api.printing import SCORE_TABLES
from crudecast.api.requests import ScoreRequest
from crudecast.api.result import Result, WordedScoreboard
from crudecast.api.run import Run
from crudecast.api.scoring import Scores, run_score, table_of
from crudecast.api.verbs import verb
from crudecast.desk.identity import of_other_series, unscored_notes
from crudecast.desk.ledger import read_ledger
from crudecast.desk.outcomes import ABOUT
from crudecast.desk.prices import prices_of, separated
from crudecast.desk.project import in_keys, project_path, read_project
from crudecast.desk.record import changes_of, issued_tables, record_of
from crudecast.errors import InputError
from crudecast.feeds.sources.sharing import sharing_sources
from crudecast.views.ledger import LedgerView


class LedgerScores(Result):
    """A ledger's record. ``tables`` also has each entry, and the newest ones' ``changes``."""

    view = LedgerView


def score_ledger(run: Run[ScoreRequest]) -> LedgerScores:
    """Score what a desk issued against its sources' prices as they are now."""
    request, path = run.request, project_path(run.request.project)
    given = {"as_of": request.as_of, "no_cache": request.no_cache or None}
    project = read_project(path, {name: each for name, each in given.items() if each is not None})
    ledger, prices = read_ledger(project.ledger), {}
    if ledger.entries.empty:
        raise InputError(f"{project.ledger} has no entries yet. `crudecast run` makes them.")
    questions = []
    with sharing_sources():
        for question, own in (pair for each in project.questions for pair in separated(each)):
            questions.append(question)
            try:
                prices[question.key] = prices_of(question, own, ledger)
            except InputError as error:
                run.notes.append(f"{question.key}: {in_keys(error)}")
    for key in ledger.entries["series"].unique():
        if key not in prices:
            run.notes.append(f"{key} is not scored, since {path.name} gives no prices for it.")
    others = of_other_series(ledger, questions, prices)
    run.notes += unscored_notes(ledger, others)
    tables = issued_tables(ledger, prices, others.index)
    newest = ledger.entries.sort_values("cutoff", kind="stable")
    newest = newest.drop_duplicates(["series", "kind"], keep="last").sort_index()
    changes = changes_of(ledger, newest.index.difference(others.index), others.index)
    tables |= {"record": record_of(ledger, tables), "changes": changes}
    if request.table in SCORE_TABLES:
        tables[request.table] = _scored(tables["ledger"], request.table)
    frame = tables[request.table]
    return run.result(LedgerScores, f"Record of {path.name}, as issued", frame=frame, tables=tables)


def _scored(forecasts: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give one of a scoreboard's tables for the live forecasts, and again for the others."""
    found = []
    for live, rows in forecasts[forecasts["first"]].groupby("live"):
        board = WordedScoreboard(
            rows.drop(columns=ABOUT[1:]).dropna(axis=1, how="all").assign(y=rows["y"])
        )
        found.append(table_of(board, name).assign(live=live))
    if not found:
        return forecasts[["unique_id", "live"]].head(0)
    return pd.concat([each for each in found if len(each)] or found, ignore_index=True)


@wraps(run_score)
def _either(run: Run[ScoreRequest]) -> Scores | LedgerScores:
    return score_ledger(run) if run.request.project else run_score(run)


score = verb(ScoreRequest, _either)
