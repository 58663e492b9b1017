"""Refit points, anchored to the calendar so that no run depends on where it starts."""

from typing import Any, NamedTuple

import numpy as np

from crudecast.arrays import Ints
from crudecast.engine.settings import setting
from crudecast.market.history import History

Schedule = str | tuple[np.datetime64, ...]
"""A calendar period, or the exact dates on which to refit."""

_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "3M", "year": "Y"}
# Hourly bars come some 24 times as fast, so a period of that many bars is that much shorter.
_INTRADAY = {"day": "h", "week": "6h", "month": "D", "quarter": "W", "year": "2W"}


class RefitSpan(NamedTuple):
    """One fit, at row ``refit``, and the cutoffs ``first`` to ``last`` that it serves."""

    refit: int
    first: int
    last: int


def refit_setting(default: str) -> Any:
    """Declare a model's refit period."""
    return setting(default, "how often it is refitted", choices=tuple(_PERIODS))


def refit_spans(
    history: History, schedule: Schedule, ready: int, first: int, last: int
) -> list[RefitSpan]:
    """Split the cutoffs ``first`` to ``last`` among their refit points.

    A refit point is the first row of each period, or row ``ready`` if the model could not fit
    before it. Cutoffs before ``ready`` get no span.
    """
    first = max(first, ready)
    if first > last:
        return []
    starts = _period_starts(history, schedule)
    later = starts[(starts > first) & (starts <= last)].tolist()
    refits = [int(starts[starts <= first].max(initial=ready)), *later]
    ends = [start - 1 for start in later] + [last]
    return [
        RefitSpan(refit, max(refit, first), end) for refit, end in zip(refits, ends, strict=True)
    ]


def _period_starts(history: History, schedule: Schedule) -> Ints:
    if isinstance(schedule, tuple):
        return np.unique(np.searchsorted(history.dates, np.array(schedule, history.dates.dtype)))
    units = _INTRADAY if history.calendar.bars_per_year > 1000 else _PERIODS
    unit = units[schedule]
    # NumPy's weeks begin on Thursday.
    periods = (history.dates + np.timedelta64(3 * ("W" in unit), "D")).astype(f"datetime64[{unit}]")
    return np.flatnonzero(periods[1:] != periods[:-1]) + 1
