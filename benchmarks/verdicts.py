"""How often random walks, in four disguises, earn "has beaten".

Usage: python -m benchmarks.verdicts [SEEDS]
"""

import sys

import numpy as np
import pandas as pd

import crudecast
from benchmarks.timing import print_table

MODELS = ["auto", "linear"]


def walk(rows, seed):
    """A geometric random walk on weekdays, with fat tails."""
    steps = 0.012 * np.random.default_rng(seed).standard_t(5, rows)
    return pd.Series(60 * np.exp(steps.cumsum()), pd.bdate_range(end="2021-01-15", periods=rows))


WALKS = {
    "plain": lambda seed: walk(600, seed),
    "averaged": lambda seed: walk(3000, seed).resample("W-FRI").mean(),
    "smoothed": lambda seed: walk(604, seed).rolling(5, center=True).mean().dropna(),
    "differenced": lambda seed: np.log(walk(601, seed)).diff().dropna(),
}


def wins(kind, seeds, **options):
    """Count each model's wins, and its significant gains over no-change alone."""
    counts = {
        f"{model} {what}": 0 for what in ("has beaten", "below no-change") for model in MODELS
    }
    for prices in map(WALKS[kind], seeds):
        board = crudecast.backtest(
            prices, model=MODELS, start=prices.index[-350], horizon=3, progress=False, **options
        ).scoreboard
        for (_, model), verdict in board.standings.items():
            if model in MODELS:
                counts[f"{model} has beaten"] += bool(verdict.won)
                counts[f"{model} below no-change"] += bool(verdict.main.better)
    return counts


if __name__ == "__main__":
    seeds = range(100, 100 + int(sys.argv[1] if len(sys.argv) > 1 else 40))
    print_table([{"walk": kind, "seeds": len(seeds)} | wins(kind, seeds, jobs=1) for kind in WALKS])
