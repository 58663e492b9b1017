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
from crudecast.report.document import Block, Chart, Heading, Panel, Table, Text, Trace
from crudecast.views import glance, leads, verdicts, wording
from crudecast.views.view import MOST_DETAILED, SeriesNote, View, beside_fan

if TYPE_CHECKING:
    from crudecast.api.events import Events

_FEW_CASES, _NARROW = 10, 4
_AFTER = {
    ORDINARY: "on an ordinary day",
    "inventory": "after a US stocks report",
    "fomc": "after a Fed rate decision",
    "opec": "after an OPEC meeting",
    "hurricane": "after a hurricane",
}
_DWARFING, _LOPSIDED = 0.8, 0.99


class _Chances(View):
    """The tables and words that today's answer and a record share."""

    result: "Events"

    def _chances(self, history: History) -> Iterator[Block]:
        buckets = self.result.buckets
        unit = _unit(self.result, history)
        shares = dict.fromkeys(buckets.labels, ".2%")
        for model in self.result.models:
            rows = _last(self.result, history, model)
            wide = _by_kind(self.result, rows)
            after = history.calendar.label(rows["cutoff"].iloc[0].to_datetime64())
            yield Table(
                f"Chance of each move{unit} from the close of {after}, by {model}", wide, shares
            )
            if wide[buckets.labels].min().max() > _LOPSIDED and not buckets.percent:
                yield Text(f"Nearly all falls in one bucket. Try {flag('buckets')} 1%,2%,5%.")
            if history in self.result.histories[:MOST_DETAILED]:
                yield _bucket_chart(self.result, history, rows)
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


class EventsView(SeriesNote, _Chances):
    """For each series: the chances by kind, the kinds' past, and the recent record."""

    several = "Moves after events for {} series, each from its last price."

    def gist(self, history: History | None = None) -> str:
        history = history or self.result.histories[0]
        edge, beyond = _beyond(self.result, history, _last(self.result, history))
        widest = beyond.idxmax()
        contrast = f", and {wording.chance(beyond[widest])} {_after(widest)}"
        return (
            f"The chance that the next close is {edge} or more away is"
            f" {wording.chance(beyond[ORDINARY])} on an ordinary day"
            f"{'' if widest == ORDINARY else contrast}."
        )

    def blocks(self) -> Iterator[Block]:
        result = self.result
        for history in result.histories:
            yield from self.opening(history)
            yield from self._chances(history)
            yield from (Text(f"Recent record: {self._record(history, m)}") for m in result.models)
        yield from self._coming(f"The next {COMING_DAYS} days")
        yield Table("Calendars", result.coverage)

    def essentials(self) -> Iterator[Block]:
        yield next(self.blocks())
        yield from self._coming("Coming events")

    def page_blocks(self) -> Iterator[Block]:
        result = self.result
        for place, history in enumerate(result.histories):
            yield from self.opening(history)
            if place < MOST_DETAILED:
                yield from (
                    Panel(wide=True),
                    _bucket_chart(result, history, _last(result, history)),
                )
            yield from moves_panel(result, history)
        yield from beside_fan(result)
        yield from glance.coming_up(result.coming.dropna(subset="date"), fewest=1)

    def workings(self) -> Iterator[Block]:
        yield from (*super().workings(), self._scores())


class EventsBacktestView(_Chances):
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

    def _sentences(self) -> list[str]:
        return [
            wording.series_prefix(history.name, self.result.histories)
            + self._record(history, model)
            for history in self.result.histories
            for model in self.result.models
        ]


def _own(frame: pd.DataFrame, history: History) -> pd.DataFrame:
    return frame[frame["unique_id"] == history.name]


def moves_panel(result: Any, history: History) -> Iterator[Block]:
    """Tabulate the chance of each size of move, on each kind of day, in plain words."""
    labels, wide = result.buckets.labels, _by_kind(result, _last(result, history))
    frame = wide[labels].map(wording.chance)
    frame.insert(0, "Day", list(map(_named, wide["kind"])))
    title = f"How far the next close may move{_unit(result, history)}"
    yield from (Panel(wide=len(labels) > _NARROW), Table(title, frame))
    standing = leads.standing(result.standings[history.name, result.models[0]], "past frequencies")
    yield Text(f"Moves are up or down. {standing}.", aside=True)


def _last(result: "Events", history: History, model: str = "") -> pd.DataFrame:
    rows = _own(result.walked, history)
    newest = rows["cutoff"] == rows["cutoff"].max()
    return rows[newest & (rows["model"] == (model or result.models[0]))]


def _by_kind(result: "Events", rows: pd.DataFrame) -> pd.DataFrame:
    wide = rows.groupby("kind", sort=False, as_index=False)["n"].first()
    wide[result.buckets.labels] = rows["probability"].to_numpy().reshape(len(wide), -1)
    return wide


def _beyond(result: "Events", history: History, rows: pd.DataFrame) -> tuple[str, pd.Series]:
    """Word the first edge, and give each well-studied kind's chance of passing it."""
    buckets = result.buckets
    studied = (rows["n"] >= _FEW_CASES) | (rows["kind"] == ORDINARY)
    smallest = rows[studied & (rows["bucket"] == buckets.labels[0])]
    edge = f"{buckets.edges[0]:.12g}{'%' if buckets.percent else f' {history.unit}'}".rstrip()
    return edge, 1 - smallest.set_index("kind")["probability"]


def _unit(result: "Events", history: History) -> str:
    return f" ({history.unit})" if history.unit and not result.buckets.percent else ""


def _named(kind: str) -> str:
    return "Ordinary day" if kind == ORDINARY else glance.EVENTS.get(kind, kind)


def _after(kind: str) -> str:
    return _AFTER.get(kind, f"after an event of kind {kind}")


def _bucket_chart(result: "Events", history: History, rows: pd.DataFrame) -> Chart:
    """Where the first bucket holds nearly everything it would flatten the rest, and is left out."""
    (edge, beyond), unit = _beyond(result, history, rows), _unit(result, history)
    title = f"A move of {edge} or more in {history.name} is likeliest {_after(beyond.idxmax())}"
    if len(result.models) > 1:
        title += f", by {rows['model'].iloc[0]}"
    first = rows["bucket"] == rows["bucket"].iloc[0]
    axis = f"Move, up or down, to the next close{unit}"
    if rows.loc[first, "probability"].min() > _DWARFING:
        rows, axis = rows[~first], f"{axis}; the rest is {rows['bucket'].iloc[0]}"
    traces = [
        Trace(_named(kind), 100 * own.set_index("bucket")["probability"], "bars")
        for kind, own in rows.groupby("kind", sort=False)
    ]
    return Chart(title, axis, "Chance (%)", traces, source=wording.source(history))


def _reading(kind: Any) -> str:
    if kind.kind == ORDINARY:
        return "a day with no known event"
    if kind.low > 1 or kind.high < 1:
        return f"{'larger' if kind.low > 1 else 'smaller'} than an ordinary day"
    if kind.n < _FEW_CASES or np.isnan(kind.seen):
        return "too few cases to tell"
    return "no different from an ordinary day"
