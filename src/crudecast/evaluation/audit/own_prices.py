"""Signs that code has prices which it was not given, and which no alteration can reach."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints, carried
from crudecast.inputs import File, same_file
from crudecast.market.history import History

_LAGS, _OWN_LAGS = 30, 5
_STANDARD_ERRORS = 6.0
"""By chance, one of an output's 183 correlations is this large about once in three million."""
_COPY, _GAIN = 0.99, 0.05
_TYPED_DIGITS = 8

_opened: ContextVar[set[Any] | None] = ContextVar("opened", default=None)


@contextmanager
def watching(files: Iterable[File]) -> Iterator[list[str]]:
    """List, once the block has ended, those of some files that were opened in it."""
    _listen()
    paths: set[Any] = set()
    found: list[str] = []
    token = _opened.set(paths)
    try:
        yield found
    finally:
        _opened.reset(token)
    named = (file for file in files if isinstance(file, str))
    found += sorted(Path(f).name for f in named if any(same_file(f, path) for path in paths))


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        listening = event == "open" and (paths := _opened.get()) is not None
        if listening and isinstance(arguments[0], str | os.PathLike):
            paths.add(arguments[0])  # type: ignore[union-attr]

    sys.addaudithook(hear)


def holds_data(code: Any) -> bool:
    """Tell whether a function or model can reach an array, or a number too long to be typed."""
    found = []

    class Searcher(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> None:
            computed = isinstance(value, float) and float(f"{value:.{_TYPED_DIGITS}g}") != value
            arrays = np.ndarray | np.generic | pd.Series | pd.DataFrame
            found.append(isinstance(value, arrays) or (computed and not np.isnan(value)))

    with suppress(Exception):  # What cannot be pickled has been searched as far as it can be.
        Searcher(io.BytesIO()).dump(code)
    return any(found)


def tracks(history: History, rows: Ints, values: Floats) -> bool:
    """Tell whether values, (rows, columns), from made-up prices still follow the real ones.

    Their ranks, and those of their first two differences, are correlated with the real moves'
    surprises at every nearby lead and lag.
    """
    padded = np.pad(_surprises(history), _LAGS)
    near = np.lib.stride_tricks.sliding_window_view(padded, 2 * _LAGS + 1)[rows]
    table = pd.DataFrame(values).replace([np.inf, -np.inf], np.nan)
    ranks = pd.concat([table, table.diff(), table.diff().diff()], axis=1).rank()
    scores = (ranks - ranks.mean()).fillna(0).to_numpy()
    return bool((np.abs(scores.T @ near) > _STANDARD_ERRORS * np.sqrt(scores.T**2 @ near**2)).any())


def _surprises(history: History) -> Floats:
    """Each move's sign, less what the calendar and the signs before it imply."""
    signs, dates = pd.Series(np.sign(np.nan_to_num(history.moves))), pd.DatetimeIndex(history.dates)
    seasons = pd.DataFrame({"month": dates.month, "day": dates.day_of_week, "hour": dates.hour})
    known = signs.shift(range(1, _OWN_LAGS + 1)).fillna(0)
    x = np.hstack([known, pd.get_dummies(seasons.astype("category"))]).astype(float)
    return np.where(signs != 0, _residuals(x * (signs != 0).to_numpy()[:, None], signs), 0)


def drivers_from_later_prices(history: History) -> Iterator[str]:
    """Name the drivers that are all but exactly a weighted sum of prices, later ones among them."""
    moves = np.pad(np.nan_to_num(history.moves), _LAGS)
    near = np.lib.stride_tricks.sliding_window_view(moves, 2 * _LAGS + 1)
    for name, values in history.drivers.items():
        changes = np.diff(carried(values), prepend=np.nan)
        rows = np.flatnonzero(np.isfinite(changes + values))[_LAGS:-_LAGS]
        y = changes[rows]
        if len(rows) > 2 * near.shape[1] and y.any():
            both, past = (
                1 - (_residuals(x, y) ** 2).sum() / (y @ y)
                for x in (near[rows], near[rows, : _LAGS + 1])
            )
            if both > max(_COPY, past + _GAIN):
                yield name


def _residuals(x: Floats, y: Any) -> Floats:
    return y - x @ np.linalg.lstsq(x, y)[0]
