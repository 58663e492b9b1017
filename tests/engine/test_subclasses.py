from dataclasses import InitVar, dataclass

import numpy as np
import pytest

import crudecast
from crudecast.extend import Kelm, Member, Model, Reach, Vmd
from crudecast.forecasters import registry
from crudecast.forecasters.point.decompositions import Tuning
from tests.markets import QUIET, walk_prices

PRICES = walk_prices(200)
SPAN = {"start": "2021-01-04", "horizon": 1, "level": 80}


class Mean(Model):
    def __init__(self, window=5, **options):
        super().__init__(**options)
        self.weights = np.full(window, 1 / window)

    def reach(self, job):
        return Reach(60, 100)

    def predict(self, state, history, job):
        return np.full(job.horizon, history.close[-len(self.weights) :] @ self.weights)


class Gap(Mean):
    def needs(self):
        return {"short": Mean(2), "long": Mean(50)}

    def reach(self, job):
        return Reach(61, 100, record=1)

    def predict(self, state, history, job):
        return history.columns["short"][-1] - history.columns["long"][-1]


def rolling(window):
    return PRICES.rolling(window).mean()


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_models_own_arguments_last_through_settings_bands_and_workers(jobs):
    options = SPAN | QUIET | {"jobs": jobs, "settings": {"refit": "month"}}
    rows = crudecast.backtest(PRICES, model=[Mean(2), Mean(50), Gap()], **options).to_frame()
    expected = {"mean": rolling(2), "mean-2": rolling(50), "gap": rolling(2) - rolling(50)}
    for name, values in expected.items():
        np.testing.assert_allclose(rows[name], values[rows["cutoff"]])


def test_members_are_merged_only_where_their_arguments_are_equal():
    settings = {"members": [Mean(2), Mean(50)], "add": [Mean(2)]}
    auto = registry.configured(registry.choose("auto"), None, settings)["auto"]
    assert [len(member.weights) for member in auto.members] == [2, 50]


def test_learners_and_decompositions_keep_theirs():
    class Damped(Kelm):
        def __init__(self, factor=1):
            super().__init__()
            self.factor = factor

    @dataclass(frozen=True, kw_only=True)
    class Cut(Vmd):
        percent: InitVar[float] = 0

        def __post_init__(self, percent):
            object.__setattr__(self, "share", percent / 100)

    pairs = [(2, 10), (3, 10), (2, 20)]
    members = [Member(learner=Damped(a), decomposition=Cut(percent=b)) for a, b in pairs]
    models = list(registry.configured(registry.choose(members), None, {"c": 3}).values())
    assert len(set(models)) == 3
    assert (models[1].learner.factor, models[1].learner.c) == (3, 3)
    tuned = models[2].decomposition.tuned(Tuning({"modes": 4}))
    assert (tuned.share, tuned.modes) == (0.2, 4)


def test_a_setting_that_its_own_init_builds_on_cannot_be_set_afterwards():
    class Scaled(Member):
        def __init__(self, lags=10):
            super().__init__(learner=Kelm(), lags=lags)
            self.scale = 1 / lags

    with pytest.raises(crudecast.InputError, match="write the class as a frozen dataclass"):
        registry.configured(registry.choose(Scaled()), None, {"lags": 20})


def test_a_file_of_models_with_bare_states_and_arrays_runs(shared):
    file = shared / "faults" / "research" / "two_settings.py"
    windows = {f"{file}:short": 2, f"{file}:long": 50}
    rows = crudecast.backtest(PRICES, model=list(windows), **SPAN, **QUIET).to_frame()
    for name, window in windows.items():
        np.testing.assert_allclose(rows[name], rolling(window)[rows["cutoff"]])
