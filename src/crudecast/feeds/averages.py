"""A period's average is known only when the period ends, whatever day its row is dated."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from crudecast.arrays import Dates
from crudecast.errors import flag
from crudecast.feeds.quotes import Quotes
from crudecast.feeds.reading.words import words_of
from crudecast.feeds.rows import NothingYet
from crudecast.market.averaging import AVERAGES_TO, period_ends, period_means
from crudecast.market.calendars import FRIDAY, MONTHS
from crudecast.market.character import alike_in_moves

_WORDS = frozenset({"average", "avg", "mean"})
_FRED = re.compile(r"[MA](COIL|HOIL|GAS|JFUEL|DFUEL|HHNG)[A-Z]*|P[A-Z]+USD[MQA]|WTISPLC", re.I)
"""FRED's names for monthly, quarterly and yearly averages."""
_NEARLY_OVER = np.timedelta64(4, "D")
_FIRST_PERIODS = 36


def at_period_ends(target: Quotes, drivers: Iterable[Quotes], today: np.datetime64) -> Quotes:
    """Date a series of averages by the ends of their periods, and drop one that is not over.

    It is one if ``quote`` or its source says so, or if a driver averages to it when so dated.
    """
    calendar, drivers = target.calendar, list(drivers)
    if not calendar.slow or target.quote in ("front", "spot"):
        return target
    ends, monthly = period_ends(target.dates, calendar.frequency), calendar.frequency in MONTHS
    early = (ends - target.dates >= _NEARLY_OVER).mean() > 0.5
    if not early or len(np.unique(ends)) < len(ends):
        return target
    likeness = [_likeness(target, dates, drivers) for dates in (target.dates, ends)]
    if likeness[0] > max(AVERAGES_TO, likeness[1]):
        return target
    said = target.quote == "average" or (monthly and _labelled_average(target))
    if not (said or likeness[1] > AVERAGES_TO):
        unseen = (
            "Each row sees its drivers as they stood on its own date, early in its period. If the"
            f" prices are averages, give {flag('quote')} average, so that it sees the whole period."
        )
        return target.noting(unseen) if monthly and drivers else target

    over = ends <= today
    if not over.any():
        raise NothingYet(
            f"No period of {target.name} was over by {today}. Give a later {flag('as_of')}."
        )
    why = "" if said else ", since a driver averages to them"
    notes = [f"Took the prices to be averages{why}, and dated each by its period's end."]
    if not over.all():
        notes.append(
            f"Left out the period that ends on {calendar.label(ends[-1])}: it is not over."
        )
    return replace(
        target.noting(*notes),
        dates=ends[over],
        columns={role: values[over] for role, values in target.columns.items()},
        calendar=replace(calendar, anchor=31 if monthly else FRIDAY, spot=True),
        quote="average",
    )


def _labelled_average(target: Quotes) -> bool:
    """Tell a series whose heading says so, or that came from a service."""
    heading = target.taken.get("close", "")
    return bool(
        target.address or _WORDS.intersection(words_of(heading)) or _FRED.fullmatch(heading)
    )


def _likeness(target: Quotes, ends: Dates, drivers: list[Quotes]) -> float:
    """The best correlation of its changes with a driver's averages', in their first periods."""
    best = 0.0
    for driver in drivers:
        changes = np.diff(period_means(ends, driver.dates, driver.dates, driver.close))
        first = np.flatnonzero(np.isfinite(changes))[:_FIRST_PERIODS]
        best = max(best, alike_in_moves(changes[first], np.diff(target.close)[first]))
    return best
