import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from utilsforecast import losses

from crudecast.errors import InputError
from crudecast.evaluation.joining import join_forecasts
from crudecast.evaluation.scoreboard import scoreboard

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


def sentences(table):
    return scoreboard(table).verdicts.set_index("model")["verdict"]


def test_scores_match_utilsforecast_whatever_the_row_order():
    table = backtest(walk())
    scores = scoreboard(table.sample(frac=1, random_state=0)).scores.set_index(["model", "step"])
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
    scores = scoreboard(table).scores.set_index(["model", "step"])
    assert scores["n"].loc[[("seer", 1), ("noisy", 1), ("seer", 2)]].tolist() == [396, 395, 397]
    assert scores.loc["seer"].notna().all(axis=None)


def test_yesterdays_price_plus_noise_is_no_better_despite_its_r2():
    board = scoreboard(backtest(walk(3000)))
    assert board.scores.query("model == 'noisy'")["r2"].min() > 0.99
    verdict = board.verdicts.set_index("model").loc["noisy"]
    assert not verdict["skill"]
    assert verdict["verdict"].startswith("noisy is no better than no-change over 2,997 cutoffs")
    assert "significantly worse at steps 1-3" in verdict["verdict"]


def test_skill_is_claimed_only_at_its_step_and_narrow_bands_are_named():
    said = sentences(backtest(walk()))
    assert said["seer"].startswith("seer has beaten no-change at step 1 over 397 cutoffs (RMSE 0.7")
    assert "at no other step" in said["seer"]
    assert said["seer"].endswith("which is too few.")
    assert "95% bands held 9" in said["no-change"]
    assert "too few" not in said["no-change"]


def test_luck_over_ten_steps_is_rarely_called_skill():
    claims = []
    for seed in range(60):
        table = backtest(walk(200, seed), horizon=10, seed=seed + 100)
        # The benchmark gets as much noise as the model, so the two are truly equal.
        table["no-change"] += 0.5 * np.random.default_rng(seed + 200).normal(size=len(table))
        claims.append(scoreboard(table.iloc[:, :6]).verdicts["skill"].any())
    assert sum(claims) <= 4


def test_short_records_say_so():
    assert "too short to judge: 17 of the 30" in sentences(backtest(walk(20)))["seer"]
    assert "too short to judge steps 9 and 10" in sentences(backtest(walk(95), 10))["seer"]
    assert "no record yet" in sentences(backtest(walk(20)).assign(y=np.nan))["seer"]


def test_the_tests_table():
    tests = scoreboard(backtest(walk())).tests.set_index(["model", "step"])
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
    assert scoreboard(spaced).tests.query("model == 'noisy'")["dm"].notna().all()


def test_years_and_regimes_divide_the_record():
    board = scoreboard(backtest(walk(910, volatility=np.repeat([0.2, 1, 3], [310, 300, 300])), 1))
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
    regimes = scoreboard(backtest(prices, 1)).by_regime.query("model == 'no-change'")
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
    board = scoreboard(table.drop(columns=["seer", "seer-lo-95", "seer-hi-95"]))
    assert len(board.tests) == len(board.scores) == (6 if table["y"].notna().any() else 0)
    assert board.by_year["n"].sum() == board.scores["n"].sum() >= board.by_regime["n"].sum()
    assert not board.verdicts["skill"].any()


def test_scores_and_verdicts_load_no_heavy_library(tmp_path):
    backtest(walk(60)).to_csv(tmp_path / "table.csv", index=False)
    code = (
        "import sys, pandas; from crudecast.evaluation.scoreboard import scoreboard;"
        "board = scoreboard(pandas.read_csv('table.csv', parse_dates=['ds', 'cutoff']));"
        "board.scores, board.verdicts;"
        "print({'statsmodels', 'arch', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_a_table_without_the_benchmark_is_refused():
    with pytest.raises(InputError, match="no column no-change"):
        scoreboard(foreign(backtest(walk(9))))


def foreign(table):
    """The noisy model alone, as another tool's CSV file would give it."""
    return table[["unique_id", "ds", "cutoff", "y", "noisy"]].astype({"ds": str, "cutoff": str})


def test_tables_join_on_shared_rows_and_clashing_names_are_told_apart():
    ours, theirs = backtest(walk(50), 5), foreign(backtest(walk(50), 3, seed=2)).iloc[30:]
    joined = join_forecasts({"ours": ours, "theirs": theirs.assign(unique_id=1)})
    frame, notes = joined.frame, " ".join(joined.notes)
    assert len(frame) == 35 * 3
    assert frame["noisy (theirs)"].tolist() == theirs["noisy"].iloc[:105].tolist()
    assert {"noisy (ours)", "seer-lo-95", "no-change-hi-95"} <= set(frame)
    assert "ours: left out 10 of 45 cutoffs" in notes
    assert "theirs: left out 2 of 37 cutoffs" in notes
    assert "ours: left out 70 rows" in notes
    assert "took '1' to be 'oil'" in notes


def test_a_table_of_third_steps_alone_keeps_its_step_beside_a_full_one():
    table = backtest(walk(50))
    joined = join_forecasts({"all": table, "third": foreign(table).iloc[2::3]})
    assert set(scoreboard(joined.frame).scores["step"]) == {3}


def test_no_change_comes_from_prices_or_from_earlier_outcomes():
    prices = walk(50)
    table = backtest(prices)
    given = join_forecasts({"a": foreign(table).assign(y=np.nan)}, prices).frame
    assert given[["y", "no-change"]].equals(table[["y", "no-change"]])
    found = join_forecasts({"a": foreign(table)})
    assert found.frame["no-change"].tolist() == table["no-change"].iloc[3:].tolist()
    assert "left out 1 of 47 cutoffs" in " ".join(found.notes)


def test_an_older_price_never_stands_in_for_the_cutoffs_own():
    prices = walk(50)
    joined = join_forecasts({"a": foreign(backtest(prices)).iloc[30:]}, prices.iloc[::7])
    assert joined.frame["no-change"].tolist() == prices[joined.frame["cutoff"]].tolist()
    assert "left out 1 of 37 cutoffs" in " ".join(joined.notes)


def test_a_no_change_column_that_is_not_the_last_price_becomes_a_model():
    prices = walk(50)
    table = backtest(prices)
    frame = join_forecasts({"a": table.assign(**{"no-change": table["noisy"]})}, prices).frame
    assert frame["no-change"].equals(table["no-change"])
    assert "no-change (a)-lo-95" in frame


def test_different_series_are_scored_apart():
    tables = {
        n: foreign(backtest(walk(50, seed))).assign(unique_id=n) for seed, n in enumerate("ab")
    }
    verdicts = scoreboard(join_forecasts(tables).frame).verdicts
    assert verdicts["model"].tolist() == ["no-change", "noisy"] * 2
    with pytest.raises(InputError, match="one series at a time"):
        join_forecasts(tables, walk(50))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="cutoff"), "b has no column cutoff"),
        (lambda t: t.drop(columns="noisy"), "holds no forecasts"),
        (lambda t: pd.concat([t, t.tail(1)]), "row 52.*repeats an earlier row"),
        (lambda t: t.assign(y=t["y"] + 1), r"2020-01-02 is 199.9\d+ in a but 200.9\d+ in b"),
        (lambda t: t.assign(ds="03/04/2020"), "'03/04/2020'.*YYYY-MM-DD"),
        (lambda t: t.assign(ds=t["cutoff"]), "must follow the cutoff"),
        (lambda t: t.assign(noisy="high"), "noisy 'high'"),
        (lambda t: t.assign(noisy=np.inf), "finite numbers"),
        (lambda t: t.assign(step=1), "Steps count"),
        (lambda t: t.assign(**{"noisy-lo-80": 1}), "no column 'noisy-hi-80'"),
        (lambda t: t.assign(**{"noisy-lo-0.8": 1, "noisy-hi-0.8": 2}), "percentages"),
        (lambda t: t.assign(y=t.index % 2), "directions"),
        (
            lambda t: t.replace("^2020", "2024", regex=True).rename(columns={"noisy": "other"}),
            "share no cutoff",
        ),
    ],
)
def test_bad_tables_are_refused(spoil, message):
    table = backtest(walk(20))
    with pytest.raises(InputError, match=message):
        join_forecasts({"a": table, "b": spoil(foreign(table))})


def test_prices_of_another_series_or_none_at_the_cutoffs_are_refused():
    table = foreign(backtest(walk(20)))
    with pytest.raises(InputError, match="in --data"):
        join_forecasts({"a": table}, walk(20, seed=5))
    with pytest.raises(InputError, match="--data SOURCE"):
        join_forecasts({"a": table.iloc[:3]})


@pytest.mark.parametrize("market", ["wti_futures", "brent_futures", "wti_spot", "brent_spot"])
def test_the_rivals_published_scores_are_reproduced(shared, market):
    prices = pd.read_csv(shared / f"data/{market}.csv", index_col="date", parse_dates=True)["close"]
    joined = join_forecasts({market: pd.read_csv(shared / f"peers/{market}.csv.gz")}, prices)
    expected = pd.read_csv(shared / "peers/scores.csv").query("market == @market")
    ours = expected[["model", "step"]].merge(scoreboard(joined.frame).scores)
    columns = ["pinball", "u2"]
    np.testing.assert_allclose(ours[columns], expected[columns], atol=1e-4, rtol=0)
    assert ours["n"].tolist() == expected["cutoffs"].tolist()
    # The files round bounds to 0.001. The Winkler score multiplies a miss by 40, and a price that
    # rounding has put exactly on a bound may have been outside it.
    np.testing.assert_allclose(ours["winkler-95"], expected["winkler95"], atol=1e-3, rtol=0)
    table = joined.frame
    for row, coverage in zip(ours.to_dict("records"), expected["coverage95"], strict=True):
        rows = table[table["step"] == row["step"]]
        ties = rows.filter(regex=f"{row['model']}-..-95").eq(rows["y"], axis=0).sum(axis=None)
        assert -5e-5 <= row["picp-95"] - coverage <= 5e-5 + ties / row["n"]
