"""Views of ``direction``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from crudecast.evaluation.direction import DirectionScoreboard
from crudecast.forecasters.direction.classifiers import BASE_RATE
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Heading, Table, Text, Trace
from crudecast.views import verdicts, wording
from crudecast.views.view import MOST_DETAILED, View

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
        board, weights = self.result.scoreboard, self.result.weights
        scores = board.summary[board.summary["unique_id"] == series].set_index("model")
        base, sentences, driven = scores.loc[BASE_RATE], [], False
        for name, own in scores.loc[self._shown].iterrows():
            figures = f"right {own.accuracy:.1%} of the time, Brier score {own.brier:.4f}"
            if name != BASE_RATE:
                figures += f"; {BASE_RATE} {base.accuracy:.1%} and {base.brier:.4f}"
            verdict = board.standings[series, name]
            sentences.append(verdicts.sentence(verdict, figures))
            if verdict.main.better and (series, name) in weights:
                driven |= weights[series, name].driven
        return [*sentences, wording.NO_SIGNAL] if driven else sentences

    def _evidence(self) -> Iterator[Block]:
        board = self.result.scoreboard
        for series in (history.name for history in self.result.histories[:MOST_DETAILED]):
            yield from roc_chart(board, series)
            if len(saved := board.saved(series)):
                traces = [Trace("Perfect", pd.Series(100 * _DIAGONAL, 100 * _DIAGONAL), "guide")]
                for model in saved:
                    bins = board.calibration[series, model]
                    traces.append(
                        Trace(model, pd.Series(100 * bins.observed, 100 * bins.forecast), "dots")
                    )
                yield Chart(
                    f"{series}: calibration", "Chance given (%)", "Share that rose (%)", traces
                )
                traces = [Trace(m, saved[m], "guide" if m == BASE_RATE else "line") for m in saved]
                yield Chart(
                    f"{series}: the record over time", "", "Squared error saved, in total", traces
                )
        if board.scores["n"].any():
            yield from _score_tables(board)


class DirectionView(DirectionBacktestView):
    """For each series: today's chances, and the recent record."""

    def answer(self) -> str:
        histories = self.result.histories
        if len(histories) > 1:
            return f"The chance of a rise for {len(histories)} series, each from its last price."
        return f"{wording.closed_at(histories[0])} {self.gist()}"

    def gist(self, history: History | None = None) -> str:
        history = history or self.result.histories[0]
        name, today = self._shown[0], self._today(history)
        base = "" if name == BASE_RATE else f" The base rate is {wording.chance(today[BASE_RATE])}."
        return (
            "The chance that it closes higher on"
            f" {history.calendar.label(today['ds'].to_datetime64())} is"
            f" {wording.chance(today[name])}, by {name}.{base}"
        )

    def blocks(self) -> Iterator[Block]:
        result = self.result
        for history in result.histories:
            if len(result.histories) > 1:
                yield Heading(history.name)
                yield Text(f"{wording.closed_at(history)} {self.gist(history)}")
            rise = self._today(history)[list(result.models)].to_numpy(float)
            chances = pd.DataFrame({"model": result.models, "rise": rise, "no rise": 1 - rise})
            yield Table("Chance of a rise", chances, {"rise": ".1%", "no rise": ".1%"})
            for (series, name), (weights, _) in result.weights.items():
                if series == history.name and not weights:
                    yield Text(f"{name} found no input worth using, so it gives the base rate.")
            first, *others = self._record(history.name)
            yield from map(Text, [f"Recent record: {first}", *others])

    def details(self) -> Iterator[Block]:
        yield from self._evidence()
        yield from super().details()

    def _today(self, history: History) -> pd.Series:
        return self.result.frame[self.result.frame["unique_id"] == history.name].iloc[0]


def roc_chart(board: DirectionScoreboard, series: str) -> Iterator[Chart]:
    """Draw one series' ROC curves, if both outcomes occur."""
    traces = [Trace("Chance", pd.Series(_DIAGONAL, _DIAGONAL), "guide")]
    for row in board.scores.itertuples():
        if row.unique_id == series and (curve := board.roc.get((series, row.model))):
            traces.append(Trace(f"{row.model} (AUC {row.auc:.3f})", pd.Series(*curve[::-1])))
    if len(traces) > 1:
        axes = "False positive rate (1 - specificity)", "True positive rate (sensitivity)"
        yield Chart(f"{series}: ROC curves", *axes, traces)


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
