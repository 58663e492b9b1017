"""The second paper: deep multiple kernel learning against three baselines."""

import numpy as np
import pandas as pd

from crudecast.evaluation.layout import forecast_table
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.feeds.describe import describe
from crudecast.forecasters import registry
from crudecast.papers.common import CAUSAL, Study, side_by_side, since
from crudecast.report.document import Block, Chart, Table, Trace

TITLE = "Deep multiple kernel learning"
FIRST, LAST = "2009-05-01", "2010-12-31"
_CRUDES = {name: f"{name}_spot" for name in ("wti", "brent", "dubai")}
_UNPUBLISHED = {name: f"{name}_spot" for name in ("forties", "oman")}
_OTHERS = {"gold": "gold", "usd-twd": "usd_twd"}
_STAND_IN = {"opec-basket": "opec_basket"}
_MOMENTS = ("mean", "minimum", "maximum", "deviation", "median", "skewness", "kurtosis")
_METRICS = ["rmse", "mse", "mae", "mape", "u1", "u2"]
_TABLE_OF = {"dmkl": 3, "arima": 4, "grnn": 5, "ffnn": 6}
_TEST_ROWS = 135


def rebuild_paper(study: Study) -> None:
    """Fill the study with Tables 1 to 8 and each crude's forecasts."""
    supplied = {market: name for market, name in _UNPUBLISHED.items() if study.file(name)}
    crudes = _CRUDES | supplied
    wanted = crudes | ({} if len(supplied) == 2 else _STAND_IN) | _OTHERS
    found = {market: study.source(name, LAST) for market, name in wanted.items()}
    sources = {k: source for k, source in found.items() if source is not None}
    if "opec-basket" in sources:
        absent = " and ".join(name.title() for name in _UNPUBLISHED if name not in supplied)
        study.run.notes.append(f"The OPEC basket stands in for {absent} among the inputs.")

    names = [*_TABLE_OF, registry.BENCHMARK]
    models = registry.configured(registry.choose(names), "paper", study.settings)
    described, scored, charts = [], {}, []
    for market, source in sources.items():
        drivers = {k: other for k, other in sources.items() if k != market and market in crudes}
        history = study.history(source, LAST, drivers=drivers, lags=dict.fromkeys(drivers, 0))
        about = describe(since(history, FIRST))
        facts = {name: getattr(about, name) for name in _MOMENTS}
        facts |= {f"adf-{test.lags}": test.p_value for test in about.unit_root.itertuples()}
        described.append(
            study.add("dmkl", market, CAUSAL, pd.DataFrame([{"model": "data", "step": 0} | facts]))
        )
        if market in crudes:
            cutoffs = np.arange(-_TEST_ROWS, 0) + len(history) - 1
            table = forecast_table(study.walk(history, models, 1, cutoffs), models)
            scores = Scoreboard(table).scores.assign(mse=lambda s: s["rmse"] ** 2)
            scored[market] = scores[["model", "step", *_METRICS]]
            charts += _charts(market, table.set_index("ds"))
    study.run.notes.append(
        "As in the paper, each input counts as known on the evening of its date."
        " On its own market's holidays the forecasts go without it."
    )
    if not scored:
        study.figures.clear()
        return
    scored["average"] = (
        pd.concat(scored.values()).groupby(["model", "step"], sort=False).mean().reset_index()
    )
    figures = pd.concat(study.add("dmkl", market, CAUSAL, each) for market, each in scored.items())
    study.blocks += [*_tables(pd.concat(described), figures), *charts]
    rmse = figures.query("metric == 'rmse' and market != 'average'").set_index(["model", "market"])
    claims = [
        f"{row.value:.2f} on {market} (paper {row.paper:.2f}, no-change"
        f" {rmse.loc[(registry.BENCHMARK, market), 'value']:.2f})"
        for market, row in rmse.loc["dmkl"].iterrows()
    ]
    study.answer = f"DMKL's one-step RMSE is {', '.join(claims)}."


def _tables(described: pd.DataFrame, figures: pd.DataFrame) -> list[Block]:
    naive = figures.query("model == 'no-change'").set_index(["market", "metric"])["value"]

    def table(title: str, rows: pd.DataFrame, labels: list[str]) -> Table:
        frame = side_by_side(rows, labels).rename(columns={CAUSAL: "ours"})
        if rows["step"].all():
            keys = pd.MultiIndex.from_frame(frame[["market", "metric"]])
            frame[registry.BENCHMARK] = naive.reindex(keys).to_numpy()
        return Table(title, frame, dict.fromkeys(["paper", "ours", registry.BENCHMARK], ".4f"))

    by_market, by_model = ["market", "metric"], ["market", "model", "metric"]
    tested = described["metric"].str.startswith("adf")
    rivals = figures[figures["model"] != registry.BENCHMARK]
    crudes, is_theil = rivals["market"] != "average", rivals["metric"].isin(["u1", "u2"])
    errors, theil = rivals[crudes & ~is_theil], rivals[crudes & is_theil]
    return [
        table("Table 1: the data", described[~tested], by_market),
        table("Table 2: unit root p-values, by lag", described[tested], by_market),
        *(
            table(f"Table {number}: {name.upper()}", errors[errors["model"] == name], by_market)
            for name, number in _TABLE_OF.items()
        ),
        table("Table 7: Theil's U (the printed values have the size of U1)", theil, by_model),
        table("Table 8: averages (the paper's are over five crudes)", rivals[~crudes], by_model),
    ]


def _charts(market: str, rows: pd.DataFrame) -> list[Block]:
    traces = [Trace("price", rows["y"]), Trace("dmkl", rows["dmkl"])]
    errors = [Trace(name, rows["y"] - rows[name]) for name in ("dmkl", registry.BENCHMARK)]
    return [
        Chart(f"{market}: one-step forecasts", "Date", "USD/barrel", traces),
        Chart(f"{market}: errors", "Date", "USD/barrel", errors),
    ]
