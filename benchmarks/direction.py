"""How well ``direction`` and ``events`` do from 2017, and how long they take.

Run as ``python -m benchmarks.direction ../shared/data``.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import crudecast
from benchmarks.timing import print_table
from crudecast.evaluation.events import ALL_DAYS
from crudecast.forecasters.direction.classifiers import BASE_RATE, CLASSIFIERS
from crudecast.forecasters.events.moves import FREQUENCIES

SPAN = {"start": "2017-01-01", "end": "2024-06-13"}
ALONE = {"jobs": 1, "no_cache": True, "progress": False}


def scored(command: Callable[..., Any], source: Path, **options: Any) -> tuple[Any, float]:
    """Give a backtest's scores by model, and the processor seconds that it took."""
    started = time.process_time()
    scores = command(source, **SPAN, **ALONE, **options).scores
    return scores.set_index("model"), time.process_time() - started


def direction_rows(data: Path) -> list[dict]:
    futures = {name: data / f"{name}_futures.csv" for name in ("brent", "wti")}
    rows = []
    for market, drivers in (("brent_futures", None), ("dubai_spot", futures)):
        for model in CLASSIFIERS:
            scores, seconds = scored(
                crudecast.direction, data / f"{market}.csv", model=model, drivers=drivers
            )
            own = scores.loc[model]
            rows.append(
                {"series": market + " with both futures" * bool(drivers), "model": model}
                | {"cutoffs": own.n, "accuracy": f"{own.accuracy:.1%}", "AUC": f"{own.auc:.3f}"}
                | {"Brier": f"{own.brier:.4f}", f"over {BASE_RATE}": f"{own.ratio:.3f}"}
                | {"seconds": seconds}
            )
    return rows


def event_rows(data: Path) -> list[dict]:
    rows = []
    for buckets in ("4,10,15", "1%,2%,5%"):
        for model in ("volatility", "logistic"):
            scores, seconds = scored(
                crudecast.events, data / "wti_futures.csv", model=model, buckets=buckets
            )
            own = scores[scores["days"] == ALL_DAYS].loc[model]
            rows.append(
                {"series": "wti_futures", "buckets": buckets, "model": model, "cutoffs": own.n}
                | {"RPS": f"{own.rps:.4f}", f"over {FREQUENCIES}": f"{own.ratio:.3f}"}
                | {"p": own.pvalue, "seconds": seconds}
            )
    return rows


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    crudecast.direction(data / "brent_futures.csv", **ALONE)  # Loads the compiled code.
    print_table(direction_rows(data))
    print()
    print_table(event_rows(data))


if __name__ == "__main__":
    main()
