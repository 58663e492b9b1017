from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.hierarchy import planted, solve_with_cvxpy, whole_graph
from crudecast.engine.packing import packed, unpacked
from crudecast.errors import InputError
from crudecast.learners.hierarchy import HierarchySettings, fit_hierarchy
from crudecast.learners.hierarchy.certificate import Certifier
from crudecast.learners.hierarchy.graph import as_nodes, sources
from crudecast.learners.hierarchy.settings import KERNELS

TIGHT = HierarchySettings(bandwidth=0.5, depth_cost=2, root_cost=1, degree=2, tolerance=1e-8)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("settings", "penalty", "inputs"),
    [(TIGHT, 1e-3, 3), (HierarchySettings(degree=2, tolerance=1e-8), 1e-5, 4)],
)
def test_matches_cvxpy_on_the_whole_graph(kernel, settings, penalty, inputs):
    x, y = planted(30, inputs)
    settings = replace(settings, kernel=kernel)
    optimum, fitted = solve_with_cvxpy(x, y, penalty, settings)
    fit = fit_hierarchy(x, y, penalty, settings)
    assert fit.certified
    assert fit.objective == pytest.approx(optimum, abs=1e-6)
    np.testing.assert_allclose(fit.predict(x), fitted, atol=1e-3)


@pytest.mark.parametrize(("penalty", "optimum"), [(1e-2, 0.19366372), (1e-3, 0.07673759)])
def test_the_fixed_case(penalty, optimum):
    x = np.sin(np.outer(np.arange(1, 25), [1, 2.3, 3.7]))
    y = x[:, 0] + x[:, 0] * x[:, 1]
    assert fit_hierarchy(x, y, penalty, TIGHT).objective * y.var() == pytest.approx(
        optimum, abs=2e-8
    )


def test_a_search_cut_short_is_flagged_and_still_brackets_the_optimum():
    x, y = planted(30, 4)
    optimum, _ = solve_with_cvxpy(x, y, 1e-3, TIGHT)
    for limit in (1, 3, 6):
        fit = fit_hierarchy(x, y, 1e-3, replace(TIGHT, max_nodes=limit))
        assert not fit.certified
        assert len(fit.nodes) == limit
        assert fit.objective - fit.gap <= optimum <= fit.objective + 1e-8


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_bounds_equal_sums_over_the_enumerated_graph(kernel):
    x, alpha = planted(150, 3)
    x, alpha = (x - x.mean(0)) / x.std(0), alpha - alpha.mean()
    settings = replace(TIGHT, kernel=kernel)
    grams = whole_graph(x, settings)
    degrees = np.array(list(grams))
    energies = np.array([alpha @ gram @ alpha for gram in grams.values()])
    below = (degrees[:, None] <= degrees).all(axis=2)
    paths = (below * 2.0 ** degrees.sum(axis=1)) @ below
    bounds = [
        (energies[row] / path[row] ** 2).sum() for row, path in zip(below, paths, strict=True)
    ]
    found = Certifier(x, range(3), settings).measure(as_nodes(degrees), alpha)
    np.testing.assert_allclose(np.array(found)[:, 1:], [energies[1:], bounds[1:]], rtol=1e-9)


def test_a_source_has_all_of_its_parents_inside():
    inside = [(), (0,), (1,), (0, 0), (0, 1)]
    assert set(sources(inside, range(3), 2)) == {(2,), (1, 1), (0, 0, 1)}


@pytest.mark.parametrize("kernel", KERNELS)
def test_recovers_an_interaction_among_14_inputs(kernel):
    x, y = planted(600, 14)
    x = np.roll(x, 5, axis=1)
    fit = fit_hierarchy(x[:300], y[:300], 1e-6, HierarchySettings(kernel))
    assert fit.certified
    assert set(fit.selected(least=0.2)) == {(5,), (6,), (5, 6)}
    assert np.std(fit.predict(x[300:]) - y[300:]) < 0.5


def test_goes_deeper_than_pairs():
    x = np.random.default_rng(0).normal(size=(200, 5))
    fit = fit_hierarchy(x, x[:, 0] * x[:, 2] * x[:, 3], 1e-7, HierarchySettings("anova", 0.1, 2))
    assert next(iter(fit.selected())) == (0, 2, 3)


@given(
    seed=st.integers(0, 999),
    rows=st.integers(1, 80),
    kernel=st.sampled_from(KERNELS),
    power=st.floats(-7, 1),
)
def test_certifies_heavy_tailed_collinear_and_binary_inputs(seed, rows, kernel, power):
    a, b, noise = np.random.default_rng(seed).standard_t(3, size=(3, rows))
    x = np.column_stack([a, a + 0.01 * b, b > 0])
    fit = fit_hierarchy(x, a * b + noise, 10**power, HierarchySettings(kernel))
    assert fit.certified
    assert fit.predict(x).mean() == pytest.approx((a * b + noise).mean(), abs=1e-3)


def test_a_warm_start_reaches_the_same_optimum():
    x, y = planted(130, 6)
    cold = fit_hierarchy(x[10:], y[10:], 1e-5)
    warm = fit_hierarchy(x[10:], y[10:], 1e-5, start=fit_hierarchy(x[:-10], y[:-10], 1e-6))
    assert warm.certified
    assert warm.objective == pytest.approx(cold.objective, abs=5e-5)
    np.testing.assert_allclose(warm.predict(x), cold.predict(x), atol=0.02)


def test_an_input_that_has_become_constant_is_ignored_even_when_it_moves_again():
    x, y = planted(80, 3)
    stuck = np.column_stack([np.diff(0.1 * np.arange(81)), x[:, 1:]])
    fit = fit_hierarchy(stuck, y, 1e-4, TIGHT, start=fit_hierarchy(x, y, 1e-4, TIGHT))
    without = fit_hierarchy(x[:, 1:], y, 1e-4, TIGHT)
    assert not fit.nodes[:, 0].any()
    np.testing.assert_allclose(fit.predict(x), without.predict(x[:, 1:]), atol=1e-3)


def test_duplicated_inputs_match_cvxpy():
    x, y = planted(30, 2)
    x = x[:, [0, 1, 0]]
    optimum, _ = solve_with_cvxpy(x, y, 1e-3, TIGHT)
    assert fit_hierarchy(x, y, 1e-3, TIGHT).objective == pytest.approx(optimum, abs=1e-6)


def test_with_nothing_to_learn_it_predicts_the_mean():
    x, y = planted(20, 2)
    for fit in (fit_hierarchy(x, np.full(20, y.mean()), 1e-3), fit_hierarchy(0 * x, y, 1e-3)):
        assert fit.certified
        assert fit.selected() == {}
        np.testing.assert_allclose(fit.predict(x), y.mean())


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_scaling_by_a_power_of_two_scales_predictions_exactly(unit):
    x, y = planted(60, 3)
    scaled = fit_hierarchy(x * unit, y * unit, 1e-4).predict(x * unit)
    np.testing.assert_array_equal(scaled, fit_hierarchy(x, y, 1e-4).predict(x) * unit)


def test_a_fit_survives_a_file(tmp_path):
    x, y = planted(60, 3)
    fit = fit_hierarchy(x, y, 1e-4, replace(TIGHT, kernel="polynomial"))
    arrays = {}
    layout = packed(fit, arrays)
    np.savez(tmp_path / "fit.npz", **arrays)
    with np.load(tmp_path / "fit.npz", allow_pickle=False) as saved:
        loaded = unpacked(layout, saved)
    assert loaded.certified is True
    np.testing.assert_array_equal(loaded.predict(x), fit.predict(x))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: fit_hierarchy(x, y, 1e-14), "at least 1e-10"),
        (lambda x, y: fit_hierarchy(x, y[1:], 1), "one row of inputs for each"),
        (lambda x, y: fit_hierarchy(x, np.r_[y[:-1], np.nan], 1), "Row 19 has a missing"),
        (lambda x, y: fit_hierarchy(x, y, 1).predict(x[:, :1]), "rows of 2 finite"),
        (lambda x, y: fit_hierarchy(x, y, 1).predict(x * np.nan), "rows of 2 finite"),
        (lambda x, y: fit_hierarchy(x[:, :1], y, 1, start=fit_hierarchy(x, y, 1)), "same inputs"),
        (lambda x, y: HierarchySettings("gauss"), "Did you mean 'gaussian'"),
        (lambda x, y: HierarchySettings(bandwidth=np.nan), "bandwidth is nan"),
        (lambda x, y: HierarchySettings(degree=1.5), "whole number"),
    ],
)
def test_refuses_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(*planted(20, 2))
