"""``events``: how large a move to expect after each kind of event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from crudecast.api.choices import Models, Settings
from crudecast.api.result import MOST_DETAILED, Result
from crudecast.api.run import Day, Options, Run, between, names_of, recent
from crudecast.engine.record import Record
from crudecast.errors import InputError
from crudecast.evaluation.chances import standing
from crudecast.evaluation.events import ALL_DAYS, FEW_CASES, event_scores, event_table, past_events
from crudecast.feeds.options import Source
from crudecast.forecasters import registry
from crudecast.forecasters.events.buckets import Buckets
from crudecast.forecasters.events.moves import (
    EVENT_MODELS,
    FREQUENCIES,
    VOLATILITY,
    EventModel,
    Multinomial,
)
from crudecast.market.events import COMING_DAYS, ORDINARY, EventCalendar
from crudecast.market.history import History
from crudecast.report.document import Block, Heading, Table, Text
from crudecast.views import wording
from crudecast.views.direction import missing_indicators
from crudecast.views.events import bucket_chart, bucket_table, past_tables, score_table

BUCKETS = "4,10,15"
_COLUMNS = ["kind", "n", "bucket", "probability"]
_REPLAY_COLUMNS = ["cutoff", "ds", "y", "due", "happened"]
_LOPSIDED = 0.99


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Events(Result):
    """Each kind's chances at the last cutoff, what they rest on, and the model's record.

    Attributes:
        shown: The models asked for.
        walked: Every model's chances at every cutoff walked, with their outcomes.
        past: Each kind's cases, effect with its interval, and plain frequencies.
        coming: ``date, kind, status`` for the two weeks after the last cutoff.
        coverage: The date up to which each kind's calendar is complete, and its source.
    """

    records: Sequence[Record]
    shown: Sequence[str]
    buckets: Buckets
    walked: pd.DataFrame
    past: pd.DataFrame
    coming: pd.DataFrame
    coverage: pd.DataFrame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Ranked probability scores beside the past frequencies', over all days and by kind."""
        return event_scores(self.walked)

    def answer(self) -> str:
        if len(self.records) > 1:
            return f"Moves after events for {len(self.records)} series, each from its last price."
        return self._sentence(self.records[0])

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for record in self.records:
            if len(self.records) > 1:
                blocks += [Heading(record.history.name), Text(self._sentence(record))]
            blocks += self._chances(record)
            blocks += past_tables(self._own(self.past, record))
            blocks += [Text(f"Recent record: {self._standing(record, n)}") for n in self.shown]
        coming = self.coming_blocks(f"The next {COMING_DAYS} days")
        return [*blocks, *coming, Table("Calendars", self.coverage)]

    def coming_blocks(self, title: str) -> list[Block]:
        """Tabulate the events that have a date, and say in words why other kinds have none."""
        dated = self.coming["date"].notna()
        blocks: list[Block] = [Text(f"No event is on a calendar for the next {COMING_DAYS} days.")]
        if dated.any():
            blocks = [Table(title, self.coming[dated])]
        reasons = [f"{row.kind} ({row.status})" for row in self.coming[~dated].itertuples()]
        if reasons:
            blocks.append(Text(f"Dates cannot be listed for: {'; '.join(reasons)}."))
        return blocks

    def details(self) -> list[Block]:
        return [score_table(self.scores)]

    def _own(self, frame: pd.DataFrame, record: Record) -> pd.DataFrame:
        return frame[frame["unique_id"] == record.history.name]

    def _last(self, record: Record, name: str) -> pd.DataFrame:
        rows = self._own(self.walked, record)
        return rows[(rows["model"] == name) & (rows["cutoff"] == rows["cutoff"].max())]

    def _chances(self, record: Record) -> list[Block]:
        history, unit = record.history, self._unit(record.history)
        after = history.calendar.label(history.dates[record.cutoffs[-1]])
        blocks: list[Block] = []
        for name in self.shown:
            rows = self._last(record, name)
            title = f"Chance of each move{unit} from the close of {after}, by {name}"
            blocks.append(bucket_table(title, rows))
            lopsided = rows.groupby("bucket")["probability"].min().max() > _LOPSIDED
            if lopsided and not self.buckets.percent:
                blocks.append(Text("Nearly all falls in one bucket. Try --buckets 1%,2%,5%."))
            if record in self.records[:MOST_DETAILED]:
                blocks.append(bucket_chart(f"{history.name}: event buckets, by {name}", rows, unit))
        return blocks

    def _unit(self, history: History) -> str:
        return f" ({history.unit})" if history.unit and not self.buckets.percent else ""

    def _standing(self, record: Record, name: str) -> str:
        scores = self._own(self.scores, record)
        scores = scores[scores["days"] == ALL_DAYS].set_index("model")
        own = scores.loc[name]
        figures = f"ranked probability score {own.rps:.4f}"
        if name != FREQUENCIES:
            figures += f" against {scores.loc[FREQUENCIES].rps:.4f}"
        benchmark = name if name == FREQUENCIES else "the past frequencies"
        return standing(name, benchmark, own.n, own.ratio, own.pvalue, figures)

    def _sentence(self, record: Record) -> str:
        history, rows = record.history, self._last(record, self.shown[0])
        studied = (rows["n"] >= FEW_CASES) | (rows["kind"] == ORDINARY)
        smallest = rows[studied & (rows["bucket"] == self.buckets.labels[0])]
        beyond = 1 - smallest.set_index("kind")["probability"]
        edge = f"{self.buckets.edges[0]:.12g}{'%' if self.buckets.percent else ''}"
        unit = f" {history.unit}" * bool(self._unit(history))
        widest = beyond.idxmax()
        contrast = f", and {wording.chance(beyond[widest])} after an event of kind {widest}"
        return (
            f"{wording.closed_at(history)} The chance that the next close is"
            f" {edge}{unit} or more away is {wording.chance(beyond[ORDINARY])} on an ordinary"
            f" day{contrast * (widest != ORDINARY)}."
        )


class EventsBacktest(Events):
    """What each model would have said at each past cutoff, and how that scored."""

    def answer(self) -> str:
        return self._sentences()[0]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Text(words) for words in self._sentences()[1:]]
        blocks.append(score_table(self.scores))
        blocks.append(
            Text(
                f'"{ALL_DAYS}" knows only scheduled events in advance. A kind\'s own row supposes'
                " that its events were known to be coming."
            )
        )
        for record in self.records:
            blocks += [Heading(record.history.name)] * (len(self.records) > 1)
            blocks += self._chances(record) + past_tables(self._own(self.past, record))
        return [*blocks, Table("Calendars", self.coverage)]

    def details(self) -> list[Block]:
        return []

    def _sentences(self) -> list[str]:
        return [
            f"{record.history.name}: " * (len(self.records) > 1) + self._standing(record, name)
            for record in self.records
            for name in self.shown
        ]


def events(
    source: Source,
    *,
    start: Day | None = None,
    end: Day | None = None,
    buckets: str | float | Sequence[str | float] = BUCKETS,
    events: Source | None = None,
    surprises: Source | None = None,
    surprise_lag: int | None = None,
    model: Models = VOLATILITY,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Events:
    """Give, for each kind of event, the chance that the next absolute move is in each bucket.

    Args:
        source: Daily prices: a path, an address, a source's name or a pandas object.
        start: Replay every cutoff from this date, and score the result.
        end: The last cutoff to replay.
        buckets: Edges in price units, or in percent as ``"1%,2%,5%"``.
        events: Your own dates, with a column ``kind`` and perhaps ``scheduled``.
        surprises: Dated releases with columns ``actual`` and ``consensus``.
        surprise_lag: Calendar days from a release's date to its publication.
        model: ``volatility``, ``logistic`` or ``frequencies``, as a list or ``"a,b"``.
        settings: Changes to the models' settings, by name.
        options: See ``Options``.
    """
    own = {"events": events, "surprises": surprises, "surprise_lag": surprise_lag}
    choice = {"buckets": buckets, **own, "model": model, "settings": settings}
    run = Run("events", options, source=source, start=start, end=end, **choice)
    edges, chosen = Buckets.parse(buckets), registry.choose(model, EVENT_MODELS)
    models = _event_models(chosen, edges, settings)
    live = start is None and end is None
    cutoffs = recent if live else between(start, end)
    histories, diary = [_daily(each) for each in run.load(source, live)], run.diary
    records = run.walk(histories, models, 1, cutoffs)
    for record in records:
        run.note(record.history, _unknown_calendars(record, diary))
        if any(isinstance(each, Multinomial) for each in models.values()):
            run.note(record.history, missing_indicators(record.history))

    walked = pd.concat([event_table(record, models) for record in records], ignore_index=True)
    rows = walked[walked["model"].isin(chosen)]
    if live:
        rows = rows[rows["cutoff"] == rows.groupby("unique_id")["cutoff"].transform("max")]
    keys = ["unique_id"] * (len(records) > 1) + ["model"] * (len(chosen) > 1)
    today = max(record.history.dates[record.cutoffs[-1]] for record in records)
    volatility: Any = models[VOLATILITY]
    return (Events if live else EventsBacktest)(
        frame=rows[keys + _COLUMNS + _REPLAY_COLUMNS * (not live)].reset_index(drop=True),
        records=records,
        shown=list(chosen),
        buckets=edges,
        walked=walked,
        past=pd.concat([past_events(record, volatility) for record in records], ignore_index=True),
        coming=diary.coming(today, replayed=not live or options.get("as_of") is not None),
        coverage=diary.coverage(),
        **run.account(f"Moves of {names_of(histories)} after events"),
    )


def _event_models(
    chosen: Mapping[str, Any], buckets: Buckets, settings: Settings
) -> dict[str, EventModel]:
    """The models asked for, the one that measures effects, and the benchmark."""
    needed = {name: EVENT_MODELS[name] for name in (VOLATILITY, FREQUENCIES) if name not in chosen}
    models = {}
    for name, each in registry.configured({**chosen, **needed}, None, settings).items():
        if not isinstance(each, EventModel):
            raise InputError(
                f"{name} does not forecast moves after events. Choose from:"
                f" {', '.join(EVENT_MODELS)}."
            )
        models[name] = replace(each, buckets=buckets)
    return models


def _daily(history: History) -> History:
    if history.calendar.frequency != "daily":
        raise InputError(
            f"{history.name} has {history.calendar.frequency} bars, and events are dated by the"
            " day, so no one bar holds their move. Give daily closes."
        )
    return history


def _unknown_calendars(record: Record, diary: EventCalendar) -> list[str]:
    last = record.history.dates[record.cutoffs[-1]]
    return [
        f"{name}: calendar unknown after {kind.last}; any later events that --events does not"
        " list count as ordinary days."
        for name, kind in diary.kinds.items()
        if kind.last < last
    ]
