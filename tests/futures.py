"""Made-up futures markets, and quick calls of the decision commands."""

import numpy as np
import pandas as pd

from crudecast.engine.forecasts import GRID, Quantiles
from crudecast.market.calendars import Calendar
from crudecast.market.expiry import front_month
from tests.markets import QUIET

SMALL = {"members": "linear", "record": 60, "errors_kept": 20}
QUICK = QUIET | {"settings": SMALL, "paths": 2000}


def still_contracts(end, rows=200, spread=2.0, listed=6):
    """WTI contracts that never move, each ``spread`` above the last; m1 is 70 on the last day."""
    days = pd.bdate_range(end=end, periods=rows)
    days = days[Calendar(market="wti").is_open(days.to_numpy())]
    months = front_month("wti", days.to_numpy()).astype(int)
    front = 70 + spread * (months - months[-1])
    return pd.DataFrame({f"m{n + 1}": front + spread * n for n in range(listed)}, days)


def moving_contracts(market, rows=330, slope=1.0, seed=0, end="2021-02-01"):
    """Trading days, prices by delivery month, and each day's front month among those columns."""
    days, rng = pd.bdate_range(end=end, periods=rows), np.random.default_rng(seed)
    days = days[Calendar(market=market).is_open(days.to_numpy())]
    fronts = front_month(market, days.to_numpy()).astype(int)
    fronts -= fronts[0]
    listed = fronts[-1] + 15
    shape = 70 + slope * np.arange(listed) + rng.normal(0, 0.7, listed)
    moves = rng.normal(0, 0.6, (len(days), 1)) + rng.normal(0, 0.04, (len(days), listed))
    return days, shape + moves.cumsum(axis=0), fronts


def by_rank(days, months, fronts):
    """Lay ``moving_contracts`` out as a curve, m1 to m14."""
    prices = np.take_along_axis(months, fronts[:, None] + np.arange(14), axis=1)
    return pd.DataFrame(prices, days, [f"m{n}" for n in range(1, 15)])


def gaussian_walk(rows=4000, seed=0, level=1000.0):
    """Independent normal changes with a deviation of one."""
    changes = np.random.default_rng(seed).normal(size=rows)
    return pd.Series(level + changes.cumsum(), pd.bdate_range(end="2021-01-15", periods=rows))


def known_bands(history, quantile, steps):
    """A distribution whose step-h change is ``quantile(p)`` times the root of h."""
    changes = np.sqrt(np.arange(1, steps + 1))[:, None] * quantile(GRID)
    return Quantiles(history.close[-1] + changes)
