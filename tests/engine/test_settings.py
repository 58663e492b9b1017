import pytest

import crudecast
from crudecast.engine.settings import settings_of
from crudecast.forecasters import registry


def values(name, preset=None, **settings):
    model = registry.configured(registry.choose(name), preset, settings)[name]
    return {key: value for key, (value, _) in settings_of(model).items()}


def test_a_short_name_reaches_every_part_and_a_full_name_only_one():
    found = values("mxcrv", units="5", **{"gru.units": 7})
    assert (found["lstm.units"], found["gru.units"]) == (5, 7)


def test_the_paper_preset_is_table_3_and_settings_override_it():
    found = values("mxcrv", "paper", **{"gru.epochs": 7})
    table_3 = {
        "lstm.units": 100,
        "lstm.rate": 0.01,
        "lstm.epochs": 100,
        "kelm.c": 2,
        "kelm.width": 4,
        "ceemdan.noise": 0.2,
        "ceemdan.trials": 100,
        "ceemdan.sifts": 10,
        "vmd.rime_agents": 10,
        "vmd.rime_iterations": 20,
        "mosma.agents": 100,
        "mosma.iterations": 100,
        "boosting.trees": 1000,
        "boosting.depth": 100,
    }
    assert found | table_3 | {"gru.epochs": 7} == found


def test_every_preset_setting_belongs_to_some_model():
    known = set(settings_of(tuple(registry.MODELS.values())))
    known |= {name.partition(".")[2] for name in known}
    assert set(registry.PRESETS["paper"]) <= known


def test_members_can_be_added_or_replaced():
    def members(**settings):
        auto = registry.configured(registry.choose("auto"), None, settings)["auto"]
        return [member.name for member in auto.members]

    usual = ["linear", "vmd-kelm", "dmkl", "pass-through"]
    assert members(add="mxcrv,arima") == [*usual, "mxcrv", "arima"]
    assert members(members="grnn") == ["grnn"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"unit": 3}, "Did you mean 'units'"),
        ({"trees": 3}, "Unknown setting 'trees'"),
        ({"add": "kelm"}, "Unknown setting 'add'"),
        ({"units": "0"}, "lstm.units=0 is out of range: give a whole number from 1 to 1024"),
        ({"units": "2.5"}, "whole number"),
        ({"rate": "nan"}, "out of range"),
        ({"refit": "montly"}, "Did you mean 'month'"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(crudecast.InputError, match=message):
        values("lstm", **settings)
