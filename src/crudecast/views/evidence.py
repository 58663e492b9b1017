"""A scoreboard as words, tables and charts, for every result that has a record to show."""

from collections.abc import Iterator
from itertools import starmap

import pandas as pd

from crudecast.errors import flag
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.report.cells import P_VALUE
from crudecast.report.document import Block, Chart, Fan, Table, Text, Trace
from crudecast.views.verdicts import best_sentence, sentence
from crudecast.views.view import MOST_DETAILED
from crudecast.views.wording import series_prefix

_POINT = ["n", "u2", "rmse", "mae", "mape", "r2", "var", "u1"]
_SHARES = ["bias-share", "variance-share", "covariance-share"]
_TESTS = ["rmse-ratio", "dm", "dm-holm", "cw", "pt", "dm-pinball", "in-mcs"]
_FORMATS = {"mape": ".2%", "r2": ".3f", "var": ".4f", "u1": ".4f", "u2": ".3f", "rmse-ratio": ".3f"}
_MOST_TESTED = 5


def verdicts(board: Scoreboard) -> list[str]:
    """One sentence for each series and model; a naive one's only where there is no other."""
    rivals = {key: each for key, each in board.standings.items() if not each.naive}
    rivals = {key: each for key, each in rivals.items() if each.model != board.benchmark} or rivals
    series = board.frame["unique_id"].unique()
    shown = (rivals or board.standings).items()
    return [series_prefix(name, series) + sentence(each) for (name, _), each in shown]


def table(title: str, frame: pd.DataFrame, columns: list[str], page_only: bool = False) -> Table:
    """Pick columns of a scoreboard's table, under the names that the literature gives them."""
    labels = [name for name in ("model", "step", "year", "regime") if name in frame]
    labels = ["unique_id", *labels] if frame["unique_id"].nunique() > 1 else labels
    figures = [name for name in columns if name in frame]
    shown = frame[labels + figures].dropna(subset=figures, how="all")
    formats = _FORMATS | {name: ".1%" for name in shown if name.startswith("picp")}
    formats |= {
        name: P_VALUE for name in shown if name.startswith(("dm", "cw", "pt", "kup", "chr"))
    }
    names = {name: _heading(name) for name in shown}
    formats = {names[name]: spec for name, spec in formats.items() if name in names}
    return Table(title, shown.rename(columns=names), formats, page_only)


def score_tables(board: Scoreboard, short: bool = False) -> list[Block]:
    """Point scores, band scores and significance, by model and step.

    Args:
        short: Leave out the slow tests where there are only two models, for whom they add little.
    """
    scores = board.scores
    bands = ["pinball", *_starting(scores, "picp", "pinaw", "cwc")]
    blocks: list[Block] = [table("Point forecasts (U2 is RMSE over no-change's)", scores, _POINT)]
    if len(bands) > 1:
        blocks.append(table("Bands", scores, bands))
    if scores["unique_id"].nunique() > _MOST_TESTED:
        return [*blocks, Text(f"`crudecast score FILE {flag('table')} tests` gives every test.")]
    tests = board.pairwise if short and scores["model"].nunique() <= 2 else board.tests
    if len(tests := tests[tests["model"] != board.benchmark]):
        blocks.append(table(f"Against {board.benchmark} (p-values)", tests, _TESTS))
        blocks.append(Table("Key to the tests", _key(board.benchmark), page_only=True))
    return blocks


def best_at_each_step(board: Scoreboard) -> Iterator[Block]:
    """For the first few series: who had the least error, whether by more than luck, and a chart."""
    series = board.frame["unique_id"].unique()
    if len(series) > _MOST_TESTED or board.tests["model"].nunique() < 2:
        return
    for name in series[:MOST_DETAILED]:
        best, tests = (each[each["unique_id"] == name] for each in (board.best, board.tests))
        if best.empty:
            continue
        ratios = tests.pivot(index="step", columns="model", values="rmse-ratio")
        traces = [
            Trace(model, ratios[model].dropna(), "guide" if model == board.benchmark else "dots")
            for model in tests["model"].unique()
        ]
        title = series_prefix(name, series) + best_sentence(best)
        yield Chart(
            title, "Steps ahead", f"RMSE over {board.benchmark}'s (lower is better)", traces
        )
        shown = pd.DataFrame(
            {
                "step": best["step"],
                "best": best["model"],
                f"RMSE over {board.benchmark}'s": best["rmse-ratio"],
                "significantly the best": best["significant"].map({True: "yes", False: "no"}),
                "cannot be told from": best["level-with"],
            }
        )
        title = series_prefix(name, series) + "The best model at each step"
        yield Table(title, shown, {shown.columns[2]: ".3f"}, page_only=True)


def _key(benchmark: str) -> pd.DataFrame:
    rows = [
        ("RMSE-ratio", "Not a test", f"Under 1, the model's errors are smaller than {benchmark}'s"),
        (
            "DM",
            "Diebold-Mariano",
            f"Its squared errors differ from {benchmark}'s by more than luck",
        ),
        (
            "DM-holm",
            "The same, after Holm",
            "That holds though several steps were tried; verdicts rest on this",
        ),
        (
            "CW",
            "Clark-West",
            f"It knows something that {benchmark} does not, though it may still miss by more",
        ),
        ("PT", "Pesaran-Timmermann", "It calls rises and falls better than chance"),
        (
            "DM-pinball",
            "Diebold-Mariano on pinball loss",
            f"Its bands score differently from {benchmark}'s",
        ),
        ("in MCS", "Model confidence set, 95%", "Yes means that it cannot be told from the best"),
    ]
    return pd.DataFrame(rows, columns=["column", "test", "a p-value under 0.05 means"])


def split_tables(board: Scoreboard, page_only: bool) -> list[Block]:
    """What a closer look needs: Theil's shares, coverage tests, years and regimes."""
    columns = ["n", "rmse", "u2", "pinball", *_starting(board.scores, "picp")[-1:]]
    by_year, by_regime = (t[t["step"] == t["step"].min()] for t in (board.by_year, board.by_regime))
    few = board.scores["unique_id"].nunique() <= _MOST_TESTED
    coverage = _starting(board.tests, "kupiec", "christoffersen") if few else []
    shares = _SHARES + _starting(board.scores, "winkler")
    blocks: list[Block] = [
        table("Theil's shares and Winkler's score", board.scores, shares, page_only)
    ]
    if coverage:
        blocks.append(table("Coverage tests (p-values)", board.tests, coverage, page_only))
    return [
        *blocks,
        table("By year, at the first step", by_year, columns, page_only),
        table("By calm or wild market, at the first step", by_regime, columns, page_only),
    ]


def record_charts(board: Scoreboard, unit: str = "") -> Iterator[Block]:
    """For the first few series: the first step's record with its breaches, and how it added up."""
    for name in board.frame["unique_id"].unique()[:MOST_DETAILED]:
        rows, saved, outside = board.first_step(name)
        if rows.empty:
            continue
        title = f"{name}: {saved.columns[0]}'s record, at the first step"
        marks = {f"outside the {level:g}% band": prices for level, prices in outside.items()}
        yield Fan(title, unit, rows["y"], fan_frame(rows, saved.columns[0]), marks, page_only=True)
        if saved.any(axis=None):
            gains = [
                *starmap(Trace, saved.items()),
                Trace(BENCHMARK, pd.Series(0, rows.index), "guide"),
            ]
            title = f"{name}: squared error saved against no-change, at the first step"
            yield Chart(title, "Date", "Cumulative saving (higher is better)", gains)
        if not (held := board.calibration(name)).empty:
            ends = [held.index.min() - 5, 100]
            traces = [Trace(model, held[model].dropna(), "dots") for model in held]
            traces.append(Trace("as promised", pd.Series(ends, ends), "guide"))
            title = f"{name}: calibration of the bands, over all steps"
            yield Chart(title, "The band's level (%)", "Prices inside it (%)", traces)


def fan_frame(rows: pd.DataFrame, model: str) -> pd.DataFrame:
    """Take one model's columns under the names that a Fan expects."""
    bounds = [name for name in rows if name.startswith((f"{model}-lo-", f"{model}-hi-"))]
    names = {model: "centre"} | {name: name.removeprefix(f"{model}-") for name in bounds}
    return rows[list(names)].rename(columns=names)


def _starting(frame: pd.DataFrame, *prefixes: str) -> list[str]:
    return [name for name in frame if name.startswith(tuple(f"{each}-" for each in prefixes))]


def _heading(column: str) -> str:
    first, dash, rest = column.partition("-")
    acronyms = {*_POINT[1:], "picp", "pinaw", "cwc", "dm", "cw", "pt"}
    special = {"unique_id": "series", "in-mcs": "in MCS"}
    return special.get(column, (first.upper() if first in acronyms else first) + dash + rest)
