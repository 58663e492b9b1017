"""Series with nothing to forecast never earn a win, and real leads keep theirs."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from benchmarks.verdicts import WALKS, wins
from crudecast import signal
from tests.markets import QUIET, lead_and_follower, walk_prices

LINEAR = {"model": "auto,linear", "settings": {"members": "linear"}, "horizon": 2} | QUIET


def backtest(prices, cutoffs=350, **options):
    return crudecast.backtest(prices, start=prices.index[-cutoffs], **LINEAR | options)


def verdicts(result):
    return result.scoreboard.verdicts.set_index("model")


def table(prices, **forecasts):
    """One step ahead, as another tool would lay it out."""
    columns = {"ds": prices.index, "cutoff": prices.index.to_series().shift(), "y": prices}
    return pd.DataFrame({"unique_id": "x"} | columns | forecasts).dropna()


@pytest.mark.slow
@pytest.mark.parametrize("kind", WALKS)
def test_random_walks_win_no_more_than_once_in_forty(kind):
    counts = wins(kind, range(40), jobs=1, settings={"members": "linear"})
    assert max(counts["auto has beaten"], counts["linear has beaten"]) <= 1


BEST = {
    "plain": lambda p: p.shift() + 0.02 * p.diff().shift(),
    "averaged": lambda p: p.shift() + 0.25 * p.diff().shift(),
    "smoothed": lambda p: p.shift() + 0.8 * p.diff().shift(),
    "differenced": lambda p: 0 * p,
}


@pytest.mark.parametrize("kind", WALKS)
def test_nor_do_they_in_another_tools_table(kind):
    series = map(WALKS[kind], range(40))
    tables = [table(p, model=BEST[kind](p)).assign(unique_id=n) for n, p in enumerate(series)]
    board = crudecast.score(pd.concat(tables)).scoreboard
    found = [each for each in board.standings.values() if each.model == "model"]
    assert sum(bool(each.won) for each in found) <= 1
    if kind != "plain":  # No-change alone is beaten often.
        assert sum(bool(each.main.better) for each in found) > 20


@pytest.mark.parametrize(
    ("kind", "naive", "words"),
    [
        ("averaged", "averaged-walk", "the averaged walk"),
        ("differenced", "past-mean", "the past mean"),
    ],
)
def test_the_hardest_naive_forecast_is_shown_and_auto_matches_it(kind, naive, words):
    result = backtest(WALKS[kind](3))
    rmse = result.scoreboard.scores.query("step == 1").set_index("model")["rmse"]
    assert rmse[naive] < 0.99 * rmse["no-change"]
    assert rmse["auto"] < 1.003 * rmse[naive]
    assert words in result.answer()
    assert not verdicts(result)["skill"].any()


def test_monthly_averages_are_held_to_the_last_close_of_their_daily_prices(tmp_path):
    daily = walk_prices(5000, end="2020-12-31")
    monthly = daily.resample("ME").mean()[1:]
    result = backtest(monthly, 150, drivers={"daily": daily})
    frame = result.to_frame()
    closes = daily.resample("ME").last()[frame["cutoff"]]
    np.testing.assert_allclose(frame["last-close"], closes)
    np.testing.assert_allclose(frame["auto"], closes, rtol=0.02)
    assert "no better than the period's last close" in verdicts(result)["verdict"]["linear"]
    result.save(tmp_path / "saved.csv")
    assert not verdicts(crudecast.score(tmp_path / "saved.csv"))["skill"].any()


def test_a_driver_in_another_unit_gives_the_same_last_close():
    daily = walk_prices(2500, end="2020-12-31")
    monthly = daily.resample("ME").mean()[1:]
    options = {"model": "last-close", "settings": None}
    frames = [backtest(monthly, 30, drivers={"d": daily / k}, **options).frame for k in (1, 42)]
    np.testing.assert_allclose(*(each["last-close"] for each in frames))
    assert (frames[0]["last-close"] != frames[0]["no-change"]).all()


def test_a_smoothed_price_is_called_too_good():
    said = backtest(WALKS["smoothed"](0)).answer()
    assert "too good" in said
    assert "smoothed" in said
    assert "has beaten" not in said


@pytest.mark.parametrize("window", [2, 3, 5])
def test_so_is_a_smoothed_weekly_one(window):
    weekly = walk_prices(3000).resample("W-FRI").last().rolling(window, center=True).mean().dropna()
    assert "look smoothed" in verdicts(backtest(weekly))["verdict"]["linear"]


def test_a_smoothed_price_is_not_excused_by_the_price_it_was_made_from():
    raw = walk_prices(604)
    smooth = raw.rolling(5, center=True).mean().dropna()
    assert "look smoothed" in backtest(smooth, drivers={"raw": raw}).answer()


@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
@pytest.mark.parametrize("name", ["mine", "auto"])
def test_a_forecast_that_holds_its_outcome_is_called_that(share, name):
    prices = walk_prices(500)
    leaky = share * prices + (1 - share) * prices.shift()
    said = crudecast.score(table(prices, **{name: leaky})).answer()
    assert "too good" in said
    assert "its own outcome" in said


def test_stale_repeats_are_named():
    true = walk_prices(900)
    stale = true.where(np.random.default_rng(1).random(900) < 0.5).ffill()
    said = crudecast.score(table(stale, mine=(true + stale).shift() / 2)).answer()
    assert "stale repeats" in said


def test_a_driver_that_holds_later_prices_is_named():
    prices = walk_prices(500)
    early = backtest(prices, 200, drivers={"early": prices.shift(-1).dropna()})
    assert "the driver early holds the outcome" in verdicts(early)["verdict"]["linear"]
    trend = prices.rolling(5, center=True, min_periods=1).mean()
    smooth = backtest(prices, 200, drivers={"trend": trend})
    assert (
        "the driver trend was made from the whole series" in verdicts(smooth)["verdict"]["linear"]
    )


def test_a_price_that_follows_a_market_keeps_its_win_with_the_reason(tmp_path):
    lead, follower = lead_and_follower(600)
    result = backtest(follower, drivers={"brent": lead})
    assert "has beaten no-change" in result.answer()
    assert "from following brent" in result.answer()
    result.save(tmp_path / "ours.csv")
    assert "has beaten no-change" in crudecast.score(tmp_path / "ours.csv").answer()

    theirs = result.to_frame()[["unique_id", "ds", "cutoff", "y"]].assign(
        arx=result.frame["linear"]
    )
    assert "too good" in crudecast.score(theirs).answer()
    explained = crudecast.score(theirs, data=follower, drivers={"brent": lead}).answer()
    assert "has beaten no-change" in explained
    assert "from following brent" in explained


def test_a_posted_price_keeps_its_win_from_its_own_past():
    moves = pd.Series(np.random.default_rng(0).normal(0, 0.1, 700)).ewm(alpha=0.4).mean()
    pump = pd.Series(
        5 + moves.cumsum().to_numpy() / 3, pd.date_range("2008-01-07", periods=700, freq="7D")
    )
    said = backtest(pump, 500).answer()
    assert "has beaten no-change" in said
    assert "hardest naive forecast was the averaged walk" in said
    assert "posted price" in said


def test_averages_at_sparse_cutoffs_need_their_prices():
    weekly = walk_prices(30_000, level=1e3).resample("W-FRI").mean().pipe(np.log)
    sparse = table(weekly, model=BEST["averaged"](weekly)).assign(**{"no-change": weekly.shift()})[
        ::3
    ]
    assert "--data" in crudecast.score(sparse).answer()
    assert "no better than the averaged walk" in crudecast.score(sparse, data=weekly).answer()


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json", "parquet"])
def test_a_backtest_fed_a_decomposition_says_so(ending, tmp_path):
    prices, path = walk_prices(300), tmp_path / f"parts.{ending}"
    parts = crudecast.decompose(prices, method="vmd", settings={"modes": 3}, progress=False)
    parts.save(path)
    assert parts.label.startswith("Hindsight")
    few = {"start": prices.index[-40], "model": "linear", "horizon": 1} | QUIET
    fed = crudecast.backtest(prices, drivers={"trend": f"{path}#vmd-mode-1"}, **few)
    assert "fed hindsight" in fed.answer()
    if ending == "csv":
        assert not crudecast.audit(prices, drivers={"x": f"{path}#vmd-mode-1"}, **few).passed
    assert "vmd-mode-2" in crudecast.backtest(path, column="vmd-mode-2", **few).answer()
    assert "hindsight" not in crudecast.backtest(path, **few).answer()


def test_every_pairwise_test_is_against_the_benchmark():
    lead, follower = lead_and_follower()
    result = backtest(follower, 150, drivers={"lead": lead}, benchmark="Linear", model="auto")
    frame = result.frame.groupby("cutoff").head(1).dropna(subset="y")
    errors = frame[["auto", "linear", "no-change"]].sub(frame["y"], axis=0) ** 2
    tests = result.scoreboard.tests.query("step == 1").set_index("model")
    expected = (errors.mean() / errors["linear"].mean()) ** 0.5
    np.testing.assert_allclose(tests["rmse-ratio"][expected.index], expected)
    assert np.isnan(tests["dm"]["linear"])
    assert tests["dm"]["no-change"] < 0.001
    assert result.answer().startswith("auto is no better than linear")
    again = crudecast.score(result.frame, benchmark="linear").scoreboard.tests
    again = again.query("step == 1").set_index("model").loc[tests.index]
    pd.testing.assert_frame_equal(again, tests)
    with pytest.raises(crudecast.InputError, match="Did you mean 'linear'"):
        crudecast.score(result.frame, benchmark="linaer")


def test_beating_a_poor_benchmark_is_no_skill():
    prices = walk_prices(400)
    forecasts = {"fair": prices.shift() + 0.01, "poor": prices.shift(5)}
    found = verdicts(crudecast.score(table(prices, **forecasts), benchmark="poor"))
    assert not found["skill"].any()
    assert found["verdict"]["fair"].startswith("fair is no better than no-change")
    assert "times poor's at step 1" in found["verdict"]["fair"]


def test_the_page_names_the_best_model_at_each_step():
    lead, follower = lead_and_follower()
    result = backtest(follower, 150, drivers={"lead": lead}, model="linear", settings=None)
    best = result.scoreboard.best.set_index("step")
    assert best.loc[1, ["model", "significant"]].tolist() == ["linear", True]
    titles = [getattr(block, "title", "") for block in result.document(True).blocks]
    assert any(each.startswith("linear has the least error at every step") for each in titles)
    assert "Key to the tests" in titles
    walk = backtest(walk_prices(), 150, model="linear", settings=None).scoreboard.best
    assert not walk["significant"].any()


def test_every_nth_cutoff_is_the_same_forecast():
    options = {"model": "linear", "settings": None}
    whole, some = (backtest(walk_prices(), 100, every=n, **options).frame for n in (1, 7))
    kept = whole[whole["cutoff"].isin(whole["cutoff"].unique()[::7])]
    pd.testing.assert_frame_equal(some, kept.reset_index(drop=True))


@pytest.mark.parametrize("given", [slice(300, None), slice(10)])
def test_prices_that_miss_the_record_excuse_nothing(given):
    prices = walk_prices(400)
    leaking = table(prices[:200], model=(prices + prices.shift())[:200] / 2)
    leaking["no-change"] = prices.shift()
    scored = crudecast.score(leaking, data=prices[given], drivers={"x": walk_prices(400, 1)})
    assert "too good to be true" in verdicts(scored)["verdict"]["model"]
    assert any("driver x is not used" in note for note in scored.notes)


@pytest.mark.parametrize("rows", [3, None])
def test_a_poor_column_cannot_stand_in_for_the_naive_forecast_of_its_name(rows):
    prices = WALKS["differenced"](3)
    poor = table(prices, model=0 * prices)
    poor["past-mean"] = prices.shift()[:rows] * 2
    scored = crudecast.score(poor)
    assert not verdicts(scored)["skill"].any()
    assert "no better than the past mean" in verdicts(scored)["verdict"]["model"]
    assert "past-mean (given)" in verdicts(scored).index


@pytest.mark.parametrize("kind", ["averaged", "differenced"])
def test_a_backtests_own_naive_columns_keep_their_names(kind):
    past = backtest(WALKS[kind](3), model="linear", settings=None)
    assert set(verdicts(crudecast.score(past.to_frame())).index) == set(verdicts(past).index)


def test_an_odd_benchmark_is_not_mistaken_for_a_price_that_stood_still():
    prices = walk_prices(200)
    rows = table(prices, model=prices.shift() + 0.1, exact=prices)
    said = verdicts(crudecast.score(rows, benchmark="exact"))["verdict"]["model"]
    assert said.endswith("in which exact was never wrong.")
    rows = rows.assign(model=rows["model"][:100], exact=rows["exact"][100:])
    said = verdicts(crudecast.score(rows, benchmark="exact"))["verdict"]["model"]
    assert said == "model has no record yet: it shares no cutoff with exact."


def test_nor_is_a_naive_forecast_with_a_short_record():
    prices = WALKS["averaged"](3)
    rows = table(prices, model=BEST["averaged"](prices))
    rows["last-close"] = rows["y"].dropna().iloc[1:6] + 1e-6
    said = verdicts(crudecast.score(rows))["verdict"]["model"]
    assert "whose record is too short to judge by (5 cutoffs)" in said


TWO_SIDED = {
    "first mode": lambda p: pd.Series(signal.ceemdan(p, trials=10)[0], p.index),
    "week's mean": lambda p: p.groupby(p.index.to_period("W")).transform("mean"),
    "detrended": lambda p: p - p.rolling(5, center=True, min_periods=1).mean(),
}


@pytest.mark.parametrize("kind", TWO_SIDED)
def test_a_feature_of_the_whole_series_is_no_honest_driver(kind):
    prices = walk_prices(900)
    options = {"drivers": {"x": TWO_SIDED[kind](prices)}, "suspect": "keep"}
    said = backtest(prices, 600, model="linear", settings=None, **options).answer()
    assert "the driver x was made from the whole series" in said


@pytest.mark.parametrize("made", ["with its mean", "as returns"])
def test_a_leading_market_is_believed_however_it_is_given(made):
    lead, rng = walk_prices(700), np.random.default_rng(3)
    moves = np.log(lead).diff().fillna(0)
    early = 60 * np.exp(
        (0.7 * moves.shift().fillna(0) + 0.3 * moves + rng.normal(0, 0.004, 700)).cumsum()
    )
    drivers = {"b": lead, "mean": lead.rolling(5).mean().dropna()}
    if made == "as returns":
        drivers = {"b": moves}
    forecast = table(early, mine=early.shift() * (1 + 0.7 * moves.shift()))
    assert "from following b" in crudecast.score(forecast, data=early, drivers=drivers).answer()


def test_a_leading_driver_does_not_excuse_a_leak_or_lead_a_future():
    lead, follower = lead_and_follower(600)
    leaky = table(follower, mine=follower.rolling(3, center=True).mean().shift())
    assert "its own outcome" in crudecast.score(leaky, data=follower, drivers={"b": lead}).answer()
    future = backtest(follower, drivers={"b": lead}, market="wti")
    assert "the driver b holds the outcome" in future.answer()


def test_a_saved_model_of_ones_own_is_believed_beside_one_of_ours():
    lead, follower = lead_and_follower(600)
    models = {"mine": "linear", "auto": "auto"}
    saved = backtest(follower, drivers={"b": lead}, model=models).frame
    assert crudecast.score(saved).answer().startswith("mine has beaten")


@pytest.mark.parametrize("twist", ["late driver", "logarithms"])
def test_the_last_close_still_suits(twist):
    daily = walk_prices(8000, 2, end="2020-12-31")
    monthly = daily.resample("ME").mean()[1:]
    if twist == "late driver":
        daily = daily["2008":]
    else:
        monthly = np.log(monthly)
    board = backtest(monthly, 110, drivers={"daily": daily}).scoreboard
    u2 = board.scores.query("step == 1").set_index("model")["u2"]
    assert u2["last-close"] < 0.85
    assert not board.verdicts["skill"].any()
