"""The view of ``data``."""

from typing import TYPE_CHECKING

import pandas as pd

from crudecast.feeds.describe import Description
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Heading, Table, Trace
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.reading import Data

_MOMENTS = ("mean", "deviation", "median", "minimum", "maximum", "skewness", "kurtosis")
_MOST_DETAILED = 5


class DataView(View):
    """What was understood of each series, and its summary."""

    result: "Data"

    def answer(self) -> str:
        if len(self.result.histories) > 1:
            return f"Read {len(self.result.frame):,} prices in {len(self.result.histories)} series."
        history = self.result.histories[0]
        about = self.result.descriptions[history.name]
        return (
            f"Read {about.rows:,} {history.calendar.frequency} prices of {history.name},"
            f" from {about.first} to {about.last}."
        )

    def blocks(self) -> list[Block]:
        histories, descriptions = self.result.histories, self.result.descriptions
        if len(histories) == 1:
            return _tables(histories[0], descriptions[histories[0].name])
        spans = [(name, d.rows, d.first, d.last) for name, d in descriptions.items()]
        blocks: list[Block] = [
            Table("Series", pd.DataFrame(spans, columns=["series", "rows", "first", "last"]))
        ]
        for history in histories[:_MOST_DETAILED]:
            blocks += [Heading(history.name), *_tables(history, descriptions[history.name])]
        return blocks

    def details(self) -> list[Block]:
        return [
            Chart(h.name, "Date", h.unit or "Price", [Trace("close", pd.Series(h.close, h.dates))])
            for h in self.result.histories[:_MOST_DETAILED]
        ]


def _tables(history: History, about: Description) -> list[Block]:
    calendar = history.calendar
    understood = {f"{role} column": name for role, name in history.taken.items()} | {
        "frequency": calendar.frequency,
        "calendar": calendar.market or "no market's holidays",
        "unit": history.unit or "not stated",
        "next bar": calendar.label(calendar.after(history.dates[-1], 1)[0]),
        "gaps": f"{about.gap_count:,}, lacking {about.missing_bars:,} bars in all",
    }
    tables = {
        "What was understood": pd.DataFrame(understood.items(), columns=["item", "reading"]),
        "Rows dropped": pd.DataFrame(history.dropped.items(), columns=["reason", "rows"]),
        "Summary": pd.DataFrame([{name: getattr(about, name) for name in _MOMENTS}]),
        "Augmented Dickey-Fuller test, with a trend": about.unit_root,
        "Largest moves": about.moves,
        "Longest gaps": about.gaps,
    }
    return [
        Table(title, frame.rename(columns={"p_value": "p-value"}), {"p-value": ".4f"})
        for title, frame in tables.items()
        if len(frame)
    ]
