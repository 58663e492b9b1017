"""US pump prices, given the product's future and Brent: point accuracy and coverage.

Usage: python -m benchmarks.pump DATA [START END]
"""

import sys
from pathlib import Path

import pandas as pd

import crudecast
from benchmarks.timing import print_table

FUTURES = {"gasoline": "rbob", "diesel": "ulsd"}
TICKERS = {"rbob": "RB=F", "ulsd": "HO=F", "brent": "BZ=F"}
ROLLS = ("from the curves", "dates only", "not known")
WEEKS = (1, 2, 4, 8)


def wholesale(folder, names, rolls):
    """The drivers and their curves. A ticker gives a future's expiry days, as its name would."""
    drivers = {name: folder / f"{name}_futures.csv" for name in names}
    if rolls == "from the curves":
        curves = {name: folder / "curves" / f"{name}.csv" for name in names}
        return {"drivers": drivers, "curve": curves}
    if rolls == "dates only":
        for name, path in drivers.items():
            drivers[name] = pd.read_csv(path, index_col="date")["close"].rename(TICKERS[name])
    return {"drivers": drivers}


def rows(folder, fuel, rolls, start, end):
    """A row for ``auto`` and one for its pass-through member."""
    result = crudecast.backtest(
        folder / f"pump_{fuel}.csv",
        **wholesale(folder, (FUTURES[fuel], "brent"), rolls),
        model=["auto", "pass-through"],
        start=start,
        end=end,
        horizon=max(WEEKS),
        level=[95],
        jobs=1,
        no_cache=True,
        progress=False,
    )
    scores = result.scoreboard.scores.query("model in ('auto', 'pass-through') and step in @WEEKS")
    return [
        {
            "fuel": fuel,
            "rolls": rolls,
            "model": model,
            "RMSE over no-change": ", ".join(f"{each:.3f}" for each in own["u2"]),
            "95% bands held": ", ".join(f"{each:.1%}" for each in own["picp-95"]),
        }
        for model, own in scores.groupby("model")
    ]


def main(folder, start="2017-01-01", end="2024-04-30"):
    print(f"Cutoffs from {start} to {end}; {', '.join(map(str, WEEKS))} weeks ahead\n")
    cases = [(fuel, rolls) for fuel in FUTURES for rolls in ROLLS]
    print_table([row for case in cases for row in rows(folder, *case, start, end)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
