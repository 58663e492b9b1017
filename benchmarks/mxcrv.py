"""Time ``mxcrv`` from an empty cache: a first forecast, and the first paper's test period.

Usage: python -m benchmarks.mxcrv FOLDER [SOURCE], where FOLDER holds wti_futures.csv. SOURCE is
another version's ``src`` folder, whose first forecast is timed too. Kernels are compiled first.
"""

import os
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from PyEMD import CEEMDAN

from benchmarks.processes import timed
from benchmarks.timing import print_table

START, END = "2020-11-05", "2021-10-15"
BACKTEST = ["backtest", "--horizon", 3, "--start", START, "--end", END]
FORECAST = ["forecast", "--jobs", 1, "--as-of"]
# The least run that needs every kernel.
COMPILING = ["backtest", "--jobs", 1, "--horizon", 1, "--start", END, "--end", END]
COMPILING += ["--model", "vmd-kelm,ceemdan-kelm", "--set", "train=20", "--set", "window=32"]


def pyemd_seconds(close):
    """Time a 512-point window at two of the cutoffs, and scale up to them all."""
    cutoffs = close[START:END].index
    sampled, started = cutoffs[::120], time.process_time()
    for cutoff in sampled:
        decompose = CEEMDAN(trials=100, epsilon=0.2, parallel=False, FIXE=10)
        decompose(close[:cutoff].to_numpy(copy=True)[-512:])
    return (time.process_time() - started) * len(cutoffs) / len(sampled)


def run(job, file, words, cache=None, source="."):
    """Time a command, by default from an empty cache. Python looks in ``source`` first."""
    with TemporaryDirectory() as empty, chdir(source):
        before = os.times()
        done = timed(["-m", "crudecast", *words, file], cache or empty)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"job": job, "s": done.seconds, "CPU s": cpu, "MB": done.megabytes}


def main(file, source=None):
    def mxcrv(job, *words, **where):
        return run(job, file, [*words, "--model", "mxcrv"], **where)

    run("", file, COMPILING)
    rival = pyemd_seconds(pd.read_csv(file, index_col="date", parse_dates=True)["close"])
    one, two = (mxcrv(f"backtest, --jobs {jobs}", *BACKTEST, "--jobs", jobs) for jobs in (1, 2))
    one["ratio"] = f"{rival / one['s']:.0f} times as fast as PyEMD"
    two["ratio"] = f"{one['s'] / two['s']:.2f} times as fast as one core"
    with TemporaryDirectory() as cache:
        first = mxcrv("first forecast", *FORECAST, "2024-06-26", cache=cache)
        second = mxcrv("the next day's", *FORECAST, "2024-06-27", cache=cache)
    rows = [{"job": "PyEMD's decompositions alone", "s": rival}, one, two, first, second]
    if source:
        run("", file, COMPILING, source=source)
        other = mxcrv("first forecast, other version", *FORECAST, "2024-06-26", source=source)
        first["ratio"] = f"{first['CPU s'] / other['CPU s']:.2f} of the other version's CPU time"
        rows.append(other)
    print_table(rows)


if __name__ == "__main__":
    folder, *source = (Path(each).resolve(strict=True) for each in sys.argv[1:])
    if source and not (source[0] / "crudecast").is_dir():
        sys.exit(f"{source[0]} holds no crudecast package. Name the src folder.")
    main(folder / "wti_futures.csv", *source)
