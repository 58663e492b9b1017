"""Tables and charts of direction forecasts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crudecast.engine.record import Record
from crudecast.evaluation.direction import (
    direction_scores,
    luck_of_calls,
    scored_rows,
)
from crudecast.features.indicators import NAMES
from crudecast.forecasters.direction.classifiers import BASE_RATE, indicators_of
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Table, Text, Trace
from crudecast.scores.probability import auc, calibration, roc

_INPUTS_SHOWN = 8
_DIAGONAL = np.linspace(0, 1, 101)


def missing_indicators(history: History) -> list[str]:
    """Name, in a note, the indicators that a history's columns do not allow."""
    allowed = indicators_of(history.tail(1))
    missing = [name for name in NAMES if name not in allowed]
    if not missing:
        return []
    lacking = "volumes" if "ATR" in allowed else "highs and lows"
    return [
        f"Without {lacking}, {len(allowed)} of the {len(NAMES)} indicators are used."
        f" Left out: {', '.join(missing)}."
    ]


def score_tables(table: pd.DataFrame, horizon: int = 1) -> list[Block]:
    """Show a direction table's scores, tests, confusion matrices and calibration."""
    scores = direction_scores(table, horizon).rename(columns={"unique_id": "series"})
    if not scores["n"].any():
        return []
    keys = ["series", "model"] if scores["series"].nunique() > 1 else ["model"]
    rates = ["accuracy", "sensitivity", "specificity"]
    tests = scores[keys].assign(
        **{
            "Brier over base-rate's": scores["ratio"],
            "p (Brier)": scores["pvalue"],
            "p (calls)": luck_of_calls(table, horizon),
        }
    )
    matrix = [
        (row.series, row.model, *counts)
        for row in scores.itertuples()
        for counts in (
            ("rise", row.true_positives, row.false_positives),
            ("no rise", row.false_negatives, row.true_negatives),
        )
    ]
    bins = [
        (series, model, f"{low:.0%} to {high:.0%}", n, forecast, observed)
        for series, y, chances in scored_rows(table)
        for model, chance in chances.items()
        for low, high, n, forecast, observed in zip(*calibration(y, chance), strict=True)
    ]

    def listed(rows: list[Any], *columns: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=["series", "model", *columns])[[*keys, *columns]]

    return [
        Table(
            "Scores",
            scores[[*keys, "n", *rates, "auc", "brier"]],
            dict.fromkeys(rates, ".1%") | {"auc": ".3f", "brier": ".4f"},
        ),
        Table("Could it be luck?", tests, dict.fromkeys(tests.columns[-3:], ".3f")),
        Text(
            "A p under 0.05 is hard to put down to luck. p (Brier) tests the gap to the base rate,"
            " either way; p (calls) tests whether rises are called better than by chance."
        ),
        Table("Confusion matrix", listed(matrix, "said", "rose", "did not")),
        Table(
            "Calibration",
            listed(bins, "said", "n", "mean said", "rose"),
            {"mean said": ".1%", "rose": ".1%"},
        ),
    ]


def roc_charts(table: pd.DataFrame) -> list[Chart]:
    """Draw the ROC curves of each series of a direction table in which both outcomes occur."""
    charts = []
    for series, y, chances in scored_rows(table):
        if y.any() and not y.all():
            traces = [Trace("Chance", pd.Series(_DIAGONAL, _DIAGONAL), "guide")]
            for model, chance in chances.items():
                false, true = roc(y, chance)
                traces.append(Trace(f"{model} (AUC {auc(y, chance):.3f})", pd.Series(true, false)))
            axes = "False positive rate (1 - specificity)", "True positive rate (sensitivity)"
            charts.append(Chart(f"{series}: ROC curves", *axes, traces))
    return charts


def calibration_charts(table: pd.DataFrame) -> list[Chart]:
    """Draw how often a rise followed each tenth of probability, for each series."""
    charts = []
    for series, y, chances in scored_rows(table):
        if len(y):
            bins = {model: calibration(y, chance) for model, chance in chances.items()}
            traces = [Trace("Perfect", pd.Series(100 * _DIAGONAL, 100 * _DIAGONAL), "guide")] + [
                Trace(model, pd.Series(100 * each.observed, 100 * each.forecast), "dots")
                for model, each in bins.items()
            ]
            axes = "Chance given (%)", "Share that rose (%)"
            charts.append(Chart(f"{series}: calibration", *axes, traces))
    return charts


def gain_charts(rows: pd.DataFrame) -> list[Chart]:
    known = rows.dropna(subset="y").set_index("cutoff")
    losses = known.drop(columns=["unique_id", "ds", "y"]).sub(known["y"], axis=0) ** 2
    traces = [
        Trace(name, (losses[BASE_RATE] - own).cumsum(), "guide" if name == BASE_RATE else "line")
        for name, own in losses.items()
    ]
    title = f"{rows['unique_id'].iloc[0]}: the record over time"
    return [Chart(title, "", "Squared error saved, in total", traces)] if len(known) else []


def weights_table(record: Record, name: str, facts: Mapping[str, Any]) -> list[Table]:
    weights = sorted(facts.get("weights", {}).items(), key=lambda pair: -abs(pair[1]))
    if not weights:
        return []
    frame = pd.DataFrame(weights[:_INPUTS_SHOWN], columns=["input", "log-odds per deviation"])
    return [Table(f"{record.history.name}: the heaviest inputs of {name}'s last fit", frame)]
