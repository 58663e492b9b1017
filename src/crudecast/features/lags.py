"""The last few changes of the target and of each driver, as named inputs."""

from typing import Any

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.features.returns import Returns, smooth
from crudecast.market.history import History

TARGET = "{target}"
"""Stands for the series' name in the names of inputs, since a fit never depends on that name."""


def recent_changes(
    history: History, lags: int, own: bool = True, spanning: bool = False
) -> dict[str, Floats]:
    """The last returns of the target and of each driver, over the target's typical return.

    Args:
        spanning: Keep a driver's return over its missing bars. Beside ``gaps`` it only misleads,
            since the target may already have followed part of it.
    """
    returns = Returns.of(history)
    series = {name: _returns(history, name, spanning) for name in history.drivers}
    series = {TARGET: returns.values} | series if own else series
    typical = returns.typical()
    return {name: values / typical for name, values in with_lags(series, lags).items()}


def gaps(history: History, half_life: float) -> dict[str, Floats]:
    """How far each driver has lately run ahead of the target, in typical returns."""
    if not history.drivers:
        return {}
    returns = Returns.of(history)
    own, typical, found = np.nancumsum(returns.values), returns.typical(), {}
    for name, values in history.drivers.items():
        ahead = np.nancumsum(_returns(history, name, spanning=True)) - own
        ahead[np.isnan(values)] = np.nan
        found[f"gap to {name}"] = (ahead - smooth(ahead, half_life)) / typical
    return found


def driver_use(history: History, used: list[str]) -> dict[str, Any]:
    """Give a fit's ``drivers``, whose newest value is among the inputs used, and its ``notes``."""
    drivers = [name for name in history.drivers if _lag_name(name, 0) in used]
    notes = [
        f"the driver {name} is left out, since it is constant or has too few values"
        for name in history.drivers
        if name not in drivers
    ]
    return {"drivers": drivers, "notes": notes}


def _lag_name(name: str, lag: int) -> str:
    return f"{name} (lag {lag + 1})"


def _returns(history: History, name: str, spanning: bool) -> Floats:
    held = history.held_drivers[name]
    before = carried(held[:-1]) if spanning else held[:-1]
    return Returns.from_moves(history.drivers[name], held - np.append(np.nan, before)).values


def with_lags(series: dict[str, Floats], lags: int) -> dict[str, Floats]:
    return {
        _lag_name(name, lag): np.append(np.full(lag, np.nan), values[: len(values) - lag])
        for name, values in series.items()
        for lag in range(lags)
    }
