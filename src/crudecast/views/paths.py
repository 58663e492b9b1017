"""The view of ``paths``."""

from itertools import starmap
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.market.history import History
from crudecast.plurals import counted
from crudecast.report.document import Block, Chart, Fan, Trace
from crudecast.views import wording
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.paths import PricePaths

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


def path_fan(
    history: History, bands: pd.DataFrame, marks: dict[str, pd.Series] | None = None
) -> Fan:
    """Draw the bands of simulated closes after the recent ones."""
    past = pd.Series(history.close, history.dates).tail(_PAST_SHOWN)
    return Fan(f"{history.name}: price paths", history.unit, past, bands, marks or {})
