"""The view of ``paths``."""

from itertools import starmap
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.market.history import History
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Fan, Table, Trace
from crudecast.views import wording
from crudecast.views.view import MOST_DETAILED, View

if TYPE_CHECKING:
    from crudecast.api.paths import JointPaths, PricePaths

_PAST_SHOWN, _PATHS_SHOWN = 250, 5


class PathsView(View):
    """The fan of all the paths, and a few of them."""

    result: "PricePaths"

    def answer(self) -> str:
        history, bands = self.result.history, self.result.bands
        low, high = (
            wording.price(bands[n].iloc[-1], history.close[-1]) for n in ("lo-95", "hi-95")
        )
        return (
            f"{wording.closed_at(history)} Of {self.result.prices.shape[1]:,} paths, 95% end"
            f" between {low} and {high} after {counted(len(bands), 'step')}."
        )

    def blocks(self) -> list[Block]:
        return [path_fan(self.result.history, self.result.bands)]

    def details(self) -> list[Block]:
        first = self.result.frame.iloc[:, : 1 + _PATHS_SHOWN].set_index("ds")
        unit = self.result.history.unit or "Price"
        return [Chart("The first paths", "Date", unit, list(starmap(Trace, first.items())))]


class JointPathsView(View):
    """Each series' fan, and how they move together."""

    result: "JointPaths"

    def answer(self) -> str:
        steps, count = next(iter(self.result.prices.values())).shape
        ranges = []
        for history in self.result.histories:
            last = self.result.bands[history.name].iloc[-1]
            low, high = (wording.price(last[n], history.close[-1]) for n in ("lo-95", "hi-95"))
            ranges.append(f"{history.name} from {low} to {high} {history.unit}".rstrip())
        return (
            f"After {counted(steps, 'step')}, 95% of {count:,} joint paths have"
            f" {'; '.join(ranges)}."
        )

    def blocks(self) -> list[Block]:
        table = self.result.correlations
        formats = dict.fromkeys(table.columns, ".2f")
        fans = [path_fan(each, self.result.bands[each.name]) for each in self.result.histories]
        named = table.reset_index(names="", allow_duplicates=True)
        return [Table("Correlations at the last step", named, formats), *fans[:MOST_DETAILED]]


def path_fan(
    history: History, bands: pd.DataFrame, marks: dict[str, pd.Series] | None = None
) -> Fan:
    """Draw the bands of simulated closes after the recent ones."""
    past = pd.Series(history.close, history.dates).tail(_PAST_SHOWN)
    return Fan(f"{history.name}: price paths", history.unit, past, bands, marks or {})
