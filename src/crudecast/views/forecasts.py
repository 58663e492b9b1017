"""Views of ``forecast``, ``backtest`` and ``score``."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.evaluation.tracks import BENCHMARK
from crudecast.market.history import History
from crudecast.report.document import Block, Fan, Heading, Table, Text
from crudecast.views import evidence, findings, verdicts, wording
from crudecast.views.view import MOST_DETAILED, View

if TYPE_CHECKING:
    from crudecast.api.forecasting import Backtest, Forecast
    from crudecast.api.scoring import Scores

_PAST_SHOWN = 60


class ScoresView(View):
    """The verdicts, and every table of scores."""

    result: "Scores"

    def answer(self) -> str:
        return evidence.verdicts(self.result.scoreboard)[0]

    def blocks(self) -> Iterator[Block]:
        yield from _verdicts_and_scores(self.result)
        yield from evidence.split_tables(self.result.scoreboard, page_only=False)

    def details(self) -> Iterable[Block]:
        return evidence.record_charts(self.result.scoreboard)


class BacktestView(View):
    """The verdicts and the main scores; on the page, the record over time."""

    result: "Backtest"

    def answer(self) -> str:
        return evidence.verdicts(self.result.scoreboard)[0]

    def blocks(self) -> Iterable[Block]:
        return _verdicts_and_scores(self.result)

    def details(self) -> Iterator[Block]:
        yield from _record_and_workings(self.result)
        yield from evidence.split_tables(self.result.scoreboard, page_only=True)


class ForecastView(View):
    """For each series: the fan, the dated rows, the recent record and what the models found."""

    result: "Forecast"

    def answer(self) -> str:
        histories = self.result.histories
        if len(histories) > 1:
            return f"Forecasts for {len(histories)} series, each from its own last price."
        return self._sentence(histories[0])

    def blocks(self) -> Iterator[Block]:
        result = self.result
        shown = [name for name in result.models if name != BENCHMARK] or [BENCHMARK]
        for index, history in enumerate(result.histories):
            if len(result.histories) > 1:
                yield from (Heading(history.name), Text(self._sentence(history)))
            rows, past = self._rows(history), pd.Series(history.close, history.dates)
            if index < MOST_DETAILED:
                fan = evidence.fan_frame(rows, shown[0])
                yield Fan(f"{history.name}: {shown[0]}", history.unit, past.tail(_PAST_SHOWN), fan)
            if history.estimated.any():
                estimates = (
                    past[history.estimated].rename_axis("date").reset_index(name="estimated")
                )
                yield Table("Days not yet published", estimates)
            for name in shown:
                frame = evidence.fan_frame(rows, name).rename(columns={"centre": name})
                frame = frame.assign(**{BENCHMARK: rows[BENCHMARK]}).rename_axis("date")
                yield wording.price_table(f"Forecast by {name}", frame.reset_index(), history)
                verdict = result.scoreboard.standings[history.name, name]
                yield Text(f"Recent record: {verdicts.sentence(verdict)}")
            yield from self._findings(history)

    def details(self) -> Iterator[Block]:
        yield from _record_and_workings(self.result)
        yield from evidence.score_tables(self.result.scoreboard)

    def finding_tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables of what the models found, by their titles."""
        return {
            wording.series_prefix(history.name, self.result.histories) + block.title: block.frame
            for history in self.result.histories
            for block in self._findings(history)
            if isinstance(block, Table)
        }

    def _findings(self, history: History) -> Iterable[Block]:
        found = self.result.found[history.name]
        trailing = bool(findings.pending(found, history))
        return dict.fromkeys(
            block for each in found for block in findings.summary(each, history, trailing)
        )

    def _rows(self, history: History) -> pd.DataFrame:
        return self.result.frame[self.result.frame["unique_id"] == history.name].set_index("ds")

    def _sentence(self, history: History) -> str:
        name, label, last = self.result.models[0], history.calendar.label, history.close[-1]
        fan = evidence.fan_frame(self._rows(history), name)
        standing = verdicts.standing(self.result.scoreboard.standings[history.name, name])
        so_far = "" if name == BENCHMARK else f" So far {standing}."
        centre, low, high = (wording.price(each, last) for each in fan.iloc[-1, [0, -2, -1]])
        pending = findings.pending(self.result.found[history.name], history)
        return (
            f"{wording.closed_at(history)}"
            f" For {label(fan.index[-1].to_datetime64())}, {name} expects {centre}, with a"
            f" {fan.columns[-1].removeprefix('hi-')}% band from {low} to {high}.{so_far}"
            f" {pending}"
        ).rstrip()


def _verdicts_and_scores(result: "Backtest | Scores") -> Iterator[Block]:
    yield from map(Text, evidence.verdicts(result.scoreboard)[1:])
    yield from evidence.score_tables(result.scoreboard)


def _record_and_workings(result: "Backtest") -> Iterator[Block]:
    unit = result.histories[0].unit
    yield from evidence.record_charts(result.scoreboard, unit)
    for found in result.workings.values():
        yield from findings.workings(found, unit)
