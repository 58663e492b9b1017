"""A walk's past spans come from one entry, and only while the series still begins the same."""

from dataclasses import dataclass

import numpy as np
import pytest

from crudecast.engine import Fit, Job, Model, Reach, Record
from crudecast.engine.cache import Cache
from crudecast.engine.executors import Workers
from crudecast.engine.task import Task
from crudecast.engine.walk import walk
from tests.markets import history_of, walk_prices

PRICES, DRIVER = walk_prices(400), walk_prices(400, seed=1)


@dataclass(frozen=True, kw_only=True)
class Sums(Model):
    """Adds up all that it is shown, and notes each fit whose price is above its mean."""

    __module__ = "crudecast.engine"  # Only the package's own models are cached.

    upstream: Model | None = None

    def needs(self):
        return {"up": self.upstream} if self.upstream else {}

    def reach(self, job):
        return Reach(minimum=10, prices=50, record=40, markets=True)

    def fit(self, history, job):
        return Fit(notes=["it is high"] if history.close[-1] > history.close.mean() else [])

    def predict(self, fit, history, job):
        own = sum(np.nansum(values) for values in history.columns.values())
        return np.array([own, history.markets["other"].close.sum()])


MODEL = Sums(refit="month", upstream=Sums(refit="week"))


def walked(cache, prices=PRICES, driver=DRIVER, cutoffs=None):
    history = history_of(prices, drivers={"other": driver})
    record = Record(history, Job(2), cutoffs or range(len(history) - 150, len(history)))
    walk([record], [MODEL], Workers(1), cache)
    return record.rows(MODEL).tolist(), record.notes


@pytest.fixture
def cache(tmp_path):
    walked(filled := Cache(tmp_path), PRICES[:-1])
    return filled


@pytest.mark.parametrize("prices", [PRICES[:-1], PRICES], ids=["today", "tomorrow"])
def test_only_the_newest_spans_are_looked_up(cache, monkeypatch, prices):
    expected, asked, recall = walked(None, prices), [], Task.recall
    monkeypatch.setattr(Task, "recall", lambda *a, **k: asked.append(1) or recall(*a, **k))
    assert walked(cache, prices) == expected
    assert len(asked) == 2
    assert "it is high" in expected[1][0]


@pytest.mark.parametrize("row", [215, 300, 385, 398])
@pytest.mark.parametrize("which", ["prices", "driver"])
def test_a_revision_anywhere_is_never_served_stale(cache, which, row):
    revised = {"prices": PRICES, "driver": DRIVER}[which].copy()
    revised.iloc[row] += 1
    assert walked(cache, **{which: revised}) == walked(None, **{which: revised}) != walked(None)


@pytest.mark.parametrize(
    "cutoffs", [range(20, 400), range(300, 330), range(100, 400, 7), [30, 260, 399]]
)
def test_other_cutoffs_give_what_they_would_with_no_cache(cache, cutoffs):
    for _ in ("with the old entry", "with the new"):
        assert walked(cache, cutoffs=cutoffs) == walked(None, cutoffs=cutoffs)
    assert walked(cache) == walked(None)


def test_what_followed_a_failure_is_not_kept(tmp_path, monkeypatch):
    def failing(model, history, job):
        return 1 / (model.refit == "month") and Fit()

    with monkeypatch.context() as patch:
        patch.setattr(Sums, "fit", failing)
        failed = walked(Cache(tmp_path))
    assert walked(Cache(tmp_path)) == walked(None) != failed
