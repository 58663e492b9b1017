"""Views of ``events``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crudecast.errors import flag
from crudecast.evaluation.events import ALL_DAYS
from crudecast.forecasters.events.moves import FREQUENCIES
from crudecast.market.events import COMING_DAYS, ORDINARY
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Heading, Table, Text, Trace
from crudecast.views import verdicts, wording
from crudecast.views.view import MOST_DETAILED, View

if TYPE_CHECKING:
    from crudecast.api.events import Events

_FEW_CASES = 10
_DWARFING, _LOPSIDED = 0.8, 0.99


class EventsView(View):
    """For each series: the chances by kind, the kinds' past, and the recent record."""

    result: "Events"

    def answer(self) -> str:
        histories = self.result.histories
        if len(histories) > 1:
            return f"Moves after events for {len(histories)} series, each from its last price."
        return f"{wording.closed_at(histories[0])} {self.gist()}"

    def gist(self, history: History | None = None) -> str:
        history, buckets = history or self.result.histories[0], self.result.buckets
        rows = self._last(history, self.result.models[0])
        studied = (rows["n"] >= _FEW_CASES) | (rows["kind"] == ORDINARY)
        smallest = rows[studied & (rows["bucket"] == buckets.labels[0])]
        beyond = 1 - smallest.set_index("kind")["probability"]
        edge = f"{buckets.edges[0]:.12g}{'%' if buckets.percent else f' {history.unit}'}".rstrip()
        widest = beyond.idxmax()
        contrast = f", and {wording.chance(beyond[widest])} after an event of kind {widest}"
        return (
            f"The chance that the next close is {edge} or more away is"
            f" {wording.chance(beyond[ORDINARY])} on an ordinary day"
            f"{'' if widest == ORDINARY else contrast}."
        )

    def blocks(self) -> Iterator[Block]:
        result = self.result
        for history in result.histories:
            if len(result.histories) > 1:
                yield Heading(history.name)
                yield Text(f"{wording.closed_at(history)} {self.gist(history)}")
            yield from self._chances(history)
            yield from (Text(f"Recent record: {self._record(history, m)}") for m in result.models)
        yield from self._coming(f"The next {COMING_DAYS} days")
        yield Table("Calendars", result.coverage)

    def essentials(self) -> Iterator[Block]:
        yield next(self.blocks())
        yield from self._coming("Coming events")

    def details(self) -> list[Block]:
        return [self._scores()]

    def _last(self, history: History, model: str) -> pd.DataFrame:
        rows = _own(self.result.walked, history)
        return rows[(rows["model"] == model) & (rows["cutoff"] == rows["cutoff"].max())]

    def _chances(self, history: History) -> Iterator[Block]:
        buckets = self.result.buckets
        unit = f" ({history.unit})" if history.unit and not buckets.percent else ""
        shares = dict.fromkeys(buckets.labels, ".2%")
        for model in self.result.models:
            rows = self._last(history, model)
            wide = rows.groupby("kind", sort=False, as_index=False)["n"].first()
            wide[buckets.labels] = rows["probability"].to_numpy().reshape(len(wide), -1)
            after = history.calendar.label(rows["cutoff"].iloc[0].to_datetime64())
            yield Table(
                f"Chance of each move{unit} from the close of {after}, by {model}", wide, shares
            )
            if wide[buckets.labels].min().max() > _LOPSIDED and not buckets.percent:
                yield Text(f"Nearly all falls in one bucket. Try {flag('buckets')} 1%,2%,5%.")
            if history in self.result.histories[:MOST_DETAILED]:
                yield _bucket_chart(f"{history.name}: event buckets, by {model}", rows, unit)
        past, effects = (
            _own(self.result.past, history),
            dict.fromkeys(("effect", "low", "high"), ".2f"),
        )
        frame = past[["kind", "n", *effects]].assign(reading=list(map(_reading, past.itertuples())))
        title = "Move as a multiple of an ordinary day's at like volatility (95% interval)"
        yield Table(title, frame, effects)
        yield Table(
            "Past frequencies, whatever the volatility", past[["kind", "n", *shares]], shares
        )

    def _coming(self, title: str) -> Iterator[Block]:
        """Tabulate the events that have a date, and say in words why other kinds have none."""
        coming = self.result.coming
        dated = coming["date"].notna()
        if dated.any():
            yield Table(title, coming[dated])
        else:
            yield Text(f"No event is on a calendar for the next {COMING_DAYS} days.")
        if reasons := [f"{row.kind} ({row.status})" for row in coming[~dated].itertuples()]:
            yield Text(f"Dates cannot be listed for: {'; '.join(reasons)}.")

    def _record(self, history: History, model: str) -> str:
        scores = _own(self.result.scores, history)
        rps = scores[scores["days"] == ALL_DAYS].set_index("model")["rps"]
        figures = f"ranked probability score {rps[model]:.4f}"
        if model != FREQUENCIES:
            figures += f" against {rps[FREQUENCIES]:.4f}"
        return verdicts.sentence(self.result.standings[history.name, model], figures)

    def _scores(self) -> Table:
        frame = self.result.scores.rename(columns={"unique_id": "series", "pvalue": "p"})
        frame = frame if len(self.result.histories) > 1 else frame.drop(columns="series")
        frame = frame[(frame["n"] > 0) | (frame["days"] == ALL_DAYS)]
        title = "Ranked probability scores, and their ratio to the past frequencies'"
        return Table(title, frame, {"rps": ".4f", "ratio": ".3f", "p": ".3f"})


class EventsBacktestView(EventsView):
    """The verdicts and the scores, and then the last cutoff's chances."""

    def answer(self) -> str:
        return self._sentences()[0]

    def blocks(self) -> Iterator[Block]:
        yield from map(Text, self._sentences()[1:])
        yield self._scores()
        yield Text(
            f'"{ALL_DAYS}" knows only scheduled events in advance. A kind\'s own row supposes'
            " that its events were known to be coming."
        )
        for history in self.result.histories:
            if len(self.result.histories) > 1:
                yield Heading(history.name)
            yield from self._chances(history)
        yield Table("Calendars", self.result.coverage)

    def details(self) -> list[Block]:
        return []

    def _sentences(self) -> list[str]:
        return [
            wording.series_prefix(history.name, self.result.histories)
            + self._record(history, model)
            for history in self.result.histories
            for model in self.result.models
        ]


def _own(frame: pd.DataFrame, history: History) -> pd.DataFrame:
    return frame[frame["unique_id"] == history.name]


def _bucket_chart(title: str, rows: pd.DataFrame, unit: str) -> Chart:
    """Where the first bucket holds nearly everything it would flatten the rest, and is left out."""
    first = rows["bucket"] == rows["bucket"].iloc[0]
    axis = f"Absolute move to the next close{unit}"
    if rows.loc[first, "probability"].min() > _DWARFING:
        rows, axis = rows[~first], f"{axis}; the rest is {rows['bucket'].iloc[0]}"
    traces = [
        Trace(kind, 100 * own.set_index("bucket")["probability"], "bars")
        for kind, own in rows.groupby("kind", sort=False)
    ]
    return Chart(title, axis, "Chance (%)", traces)


def _reading(kind: Any) -> str:
    if kind.kind == ORDINARY:
        return "a day with no known event"
    if kind.low > 1 or kind.high < 1:
        return f"{'larger' if kind.low > 1 else 'smaller'} than an ordinary day"
    if kind.n < _FEW_CASES or np.isnan(kind.seen):
        return "too few cases to tell"
    return "no different from an ordinary day"
