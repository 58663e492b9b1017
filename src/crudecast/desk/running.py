"""``run``: answer all that a desk asks, keep it in the ledger, and write the page."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd

from crudecast.api.briefing import run_brief
from crudecast.api.desk_page import DeskPage, Stale
from crudecast.api.requests import RunRequest
from crudecast.api.risk import run_risk
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.book.positions import SPOT
from crudecast.dates import day
from crudecast.desk.entries import Issue
from crudecast.desk.identity import of_other_series, unscored_notes
from crudecast.desk.ledger import Entry, add_entries, check_ledger, read_ledger
from crudecast.desk.prices import prices_of, separated
from crudecast.desk.project import Project, Question, in_keys, project_path, read_project
from crudecast.desk.record import changes_of, issued_tables, record_of
from crudecast.desk.timing import is_sample, overdue
from crudecast.errors import InputError
from crudecast.evaluation.tables import Tables
from crudecast.feeds.cleaning import answer_day
from crudecast.feeds.sources import downloads
from crudecast.feeds.sources.sharing import sharing_sources
from crudecast.market.history import History
from crudecast.notes import About, Note
from crudecast.redaction import redacted
from crudecast.report.destinations import PAGE_ENDINGS, check_destination


@dataclass
class _Morning:
    """The answers so far, by key."""

    now: datetime
    briefs: dict[str, Any] = field(default_factory=dict)
    books: dict[str, Any] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    stale: dict[str, Stale] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def answer(self, question: Question, run: Run) -> None:
        key, request = question.key, question.request
        if question.is_book:
            risk: Any = run_risk(run)
            drivers = {name + SPOT: each for name, each in (request.drivers or {}).items()}
            markets = risk.book.board.markets
            read = [(each, drivers.get(name, "")) for name, each in markets.items()]
            self.entries.append(self._issue(question, read).of_book(risk))
            self.books[key] = risk
        else:
            brief: Any = run_brief(run)
            read = [(brief.parts["Forecast"].histories[0], request.source)]
            self.entries += list(self._issue(question, read).of_brief(brief.parts))
            self.briefs[key] = brief

    def _issue(self, question: Question, read: list[tuple[History, str]]) -> Issue:
        """Judge the prices' age. Only fresh ones, asked of today, make a live entry."""
        today = answer_day(self.now, question.request.as_of)
        real = [pair for pair in read if not is_sample(pair[1])]
        late = (overdue(*pair, question.delay, today) for pair in real)
        if stale := min(filter(None, late), default=None):
            self.stale[question.key] = stale
        live = question.request.as_of is None and not stale and len(real) == len(read)
        return Issue(question, downloads.now(), live)

    def notes(self) -> Iterator[Note]:
        for key, why in self.failed.items():
            yield Note(f"{key} failed. {why}", About.FAILURE, name=key)
        for key, (last, due) in self.stale.items():
            words = f"{key} is stale: its last price is of {last}, and that of {due} is due."
            yield Note(words, About.OLD_PRICE, name=key)

    @contextmanager
    def isolating(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failed[key] = in_keys(error)
        except Exception as error:
            self.failed[key] = redacted(f"crudecast failed with {type(error).__name__}: {error}")


def run_desk(run: Run[RunRequest]) -> DeskPage:
    """Answer all that a project file asks, add it to the ledger, and write the page.

    A series or book that fails does not stop the rest: see ``failed``, ``stale`` and
    ``exit_status`` on the result.
    """
    request = run.request
    given = {f.name: getattr(request, f.name) for f, _ in request.declared() if f.kw_only}
    overrides = {name: each for name, each in given.items() if each != getattr(RunRequest, name)}
    project = read_project(project_path(request.project), overrides)
    _check_outputs(project)
    morning, questions = _Morning(downloads.now()), []
    with sharing_sources():
        for question, own in (pair for each in project.questions for pair in separated(each)):
            questions.append(question)
            with morning.isolating(question.key):
                morning.answer(question, own)
        todays = add_entries(project.ledger, morning.entries)
        ledger = read_ledger(project.ledger)
        prices = {k: {k: each.parts["Forecast"].histories[0]} for k, each in morning.briefs.items()}
        for question in (each for each in questions if each.is_book):
            if risk := morning.books.get(question.key):
                prices[question.key] = loaded = risk.book.board.markets
                with suppress(InputError):  # Only a market that it no longer holds is lost.
                    prices[question.key] = prices_of(question, run, ledger, loaded)
    others = of_other_series(ledger, questions, prices)
    issued = issued_tables(ledger, prices, others.index)
    record, changes = record_of(ledger, issued), changes_of(ledger, todays, others.index)
    record = record[record["series"].isin([*morning.briefs, *morning.books])]
    today = max(answer_day(morning.now, each.request.as_of) for each in questions)
    title = f"Market note, {day(today)}"
    samples = all(not each.is_book and is_sample(each.request.source) for each in questions)
    if samples and morning.briefs:
        # A sample's last day is long past, and is the only today that its page can have.
        today = max(each.history.dates[-1] for each in morning.briefs.values()).astype("M8[D]")
        title = f"Market note on sample prices, {day(today)}"
    run.notes += [*morning.notes(), *unscored_notes(ledger, others)]
    tables = {"changes": changes, "record": record} | _sheets(morning.briefs, morning.books)
    answers = {name: getattr(morning, name) for name in ("briefs", "books", "failed", "stale")}
    page = run.result(
        DeskPage,
        title,
        frame=changes,
        tables=tables,
        changes=changes,
        record=record.reset_index(drop=True),
        today=today,
        **answers,
    )
    page.report(project.page)
    if project.workbook:
        page.save(project.workbook)
    return page


def _check_outputs(project: Project) -> None:
    check_destination(project.page, PAGE_ENDINGS)
    if project.workbook:
        check_destination(project.workbook, [".xlsx"])
    check_destination(project.ledger, [project.ledger.suffix.lower()])
    check_ledger(project.ledger)


def _sheets(briefs: Mapping[str, Any], books: Mapping[str, Any]) -> Tables:
    """Stack the tables of each name, with the key that each row is for."""
    found: dict[str, dict[str, Callable[[], pd.DataFrame]]] = {}
    results = [
        (key, title, part) for key, each in briefs.items() for title, part in each.parts.items()
    ]
    results += [(key, "Book", each) for key, each in books.items()]
    for key, title, result in results:
        tables = result.tables or {"": result.frame}
        for name in tables:
            sheet = re.sub(r"\W+", "-", f"{title} {name}".lower().strip())
            found.setdefault(sheet, {})[key] = partial(tables.__getitem__, name)
    return Tables({sheet: partial(_stacked, makers) for sheet, makers in found.items()})


def _stacked(makers: Mapping[str, Callable[[], pd.DataFrame]]) -> pd.DataFrame:
    tables = {key: make().drop(columns="series", errors="ignore") for key, make in makers.items()}
    return pd.concat(tables, names=["series"]).reset_index("series").reset_index(drop=True)


run = verb(RunRequest, run_desk)
