"""Calendar months of a history: where they end, and what prices average over them."""

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats, Ints
from crudecast.market.calendars import ONE_MONTH
from crudecast.market.history import History

_WEEKEND = np.timedelta64(2, "D")


def month_ends(history: History) -> Ints:
    """Find the rows that are the last of their month; the calendar decides for the newest."""
    following = history.calendar.after(history.dates[-1], 1)
    return np.flatnonzero(np.diff(np.append(history.dates, following).astype("M8[M]")))


def settled_averages(history: History) -> pd.Series:
    """Average the closes of each month that is over, unless the prices start well into it."""
    averages = past_averages(history)
    return averages if len(history) - 1 in month_ends(history) else averages.iloc[:-1]


def past_averages(history: History) -> pd.Series:
    """Give ``settled_averages``, and then the last month's as far as it is known."""
    averages = (
        pd.Series(history.close).groupby(pd.DatetimeIndex(history.dates).to_period("M")).mean()
    )
    first = history.dates[0]
    bar = np.diff(history.calendar.after(first, 6)).min()
    partial = first - first.astype("M8[M]") > bar + _WEEKEND
    return averages.iloc[int(partial) :]


def days_through(history: History, months: int) -> Dates:
    """Date the bars that are left in the current month and in ``months`` more."""
    today = history.dates[-1]
    dates = history.calendar.after(today, 31 * (months + 1))
    return dates[dates.astype("M8[M]") <= today.astype("M8[M]") + months * ONE_MONTH]


def months_behind(history: History, month: pd.Period) -> int:
    """Count the months from its last price's to this one: after a holiday there may be one."""
    return (month - pd.Period(history.dates[-1], "M")).n


def monthly_averages(history: History, months: int, prices: Floats) -> Floats:
    """Average the current month and ``months`` more, given later prices along a first axis.

    The current month's days so far enter as they were.
    """
    month = history.dates[-1].astype("M8[M]")
    left = days_through(history, months).astype("M8[M]")
    so_far = history.close[history.dates.searchsorted(month) :]
    current, *later, _ = np.split(
        prices, left.searchsorted(month + np.arange(months + 1) * ONE_MONTH, "right")
    )
    fixed = (so_far.sum() + current.sum(axis=0)) / (len(so_far) + len(current))
    return np.array([fixed, *(days.mean(axis=0) for days in later)])
