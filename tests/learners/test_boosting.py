import numpy as np
import pytest
import xgboost

from crudecast.learners.boosting import Booster, Candidate, Runs, Space, search

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
Y = X[:, 0] * X[:, 1] + RNG.normal(0, 0.3, 300)


def test_shared_and_regrown_runs_equal_fresh_fits():
    runs = Runs(X, Y, leaf=0)
    for trees in (5, 20, 3):
        fresh = xgboost.XGBRegressor(
            n_estimators=trees,
            max_depth=3,
            learning_rate=0.2,
            gamma=0.1,
            base_score=0,
            max_bin=128,
            n_jobs=1,
        ).fit(X, Y)
        shared = runs.grown(Candidate(trees, 3, 0.2, 0.1)).predict(X, trees)
        assert np.array_equal(shared, fresh.predict(X))


def test_trees_survive_storage():
    booster = Runs(X, Y, 0.1, [0.1, 0.9]).grown(Candidate(30, 2, 0.3, 0.01))
    bounds = Booster.from_bytes(booster.to_bytes()).predict(X)
    assert np.array_equal(bounds, booster.predict(X))
    assert (Y[:, None] <= bounds).mean(axis=0) == pytest.approx([0.1, 0.9], abs=0.04)


def test_a_few_slow_trees_already_hold_the_tails():
    tails = [0.025, 0.1, 0.9, 0.975]
    bounds = Runs(X, Y, 0.1, tails).grown(Candidate(5, 2, 0.01, 0.01)).predict(X)
    assert (Y[:, None] <= bounds).mean(axis=0) == pytest.approx(tails, abs=0.01)


def test_the_space_spans_the_papers_bounds():
    space = Space(trees=1000, depth=100)
    assert space.candidate(np.zeros(4)) == pytest.approx((1, 1, 0.01, 0.01))
    assert space.candidate(np.ones(4)) == pytest.approx((1000, 100, 0.5, 1.5))


def test_a_search_finds_the_interaction_and_scores_each_candidate_once():
    runs, asked = Runs(X[:200], Y[:200], leaf=0), []

    def predictions(candidate):
        asked.append(candidate)
        return runs.grown(candidate).predict(X[200:], candidate.trees)

    def costs(predicted):
        errors = np.abs(Y[200:] - predicted)
        return errors.mean(), errors.std()

    front, candidates = search(predictions, costs, Space(60, 4), 12, 8, seed=0)
    assert len(asked) == len(set(asked)) < 12 * 9
    assert candidates[front.compromise()].depth > 1
    assert front.costs[:, 0].min() < 0.8 * np.abs(Y[200:]).mean()
