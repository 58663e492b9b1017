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


def test_a_setting_runs_its_own_init_again_and_keeps_the_other_settings():
    class Scaled(Member):
        def __init__(self, lags=10):
            super().__init__(learner=Kelm(width=lags), lags=lags)
            self.scale = 1 / lags

    models = registry.configured(registry.choose(Scaled()), None, {"train": 50})
    [model] = registry.configured(models, None, {"lags": 20, "c": 3}).values()
    assert (model.scale, model.learner, model.train) == (1 / 20, Kelm(c=3, width=20), 50)


def test_an_argument_that_is_not_kept_as_given_cannot_be_set():
    class Halved(Mean):
        def __init__(self, share=1.0, shift=0):
            super().__init__()
            self.share, self.shift = share / 2, shift

    for model, name, lost in ((Mean(), "window", "window"), (Halved(), "shift", "share")):
        with pytest.raises(crudecast.InputError, match=f"Write `self.{lost} = {lost}`"):
            registry.configured(registry.choose(model), None, {name: 3})


def test_instances_that_differ_only_in_a_slot_are_two_models():
    class Slotted(Mean):
        __slots__ = ("shift",)

        def __init__(self, shift):
            super().__init__()
            self.shift = shift

    models = registry.choose([Slotted(1), Slotted(2)]).values()
    assert [model.shift for model in set(models)] in ([1, 2], [2, 1])


def test_an_attribute_given_after_construction_is_kept():
    class Tagged(Member):
        pass

    members = [Tagged(learner=Kelm()), Tagged(learner=Kelm())]
    members[0].tag, members[1].tag = 1, 2
    assert [each.tag for each in registry.choose(members).values()] == [1, 2]


def test_a_file_of_models_with_bare_states_and_arrays_runs(shared):
    file = shared / "faults" / "research" / "two_settings.py"
    windows = {f"{file}:short": 2, f"{file}:long": 50}
    rows = crudecast.backtest(PRICES, model=list(windows), **SPAN, **QUIET).to_frame()
    for name, window in windows.items():
        np.testing.assert_allclose(rows[name], rolling(window)[rows["cutoff"]])
