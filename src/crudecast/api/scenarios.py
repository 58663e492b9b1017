"""What ``paths``, ``risk`` and ``outlook`` share: their model, and the limits on its paths."""

import math
from typing import Any

import pandas as pd

from crudecast.api.options import LEVELS, Simulated
from crudecast.engine import Model, Scenarios
from crudecast.errors import InputError, flag
from crudecast.forecasters import registry
from crudecast.forecasters.scenarios.paths import Paths, Steps
from crudecast.market.curve import Curve
from crudecast.market.history import History
from crudecast.options import whole

_MOST_PRICES = 50_000_000
"""Paths times steps times series: 400 MB."""
_MOST_YEARS = 2.1


def density_model(request: Simulated) -> tuple[str, Model]:
    """Give the name of the model asked for, and that model with its bands."""
    banded = {
        name: registry.with_bands(each) for name, each in registry.choose(request.model).items()
    }
    return registry.configured(banded, None, request.settings).popitem()


def paths_model(
    request: Simulated, bands: Model, history: History, periods: Steps, series: int = 1, **how: Any
) -> Paths:
    """Carry a density model on as paths, refusing too long a horizon or too many for memory."""
    steps = periods.length(history)
    Curve.of(history)  # It refuses one in other units, which should not wait for the walk.
    if type(periods) is Steps:
        whole(1, math.ceil(_MOST_YEARS * history.calendar.bars_per_year))(steps, flag("horizon"))
    if (prices := request.paths * steps * series) > _MOST_PRICES:
        raise InputError(
            f"{flag('paths')} {request.paths} over {steps:,} steps of {series} series is"
            f" {prices:,} prices, and the limit is {_MOST_PRICES:,}. Give at most"
            f" {most_paths(history, periods, series):,} paths, or look less far."
        )
    return Paths(bands=bands, periods=periods, count=request.paths, seed=request.seed, **how)


def most_paths(history: History, periods: Steps, series: int) -> int:
    """Count the paths that fit in memory."""
    return _MOST_PRICES // max(periods.length(history), 1) // series


def dated_bands(history: History, closes: Scenarios) -> pd.DataFrame:
    """Summarise simulated closes as ``centre, lo-80, ...`` by date."""
    dates = history.calendar.after(history.dates[-1], len(closes.centre))
    return pd.DataFrame(closes.quantiles().bands(LEVELS), dates)
