"""Bars that a series lacks, and so how many steps each of its changes took."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.market.calendars import DAY, MONTHS, ONE_DAY, WEEK, Calendar

_LONGEST_HOLIDAY = 2
"""In weekdays, as at Easter and Christmas."""
_RECENT_ROWS, _MOST_HOLIDAYS = 40, 8


def missing_bars(dates: Dates, calendar: Calendar) -> np.ndarray:
    """Count the bars that the calendar expects strictly between each row and the next."""
    if calendar.intraday:
        weeks, seconds = np.divmod(dates.astype(np.int64) + 3 * DAY, WEEK)
        before, through = (
            weeks * len(calendar.slots) + np.searchsorted(calendar.slots, seconds, side)
            for side in ("left", "right")
        )
        return before[1:] - through[:-1]
    days = dates.astype("M8[D]")
    if calendar.frequency == "daily":
        trading = calendar.trading_days(days[0], days[-1])
        return np.busday_count(days[:-1] + ONE_DAY, days[1:], busdaycal=trading)
    length = 7 if calendar.frequency == "weekly" else 30.44 * MONTHS[calendar.frequency]
    return np.maximum(np.round(np.diff(days).astype(np.int64) / length).astype(np.int64) - 1, 0)


def steps_taken(dates: Dates, calendar: Calendar) -> Floats:
    """Count the steps from the row before to each row. A weekend or a holiday is one step.

    With no market to list the holidays, one or two missing weekdays are taken for one, unless the
    rows up to there skip days far more often than any market closes.
    """
    if not (calendar.intraday or calendar.frequency == "daily"):
        return np.append(1.0, 1.0 + missing_bars(dates, calendar))
    days = np.maximum(missing_bars(dates, replace(calendar, frequency="daily")), 0)
    if calendar.market is None and days.any():
        skips = pd.Series(days > 0).rolling(_RECENT_ROWS, min_periods=1).sum().to_numpy()
        days[(days <= _LONGEST_HOLIDAY) & (skips <= _MOST_HOLIDAYS)] = 0
    bars_a_day = round(calendar.bars_per_year / 260) if calendar.intraday else 1
    return np.append(1.0, 1.0 + days * bars_a_day)
