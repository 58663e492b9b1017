"""The view of ``audit``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.evaluation.tracks import BENCHMARK
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import evidence
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.auditing import Audit


class AuditView(View):
    """What moved at each cutoff, and what a leak gained."""

    result: "Audit"

    def answer(self) -> str:
        frame = self.result.frame
        changed = f"when the data after {counted(frame['cutoff'].nunique(), 'cutoff')} was changed"
        if self.result.passed:
            return (
                f"Passed: {changed}, nothing earlier moved in"
                f" {', '.join(frame['subject'].unique())}."
            )
        subjects = ", ".join(frame["subject"][frame["moved"] > 0].unique())
        if not self.result.repeatable:
            return (
                f"Failed: {subjects} gives different results on the same data, so look-ahead"
                " cannot be ruled out. Seed it, and audit again."
            )
        return (
            f"Failed: {subjects} looks ahead; {changed}, {frame['moved'].sum():,} earlier values"
            " moved."
        )

    def blocks(self) -> Iterator[Block]:
        yield Table("Values up to each cutoff", self.result.frame)
        if (gain := self.result.gain) is not None:
            yield Table("RMSE, and the share of it that the leak hides", gain, {"invented": ".0%"})
            first = gain.iloc[0]
            yield Text(
                f"One step ahead, the leak takes the RMSE of {first['model']} from"
                f" {first['causal']:.4g} to {first['hindsight']:.4g}, against"
                f" {first[BENCHMARK]:.4g} for no-change."
            )

    def details(self) -> Iterator[Block]:
        history = self.result.history
        prices = pd.Series(history.close, history.dates)
        tested = Trace("cutoffs tested", prices[self.result.frame["cutoff"].unique()], "dots")
        traces = [Trace(history.name, prices), tested]
        yield Chart("Where the data was changed", "Date", history.unit or "Price", traces)
        if self.result.board:
            yield from evidence.record_charts(self.result.board, history.unit)
