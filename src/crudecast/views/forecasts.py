"""Views of ``forecast``, ``backtest`` and ``score``."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.dates import day
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.market.history import History
from crudecast.notes import About
from crudecast.report.document import Block, Fan, Panel, Table, Text
from crudecast.views import evidence, findings, leads, verdicts, wording
from crudecast.views.view import MOST_DETAILED, SeriesNote, View, beside_fan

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
        yield from _verdicts_and_scores(self.result, self.on_page)
        yield from evidence.split_tables(self.result.scoreboard, page_only=False)

    def details(self) -> Iterator[Block]:
        yield from evidence.record_charts(self.result.scoreboard)


class BacktestView(View):
    """The verdicts and the main scores; on the page, the record over time."""

    result: "Backtest"

    def answer(self) -> str:
        return evidence.verdicts(self.result.scoreboard)[0]

    def blocks(self) -> Iterable[Block]:
        return _verdicts_and_scores(self.result, self.on_page)

    def details(self) -> Iterator[Block]:
        return evidence.record_charts(self.result.scoreboard, self.result.histories[0].unit)

    def workings(self) -> Iterator[Block]:
        yield from _searches(self.result)
        yield from evidence.split_tables(self.result.scoreboard, page_only=True)


class ForecastView(SeriesNote):
    """For each series: the fan, the dated rows, the recent record and what the models found."""

    result: "Forecast"
    several = "Forecasts for {} series, each from its own last price."

    def blocks(self) -> Iterator[Block]:
        result = self.result
        shown = [name for name in result.models if name != BENCHMARK] or [BENCHMARK]
        for index, history in enumerate(result.histories):
            yield from self.opening(history)
            rows, past = self._rows(history), pd.Series(history.close, history.dates)
            if index < MOST_DETAILED:
                fan = evidence.fan_frame(rows, shown[0])
                title, recent = f"{history.name}: {shown[0]}", past.tail(_PAST_SHOWN)
                yield Fan(title, history.unit, recent, fan, source=wording.source(history))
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
            yield from self.findings(history)

    def page_blocks(self) -> Iterator[Block]:
        result = self.result
        for index, history in enumerate(result.histories):
            yield from self.opening(history)
            lead = result.leads[history.name]
            bands = evidence.fan_frame(self._rows(history), result.models[0])
            if index < MOST_DETAILED:
                yield from (Panel(wide=True), leads.fan(lead, history, bands))
            if index == 0:
                yield from beside_fan(result, About.CURVE)
            yield from (Panel(wide=True), _ranges(bands, history, bool(lead.proven)))

    def workings(self) -> Iterator[Block]:
        yield from super().workings()
        yield from evidence.record_charts(self.result.scoreboard, self.result.histories[0].unit)
        yield from _searches(self.result)
        yield from evidence.score_tables(self.result.scoreboard)

    def finding_tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables of what the models found, by their titles."""
        return {
            wording.series_prefix(history.name, self.result.histories) + block.title: block.frame
            for history in self.result.histories
            for block in self.findings(history)
            if isinstance(block, Table)
        }

    def findings(self, history: History) -> Iterable[Block]:
        """List what the models found about one series."""
        found = self.result.found[history.name]
        trailing = bool(findings.pending(found, history))
        return dict.fromkeys(
            block for each in found for block in findings.summary(each, history, trailing)
        )

    def _rows(self, history: History) -> pd.DataFrame:
        return self.result.frame[self.result.frame["unique_id"] == history.name].set_index("ds")

    def sentence(self, history: History) -> str:
        lead, label = self.result.leads[history.name], self.dating(history)
        said = [leads.last_price(lead, history, label), leads.likely(lead, history, label)]
        said += [leads.record(lead), leads.level(lead, history, label, not self.on_page)]
        said.append(findings.pending(self.result.found[history.name], history))
        return " ".join(filter(None, said))


def _ranges(bands: pd.DataFrame, history: History, proven: bool) -> Table:
    """Give each date's middle and ranges, under headings that need no key."""
    columns = {"Date": list(map(day, bands.index))}
    middle = [wording.price(each, history.close[-1]) for each in bands["centre"]]
    columns["Forecast" if proven else "Middle"] = middle
    for level in (name.removeprefix("lo-") for name in bands if name.startswith("lo-")):
        ends = zip(bands[f"lo-{level}"], bands[f"hi-{level}"], strict=True)
        columns[f"{level}% likely"] = [leads.span(*each, history) for each in ends]
    return Table(wording.titled("The range for each date", history.unit), pd.DataFrame(columns))


def _verdicts_and_scores(result: "Backtest | Scores", on_page: bool) -> Iterator[Block]:
    yield from map(Text, evidence.verdicts(result.scoreboard)[1:])
    if on_page:
        yield from evidence.best_at_each_step(result.scoreboard)
    yield from evidence.score_tables(result.scoreboard, short=not on_page)


def _searches(result: "Backtest") -> Iterator[Block]:
    for found in result.workings.values():
        yield from findings.workings(found, result.histories[0].unit)
