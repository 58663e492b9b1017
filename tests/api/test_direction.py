import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import crudecast
from crudecast.cli.main import app
from crudecast.forecasters.direction.classifiers import Logistic
from tests.browser import DESKTOP, PHONE, check_page, chromium
from tests.markets import QUIET, bars, lead_and_follower, walk_prices

SPAN = {"start": "2017-01-01", "end": "2024-06-13"}


def words(result):
    return " ".join(repr(result).split())


def led(**options):
    lead, follower = lead_and_follower(700)
    return crudecast.direction(follower, drivers={"lead": lead}, **QUIET, **options)


def test_the_live_answer_is_one_row_beside_the_base_rate():
    result = crudecast.direction(bars(700), horizon=3, **QUIET)
    frame = result.to_frame()
    assert list(frame) == ["unique_id", "ds", "cutoff", "y", "sparse-logistic", "base-rate"]
    assert frame[["cutoff", "ds"]].astype(str).to_numpy().tolist() == [["2021-01-15", "2021-01-20"]]
    assert frame["y"].isna().all()
    assert f"on 2021-01-20 is {frame['sparse-logistic'].item():.1%}" in result.answer()
    assert "Recent record: sparse-logistic is no better than base-rate over 248" in words(result)
    assert "trading signal" not in words(result)


def test_outcomes_are_those_of_the_close_horizon_steps_on():
    prices = walk_prices().round()
    frame = crudecast.direction(prices, start="2020-09-01", horizon=2, **QUIET).to_frame()[:-2]
    rose = prices[frame["ds"]].to_numpy() > prices[frame["cutoff"]].to_numpy()
    assert (frame["y"] == rose).all()
    assert (
        prices.index.get_indexer(frame["ds"]) - prices.index.get_indexer(frame["cutoff"]) == 2
    ).all()


def test_skill_from_a_driver_is_called_no_trading_signal():
    text = words(led(model="sparse-logistic,logistic"))
    assert "sparse-logistic has beaten base-rate over 250 cutoffs" in text
    assert text.count("no trading signal") == 1


def test_scores_match_scikit_learn():
    result = led(start="2020-01-01")
    known = result.to_frame().dropna()
    y, chance, scores = known["y"], known["sparse-logistic"], result.scores.iloc[0]
    assert scores["brier"] == pytest.approx(metrics.brier_score_loss(y, chance))
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(y, chance))
    assert scores["sensitivity"] == pytest.approx(metrics.recall_score(y, chance > 0.5))
    assert scores["specificity"] == pytest.approx(metrics.recall_score(1 - y, chance <= 0.5))
    tables = {b.title: b.frame for b in result.document().blocks if hasattr(b, "frame")}
    shown = tables["Confusion matrix"][["rose", "did not"]][:2]
    np.testing.assert_array_equal(shown, metrics.confusion_matrix(y, chance > 0.5, labels=[1, 0]).T)
    assert tables["Could it be luck?"].iloc[0, -2:].max() < 0.001
    assert tables["Calibration"]["n"].sum() == 2 * len(y)


def test_a_short_record_is_not_judged():
    assert "too short to judge: 9 of the 30" in led(start="2021-01-04").answer()
    assert "no record yet" in words(led(start="2021-01-15"))


@pytest.mark.parametrize(
    ("columns", "note"),
    [
        (["close"], "9 of the 19 indicators are used. Left out: ADX, CCI, ATR, CLV, CMF, EMV,"),
        (["high", "low", "close"], "Without volumes, 16 of the 19 indicators are used."),
    ],
)
def test_indicators_that_the_columns_do_not_allow_are_named(columns, note):
    assert note in " ".join(crudecast.direction(bars()[columns], **QUIET).notes)
    assert "indicators" not in " ".join(crudecast.direction(bars(), **QUIET).notes)


def test_each_of_several_series_gets_its_own_answer():
    each = {name: walk_prices(seed=seed) for seed, name in enumerate("ab")}
    long = pd.concat(each, names=["unique_id", "ds"]).rename("y").reset_index()
    together = crudecast.direction(long, model="logistic", **QUIET)
    alone = [crudecast.direction(p, model="logistic", **QUIET).to_frame() for p in each.values()]
    assert together.to_frame()["logistic"].tolist() == [one["logistic"].item() for one in alone]
    assert words(together).count("Recent record") == 2
    assert "b: sparse-logistic" in words(crudecast.direction(long, start="2020-09-01", **QUIET))


def test_hourly_bars_work():
    hourly = bars(400).set_axis(pd.date_range(end="2021-01-13 10:00", periods=400, freq="h"))
    assert "higher on 2021-01-13 11:00" in crudecast.direction(hourly, **QUIET).answer()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "sparse-logistc"}, "Did you mean 'sparse-logistic'"),
        ({"model": Logistic(same_day=True)}, "logistic is no model of direction"),
        ({"settings": {"same_day": True}}, "Unknown setting"),
        ({"horizon": 0}, "--horizon 0"),
        ({"end": "2020-06-01"}, "--start is missing"),
        ({"start": "2019-11-01"}, "Start on"),
    ],
)
def test_bad_choices_are_refused(options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.direction(bars(), **QUIET, **options)


def test_the_command_writes_its_table_and_json(tmp_path):
    path = tmp_path / "direction.csv"
    arguments = ["direction", "sample", "--start", "2018-12-01", "--jobs", "1", "--format", "json"]
    outcome = CliRunner().invoke(app, [*arguments, "--output", str(path)])
    assert outcome.exit_code == 0
    printed = [row["sparse-logistic"] for row in json.loads(outcome.stdout)["rows"]]
    assert printed == pytest.approx(pd.read_csv(path)["sparse-logistic"].tolist())


@pytest.mark.slow
def test_neither_command_loads_the_heavy_libraries():
    code = (
        "import sys, crudecast\n"
        "for command in crudecast.direction, crudecast.events: repr(command('sample', jobs=1))\n"
        "assert not {'jax', 'xgboost', 'sklearn', 'statsmodels'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_both_commands_pages_draw_their_charts(tmp_path):
    events = pd.DataFrame({"date": ["2020-05-05"], "kind": ["<script>alert(1)</script>"]})
    pages = [
        (led(), 3),
        (led(start="2020-01-01"), 3),
        (crudecast.events(bars(), events=events, **QUIET), 1),
        (crudecast.events(bars(), start="2020-09-01", buckets="1%,2%", **QUIET), 1),
    ]
    with chromium() as browser:
        for (result, charts), width in zip(pages, (PHONE, DESKTOP) * 2, strict=True):
            result.report(tmp_path / "page.html")
            assert check_page(browser, tmp_path / "page.html", width) == charts


def test_no_signal_is_pretended_in_brent_futures(shared):
    result = crudecast.direction(shared / "data" / "brent_futures.csv", **SPAN, **QUIET)
    assert result.scores["brier"][0] <= 0.2515
    assert "has beaten" not in result.answer()


def test_the_futures_call_dubai(shared):
    futures = {name: shared / "data" / f"{name}_futures.csv" for name in ("brent", "wti")}
    dubai = shared / "data" / "dubai_spot.csv"
    assert (
        crudecast.direction(dubai, drivers=futures, **SPAN, **QUIET).scores["accuracy"][0] >= 0.76
    )
