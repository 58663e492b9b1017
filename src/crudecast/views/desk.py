"""The view of a desk: every market at a glance, then each in turn, and the record as issued."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crudecast.dates import day
from crudecast.notes import About, Note
from crudecast.plurals import counted, joined
from crudecast.report.document import Block, Glance, Heading, Panel, Table, Text
from crudecast.views import glance, leads, market_panels, money_panels, risk_panels
from crudecast.views.brief import BriefView, MorningNote

if TYPE_CHECKING:
    from crudecast.api.desk_page import DeskPage

_KINDS = {"forecast": "price", "outlook": "monthly averages", "var": "value at risk"}
_MOST_NAMED = 3
_MOST_LEADING = 2
"""More lines of money than this go under the markets, which must fit a phone's first screen."""
_RECORDS = {
    True: "Forecasts as they were issued, against what happened",
    False: "Trial forecasts for past days, from the prices known then, against what happened",
}


class DeskView(MorningNote):
    """The terminal has the first screen and the money; the page has every panel."""

    result: "DeskPage"

    def alerts(self) -> list[str]:
        failed, stale = self.result.failed, self.result.stale
        said = [f"No figures could be made for {_listed(list(failed))}."] if failed else []
        if len(stale) >= _MOST_NAMED:
            return [*said, f"Prices are out of date for {_listed(list(map(self._name, stale)))}."]
        return said + [_out_of_date(self._name(key), *dates) for key, dates in stale.items()]

    def answer(self) -> str:
        briefs, said = self.result.briefs, []
        if len(briefs) == 1:
            said += [each.answer() for each in briefs.values()]
        elif briefs:
            said += [self._mover(), self._levels()]
        if not briefs:
            books = self.result.books.items()
            said += [f"{self._name(key)} has {risk_panels.at_risk(b)} at risk." for key, b in books]
        return " ".join(filter(None, said)) or "There are no figures today."

    def blocks(self) -> Iterator[Block]:
        result = self.result
        if not self.on_page:
            yield from self._failures()
        if result.briefs:
            briefs = result.briefs.items()
            rows = Glance([glance.market(b, result.today, k in result.stale) for k, b in briefs])
            lines: list[Block] = list(map(Text, self._money())) if self.on_page else []
            yield from [*lines, rows] if len(lines) <= _MOST_LEADING else [rows, *lines]
        for key, brief in result.briefs.items():
            if self.on_page:
                yield Heading(brief.history.name)
                chosen = brief.lead.verdict.model != "auto"
                if (brief.lead.proven or chosen) and len(result.briefs) > 1:
                    yield Text(BriefView(brief).gist())
                late = [] if key in result.stale else [About.OLD_PRICE]
                yield from market_panels.panels(brief, self._changes(key), *late)
            elif money := list(market_panels.money(brief)):
                yield from (Heading(brief.history.name), *money)
        for key, book in result.books.items():
            yield Heading(self._name(key))
            yield from risk_panels.losses(book, risk_panels.book_named(book))
            yield from (*map(Text, risk_panels.what_ifs(book)), *risk_panels.sources(book))
            yield from money_panels.changed(self._changes(key), {})
        if self.on_page and len(result.record):
            yield Heading(
                "The days ahead, and the record" if len(self._coming) > 1 else "The record"
            )
            yield from (*glance.coming_up(self._coming), *self._record())

    def workings(self) -> Iterator[Block]:
        yield from self._failures()
        for brief in self.result.briefs.values():
            yield from BriefView(brief).workings(f"{brief.history.name}: ")
            yield _made(brief.provenance)
        for name, book in self.result.books.items():
            yield from (Heading(name), *book.view(book).blocks(), _made(book.provenance))

    def notes(self) -> list[Note]:
        """Leave out what the alerts and the workings say, and add each answer's own."""
        said = (About.OLD_PRICE, About.FAILURE)
        notes = [note for note in super().notes() if note.about not in said]
        for key, each in {**self.result.briefs, **self.result.books}.items():
            notes += [
                Note(f"{self._name(key)}: {note}", note.about, note.plain)
                for note in map(Note.of, each.notes)
                if not (key in self.result.stale and note.about is About.OLD_PRICE)
            ]
        return notes

    @cached_property
    def _coming(self) -> pd.DataFrame:
        """Every market's events from today, each once, and with whose expiry it is."""
        rows = {
            (date, f"{brief.history.name}: contract expiry" if kind == "expiry" else kind): None
            for brief in self.result.briefs.values()
            for date, kind in brief.coming.to_numpy()
            if date >= self.result.today
        }
        return pd.DataFrame(list(rows), columns=["date", "kind"])

    def _name(self, key: str) -> str:
        if key in self.result.books:
            return self.result.books[key].name or key
        return self.result.briefs[key].history.name if key in self.result.briefs else key

    def _changes(self, key: str) -> pd.DataFrame:
        return self.result.changes[self.result.changes["series"] == key]

    def _failures(self) -> Iterator[Block]:
        return (Text(f"{name}: {why}") for name, why in self.result.failed.items())

    def _money(self) -> Iterator[str]:
        """Give each bill a line, and then each position and book."""
        briefs = self.result.briefs
        for key, brief in briefs.items():
            if brief.outlook and brief.outlook.bill:
                yield f"{self._name(key)}: {money_panels.in_brief(brief.outlook)}"
        positions = [(key, each.position) for key, each in briefs.items() if each.position]
        for key, risk in (*positions, *self.result.books.items()):
            yield f"{self._name(key)}: {risk_panels.in_brief(risk)}"

    def _mover(self) -> str:
        fresh = [each for key, each in self.result.briefs.items() if key not in self.result.stale]
        moved = [each for each in fresh if leads.sign(each.lead, each.history)]
        if not moved:
            return ""
        most = max(moved, key=lambda each: np.nan_to_num(abs(each.lead.share)))
        history = most.history
        return (
            f"{history.name} moved most, {leads.move(most.lead, history)} to"
            f" {leads.priced(history.close[-1], history)}."
        )

    def _levels(self) -> str:
        briefs = self.result.briefs.values()
        proven = [each.history.name for each in briefs if each.lead.proven]
        if len(proven) == len(briefs):
            return "Forecasts of every price have beaten assuming no change."
        if not proven:
            return "No forecast of these prices has beaten assuming no change, so go by the ranges."
        return (
            f"Only forecasts of {_listed(proven)} have beaten assuming no change; for the rest, go"
            " by the ranges."
        )

    def _record(self) -> Iterator[Block]:
        record = self.result.record
        checked = record[record["scored"] > 0]
        if checked.empty:
            yield Panel("No forecast has come due yet")
            yield Text("Each is kept as it was issued, and will be set against what happens.")
            return
        for live, title in _RECORDS.items():
            if len(rows := checked[checked["live"] == live]):
                yield from (Panel(wide=True), Table(title, self._checks(rows)))
        if checked["scored"].min() < leads.FEWEST_CASES:
            yield Text(f"Fewer than {leads.FEWEST_CASES} checks prove little.", aside=True)

    def _checks(self, record: pd.DataFrame) -> pd.DataFrame:
        """Word some rows of the record, with the errors of those that are long enough to judge."""
        rows = [
            (
                f"{self._name(row.series)}, {_KINDS[row.kind]}",
                f"{row.scored:,.0f} of {row.issued:,.0f}",
                _outcome(row),
            )
            for row in record.itertuples()
        ]
        frame = pd.DataFrame(rows, columns=["Forecast", "Checked so far", "Outcome"])
        ratios = record["error_ratio"].where(record["scored"] >= leads.FEWEST_CASES)
        if ratios.notna().any():
            frame["Error, against assuming no change"] = list(map(_error, ratios))
        return frame


def _out_of_date(name: str, last: np.datetime64, due: np.datetime64) -> str:
    """Say that a price is old."""
    return (
        f"{name} is out of date: its last price is of {day(last)}, and that of {day(due)} is due."
    )


def _outcome(row: Any) -> str:
    if row.kind == "var":
        return (
            f"Exceeded {counted(int(row.breaches), 'time')}" if row.breaches else "Never exceeded"
        )
    return "-" if pd.isna(row.held_80) else f"{row.held_80:.0%} in the likely range"


def _error(ratio: float) -> str:
    if not np.isfinite(ratio):
        return "-"
    size = f"{abs(ratio - 1):.0%}"
    return "the same" if size == "0%" else f"{size} {'smaller' if ratio < 1 else 'larger'}"


def _made(provenance: dict[str, str]) -> Text:
    facts = (f"{name}: {fact}" for name, fact in provenance.items() if name != "Version")
    return Text(". ".join(facts), aside=True)


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return joined(names)
