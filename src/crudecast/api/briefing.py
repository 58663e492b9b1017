"""``brief``: all of today's answers on one page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pandas as pd

from crudecast.api.choices import Levels
from crudecast.api.direction import direction
from crudecast.api.events import Events
from crudecast.api.events import events as event_moves
from crudecast.api.forecasting import Forecast, forecast
from crudecast.api.outlook import outlook
from crudecast.api.result import Result
from crudecast.api.risk import risk
from crudecast.api.run import Options, Run, whole_number
from crudecast.api.simulating import MOST_MONTHS
from crudecast.errors import InputError
from crudecast.feeds.options import Source
from crudecast.forecasters.registry import DEFAULT
from crudecast.market.history import History
from crudecast.report.document import Block, Fan, Heading, Table, Text
from crudecast.views import wording

_DISTANCES = (0.05, 0.1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Brief(Result):
    """The table is ``item, previous, now, change``; ``parts`` holds each command's own result."""

    parts: dict[str, Result]

    def answer(self) -> str:
        return self.parts["Forecast"].answer()

    def blocks(self) -> list[Block]:
        blocks = self.parts["Forecast"].blocks()
        blocks += [Heading("Since the previous close"), Table("What changed", self.frame)]
        closed = self.answer().partition(". ")[0] + ". "
        for title, part in list(self.parts.items())[1:]:
            # The page's first sentence has already said where the price closed.
            answer = part.answer().removeprefix(closed)
            blocks += [Heading(title), Text(answer), *_essentials(part)]
        return blocks


def brief(
    source: Source,
    *,
    horizon: int = 10,
    months: int = 12,
    above: Levels | None = None,
    below: Levels | None = None,
    events: Source | None = None,
    **options: Unpack[Options],
) -> Brief:
    """Give the forecast, direction, coming events, price odds and outlook together.

    Args:
        above: Prices whose odds are wanted; by default 5% and 10% either side of the last.
        below: Likewise, on the way down.
    """
    asked = {"horizon": horizon, "months": months, "above": above, "below": below}
    run = Run("brief", options, source=source, **asked, events=events)
    whole_number("--months", months, 0, MOST_MONTHS)
    history = run.only(run.load(source, live=True))
    if above is None and below is None:
        last = history.close[-1]
        above, below = (
            [float(f"{last + s * d * abs(last):.3g}") for d in _DISTANCES] for s in (1, -1)
        )

    loaded: Any = history
    ahead = forecast(loaded, horizon=horizon, **options)
    parts: dict[str, Result] = {"Forecast": ahead}
    others: dict[str, Callable[[], Result]] = {
        "Direction": lambda: direction(loaded, **options),
        "Events": lambda: event_moves(loaded, events=events, buckets="1%,2%,5%", **options),
        "Price odds": lambda: risk(loaded, horizon=horizon, above=above, below=below, **options),
        "Outlook": lambda: outlook(loaded, months=months, **options),
    }
    for title, part in others.items():
        try:
            parts[title] = part()
        except InputError as error:
            run.notes.append(f"{title} is left out. {error}")
    run.notes += [note for part in parts.values() for note in part.notes]
    account = run.account(f"Brief on {history.name}, {history.calendar.label(history.dates[-1])}")
    account["provenance"] = ahead.provenance | account["provenance"]
    return Brief(frame=_changes(history, ahead, parts.get("Direction")), parts=parts, **account)


def _changes(history: History, ahead: Forecast, rising: Any) -> pd.DataFrame:
    """Set today's figures beside those that the same models gave one close earlier."""
    by_cutoff = ahead.walked.groupby("cutoff")
    first, last = by_cutoff.head(1), by_cutoff.tail(1)
    far = wording.steps(ahead.records[0].job.horizon)
    series = {
        "price": pd.Series(history.close),
        f"forecast in {far}": last[DEFAULT],
        "low end of its 95% band": last[f"{DEFAULT}-lo-95"],
        "high end of its 95% band": last[f"{DEFAULT}-hi-95"],
        "width of the next 95% band": first[f"{DEFAULT}-hi-95"] - first[f"{DEFAULT}-lo-95"],
    }
    if rising is not None:
        series["chance of a rise, %"] = 100 * rising.walked[next(iter(rising.models))]
    rows = [(item, values.shift().iloc[-1], values.iloc[-1]) for item, values in series.items()]
    frame = pd.DataFrame(rows, columns=["item", "previous", "now"])
    return frame.assign(change=frame["now"] - frame["previous"])


def _essentials(part: Result) -> list[Block]:
    """Of the events, only today's chances and what is coming; and one fan for the terminal."""
    if isinstance(part, Events):
        return [part.blocks()[0], *part.coming_blocks("Coming events")]
    return [replace(b, page_only=True) if isinstance(b, Fan) else b for b in part.blocks()]
