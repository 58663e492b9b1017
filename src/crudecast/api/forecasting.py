"""``forecast`` and ``backtest``: the same walk, over different cutoffs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import pandas as pd

from crudecast.api.choices import LEVELS, Levels, Models, Settings, banded_models
from crudecast.api.result import MOST_DETAILED, Result
from crudecast.api.run import Day, Options, Run, between, names_of, recent
from crudecast.engine.record import Record
from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.scoreboard import Scoreboard, scoreboard
from crudecast.feeds.options import Source
from crudecast.forecasters.density.bands import Bands
from crudecast.forecasters.registry import BENCHMARK, DEFAULT
from crudecast.market.curve import expiry_notes
from crudecast.market.history import History
from crudecast.report.document import Block, Fan, Heading, Table, Text
from crudecast.views import evidence, wording
from crudecast.views import findings as explain

_PAST_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Walked(Result):
    """``walked`` holds the forecasts at every cutoff walked, with their outcomes."""

    walked: pd.DataFrame
    records: Sequence[Record]
    models: Mapping[str, Bands]

    @cached_property
    def scoreboard(self) -> Scoreboard:
        """Scores, tests and verdicts for every cutoff walked, each as a pandas table."""
        return scoreboard(self.walked)

    def details(self) -> list[Block]:
        blocks = evidence.record_charts(self.scoreboard, self.records[0].history.unit)
        for record in self.records[:MOST_DETAILED]:
            blocks += explain.workings(next(iter(self.models.values())).centre, record)
        return blocks


class Forecast(_Walked):
    """The coming prices with their bands, and each model's recent record beside no-change."""

    def answer(self) -> str:
        if len(self.records) > 1:
            return f"Forecasts for {len(self.records)} series, each from its own last price."
        return self._sentence(self.records[0].history)

    def findings(self) -> dict[str, pd.DataFrame]:
        """Give what the models found, such as members' weights, as tables by their titles."""
        several = len(self.records) > 1
        return {
            f"{record.history.name}: " * several + block.title: block.frame
            for record in self.records
            for block in self._findings(record)
            if isinstance(block, Table)
        }

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        verdicts = self.scoreboard.verdicts.set_index(["unique_id", "model"])["verdict"]
        shown = [name for name in self.models if name != BENCHMARK] or [BENCHMARK]
        for index, record in enumerate(self.records):
            history = record.history
            if len(self.records) > 1:
                blocks += [Heading(history.name), Text(self._sentence(history))]
            rows = self._rows(history)
            if index < MOST_DETAILED:
                past = pd.Series(history.close, history.dates).tail(_PAST_SHOWN)
                fan = evidence.fan_frame(rows, shown[0])
                blocks.append(Fan(f"{history.name}: {shown[0]}", history.unit, past, fan))
            if len(estimates := _estimates(history)):
                blocks.append(Table("Days not yet published", estimates))
            for name in shown:
                blocks.append(_dated_rows(rows, name, history))
                blocks.append(Text(f"Recent record: {verdicts[history.name, name]}"))
            blocks += self._findings(record)
        return blocks

    def details(self) -> list[Block]:
        return super().details() + evidence.score_tables(self.scoreboard)

    def _findings(self, record: Record) -> list[Block]:
        found = (b for model in self.models.values() for b in explain.findings(model, record))
        return list(dict.fromkeys(found))

    def _rows(self, history: History) -> pd.DataFrame:
        return self.frame[self.frame["unique_id"] == history.name].set_index("ds")

    def _sentence(self, history: History) -> str:
        name, label, last = next(iter(self.models)), history.calendar.label, history.close[-1]
        fan = evidence.fan_frame(self._rows(history), name)
        verdict = self.scoreboard.verdicts.set_index(["unique_id", "model"]).loc[history.name, name]
        # The verdict's first words, which name the steps won or say that the record is too short.
        standing = re.split(r" over \d|:|;", verdict["verdict"].removeprefix(name))[0]
        standing = f" So far {name}{standing}." * (name != BENCHMARK)
        centre, low, high = (wording.price(each, last) for each in fan.iloc[-1, [0, -2, -1]])
        return (
            f"{wording.closed_at(history)}"
            f" For {label(fan.index[-1].to_datetime64())}, {name} expects {centre}, with a"
            f" {fan.columns[-1].removeprefix('hi-')}% band from {low} to {high}.{standing}"
        )


class Backtest(_Walked):
    """What each model would have said at each past cutoff, and how that scored."""

    def answer(self) -> str:
        return evidence.verdicts(self.scoreboard)[0]

    def blocks(self) -> list[Block]:
        others = evidence.sentences(self.scoreboard)[1:]
        return others + evidence.score_tables(self.scoreboard)

    def details(self) -> list[Block]:
        return super().details() + evidence.split_tables(self.scoreboard, page_only=True)


def forecast(
    source: Source,
    *,
    model: Models = DEFAULT,
    horizon: int = 10,
    level: Levels = LEVELS,
    interval: str | None = None,
    preset: str | None = None,
    settings: Settings = None,
    events: Source | None = None,
    **options: Unpack[Options],
) -> Forecast:
    """Forecast a price, with bands and the model's recent record beside no-change.

    Args:
        source: A path, an address, a source's name or a pandas object.
        model: Names, as a list or ``"a,b"``.
        horizon: Steps ahead.
        level: Band levels in percent.
        interval: ``conformal``, ``mxq``, ``kde`` or ``bootstrap``; by default each model's own.
        preset: ``paper`` for the published settings.
        settings: Changes to the models' settings, by name.
        events: Your own dates and kinds. Scheduled ones widen the bands by their past effect.
        options: See ``Options``.
    """
    choice = {
        "model": model,
        "level": level,
        "interval": interval,
        "preset": preset,
        "events": events,
    }
    run = Run("forecast", options, source=source, horizon=horizon, **choice, settings=settings)
    models = banded_models(model, level, interval, preset, settings)
    histories = run.load(source, live=True)
    records = run.walk(histories, models, horizon, recent)
    for history in histories:
        run.note(history, expiry_notes(history, horizon))
    walked = _table(records, models)
    frame = walked.groupby("unique_id", sort=False).tail(horizon).reset_index(drop=True)
    account = run.account(f"Forecast of {names_of(histories)}")
    return Forecast(frame=frame, walked=walked, records=records, models=models, **account)


def backtest(
    source: Source,
    *,
    start: Day | None = None,
    end: Day | None = None,
    model: Models = DEFAULT,
    horizon: int = 10,
    level: Levels = LEVELS,
    interval: str | None = None,
    preset: str | None = None,
    settings: Settings = None,
    events: Source | None = None,
    **options: Unpack[Options],
) -> Backtest:
    """Replay ``forecast`` at every cutoff from ``start`` to ``end``, and score it."""
    choice = {
        "model": model,
        "level": level,
        "interval": interval,
        "preset": preset,
        "events": events,
    }
    span = {"start": start, "end": end, "horizon": horizon}
    run = Run("backtest", options, source=source, **span, **choice, settings=settings)
    models = banded_models(model, level, interval, preset, settings)
    cutoffs = between(start, end)
    histories = run.load(source, live=False)
    records = run.walk(histories, models, horizon, cutoffs)
    account = run.account(f"Backtest of {names_of(histories)}")
    walked = _table(records, models)
    return Backtest(frame=walked, walked=walked, records=records, models=models, **account)


def _estimates(history: History) -> pd.DataFrame:
    rows = history.estimated
    return pd.DataFrame({"date": history.dates[rows], "estimated": history.close[rows]})


def _table(records: Sequence[Record], models: Mapping[str, Bands]) -> pd.DataFrame:
    return pd.concat([forecast_table(record, models) for record in records], ignore_index=True)


def _dated_rows(rows: pd.DataFrame, name: str, history: History) -> Table:
    frame = evidence.fan_frame(rows, name).rename(columns={"centre": name})
    frame[BENCHMARK] = rows[BENCHMARK]
    formats = dict.fromkeys(frame.columns, wording.price_format(history))
    title = wording.titled(f"Forecast by {name}", history.unit)
    return Table(title, frame.rename_axis("date").reset_index(), formats)
