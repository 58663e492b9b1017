"""``risk --book``: what a book can lose, which lines make that risk, and its record."""

from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.book_markets import load_book
from crudecast.api.cutoffs import between, recent
from crudecast.api.requests import RiskRequest
from crudecast.api.risk_record import RiskBacktest, unscored_notes
from crudecast.api.run import Run
from crudecast.api.what_if import Replay, Scenario
from crudecast.arrays import Ints
from crudecast.book import portfolio_stress as stress
from crudecast.book.exposure import SHORTFALL, VAR, VAR_LEVEL, losses
from crudecast.book.portfolio import Portfolio
from crudecast.book.valuation import valued_cutoffs
from crudecast.engine import Job, Model, Quantiles
from crudecast.errors import InputError
from crudecast.evaluation.breaches import RiskRecord, textbook_vars
from crudecast.forecasters import registry
from crudecast.forecasters.point.naive import NoChange
from crudecast.market.calendars import Calendar
from crudecast.market.contracts import fronts
from crudecast.market.history import History
from crudecast.notes import About, Note
from crudecast.views.book import BookBacktestView, BookView

_STRETCHES = (1, 5, 21)
_EWMA_SHARE = 0.25
"""RiskMetrics' weight in the value at risk. A book has no ranges or implied volatility to read,
and on 2010-16 the mixture lost 1% less than either alone. More of it is breached too often."""


class BookBacktest(RiskBacktest):
    """The record of a book's value at risk.

    Attributes:
        history: The days that all its markets trade, with the running profit as ``close``.
        lines: ``line, market, contract, quantity, unit`` of each.
    """

    view = BookBacktestView

    lines: pd.DataFrame


class BookRisk(BookBacktest):
    """A book's risk today. Its ``tables`` hold the contributions, worst stretches and what-ifs."""

    view = BookView

    book: Portfolio
    name: str | None
    replay: Replay | None
    scenarios: tuple[Scenario, ...]


def run_book(run: Run[RiskRequest]) -> BookBacktest:
    """Apply each cutoff's book to the past, and give that one series bands."""
    request, horizon = run.request, run.request.horizon
    [(name, bands)] = registry.configured(
        {str(request.model[0]).lower(): registry.with_bands(NoChange())}, None, request.settings
    ).items()
    book, prices, markets = load_book(run)
    run.unused("a book's bands need no paths", "paths")
    dates, ready = book.board.dates, bands.reach(Job(horizon)).minimum - 1
    running = {"close": np.append(0, np.nancumsum(book.profits(1))[:-1])}
    days = History("The book", dates, running, Calendar(), book.positions[0].unit.money[0])
    if len(days) <= ready:
        raise InputError(
            f"The book's markets have prices on {len(days)} days in common, and {ready + 1} are"
            " needed. Give each curve's history."
        )
    asked = (recent if request.live else between(request))(days, ready)
    cutoffs = valued_cutoffs(book, asked, ready, request.live)
    what_if = {}
    if request.replay:
        what_if["replay"] = stress.replayed(book, request.replay.start, request.replay.end)
    if prices:
        what_if["scenario"] = stress.conditioned(book, prices, markets)

    table, record = _record(run, book, name, bands, cutoffs)
    lines, subject = book.to_frame(), request.name or "the book"
    fields: dict[str, Any] = {"history": days, "position": None, "horizon": horizon}
    fields |= {"record": record, "lines": lines.drop(columns="price")}
    if not request.live:
        due = table["pnl"].to_numpy()[cutoffs + horizon < len(days)]
        run.notes += unscored_notes(due, len(table), "a price that their profit needs is missing")
        every, title = {"risk": table} | record.tables, f"Risk record of {subject}"
        return run.result(BookBacktest, title, frame=table, tables=every, **fields)

    frame, shares = table.tail(1).reset_index(drop=True), book.shares()
    parts = {measure: shares * frame[measure][0] + 0.0 for measure in (VAR, SHORTFALL)}
    frame = frame.assign(**{kind: each["pnl"].sum() for kind, each in what_if.items()})
    lines = lines.assign(**parts, share=shares)
    tables = {
        "risk": frame,
        "contributions": lines,
        "markets": lines.groupby("market", as_index=False)[[VAR, SHORTFALL, "share"]].sum(),
        "worst": stress.worst_stretches(book, (horizon, *_STRETCHES)),
    }
    run.notes += _expiry_notes(book, horizon)
    fields |= {"book": book, "name": request.name}
    fields |= {"replay": request.replay, "scenarios": request.scenario or ()}
    every = tables | what_if | record.tables
    return run.result(BookRisk, f"Risk of {subject}", frame=frame, tables=every, **fields)


def _record(
    run: Run[RiskRequest], book: Portfolio, name: str, bands: Model, cutoffs: Ints
) -> tuple[pd.DataFrame, RiskRecord]:
    """Walk one series for each run of cutoffs over which the book keeps its ranks."""
    horizon, dates, own = run.request.horizon, book.board.dates, {}
    for rows in book.between_rolls(cutoffs):
        series = book.as_series(int(rows[-1]))
        own[series] = series.dates.searchsorted(dates[rows])
    level, measured = 2 * VAR_LEVEL - 100, []
    for walked in run.walk({name: bands}, horizon, lambda each, _: own[each], list(own), level):
        series, rows = walked.history, walked.cutoffs
        found = losses(Quantiles(walked.rows(bands)[:, -1]), series.close[rows], 1)
        rivals = {key: each[rows] for key, each in textbook_vars(series, 1, horizon).items()}
        blended = (1 - _EWMA_SHARE) * found[0] + _EWMA_SHARE * np.nan_to_num(rivals["ewma"])
        shortfall = blended * np.divide(found[1], found[0], np.ones(len(rows)), where=found[0] > 0)
        measured.append(pd.DataFrame({VAR: blended, SHORTFALL: shortfall} | rivals))
    methods = pd.concat(measured, ignore_index=True)
    table = pd.DataFrame(
        {
            "ds": book.board.dates_ahead(horizon)[cutoffs + horizon],
            "cutoff": dates[cutoffs],
            "pnl": book.profits(horizon)[cutoffs],
        }
    ).join(methods[[VAR, SHORTFALL]])
    rivals = {key: methods[key].to_numpy() for key in rivals}
    return table, RiskRecord.beside(table, name, rivals, horizon)


def _expiry_notes(book: Portfolio, horizon: int) -> list[str]:
    end, markets = book.board.dates_ahead(horizon)[-1:], book.board.markets
    return [
        Note.for_all(
            f"{leg.market} {leg.contract} expires within the horizon, and is taken to be rolled"
            " into the next contract.",
            About.RISK,
        )
        for leg in book.legs
        if leg.month is not None and leg.month < fronts(markets[leg.series].calendar, end)[0]
    ]
