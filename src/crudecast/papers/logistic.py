"""The third paper: six logistic models of direction, and the moves after events."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.api.events import run_events
from crudecast.api.requests import EventsRequest
from crudecast.api.run import Run
from crudecast.engine.settings import check_names, configure
from crudecast.errors import flag
from crudecast.evaluation.direction import DirectionScoreboard, direction_table
from crudecast.feeds.options import Source
from crudecast.forecasters.direction.classifiers import CLASSIFIERS
from crudecast.market.history import History
from crudecast.papers.common import CAUSAL, HINDSIGHT, Study, side_by_side, since
from crudecast.report.document import Heading, Table
from crudecast.views.direction import roc_chart

TITLE = "Sparse logistic direction, with event tables"
FIRST, LAST = "2024-05-01", "2024-06-28"
_SHOWN = ["accuracy", "auc", "sensitivity", "specificity", "brier"]
_KINDS = ["ordinary", "hurricane", "surprise"]


def rebuild_paper(study: Study) -> None:
    """Fill the study with the confusion matrices, scores, ROC curves and event tables."""
    claims = []
    if (hourly := study.source("brent_hourly", LAST)) is not None:
        history = since(study.history(hourly, LAST), FIRST)
        study.blocks.append(Heading("Brent, hourly bars of May and June 2024"))
        claims.append(f"On hourly bars {_classify(study, 'brent-hourly', history)}")
    if (daily := study.source("brent_futures", LAST)) is not None:
        history = study.history(daily, LAST)
        study.blocks.append(Heading("Brent futures, the long daily sample"))
        claims.append(f"On daily bars {_classify(study, 'brent-daily', history)}")
        _event_tables(study, daily, history.calendar.label(history.dates[_split(history)]))
    study.answer = " ".join(claims)


def _split(history: History) -> int:
    return len(history) * 4 // 5 - 1


def _classify(study: Study, market: str, history: History) -> str:
    split = _split(history)
    check_names(tuple(CLASSIFIERS.values()), study.settings)
    # With its usual caution a model that finds nothing gives the base rate, and has no ROC curve.
    settings = {"caution": 0, "window": 20_000} | study.settings
    # A same-day label at the split itself is among those fitted.
    cutoffs = np.arange(split + 1, len(history) - 1)
    figures, charts = [], []
    for protocol in (CAUSAL, HINDSIGHT):
        changes: dict = {"refit": (history.dates[split],), "same_day": protocol == HINDSIGHT}
        models: dict = {
            n: replace(configure(m, settings), **changes) for n, m in CLASSIFIERS.items()
        }
        board = DirectionScoreboard(
            direction_table(study.walk(history, models, 1, cutoffs), models)
        )
        scores = board.scores.drop(columns=["unique_id", "ratio", "pvalue"])
        scores.columns = scores.columns.str.replace("_", "-")
        figures.append(study.add("logistic", market, protocol, scores.assign(step=1)))
        charts += [
            replace(c, title=f"{c.title}, {protocol}") for c in roc_chart(board, history.name)
        ]
    both = pd.concat(figures)
    shown = both["metric"].isin(_SHOWN)
    counts = both[~shown].pivot_table("value", ["protocol", "model"], "metric", sort=False)
    scores = side_by_side(both[shown], ["metric", "model"])
    title = "Scores (causal is the next bar's direction; hindsight is the same bar's)"
    study.blocks += [
        Table(title, scores),
        Table("Confusion matrices", counts.astype(int).reset_index()),
        *charts,
    ]
    row = scores.set_index(["metric", "model"]).loc["accuracy"]
    own = row.loc["sparse-logistic"]
    return (
        f"the paper's model calls {own[CAUSAL]:.1%} of next closes and {own[HINDSIGHT]:.1%} of"
        f" same-bar ones, against {own['paper']:.1%} published and"
        f" {row.loc['base-rate', CAUSAL]:.1%} for the base rate."
    )


def _event_tables(study: Study, source: Source, test_start: str) -> None:
    surprises = study.file("crude_stock_changes")
    if surprises is None:
        study.run.notes.append(
            f"Went without data surprises. Give crude_stock_changes.csv in {flag('data')}."
        )
    models = "logistic,volatility,frequencies"
    asked = {"start": test_start, "as_of": LAST, "model": models, "surprises": surprises}
    result = run_events(
        Run(study.run.request.part(EventsRequest, source=source, settings=None, **asked))
    )
    rows = result.walked[result.walked["kind"].isin(_KINDS)]
    rows = rows.assign(metric=rows["kind"] + "-" + rows["bucket"].astype(str).str.replace(" ", "-"))
    study.blocks.append(Heading("Moves after events, in USD/barrel"))
    for market, first in (("brent-may-june", FIRST), ("brent-daily", test_start)):
        chosen = rows[rows["cutoff"] >= first]
        means = chosen.pivot_table("probability", "model", "metric", sort=False).reset_index()
        means = means.assign(model="events-" + means["model"], step=1).rename_axis(columns=None)
        figures = study.add("logistic", market, CAUSAL, means)
        frame = figures.pivot_table("value", "metric", "model", sort=False)
        frame.insert(0, "paper", figures.groupby("metric")["paper"].first())
        frame = frame.rename(columns=lambda name: name.removeprefix("events-"))
        frame = frame.rename_axis("kind and move").reset_index()
        formats = dict.fromkeys(frame.columns[1:], ".3f")
        study.blocks.append(Table(f"Average probability from {first} on", frame, formats))
