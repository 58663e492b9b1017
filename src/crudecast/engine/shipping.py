"""A batch of tasks as bytes. Tasks on one series overlap, so their rows are sent only once."""

import io
import pickle
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numpy.lib.array_utils import byte_bounds

from crudecast.arrays import Floats
from crudecast.engine.task import Task


def shipped(batch: Sequence[Task]) -> bytes:
    """Pickle tasks, with no row but those that one of them holds."""
    file = io.BytesIO()
    _Shipper(file, _reductions(batch)).dump(batch)
    return file.getvalue()


def received(batch: bytes) -> list[Task]:
    """Undo ``shipped``."""
    return pickle.loads(batch)


class _Shipper(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, reductions: dict[int, tuple]) -> None:
        super().__init__(file)
        self._reductions = reductions

    def reducer_override(self, value: Any) -> Any:
        return self._reductions.get(id(value)) or super().reducer_override(value)


class _View(NamedTuple):
    """A column, and the addresses that it spans within the array that it was cut from."""

    whole: tuple[int, int]
    low: int
    high: int
    column: np.ndarray


def _reductions(batch: Sequence[Task]) -> dict[int, tuple]:
    """Say how to rebuild each column, by its ``id``, from fewer bytes than its own."""
    found: dict[int, tuple] = {}
    views = []
    for column in _columns(batch):
        if column.ndim == 1 and column.flags.c_contiguous:
            views.append(_View((id(column.base), column.dtype.num), *byte_bounds(column), column))
        elif column.ndim > 1 and len(column):
            # The rows of a needed model are NaN before its record begins.
            first = int(np.isnan(column).reshape(len(column), -1).all(axis=1).argmin())
            found[id(column)] = _padded, (column[first:], first)
    for run in _overlapping(views):
        start, size = run[0].low, run[0].column.itemsize
        covered = accumulate((view.high for view in run), max, initial=start)
        news = zip(run, covered, strict=False)
        stretch = np.concatenate([view.column[(end - view.low) // size :] for view, end in news])
        for _, low, high, column in run:
            found[id(column)] = _part, (stretch, (low - start) // size, (high - start) // size)
    return found


def _columns(batch: Sequence[Task]) -> Iterator[np.ndarray]:
    for task in batch:
        for history in (task.history, *task.history.markets.values()):
            yield from (history.dates, *history.columns.values())


def _overlapping(views: list[_View]) -> list[list[_View]]:
    """Group the views that cover one unbroken stretch of one array, in order."""
    runs: list[list[_View]] = []
    end = 0
    for view in sorted(views, key=lambda view: (view.whole, view.low)):
        if not runs or view.whole != runs[-1][0].whole or view.low >= end:
            runs.append([])
            end = 0
        runs[-1].append(view)
        end = max(end, view.high)
    return runs


def _part(stretch: np.ndarray, start: int, stop: int) -> np.ndarray:
    return stretch[start:stop]


def _padded(rows: Floats, missing: int) -> Floats:
    return np.concatenate([np.full((missing, *rows.shape[1:]), np.nan), rows])
