"""Score joint paths beside independent ones, and the coverage of their spreads.

Usage: ``python -m benchmarks.joint FOLDER [FIRST_YEAR LAST_YEAR]``. The folder holds the spot
prices, eurusd.csv and curves/. Cutoffs are every other month's end.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scoringrules

import crudecast
from benchmarks.timing import print_table

STEPS = [1, 21, 126, 252]
SPREADS = [("wti", "brent"), ("jet", "ulsd"), ("jet", "brent"), ("ulsd m2", "ulsd m12")]


def prices(folder: Path) -> tuple[dict[str, pd.Series], pd.DataFrame]:
    """Give the series and ULSD's curve, all for a barrel."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(folder / f"{name}.csv", index_col=0, parse_dates=True)

    curve = 42 * read("curves/ulsd")
    series = {name: read(f"{name}_spot")["close"]["2000":] for name in ("brent", "wti", "jet")}
    series["jet"] = 42 * series["jet"]
    ranks = {"ulsd": "m1", "ulsd m2": "m2", "ulsd m12": "m12"}
    return series | {
        name: curve[rank].dropna().rename("close") for name, rank in ranks.items()
    }, curve


def cases(folder: Path, first: str, last: str):
    series, curve = prices(folder)
    rng = np.random.default_rng(0)
    for cutoff in pd.date_range(first, f"{last}-12-31", freq="2ME"):
        asked = {"model": "no-change", "paths": 1000, "jobs": 1, "progress": False}
        found = crudecast.paths(series, curve={"ulsd": curve}, as_of=cutoff, horizon=252, **asked)
        for step in STEPS:
            day = found.bands["brent"].index[step - 1]
            if day > curve.index[-1]:
                continue
            rows = {
                n: max(b.index.searchsorted(day, "right") - 1, 0) for n, b in found.bands.items()
            }
            joint = pd.DataFrame({name: found.prices[name][row] for name, row in rows.items()})
            came = pd.Series({name: each.asof(day) for name, each in series.items()})
            row = {"Steps": step}
            for label, drawn in {"joint": joint, "apart": joint.apply(rng.permutation)}.items():
                few = came.to_numpy(), drawn.to_numpy()[:300]
                row[f"energy {label}"] = scoringrules.es_ensemble(*few)
                row[f"variogram {label}"] = scoringrules.vs_ensemble(*few, p=0.5)
            for a, b in SPREADS:
                low, high = (joint[a] - joint[b]).quantile([0.1, 0.9])
                row[f"{a} less {b}"] = float(low <= came[a] - came[b] <= high)
            yield row | {"WTI with Brent": joint["wti"].corr(joint["brent"])}


def main() -> None:
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    table = pd.DataFrame(cases(Path(sys.argv[1]), *(sys.argv[2:] or ("2012", "2023"))))
    means = table.groupby("Steps").mean()
    for score in ("variogram", "energy"):
        means.insert(0, score.title(), means.pop(f"{score} joint") / means.pop(f"{score} apart"))
    print_table(means.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
