"""Made-up markets and tiny settings, so that every model runs in moments."""

import numpy as np
import pandas as pd

from crudecast.engine.settings import settings_of
from crudecast.feeds.loading import load
from crudecast.feeds.options import Loading, Reading
from crudecast.feeds.quotes import read_series
from crudecast.forecasters import registry

TINY = {
    "vmd.window": 32,
    "ceemdan.window": 32,
    "padding": 8,
    "trials": 4,
    "sifts": 3,
    "vmd.modes": 3,
    "rime_agents": 2,
    "rime_iterations": 1,
    "train": 40,
    "member.lags": 5,
    "units": 2,
    "epochs": 3,
    "decay": 0,
    "agents": 4,
    "iterations": 1,
    "trees": 4,
    "record": 100,
    "errors_kept": 40,
    "resamples": 20,
}
QUIET = {"jobs": 1, "progress": False}


def tiny(*names, interval=None):
    """The tiny settings that these models have."""
    models = registry.choose(names).values()
    have = set(settings_of(tuple(registry.with_bands(m, interval) for m in models)))
    have |= {name.partition(".")[2] for name in have}
    return {name: value for name, value in TINY.items() if name in have}


def walk_prices(rows=330, seed=0, end="2021-01-15", level=60.0):
    """A random walk on weekdays."""
    steps = np.random.default_rng(seed).normal(0, 0.015, rows)
    return pd.Series(
        level * np.exp(steps.cumsum()), pd.bdate_range(end=end, periods=rows), name="close"
    )


def bars(rows=330, seed=0, **walk):
    """A random walk with open, high, low and volume."""
    close, rng = walk_prices(rows, seed, **walk), np.random.default_rng(seed + 1)
    opened = close.shift().fillna(close) + rng.normal(0, 0.1, rows)
    return pd.DataFrame(
        {
            "open": opened,
            "high": np.maximum(opened, close) + rng.uniform(0, 1, rows),
            "low": np.minimum(opened, close) - rng.uniform(0, 1, rows),
            "close": close,
            "volume": rng.integers(1000, 2000, rows).astype(float),
        }
    )


def lead_and_follower(rows=330, seed=0, until=None, **walk):
    """A market, and one that repeats most of its move a day later, up to row ``until``."""
    lead, rng = walk_prices(rows, seed, **walk), np.random.default_rng(seed + 2)
    followed = np.log(lead).diff().shift().fillna(0).to_numpy(copy=True)
    if until is not None:
        followed[until:] = rng.normal(0, 0.015, rows - until)
    moves = 0.8 * followed + rng.normal(0, 0.009, rows)
    return lead, pd.Series(60 * np.exp(moves.cumsum()), lead.index, name="close")


def histories_of(source, *, usual=False, live=False, replay=True, months=0, **options):
    return load(source, Loading(**options), usual=usual, live=live, replay=replay, months=months)


def history_of(source, **options):
    return histories_of(source, **options)[0]


def series_of(source, **options):
    return read_series(source, Reading(**options))


def frame_of(quotes):
    return pd.DataFrame({"date": quotes.dates, "close": quotes.close, **quotes.columns})
