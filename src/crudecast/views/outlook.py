"""Views of ``outlook``."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.errors import flag
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.report.document import Block, Chart, Fan, Table, Text, Trace
from crudecast.views import bills, evidence, rivals, wording
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.outlook import Outlook, OutlookBacktest

_PAST_MONTHS = 36


class OutlookView(View):
    """The months, quarters and years, and the bill."""

    result: "Outlook"

    def answer(self) -> str:
        words = f"{wording.closed_at(self.result.history)} {self.gist()}"
        return f"{bills.words(self.result)} {words}" if self.result.bill else words

    def gist(self) -> str:
        last = evidence.fan_frame(self._rows(), self.result.model).iloc[-1]
        close = self.result.history.close[-1]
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
        fan, past = evidence.fan_frame(rows, result.model), result.settled.tail(_PAST_MONTHS)
        marks = {"futures curve": rows["curve"].iloc[1:]} if "curve" in rows else {}
        beside = ["curve"]
        if result.rival:
            marks[result.rival.name] = rows[result.rival.name].dropna()
            beside.append(result.rival.name)
        if result.bill:
            yield from bills.blocks(result)
        title, source = f"{history.name}: monthly averages", wording.source(history)
        yield Fan(title, history.unit, past.to_timestamp(), fan, marks, source=source)
        yield Text(
            f"{self._centre_words()} Add {flag('start')} to see how it has scored against the last"
            " close."
        )
        months = fan.join(rows.filter(beside)).set_axis(fan.index.strftime("%Y-%m"))
        yield wording.price_table("Monthly averages", months.reset_index(names="month"), history)
        if len(result.periods):
            yield wording.price_table("Quarters and years", result.periods, history)

    def details(self) -> Iterator[Block]:
        rows, unit, bill = self._rows().iloc[1:], self.result.history.unit, self.result.bill
        others = {"futures curve": "curve"} if "curve" in rows else {}
        title = "The outlook over the curve"
        if rival := self.result.rival:
            title = f"{title if others else 'The outlook'} and {rival.name}"
            others[rivals.label(rival)] = rival.name
        if others and len(rows):
            traces = [Trace("outlook", rows[self.result.model])]
            traces += [Trace(name, rows[column].dropna()) for name, column in others.items()]
            traces.append(Trace("last close", rows[BENCHMARK], "guide"))
            yield Chart(title, "Month", unit or "Price", traces)
        if bill:
            traces = [
                Trace(name, pd.Series(paid.index, paid.array))
                for name, paid in bill.exceedance.items()
            ]
            if bill.budget is not None:
                traces.append(Trace("budget", pd.Series([0, 100], [bill.budget] * 2), "guide"))
            paid = wording.titled("Average price paid", bills.unit_price(self.result))
            yield Chart("The chance of a larger bill", paid, "Chance (%)", traces)

    def _rows(self) -> pd.DataFrame:
        """The table by each month's first day, which is where an axis puts that month's name."""
        frame = self.result.frame
        return frame.set_axis(pd.PeriodIndex(frame["ds"], freq="M").to_timestamp())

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
