import numpy as np
import pytest

from benchmarks.hierarchy import planted, whole_graph
from crudecast.errors import InputError
from crudecast.learners.hierarchy import HierarchySettings, choose_penalty, fit_hierarchy, tuning
from crudecast.learners.hierarchy.tuning import PENALTIES, rolling_errors


@pytest.mark.parametrize("embargo", [0, 3])
def test_rolling_errors_equal_one_refit_for_each_row(embargo):
    x, y = planted(50, 2)
    settings, points = HierarchySettings(), (x - x.mean(0)) / x.std(0)
    fit, grams = fit_hierarchy(x[:40], y[:40], 1e-4), whole_graph(x, settings)
    kernel = sum(zeta * grams[tuple(node)] for zeta, node in zip(fit.zeta, fit.nodes, strict=True))
    expected = []
    for row in range(40, 50):
        known = row - embargo
        system = np.pad(kernel[:known, :known] + 40e-4 * np.eye(known), (0, 1), constant_values=1)
        system[-1, -1] = 0
        weights = np.linalg.solve(system, np.r_[y[:known], 0])
        expected.append(y[row] - np.r_[kernel[row, :known], 1] @ weights)
    errors = rolling_errors(fit, points, y, embargo)
    np.testing.assert_allclose(errors, expected, atol=1e-3)


@pytest.fixture
def losses(monkeypatch):
    """The validation loss of each penalty tried, in order."""
    seen = []

    def recorded(*arguments):
        errors = rolling_errors(*arguments)
        seen.append(np.mean(errors**2))
        return errors

    monkeypatch.setattr(tuning, "rolling_errors", recorded)
    return seen


def test_noise_gets_a_strong_penalty_and_an_early_stop(losses):
    draws = np.random.default_rng(0).normal(size=(9, 300, 7))
    penalties, tried = [], []
    for draw in draws:
        losses.clear()
        penalties.append(choose_penalty(draw[:, 1:], draw[:, 0]).penalty)
        tried.append(len(losses))
    assert np.median(penalties) == PENALTIES[0]
    assert 0 < np.median(tried) < len(PENALTIES)


def test_finds_an_interaction_that_has_no_main_effects():
    x = np.random.default_rng(0).normal(size=(300, 15))
    x, y = x[:, :14], x[:, 3] * x[:, 9] + 0.5 * x[:, 14]
    choice = choose_penalty(x, y)
    selected = fit_hierarchy(x, y, choice.penalty, start=choice).selected(least=0.2)
    assert [node for node in selected if len(node) > 1] == [(3, 9)]


def test_caution_prefers_a_stronger_penalty_than_the_least_loss(losses):
    x, y = planted(200, 3)
    bold = choose_penalty(x, y, caution=0)
    assert bold.penalty == PENALTIES[np.argmin(losses)]
    assert choose_penalty(x, y, caution=2).penalty > bold.penalty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embargo": 15}, "leaves 1 to train on"),
        ({"embargo": 30}, "leaves 0 to train on"),
        ({"embargo": -1}, "0 or more"),
        ({"caution": -1}, "0 or more"),
    ],
)
def test_refuses_a_split_that_cannot_work(options, message):
    with pytest.raises(InputError, match=message):
        choose_penalty(*planted(20, 2), **options)
