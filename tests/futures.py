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


def gaussian_walk(rows=4000, seed=0, level=1000.0):
    """Independent normal changes with a deviation of one."""
    changes = np.random.default_rng(seed).normal(size=rows)
    return pd.Series(level + changes.cumsum(), pd.bdate_range(end="2021-01-15", periods=rows))


def known_bands(history, quantile, steps):
    """A distribution whose step-h change is ``quantile(p)`` times the root of h."""
    changes = np.sqrt(np.arange(1, steps + 1))[:, None] * quantile(GRID)
    return Quantiles(history.close[-1] + changes)
