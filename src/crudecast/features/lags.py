"""The last few changes of the target and of each driver, as named inputs."""

from typing import Any

import numpy as np

from crudecast.arrays import Floats
from crudecast.features.driver_returns import DriverReturns
from crudecast.features.returns import Returns, smooth
from crudecast.market.character import tamed
from crudecast.market.history import History

TARGET = "{target}"
"""Stands for the series' name in the names of inputs, since a fit never depends on that name."""


def recent_changes(
    history: History, lags: int, own: bool = True, spanning: bool = False, first: int = 0
) -> dict[str, Floats]:
    """The last returns of the target and of each driver, over the target's typical return.

    Args:
        spanning: Keep a driver's return over its missing bars. Beside ``gaps`` it only misleads,
            since the target may already have followed part of it.
        first: The first row for which they are wanted.
    """
    returns = Returns.of(history)
    series = {TARGET: returns.values} if own else {}
    if history.drivers:
        drivers = DriverReturns.of(history)
        series |= zip(drivers.names, drivers.spanning if spanning else drivers.values, strict=True)
    return with_lags(series, lags, returns.typical(first), first)


def gaps(history: History, half_life: float, first: int = 0) -> dict[str, Floats]:
    """How far each driver has lately run ahead of the target, in typical returns."""
    if not history.drivers:
        return {}
    returns, drivers = Returns.of(history), DriverReturns.of(history)
    theirs, own = (np.where(np.isnan(r), 0, r) for r in (drivers.spanning, returns.values))
    ahead = (theirs - own).cumsum(axis=1)
    ahead[np.isnan(drivers.prices)] = np.nan
    found = (ahead[:, first:] - smooth(ahead, half_life, first)) / returns.typical(first)
    return {f"gap to {name}": values for name, values in zip(drivers.names, found, strict=True)}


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


def leading_drivers(history: History, rows: int, most: int) -> list[str]:
    """Keep, in their order, the drivers whose returns best foretold the newest rows' moves."""
    if len(history.drivers) <= most:
        return list(history.drivers)
    own = tamed(Returns.of(history).values[1:][-rows:])
    theirs = DriverReturns.of(history).spanning[:, :-1][:, -rows:]
    best = np.argsort([-abs(own @ tamed(each)) for each in theirs], kind="stable")[:most]
    return [name for place, name in enumerate(history.drivers) if place in best]


def with_lags(
    series: dict[str, Floats], lags: int, unit: Floats | float = 1, first: int = 0
) -> dict[str, Floats]:
    """Name each series' value 0 to ``lags - 1`` rows before each row, over that row's ``unit``."""
    if not series:
        return {}
    skipped = max(first + 1 - lags, 0)
    table = np.array([values[skipped:] for values in series.values()])
    rows = table.shape[1]
    lagged = np.full((len(series), lags, rows), np.nan)
    for lag in range(min(lags, rows)):
        lagged[:, lag, lag:] = table[:, : rows - lag]
    found = (lagged[..., first - skipped :] / unit).reshape(len(series) * lags, -1)
    names = (_lag_name(name, lag) for name in series for lag in range(lags))
    return dict(zip(names, found, strict=True))
