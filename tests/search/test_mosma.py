import numpy as np
import pytest
from pymoo.indicators.igd import IGD
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.problems import get_problem
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from crudecast.errors import InputError
from crudecast.search.mosma import Front, mosma
from crudecast.search.pareto import crowding, front_ranks


def two_wells(points):
    return np.column_stack([(points**2).sum(axis=1), ((points - 0.5) ** 2).sum(axis=1)])


@pytest.mark.parametrize(
    ("name", "shift", "limit"),
    [("zdt1", 0, 0.01), ("zdt2", 0, 0.01), ("zdt3", 0, 0.01), ("zdt1", 0.35, 0.03)],
)
def test_reaches_the_known_front(name, shift, limit):
    problem = get_problem(name)

    def costs(points):
        return problem.evaluate(np.column_stack([points[:, 0], abs(points[:, 1:] - shift)]))

    fronts = [
        mosma(costs, problem.n_var, agents=100, iterations=100, seed=seed) for seed in range(5)
    ]
    assert np.median([IGD(problem.pareto_front())(front.costs) for front in fronts]) < limit


@pytest.mark.parametrize("objectives", [2, 3])
def test_ranks_match_pymoo_even_with_ties(objectives):
    costs = np.random.default_rng(0).integers(8, size=(60, objectives)).astype(float)
    _, expected = NonDominatedSorting().do(costs, return_rank=True)
    np.testing.assert_array_equal(front_ranks(costs), expected)


def test_crowding_matches_pymoo_in_each_front():
    costs = np.random.default_rng(0).random((60, 3))
    ranks = front_ranks(costs)
    for rank in np.flatnonzero(np.bincount(ranks) > 1):
        expected = 3 * calc_crowding_distance(costs[ranks == rank])
        np.testing.assert_allclose(crowding(costs, ranks)[ranks == rank], expected)


def test_the_front_is_distinct_ordered_and_truly_costed():
    shapes = []
    front = mosma(lambda points: shapes.append(points.shape) or two_wells(points), 2)
    assert shapes == [(20, 2)] * 21
    np.testing.assert_array_equal(front.costs, two_wells(front.points))
    assert (np.diff(front.costs[:, 0]) > 0).all()
    assert (np.diff(front.costs[:, 1]) < 0).all()
    assert 0 <= front.points.min() <= front.points.max() <= 1


def test_the_seed_fixes_the_search():
    first, again, other = (mosma(two_wells, 1, seed=seed).points for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([[0, 900], [1, 300], [2, 290], [4, 0]], 1), ([[1, 0], [0, 1]], 1), ([[3, 3]], 0)],
)
def test_the_compromise_is_nearest_the_scaled_ideal(costs, expected):
    assert Front(np.zeros((len(costs), 1)), np.array(costs, float)).compromise() == expected


def test_refuses_unusable_costs():
    with pytest.raises(InputError, match="finite"):
        mosma(lambda points: points * np.nan, 2)
