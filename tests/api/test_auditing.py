import re

import numpy as np
import pytest

import crudecast
from crudecast.engine.task import Task
from crudecast.evaluation.audit import functions
from crudecast.extend import Member, Model, Reach, Splitter
from crudecast.feeds import loading
from tests.api.honest import HONEST
from tests.api.leaky import LEAKY, PRICES
from tests.markets import QUIET, lead_and_follower, walk_prices

LONGER = walk_prices()
SMOOTH = LONGER.rolling(5, center=True, min_periods=1).mean()


def audited(name, function):
    drivers = {"other": walk_prices(150, 1)} if "driver" in name else None
    return crudecast.audit(PRICES, function=function, drivers=drivers)


@pytest.mark.parametrize("name", LEAKY)
def test_a_leak_fails(name):
    result = audited(name, LEAKY[name])
    assert result.exit_status == 1
    reason = "cannot be ruled out" if "looked up" in name else r"looks ahead.* on 20\d\d-"
    assert re.search(reason, result.answer()), result.answer()


@pytest.mark.parametrize("seconds", [0, pytest.param(30, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", HONEST)
def test_honest_code_passes(name, seconds, monkeypatch):
    monkeypatch.setattr(functions, "_SECONDS_WHERE_LEAKS_HIDE", seconds)
    monkeypatch.setattr(functions, "_SECONDS_ELSEWHERE", seconds)
    result = audited(name, HONEST[name])
    assert result.exit_status == 0, result.answer()


@pytest.mark.parametrize("name", ["ewm", "Fourier rounding", "constant", "calendar"])
def test_honest_code_passes_on_a_spread_that_crosses_zero(name):
    assert crudecast.audit(PRICES - PRICES.median(), function=HONEST[name], cutoffs=30).passed


def test_an_audit_leaves_nothing_in_the_functions_memory():
    assert not any(audited("", LEAKY["scale remembered"]).passed for _ in range(2))


def test_a_failure_names_the_date_and_what_moved():
    answer = audited("", LEAKY["one day mended"]).answer()
    between = PRICES[["2020-10-13", "2020-10-15"]].mean()
    assert f"after 2020-10-14 was changed, 'close' on 2020-10-14 went from {between:.5g}" in answer
    assert "its own date" in audited("", LEAKY["forecast from its own date"]).answer()
    assert "was cut" in audited("", LEAKY["share of the rows gone"]).answer()
    assert "planted blank" in audited("", LEAKY["blanks interpolated"]).answer()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ewm", "Passed as a feature:"),
        ("yesterday as the forecast", "Passed as a forecast:"),
        ("forecast beside its outcome", "Each value of 'y' uses only prices up to its own date"),
        ("forecasts after the last price", "dated after the last price"),
    ],
)
def test_a_pass_says_what_was_shown(name, words):
    assert words in crudecast.audit(PRICES, function=HONEST[name], cutoffs=3).answer()


@pytest.mark.parametrize(
    "name",
    [
        "warm-up filled backwards",
        "holidays filled backwards",
        "outliers interpolated",
        "last block smoothed",
    ],
)
def test_a_slow_function_is_still_tested_where_leaks_hide(name, monkeypatch):
    monkeypatch.setattr(functions, "_SECONDS_WHERE_LEAKS_HIDE", 0)
    monkeypatch.setattr(functions, "_SECONDS_ELSEWHERE", 0)
    result = audited(name, LEAKY[name])
    assert not result.passed
    assert len(result.to_frame()) == 12


def test_so_many_cutoffs_are_tested_within_the_dates():
    span = {"start": "2020-09-01", "end": "2020-10-01"}
    frame = crudecast.audit(PRICES, function=LEAKY["one day mended"], cutoffs=7, **span).to_frame()
    assert (len(frame), frame["moved"].sum()) == (7, 0)
    assert frame["cutoff"].between(*span.values()).all()


@pytest.mark.slow
def test_the_faults_as_found_fail(shared):
    folder = shared / "faults" / "research"
    names = re.findall(r"^def (\w+)", (folder / "leaks.py").read_text(), re.M)
    subjects = [{"function": f"{folder}/leaks.py:{name}"} for name in names]
    subjects.append({"model": f"{folder}/module_level.py:model"})
    assert [
        crudecast.audit(folder / "rw_daily.csv", **each, **QUIET).passed for each in subjects
    ] == [False] * 7


NOTEBOOK = """
from functools import cache
import numpy as np
import pandas as pd

np.random.seed(0)
whole = pd.read_csv("prices.csv")["close"]
MEAN, SPAN, state = float(whole.mean()), 0.5, {}

def scaled(prices): return prices / MEAN
def reverting(prices, horizon): return np.full(horizon, (prices.iloc[-1] + MEAN) / 2)
def apart(prices): return prices.ewm(SPAN).mean() + np.random.normal(size=len(prices))
def last(prices, horizon): return np.full(horizon, prices.iloc[-1])
def reading(prices): return prices / pd.read_csv("prices.csv")["close"].max()

@cache
def top(): return state["prices"].max()
def cached(prices):
    state["prices"] = prices
    return prices / top()
"""


@pytest.mark.parametrize(
    ("kind", "name", "words"),
    [
        ("function", "scaled", "reads prices.csv by itself"),
        ("function", "reading", "reads prices.csv by itself"),
        ("function", "cached", "looks ahead"),
        ("function", "apart", "Passed"),
        ("model", "reverting", "reads prices.csv by itself"),
        ("model", "last", "Passed"),
    ],
)
def test_a_notebook_fails_only_for_what_it_takes_from_the_file(
    kind, name, words, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    PRICES.rename_axis("date").to_csv("prices.csv")
    (tmp_path / "notebook.py").write_text(NOTEBOOK)
    result = crudecast.audit("prices.csv", cutoffs=2, **{kind: f"notebook:{name}"}, **QUIET)
    assert words in result.answer()


def looked_up(p, horizon):
    return np.full(horizon, SMOOTH[p.index[-1]])


def nudged(p, horizon):
    return np.full(horizon, p.iloc[-1] + 0.01 * SMOOTH.diff().shift(-1).fillna(0)[p.index[-1]])


class Peeking(Model):
    """Reads on past the end of its view."""

    def reach(self, job):
        return Reach(60, 100)

    def predict(self, fit, history, job):
        start = LONGER.index.get_loc(history.dates[0])
        return np.full(
            job.horizon, history.close.base.ravel()[start : start + len(history) + 1][-1]
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": looked_up}, "same values when every price is changed"),
        ({"settings": {"members": [looked_up, "linear"]}}, "same values"),
        ({"model": lambda p, horizon: [60.0] * horizon}, "same values"),
        ({"model": nudged}, "has prices of its own"),
        ({"model": Peeking()}, r"looks ahead.*its forecast for step 1 on 202\d-"),
        ({"model": "linear", "drivers": {"trend": SMOOTH.round(2)}}, "through the driver trend"),
        ({"model": "linear", "drivers": {"next": LONGER.shift(-1).dropna()}}, "the driver next"),
        (
            {
                "model": "linear",
                "drivers": {"next": LONGER.shift(-1).dropna()},
                "lags": {"next": 4},
            },
            "Passed",
        ),
        (
            {"model": lambda p, horizon: np.exp(np.log(p).tail(5).mean()) * np.ones(horizon)},
            "Passed",
        ),
    ],
)
def test_a_model_must_work_from_what_it_is_given(options, words):
    answer = crudecast.audit(LONGER, cutoffs=2, **options, **QUIET).answer()
    assert re.search(words, answer), answer


def test_a_driver_that_truly_leads_passes():
    lead, follower = lead_and_follower()
    assert crudecast.audit(follower, model="linear", drivers={"lead": lead}, **QUIET).passed


@pytest.mark.parametrize("part", ["fit", "predict"])
def test_a_walk_that_showed_later_rows_would_fail_though_cached(part, monkeypatch):
    def run(task):
        if part == "fit":
            task.fit = task.fit or task.model.fit(task.history, task.job)
        return usual_run(task)

    def forecast(task, fit, cutoff):
        return usual_forecast(
            task, fit, cutoff + (part == "predict" and task.model.name == "linear")
        )

    usual_run, usual_forecast = Task.run, Task.forecast
    monkeypatch.setattr(Task, "run", run)
    monkeypatch.setattr(Task, "forecast", forecast)
    for _ in range(2):
        assert not crudecast.audit(LONGER, model="linear", cutoffs=1, **QUIET).passed


@pytest.mark.parametrize("subject", [{"model": "no-change"}, {"function": np.log}])
def test_a_loader_that_used_later_rows_would_fail(subject, monkeypatch):
    def completed(quotes):
        return usual(quotes.with_columns({"close": quotes.close / quotes.close.mean()}))

    usual = loading._completed
    monkeypatch.setattr(loading, "_completed", completed)
    result = crudecast.audit(LONGER, start="2020-11-02", cutoffs=2, **subject, **QUIET)
    assert "was cut" in result.answer()


def test_randomness_is_not_called_look_ahead():
    rng = np.random.default_rng(0)
    for subject in (
        {"function": lambda p: p + rng.normal()},
        {"model": lambda p, horizon: p.iloc[-1] + rng.normal(size=horizon)},
    ):
        result = crudecast.audit(PRICES, **subject, **QUIET)
        assert (result.passed, result.repeatable) == (False, False)
        assert "different results on the same data" in result.answer()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p: [1, 2, 3], "shaped"),
        (lambda p: None, "gave nothing for"),
        (lambda p: p * np.nan, "only NaN"),
        (lambda p: p.tail(1), "nothing to compare"),
        (lambda p: 1 / 0, "ZeroDivisionError.*test_auditing.py"),
        (lambda p: p * {PRICES.sum(): 1}[p.sum()], "fails whenever the prices are changed"),
        ("no_such_module:f", "no Python module"),
        (Member(learner=None, decomposition=Splitter(function=abs)), "Audit a model with"),
    ],
)
def test_a_function_that_cannot_be_audited_never_passes(function, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.audit(PRICES, function=function)


def test_a_model_passes_and_its_hindsight_twin_fails():
    options = {
        "model": "vmd-kelm",
        "settings": {"window": 32, "c": 20},
        "start": "2020-10-01",
        **QUIET,
    }
    assert crudecast.audit(LONGER, **options).passed
    leaking = crudecast.audit(LONGER, hindsight=True, cutoffs=2, **options)
    assert leaking.to_frame()["moved"].all()
    assert (leaking.gain["hindsight"] < 0.7 * leaking.gain["no-change"]).all()
    assert (leaking.gain["causal"] > 0.95 * leaking.gain["no-change"]).all()
    assert "Hindsight" in leaking.label
    assert "looks ahead" in leaking.answer()


def test_hindsight_needs_a_decomposition():
    with pytest.raises(crudecast.InputError, match="has none"):
        crudecast.audit(LONGER, model="grnn", hindsight=True, **QUIET)
