"""Views of ``direction``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crudecast.dates import day
from crudecast.evaluation.direction import DirectionScoreboard
from crudecast.forecasters.direction.classifiers import BASE_RATE
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Panel, Table, Text, Trace
from crudecast.views import leads, verdicts, wording
from crudecast.views.view import MOST_DETAILED, SeriesNote, View, beside_fan

if TYPE_CHECKING:
    from crudecast.api.direction import DirectionBacktest

_INPUTS_SHOWN = 8
_DIAGONAL = np.linspace(0, 1, 101)


class DirectionBacktestView(View):
    """The verdicts, the charts and the scores."""

    result: "DirectionBacktest"

    def answer(self) -> str:
        return self._sentences()[0]

    def blocks(self) -> Iterator[Block]:
        yield from map(Text, self._sentences()[1:])
        yield from self._evidence()

    def details(self) -> Iterator[Block]:
        detailed = [history.name for history in self.result.histories[:MOST_DETAILED]]
        for (series, model), (weights, _) in self.result.weights.items():
            if weights and series in detailed:
                frame = pd.DataFrame(weights.items(), columns=["input", "log-odds per deviation"])
                title = f"{series}: the heaviest inputs of {model}'s last fit"
                yield Table(title, frame.head(_INPUTS_SHOWN))

    @property
    def _shown(self) -> list[str]:
        return [name for name in self.result.models if name != BASE_RATE] or [BASE_RATE]

    def _sentences(self) -> list[str]:
        histories = self.result.histories
        return [
            wording.series_prefix(h.name, histories) + s
            for h in histories
            for s in self._record(h.name)
        ]

    def _record(self, series: str) -> list[str]:
        """Word each model's record, and then warn if a driver is what made one good."""
        board = self.result.scoreboard
        scores = board.summary[board.summary["unique_id"] == series].set_index("model")
        base, sentences = scores.loc[BASE_RATE], []
        for name, own in scores.loc[self._shown].iterrows():
            figures = f"right {own.accuracy:.1%} of the time, Brier score {own.brier:.4f}"
            if name != BASE_RATE:
                figures += f"; {BASE_RATE} {base.accuracy:.1%} and {base.brier:.4f}"
            sentences.append(verdicts.sentence(board.standings[series, name], figures))
        return [*sentences, wording.NO_SIGNAL] if self._driven(series) else sentences

    def _driven(self, series: str) -> bool:
        standings, weights = self.result.scoreboard.standings, self.result.weights
        fitted = [(series, name) for name in self._shown if (series, name) in weights]
        return any(standings[key].main.better and weights[key].driven for key in fitted)

    def _evidence(self) -> Iterator[Block]:
        board = self.result.scoreboard
        for history in self.result.histories[:MOST_DETAILED]:
            yield from roc_chart(board, history.name, wording.source(history))
            yield from self._record_charts(history)
        if board.scores["n"].any():
            yield from _score_tables(board)

    def _record_charts(self, history: History, plain: bool = False) -> Iterator[Chart]:
        """Draw how the chances held. If ``plain``, only the first model's, which goes unnamed."""
        board, first = self.result.scoreboard, self._shown[0]
        if (saved := board.saved(history.name)).empty:
            return
        names = {BASE_RATE: "The usual chance", first: "Forecast"} if plain else {}
        names = names or dict(zip(saved, saved, strict=True))
        prefix, source = (
            wording.series_prefix(history.name, self.result.histories),
            wording.source(history),
        )
        bins = {model: board.calibration[history.name, model] for model in names}
        traces = [Trace("Perfect", pd.Series(100 * _DIAGONAL, 100 * _DIAGONAL), "guide")]
        traces += [
            Trace(names[model], pd.Series(100 * each.observed, 100 * each.forecast), "dots")
            for model, each in bins.items()
            if model == first or not plain
        ]
        own = bins[first]
        said, rose = (np.average(each, weights=own.n) for each in (own.forecast, own.observed))
        title = f"{prefix}Rises were given {said:.0%} on average, and came {rose:.0%} of the time"
        yield Chart(title, "Chance given (%)", "Rose (%)", traces, source=source)
        if plain and not saved[first].any():
            return  # It was the usual chance throughout.
        traces = [Trace(names[m], saved[m], "guide" if m == BASE_RATE else "line") for m in names]
        title = prefix + leads.standing(board.standings[history.name, first], "the usual chance")
        yield Chart(title, "", "Error saved", traces, source=source)


class DirectionView(SeriesNote, DirectionBacktestView):
    """For each series: today's chances, and the recent record."""

    several = "The chance of a rise for {} series, each from its last price."

    def gist(self, history: History | None = None) -> str:
        history = history or self.result.histories[0]
        name, today = self._shown[0], self._today(history)
        if self.on_page:
            return (
                f"The chance that it closes higher on {day(today['ds'])} is"
                f" {wording.chance(today[name])}; the usual chance is"
                f" {wording.chance(today[BASE_RATE])}."
            )
        base = "" if name == BASE_RATE else f" The base rate is {wording.chance(today[BASE_RATE])}."
        return (
            "The chance that it closes higher on"
            f" {history.calendar.label(today['ds'].to_datetime64())} is"
            f" {wording.chance(today[name])}, by {name}.{base}"
        )

    def blocks(self) -> Iterator[Block]:
        result = self.result
        for history in result.histories:
            yield from self.opening(history)
            rise = self._today(history)[list(result.models)].to_numpy(float)
            chances = pd.DataFrame({"model": result.models, "rise": rise, "no rise": 1 - rise})
            yield Table("Chance of a rise", chances, {"rise": ".1%", "no rise": ".1%"})
            for (series, name), (weights, _) in result.weights.items():
                if series == history.name and not weights:
                    yield Text(f"{name} found no input worth using, so it gives the base rate.")
            first, *others = self._record(history.name)
            yield from map(Text, [f"Recent record: {first}", *others])

    def page_blocks(self) -> Iterator[Block]:
        for place, history in enumerate(self.result.histories):
            yield from self.opening(history)
            if self._driven(history.name):
                yield Text(wording.NO_SIGNAL)
            charts = list(self._record_charts(history, plain=True)) if place < MOST_DETAILED else []
            for chart in charts:
                yield from (Panel(wide=len(charts) == 1), chart)
            if len(charts) < 2:
                verdict = self.result.scoreboard.standings[history.name, self._shown[0]]
                yield Text(f"{leads.standing(verdict, 'the usual chance')}.", aside=True)
        yield from beside_fan(self.result)

    def workings(self) -> Iterator[Block]:
        board = self.result.scoreboard
        yield from (block for block in self.blocks() if block != Text(wording.NO_SIGNAL))
        for history in self.result.histories[:MOST_DETAILED]:
            yield from roc_chart(board, history.name, wording.source(history))
        if board.scores["n"].any():
            yield from _score_tables(board)
        yield from self.details()

    def _today(self, history: History) -> pd.Series:
        return self.result.frame[self.result.frame["unique_id"] == history.name].iloc[0]


def roc_chart(board: DirectionScoreboard, series: str, source: str = "") -> Iterator[Chart]:
    """Draw one series' ROC curves, if both outcomes occur."""
    traces = [Trace("Chance", pd.Series(_DIAGONAL, _DIAGONAL), "guide")]
    for row in board.scores.itertuples():
        if row.unique_id == series and (curve := board.roc.get((series, row.model))):
            traces.append(Trace(f"{row.model} (AUC {row.auc:.3f})", pd.Series(*curve[::-1])))
    if len(traces) > 1:
        axes = "False positive rate (1 - specificity)", "True positive rate (sensitivity)"
        best = board.scores["auc"][board.scores["unique_id"] == series].max()
        title = f"{series}: ROC curves enclose up to {best:.2f}, where chance gives 0.50"
        yield Chart(title, *axes, traces, source=source)


def _score_tables(board: DirectionScoreboard) -> Iterator[Block]:
    scores = board.scores.rename(columns={"unique_id": "series"})
    keys = ["series", "model"] if scores["series"].nunique() > 1 else ["model"]

    def listed(rows: list[Any], *columns: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=["series", "model", *columns])[[*keys, *columns]]

    rates = dict.fromkeys(["accuracy", "sensitivity", "specificity"], ".1%")
    formats = rates | {"auc": ".3f", "brier": ".4f"}
    yield Table("Scores", scores[[*keys, "n", *formats]], formats)
    tests = {"Brier over base-rate's": scores["ratio"], "p (Brier)": scores["pvalue"]}
    tests["p (calls)"] = board.pesaran_timmermann
    yield Table("Could it be luck?", scores[keys].assign(**tests), dict.fromkeys(tests, ".3f"))
    yield Text(
        "A p under 0.05 is hard to put down to luck. p (Brier) tests the gap to the base rate,"
        " either way; p (calls) tests whether rises are called better than by chance."
    )
    matrix = [
        (row.series, row.model, *counts)
        for row in scores.itertuples()
        for counts in (
            ("rise", row.true_positives, row.false_positives),
            ("no rise", row.false_negatives, row.true_negatives),
        )
    ]
    yield Table("Confusion matrix", listed(matrix, "said", "rose", "did not"))
    bins = [
        (*key, f"{low:.0%} to {high:.0%}", *figures)
        for key, calibration in board.calibration.items()
        for low, high, *figures in zip(*calibration, strict=True)
    ]
    shares = {"mean said": ".1%", "rose": ".1%"}
    yield Table("Calibration", listed(bins, "said", "n", *shares), shares)
