"""Views of ``risk``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.book.exposure import SHORTFALL, SHORTFALL_LEVEL, VAR, VAR_LEVEL
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import wording
from crudecast.views.paths import path_fan
from crudecast.views.view import View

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
            return f"{subject} cannot be scored: no cutoff has a known profit or loss."
        light = self.result.scores["light"][0]
        return f"{subject} {self._breach_count()}, and its Basel light is {light}."

    def blocks(self) -> Iterator[Block]:
        record, horizon = self.result.record, self.result.horizon
        methods, known, scores = record.methods, record.known, record.scores
        if known.empty:
            return
        model, currency = scores["method"][0], wording.currency(self.result.history)
        traces = [
            Trace(f"{model}'s value at risk", -methods[model]),
            Trace("breach", known[known["breach"]].set_index("ds")["pnl"], "dots"),
            Trace("profit or loss", methods["pnl"]),
            Trace("historical simulation's", -methods["historical"], "guide"),
        ]
        title = f"The record of {VAR_LEVEL}% value at risk over {self._horizon()}"
        yield Chart(title, "Date", wording.titled("Profit", currency), traces)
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
        return counted(self.result.horizon, "step")

    def _holding(self) -> str:
        position = self.result.position or 0
        held = wording.quantity(abs(position), self.result.history)
        return f"a {'long' if position > 0 else 'short'} position of {held}"

    def _breach_count(self) -> str:
        breached = self.result.record.known["breach"]
        return (
            f"was breached at {breached.sum():,} of {len(breached):,} cutoffs"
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


class RiskView(RiskBacktestView):
    """Today's losses and odds; on the page, the recent record too."""

    result: "Risk"

    def answer(self) -> str:
        return f"{wording.closed_at(self.result.history)} {self.gist()}"

    def gist(self) -> str:
        history, row, words = self.result.history, self.result.frame.iloc[0], []
        by = f"By {history.calendar.label(row['ds'].to_datetime64())}"
        if self.result.position is not None:
            words.append(f"{by}, {self._losses(row)}")
        for side, price, ending, touching in self.result.odds.drop_duplicates("side").to_numpy():
            there = history.close[-1] >= price if side == "above" else history.close[-1] <= price
            touch = "it is there now" if there else f"of touching it {wording.chance(touching)}"
            words.append(
                f"{'The' if words else f'{by}, the'} chance of ending {side} {price:,.10g} is"
                f" {wording.chance(ending)}, and {touch}."
            )
        return " ".join(words)

    def blocks(self) -> Iterator[Block]:
        odds, bands = self.result.odds, self.result.bands
        asked = pd.Series(odds["price"].to_numpy(), bands.index[-1:].repeat(len(odds)))
        yield path_fan(
            self.result.history, bands, {"prices asked about": asked} if len(odds) else {}
        )
        if len(odds):
            formats = {"price": ",.10g", "ending": ".1%", "touching": ".1%"}
            yield Table(f"Odds over {self._horizon()}", odds, formats)
            yield Text("Touching counts closes only, so a touch within a day is likelier.")
        yield from self._recent_record()

    def workings(self) -> Iterator[Block]:
        return super().blocks()
