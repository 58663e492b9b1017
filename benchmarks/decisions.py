"""Score the value at risk on real prices, and time the commands that draw paths.

Usage: ``python -m benchmarks.decisions FOLDER [risk] [speed]``. The folder holds wti_futures.csv,
brent_futures.csv and their *_first_two_months.csv.
"""

import sys
from functools import partial
from pathlib import Path

import crudecast
from benchmarks.timing import best_time, print_table

QUIET = {"jobs": 1, "progress": False}


def risk(folder: Path) -> list[dict]:
    """One-day 99% value at risk from 2017, with the losses of long and short summed."""
    rows = []
    for market in ("wti", "brent"):
        curve = folder / f"{market}_first_two_months.csv"
        for rolls, options in {
            "not known": {},
            "left out": {"market": market},
            "from the curve": {"market": market, "curve": curve},
        }.items():
            score = partial(crudecast.risk, folder / f"{market}_futures.csv", start="2017-01-01")
            long, short = (
                score(position=side, **options, **QUIET).scores.set_index("method")
                for side in (1, -1)
            )
            loss = long["loss"] + short["loss"]
            rows.append(
                {
                    "Market": market,
                    "Rolls": rolls,
                    "Days": long["n"]["auto"],
                    "Breached, long": f"{long['rate']['auto']:.2%}",
                    "Breached, short": f"{short['rate']['auto']:.2%}",
                    "Loss over historical simulation's": loss["auto"] / loss["historical"],
                    "Loss over EWMA's": loss["auto"] / loss["ewma"],
                }
            )
    return rows


def speed(folder: Path) -> list[dict]:
    """Processor seconds on one core, without the cache and with it."""
    source = folder / "wti_futures.csv"
    jobs = {
        "forecast": partial(crudecast.forecast, source),
        "risk, 1 step": partial(crudecast.risk, source, position=1000, below=70),
        "risk, 10 steps": partial(crudecast.risk, source, position=1000, horizon=10, below=70),
        "outlook, 24 months": partial(crudecast.outlook, source, months=24),
        "20,000 paths of 24 months": partial(crudecast.paths, source, horizon=504),
    }
    rows = []
    for name, job in jobs.items():
        cold = best_time(lambda job=job: repr(job(no_cache=True, **QUIET)), 2)
        cached = best_time(lambda job=job: repr(job(**QUIET)), 3)
        rows.append({"Job": name, "Cold, s": cold, "Cached, s": cached})
    return [row | {"Cold, over forecast": row["Cold, s"] / rows[0]["Cold, s"]} for row in rows]


def main() -> None:
    parts = {part.__name__: part for part in (risk, speed)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        print_table(parts[name](Path(sys.argv[1])))
        print(flush=True)


if __name__ == "__main__":
    main()
