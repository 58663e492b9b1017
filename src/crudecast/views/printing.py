"""A scoreboard as a table for print, with the note that says what its marks mean."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from crudecast.evaluation.comparisons import SMALLEST_GAIN
from crudecast.evaluation.ranking import THRESHOLDS, ranking, score_named
from crudecast.report.cells import number_format
from crudecast.report.print_table import DAGGER, Cell, PrintTable, ScorePanel

if TYPE_CHECKING:
    from crudecast.api.result import WordedScoreboard

USUAL_SCORES = ("rmse", "mae")
_MARKS = {"better": "*", "worse": DAGGER, "": ""}
_LOSSES = {"dm": "squared errors", "dm-pinball": "pinball loss"}


def print_table(
    board: "WordedScoreboard", scores: Sequence[str] | None, steps: Sequence[int] | None
) -> PrintTable:
    """Give a panel for each series and score."""
    figures = ranking(board, scores or USUAL_SCORES, steps)
    benchmark = board.benchmark
    by_panel = figures.groupby(["unique_id", "score"], sort=False)
    texts = pd.concat(_written(rows, name) for (_, name), rows in by_panel)
    figures["best"] = pd.concat(_best(rows, texts, name) for (_, name), rows in by_panel)
    panels = []
    for (series, name), rows in figures.groupby(["unique_id", "score"], sort=False):
        own = figures[figures["unique_id"] == series]
        models = sorted(own["model"].unique(), key=lambda model: model != benchmark)
        cells: dict[str, dict[int, Cell]] = {model: {} for model in models}
        for row in rows.itertuples():
            text = texts[row.Index] if row.comparable else f"({texts[row.Index]})"
            marks = _MARKS[row.side] * sum(row.pvalue < each for each in THRESHOLDS)
            cells[row.model][row.step] = Cell(text, row.best, marks)
        title = score_named(name).title.format(benchmark=benchmark)
        panels.append(ScorePanel(series, title, sorted(own["step"].unique()), cells))
    covered = figures["score"].str.startswith("picp").any()
    nearest = ", which for coverage is the nearest to the level" if covered else ""
    best = f"the best in its column as printed{nearest}; by itself it shows no skill."
    note = [*_tests(figures, benchmark), *_doubts(figures, board), *_sample(figures, board)]
    return PrintTable(panels, figures, best, " ".join(note))


def _written(rows: pd.DataFrame, name: str) -> pd.Series:
    values = rows["value"] * score_named(name).scale
    spec = {"n": ",.0f", "picp": ".1f"}.get(name.partition("-")[0]) or number_format(values)
    return values.map(lambda value: format(value, spec))


def _best(rows: pd.DataFrame, texts: pd.Series, name: str) -> pd.Series:
    """Figures that print alike are tied, and one with no rival is not the best of anything."""
    ideal = score_named(name).ideal
    if ideal is None:
        return pd.Series(False, rows.index)
    printed = texts[rows.index].str.replace(",", "").astype(float).where(rows["comparable"])
    distance = (printed - ideal).abs()
    if ideal:
        distance = distance.round(9)  # Or 94.9 and 95.1 would not be as far from 95.
    column = distance.groupby(rows["step"])
    return (distance == column.transform("min")) & (column.transform("count") > 1)


def _tests(figures: pd.DataFrame, benchmark: str) -> Iterator[str]:
    scores = {name: score_named(name) for name in figures["score"].unique()}
    tests = [score.test for score in scores.values()]
    levels = ", ".join(f"{100 * each:g}%" for each in THRESHOLDS)
    stars, daggers = (
        ", ".join(mark * count for count in range(1, len(THRESHOLDS) + 1)) for mark in ("*", DAGGER)
    )
    if losses := [loss for test, loss in _LOSSES.items() if test in tests]:
        own = ", each in its own panels" if len(losses) > 1 else ""
        yield (
            f"Stars ({stars}) mean better than {benchmark} and daggers ({daggers}) worse, at"
            f" {levels}, by the two-sided Diebold-Mariano test on {' and on '.join(losses)}{own};"
            f" a difference under {SMALLEST_GAIN:.1%} is not marked."
        )
    if any(test.startswith("kupiec") for test in tests):
        yield (
            f"On coverage, daggers ({daggers}) mean that the band misses its level, at {levels}, by"
            " Kupiec's test."
        )
    if any(tests):
        yield (
            "P-values have Holm's adjustment for all the steps scored, shown or not, and none for"
            " the number of models."
        )
    untested = [s.title.removesuffix(", %") for s in scores.values() if not s.test and s.ideal == 0]
    if untested:
        yield f"Not tested: {'; '.join(untested)}."


def _doubts(figures: pd.DataFrame, board: "WordedScoreboard") -> Iterator[str]:
    """Say what the marks alone would hide: a win that is no skill, or a record that is short."""
    tests = figures["score"].map(lambda name: score_named(name).test)
    starred = figures[(tests == "dm") & (figures["side"] == "better")]
    verdicts = board.verdicts.merge(starred[["unique_id", "model"]].drop_duplicates())
    for row in verdicts[~verdicts["skill"]].itertuples():
        yield f"Despite its stars, for {row.unique_id}: {row.verdict}"
    short = {
        (series, test.step)
        for (series, _), verdict in board.standings.items()
        for test in verdict.main.tests
        if test not in verdict.main.judged
    }
    tested = figures[tests != ""]
    if steps := sorted(
        {step for _, step in short & {*zip(tested["unique_id"], tested["step"], strict=True)}}
    ):
        where = f"step {steps[0]}" if len(steps) == 1 else f"{len(steps)} steps, from {steps[0]}"
        yield f"A record is too short to test at {where}."
    if not figures["comparable"].all():
        yield (
            "In parentheses: scored on fewer cutoffs than the others, or for pinball loss on other"
            " levels, and so not ranked."
        )


def _sample(figures: pd.DataFrame, board: "WordedScoreboard") -> Iterator[str]:
    fewest, most = figures["n"].min(), figures["n"].max()
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    cutoffs = board.frame["cutoff"][board.frame["y"].notna()]
    yield f"Cutoffs: {count}, from {cutoffs.min():%Y-%m-%d} to {cutoffs.max():%Y-%m-%d}."
