"""Views of ``risk --book``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, VAR
from crudecast.errors import flag
from crudecast.plurals import counted
from crudecast.report.document import Block, Table, Text
from crudecast.views import wording
from crudecast.views.risk import RiskBacktestView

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

    def _horizon(self) -> str:
        return counted(self.result.horizon, "trading day")


class BookView(BookBacktestView):
    """Today's losses, where they come from and what if; on the page, the recent record too."""

    result: "BookRisk"

    def answer(self) -> str:
        result, row = self.result, self.result.frame.iloc[0]
        words = [
            f"From the close of {row['cutoff']:%Y-%m-%d} to that of {row['ds']:%Y-%m-%d},"
            f" {self._losses(row)}"
        ]
        if result.replay:
            days = f"the days from {result.replay.start} to {result.replay.end}"
            words.append(f"If {days} came again, it would {self._make(row['replay'])}.")
        if result.scenarios:
            reached = " and ".join(
                f"{each.market}{f' for {each.month}' if each.month else ''} at {each.price:,.10g}"
                for each in result.scenarios
            )
            words.append(f"With {reached}, it would {self._make(row['scenario'])}.")
        return " ".join(words)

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
        return super().blocks()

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

    def _make(self, profit: float) -> str:
        amount = wording.money(abs(profit), self.result.history)
        return f"{'lose' if profit < 0 else 'make'} {amount}"
