"""The prices that hedges settle on, each as a History of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.loading import load_fronts
from crudecast.feeds.options import Loading
from crudecast.market.history import CURVE, History
from crudecast.market.instruments import INSTRUMENTS, market_named

FEWEST_ROWS = 60
_LATE = np.timedelta64(10, "D")


def is_current(series: History, today: np.datetime64) -> bool:
    """Tell whether a series has enough prices, and new enough, to be drawn from a day on."""
    enough = len(series) >= FEWEST_ROWS
    return enough and series.calendar.after(series.dates[-1], 1)[0] + _LATE >= today


def offered_markets(history: History, options: Loading) -> list[str]:
    """List the markets for which a curve or a driver was given."""
    curves = [market or history.calendar.market for market in options.curve or {}]
    drivers = [_market_of(name, each) for name, each in history.markets.items()]
    return [market for market in dict.fromkeys(curves + drivers) if market]


def load_index(market: str, history: History, options: Loading, months: int) -> History:
    """Give a market's front month up to the target's last day, from its curve or a driver.

    A curve of too few days, such as one board, takes its past from the driver.
    """
    today, own = history.dates[-1], market == history.calendar.market
    curves, instrument = options.curve or {}, INSTRUMENTS[market]
    source = curves.get(market, curves.get("") if own else None)
    found = quoted = None
    if source is not None:
        only = replace(options, curve={market: source})
        found = quoted = load_fronts(only, months)[market].upto(today)
    elif own and history.unit == instrument.unit:
        quoted = history  # A named source fetches its own curve.
    drivers = [each for name, each in history.markets.items() if _market_of(name, each) == market]
    if drivers and not (found and is_current(found, today)):
        found = _as_front(drivers[0], market, quoted)
    if not found:
        raise InputError(
            f"There are no prices for {market}. Give {flag('curve')} {market}=FILE, or its front"
            f" month as {flag('drivers')} {market}=SOURCE."
        )
    low, high = instrument.usual
    if found.unit == instrument.unit and not low <= (usual := np.median(found.close)) <= high:
        raise InputError(
            f"The prices for {market}, about {usual:.4g}, cannot be in {found.unit}. Convert them,"
            " or state their unit in their heading."
        )
    return found


def _market_of(name: str, driver: History) -> str | None:
    front = len(driver) and driver.ranks[-1] == 1
    return market_named(name) or (driver.calendar.market if front else None)


def _as_front(driver: History, market: str, quoted: History | None) -> History:
    curve = {}
    if quoted:
        table = pd.DataFrame(quoted.group(CURVE), quoted.dates).reindex(driver.dates)
        curve = {CURVE + name: prices.to_numpy(float) for name, prices in table.items()}
    calendar, unit = replace(driver.calendar, market=market), INSTRUMENTS[market].unit
    return replace(driver.with_columns(curve), calendar=calendar, unit=driver.unit or unit)
