"""How closely two tied series must move over months: no less so than on their own record.

A spread's long view reverts only where its past clearly says so. Otherwise it is a random walk,
which would carry the loose correlation of single days out to years.
"""

import numpy as np

from crudecast.arrays import Floats
from crudecast.forecasters.scenarios.long_view import HORIZONS, RECORD_HALF_LIFE
from crudecast.forecasters.scenarios.reversion import GAP_HALF_LIFE, closed, overlap
from crudecast.forecasters.scenarios.term_structure import MONTH
from crudecast.market.history import History

_YEAR = np.timedelta64(365, "D")
_CLOSEST = 1 - 1e-9


def least_correlations(own: History, lead: History, sign: float, years: Floats) -> Floats:
    """Give the correlation of past changes over so many years, less one standard error.

    A span keeps a shorter one's where that is higher, since long spans have few cases.

    Args:
        sign: -1 for series that move against each other, whose correlation is then turned over.
    """
    dates, ours, theirs = np.intersect1d(own.dates, lead.dates, return_indices=True)
    closes = np.array([own.close[ours], sign * lead.close[theirs]])
    weights = 0.5 ** ((dates[-1] - dates) / _YEAR / RECORD_HALF_LIFE)
    bars = min(own.calendar.bars_per_year, lead.calendar.bars_per_year)
    spans = np.maximum(np.round(HORIZONS * bars), 1).astype(int)
    found = [_surely(closes[:, n:] - closes[:, :-n], weights[n:], n) for n in spans]
    return np.interp(np.log(years), np.log(HORIZONS), np.maximum.accumulate(found))


def past_first_month(years: Floats) -> Floats:
    """Give a weight that is 0 for the month in which today's bands know best, and then nears 1."""
    return closed(np.maximum(years - MONTH, 0), GAP_HALF_LIFE)


def tightened(led: Floats | float, spread: Floats, least: float, weight: float) -> Floats:
    """Give what ranks one step's paths: ``led + spread``, unless that follows ``led`` too loosely.

    Args:
        least: The correlation with ``led`` under which it does.
        weight: How much of the way to that correlation it is then brought.
    """
    total = led + spread
    if not (weight and np.ptp(led) and np.ptp(total)):
        return total
    ours, theirs = ((each - np.mean(each)) / np.std(each) for each in (total, led))
    drawn = np.mean(ours * theirs)
    if not -_CLOSEST < drawn < least:
        return total
    wanted, apart = drawn + weight * (least - drawn), ours - drawn * theirs
    return wanted * theirs + np.sqrt((1 - wanted**2) / (1 - drawn**2)) * apart


def _surely(changes: Floats, weights: Floats, span: int) -> float:
    """Lower a correlation by the standard error of Fisher's z; 0 with too few cases to have one."""
    (ours, shared), (_, theirs) = changes * weights @ changes.T
    if not (ours and theirs):
        return 0.0
    cases = weights.sum() ** 2 / (weights @ weights) / overlap(span)
    if cases <= 3:
        return 0.0
    correlation = np.clip(shared / np.sqrt(ours * theirs), 0, _CLOSEST)
    return float(np.tanh(np.arctanh(correlation) - 1 / np.sqrt(cases - 3)))
