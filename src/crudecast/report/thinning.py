"""Which rows of long series a chart draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints


def thin(values: Floats, points: int) -> Ints:
    """Pick about ``points`` positions: the ends, and each stretch's low, high and first gap."""
    if len(values) <= points:
        return np.arange(len(values))
    stretch = -(-2 * len(values) // points)
    rows = np.pad(values, (0, -len(values) % stretch), mode="edge").reshape(-1, stretch)
    gaps = np.isnan(rows)
    starts = stretch * np.arange(len(rows))
    lowest = starts + np.where(gaps, np.inf, rows).argmin(axis=1)
    highest = starts + np.where(gaps, -np.inf, rows).argmax(axis=1)
    missing = (starts + gaps.argmax(axis=1))[gaps.any(axis=1)]
    return np.unique(np.r_[0, lowest, highest, missing, len(values) - 1])


def shared_rows(lines: Sequence[pd.Series], marks: Sequence[pd.Series], rows: int) -> pd.Index:
    """Pick about ``rows`` dates for all traces: the marked ones, and each line's highs and lows."""
    every = _union([series.index for series in (*lines, *marks)])
    if len(every) <= rows:
        return every
    marked = [_picked(series, rows // len(marks)) for series in marks]
    left = max(rows - sum(map(len, marked)), rows // 2)
    return _union([*marked, *(_picked(series, left // len(lines)) for series in lines)])


def _picked(series: pd.Series, points: int) -> pd.Index:
    return series.index[thin(series.to_numpy(float), max(points, 2))]


def _union(indexes: Sequence[pd.Index]) -> pd.Index:
    first, *others = [index for index in indexes if len(index)] or [pd.Index([])]
    return first.append(others).unique().sort_values()
