"""The look-ahead audit: change what came after a cutoff, and see whether anything earlier moves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.errors import InputError, blaming
from crudecast.market.history import RANK, ROLL, STEPS, History, Markets

# Far above a Fourier transform's rounding, and far below any leak that could matter.
_TOLERANCE = 1e-9


class Movement(NamedTuple):
    """How many values were compared, how many moved, and the largest move."""

    compared: int
    moved: int
    largest: float


def spread_over(rows: Ints, count: int) -> list[int]:
    """Pick cutoffs evenly within some rows, each with rows before and after it."""
    if len(rows) < 3:
        raise InputError(
            f"An audit needs 3 cutoffs, and only {len(rows)} can be forecast. Give more rows."
        )
    return np.unique(np.linspace(rows[0], rows[-1], count + 2)[1:-1].astype(int)).tolist()


def with_other_future(history: History, row: int, seed: int) -> History:
    """Change every column after ``row``.

    Moves are reversed and doubled, and a swing takes prices past both old extremes, so that a
    peek at the next sign, at a mean or at a maximum all show.
    """
    markets = Markets(
        (
            name,
            with_other_future(
                each, int(each.known.searchsorted(history.dates[row], "right")) - 1, seed
            ),
        )
        for name, each in history.markets.items()
    )
    swing = np.sin(np.linspace(0, 2 * np.pi, len(history) - row - 1)) * 2
    swing[1:] += np.random.default_rng(seed).normal(0, 0.05, len(swing[1:]))
    columns = {}
    for name, values in history.columns.items():
        known = values[np.isfinite(values)]
        if name in (RANK, ROLL, STEPS) or not len(known):
            continue
        before = values[: row + 1]
        pivot = np.append(known[0], before[np.isfinite(before)])[-1]
        span = np.ptp(known) or 1.0
        changed = pivot - 2 * (values[row + 1 :] - pivot) + span * (swing + 1e-6)
        columns[name] = np.append(before, changed)
    return replace(history.with_columns(columns), markets=markets)


def movement(before: Floats, after: Floats) -> Movement:
    """Compare two arrays whose first axis is time; a value that appears or vanishes has moved."""
    size = np.fmax.reduce(np.abs(before), axis=0, initial=0, where=np.isfinite(before))
    same = np.isclose(before, after, rtol=0, atol=_TOLERANCE * size, equal_nan=True)
    largest = np.fmax.reduce(np.abs(before[~same] - after[~same]), initial=0)
    return Movement(same.size, int((~same).sum()), float(largest))


def outputs(function: Callable[[pd.Series], Any], history: History) -> pd.DataFrame:
    """Call a user's function on the prices, and give its numbers by the date that each is for."""
    name = getattr(function, "__name__", "The function")
    prices = pd.Series(history.close, history.dates, name="close", copy=True)
    with blaming(f"{name}(prices)"):
        found = function(prices)
    if isinstance(found, pd.DataFrame) and "cutoff" in found:
        found = found.set_index(pd.DatetimeIndex(found["cutoff"])).drop(
            columns="y", errors="ignore"
        )
    if not isinstance(getattr(found, "index", None), pd.DatetimeIndex):
        values = np.atleast_2d(np.asarray(found))
        if values.ndim > 2 or len(prices) not in values.shape:
            raise InputError(
                f"{name} gave values shaped {np.shape(found)} for {len(prices)} prices."
                " Return a pandas object indexed by date, or one row for each price."
            )
        found = pd.DataFrame(values if len(values) == len(prices) else values.T, history.dates)
    table = pd.DataFrame(found).infer_objects().select_dtypes(["number", "bool"]).astype(float)
    if table.empty:
        raise InputError(f"{name} gave no numbers. Return forecasts or features.")
    return table


def function_movement(before: pd.DataFrame, after: pd.DataFrame, cutoff: np.datetime64) -> Movement:
    """Compare a function's outputs up to a cutoff."""
    before, after = before[before.index <= cutoff], after[after.index <= cutoff]
    if before.shape != after.shape:
        return Movement(before.size, max(before.size, after.size), np.nan)
    return movement(before.to_numpy(), after.to_numpy())
