"""The other data that an audit's subject is run on."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.market.calendars import ONE_SECOND
from crudecast.market.events import NEXT
from crudecast.market.history import (
    DRIVER,
    ESTIMATED,
    RANK,
    ROLL,
    ROLLED,
    STEPS,
    History,
    Markets,
)

_CALENDAR_CYCLE = np.timedelta64(10_227, "D")
"""Twenty-eight years, after which every date falls on the same day of the week."""
_NOISE, _FLAT = 0.002, 1e-5
_SPIKE_MOVES, _GAP_ROWS = 25, 3


def with_other_future(history: History, row: int, factor: float, seed: int) -> History:
    """Reverse every move after ``row``, and multiply the prices from then on by ``factor``.

    A large factor and its inverse take them past each old extreme, so that a peek at a sign, a
    mean, a rank or a maximum shows, however faint. Positive prices stay so.
    """
    rng = np.random.default_rng(seed)
    moment = history.dates[row] if row >= 0 else history.dates[0] - ONE_SECOND

    def alter(series: History, _: str, values: Floats) -> Floats:
        kept, known = int(series.known.searchsorted(moment, "right")), values[np.isfinite(values)]
        pivot = known[max(np.isfinite(values[:kept]).sum() - 1, 0)]
        later = values[kept:]
        shift = np.log(factor) + rng.normal(0, _NOISE, later.shape)
        if known.min() > 0:
            changed = pivot**2 / later * np.exp(shift)
        else:
            changed = 2 * pivot - later + (np.ptp(known) or 1.0) * 2 * np.sinh(shift)
        return np.concatenate([values[:kept], changed])

    return _altered(history, alter)


def made_up(history: History, seed: int) -> History:
    """Replace every series by an almost flat random walk, beside which real prices stand out."""

    def alter(series: History, column: str, values: Floats) -> Floats:
        # One walk serves a bar's open, high, low and close, which thus stay in order.
        walker = column if column.startswith(DRIVER) else series.name
        steps = np.random.default_rng([seed, *walker.encode()]).normal(0, _FLAT, len(values))
        level = 1.1 * np.nanmean(np.abs(values)) or 1.0
        return np.where(np.isnan(values), np.nan, level * np.exp(steps.cumsum()))

    flat = _altered(history, alter)
    rolls = (name for name in flat.columns if name.startswith((ROLL, ROLLED)))
    return flat.with_columns({name: flat[name] * 0 for name in rolls})


def redated(history: History) -> History:
    """Move the rows to like dates for which nobody has prices."""
    return replace(history, dates=history.dates + _CALENDAR_CYCLE, markets=Markets())


def with_flaws(history: History, row: int) -> Iterator[tuple[str, History]]:
    """Plant at a row each flaw that cleaning code waits for, and that this data may lack."""
    close = history.close
    spike = _SPIKE_MOVES * np.abs(np.diff(close)).mean()
    for place, price in (("planted spike", close[row] + spike), ("planted blank", np.nan)):
        planted = np.where(np.arange(len(close)) == row, price, close)
        yield place, history.with_columns({"close": planted})
    kept = np.delete(np.arange(len(close)), np.arange(row + 1, row + 1 + _GAP_ROWS))
    columns = {name: values[kept] for name, values in history.columns.items()}
    yield "planted gap", replace(history, dates=history.dates[kept], columns=columns)


def next_move_is_up(history: History, row: int) -> bool:
    """Tell whether the price after a row is the higher."""
    return bool(np.diff(carried(history.close[: row + 2]))[-1:].sum() > 0)


def _altered(history: History, alter: Callable[[History, str, Floats], Floats]) -> History:
    """Alter each column of observations, in the other markets too."""
    columns = {
        name: alter(history, name, values)
        for name, values in history.columns.items()
        if not name.startswith((RANK, ROLL, ROLLED, STEPS, ESTIMATED, NEXT))
        and np.isfinite(values).any()
    }
    markets = Markets((name, _altered(each, alter)) for name, each in history.markets.items())
    return replace(history.with_columns(columns), markets=markets)
