import numpy as np
import pytest

from crudecast.features.event_effects import shrunk_effect


def test_an_effect_is_shrunk_by_its_cases():
    ratios, flags = (
        np.r_[np.ones(50), np.full(5, 3.0), 9, np.nan],
        np.r_[[0] * 50, [1] * 5, np.nan, 1],
    )
    assert shrunk_effect(ratios, flags)[:2] == pytest.approx((3, (5 * 3 + 20) / 25))
    assert shrunk_effect(ratios, flags, prior_cases=0).shrunk == 3
    assert shrunk_effect(ratios, flags * 0).shrunk == shrunk_effect(ratios * 0, flags).shrunk == 1


def test_a_kind_without_an_effect_is_seldom_said_to_have_one():
    rng, flags = np.random.default_rng(0), (np.arange(2000) < 200).astype(float)
    effects = [shrunk_effect(abs(rng.standard_t(5, 2000)), flags) for _ in range(600)]
    assert 0.01 < np.mean([not each.low < 1 < each.high for each in effects]) < 0.06
