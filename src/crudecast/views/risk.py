"""Views of ``risk``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, SHORTFALL_LEVEL, VAR, VAR_LEVEL
from crudecast.dates import day
from crudecast.notes import About
from crudecast.plurals import counted
from crudecast.report.document import Block, Fan, Panel, Table, Text, Trace
from crudecast.views import risk_panels, wording
from crudecast.views.paths import path_fan
from crudecast.views.view import MarketNote, View, beside_fan

if TYPE_CHECKING:
    from crudecast.api.risk import Risk
    from crudecast.api.risk_record import RiskBacktest

_WORST_SHOWN = 10


class RiskBacktestView(View):
    """The record of a value at risk."""

    result: "RiskBacktest"

    def answer(self) -> str:
        subject = f"The {VAR_LEVEL}% value at risk of {self._holding()} over {self._horizon()}"
        if self.result.record.known.empty:
            return f"{subject} cannot be scored: no profit or loss is known yet."
        light = self.result.scores["light"][0]
        return f"{subject} {self._breach_count()}, and its Basel light is {light}."

    def blocks(self) -> Iterator[Block]:
        if len(self.result.record.known):
            methods = self.result.record.methods
            textbook = Trace("By historical simulation", -methods["historical"], "guide")
            yield risk_panels.record_chart(self.result, textbook)
        yield from self._record_tables()

    def _record_tables(self) -> Iterator[Block]:
        known, horizon = self.result.record.known, self.result.horizon
        if known.empty:
            return
        scores, currency = self.result.scores, wording.currency(self.result.history)
        tests = {"kupiec": "Kupiec p", "christoffersen": "Christoffersen p"}
        names = tests | {"light": "Basel light", "loss": "quantile loss"}
        formats = {"rate": ".2%"} | dict.fromkeys(tests.values(), ".3f")
        scores = scores.drop(columns="n").rename(columns=names)
        yield Table("Beside historical simulation and EWMA", scores, formats)
        spaced = f" The tests use one cutoff in {horizon}." if horizon > 1 else ""
        yield Text(
            "A small Kupiec p means too many or too few breaches, and a small Christoffersen p"
            " that they cluster. The light is for the last 250 outcomes. A lower quantile loss"
            f" is better.{spaced}"
        )
        if len(breaches := self.result.record.breaches.rename(columns={"ds": "date"})):
            yield Table(wording.titled("Every breach", currency), breaches, page_only=True)
        worst = known.nsmallest(_WORST_SHOWN, "pnl").rename(columns={"ds": "date"})
        yield Table(wording.titled("The worst days", currency), worst)

    def _horizon(self) -> str:
        return wording.bars(self.result.horizon, self.result.history)

    def _holding(self) -> str:
        return risk_panels.holding(self.result)

    def _breach_count(self) -> str:
        breached = self.result.record.known["breach"]
        return (
            f"was breached at {breached.sum():,} of {counted(len(breached), 'check')}"
            f" ({breached.mean():.2%}, where {100 - VAR_LEVEL}% is due)"
        )

    def _losses(self, row: pd.Series) -> str:
        at_risk, shortfall = (wording.money(row[n], self.result.history) for n in (VAR, SHORTFALL))
        return (
            f"{self._holding()} has a {VAR_LEVEL}% value at risk of {at_risk} and a"
            f" {SHORTFALL_LEVEL}% expected shortfall of {shortfall}."
        )

    def _recent_record(self) -> Iterator[Block]:
        if len(self.result.record.known):
            yield Text(f"Recent record: the value at risk {self._breach_count()}.")


class RiskView(MarketNote, RiskBacktestView):
    """Today's losses and odds; on the page, the recent record too."""

    result: "Risk"

    def answer(self) -> str:
        history = self.result.history
        return f"{wording.closed_at(history, self.dating(history))} {self.gist()}"

    def gist(self) -> str:
        history, row, words = self.result.history, self.result.frame.iloc[0], []
        by = f"By {self.dating(history)(row['ds'].to_datetime64())}"
        if self.result.position is not None:
            plain = risk_panels.chance_of_loss(self.result, self._holding())
            words.append(plain if self.on_page else f"{by}, {self._losses(row)}")
            if self.on_page:
                return words[0]  # The odds have their own table.
        for side, price, ending, touching in self.result.odds.drop_duplicates("side").to_numpy():
            there = history.close[-1] >= price if side == "above" else history.close[-1] <= price
            touch = "it is there now" if there else f"of touching it {wording.chance(touching)}"
            words.append(
                f"{'The' if words else f'{by}, the'} chance of ending {side} {price:,.10g} is"
                f" {wording.chance(ending)}, and {touch}."
            )
        return " ".join(words)

    def blocks(self) -> Iterator[Block]:
        odds = self.result.odds
        yield self._fan()
        if len(odds):
            formats = {"price": ",.10g", "ending": ".1%", "touching": ".1%"}
            yield Table(f"Odds over {self._horizon()}", odds, formats)
            yield Text("Touching counts closes only, so a touch within a day is likelier.")
        yield from self._recent_record()

    def page_blocks(self) -> Iterator[Block]:
        result = self.result
        yield from (Panel(wide=True), self._fan())
        yield from beside_fan(result, About.CURVE)
        if len(result.odds):
            yield from risk_panels.odds(result.odds, day(result.frame["ds"].iloc[0]))
        if len(result.record.known):
            yield from (Panel(wide=True), risk_panels.record_chart(result))

    def workings(self) -> Iterator[Block]:
        return self._record_tables()

    def _fan(self) -> Fan:
        odds, bands = self.result.odds, self.result.bands
        asked = pd.Series(odds["price"].to_numpy(), bands.index[-1:].repeat(len(odds)))
        marks = {"Prices asked about": asked} if len(odds) else {}
        return path_fan(self.result.history, bands, marks)
