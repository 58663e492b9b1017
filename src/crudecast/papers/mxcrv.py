"""The first paper: M1 to M15 and their intervals, causal and in hindsight."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crudecast.engine import Model, Record
from crudecast.engine.settings import rebuild
from crudecast.errors import InputError
from crudecast.evaluation.hindsight import with_hindsight
from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.forecasters import registry
from crudecast.forecasters.point.member import Member
from crudecast.forecasters.point.stacks import Combination
from crudecast.market.history import History
from crudecast.papers.common import CAUSAL, HINDSIGHT, Study, side_by_side, since
from crudecast.report.document import Block, Chart, Fan, Heading, Table, Text, Trace
from crudecast.views import evidence, findings

TITLE = "Dual decomposition with a MOSMA-XGBoost stack"
FIRST, LAST = "2017-01-03", "2021-10-20"
_NAMES = (
    "lstm gru cnn ceemdan-lstm ceemdan-gru ceemdan-kelm vmd-lstm vmd-gru vmd-kelm"
    " mc mrv mcrv mxc mxrv mxcrv"
)
MODELS = {f"M{number}": name for number, name in enumerate(_NAMES.split(), 1)}
INTERVALS = {"MXQ": "mxq", "KDE": "kde", "Bootstrap": "bootstrap"}
SMALLER = {"units": 16, "mosma.agents": 20, "mosma.iterations": 20, "trees": 300, "depth": 6}
_MARKETS = {"wti": "WTI", "brent": "Brent"}
_METRICS = ["rmse", "mae", "mape", "r2", "var"]
_BAND_METRICS = {"picp-95": "picp", "pinaw-95": "pinaw", "cwc-95": "cwc"}
_HORIZON, _TEST_ROWS, _RECORD, _ERRORS = 3, 240, 250, 100


def rebuild_paper(study: Study) -> None:
    """Fill the study with Tables 4 to 6 and the main figures."""
    budgets = ({} if study.run.request.full else SMALLER) | study.settings
    listed = ", ".join(f"{name}={value}" for name, value in budgets.items())
    study.blocks.append(Text(f"Settings are those of Table 3{listed and f', except {listed}'}."))
    claims = []
    for market, name in _MARKETS.items():
        if (source := study.source(f"{market}_futures", LAST)) is None:
            continue
        history = since(study.history(source, LAST), FIRST)
        figures, charts = [], []
        for protocol in (CAUSAL, HINDSIGHT):
            record, models = _walk(study, history, budgets, protocol)
            table = forecast_table(record, models, [95])
            figures.append(study.add("mxcrv", market, protocol, _scores(table)))
            charts.append(_fan(f"{name}, {protocol}", table))
            if protocol == CAUSAL:
                charts += findings.workings(record.findings(*models["M15"].family()), history.unit)
        both = pd.concat(figures)
        study.blocks += [Heading(f"{name} futures"), *_tables(name, both), *charts]
        claims.append(_claim(name, both))
    study.answer = " ".join(claims)


def _walk(
    study: Study, history: History, budgets: dict[str, Any], protocol: str
) -> tuple[Record, dict[str, Any]]:
    models: dict[str, Model] = {label: registry.MODELS[name] for label, name in MODELS.items()}
    models |= {k: registry.with_bands(models["M15"], v) for k, v in INTERVALS.items()}
    sizes = {"record": _RECORD, "errors_kept": _ERRORS}
    models = registry.configured(models, "paper", sizes | budgets)
    split = len(history) - _TEST_ROWS - 1
    if split < 2 * _RECORD + _ERRORS:
        raise InputError(f"{history.name} has only {len(history)} rows from {FIRST} to {LAST}.")

    def fitted_once(part: Any) -> Any:
        """Fit at the split. The one earlier fit gives the out-of-sample record to learn from."""
        if not isinstance(part, Model):
            return part
        back = _ERRORS + _HORIZON if isinstance(part, Combination) else 0
        back = _ERRORS + _RECORD + 2 * _HORIZON if isinstance(part, Member) else back
        return replace(part, refit=(history.dates[split - back], history.dates[split]))

    models = {label: rebuild(model, fitted_once) for label, model in models.items()}
    models[registry.BENCHMARK] = registry.MODELS[registry.BENCHMARK]
    if protocol == HINDSIGHT:
        history, models = with_hindsight(history, models, study.run.request.seed)
    return study.walk(history, models, _HORIZON, np.arange(split, len(history) - 1)), models


def _scores(table: pd.DataFrame) -> pd.DataFrame:
    scores = Scoreboard(table).scores.rename(columns=_BAND_METRICS)
    scores.loc[scores["model"].isin(INTERVALS), _METRICS] = np.nan
    return scores[["model", "step", *_METRICS, *_BAND_METRICS.values()]]


def _tables(market: str, figures: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    benchmark = figures[figures["model"] == registry.BENCHMARK]
    naive = benchmark.groupby(["metric", "step"])["value"].first()
    for metric in _METRICS:
        rows = figures[(figures["metric"] == metric) & figures["model"].isin(MODELS)]
        frame = side_by_side(rows, ["model", "step"])
        frame[registry.BENCHMARK] = frame["step"].map(naive[metric])
        title = f"{market}: {metric.upper()}"
        if metric == "rmse":
            first = frame[frame["step"] == 1].set_index("model").drop(columns="step")
            traces = [Trace(name, first[name], "bars") for name in first.columns[:-1]]
            traces.append(Trace(registry.BENCHMARK, first[registry.BENCHMARK], "guide"))
            blocks.append(Chart(f"{title}, one step ahead", "Model", "USD/barrel", traces))
        best_first = frame.iloc[::-1].sort_values("step", kind="stable")
        blocks.append(Table(title, best_first, page_only=metric != "rmse"))
    bands = figures[figures["model"].isin(INTERVALS)]
    frame = bands.pivot_table("value", ["model", "protocol", "step"], "metric", sort=False)
    title = f"{market}: 95% intervals (the paper's Table 6 is missing from its text)"
    return [*blocks, Table(title, frame.rename(columns=str.upper).reset_index(), {"PICP": ".1%"})]


def _fan(title: str, table: pd.DataFrame) -> Block:
    rows = table.drop_duplicates("cutoff").set_index("ds")
    title += ": M15 with MXQ, one step ahead"
    return Fan(title, "USD/barrel", rows["y"], evidence.fan_frame(rows, "MXQ"), page_only=True)


def _claim(market: str, figures: pd.DataFrame) -> str:
    rmse = figures.query("metric == 'rmse' and step == 1").set_index(["model", "protocol"])
    ours, paper = rmse["value"], rmse["paper"]
    return (
        f"On {market} the paper gives M15 a one-step RMSE of {paper['M15', CAUSAL]:.2f}."
        f" We get {ours['M15', CAUSAL]:.2f} causally and {ours['M15', HINDSIGHT]:.2f} in"
        f" hindsight, against {ours[registry.BENCHMARK, CAUSAL]:.2f} for no-change."
    )
