"""A batch arrives as it left, in fewer bytes, and with no row that none of its tasks holds."""

import pickle

import numpy as np
import pytest

from crudecast.engine import Job
from crudecast.engine.shipping import received, shipped
from crudecast.engine.task import Task
from crudecast.forecasters.point.naive import NoChange
from crudecast.market.history import Markets
from tests.markets import history_of, walk_prices

WHOLE = history_of(walk_prices(3000))


def task(history):
    return Task(NoChange(), Job(2), history, 0, [0])


def assert_same(one, other):
    assert one.same_as(other)
    assert [v.shape for v in one.columns.values()] == [v.shape for v in other.columns.values()]
    assert one.dates.dtype == other.dates.dtype
    assert not any(values.flags.writeable for values in other.columns.values())


@pytest.mark.parametrize("seed", range(20))
def test_any_slices_arrive_whole(seed):
    rng, batch = np.random.default_rng(seed), []
    for start, stop in np.sort(rng.integers(0, 40, (6, 2))).tolist():
        rows = rng.normal(size=(stop - start, *rng.integers(1, 3, rng.integers(1, 3))))
        rows[rng.random(rows.shape) < 0.3] = rows[: rng.integers(30)] = np.nan
        history = WHOLE.rows(start, stop).with_columns({"centre": rows, "odd": rows[::-1, 0]})
        object.__setattr__(history, "markets", Markets(other=WHOLE.rows(stop, stop + 5)))
        batch.append(task(history))
    for sent, came in zip(batch, received(shipped(batch)), strict=True):
        assert_same(sent.history, came.history)
        assert_same(sent.history.markets["other"], came.history.markets["other"])


def test_rows_that_tasks_share_are_sent_once():
    batch = [task(WHOLE.rows(0, stop)) for stop in range(2000, 3000, 100)]
    assert len(shipped(batch)) < len(pickle.dumps(batch)) / 7


def test_no_row_between_or_after_the_tasks_is_sent():
    sent = shipped([task(WHOLE.rows(0, 100)), task(WHOLE.rows(200, 300))])
    held = [row for row in range(400) if WHOLE.close[row].tobytes() in sent]
    assert held == [*range(100), *range(200, 300)]
