"""Every command and its library function, cold and cached, on three sizes of file.

Usage: python -m benchmarks.commands PART... [FILE]

The parts are commands, scaling, drivers and desk, and rivals, which takes Brent futures as FILE.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.processes import timed
from benchmarks.timing import print_table

SIZES = (500, 10_000, 100_000)
LAST_YEAR = {"start": "2023-07-03"}
QUESTIONS = {
    "forecast": {},
    "backtest": LAST_YEAR,
    "score": {},
    "direction": {},
    "events": {},
    "risk": {"position": 1000, "horizon": 10},
    "outlook": {},
    "brief": {},
    "decompose": {},
    "data": {},
    "audit": {},
}
CALL = """
import json, sys, time, crudecast
function = getattr(crudecast, sys.argv[1])
started = time.perf_counter()
function(sys.argv[2], **json.loads(sys.argv[3])).to_frame()
print(time.perf_counter() - started)
"""


def write_prices(folder, rows):
    """A seeded walk with fat tails, held near 70 so that four centuries stay plausible."""
    shocks = 0.015 * np.random.default_rng(rows).standard_t(4, rows)
    close = 70 * np.exp(lfilter([1], [1, -0.998], shocks))
    days = np.busday_offset("2024-06-28", np.arange(1 - rows, 1))
    path = folder / f"prices-{rows}.csv"
    pd.DataFrame({"date": days.astype(str), "close": close.round(2)}).to_csv(path, index=False)
    return path


def cold_and_cached(words):
    with TemporaryDirectory() as cache:
        return timed(words, cache), timed(words, cache)


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", value)]


def commands(folder):
    rows = []
    for size in SIZES:
        prices = write_prices(folder, size)
        table = folder / "backtest.csv"
        timed(["-m", "crudecast", "backtest", prices, *flags(LAST_YEAR), "--output", table], folder)
        for name, options in QUESTIONS.items():
            source = table if name == "score" else prices
            options = {"data": str(prices)} if name == "score" else options
            typed = cold_and_cached(["-m", "crudecast", name, source, *flags(options)])
            library = cold_and_cached(["-c", CALL, name, source, json.dumps(options)])
            rows.append(
                {
                    "command": name,
                    "rows": f"{size:,}",
                    "command, cold": f"{typed[0].seconds:.1f}",
                    "cached": f"{typed[1].seconds:.1f}",
                    "library, cold": f"{float(library[0].printed):.2f}",
                    "and cached": f"{float(library[1].printed):.2f}",
                    "peak MB": f"{typed[0].megabytes:.0f}",
                }
            )
    print_table(sorted(rows, key=lambda row: list(QUESTIONS).index(row["command"])))
    print(f"\nmodels: {timed(['-m', 'crudecast', 'models'], folder).seconds:.1f} s")
    print(f"--help: {timed(['-m', 'crudecast', 'forecast', '--help'], folder).seconds:.2f} s\n")


def scaling(folder):
    prices, rows = write_prices(folder, SIZES[-1]), []
    for cutoffs, jobs in ((2500, 2), (10_000, 1), (10_000, 2), (40_000, 2)):
        start = np.busday_offset("2024-06-28", 1 - cutoffs)
        words = ["backtest", prices, "--start", start, "--jobs", jobs]
        with TemporaryDirectory() as cache:
            done = timed(["-m", "crudecast", *words], cache)
        figures = {
            "s": f"{done.seconds:.0f}",
            "ms a cutoff": f"{1000 * done.seconds / cutoffs:.1f}",
        }
        rows.append(
            {"cutoffs": f"{cutoffs:,}", "jobs": jobs}
            | figures
            | {"peak MB": f"{done.megabytes:.0f}"}
        )
    print_table(rows)


def command(cache, *words):
    return timed(["-m", "crudecast", *words], cache).seconds


def cold(*words):
    with TemporaryDirectory() as cache:
        return command(cache, *words)


def compare(rival, seconds, jobs):
    """Print the jobs' times under a rival's."""
    rows = {rival: seconds} | jobs
    print_table([{"job": job, "s": each, "ratio": each / seconds} for job, each in rows.items()])
    print()


def rivals(folder):
    """On one core: `auto` against GARCH, and cached forecasts against importing pandas.

    Each time is the least of several.
    """
    prices, start = sys.argv[-1], "2017-01-01"
    today = ["forecast", prices, "--jobs", 1]
    saved = ["--output", folder / "forecast.csv"]
    command(folder, *today)  # This compiles the kernels, and fills the cache.
    rounds = [
        (
            timed(["-m", "benchmarks.garch", prices, start], folder).seconds,
            cold("backtest", prices, "--start", start, "--jobs", 1),
            cold(*today),
        )
        for _ in range(3)
    ]
    garch, backtest, first = np.min(rounds, axis=0)
    compare("GJR-GARCH's backtest", garch, {"auto's backtest": backtest, "a first forecast": first})
    jobs = {
        "the same forecast again": min(command(folder, *today) for _ in range(4)),
        "again, with --output": min(command(folder, *today, *saved) for _ in range(4)),
        "with another level": min(command(folder, *today, "--level", n) for n in (50, 60, 70)),
    }
    compare(
        "import pandas", min(timed(["-c", "import pandas"], folder).seconds for _ in "123"), jobs
    )


def drivers(folder):
    """A first forecast with drivers that are unrelated to it, on one core."""
    today = ["forecast", write_prices(folder, 5000), "--jobs", 1]
    given = [f"--driver=d{n}={write_prices(folder, 5000 + n)}" for n in range(1, 51)]
    cold(*today)
    compare("no drivers", cold(*today), {f"{n} drivers": cold(*today, *given[:n]) for n in (5, 50)})


def desk(folder):
    """`init`'s desk and a fifth market: from an empty cache, on the next day, and again."""
    command(folder, "init", folder / "desk")
    with (folder / "desk" / "desk.toml").open("a") as project:
        project.write('\n[series.diesel]\nsource = "sample:diesel"\n')
    days = {"first": "2024-06-25", "the next day": "2024-06-26", "again": "2024-06-26"}
    run = ["run", folder / "desk", "--as-of"]
    print_table([{"run": name, "s": command(folder, *run, day)} for name, day in days.items()])


if __name__ == "__main__":
    chosen = [f for f in (commands, scaling, rivals, drivers, desk) if f.__name__ in sys.argv]
    for part in chosen or (commands, scaling):
        with TemporaryDirectory() as scratch:
            part(Path(scratch))
