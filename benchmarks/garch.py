"""The rival for a backtest's speed: a walk-forward GJR-GARCH with Student's t.

arch fits it. The paths are drawn here, since arch's own bootstrap would make a far slower rival.

Usage: python -m benchmarks.garch FILE START
"""

import sys

import numpy as np
import pandas as pd
from arch import arch_model

WINDOW, REFIT, PATHS, HORIZON = 2000, 21, 4000, 10
PROBABILITIES = (0.025, 0.1, 0.9, 0.975)


def next_variance(settings, change, variance):
    omega, alpha, gamma, beta, _ = settings
    return omega + (alpha + gamma * (change < 0)) * change**2 + beta * variance


def backtest(close, start):
    """Bands from filtered paths at every cutoff: (cutoffs, probabilities, steps)."""
    returns, random = 100 * np.log(close).diff().to_numpy(), np.random.default_rng(0)
    bands = []
    for count, cutoff in enumerate(range(close.index.searchsorted(start), len(close))):
        if count % REFIT == 0:
            seen = returns[max(cutoff + 1 - WINDOW, 1) : cutoff + 1]
            fit = arch_model(seen, mean="Zero", o=1, dist="t", rescale=False).fit(disp="off")
            settings, shocks = fit.params.to_numpy(), fit.std_resid
            today = fit.conditional_volatility[-1] ** 2
        today = variance = next_variance(settings, returns[cutoff], today)
        changes = random.choice(shocks, (HORIZON, PATHS))
        for step in changes:
            step *= np.sqrt(variance)
            variance = next_variance(settings, step, variance)
        moves = np.quantile(changes.cumsum(axis=0), PROBABILITIES, axis=1)
        bands.append(close.iloc[cutoff] * np.exp(moves / 100))
    return np.array(bands)


if __name__ == "__main__":
    prices = pd.read_csv(sys.argv[1], index_col=0, parse_dates=True)["close"].dropna()
    print(backtest(prices, sys.argv[2])[-1].round(2))
