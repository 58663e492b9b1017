import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from utilsforecast import losses

from crudecast.api.result import WordedScoreboard
from crudecast.errors import InputError
from crudecast.evaluation.scoreboard import Scoreboard

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def walk(n=400, seed=0, volatility=1.0):
    moves = volatility * np.random.default_rng(seed).normal(size=n)
    return pd.Series(200 + moves.cumsum(), pd.bdate_range("2020-01-01", periods=n))


def backtest(prices, horizon=3, seed=1):
    """no-change with true bands, a noisy copy, and a model that sees part of the next move."""
    cutoff = np.repeat(np.arange(len(prices) - horizon), horizon)
    step = np.tile(np.arange(1, horizon + 1), len(prices) - horizon)
    values, dates = prices.to_numpy(), prices.index
    last = values[cutoff]
    noise = np.random.default_rng(seed).normal(size=(2, len(cutoff)))
    table = pd.DataFrame({"unique_id": "oil", "ds": dates[cutoff + step], "cutoff": dates[cutoff]})
    table["y"] = values[cutoff + step]
    table["no-change"] = last
    table["noisy"] = last + 0.5 * noise[0]
    table["seer"] = last + (step == 1) * (values[cutoff + 1] - last + noise[1]) / 2
    for model, width in (("no-change", 1.96), ("seer", 1.0)):
        table[f"{model}-lo-95"] = table[model] - width * np.sqrt(step)
        table[f"{model}-hi-95"] = table[model] + width * np.sqrt(step)
    return table


def test_scores_match_utilsforecast_whatever_the_row_order():
    table = backtest(walk())
    scores = Scoreboard(table.sample(frac=1, random_state=0)).scores.set_index(["model", "step"])
    second = table.iloc[1::3].drop(columns="cutoff")
    rmse = losses.rmse(second, ["seer", "no-change"]).iloc[0]
    row = scores.loc["seer", 2]
    assert row["n"] == 397
    assert row["rmse"] == pytest.approx(rmse["seer"])
    assert row["u2"] == pytest.approx(rmse["seer"] / rmse["no-change"])
    assert row["picp-95"] == pytest.approx(losses.coverage(second, ["seer"], 95)["seer"].item())
    quantiles = {"seer": ["seer-lo-95", "seer", "seer-hi-95"]}
    pinball = losses.mqloss(second, quantiles, np.array([0.025, 0.5, 0.975]))["seer"].item()
    assert row["pinball"] == pytest.approx(pinball)
    assert scores.loc["noisy", ["pinball", "picp-95"]].isna().all(axis=None)


def test_unknown_outcomes_forecasts_and_bounds_are_not_scored():
    table = backtest(walk())
    table.loc[0, "y"] = np.nan
    table.loc[3, "noisy"] = np.nan
    table.loc[6, "seer-lo-95"] = np.nan
    scores = Scoreboard(table).scores.set_index(["model", "step"])
    assert scores["n"].loc[[("seer", 1), ("noisy", 1), ("seer", 2)]].tolist() == [396, 395, 397]
    assert scores.loc["seer"].notna().all(axis=None)


def test_the_tests_table():
    tests = Scoreboard(backtest(walk())).tests.set_index(["model", "step"])
    seer = tests.loc["seer", 1]
    assert max(seer[["dm", "dm-holm", "cw", "pt", "kupiec-95"]]) < 0.001
    assert 0 < seer["dm-pinball"] < 1
    assert tests.xs(1, level="step")["in-mcs"].to_dict() == {
        "no-change": False,
        "noisy": False,
        "seer": True,
    }
    assert tests.loc["no-change", ["dm", "cw", "pt"]].isna().all(axis=None)
    assert tests.loc["noisy", "dm-pinball"].isna().all()
    assert (tests.loc["noisy", "dm-holm"] >= tests.loc["noisy", "dm"]).all()


def test_cutoffs_that_do_not_overlap_need_no_longer_record():
    table = backtest(walk(420), horizon=10)
    spaced = table[table["cutoff"].isin(table["cutoff"].unique()[::10])]
    assert Scoreboard(spaced).tests.query("model == 'noisy'")["dm"].notna().all()


def test_years_and_regimes_divide_the_record():
    board = Scoreboard(backtest(walk(910, volatility=np.repeat([0.2, 1, 3], [310, 300, 300])), 1))
    years = board.by_year.query("model == 'seer'")
    assert years["year"].tolist() == [2020, 2021, 2022, 2023]
    assert years["n"].sum() == 909
    regimes = board.by_regime.query("model == 'no-change'")
    assert regimes["regime"].tolist() == ["calm", "middle", "wild"]
    assert regimes["n"].tolist() == [300, 300, 299]
    assert regimes["rmse"].tolist() == pytest.approx([0.2, 1, 3], rel=0.2)


def test_a_shock_does_not_place_its_own_cutoff_in_the_wild_third():
    prices = walk(300, volatility=np.linspace(2, 0.1, 300))
    prices.iloc[-1] += 1000
    regimes = Scoreboard(backtest(prices, 1)).by_regime.query("model == 'no-change'")
    assert regimes.set_index("regime")["rmse"].idxmax() == "calm"


@pytest.mark.parametrize(
    "table",
    [
        backtest(walk(100, volatility=0)),
        backtest(walk(100, volatility=0) * 0),
        backtest(walk(100) - 200),
        backtest(walk(4)),
        backtest(walk(9)).assign(y=np.nan),
        backtest(walk(9)).iloc[:0],
    ],
    ids=["constant", "zero", "negative", "one cutoff", "future", "empty"],
)
def test_degenerate_tables_give_every_table(table):
    board = WordedScoreboard(table.drop(columns=["seer", "seer-lo-95", "seer-hi-95"]))
    assert len(board.tests) == len(board.scores) == (6 if table["y"].notna().any() else 0)
    assert board.by_year["n"].sum() == board.scores["n"].sum() >= board.by_regime["n"].sum()
    assert not board.verdicts["skill"].any()


def test_scores_and_verdicts_load_no_heavy_library(tmp_path):
    backtest(walk(60)).to_csv(tmp_path / "table.csv", index=False)
    code = (
        "import sys, pandas; from crudecast.api.result import WordedScoreboard;"
        "board = WordedScoreboard(pandas.read_csv('table.csv', parse_dates=['ds', 'cutoff']));"
        "board.scores, board.verdicts;"
        "print({'statsmodels', 'arch', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_a_table_without_the_benchmark_is_refused():
    with pytest.raises(InputError, match="no column no-change"):
        WordedScoreboard(foreign(backtest(walk(9))))


def foreign(table):
    """The noisy model alone, as another tool's CSV file would give it."""
    return table[["unique_id", "ds", "cutoff", "y", "noisy"]].astype({"ds": str, "cutoff": str})
