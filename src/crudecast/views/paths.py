"""The view of ``paths``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.dates import day
from crudecast.market.history import History
from crudecast.notes import About
from crudecast.report.document import Block, Chart, Fan, Panel, Table, Trace
from crudecast.views import leads, wording
from crudecast.views.view import MOST_DETAILED, MarketNote, beside_fan

if TYPE_CHECKING:
    from crudecast.api.paths import JointPaths, PricePaths

_PAST_SHOWN, _PATHS_SHOWN = 250, 5


class PathsView(MarketNote):
    """The fan of all the paths, and a few of them."""

    result: "PricePaths"

    def answer(self) -> str:
        history, bands = self.result.history, self.result.bands
        low, high = (
            wording.price(bands[n].iloc[-1], history.close[-1]) for n in ("lo-95", "hi-95")
        )
        return (
            f"{wording.closed_at(history, self.dating(history))} Of"
            f" {self.result.prices.shape[1]:,} paths, 95% end between {low} and {high} after"
            f" {wording.bars(len(bands), history)}."
        )

    def blocks(self) -> list[Block]:
        return [path_fan(self.result.history, self.result.bands)]

    def page_blocks(self) -> Iterator[Block]:
        yield from (Panel(wide=True), *self.blocks(), *beside_fan(self.result, About.CURVE))
        history = self.result.history
        first = self.result.frame.iloc[:, : 1 + _PATHS_SHOWN].set_index("ds")
        ends = leads.between(first.iloc[-1].min(), first.iloc[-1].max(), history)
        traces = [Trace(f"Path {n}", first[name]) for n, name in enumerate(first, start=1)]
        title, source = f"The first paths end {ends}", wording.source(history)
        yield Panel(wide=True)
        yield Chart(title, "", history.unit or "Price", traces, source=source)


class JointPathsView(MarketNote):
    """Each series' fan, and how they move together."""

    result: "JointPaths"

    def answer(self) -> str:
        steps, count = next(iter(self.result.prices.values())).shape
        ranges = []
        for history in self.result.histories:
            last = self.result.bands[history.name].iloc[-1]
            low, high = (wording.price(last[n], history.close[-1]) for n in ("lo-95", "hi-95"))
            ranges.append(f"{history.name} from {low} to {high} {history.unit}".rstrip())
        after = wording.bars(steps, self.result.histories[0])
        return f"After {after}, 95% of {count:,} joint paths have {'; '.join(ranges)}."

    def blocks(self) -> list[Block]:
        table = self.result.correlations
        formats = dict.fromkeys(table.columns, ".2f")
        fans = [path_fan(each, self.result.bands[each.name]) for each in self.result.histories]
        named = table.reset_index(names="", allow_duplicates=True)
        return [Table("Correlations of the last prices", named, formats), *fans[:MOST_DETAILED]]

    def page_blocks(self) -> Iterator[Block]:
        for block in self.blocks():
            yield from (Panel(wide=True), block)
        yield from beside_fan(self.result, About.CURVE)

    def workings(self) -> list[Block]:
        return []


def path_fan(
    history: History, bands: pd.DataFrame, marks: dict[str, pd.Series] | None = None
) -> Fan:
    """Draw the bands of simulated closes after the recent ones."""
    past = pd.Series(history.close, history.dates).tail(_PAST_SHOWN)
    level, low, high = wording.likely_band(bands)
    between = leads.between(bands[low].iloc[-1], bands[high].iloc[-1], history)
    title = f"{history.name} is {level}% likely to be {between} on {day(bands.index[-1])}"
    source = wording.source(history)
    return Fan(
        title, history.unit, past, bands, marks or {}, source=source, centre="Middle", band="range"
    )
