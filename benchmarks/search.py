"""The MOSMA-XGBoost search at the paper's budget, against fitting each candidate afresh.

Usage: python -m benchmarks.search

Each distinct candidate is fitted afresh once, and its time counted for every visit to it.
"""

import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import xgboost

from benchmarks.timing import print_table
from crudecast.engine.cache import results_cache
from crudecast.engine.executors import Workers
from crudecast.engine.model import Job
from crudecast.engine.record import Record
from crudecast.engine.schedule import RefitSpan
from crudecast.engine.walk import walk
from crudecast.evaluation.hindsight import with_hindsight
from crudecast.feeds.loading import load
from crudecast.forecasters.point.panel import Panel
from crudecast.forecasters.point.stacks import accuracy_and_stability
from crudecast.forecasters.registry import MODELS
from crudecast.learners.boosting import Runs, Space, search


@dataclass(frozen=True)
class Counting(Space):
    visits: Counter = field(default_factory=Counter)

    def candidate(self, point):
        found = super().candidate(point)
        self.visits[found] += 1
        return found


def panel_of(history, stack):
    """The six members' forecasts at the sample's last 250 cutoffs."""
    last = len(history) - 1
    record = Record(history, Job(3), range(last - 252, last + 1))
    walk([record], stack.members, Workers(), results_cache())
    return Panel.of(record.task(stack, RefitSpan(last, last, last), record.cutoffs[-1:]).history, 3)


def compare(name, examples):
    older, newer = examples.split(0.3)
    older, space, shared = older.mirrored(), Counting(trees=1000, depth=100), {}

    def predictions(candidate):
        shared[candidate] = runs.grown(candidate).predict(newer.x, candidate.trees)
        return shared[candidate]

    started = time.process_time()
    runs = Runs(older.x, older.y, leaf=0)
    _, front = search(predictions, lambda p: accuracy_and_stability(newer.y, p), space, 100, 100, 0)
    ours, afresh, apart = time.process_time() - started, 0.0, 0.0
    visits = space.visits - Counter(front)
    for candidate, count in visits.items():
        started = time.process_time()
        trees, depth, rate, gamma = candidate
        settings = {"max_depth": depth, "eta": rate, "gamma": gamma, "base_score": 0}
        data = xgboost.QuantileDMatrix(older.x, older.y, max_bin=128, nthread=1)
        booster = xgboost.train(settings | {"max_bin": 128, "nthread": 1}, data, trees)
        fresh = booster.inplace_predict(newer.x)
        afresh += count * (time.process_time() - started)
        apart = max(apart, np.abs(fresh - shared[candidate]).max())
    return {
        "members": name,
        "candidates": visits.total(),
        "distinct": len(visits),
        "shared, s": f"{ours:.1f}",
        "afresh, s": f"{afresh:.0f}",
        "times faster": f"{afresh / ours:.1f}",
        "largest difference": f"{apart:g}",
    }


def main():
    history, stack = load("sample")[0].tail(1236), MODELS["mxcrv"]
    foreseen, leaking = with_hindsight(history, {"mxcrv": stack}, seed=0)
    panels = {"causal": panel_of(history, stack), "hindsight": panel_of(foreseen, leaking["mxcrv"])}
    print_table([compare(name, examples) for name, examples in panels.items()])


if __name__ == "__main__":
    main()
