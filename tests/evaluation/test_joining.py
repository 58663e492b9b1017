import numpy as np
import pandas as pd
import pytest

from crudecast.api.result import WordedScoreboard
from crudecast.errors import InputError
from crudecast.evaluation.joining import join_forecasts
from crudecast.evaluation.scoreboard import Scoreboard
from tests.evaluation.test_scoreboard import backtest, foreign, walk

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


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


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_a_table_of_150_models_joins_without_a_warning():
    table = backtest(walk(50))
    many = pd.DataFrame({f"m{n}": table["noisy"] + n for n in range(150)})
    joined = join_forecasts({"many": foreign(table).join(many)}, walk(50))
    assert joined.frame[many.columns].equals(many)


def test_a_table_of_third_steps_alone_keeps_its_step_beside_a_full_one():
    table = backtest(walk(50))
    joined = join_forecasts({"all": table, "third": foreign(table).iloc[2::3]})
    assert set(Scoreboard(joined.frame).scores["step"]) == {3}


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
    verdicts = WordedScoreboard(join_forecasts(tables).frame).verdicts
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
    ours = expected[["model", "step"]].merge(Scoreboard(joined.frame).scores)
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
