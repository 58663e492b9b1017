"""How tasks are grouped for workers, with threads in the workers' place."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from crudecast.engine import Job, Model, Reach, Record
from crudecast.engine.executors import Workers
from crudecast.engine.walk import walk
from tests.markets import history_of, walk_prices

HISTORY = history_of(walk_prices(700))


@dataclass(frozen=True, kw_only=True)
class Chained(Model):
    """The price, plus its upstream model's forecast."""

    upstream: Model | None = None
    seconds: float = 0

    def needs(self):
        return {"up": self.upstream} if self.upstream else {}

    def reach(self, job):
        return Reach(minimum=1, prices=1, record=1)

    def fit(self, history, job):
        time.sleep(self.seconds)
        return super().fit(history, job)

    def predict(self, fit, history, job):
        return history.close[-1:] + (history["up"][-1] if self.upstream else 0)


class Watched(Workers):
    def __enter__(self):
        self._executor, self.batches = self._exits.enter_context(ThreadPoolExecutor(2)), []
        return self

    def submit(self, batch, left):
        self.batches.append([task.model for task in batch])
        return super().submit(batch, left)


def batches_of(models, first):
    record, workers = Record(HISTORY, Job(1), range(first, 700)), Watched(2)
    walk([record], models, workers)
    return record, workers.batches


def test_quick_tasks_travel_together_and_each_row_finds_its_place():
    model = Chained(refit="day", upstream=Chained(refit="day"))
    record, batches = batches_of([model], 0)
    assert np.array_equal(record.rows(model)[:, 0], 2 * HISTORY.close)
    assert sum(map(len, batches)) == 1400
    assert len(batches) < 140


def test_a_few_long_tasks_go_alone():
    _, batches = batches_of([Chained(refit="day", seconds=0.03)], 693)
    assert list(map(len, batches)) == [1] * 7


def test_the_start_of_the_longest_chain_goes_first():
    lone, first = Chained(refit="quarter"), Chained(refit="month")
    _, batches = batches_of([lone, Chained(upstream=Chained(upstream=first))], 699)
    assert batches[0] == [first]
