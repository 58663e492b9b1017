"""Dates as a page speaks them."""

import numpy as np
import pandas as pd


def day(date: np.datetime64 | pd.Timestamp, year: bool = True) -> str:
    """Write a date as 24 Jun 2024, with its time if it has one."""
    moment = pd.Timestamp(date)
    words = f"{moment.day} {month(moment) if year else moment.month_name()[:3]}"
    return words if moment == moment.normalize() else f"{words} {moment:%H:%M}"


def month(date: np.datetime64 | pd.Timestamp | str) -> str:
    """Write a month as Jun 2024, whatever the locale."""
    moment = pd.Timestamp(date)
    return f"{moment.month_name()[:3]} {moment.year}"


def weekday(date: np.datetime64 | pd.Timestamp) -> str:
    """Write a day that is near as Wed 3 Jul."""
    return f"{pd.Timestamp(date).day_name()[:3]} {day(date, year=False)}"
