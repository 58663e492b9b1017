"""The first paper's members, blends and stacks learn what is there to be learnt."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import crudecast
from crudecast import signal
from crudecast.engine.model import Job, Model, Reach
from crudecast.forecasters.point import decompositions, panel
from crudecast.forecasters.point.decompositions import Ceemdan, Vmd
from crudecast.forecasters.point.panel import Panel
from crudecast.forecasters.point.stacks import Blend, Stack
from tests.markets import QUIET, history_of, tiny, walk_prices


def u2(prices, model, **options):
    options = QUIET | {"start": prices.index[-60], "horizon": 2} | options
    scores = crudecast.backtest(prices, model=model, **options).scoreboard.scores
    return scores[scores["model"] == scores["model"].iloc[0]]["u2"].to_numpy()


@pytest.mark.parametrize("model", ["kelm", "gru", "vmd-kelm", "ceemdan-kelm", "mxrv"])
def test_a_cycle_is_forecast_far_better_than_by_no_change(model):
    days = pd.bdate_range(end="2021-12-01", periods=700)
    noise = np.random.default_rng(0).normal(0, 0.05, 700)
    prices = pd.Series(60 + 3 * np.sin(np.arange(700) / 2) + noise, days)
    stronger = {"epochs": 60, "units": 4, "train": 150, "trees": 40, "iterations": 4}
    settings = {name: stronger.get(name, value) for name, value in tiny(model).items()}
    settings |= {"c": 20} if "kelm" in model else {}
    assert (u2(prices, model, settings=settings) < 0.6).all()


@pytest.mark.parametrize("decomposition", [Vmd(modes=4, alpha=300.0), Ceemdan(trials=4)])
def test_an_edge_adds_up_to_the_last_prices(decomposition):
    history = history_of(walk_prices())
    assert decomposition.edge(history, 10).sum(axis=0) == pytest.approx(history.close[-11:])


def test_rime_gets_near_the_least_entropy_of_a_grid():
    history = history_of(walk_prices(256))

    def least(modes, alpha):
        return min(map(signal.sample_entropy, signal.vmd(history.close, modes, alpha)[:-1]))

    grid = [least(k, alpha) for k in range(3, 13) for alpha in np.linspace(100, 3000, 8)]
    tuning = Vmd().tune(history, seed=0)
    assert least(**tuning.settings) == tuning.convergence[-1] <= np.quantile(grid, 0.05)


def members_history(noises, rows=400):
    """A history whose members know the outcome but for noise of the given sizes."""
    history, rng = history_of(walk_prices(rows)), np.random.default_rng(1)
    truth = history.close[:, None] + np.nan_to_num(history.outcomes(2))
    forecasts = (truth + rng.normal(0, noise, truth.shape) for noise in noises)
    return history.with_columns(dict(zip(panel.columns(noises), forecasts, strict=True)))


def test_the_blends_best_error_is_the_linear_programmes():
    history = members_history([0.5, 0.8, 2.0], rows=150)
    fit = Blend(members=(None,) * 3).fit(history, Job(2))
    examples = Panel.of(history, 2)
    n, eye = len(examples.y), np.eye(len(examples.y))
    optimum = linprog(
        np.r_[np.zeros(3), np.full(2 * n, 1 / n)],
        A_eq=np.block([[examples.x, eye, -eye], [np.ones(3), np.zeros(2 * n)]]),
        b_eq=np.r_[examples.y, 1],
    )
    assert np.min(fit.front, axis=0)[0] == pytest.approx(optimum.fun, rel=2e-3)
    assert fit.weights.sum() == pytest.approx(1)
    assert (np.diff(fit.weights) < 0).all()


def test_validation_starts_only_after_every_training_outcome():
    older, newer = Panel.of(members_history([1.0]), 2).split(0.3)
    assert (older.cutoff + older.step).max() <= newer.cutoff.min()


@dataclass(frozen=True, kw_only=True)
class Noise(Model):
    """The last price plus a great deal of noise."""

    def reach(self, job):
        return Reach(minimum=2, prices=2)

    def predict(self, state, history, job):
        return history.close[-1] + np.random.default_rng(int(history.close[-1] * 1e6)).normal(
            0, 5, job.horizon
        )


def test_a_stack_of_useless_members_stays_near_no_change():
    assert (u2(walk_prices(900), Stack(members=(Noise(),))) < 1.03).all()


def test_mxcrv_needs_no_more_than_900_rows():
    assert crudecast.models("mxcrv").to_frame()["rows"].item() <= 900


def test_members_on_one_vmd_decompose_each_window_once(monkeypatch):
    prices, seen = walk_prices(seed=41), []

    def watched(x, *settings, vmd=signal.vmd):
        seen.append((x.tobytes(), *settings))
        return vmd(x, *settings)

    def count(models):
        seen.clear()
        decompositions._remembered.cache_clear()
        options = QUIET | {"start": prices.index[-30], "horizon": 2, "no_cache": True}
        crudecast.backtest(prices, model=models, settings=tiny(*models), **options)
        return len(seen)

    monkeypatch.setattr(signal, "vmd", watched)
    assert count(["vmd-kelm", "vmd-gru"]) == count(["vmd-kelm"]) > 30


def test_a_remembered_edge_is_that_of_the_same_prices_and_settings():
    for seed, modes, lags in (0, 3, 5), (1, 3, 5), (1, 4, 5), (1, 4, 6), (0, 3, 5):
        history, vmd = history_of(walk_prices(seed=seed)), Vmd(modes=modes, alpha=300.0, padding=0)
        expected = signal.vmd(history.close[-256:], modes, 300.0)[:, -lags - 1 :]
        assert np.array_equal(vmd.edge(history, lags), expected)
