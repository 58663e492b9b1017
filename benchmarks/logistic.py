"""Lasso-logistic solvers: stochastic against batch convergence, and speed against saga."""

import warnings
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, print_table
from crudecast.learners import proximal
from crudecast.learners.logistic import LogisticSettings, choose_strength, fit_logistic

# How near the optimal objective a solver must come.
NEAR = 1e-6


def correlated(rows, inputs, seed=0):
    """Draw standardised inputs that share three factors, and labels that depend on five inputs."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, inputs))
    x += random.normal(size=(rows, 3)) @ random.normal(0, 3**-0.5, size=(3, inputs))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    return x, random.random(rows) < expit(0.3 + x[:, :5] @ [1, -1, 0.5, -0.5, 0.25])


def lasso_problem(x, y, strength):
    """State the lasso problem on inputs that are already standardised."""
    z = np.column_stack([x, np.ones(len(x))])
    return proximal.Problem(z, 2.0 * y - 1, LogisticSettings().at(strength))


def batch(problem, start, epochs):
    """Take full-batch proximal gradient steps of length 1 / L, where L bounds the curvature."""
    curvature = np.linalg.eigvalsh(problem.z.T @ problem.z)[-1] / (4 * len(problem.z))
    coefficients = start
    for _ in range(epochs):
        gradient = problem.gradient(problem.evaluate(coefficients)[1])
        coefficients = proximal._proximal_step(coefficients, gradient, curvature, problem.penalty)
    return coefficients


def convergence(strength=0.01):
    x, y = correlated(2000, 25)
    problem, optimum = lasso_problem(x, y, strength), fit_logistic(x, y, strength).objective
    start = np.zeros(26)
    methods = {"stochastic": partial(proximal.stochastic, seed=0), "batch": batch}
    for epoch in (1, 2, 5, 10, 20, 50, 100):
        reached = {name: method(problem, start, epoch) for name, method in methods.items()}
        yield {"epoch": epoch} | {
            f"{name}: objective over the optimum": problem.evaluate(point)[0] - optimum
            for name, point in reached.items()
        }


def against_saga(strength=1e-3):
    x, y = correlated(100_000, 200)
    problem, optimum = lasso_problem(x, y, strength), fit_logistic(x, y, strength).objective

    # saga is stopped at the fewest epochs that suffice, so it pays nothing to know it is done.
    saga = LogisticRegression(
        C=1 / (len(y) * strength), l1_ratio=1, solver="saga", tol=0, max_iter=4, random_state=0
    )
    excess = np.inf
    while excess > NEAR:
        saga.max_iter += 1 + saga.max_iter // 10
        rival = best_time(partial(saga.fit, x, y), 1)
        excess = problem.evaluate(np.r_[saga.coef_[0], saga.intercept_])[0] - optimum

    def row(name, seconds, excess):
        return {
            "solver (100,000 by 200)": name,
            "seconds": seconds,
            "times faster": rival / seconds,
            "objective over the optimum": excess,
        }

    yield row(f"saga, {saga.max_iter} epochs", rival, excess)
    for name, epochs in [("proximal Newton", 0), ("2 epochs, then Newton", 2)]:
        settings = LogisticSettings(epochs=epochs, tolerance=1e-5)
        fit = partial(fit_logistic, x, y, strength, settings)
        yield row(name, best_time(fit, 2), fit().objective - optimum)


def tuning():
    x, y = correlated(2000, 25)

    def tune_and_fit(settings):
        return fit_logistic(x, y, choose_strength(x, y, settings), settings)

    for penalty in ("ridge", "lasso", "elastic-net", "mcp"):
        seconds = best_time(partial(tune_and_fit, LogisticSettings(penalty)), 3)
        yield {"penalty (2,000 by 25)": penalty, "tune and fit, s": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for table in (convergence, against_saga, tuning):
            print_table(list(table()))
            print()
