"""For each score and step: which model is best, and which differ from the benchmark."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag, unknown
from crudecast.evaluation.comparisons import SMALLEST_GAIN
from crudecast.evaluation.scoreboard import LABELS, Scoreboard
from crudecast.scores.significance import SIGNIFICANCE, holm

THRESHOLDS = (SIGNIFICANCE, 0.01, 0.001)
"""The p-values under which a figure gets one, two and three marks."""


class Score(NamedTuple):
    """How a score is named, ranked and tested.

    Attributes:
        ideal: The best figure is the nearest to this. None where none is best: a narrow band is
            not a good one.
        test: The column of ``tests`` that is a test of this very loss, if there is one.
        scale: 100 for a percentage.
    """

    title: str
    ideal: float | None = 0
    test: str = ""
    scale: float = 1


SCORES = {
    "rmse": Score("RMSE", test="dm"),
    "mae": Score("MAE"),
    "mape": Score("MAPE, %", scale=100),
    "r2": Score("R-squared", 1, "dm"),
    "var": Score("Standard deviation of the absolute percentage error, %", scale=100),
    "u1": Score("Theil's U1"),
    "u2": Score("RMSE over that of {benchmark}", test="dm"),
    "pinball": Score("Pinball loss", test="dm-pinball"),
    "pinball-ratio": Score("Pinball loss over that of {benchmark}", test="dm-pinball"),
    "n": Score("Cutoffs scored", None),
}
BAND_SCORES = {
    "picp": Score("Coverage of the {level}% band, %", test="kupiec", scale=100),
    "pinaw": Score("Width of the {level}% band over the prices' range", None),
    "cwc": Score("Coverage-width criterion of the {level}% band"),
    "winkler": Score("Winkler score of the {level}% band"),
}
_RATIOS = {"dm": "u2", "dm-pinball": "pinball-ratio"}


def score_named(name: str) -> Score:
    """Look up a score, such as ``rmse`` or ``picp-95``; its title may still hold a benchmark."""
    kind, level = re.fullmatch(r"(.*?)(?:-(\d+(?:\.\d+)?))?", name, re.S).groups()  # type: ignore[union-attr]
    if kind not in BAND_SCORES:
        if name not in SCORES:
            raise unknown("score", name, [*SCORES, *BAND_SCORES])
        return SCORES[name]
    score = BAND_SCORES[kind]
    if level and kind == "picp":
        score = score._replace(ideal=float(level), test=f"{score.test}-{level}")
    return score._replace(title=score.title.format(level=level))


def ranking(board: Scoreboard, names: Sequence[str], steps: Sequence[int] | None) -> pd.DataFrame:
    """Give a row for each series, score, model and step that has a figure.

    Beside its ``value`` and ``n``, a row says whether it is ``comparable`` with the others at its
    step; and gives the ``pvalue`` of its test, with the ``side`` of a significant one.
    """
    # The ratios in the tests are the ones to the benchmark.
    tests = board.tests.drop(columns=["n", "u2"]).rename(columns={"rmse-ratio": "u2"})
    table = board.scores.drop(columns="u2").merge(tests, on=LABELS)
    known = sorted(table["step"].unique())
    if not known:
        raise InputError("No forecast has an outcome yet, so there are no scores to print.")
    for step in sorted(set(steps or ()) - set(known)):
        raise InputError(
            f"{flag('steps')} {step} has no scores. Choose from the {len(known)} that do, which run"
            f" from {known[0]} to {known[-1]}."
        )
    found = pd.concat(_figures(table, column) for column in _columns(table, names))
    found = found[found["step"].isin(steps or known)]
    order = {name: place for place, name in enumerate(table["unique_id"].unique())}
    return found.sort_values("unique_id", key=lambda c: c.map(order), kind="stable").reset_index(
        drop=True
    )


def _columns(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Give each score's column, and for a band's score without a level, every level's."""
    filled, columns = table.dropna(axis=1, how="all").columns, []
    for name in names:
        pattern = rf"{name}-[\d.]+" if name in BAND_SCORES else re.escape(name)
        found = [column for column in filled if re.fullmatch(pattern, column)]
        if not found:
            others = [c for c in filled if c in SCORES or c.partition("-")[0] in BAND_SCORES]
            raise InputError(
                f"{flag('scores')} {name} has no figure for these forecasts. Choose from:"
                f" {', '.join(others)}."
            )
        columns += found
    return list(dict.fromkeys(columns))


def _figures(table: pd.DataFrame, name: str) -> pd.DataFrame:
    score, rows = score_named(name), table[table[name].notna()]
    figures = rows[LABELS].assign(value=rows[name], n=rows["n"], comparable=_comparable(rows, name))
    figures.insert(1, "score", name)
    if not score.test:
        return figures.assign(pvalue=math.nan, side="")
    # Every step counts, shown or not, so that choosing the lucky ones earns no star.
    pvalues = rows.groupby(["unique_id", "model"])[score.test].transform(
        lambda each: holm(each.to_numpy())
    )
    if score.test in _RATIOS:
        ratio = rows[_RATIOS[score.test]]
        sides = [ratio <= 1 - SMALLEST_GAIN, ratio >= 1 + SMALLEST_GAIN]
        side = np.select(sides, ["better", "worse"], "")
    else:
        side = np.full(len(rows), "worse")  # A band can only miss its level.
    return figures.assign(pvalue=pvalues, side=np.where(pvalues < SIGNIFICANCE, side, ""))


def _comparable(rows: pd.DataFrame, name: str) -> pd.Series:
    """Rule out a shorter record, and a pinball loss over other levels than most models have."""
    column = [rows["unique_id"], rows["step"]]
    whole = rows["n"] == rows["n"].groupby(column).transform("max")
    if not name.startswith("pinball"):
        return whole | (name == "n")
    levels = rows.filter(regex="^picp-").notna().apply(lambda row: str(list(row)), axis=1)
    usual = levels.groupby(column).transform(lambda each: each.value_counts(sort=False).idxmax())
    return whole & (levels == usual)
