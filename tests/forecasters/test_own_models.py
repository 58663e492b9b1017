"""What docs/extending.md promises, on a file of models as a researcher would write it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import crudecast
from crudecast.engine import executors
from crudecast.extend import Fit, Member, Model, Quantiles, Reach, Splitter, setting
from tests.markets import QUIET, lead_and_follower

LEAD, PRICES = lead_and_follower(400)
SPAN = {"start": "2020-11-02", "horizon": 2, "level": 80, "progress": False}
FILE = """
from dataclasses import dataclass
import numpy as np
from sklearn.linear_model import Ridge
from crudecast.extend import Member, Model, Quantiles, Reach, State

class Mean(Model):
    def __init__(self, rows=5, **options):
        super().__init__(**options)
        self.rows, self.weights = rows, np.full(rows, 1 / rows)
    def reach(self, job): return Reach(100, 200)
    def fit(self, history, job):
        state = State()
        state.weights = self.weights
        return state
    def predict(self, state, history, job):
        return np.full(job.horizon, history.close[-self.rows:] @ state.weights)

short, long = Mean(2), Mean(50)

@dataclass(frozen=True, kw_only=True)
class Declared(Model):
    rows: int = 5
    def reach(self, job): return Reach(100, 200)
    def predict(self, state, history, job): return [history.close[-self.rows:].mean()] * job.horizon

class Callable:
    def __init__(self, rows=5): self.rows = rows
    def __call__(self, prices, horizon): return [prices.tail(self.rows).mean()] * horizon

def mean(prices, horizon, rows=5): return [prices.tail(rows).mean()] * horizon
def lagged(prices, horizon, window=1): return [prices.iloc[-1 - window]] * horizon
def spread(prices, horizon, drivers) -> Quantiles:
    row = drivers["lead"].iloc[-1] + np.array([-1, 0, 2])
    return Quantiles.of([0.1, 0.5, 0.9], [row] * horizon)

def trend(prices, span=5): return np.convolve(prices, np.ones(span) / span, "same")
hybrid = Member(learner=Ridge(), decomposition=trend, drivers=True, train=100)
"""


@pytest.fixture(params=[1, pytest.param(2, marks=pytest.mark.slow)], ids="{} workers".format)
def backtest(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)
    (tmp_path / "mine.py").write_text(FILE)
    return lambda **options: crudecast.backtest(PRICES, jobs=request.param, **SPAN, **options)


def assert_at_cutoffs(rows, name, expected):
    np.testing.assert_allclose(rows[name], expected[rows["cutoff"]])


def test_two_instances_are_two_models_in_a_run_and_in_the_cache(backtest):
    for names in (["short"], ["long"], ["short", "long"]):
        rows = backtest(model=[f"mine:{name}" for name in names]).to_frame()
        for name in names:
            mean = PRICES.rolling({"short": 2, "long": 50}[name]).mean()
            assert_at_cutoffs(rows, f"mine:{name}", mean)


def test_set_reaches_the_arguments_of_classes_and_functions(backtest):
    settings = {"rows": "7", "declared.rows": "3", "window": "2"}
    windows = {"mine:short": 7, "mine:Declared": 3, "mine:Callable": 7}
    rows = backtest(model=[*windows, "mine:mean"], settings={"rows": "7"}).to_frame()
    for name in (*windows, "mine:mean"):
        assert_at_cutoffs(rows, name, PRICES.rolling(7).mean())
    result = backtest(model=["mine:Declared", "mine:lagged"], settings=settings)
    assert_at_cutoffs(result.to_frame(), "mine:Declared", PRICES.rolling(3).mean())
    assert_at_cutoffs(result.to_frame(), "mine:lagged", PRICES.shift(2))
    assert "lagged.window=2" in result.provenance["Settings"]


def test_a_function_reads_drivers_and_gives_its_own_quantiles(backtest):
    result = backtest(model="mine:spread", drivers={"lead": LEAD})
    for column, offset in (("", 0), ("-lo-80", -1), ("-hi-80", 2)):
        assert_at_cutoffs(result.to_frame(), f"mine:spread{column}", LEAD + offset)
    assert not any("not used" in note for note in result.notes)


def test_a_member_learns_from_drivers_and_its_regressor_can_be_set(backtest):
    def one_step(**settings):
        settings |= {"splitter.window": "32", "span": "3"}
        result = backtest(model="mine:hybrid", drivers={"lead": LEAD}, settings=settings)
        rows = result.to_frame().groupby("cutoff").first()
        errors = rows[["mine:hybrid", "no-change"]].sub(rows["y"], axis=0).pow(2).mean() ** 0.5
        return errors.iloc[0] / errors.iloc[1], " ".join(result.notes)

    (used, notes), (unused, other_notes) = one_step(), one_step(drivers="false")
    assert used < 0.8 < 0.95 < unused
    assert "not used" not in notes
    assert "The driver lead is not used" in other_notes
    assert one_step(**{"ridge.alpha": "1e9"})[0] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("model", ["kelm", "gru"])
def test_a_built_in_member_with_drivers_does_not_look_ahead(model):
    settings = {"drivers": True, "train": 60} | ({"epochs": 2} if model == "gru" else {})
    options = {"model": model, "settings": settings, "start": "2020-12-01", "cutoffs": 2}
    result = crudecast.audit(PRICES, drivers={"lead": LEAD}, **options, **QUIET)
    assert result.passed
    assert not any("not used" in note for note in result.notes)


def test_setting_a_regressor_leaves_the_users_own_alone():
    ridge = Ridge(alpha=3)
    found = crudecast.models(ridge, settings={"alpha": "0.5", "fit_intercept": "false"})
    assert (
        "ridge.alpha=0.5 ridge.copy_X=True ridge.fit_intercept=False"
        in found.to_frame()["settings"].item()
    )
    assert ridge.alpha == 3


def by_turns(prices):
    """As empirical modes do, it finds more components in some windows than in others."""
    level = np.full(len(prices), prices.mean())
    count = 1 + int(prices[-1] > prices[0])
    return [*[(prices - level) / count] * count, level]


def test_a_varying_number_of_components_is_refused_until_it_is_fixed():
    options = {"model": Splitter(function=by_turns, window=32), "jobs": 1, **SPAN}
    with pytest.raises(
        crudecast.InputError, match=r"into 3 components and another into 4.*parts=3"
    ):
        crudecast.backtest(PRICES, **options)
    rows = crudecast.backtest(PRICES, settings={"parts": 3}, **options).to_frame()
    assert 0 < (rows["by_turns-kelm"] / rows["no-change"] - 1).abs().max() < 0.03


def test_the_level_stays_in_the_remainder_however_many_components_there_are():
    splitter = Splitter(function=by_turns, parts=2)
    for prices in (np.linspace(50, 60, 40), np.linspace(60, 50, 40)):
        np.testing.assert_allclose(splitter.split(prices)[-1], 55)


def model_with(**members):
    usual = {
        "reach": lambda self, job: Reach(60, 100),
        "predict": lambda self, fit, history, job: np.full(job.horizon, history.close[-1]),
    }
    kept = {name: each for name, each in (usual | members).items() if each is not None}
    return type("Mine", (Model,), {"__module__": __name__, **kept})


class Flat:
    def fit(self, x, y, seed):
        return {}

    def predict(self, fitted, x):
        return np.zeros(2)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            model_with(predict=lambda *_: np.ones(5)),
            "5 values for a horizon of 2. Return one price",
        ),
        (model_with(predict=lambda *_: np.ones((2, 3))), r"shaped \(2, 3\)"),
        (model_with(predict=lambda *_: None), "gave a NoneType, not prices"),
        (model_with(predict=lambda *_: np.ones((2, 3)), gives=Quantiles), "Return Quantiles.of"),
        (
            model_with(predict=lambda s, f, history, j: history.drivers["gas"]),
            "Mine.predict failed with KeyError",
        ),
        (model_with(fit=lambda *_: {"slope": 1}), "Mine.fit returned a dict. Return a Fit"),
        (model_with(reach=lambda *_: 100), "Return a Reach"),
        (model_with(reach=None), "Mine has no reach"),
        (model_with(rows=setting(5, "rows")), "is no dataclass"),
        (lambda p, horizon: p.tail(3), "3 values for a horizon of 2"),
        (lambda p, horizon: Quantiles.of([0.1, 0.9], [[1, 2]] * 2), "-> Quantiles"),
        (Member(learner=Flat(), refit="monthly"), "Did you mean 'month'"),
        (Member(learner=Flat()), r"Return \(components, 1, horizon\)"),
        (Ridge(alpha=-1), "The fit of ridge failed"),
        (Splitter(function=lambda p: p[1:], window=32), "one column for each price"),
        (Splitter(function=lambda p: [p, p[1:]], window=32), r"splitter\(prices\) failed"),
    ],
)
def test_a_broken_rule_is_named(model, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.backtest(PRICES, model=model, jobs=1, **SPAN)


def test_a_failure_of_arithmetic_is_still_stood_in_for():
    model = model_with(fit=lambda *_: Fit(notes=[1 / 0]))
    notes = crudecast.backtest(PRICES, model=model, jobs=1, **SPAN).notes
    assert any("the benchmark stands in" in note for note in notes)


def test_a_value_of_the_wrong_kind_is_refused():
    def mean(prices, horizon, rows=5):
        return pd.Series([prices.tail(rows).mean()] * horizon)

    with pytest.raises(crudecast.InputError, match=r"mean.rows=many .* give a number"):
        crudecast.forecast(PRICES, model=mean, settings={"rows": "many"}, **QUIET)
