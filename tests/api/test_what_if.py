import pytest

from crudecast import InputError
from crudecast.api.what_if import Scenario, replay, scenarios


def test_what_is_parsed_prints_as_it_can_be_typed():
    found = scenarios(["CL = -37.5", "Gulf jet=2.6@2025-03"], "--scenario")
    assert found == (Scenario("CL", -37.5), Scenario("Gulf jet", 2.6, "2025-03"))
    assert scenarios(list(map(str, found)), "") == scenarios(found, "") == found
    days = replay(("2020-03-06", "2020-04-21"), "--replay")
    assert str(days) == "2020-03-06:2020-04-21"
    assert replay(str(days), "") == replay(days, "") == days


@pytest.mark.parametrize("text", ["wti", "=5", "wti=", "wti=high", "wti=5@", "wti=5@2025-13"])
def test_a_bad_scenario_is_refused(text):
    with pytest.raises(InputError, match="--scenario"):
        scenarios(text, "--scenario")


@pytest.mark.parametrize("text", ["2020-03-06", "2020-03-06:", "2020-03-06:2020-03-06", "a:b"])
def test_a_bad_replay_is_refused(text):
    with pytest.raises(InputError, match="--replay"):
        replay(text, "--replay")
