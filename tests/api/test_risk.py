import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import crudecast
from crudecast.cli.main import app
from tests.browser import check_page, chromium
from tests.futures import QUICK, SMALL, gaussian_walk, still_contracts
from tests.markets import QUIET, walk_prices


def test_value_at_risk_is_the_forecasts_bound():
    close = walk_prices(120)
    asked = QUIET | {"horizon": 3, "settings": SMALL}
    bands = crudecast.forecast(close, level=98, **asked).to_frame().iloc[-1]
    for position, bound in ((500, "auto-lo-98"), (-500, "auto-hi-98")):
        row = crudecast.risk(close, position=position, **asked).to_frame().iloc[0]
        assert row["ds"] == bands["ds"]
        assert row["var-99"] == pytest.approx(position * (close.iloc[-1] - bands[bound]))


def test_odds_alone_match_closed_forms_on_a_gaussian_walk():
    close = gaussian_walk()
    last = close.iloc[-1]
    asked = QUICK | {"paths": 20_000, "horizon": 9}
    odds = crudecast.risk(close, above=[last + 3, last + 6], below=last - 3, **asked).odds
    distance = np.array([3, 6, 3])
    assert odds["ending"].to_numpy() == pytest.approx(stats.norm.sf(distance / 3), abs=0.03)
    touching = 2 * stats.norm.sf((distance + 0.5826) / 3)
    assert odds["touching"].to_numpy() == pytest.approx(touching, abs=0.04)


@pytest.mark.parametrize("horizon", [1, 30])
def test_still_contracts_give_no_profit_and_no_risk(horizon):
    curve = still_contracts("2021-01-20")
    asked = QUICK | {"market": "wti", "curve": curve, "position": 1000, "horizon": horizon}
    past = crudecast.risk(curve["m1"], start="2020-10-01", **asked)
    assert past.to_frame()["pnl"].count() == len(past.to_frame()) - horizon
    assert not past.to_frame()[["pnl", "var-99", "es-97.5"]].any(axis=None)
    assert not past.scores[["breaches", "loss"]].any(axis=None)

    live = crudecast.risk(curve["m1"], above=71, **asked)
    assert live.to_frame().iloc[0, 3:].tolist() == [0, 0, 1, 1]
    assert "expiry of 2021-01-20 the quote moves to the next contract, by +2" in live.answer()


def test_rolls_of_unknown_size_are_left_out_and_said():
    close = still_contracts("2021-01-15")["m1"]
    asked = QUICK | {"market": "wti", "position": -1}
    past = crudecast.risk(close, start="2020-11-01", **asked)
    rows = past.to_frame().iloc[:-1]
    unscored = rows["cutoff"][rows["pnl"].isna()]
    assert unscored.astype(str).tolist() == ["2020-11-20", "2020-12-21"]
    assert not rows[["pnl", "var-99"]].any(axis=None)
    assert f"2 of {len(rows) + 1} cutoffs are not scored" in " ".join(past.notes)
    for horizon, crosses in ((2, False), (3, True)):
        answer = crudecast.risk(close, horizon=horizon, **asked).answer()
        assert ("After the expiry of 2021-01-20" in answer) == crosses
    far = crudecast.risk(close, start="2020-11-01", horizon=25, **asked)
    assert "cannot be scored" in far.answer()


def test_an_evaluation_lists_its_breaches_and_worst_days():
    close = walk_prices(200)
    close["2020-12-01":] += 20
    result = crudecast.risk(close, position=-10, horizon=2, start="2020-10-01", **QUICK)
    rows = result.to_frame()
    assert list(rows) == ["ds", "cutoff", "pnl", "var-99", "es-97.5"]
    expected = -10 * (close.shift(-2) - close)["2020-10-01":]
    np.testing.assert_allclose(rows["pnl"], expected)
    assert result.scores["method"].tolist() == ["auto", "historical", "ewma"]
    assert result.scores["breaches"][0] == (-rows["pnl"] > rows["var-99"]).sum() >= 2
    worst = result.document().blocks[-1].frame
    assert set(worst["date"][:2].astype(str)) == {"2020-12-01", "2020-12-02"}


def test_the_command_prints_json(tmp_path):
    walk_prices(70).to_csv(tmp_path / "p.csv")
    words = ["risk", str(tmp_path / "p.csv"), "--position", "-5", "--above", "1", "--jobs", "1"]
    printed = json.loads(CliRunner().invoke(app, [*words, "--format", "json"]).stdout)
    assert "a short position of 5" in printed["answer"]
    assert "it is there now" in printed["answer"]
    assert printed["rows"][0]["touch-above-1"] == 1


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "nothing to measure"),
        ({"position": 0}, "--position 0"),
        ({"position": float("nan")}, "--position nan"),
        ({"above": "inf"}, "--above inf"),
        ({"below": range(51)}, "at most 50"),
        ({"position": 1, "horizon": 0}, "--horizon 0"),
        ({"position": 1, "end": "2020-12-01"}, "--start is missing"),
        ({"above": 70, "start": "2020-12-01"}, "Give --position"),
    ],
)
def test_bad_questions_are_refused(asked, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.risk(walk_prices(), **asked)


def test_odds_alone_print():
    assert "Odds over 1 trading day" in str(crudecast.risk(walk_prices(), above=70, **QUICK))


def test_several_series_are_refused():
    rows = walk_prices().rename_axis("ds").reset_index(name="y")
    with pytest.raises(crudecast.InputError, match="holds 2 series"):
        crudecast.risk(pd.concat(rows.assign(unique_id=name) for name in "ab"), position=1)


@pytest.mark.slow
def test_pages_draw(tmp_path):
    with chromium() as browser:
        for asked, charts in (({"below": 50}, 2), ({"start": "2020-06-01"}, 1)):
            crudecast.risk(walk_prices(), position=9, **asked, **QUICK).report(tmp_path / "r.html")
            assert check_page(browser, tmp_path / "r.html") == charts


@pytest.mark.slow
@pytest.mark.parametrize("market", ["wti", "brent"])
def test_real_futures_are_breached_as_promised(shared, market):
    source = shared / "data" / f"{market}_futures.csv"
    sides = [
        crudecast.risk(source, position=side, start="2017-01-01", **QUIET).scores
        for side in (1, -1)
    ]
    assert all(0.006 <= scores["rate"][0] <= 0.014 for scores in sides)
    assert sum(scores["loss"] for scores in sides).argmin() == 0
