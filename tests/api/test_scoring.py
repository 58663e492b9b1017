import numpy as np
import pandas as pd
import pytest

import crudecast
from tests.markets import QUIET, walk_prices

PRICES = walk_prices(700)


@pytest.fixture(scope="module")
def ours():
    options = {"start": "2019-06-01", "horizon": 2, "no_cache": True}
    return crudecast.backtest(PRICES, model="grnn", **options, **QUIET)


@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx"])
def test_a_saved_backtest_scores_as_it_did(ours, tmp_path, ending):
    ours.save(tmp_path / f"ours.{ending}")
    found = crudecast.score(tmp_path / f"ours.{ending}").to_frame()
    scores = (found, ours.scoreboard.scores)
    again, expected = (each.set_index(["model", "step"])["pinball"].to_dict() for each in scores)
    assert again == pytest.approx(expected)


def test_another_tools_table_is_scored_on_the_shared_cutoffs(ours):
    theirs = ours.to_frame().iloc[20:, :4]
    noise = np.random.default_rng(0).normal(0, 0.3, len(theirs))
    theirs["Echo"] = PRICES[theirs["cutoff"]].to_numpy() + noise
    assert "Echo is no better than no-change" in crudecast.score(theirs, data=PRICES).answer()
    result = crudecast.score(ours, theirs, table="tests")
    assert set(result.to_frame()["model"]) == {"grnn", "Echo", "no-change"}
    assert any("10" in note and "left out" in note.lower() for note in result.notes)


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(crudecast.InputError, match=r"Cannot read .*gone\.csv: No such file"):
        crudecast.score(tmp_path / "gone.csv")


def morning(day, model="echo", shift=1.0):
    """What is saved after the close of one row: two steps, with no outcomes yet."""
    last = PRICES.iloc[day]
    keys = {"unique_id": "oil", "ds": PRICES.index[day + 1 : day + 3], "cutoff": PRICES.index[day]}
    return pd.DataFrame(keys | {"y": np.nan, model: last + shift, "no-change": last})


def scored(*tables):
    return crudecast.score(*tables, data=PRICES).to_frame().set_index(["model", "step"])


def test_mornings_are_one_record_for_each_model_and_a_rerun_counts_once():
    days = [600, 601, 602, 603, 601]
    tables = [morning(day, *model) for model in (("up", 1), ("down", -1)) for day in days]
    tables[2]["unique_id"] = "oil_wednesday"
    scores, moves = scored(*tables), PRICES.diff(2).iloc[602:606]
    assert set(scores["n"]) == {4}
    assert scores["mae"]["up", 2] == pytest.approx((moves - 1).abs().mean())
    assert scores["mae"]["down", 2] == pytest.approx((moves + 1).abs().mean())


def test_a_model_added_on_a_later_morning_ends_no_record():
    scores = scored(morning(600), morning(601).assign(new=60.0), morning(602))
    assert (scores["n"]["echo", 1], scores["n"]["new", 1]) == (3, 1)


def test_differing_runs_are_compared_but_two_versions_of_one_morning_are_refused():
    runs = [pd.concat(morning(d, shift=d0 / 1e4) for d in range(d0, d0 + 4)) for d0 in (600, 601)]
    assert scored(*runs)["n"][["echo (table 1)", "echo (table 2)"]].tolist() == [3] * 4
    with pytest.raises(crudecast.InputError, match="table 2 and table 3 both forecast"):
        scored(morning(600), morning(601), morning(601, shift=2))


@pytest.fixture(scope="module")
def outlooks():
    """Saved in mid-month, on a month's last day, and on a Friday that ends a month's trading."""
    options = {"months": 2, "paths": 1000, "settings": {"members": "no-change"}} | QUIET
    days = ["2020-04-15", "2020-04-30", "2020-05-29"]
    return [crudecast.outlook(PRICES[:day], **options).to_frame() for day in days]


def test_outlooks_are_scored_on_averages_by_months_ahead(outlooks, tmp_path):
    for number, table in enumerate(outlooks):
        table.to_csv(tmp_path / f"{number}.csv", index=False)
    scores = scored(*tmp_path.glob("*.csv")).loc["no-change"]
    mean = PRICES.groupby(PRICES.index.strftime("%Y-%m")).mean()
    closes = PRICES[["2020-04-15", "2020-04-30", "2020-05-29"]].to_numpy()
    april = PRICES["2020-04"].mask(lambda days: days.index > "2020-04-15", closes[0]).mean()
    assert scores["n"].to_dict() == {0: 1, 1: 3, 2: 3}
    assert scores["mae"][0] == pytest.approx(abs(mean["2020-04"] - april))
    following = mean[["2020-05", "2020-05", "2020-06"]]
    assert scores["mae"][1] == pytest.approx((following - closes).abs().mean())


def test_an_outlook_waits_for_a_whole_month_of_its_own_prices(outlooks):
    for prices, steps in ((PRICES[:"2020-06-15"], {0, 1}), (PRICES["2020-04-14":], {1, 2})):
        assert set(crudecast.score(outlooks[0], data=prices).to_frame()["step"]) == steps
    with pytest.raises(crudecast.InputError, match="that the outlook was made from"):
        crudecast.score(outlooks[0], data=PRICES + 4)
    with pytest.raises(crudecast.InputError, match="monthly averages and table 2 single days"):
        scored(outlooks[0], morning(600))
