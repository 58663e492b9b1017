"""A desk's prices: the series of a long file, and the markets that a book holds or once held."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from crudecast.api.outlook import read_with_hedges
from crudecast.api.requests import RiskRequest
from crudecast.api.run import Run
from crudecast.book.positions import SPOT
from crudecast.desk.ledger import Ledger
from crudecast.desk.project import Question
from crudecast.errors import InputError
from crudecast.feeds.loading import load_drivers, load_fronts
from crudecast.feeds.picking import pick_table
from crudecast.feeds.reading.columns import split_series
from crudecast.feeds.sources.opening import open_source
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS


def separated(question: Question) -> Iterator[tuple[Question, Run]]:
    """Give each series of a long file a key, ``KEY/NAME``, and a run that can fail alone."""
    request, found = question.request, {}
    with suppress(InputError):  # The run will say why.
        if not question.is_book:
            found = _runs_by_name(question)
    if len(found) < 2:
        yield question, Run(request)
        return
    for name, run in found.items():
        yield replace(question, key=f"{question.key}/{name}", request=run.request), run


def _runs_by_name(question: Question) -> dict[str, Run]:
    request = question.request
    opened = open_source(request.source, request)
    column = request.column or opened.column
    names = split_series(pick_table(opened, [column] if column else []))
    if len(names) < 2 or request.name:
        return {}
    if not column:
        return {name: Run(replace(request, column=name)) for name in names}
    runs = {}
    for history in Run(request).histories:
        runs[history.name] = Run(request)
        runs[history.name].keep([history])
    return runs


def prices_of(
    question: Question, run: Run, ledger: Ledger, loaded: Mapping[str, History] | None = None
) -> dict[str, History]:
    """Load what a question's entries are scored on, apart from a book's ``loaded`` markets."""
    if not question.is_book:
        return {question.key: read_with_hedges(run)[0]}
    own = ledger.entries.index[ledger.entries["series"] == question.key]
    held = ledger.holdings["market"][ledger.holdings["entry"].isin(own)]
    return _markets(question.request, set(held), loaded or {})


def _markets(
    request: RiskRequest, held: set[str], loaded: Mapping[str, History]
) -> dict[str, History]:
    """Load those of some markets that a book still has prices for, whatever it holds today."""
    curves = dict(request.curve or {})
    lacking = [name for name in held if name in INSTRUMENTS and name not in curves]
    if "" in curves and len(lacking) == 1:
        curves[lacking[0]] = curves[""]
    held = held - loaded.keys()
    used = replace(
        request,
        curve={name: each for name, each in curves.items() if name in held},
        drivers={
            name: each for name, each in (request.drivers or {}).items() if name + SPOT in held
        },
    )
    spots = {name + SPOT: each for name, each in load_drivers(used).items()}
    return {**loaded, **load_fronts(used, 0), **spots}
