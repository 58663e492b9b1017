from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.logistic import batch, correlated, lasso_problem
from crudecast.errors import InputError
from crudecast.learners import logistic, proximal
from crudecast.learners.logistic import (
    PENALTIES,
    LogisticSettings,
    choose_strength,
    fit_logistic,
    logistic_path,
    random_projection,
)

X, Y = correlated(400, 12)


@pytest.mark.parametrize("epochs", [0, 50])
@pytest.mark.parametrize(
    ("penalty", "ratio"), [("none", 0), ("ridge", 0), ("lasso", 1), ("elastic-net", 0.5)]
)
def test_matches_scikit_learn(penalty, ratio, epochs):
    strength = 0.02 * (penalty != "none")
    c = 1 / (len(Y) * strength) if strength else 1e15
    rival = LogisticRegression(C=c, l1_ratio=ratio, solver="saga", tol=1e-10, max_iter=5000)
    weights = rival.fit(X, Y).coef_[0]
    charge = strength * (ratio * abs(weights).sum() + (1 - ratio) * weights @ weights / 2)
    loss = -rival.predict_log_proba(X)[np.arange(len(Y)), Y.astype(int)].mean()

    fit = fit_logistic(3 * X + 7, Y, 0.02, LogisticSettings(penalty, epochs=epochs))
    assert fit.converged
    assert fit.objective == pytest.approx(loss + charge, abs=1e-10)
    np.testing.assert_allclose(fit.weights, weights, atol=1e-6)
    np.testing.assert_array_equal(fit.weights == 0, weights == 0)
    np.testing.assert_allclose(fit.probability(3 * X + 7), rival.predict_proba(X)[:, 1], atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("penalty", ["lasso", "mcp"])
def test_matches_skglm(penalty):
    from skglm import GeneralizedLinearEstimator, datafits, penalties, solvers

    rival = GeneralizedLinearEstimator(
        datafits.Logistic(),
        penalties.L1(0.03) if penalty == "lasso" else penalties.MCPenalty(0.03, 8.0),
        solvers.AndersonCD(fit_intercept=True, tol=1e-10),
    ).fit(X, Y)
    theirs = np.r_[rival.coef_.ravel(), rival.intercept_]
    loss = np.logaddexp(0, (1 - 2 * Y) * (X @ theirs[:-1] + theirs[-1])).mean()

    # MCP has several local minima, so our solver starts near the one that skglm found.
    problem = replace(lasso_problem(X, Y, 0), penalty=LogisticSettings(penalty).at(0.03))
    ours, objective, _ = proximal.newton(problem, 0.9 * theirs * (penalty == "mcp"), 1e-9)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    assert objective == pytest.approx(loss + rival.penalty.value(theirs[:-1]), abs=1e-9)


@given(st.integers(0, 999), st.floats(0.002, 0.1), st.sampled_from([0, 50]))
def test_mcp_is_stationary(seed, strength, epochs):
    x, y = correlated(200, 12, seed)
    fit = fit_logistic(x, y, strength, LogisticSettings("mcp", epochs=epochs))
    residuals = expit(x @ fit.weights + fit.intercept) - y
    slopes, used = residuals @ x / len(y), fit.weights != 0
    charged = np.sign(fit.weights) * np.maximum(strength - abs(fit.weights) / 8, 0)
    assert residuals.mean() == pytest.approx(0, abs=1e-7)
    np.testing.assert_allclose(slopes[used], -charged[used], atol=1e-7)
    assert (abs(slopes[~used]) <= strength + 1e-7).all()


def test_both_gradient_methods_approach_the_optimum_unaided():
    problem, optimum = lasso_problem(X, Y, 0.02), fit_logistic(X, Y, 0.02).objective
    by_row, whole = (
        np.array([problem.evaluate(method(problem, np.zeros(13), n))[0] - optimum for n in epochs])
        for method, epochs in (
            (partial(proximal.stochastic, seed=0), (1, 2, 300)),
            (batch, range(1, 301)),
        )
    )
    assert by_row[1] < whole[1]
    assert by_row[-1] < 1e-4
    assert whole[-1] < 1e-9
    assert (np.diff(whole) < 1e-15).all()


def test_newton_recovers_from_a_wild_start_and_says_when_it_has_not():
    problem, wild = lasso_problem(X, Y, 0.02), np.full(13, 30.0)
    _, objective, converged = proximal.newton(problem, wild, 1e-8)
    assert converged
    assert objective == pytest.approx(fit_logistic(X, Y, 0.02).objective, abs=1e-12)
    assert not proximal.newton(problem, wild, 1e-8, steps=2)[2]


def test_a_warm_path_equals_cold_fits_and_starts_at_the_base_rate():
    strengths = [np.inf, 1.0, 0.05, 0.001]
    path = list(logistic_path(X, Y, strengths))
    for strength, fit in zip(strengths, path, strict=True):
        np.testing.assert_allclose(fit.weights, fit_logistic(X, Y, strength).weights, atol=1e-6)
    np.testing.assert_allclose([fit.probability(X) for fit in path[:2]], Y.mean())


def test_a_projected_fit_is_a_fit_on_the_mixtures_and_the_other_inputs():
    settings = LogisticSettings(projected=9, components=4, seed=3)
    mixed = np.hstack([X[:, :9] @ random_projection(9, 4, seed=3), X[:, 9:]])
    units = np.arange(1, 13)
    np.testing.assert_allclose(
        fit_logistic(X * units, Y, 0.01, settings).probability(X * units),
        fit_logistic(mixed, Y, 0.01).probability(mixed),
    )


def test_the_projection_keeps_lengths_on_average():
    assert (random_projection(2000, 10, seed=0) ** 2).sum(axis=1).mean() == pytest.approx(1, 0.03)


@pytest.mark.parametrize("projected", [0, 3])
@pytest.mark.parametrize("penalty", PENALTIES)
def test_constant_duplicated_and_separating_inputs_give_a_finite_fit(penalty, projected):
    x = np.column_stack([np.full(400, 0.1), X[:, 0], X[:, 0], X[:, 1]])
    fit = fit_logistic(x, X[:, 1] > 0, 0.01, LogisticSettings(penalty, projected=projected))
    assert fit.weights[0] == 0
    assert np.mean((fit.probability(x) > 0.5) == (X[:, 1] > 0)) > 0.97


def test_labels_that_all_agree_give_a_flagged_smoothed_base_rate():
    fit = fit_logistic(X[:9], np.ones(9), 0.01)
    assert not fit.converged
    np.testing.assert_allclose(fit.probability(X), 0.95)
    assert choose_strength(X, np.ones(400)) == choose_strength(0 * X, Y) == np.inf


def test_units_and_layout_change_nothing():
    settings = LogisticSettings(epochs=50, projected=5)
    expected = fit_logistic(X, Y, 0.01, settings).probability(X)
    awkward = np.asfortranarray(X * 2.0**-600)
    awkward.flags.writeable = False
    fit = fit_logistic(awkward, Y, 0.01, settings)
    np.testing.assert_array_equal(fit.probability(X * 2.0**-600), expected)
    for kernel in (proximal._epoch, proximal._descend, proximal._proximal_step):
        assert len(kernel.signatures) == 1


@pytest.mark.parametrize("penalty", list(PENALTIES)[1:])
def test_noise_nearly_always_gives_the_intercept_alone(penalty):
    draws = np.random.default_rng(0).normal(size=(30, 400, 9))
    settings = LogisticSettings(penalty)
    chosen = [choose_strength(draw[:, 1:], draw[:, 0] > 0, settings) for draw in draws]
    assert np.isinf(chosen).sum() >= 28


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_signal_is_kept_at_little_loss(penalty):
    x, y = correlated(6000, 12)
    settings = LogisticSettings(penalty)
    fit = fit_logistic(x[:1000], y[:1000], choose_strength(x[:1000], y[:1000], settings), settings)
    truth = expit(0.3 + x[:, :5] @ [1, -1, 0.5, -0.5, 0.25])
    assert np.mean((fit.probability(x) - truth) ** 2) < 0.1 * truth.var()


def test_each_fold_trains_only_on_rows_before_its_embargo(monkeypatch):
    seen = []

    def spy(x, y, strengths, settings):
        seen.append(x)
        return logistic_path(x, y, strengths, settings)

    monkeypatch.setattr(logistic, "logistic_path", spy)
    choose_strength(X, Y, folds=3, embargo=4)
    assert [x.tolist() for x in seen] == [X[:rows].tolist() for rows in (96, 196, 296)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_logistic(X, 2 * Y - 1, 1), "A label is -1"),
        (lambda: fit_logistic(X, Y, np.nan), "strength is nan"),
        (lambda: fit_logistic(X * np.nan, Y, 1), "Row 0 has a missing"),
        (lambda: fit_logistic(X, Y, 1).probability(X[0]), "rows of 12 finite"),
        (lambda: choose_strength(X[:20], Y[:20]), "leaves 4 to train on"),
        (lambda: LogisticSettings("laso"), "Did you mean 'lasso'"),
    ],
)
def test_refuses_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
