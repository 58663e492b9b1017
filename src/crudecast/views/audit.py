"""The view of ``audit``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.errors import flag
from crudecast.evaluation.audit.findings import Check
from crudecast.evaluation.audit.places import ELSEWHERE
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.plurals import counted, quoted
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.views import evidence
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.auditing import Audit


_DOUBTS = {
    "unsteady": (
        "gives different results on the same data, so look-ahead cannot be ruled out. Seed it,"
        " and audit again."
    ),
    "ignores": (
        "gives the same values when every price is changed, so it does not work from the prices"
        " that it is given, and look-ahead cannot be ruled out. Compute from its argument alone."
    ),
    "tracks": (
        "still follows the real prices when it is given made-up ones, so it has prices of its own,"
        " and look-ahead cannot be ruled out. Compute from its arguments alone, and give any other"
        f" series with {flag('drivers')}."
    ),
    "opens": (
        "reads {} by itself, later prices included, so look-ahead cannot be ruled out. Compute"
        " from its arguments alone."
    ),
    "driver": (
        "looks ahead through the driver {}, whose values are made from later prices of the series"
        f" itself. Leave it out, or say when each was really known with {flag('lags')}."
    ),
}
_MOST_NAMED = 4


class AuditView(View):
    """What moved at each cutoff, and what a leak gained."""

    result: "Audit"

    def answer(self) -> str:
        found = self.result.findings
        if self.result.passed:
            return self._pass()
        # What moves in code that never repeats itself shows nothing.
        leaks = {check.subject: self._leak(check) for check in reversed(found.leaking)}
        reasons = {
            doubt.subject: _DOUBTS[doubt.kind].format(doubt.about)
            for doubt in reversed(found.doubts)
            if doubt.kind == "unsteady" or doubt.subject not in leaks
        }
        return "Failed: " + " ".join(f"{name} {why}" for name, why in (leaks | reasons).items())

    def _pass(self) -> str:
        found, frame = self.result.findings, self.result.frame
        subjects = ", ".join(frame["subject"].unique())
        if found.ahead:
            return (
                f"Passed: all that {subjects} gives is dated after the last price, and follows the"
                " prices that it is given."
            )
        tested = (
            f"at {counted(frame['cutoff'].nunique(), 'cutoff')}, the later data was changed or cut"
        )
        if not (found.forecasts or found.features):
            return f"Passed: {tested}, and no forecast made by then moved in {subjects}."
        kinds, shown = [], []
        if found.forecasts:
            kinds.append("a forecast")
            shown.append("Each forecast uses only prices from before its own date.")
        if found.features:
            kinds.append("a feature")
            which = f" of {quoted(found.features, _MOST_NAMED)}" if found.forecasts else ""
            shown.append(
                f"Each value{which} uses only prices up to its own date's close, so it can"
                " forecast later dates alone."
            )
        if not found.forecasts:
            shown.append('To test it as a forecast of its own date, name it "forecast".')
        return (
            f"Passed as {' and '.join(kinds)}: {tested}, and nothing earlier moved in"
            f" {subjects}. {' '.join(shown)}"
        )

    def _leak(self, check: Check) -> str:
        leak, label = check.leak, self.result.history.calendar.label
        assert leak is not None
        change = "changed"
        if leak.values:
            change = "went from {} to {}".format(*_told_apart(*leak.values))
        moved = f"{leak.what} on {label(leak.date)} {change}"
        if leak.own_date:
            return (
                f"looks ahead. When the prices from {label(leak.date)} on were changed, {moved},"
                " and a forecast must not depend on the price of its own date."
            )
        planted = f"With a {check.place}, when" if check.place.startswith("planted") else "When"
        words = f"looks ahead. {planted} the data after {label(check.cutoff)} was {leak.probe},"
        words += f" {moved}."
        if check.moved > 1:
            words += f" In all, {check.moved:,} values moved, the first on {label(leak.since)}."
        if leak.probe == "cut":
            words += " It depends on how many rows come later, or on their dates."
        return words

    def blocks(self) -> Iterator[Block]:
        groups = self.result.frame.groupby(["subject", "place"], as_index=False)
        summary = groups.agg(
            cutoffs=("cutoff", "size"),
            compared=("compared", "sum"),
            moved=("moved", "sum"),
            largest=("largest", "max"),
        )
        yield Table("Values up to the cutoffs, by where those lie", summary)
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
        frame = self.result.frame
        shown = frame["cutoff"][(frame["place"] != ELSEWHERE) | (frame["moved"] > 0)]
        tested = Trace("cutoffs where leaks hide", prices[prices.index.isin(shown)], "dots")
        traces = [Trace(history.name, prices), tested]
        yield Chart("Where the data was changed", "Date", history.unit or "Price", traces)
        if self.result.board:
            yield from evidence.record_charts(self.result.board, history.unit)


def _told_apart(before: float, after: float) -> list[str]:
    """Write two values with enough digits to show that they differ."""
    digits = next(n for n in range(5, 18) if f"{before:.{n}g}" != f"{after:.{n}g}")
    return ["no value" if pd.isna(each) else f"{each:.{digits}g}" for each in (before, after)]
