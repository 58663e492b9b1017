"""100 series through a Dask cluster on loopback: on two real cores, and on 100 simulated ones.

A simulated core is a worker's thread that sleeps for as long as the task took here, and hands back
an outcome of the right size. The client, the scheduler and all that they send are real.

Usage: python -m benchmarks.cluster [real] [simulated]
"""

import os
import sys
import time
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import crudecast
from benchmarks.timing import print_table
from crudecast.engine.task import Task

SERIES, ROWS, CUTOFFS, HORIZON = 100, 1000, 250, 10
DAYS = pd.bdate_range(end="2024-06-28", periods=ROWS)
THREADS = {"real": 1, "simulated": 50}


def name_of(task):
    return task.model, task.history.dates[-1]


def tasks_of(prices):
    """One series' tasks, each with its processor time and its outcome."""
    found, run = {}, Task.run

    def timed(task):
        started = time.process_time()
        outcome = run(task)
        found[name_of(task)] = time.process_time() - started, outcome
        return outcome

    Task.run = timed
    for _ in ("warm up", "measure"):
        backtest(prices, jobs=1, no_cache=True)
    Task.run = run
    return found


def replay(tasks):
    """Make this worker's cores simulated ones."""

    def run(task):
        seconds, outcome = tasks[name_of(task)]
        time.sleep(seconds)
        return outcome

    Task.run = run


def backtest(prices, **options):
    crudecast.backtest(prices, start=DAYS[-CUTOFFS], horizon=HORIZON, progress=False, **options)


def through_cluster(table, tasks, kind, no_cache):
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": THREADS[kind]}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        if kind == "simulated":
            client.run(replay, tasks)
        wall, own = time.perf_counter(), time.process_time()
        with TemporaryDirectory() as os.environ["CRUDECAST_CACHE"]:
            backtest(table, scheduler=client, no_cache=no_cache)
            return time.perf_counter() - wall, time.process_time() - own


def main():
    steps = np.random.default_rng(0).normal(0, 0.02, (ROWS, SERIES))
    prices = pd.DataFrame(70 * np.exp(steps.cumsum(axis=0)), DAYS).add_prefix("series ")
    table = prices.rename_axis("ds").melt(var_name="unique_id", value_name="y", ignore_index=False)
    tasks = tasks_of(prices.iloc[:, 0])
    times = np.array([seconds for seconds, _ in tasks.values()])
    work = SERIES * times.sum()
    print(f"{SERIES * len(times):,} tasks take {work:.0f} s on one core.", end=" ")
    print(f"Their median is {np.median(times):.3f} s, and the largest {times.max():.2f} s.\n")
    rows = []
    for kind, cache in product(sys.argv[1:] or THREADS, ("none", "written")):
        wall, own = through_cluster(table.reset_index(), tasks, kind, cache == "none")
        figures = {"s": wall, "client and scheduler, s": own, "times one core": work / wall}
        rows.append({"cores": f"{2 * THREADS[kind]}, {kind}", "cache": cache} | figures)
    print_table(rows)


if __name__ == "__main__":
    main()
