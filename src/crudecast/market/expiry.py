"""When futures expire, and what a switch of contract does to a front-month price."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from crudecast.arrays import Dates, Floats, Ints, carried
from crudecast.market.calendars import business_days
from crudecast.market.history import CURVE, History

# A series is the front month if it was within this fraction of m1 on most of its recent rows.
_TOLERANCE = 1e-4
_TRACKING_ROWS = 40
_TRACKING_SHARE = 0.7
# These WTI contracts expired a day before the rule says.
_EARLY_WTI = np.array(["2007-12", "2008-01", "2011-12", "2012-12"], "M8[M]")
_FIRST_MONTH_END_BRENT = np.datetime64("2016-03")


def expiry_dates(market: str, delivery: Dates) -> Dates:
    """Give the last trading day, as ``datetime64[D]``, of each delivery month's contract."""
    months = np.asarray(delivery, "M8[M]")
    span = months.min() - 2, months.max()
    if market == "wti":
        trading = business_days("XNYS", *span)
        back = 3 + np.isin(months, _EARLY_WTI)
        return _days_before((months - 1).astype("M8[D]") + 24, back, trading)
    trading = business_days("England", *span)
    before_new_year = (months - 1).astype(np.int64) % 12 == 0
    month_end = _days_before((months - 1).astype("M8[D]") - 1, before_new_year.astype(int), trading)
    mid_month = _days_before(months.astype("M8[D]") - 15, 1, trading)
    return np.where(months >= _FIRST_MONTH_END_BRENT, month_end, mid_month)


def _days_before(days: Dates, count: Ints | int, trading: np.busdaycalendar) -> Dates:
    return np.busday_offset(days, -count, roll="backward", busdaycal=trading)


@cache
def _contracts(market: str, first_year: int, last_year: int) -> tuple[Dates, Dates]:
    months = np.arange(12 * first_year, 12 * last_year + 16).astype("M8[M]")
    return months, expiry_dates(market, months)


def front_month(market: str, dates: Dates | np.datetime64) -> Dates:
    """Give the delivery month, ``datetime64[M]``, of the front contract on each date.

    A contract is still the front one on the day that it expires.
    """
    days = np.asarray(dates, "M8[D]")
    years = days.astype("M8[Y]").astype(np.int64)
    months, expiries = _contracts(market, int(years.min()), int(years.max()))
    return months[np.searchsorted(expiries, days)]


def roll_column(market: str, dates: Dates, close: Floats, curve: Mapping[str, Floats]) -> Floats:
    """Give the part of each day's change that is only a switch of contract.

    On the first bar after an expiry it is m2 - m1 of the bar before, or NaN if the curve lacks
    them. It is 0 on other days, and on all days for a series that has not been following m1.
    """
    crossed = np.diff(front_month(market, dates)).astype(np.int64)
    roll = np.zeros(len(dates))
    for row in np.flatnonzero(crossed).tolist():
        roll[row + 1] = _jumps(close, curve, row, crossed[row])[-1]
    return roll


def rolls_ahead(history: History, horizon: int) -> Floats:
    """Give the cumulative jump in the quoted front month at each step after the last row.

    It is read from the last row's curve: 0 until an expiry is crossed or if the series has no
    rolls, and NaN where the contract that will then be quoted is not in the curve.
    """
    market = history.calendar.market
    if market is None or "roll" not in history.columns:
        return np.zeros(horizon)
    dates = np.append(history.dates[-1], history.calendar.after(history.dates[-1], horizon))
    months = front_month(market, dates)
    crossed = (months[1:] - months[0]).astype(np.int64)
    if not crossed.any():
        return np.zeros(horizon)
    return _jumps(history.close, history.group(CURVE), len(history) - 1, crossed[-1])[crossed]


def roll_shifts(history: History, horizon: int) -> Floats:
    """Give the known jumps of a front-month quote up to each step; an unknown one adds nothing."""
    return np.nan_to_num(carried(rolls_ahead(history, horizon)))


def strays_from_front(close: Floats, front: Floats) -> bool:
    """Tell whether the newest closes are plainly not the front contract, as with a spot price."""
    close, front = close[-_TRACKING_ROWS:], front[-_TRACKING_ROWS:]
    same = np.sum(np.abs(close - front) <= _TOLERANCE * np.abs(front))
    return bool(same < _TRACKING_SHARE * np.isfinite(front).sum())


def _jumps(close: Floats, curve: Mapping[str, Floats], row: int, most: int) -> Floats:
    """Give the jump, as known at ``row``, across 0 to ``most`` expiries."""
    jumps = np.append(0.0, np.full(most, np.nan))
    if "m1" not in curve:
        return jumps
    if strays_from_front(close[: row + 1], curve["m1"][: row + 1]):
        return np.zeros(most + 1)
    for crossed in range(1, most + 1):
        if (later := curve.get(f"m{crossed + 1}")) is not None:
            jumps[crossed] = later[row] - curve["m1"][row]
    return jumps
