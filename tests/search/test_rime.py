import numpy as np
import pytest

from crudecast.errors import InputError
from crudecast.search.rime import rime

SQUARE = np.array([[-5, -5], [5, 5]])


def bowl(point):
    return (point[0] - 1) ** 2 + (point[1] + 2) ** 2


@pytest.mark.parametrize("angle", ["paper", "code"])
def test_finds_the_bottom_of_a_bowl(angle):
    found = rime(bowl, *SQUARE, agents=30, iterations=100, angle=angle)
    np.testing.assert_allclose(found.best, [1, -2], atol=0.01)


def test_beats_random_search_on_the_same_budget():
    ours = [rime(bowl, *SQUARE, seed=seed).trace[-1] for seed in range(30)]
    blind = bowl(np.random.default_rng(0).uniform(-5, 5, (2, 30, 210))).min(axis=1)
    assert np.median(ours) < np.median(blind) / 10


def test_reports_the_best_of_the_points_that_it_tried():
    tried = []
    found = rime(lambda point: tried.append(point) or bowl(point), *np.array([[2, -5], [5, 5]]))
    assert len(tried) == 210
    assert (np.array(tried) >= [2, -5]).all()
    assert (np.array(tried) <= 5).all()
    running = np.minimum.accumulate([bowl(point) for point in tried])
    np.testing.assert_array_equal(found.trace, running[19::10])
    assert bowl(found.best) == running[-1]


def test_the_seed_and_the_angle_fix_the_search():
    def trace(**options):
        return rime(bowl, *SQUARE, **options).trace.tolist()

    assert trace(seed=1) == trace(seed=1) != trace(seed=2)
    assert trace(angle="code") != trace(angle="paper")


def test_zero_costs_and_fixed_dimensions_work():
    found = rime(lambda point: 0.0, *np.array([[3, 0], [3, 1]]))
    assert (found.trace[-1], found.best[0]) == (0, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost": lambda point: -1.0}, "not negative"),
        ({"cost": lambda point: np.nan}, "finite costs"),
    ],
)
def test_refuses_what_it_cannot_search(change, message):
    with pytest.raises(InputError, match=message):
        rime(**{"cost": bowl, "lower": np.zeros(2), "upper": np.ones(2)} | change)
