"""Score four books' value at risk from 2017, and time a book of 200 lines.

Usage: ``python -m benchmarks.books FOLDER``. It holds curves/wti.csv, brent.csv, ulsd.csv and
rbob.csv.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean, norm

import crudecast
from benchmarks.timing import best_time, print_table
from crudecast.api.result import Result
from crudecast.market.expiry import front_month

LOTS = {"wti": 1000, "brent": 1000, "ulsd": 42_000, "rbob": 42_000}
BOOKS = {
    "Brent m2 less WTI m3": [("brent", 2, 1), ("wti", 3, -1)],
    "3-2-1 crack on m2": [("rbob", 2, 2), ("ulsd", 2, 1), ("wti", 2, -3)],
    "WTI m2 less m12": [("wti", 2, 1), ("wti", 12, -1)],
    "ULSD m2 to m12": [("ulsd", rank, 1) for rank in range(2, 13)],
}
START = "2017-01-01"


def risk(folder: Path, lines: list, **options: object) -> Result:
    """Ask about lines of market, rank and lots."""
    rows = [(market, f"m{rank}", lots) for market, rank, lots in lines]
    book = pd.DataFrame(rows, columns=["market", "contract", "lots"])
    curves = {market: folder / "curves" / f"{market}.csv" for market in book["market"]}
    return crudecast.risk(book=book, curve=curves, jobs=1, progress=False, **options)


def profits(folder: Path, lines: list) -> pd.Series:
    """Work out each cutoff's next profit from the files, for ranks of 2 or more."""
    read = partial(pd.read_csv, index_col=0, parse_dates=True)
    curves = {market: read(folder / "curves" / f"{market}.csv") for market, *_ in lines}
    days, total = pd.concat(curves, axis=1, join="inner").index.sort_values(), 0.0
    for market, rank, lots in lines:
        prices = curves[market].loc[days]
        rolled = np.diff(front_month(market, days.to_numpy()).astype(int)) > 0
        later = np.where(rolled, prices[f"m{rank - 1}"][1:], prices[f"m{rank}"][1:])
        total += lots * LOTS[market] * (later - prices[f"m{rank}"][:-1])
    return total


def scores(folder: Path) -> list[dict]:
    """Set each book, long and short, beside textbook methods on its profits in dollars."""
    rows = []
    for name, long in BOOKS.items():
        for side, sign in (("long", 1), ("short", -1)):
            lines = [(market, rank, sign * lots) for market, rank, lots in long]
            table = risk(folder, lines, start=START).to_frame().dropna().set_index("cutoff")
            past, pnl = profits(folder, lines), table["pnl"]
            at_risk = {
                "ours": table["var-99"],
                "ewma": norm.ppf(0.99) * (past**2).ewm(alpha=0.06).mean().shift() ** 0.5,
                "past": -past.rolling(250).quantile(0.01).shift(),
            }
            over = {key: (pnl + each).dropna() for key, each in at_risk.items()}
            loss = {key: (each * (0.01 - (each < 0))).mean() for key, each in over.items()}
            rows.append(
                {
                    "Book": f"{name}, {side}",
                    "Largest error in pnl": (pnl - past[START:]).abs().max(skipna=False),
                    "Breached, %": 100 * (over["ours"] < 0).mean(),
                    "Loss over RiskMetrics'": loss["ours"] / loss["ewma"],
                    "Over historical simulation's": loss["ours"] / loss["past"],
                }
            )
    means = {key: gmean([row[key] for row in rows]) for key in list(rows[0])[2:]}
    return [*rows, {"Book": "Geometric mean"} | means]


def speed(folder: Path) -> list[dict]:
    """Processor seconds on one core, for 200 lines in four markets."""
    rng = np.random.default_rng(0)
    lines = [(m, rng.integers(1, 13), rng.integers(-99, 99)) for m in LOTS for _ in range(50)]
    ask = partial(risk, folder, lines)
    return [
        {
            "Today, cached, s": best_time(lambda: repr(ask()), 2),
            "From 2017, cold, s": best_time(lambda: repr(ask(start=START, no_cache=True)), 1),
        }
    ]


if __name__ == "__main__":
    for part in (scores, speed):
        print_table(part(Path(sys.argv[1])))
        print(flush=True)
