import numpy as np
import pytest
from scipy import stats

from crudecast.book import exposure
from crudecast.engine import Quantiles
from tests.forecasters.scenarios.test_bootstrap import WALK, draw, drawn_from
from tests.futures import known_bands


def last_losses(bands, position):
    return np.ravel(exposure.losses(Quantiles(bands.values[-1:]), WALK.close[-1:], position))


@pytest.mark.parametrize("law", [stats.norm(), stats.t(4), stats.expon(loc=-np.log(2))])
@pytest.mark.parametrize("position", [300, -300])
def test_losses_match_their_closed_forms(law, position):
    at_risk, found = last_losses(known_bands(WALK, law.ppf, 4), position)
    tail = {"ub": law.ppf(0.025)} if position > 0 else {"lb": law.ppf(0.975)}
    assert at_risk == pytest.approx(-2 * position * law.ppf(0.01 if position > 0 else 0.99))
    shortfall = -2 * position * law.expect(conditional=True, **tail)
    assert found == pytest.approx(shortfall, rel=0.01)


def test_losses_past_the_bands_carry_on_from_them():
    bands = known_bands(WALK, stats.norm.ppf, 21)
    drawn = [drawn_from(WALK, bands, steps).quantiles() for steps in (22, 60)]
    found = [last_losses(each, 1)[0] for each in (bands, *drawn)]
    ratios = found / (2.326 * np.sqrt([21, 22, 60]))
    assert ratios[0] == pytest.approx(1, abs=0.001)
    # From there the width goes toward the long view's, a fifth over a Gaussian walk's, and closes
    # about a thirtieth of that gap a step.
    assert ratios[1] == pytest.approx(1 + 0.2 / 30, abs=0.015)
    assert 1 < ratios[2] < 1.2


@pytest.mark.parametrize("steps", [10, 40])
@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_odds_match_the_reflection_principle(steps, side, sign):
    close, distance = WALK.close[-1], np.sqrt(steps)
    found = exposure.odds(close, draw(WALK, steps), close + sign * distance, side)
    assert found.ending == pytest.approx(stats.norm.sf(1), abs=0.01)
    # Broadie, Glasserman and Kou (1997): watching only closes moves the barrier out by 0.5826.
    touching = 2 * stats.norm.sf((distance + 0.5826) / np.sqrt(steps))
    assert found.touching == pytest.approx(touching, abs=0.015)


def test_a_price_already_passed_has_been_touched():
    assert exposure.odds(10.0, np.array([[8.0, 7.0]]), 9.0, "above") == (0, 1)


def test_a_cutoffs_losses_are_the_same_alone_as_among_others():
    ending, close = known_bands(WALK, stats.t(4).ppf, 20).values, WALK.close[-20:]
    together = np.transpose(exposure.losses(Quantiles(ending), close, 7))
    alone = [np.ravel(exposure.losses(Quantiles(ending[[n]]), close[[n]], 7)) for n in range(20)]
    np.testing.assert_array_equal(together, alone)
