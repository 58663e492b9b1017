"""Tables of forecasts whose skill is known."""

import numpy as np
import pandas as pd
from scipy.stats import norm

NOISE = {"good": 0.3, "bad": 3}


def forecasts(noise=NOISE, name="wti", cutoffs=300, steps=3, seed=0, levels=(95,)):
    """Each model misses the outcome by so many times no-change's error, and its bands know it."""
    rng, days = np.random.default_rng(seed), pd.bdate_range("2015-01-01", periods=cutoffs + steps)
    prices = 100 + rng.normal(size=len(days)).cumsum()
    row, step = np.repeat(np.arange(cutoffs), steps), np.tile(np.arange(1, steps + 1), cutoffs)
    y, spread = prices[row + step], np.sqrt(step)
    table = {"unique_id": name, "ds": days[row + step], "cutoff": days[row], "y": y}
    for model, size in {"no-change": 1, **noise}.items():
        errors = size * spread * rng.normal(size=len(y))
        table[model] = prices[row] if model == "no-change" else y + errors
        for level in levels:
            reach = size * spread * norm.ppf(0.5 + level / 200)
            table[f"{model}-lo-{level}"] = table[model] - reach
            table[f"{model}-hi-{level}"] = table[model] + reach
    return pd.DataFrame(table)
