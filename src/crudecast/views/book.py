"""Views of ``risk --book``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, VAR
from crudecast.dates import day
from crudecast.errors import flag
from crudecast.notes import About
from crudecast.plurals import counted
from crudecast.report.document import Block, Panel, Table, Text
from crudecast.views import risk_panels, wording
from crudecast.views.risk import RiskBacktestView
from crudecast.views.view import MarketNote, beside

if TYPE_CHECKING:
    from crudecast.api.book_risk import BookBacktest, BookRisk

_LINES_SHOWN = 12
_FORMATS = {"line": "d", "quantity": ",.0f", "price": ",.5g", "after": ",.5g", "share": ".1%"}


class BookBacktestView(RiskBacktestView):
    """The record of a book's value at risk."""

    result: "BookBacktest"

    def _holding(self) -> str:
        lines = self.result.lines
        markets = ", ".join(lines["market"].unique())
        return f"a book of {counted(len(lines), 'line')} ({markets})"


class BookView(MarketNote, BookBacktestView):
    """Today's losses, where they come from and what if; on the page, the recent record too."""

    result: "BookRisk"

    def answer(self) -> str:
        result, row = self.result, self.result.frame.iloc[0]
        losses = (
            f"From the close of {row['cutoff']:%Y-%m-%d} to that of {row['ds']:%Y-%m-%d},"
            f" {self._losses(row)}"
        )
        if self.on_page:
            losses = risk_panels.chance_of_loss(result, risk_panels.book_named(result))
        return " ".join([losses, *risk_panels.what_ifs(result, day if self.on_page else str)])

    def page_blocks(self) -> Iterator[Block]:
        result = self.result
        valued = f"The book is valued at the close of {day(result.frame['cutoff'].iloc[0])}."
        yield from (Text(valued, aside=True), *beside(result, About.RISK))
        yield from (*risk_panels.sources(result), *risk_panels.worst(result))
        if len(result.record.known):
            yield from (Panel(wide=True), risk_panels.record_chart(result))

    def blocks(self) -> Iterator[Block]:
        tables = self.result.tables
        if 1 < len(tables["markets"]) < len(self.result.lines):
            yield self._table("Risk by market", tables["markets"])
        yield from self._by_line("Each line's contribution", "contributions", VAR)
        yield Text(
            "Contributions add up to the book's figures. A negative one is a hedge: a little more"
            " of that line would lower the risk."
        )
        if self.result.replay:
            yield from self._by_line("If those days came again", "replay", "pnl")
        if self.result.scenarios:
            yield from self._by_line("In the scenario", "scenario", "pnl")
            yield Text(
                "The other prices move as they usually have with those. That is an average, so a"
                " book of spreads can lose far more than it shows."
            )
        if len(tables["worst"]):
            yield self._table("The worst past stretches at today's prices", tables["worst"])
        yield from self._recent_record()

    def workings(self) -> Iterator[Block]:
        yield from (*self.blocks(), *self._record_tables())

    def _by_line(self, title: str, name: str, by: str) -> Iterator[Block]:
        """Show all the lines on the page, and the largest of many in the terminal."""
        lines = self.result.tables[name]
        if self.on_page or len(lines) <= _LINES_SHOWN:
            yield self._table(title, lines)
            return
        yield self._table(title, lines.loc[lines[by].abs().nlargest(_LINES_SHOWN).index])
        yield Text(
            f"These are the {_LINES_SHOWN} largest of {len(lines):,} lines. The page has them all,"
            f" and so does {flag('table')} {name}."
        )

    def _table(self, title: str, frame: pd.DataFrame) -> Table:
        sums = frame.filter([VAR, SHORTFALL, "pnl"])
        money = ",.0f" if sums.abs().max(axis=None) >= 1000 else ",.2f"
        if VAR in frame and not self.on_page:  # So that a line fits the terminal's width.
            frame = frame.drop(columns="price", errors="ignore")
        title = wording.titled(title, wording.currency(self.result.history))
        return Table(title, frame, _FORMATS | dict.fromkeys(sums, money))
