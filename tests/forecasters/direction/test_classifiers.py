"""The classifiers' own behaviour, and the guarantees over each of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import crudecast
from crudecast.api.requests import DirectionRequest
from crudecast.api.run import Run
from crudecast.engine.model import Job
from crudecast.evaluation.direction import DirectionScoreboard, direction_table
from crudecast.features.indicators import WARM_UP
from crudecast.forecasters.direction.classifiers import CLASSIFIERS, Logistic, indicators_of
from tests import test_guarantees as guarantees
from tests.markets import QUIET, bars, history_of, lead_and_follower, walk_prices
from tests.test_guarantees import CUTOFF, PRICES, START, market, with_another_future

NAMES = list(CLASSIFIERS)
LEARNERS = NAMES[:-1]


def run(target, lead, **options):
    options = QUIET | {"start": START, "no_cache": True, "model": NAMES} | options
    return crudecast.direction(target, drivers={"lead": lead}, **options).to_frame()


@cache
def reference(horizon=1):
    return run(*market(), horizon=horizon)


@pytest.mark.parametrize("horizon", [1, 3])
def test_changing_the_future_changes_nothing_earlier(horizon):
    after = run(*with_another_future(*market()), horizon=horizon)
    guarantees.assert_no_look_ahead(reference(horizon), after)
    assert (reference(horizon)["logistic"] != after["logistic"]).any()


def test_every_learner_uses_its_inputs_in_these_checks():
    assert (reference()[LEARNERS].nunique() == len(reference())).all()


@pytest.mark.parametrize("cutoff", pd.to_datetime(["2020-12-31", "2021-01-01"]), ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_a_backtest_is_the_live_forecast(name, cutoff):
    live = run(*(each[:cutoff] for each in market()), start=None, model=name)
    assert live[name].tolist() == reference().query("cutoff == @cutoff")[name].tolist()


def assert_repeatable(run, reference, cache_folder, monkeypatch):
    monkeypatch.setattr("crudecast.engine.executors._WORTH_SECONDS", -1)
    part = run(*market(), start="2020-12-28", end="2021-01-05", jobs=2, no_cache=False)
    overlap = reference()[reference()["cutoff"].between("2020-12-28", "2021-01-05")]
    assert_frame_equal(part, overlap.reset_index(drop=True), check_exact=True)
    assert list(cache_folder.rglob("crudecast-*"))
    for _ in ("resumed", "wholly cached"):
        assert_frame_equal(run(*market(), no_cache=False), reference(), check_exact=True)


@pytest.mark.slow
def test_one_seed_gives_one_result(cache_folder, monkeypatch):
    assert_repeatable(run, reference, cache_folder, monkeypatch)
    assert (run(*market(), seed=1)["sparse-logistic"] != reference()["sparse-logistic"]).any()


def test_units_change_nothing():
    target, lead = market()
    target[PRICES] *= 2.0**-14
    assert_frame_equal(run(target, lead * 8), reference(), check_exact=True)


@pytest.mark.parametrize("trouble", ["through_zero", "constant", "spiked", "gapped", "huge"])
def test_awkward_prices_give_probabilities(trouble):
    target, lead = market()
    chances = run(getattr(guarantees, trouble)(target["close"]), lead, suspect="keep")[NAMES]
    assert len(chances) == len(reference())
    assert chances.stack().between(0, 1).all()


@pytest.mark.parametrize("horizon", [1, 20])
@pytest.mark.parametrize("name", NAMES)
def test_the_shortest_history_works_and_a_shorter_is_refused(name, horizon):
    rows = CLASSIFIERS[name].reach(Job(horizon)).minimum
    target, options = bars(rows), QUIET | {"model": name, "horizon": horizon}
    result = crudecast.direction(target, **options)
    assert 0 <= result.to_frame()[name].item() <= 1
    assert "no record yet" in repr(result)
    with pytest.raises(crudecast.InputError, match=f"has {rows - 1} rows.*needs {rows}"):
        crudecast.direction(target[1:], **options)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_failed_fit_is_reported_and_the_base_rate_stands_in(name, monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("singular matrix")

    monkeypatch.setattr(Logistic, "fit", fail)
    result = crudecast.direction(bars(), model=name, horizon=2, **QUIET)
    assert "the fit failed (singular matrix)" in " ".join(result.notes)
    assert result.to_frame()[name].item() == result.to_frame()["base-rate"].item()
    assert "Recent record" in repr(result)


def test_plain_logistic_matches_scikit_learn_on_tomorrows_label():
    history, job = history_of(bars(400)), Job(1)
    model = CLASSIFIERS["logistic"]
    x = scale(np.column_stack(list(indicators_of(history).values()))[WARM_UP:-1])
    assert abs(x).max() < 6
    oracle = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    oracle.fit(x, np.diff(history.close)[WARM_UP:] > 0)
    chance = model.predict(model.fit(history, job), history.rows(0, 399), job)
    assert chance.values[0] == pytest.approx(oracle.predict_proba(x[-1:])[0, 1], abs=1e-5)


def test_the_base_rate_counts_an_unchanged_close_as_no_rise():
    prices = pd.Series([1.0, 2, 2, 3, 1], pd.bdate_range("2020-12-28", periods=5))
    frame = crudecast.direction(prices, model="base-rate", **QUIET).to_frame()
    assert frame["base-rate"].item() == (2 + 0.5) / (4 + 1)


def test_a_known_roll_is_never_a_rise():
    history = history_of(bars())
    roll = np.where(np.arange(len(history)) % 20 == 19, 8.0, 0)
    moved = {name: history[name] + roll.cumsum() for name in PRICES}
    rolled, model = (
        history.with_columns(moved | {"rank": np.ones(len(roll)), "roll": roll}),
        CLASSIFIERS["logistic"],
    )
    np.testing.assert_array_equal(model.labels(rolled, 1), model.labels(history, 1))
    for name in ("RSI", "ATR", "SAR"):
        np.testing.assert_allclose(*(indicators_of(h)[name] for h in (rolled, history)), atol=1e-9)


def test_a_leading_driver_is_found_and_noise_is_not():
    lead, follower = lead_and_follower(1200)
    options = QUIET | {"start": "2019-01-01"}
    led = crudecast.direction(follower, drivers={"lead": lead}, **options).scores.iloc[0]
    assert led["accuracy"] > 0.72
    assert crudecast.direction(bars(1200), **options).scores["ratio"][0] < 1.002


def test_a_useless_driver_is_reported():
    prices = walk_prices()
    result = crudecast.direction(prices, drivers={"flat": prices * 0 + 1}, **QUIET)
    assert "the driver flat is left out" in " ".join(result.notes)


@pytest.mark.parametrize(("same_day", "low", "high"), [(False, 0.35, 0.62), (True, 0.9, 1)])
def test_one_fit_on_hourly_bars_is_accurate_only_with_hindsight(same_day, low, high):
    history = history_of(bars(1000).set_axis(pd.date_range("2020-11-20", periods=1000, freq="h")))
    split = history.dates[800]
    models = {
        name: replace(CLASSIFIERS[name], refit=(split,), same_day=same_day)
        for name in ("lasso-logistic", "base-rate")
    }
    cutoffs = np.flatnonzero(history.dates >= split)
    run = Run(DirectionRequest(history, **QUIET), [history])
    (record,) = run.walk(models, 1, lambda *_: cutoffs)
    table = direction_table(record, models)
    assert split < CUTOFF
    assert table["base-rate"].nunique() == 1
    assert low < DirectionScoreboard(table).scores["accuracy"][0] <= high
