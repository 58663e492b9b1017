"""When futures expire."""

from functools import cache

import numpy as np

from crudecast.arrays import Dates
from crudecast.market.calendars import ONE_DAY, ONE_MONTH, business_days
from crudecast.market.instruments import INSTRUMENTS


def expiry_dates(market: str | None, delivery: Dates) -> Dates:
    """Give the last trading day, as ``datetime64[D]``, of each delivery month's contract.

    With no market it is taken to be the last day of the month before.
    """
    months = np.asarray(delivery, "M8[M]")
    if market is None:
        return months.astype("M8[D]") - ONE_DAY
    instrument = INSTRUMENTS[market]
    trading = business_days(instrument.business_days, months.min() - 2 * ONE_MONTH, months.max())
    dates = np.empty(months.shape, "M8[D]")
    for number, rule in enumerate(instrument.expiry):
        early = np.zeros(months.shape, bool)
        for ending in rule.early.split():
            early |= np.char.endswith(months.astype(str), ending)
        fixed = (months - rule.months_before * ONE_MONTH).astype("M8[D]") + (rule.day - 1) * ONE_DAY
        days = np.busday_offset(fixed, -rule.back - early, roll="backward", busdaycal=trading)
        dates = np.where((number == 0) | (months >= np.datetime64(rule.since)), days, dates)
    return dates


def front_month(market: str | None, dates: Dates | np.datetime64) -> Dates:
    """Give the delivery month, ``datetime64[M]``, of the front contract on each date.

    A contract is still the front one on the day that it expires.
    """
    days = np.asarray(dates, "M8[D]")
    first, last = (int(end.astype("M8[Y]").astype(int)) for end in (days.min(), days.max()))
    months, expiries = _contracts(market, first, last)
    return months[np.searchsorted(expiries, days)]


@cache
def _contracts(market: str | None, first_year: int, last_year: int) -> tuple[Dates, Dates]:
    months = np.arange(12 * first_year, 12 * last_year + 16).astype("M8[M]")
    return months, expiry_dates(market, months)
