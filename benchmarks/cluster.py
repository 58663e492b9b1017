"""100 series through a Dask cluster on loopback, and what 100 cores would give.

Usage: python -m benchmarks.cluster
"""

import time
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
from distributed import LocalCluster

import crudecast
from benchmarks.timing import print_table
from crudecast.engine.executors import Workers
from crudecast.engine.model import Job
from crudecast.engine.record import Record
from crudecast.engine.walk import plan, walk
from crudecast.feeds.loading import load
from crudecast.forecasters.registry import beside_benchmark

SERIES, ROWS, CUTOFFS, HORIZON = 100, 1000, 250, 10
DAYS = pd.bdate_range(end="2024-06-28", periods=ROWS)


class Stopwatch(Workers):
    """Runs tasks here, one by one, and keeps each one's time."""

    def __init__(self):
        super().__init__(jobs=1)
        self.times = {}

    def submit(self, task, left):
        started = time.process_time()
        future = super().submit(task, left)
        self.times[task.model, task.history.dates[-1]] = time.process_time() - started
        return future


def tasks_of(prices):
    """One series' task times, and the time along their longest chain."""
    history, watch = load(prices)[0], Stopwatch()
    models = list(beside_benchmark("auto", None, None, None).values())
    for _ in ("warm up", "measure"):
        record = Record(history, Job(HORIZON), range(ROWS - CUTOFFS, ROWS))
        walk([record], models, watch)
    graph, ends = plan(record, models), {}
    for step in TopologicalSorter(graph).static_order():
        own = watch.times[step.model, history.dates[step.span.last]]
        ends[step] = own + max((ends[each] for each in graph[step]), default=0)
    return np.array(list(watch.times.values())), max(ends.values())


def main():
    steps = np.random.default_rng(0).normal(0, 0.02, (ROWS, SERIES))
    prices = pd.DataFrame(70 * np.exp(steps.cumsum(axis=0)), DAYS).add_prefix("series ")
    table = prices.rename_axis("ds").melt(var_name="unique_id", value_name="y", ignore_index=False)
    times, chain = tasks_of(prices.iloc[:, 0])
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        wall, own = time.perf_counter(), time.process_time()
        options = {"scheduler": cluster.scheduler_address, "no_cache": True}
        crudecast.backtest(table.reset_index(), start=DAYS[-CUTOFFS], horizon=HORIZON, **options)
        wall, own = time.perf_counter() - wall, time.process_time() - own
    figures = {
        "tasks": f"{SERIES * len(times):,}",
        "median and largest task, s": f"{np.median(times):.3f}, {times.max():.2f}",
        "all tasks, s": f"{SERIES * times.sum():.0f}",
        "longest chain, s": f"{chain:.1f}",
        "client and scheduler, s": f"{own:.0f}",
        "two workers, s": f"{wall:.0f}",
        "100 cores, estimated, s": f"{max(SERIES * times.sum() / 100 + chain, own):.0f}",
    }
    print_table([{"figure": name, "value": value} for name, value in figures.items()])


if __name__ == "__main__":
    main()
