"""Series whose rows are the averages of weeks, months, quarters or years."""

import numpy as np

from crudecast.arrays import Dates, Floats
from crudecast.market.calendars import FRIDAY, MONTHS, ONE_DAY, weekday

AVERAGE = "average:"
"""Begins the column of a faster driver's mean over each row's period."""
AVERAGES_TO = 0.9
"""The correlation of changes from which a driver's averages count as the series' own.

A walk's closes reach 0.6 with its averages.
"""


def period_ends(dates: Dates, frequency: str) -> Dates:
    """Give the last day of each date's month, quarter or year, or its week's Friday if later."""
    days = dates.astype("M8[D]")
    if frequency == "weekly":
        return (days + np.maximum(FRIDAY - weekday(days), 0) * ONE_DAY).astype(dates.dtype)
    months = MONTHS[frequency]
    following = (days.astype("M8[M]").astype(int) // months + 1) * months
    return (following.astype("M8[M]").astype("M8[D]") - ONE_DAY).astype(dates.dtype)


def period_means(ends: Dates, dates: Dates, known: Dates, prices: Floats) -> Floats:
    """Average the prices dated after one end and known by the next; NaN without two of them."""
    stops = known.searchsorted(ends, "right")
    starts = np.append(len(prices), dates.searchsorted(ends[:-1] + ONE_DAY))
    counts, sums = stops - starts, np.append(0, prices.cumsum())
    return np.where(counts > 1, (sums[stops] - sums[starts]) / np.maximum(counts, 1), np.nan)
