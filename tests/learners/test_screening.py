import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import norm

from crudecast.learners.screening import any_curve, any_slope


def test_a_slope_is_found_where_the_robust_score_test_finds_it():
    """Wooldridge's form of it: the rows less the residual sum of squares of ones on the scores."""
    rng, found, expected = np.random.default_rng(0), [], []
    for slope in np.linspace(0, 0.5, 60):
        x = rng.standard_t(5, 200)
        y = slope * x + rng.normal(size=200) * (1 + np.abs(x)) / 2
        scores = (x - x.mean()) * sm.OLS(y, np.ones(200)).fit().resid
        expected.append(200 - sm.OLS(np.ones(200), scores).fit().ssr > norm.isf(0.005 / 7) ** 2)
        found.append(any_slope(x[:, None], y, tried=7))
    assert found == expected
    assert 10 < sum(found) < 50


def test_straight_relations_with_wild_noise_seldom_pass_for_curves():
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(200):
        x = rng.standard_t(4, (300, 6))
        alarms += any_curve(x, x[:, 0] + rng.standard_t(4, 300) * (0.5 + np.abs(x[:, 1])))
    assert alarms <= 6


@pytest.mark.parametrize(
    "curve",
    [
        lambda x: x[0] * x[3],
        lambda x: np.abs(x[2]),
        lambda x: np.maximum(x[1], 0) * 2,
        lambda x: np.sign(x[0]) * 2,
        lambda x: np.sin(2 * x[4]),
    ],
)
def test_a_curve_as_large_as_the_noise_is_found(curve):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(6, 500))
    assert any_curve(x.T, curve(x) + 0.7 * rng.normal(size=500))
