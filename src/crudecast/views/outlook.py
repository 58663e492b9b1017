"""Views of ``outlook``."""

from collections.abc import Iterator
from itertools import islice, starmap
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.dates import month
from crudecast.errors import flag
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.notes import About
from crudecast.report.cells import P_VALUE
from crudecast.report.document import Block, Chart, Fan, Panel, Table, Text, Trace
from crudecast.views import bills, evidence, leads, money_panels, outlook_panels, rivals, wording
from crudecast.views.view import MarketNote, View, beside, beside_fan

if TYPE_CHECKING:
    from crudecast.api.outlook import Outlook, OutlookBacktest


class OutlookView(MarketNote):
    """The months, quarters and years, and the bill."""

    result: "Outlook"

    def answer(self) -> str:
        result, history = self.result, self.result.history
        words = f"{wording.closed_at(history, self.dating(history))} {self.gist()}"
        if not result.bill:
            return words
        return f"{(money_panels.headline if self.on_page else bills.words)(result)} {words}"

    def gist(self) -> str:
        last = evidence.fan_frame(self._rows(), self.result.model).iloc[-1]
        close = self.result.history.close[-1]
        if self.on_page:
            level, *ends = wording.likely_band(last.index)
            span = leads.span(last[ends[0]], last[ends[1]], self.result.history, "and")
            return f"In {month(last.name)} it is {level}% likely to average between {span}."
        centre, low, high = (wording.price(each, close) for each in last.iloc[[0, -2, -1]])
        rival = self.result.rival
        theirs = (
            rivals.forecast_words(rival, self._rows(), self.result.model, close) if rival else ""
        )
        return (
            f"It is expected to average {centre} in {last.name:%Y-%m}, with a"
            f" {last.index[-1].removeprefix('hi-')}% band from {low} to {high}.{theirs}"
        )

    def blocks(self) -> Iterator[Block]:
        result, history, rows = self.result, self.result.history, self._rows()
        fan = evidence.fan_frame(rows, result.model)
        others = ["curve", result.rival.name] if result.rival else ["curve"]
        if result.bill:
            yield from bills.blocks(result)
        yield self._fan()
        yield Text(
            f"{self._centre_words()} Add {flag('start')} to see how it has scored against the last"
            " close."
        )
        months = fan.join(rows.filter(others)).set_axis(fan.index.strftime("%Y-%m"))
        yield wording.price_table("Monthly averages", months.reset_index(names="month"), history)
        if len(result.periods):
            yield wording.price_table("Quarters and years", result.periods, history)

    def page_blocks(self) -> Iterator[Block]:
        result = self.result
        if result.bill:
            yield from (*money_panels.bill(result), *money_panels.bill_by_month(result))
        yield from (Panel(), self._fan())
        yield from beside_fan(result, About.CURVE)
        yield from outlook_panels.table(result, every=not result.bill)
        yield from beside(result, About.OUTLOOK)
        yield from (others := list(self._beside_others()))
        if result.bill:
            yield from money_panels.exceedance(result, wide=not others)

    def _fan(self) -> Fan:
        rows, rival = self._rows(), self.result.rival
        marks = {"futures curve": rows["curve"].iloc[1:]} if "curve" in rows else {}
        if rival:
            marks[rival.name] = rows[rival.name].dropna()
        return outlook_panels.fan(self.result, marks)

    def _beside_others(self) -> Iterator[Block]:
        """Draw the outlook with the curve and any rival, and say where it is furthest from them."""
        history, rows = self.result.history, self._rows().iloc[1:]
        ours, others, named = rows[self.result.model], {}, "the futures"
        if "curve" in rows:
            others["futures curve"] = rows["curve"]
        if rival := self.result.rival:
            others[rivals.label(rival)], named = rows[rival.name].dropna(), rival.name
        if not others or (gaps := (ours - [*others.values()][-1]).abs().dropna()).empty:
            return
        most = leads.priced(gaps.max(), history)
        title = f"The outlook and {named} differ by {most} at most"
        traces = [Trace("outlook", ours), *starmap(Trace, others.items())]
        traces.append(Trace("last close", rows[BENCHMARK], "guide"))
        yield Panel(wide=not self.result.bill)
        yield Chart(title, "", history.unit or "Price", traces, source=wording.source(history))

    def _rows(self) -> pd.DataFrame:
        return outlook_panels.by_month(self.result)

    def _centre_words(self) -> str:
        curve, name = self.result.curve, self.result.history.name
        if curve is None:
            return (
                f"With no futures curve, the centre starts at {self.result.model}'s forecast, and"
                f" then drifts toward {name}'s usual level as far as its past supports that."
            )
        words = "The centre follows the futures curve, drawn a little toward the usual level."
        if curve.rank:
            return words
        gap = curve.close - curve.prices[0]
        size, contract = (wording.price(each, curve.close) for each in (abs(gap), curve.prices[0]))
        return (
            f"{words} {name} stands {size} {'below' if gap < 0 else 'above'} the curve's"
            f" m{curve.numbers[0]} of {contract}, and any unusual part of that gap halves each"
            " month."
        )


class OutlookBacktestView(View):
    """The record of past outlooks."""

    result: "OutlookBacktest"

    def answer(self) -> str:
        result = self.result
        verdict = evidence.verdicts(result.scoreboard)[0]
        words = f"With a month as the step and the last close as no-change, {verdict}"
        if result.policy:
            words = f"{bills.record_words(result)} {words}"
        if result.rival is None or result.comparison is None:
            return words
        theirs = rivals.record_words(result.rival, result.comparison, result.frame)
        return f"{theirs} {words}"

    def blocks(self) -> Iterator[Block]:
        scores = self.result.scores
        if self.result.policy:
            yield from bills.record_blocks(self.result)
        if scores.empty:
            return
        yield next(self._charts())
        formats = {name: ".1%" if "in-" in name else ".3f" for name in scores.columns[2:]}
        formats["p"] = P_VALUE
        yield Table("Squared error over the last close's", scores, formats)
        yield Text(
            f"Under 1 beats the last close. p tests {self.result.model} against it"
            " (Diebold-Mariano), and in-80 is the share of averages inside the 80% band. Far months"
            " overlap, so they hold much less evidence than n suggests."
        )
        if self.result.rival and self.result.comparison is not None:
            yield from rivals.record_blocks(
                self.result.rival, self.result.comparison, self.result.model
            )

    def details(self) -> Iterator[Block]:
        return islice(self._charts(), 1, None)

    def _charts(self) -> Iterator[Block]:
        return evidence.record_charts(self.result.against_close, self.result.history.unit)
