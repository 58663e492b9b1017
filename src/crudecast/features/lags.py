"""The last few changes of the target and of each driver, as named inputs."""

from typing import Any

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.features.returns import Returns, returns_of, smooth
from crudecast.market.character import tamed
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
    series = dict(zip(history.drivers, _returns(history, spanning), strict=True))
    series = {TARGET: returns.values} | series if own else series
    return with_lags(series, lags, returns.typical())


def gaps(history: History, half_life: float) -> dict[str, Floats]:
    """How far each driver has lately run ahead of the target, in typical returns."""
    if not (drivers := history.drivers):
        return {}
    returns = Returns.of(history)
    ahead = np.nancumsum(_returns(history, spanning=True), axis=1) - np.nancumsum(returns.values)
    ahead[np.isnan(list(drivers.values()))] = np.nan
    found = (ahead - smooth(ahead, half_life)) / returns.typical()
    return {f"gap to {name}": values for name, values in zip(drivers, found, strict=True)}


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
    theirs = _returns(history, spanning=True)[:, :-1][:, -rows:]
    best = np.argsort([-abs(own @ tamed(each)) for each in theirs], kind="stable")[:most]
    return [name for place, name in enumerate(history.drivers) if place in best]


def _returns(history: History, spanning: bool) -> Floats:
    """Each driver's returns: (drivers, rows)."""
    if not (drivers := history.drivers):
        return np.empty((0, len(history)))
    held = np.array(list(history.held_drivers.values()))
    before = held[:, :-1].copy()
    if spanning:
        for place in np.flatnonzero(np.isnan(before).any(axis=1)):
            before[place] = carried(before[place])
    moves = np.full_like(held, np.nan)
    moves[:, 1:] = held[:, 1:] - before
    return returns_of(np.array(list(drivers.values())), moves)


def with_lags(series: dict[str, Floats], lags: int, unit: Floats | float = 1) -> dict[str, Floats]:
    """Name each series' value 0 to ``lags - 1`` rows before each row, over that row's ``unit``."""
    if not series:
        return {}
    table = np.array(list(series.values()))
    rows = table.shape[1]
    lagged = np.full((len(series), lags, rows), np.nan)
    for lag in range(min(lags, rows)):
        lagged[:, lag, lag:] = table[:, : rows - lag]
    names = (_lag_name(name, lag) for name in series for lag in range(lags))
    return dict(zip(names, (lagged / unit).reshape(len(series) * lags, rows), strict=True))
