"""``data``: what was read from a source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import pandas as pd

from crudecast.api.result import Result
from crudecast.api.run import Loading, Run, names_of
from crudecast.feeds.describe import Description, describe
from crudecast.feeds.options import Source
from crudecast.market.history import ESTIMATED, History
from crudecast.report.document import Block, Chart, Heading, Table, Trace

_BARS = ("close", "open", "high", "low", "volume")
_MOMENTS = ("mean", "deviation", "median", "minimum", "maximum", "skewness", "kurtosis")
_MOST_DETAILED = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Data(Result):
    """The tidy table: ``date, close``, any other bar columns, and each driver as it was known."""

    histories: Sequence[History]

    @cached_property
    def descriptions(self) -> dict[str, Description]:
        """Each series in figures."""
        return {history.name: describe(history) for history in self.histories}

    def answer(self) -> str:
        if len(self.histories) > 1:
            return f"Read {len(self.frame):,} prices in {len(self.histories)} series."
        history = self.histories[0]
        about = self.descriptions[history.name]
        return (
            f"Read {about.rows:,} {history.calendar.frequency} prices of {history.name},"
            f" from {about.first} to {about.last}."
        )

    def blocks(self) -> list[Block]:
        if len(self.histories) == 1:
            return _tables(self.histories[0], self.descriptions[self.histories[0].name])
        spans = [(name, d.rows, d.first, d.last) for name, d in self.descriptions.items()]
        blocks: list[Block] = [
            Table("Series", pd.DataFrame(spans, columns=["series", "rows", "first", "last"]))
        ]
        for history in self.histories[:_MOST_DETAILED]:
            blocks += [Heading(history.name), *_tables(history, self.descriptions[history.name])]
        return blocks

    def details(self) -> list[Block]:
        return [
            Chart(h.name, "Date", h.unit or "Price", [Trace("close", pd.Series(h.close, h.dates))])
            for h in self.histories[:_MOST_DETAILED]
        ]


def data(source: Source, **options: Unpack[Loading]) -> Data:
    """Read a source as every other command would, and say what was understood."""
    run = Run("data", options, source=source)
    histories = run.read(source)
    frames = [_frame(history) for history in histories]
    if len(frames) > 1:
        frames = [f.assign(unique_id=h.name) for f, h in zip(frames, histories, strict=True)]
    frame = pd.concat(frames, ignore_index=True)
    return Data(frame=frame, histories=histories, **run.account(f"Data of {names_of(histories)}"))


def _frame(history: History) -> pd.DataFrame:
    columns: dict = {"date": history.dates}
    columns |= {name: history[name] for name in _BARS if name in history.columns}
    if ESTIMATED in history.columns:
        columns[ESTIMATED] = history.estimated
    drivers = {f"driver:{name}": values for name, values in history.drivers.items()}
    return pd.DataFrame(columns | drivers)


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
        "Augmented Dickey-Fuller test, with a trend": pd.DataFrame(map(vars, about.unit_root)),
        "Largest moves": pd.DataFrame(map(vars, about.moves)),
        "Longest gaps": pd.DataFrame(map(vars, about.gaps)),
    }
    return [
        Table(title, frame.rename(columns={"p_value": "p-value"}), {"p-value": ".4f"})
        for title, frame in tables.items()
        if len(frame)
    ]
