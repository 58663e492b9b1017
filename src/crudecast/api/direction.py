"""``direction``: the chance of a rise, beside the base rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from crudecast.api.choices import Models, Settings
from crudecast.api.result import MOST_DETAILED, Result
from crudecast.api.run import Day, Options, Run, between, names_of, recent
from crudecast.engine.record import Record
from crudecast.errors import InputError
from crudecast.evaluation.chances import has_beaten, standing
from crudecast.evaluation.direction import (
    direction_scores,
    direction_table,
)
from crudecast.feeds.options import Source
from crudecast.forecasters import registry
from crudecast.forecasters.direction.classifiers import BASE_RATE, CLASSIFIERS, Classifier
from crudecast.market.history import History
from crudecast.report.document import Block, Heading, Table, Text
from crudecast.views import wording
from crudecast.views.direction import (
    calibration_charts,
    gain_charts,
    missing_indicators,
    roc_charts,
    score_tables,
    weights_table,
)

DEFAULT = "sparse-logistic"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Walked(Result):
    """``walked`` holds the probabilities at every cutoff walked, with their outcomes."""

    records: Sequence[Record]
    models: Mapping[str, Classifier]
    walked: pd.DataFrame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each series' and model's counts, scores and test against the base rate."""
        return direction_scores(self.walked, self._horizon)

    @property
    def _horizon(self) -> int:
        return self.records[0].job.horizon

    def _standings(self, record: Record) -> list[str]:
        """Word each model's record, and then warn if a driver is what made one good."""
        scores = self.scores[self.scores["unique_id"] == record.history.name].set_index("model")
        base, sentences, driven = scores.loc[BASE_RATE], [], False
        for name, own in scores.loc[self._shown()].iterrows():
            figures = f"right {own.accuracy:.1%} of the time, Brier score {own.brier:.4f}"
            if name != BASE_RATE:
                figures += f"; {BASE_RATE} {base.accuracy:.1%} and {base.brier:.4f}"
            sentences.append(
                standing(name, BASE_RATE, own.n, own.ratio, own.pvalue, figures, self._horizon)
            )
            facts = record.states[self.models[name]].facts
            uses_drivers = any(key not in facts["indicators"] for key in facts.get("weights", {}))
            driven |= uses_drivers and has_beaten(own.ratio, own.pvalue)
        return sentences + [wording.NO_SIGNAL] * driven

    def _shown(self) -> list[str]:
        return [name for name in self.models if name != BASE_RATE] or [BASE_RATE]

    def _charts(self) -> list[Block]:
        blocks: list[Block] = []
        for record in self.records[:MOST_DETAILED]:
            rows = self.walked[self.walked["unique_id"] == record.history.name]
            blocks += [*roc_charts(rows), *calibration_charts(rows), *gain_charts(rows)]
        return blocks

    def details(self) -> list[Block]:
        return [
            table
            for record in self.records[:MOST_DETAILED]
            for name, model in self.models.items()
            for table in weights_table(record, name, record.states[model].facts)
        ]


class Direction(_Walked):
    """Today's chance of a rise, and each model's recent record beside the base rate."""

    def answer(self) -> str:
        if len(self.records) > 1:
            return f"The chance of a rise for {len(self.records)} series, each from its last price."
        return self._sentence(self.records[0].history)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for record in self.records:
            history = record.history
            if len(self.records) > 1:
                blocks += [Heading(history.name), Text(self._sentence(history))]
            today = self._today(history)
            chances = pd.DataFrame({"model": list(self.models)})
            chances["rise"] = today[list(self.models)].to_numpy(float)
            chances["no rise"] = 1 - chances["rise"]
            blocks.append(Table("Chance of a rise", chances, {"rise": ".1%", "no rise": ".1%"}))
            for name in self._shown():
                if record.states[self.models[name]].facts.get("weights") == {}:
                    blocks.append(
                        Text(f"{name} found no input worth using, so it gives the base rate.")
                    )
            first, *others = self._standings(record)
            blocks += map(Text, [f"Recent record: {first}", *others])
        return blocks

    def details(self) -> list[Block]:
        return self._charts() + score_tables(self.walked, self._horizon) + super().details()

    def _today(self, history: History) -> pd.Series:
        return self.frame[self.frame["unique_id"] == history.name].iloc[0]

    def _sentence(self, history: History) -> str:
        name, today, label = self._shown()[0], self._today(history), history.calendar.label
        base = f" The base rate is {wording.chance(today[BASE_RATE])}." * (name != BASE_RATE)
        return (
            f"{wording.closed_at(history)} The chance that it closes higher on"
            f" {label(today['ds'].to_datetime64())} is {wording.chance(today[name])}, by"
            f" {name}.{base}"
        )


class DirectionBacktest(_Walked):
    """What each model would have said at each past cutoff, and how that scored."""

    def answer(self) -> str:
        return self._sentences()[0]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Text(words) for words in self._sentences()[1:]]
        return blocks + self._charts() + score_tables(self.walked, self._horizon)

    def _sentences(self) -> list[str]:
        return [
            f"{record.history.name}: " * (len(self.records) > 1) + sentence
            for record in self.records
            for sentence in self._standings(record)
        ]


def direction(
    source: Source,
    *,
    start: Day | None = None,
    end: Day | None = None,
    horizon: int = 1,
    model: Models = DEFAULT,
    preset: str | None = None,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Direction | DirectionBacktest:
    """Give the probability that the close ``horizon`` steps on is higher than the last.

    Args:
        source: A path, an address, a source's name or a pandas object.
        start: Replay every cutoff from this date, and score the result.
        end: The last cutoff to replay.
        horizon: Steps ahead.
        model: Names, as a list or ``"a,b"``. ``base-rate`` is always added.
        preset: ``paper``, for which the defaults already stand.
        settings: Changes to the models' settings, by name.
        options: See ``Options``.
    """
    choice = {"horizon": horizon, "model": model, "preset": preset, "settings": settings}
    run = Run("direction", options, source=source, start=start, end=end, **choice)
    models = _classifiers(model, preset, settings)
    live = start is None and end is None
    cutoffs = recent if live else between(start, end)
    histories = run.load(source, live=live)
    records = run.walk(histories, models, horizon, cutoffs)
    if list(models) != [BASE_RATE]:
        for history in histories:
            run.note(history, missing_indicators(history))
    walked = pd.concat([direction_table(record, models) for record in records], ignore_index=True)
    found: dict[str, Any] = {"records": records, "models": models, "walked": walked}
    found |= run.account(f"Direction of {names_of(histories)}")
    if live:
        frame = walked.groupby("unique_id", sort=False).tail(1).reset_index(drop=True)
        return Direction(frame=frame, **found)
    return DirectionBacktest(frame=walked, **found)


def _classifiers(model: Models, preset: str | None, settings: Settings) -> dict[str, Classifier]:
    chosen = registry.choose(model, CLASSIFIERS)
    chosen.setdefault(BASE_RATE, CLASSIFIERS[BASE_RATE])
    models = {}
    for name, each in registry.configured(chosen, preset, settings).items():
        if not isinstance(each, Classifier) or each.same_day:
            raise InputError(
                f"{name} does not forecast the chance of a rise. Choose from:"
                f" {', '.join(CLASSIFIERS)}."
            )
        models[name] = each
    return models
