"""Which rows a question is asked at."""

from collections.abc import Callable

import numpy as np

from crudecast.api.options import Span
from crudecast.arrays import Ints
from crudecast.errors import InputError, flag
from crudecast.market.calendars import last_second
from crudecast.market.history import History

Cutoffs = Callable[[History, int], Ints]
"""Picks a series' cutoffs, given the first row at which all models can forecast."""

_RECENT_CUTOFFS = 250


def recent(history: History, ready: int) -> Ints:
    """Today's cutoff, and enough before it to give a model a record."""
    return np.arange(max(ready, len(history) - 1 - _RECENT_CUTOFFS), len(history))


def today(history: History, ready: int) -> Ints:
    """The last cutoff alone."""
    return np.array([len(history) - 1])


def between(span: Span, every: int = 1) -> Cutoffs:
    """The cutoffs from ``start`` to ``end``, both included; with no start, all that can be had."""

    def cutoffs(history: History, ready: int) -> Ints:
        label, dates = history.calendar.label, history.dates
        first = ready if span.start is None else dates.searchsorted(span.start)
        stop = len(history if span.end is None else history.upto(last_second(span.end)))
        start = f"{flag('start')} {span.start or label(dates[ready])}"
        if first >= stop:
            raise InputError(
                f"{history.name} has no row from {start} to {span.end or 'its end'}: it runs"
                f" from {label(dates[0])} to {label(dates[-1])}. Choose dates within that."
            )
        if first < ready:
            raise InputError(
                f"{history.name} has {first + 1} rows by {start}, and {ready + 1} are"
                f" needed. Start on {label(dates[ready])} or later, or give a longer history."
            )
        return np.arange(first, stop, every)

    return cutoffs
