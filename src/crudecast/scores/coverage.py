"""Tests of how often, and how independently, a band or a value at risk is breached.

Each takes the breaches in time order and a level in percent. The tests assume independent rows,
so where forecasts overlap by ``step`` rows they use every ``step``-th.
"""

import numpy as np

from crudecast.arrays import Bools, Floats
from crudecast.scores.significance import UNDEFINED, Significance

BASEL_DAYS = 250


def kupiec(breached: Bools, level: float, step: int = 1) -> Significance:
    """Kupiec's (1995) proportion-of-failures test: do breaches come as often as promised?

    Examples:
        >>> round(kupiec(np.arange(100) < 10, 95).pvalue, 3)
        0.042
    """
    breached = breached[::step]
    if not breached.size:
        return UNDEFINED
    from arch.univariate.backtest import kupiec_pof

    # arch takes probabilities up to a half, and the test is the same with the outcomes swapped.
    rare = breached if level >= 50 else ~breached
    result = kupiec_pof(*_as_losses(rare), p=min(level, 100 - level) / 100)
    return Significance(float(result.stat), float(result.pval))


def christoffersen(breached: Bools, step: int = 1) -> Significance:
    """Christoffersen's (1998) independence test: does a breach change the odds of the next?

    NaN unless there are both breaches and rows without one.

    Examples:
        >>> christoffersen(np.arange(100) < 10).pvalue < 0.01
        True
    """
    breached = breached[::step]
    if breached.all() or not breached.any():
        return UNDEFINED
    from arch.univariate.backtest import christoffersen_independence

    result = christoffersen_independence(*_as_losses(breached))
    return Significance(float(result.stat), float(result.pval))


def traffic_light(breached: Bools, level: float = 99, step: int = 1) -> str | None:
    """Give the Basel zone, ``green``, ``yellow`` or ``red``, of the last 250 independent rows.

    A shorter record is judged whole, by the same binomial thresholds; an empty one gives None.

    Examples:
        >>> traffic_light(np.arange(250) < 5)
        'yellow'
    """
    breached = breached[::step]
    if not breached.size:
        return None
    from arch.univariate import backtest

    window = min(BASEL_DAYS, len(breached))
    return backtest.traffic_light(*_as_losses(breached), p=1 - level / 100, window=window).zone


def _as_losses(breached: Bools) -> tuple[Floats, Floats]:
    """Give returns and a value at risk that arch reads as these breaches."""
    return np.where(breached, -1.0, 0.0), np.full(len(breached), 0.5)
