"""The six guarantees, each over every registered model and every interval method."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crudecast
from crudecast.engine import executors
from crudecast.engine.model import Model, Reach
from crudecast.forecasters import registry
from tests.markets import QUIET, bars, lead_and_follower, tiny

MODELS = tuple(registry.MODELS)
# Every model with its own bands, then the other interval methods on one cheap model.
GROUPS = [(MODELS, None), *((("kelm",), name) for name in ("mxq", "kde", "bootstrap"))]
each_group = pytest.mark.parametrize(
    ("models", "interval"), GROUPS, ids=[g[1] or "all" for g in GROUPS]
)
START, CUTOFF = "2020-12-21", pd.Timestamp("2020-12-31")
PRICES = ["open", "high", "low", "close"]


def market():
    """Bars whose close follows a driver, so that models have something to learn from it."""
    lead, follower = lead_and_follower()
    target = bars()
    target[PRICES] = target[PRICES].add(follower - target["close"], axis=0)
    return target, lead


def backtest(models, interval, target, lead, **options):
    options = QUIET | {"start": START, "no_cache": True, "horizon": 2} | options
    settings = tiny(*models, interval=interval)
    result = crudecast.backtest(
        target,
        model=models,
        interval=interval,
        settings=settings,
        drivers={"lead": lead},
        **options,
    )
    return result.to_frame()


@cache
def reference(models, interval):
    return backtest(models, interval, *market())


def columns_of(frame, model):
    return [
        name for name in frame if name == model or name.startswith((f"{model}-lo", f"{model}-hi"))
    ]


def with_another_future(*series):
    changed = [each.copy() for each in series]
    for each in changed:
        later = each.index > CUTOFF
        each[later] = each[later].mul(np.linspace(1.5, 0.5, later.sum()), axis=0)
    return changed


def assert_no_look_ahead(before, after):
    early = before["cutoff"] <= CUTOFF
    assert_frame_equal(
        before[early].drop(columns="y"), after[early].drop(columns="y"), check_exact=True
    )


@each_group
def test_changing_the_future_changes_nothing_earlier(models, interval):
    before = reference(models, interval)
    after = backtest(models, interval, *with_another_future(*market()))
    assert_no_look_ahead(before, after)
    later = before["cutoff"] > CUTOFF
    assert all((before[model] != after[model])[later].any() for model in models)


def test_a_leaking_model_fails_that_check():
    @dataclass(frozen=True, kw_only=True)
    class Peek(Model):
        prices: tuple

        def reach(self, job):
            return Reach(minimum=1, prices=1000)

        def predict(self, state, history, job):
            return np.full(job.horizon, self.prices[min(len(history), len(self.prices) - 1)])

    def run(target):
        peek = Peek(prices=tuple(target["close"]))
        return crudecast.backtest(target, model=peek, start=START, **QUIET).to_frame()

    target, _ = market()
    with pytest.raises(AssertionError):
        assert_no_look_ahead(run(target), run(*with_another_future(target)))


@pytest.mark.parametrize(
    ("model", "group"),
    [(m, g) for g in GROUPS for m in g[0]],
    ids=lambda v: v if isinstance(v, str) else v[1] or "own",
)
def test_a_backtest_is_the_live_forecast(model, group):
    # One cutoff is a refit point and one is the day before, with the oldest fit.
    cutoff = CUTOFF + pd.Timedelta(days=MODELS.index(model) % 2)
    target, lead = (each[:cutoff] for each in market())
    live = crudecast.forecast(
        target,
        model=model,
        interval=group[1],
        horizon=2,
        drivers={"lead": lead},
        settings=tiny(model, interval=group[1]),
        no_cache=True,
        **QUIET,
    ).to_frame()
    past = reference(*group).query("cutoff == @cutoff").reset_index(drop=True)
    columns = ["cutoff", *columns_of(live, model)]
    assert_frame_equal(live[columns], past[columns], check_exact=True)


@each_group
def test_one_seed_gives_one_result(models, interval, cache_folder, monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)  # Even this little goes to the workers.
    cached = {"no_cache": False}
    part = backtest(
        models, interval, *market(), start="2020-12-28", end="2021-01-05", jobs=2, **cached
    )
    expected = reference(models, interval)
    overlap = expected[expected["cutoff"].between("2020-12-28", "2021-01-05")]
    assert_frame_equal(part, overlap.reset_index(drop=True), check_exact=True)
    assert list(cache_folder.rglob("crudecast-*"))
    for _ in ("resumed", "wholly cached"):
        assert_frame_equal(
            backtest(models, interval, *market(), **cached), expected, check_exact=True
        )


@each_group
def test_scaling_the_prices_scales_the_forecasts(models, interval):
    target, lead = market()
    target[PRICES] *= 2.0**-14
    scaled = backtest(models, interval, target, lead).iloc[:, 3:] * 2.0**14
    assert_frame_equal(scaled, reference(models, interval).iloc[:, 3:], check_exact=True)


def assert_coherent(frame, models):
    for model in models:
        ordered = frame[[f"{model}{end}" for end in ("-lo-95", "-lo-80", "", "-hi-80", "-hi-95")]]
        assert np.isfinite(ordered).all(axis=None), model
        assert (np.diff(ordered, axis=1) >= 0).all(), model


@each_group
def test_bands_are_finite_and_nested(models, interval):
    frame = reference(models, interval)
    assert_coherent(frame, models)
    assert all((frame[f"{model}-lo-95"] < frame[f"{model}-hi-95"]).all() for model in models)


def through_zero(close):
    return close - close[CUTOFF]


def constant(close):
    return close * 0 + 50


def spiked(close):
    return close.where(close.index != CUTOFF, 1e6)


def gapped(close):
    return close.set_axis(
        close.index.where(close.index > "2020-03-02", close.index - pd.Timedelta(weeks=150))
    )


def huge(close):
    return close * 1e12


@each_group
@pytest.mark.parametrize("trouble", [through_zero, constant, spiked, gapped, huge])
def test_awkward_prices_give_sane_forecasts(models, interval, trouble):
    target, lead = market()
    close = trouble(target["close"])
    frame = backtest(models, interval, close, lead, suspect="keep")
    assert len(frame) == len(reference(models, interval))
    assert_coherent(frame, models)
    reach = np.ptp(close) + 1e-6
    assert [m for m in models if (frame[m] - frame["no-change"]).abs().max() > reach] == []


@pytest.mark.parametrize("model", MODELS)
def test_the_shortest_history_works_and_a_shorter_is_refused(model):
    settings = tiny(model)
    rows = int(crudecast.models(model, settings=settings).to_frame()["rows"].iloc[0])
    target = bars(rows)
    frame = crudecast.forecast(target, model=model, settings=settings, **QUIET).to_frame()
    assert_coherent(frame, [model])
    with pytest.raises(crudecast.InputError, match=f"has {rows - 1} rows.*needs {rows}"):
        crudecast.forecast(target[1:], model=model, settings=settings, **QUIET)


@pytest.mark.parametrize("model", [name for name in MODELS if name != "no-change"])
def test_a_failed_fit_and_a_dropped_row_are_reported(model, monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("singular matrix")

    chosen = registry.MODELS[model]
    monkeypatch.setattr(type(chosen), "fit", fail)
    close = bars()["close"]
    close.iloc[5] = np.nan
    result = crudecast.backtest(
        close, model=model, settings=tiny(model), start="2021-01-14", horizon=2, **QUIET
    )
    notes = " ".join(result.notes)
    assert "the fit failed (singular matrix)" in notes
    assert "the benchmark stands in" in notes
    assert "Dropped 1 row" in notes
    frame = result.to_frame()
    assert (frame[model] == frame["no-change"]).all()
