"""Other markets' histories, as a walk shows them to a model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.engine import Job, Model, Reach, Record
from crudecast.engine.cache import Cache
from crudecast.engine.executors import Workers
from crudecast.engine.walk import walk
from tests.markets import QUIET, history_of, walk_prices

TARGET = walk_prices(200)
# It trades at weekends too, so it has rows that the driver's column never holds.
OTHER = walk_prices(300, seed=1).set_axis(pd.date_range(end="2021-01-17", periods=300))
CUTOFFS = TARGET.index[150:]


@dataclass(frozen=True, kw_only=True)
class Neighbour(Model):
    """Reports the other market's newest price, and the sum of its last seven."""

    __module__ = "crudecast.engine"  # Only the package's own models are cached.

    def reach(self, job):
        return Reach(minimum=20, prices=40, markets=True)

    def fit(self, history, job):
        assert history.markets["other"].known[-1] <= history.dates[-1]
        return super().fit(history, job)

    def predict(self, fit, history, job):
        close = history.markets["other"].close
        return np.array([close[-1], close[-7:].sum()])


def seen(other, cache=None, **options):
    history = history_of(TARGET, drivers={"other": other}, **options)
    record, model = Record(history, Job(2), range(150, 200)), Neighbour(refit="month")
    walk([record], [model], Workers(1), cache)
    return record.rows(model)


@pytest.mark.parametrize("lag", [0, 3])
def test_another_market_is_cut_at_the_same_moment(lag):
    expected = np.c_[OTHER, OTHER.rolling(7).sum()][OTHER.index.get_indexer(CUTOFFS) - lag]
    np.testing.assert_allclose(seen(OTHER, lags={"other": lag}), expected)


def test_a_revision_changes_later_rows_alone_and_is_never_served_from_the_cache(
    tmp_path, monkeypatch
):
    cache, saturday = Cache(tmp_path), pd.Timestamp("2020-12-12")
    before, revised = seen(OTHER, cache), OTHER.mask(OTHER.index == saturday, OTHER + 1)
    after = seen(revised, cache)
    np.testing.assert_array_equal(after, seen(revised))
    moved = CUTOFFS[(after != before).any(axis=1)]
    assert moved.equals(pd.bdate_range("2020-12-14", "2020-12-18"))
    monkeypatch.setattr(Neighbour, "predict", lambda *_: pytest.fail("not cached"))
    np.testing.assert_array_equal(seen(OTHER, cache), before)


@pytest.mark.parametrize("asked", [False, True])
def test_markets_are_shown_only_to_a_model_that_asks(asked):
    class Counting(Model):
        def reach(self, job):
            return Reach(minimum=20, prices=40, markets=asked)

        def predict(self, fit, history, job):
            return np.full(job.horizon, len(history.markets))

    options = QUIET | {"drivers": {"other": OTHER}, "horizon": 1}
    assert crudecast.forecast(TARGET, model=Counting(), **options).frame["counting"].item() == asked
