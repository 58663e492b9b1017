"""How much larger than usual a kind of event makes the move."""

import math
from typing import NamedTuple

import numpy as np

from crudecast.arrays import Floats

PRIOR_CASES = 20.0
"""An absolute move scatters by about 90% of its mean and kinds differ by about 20%: (0.9/0.2)^2."""

_CAP = 10.0
_Z_95 = 1.96


class Effect(NamedTuple):
    """A kind's absolute move as a multiple of other days', both set against what was expected.

    Attributes:
        seen: The plain ratio of the two means; NaN where there is nothing to compare.
        shrunk: That ratio, pulled toward 1 where cases are few.
        low: The lower end of a 95% interval around ``shrunk``.
        high: Its upper end.
    """

    seen: float
    shrunk: float
    low: float
    high: float


def shrunk_effect(ratios: Floats, flags: Floats, prior_cases: float = PRIOR_CASES) -> Effect:
    """Estimate (n * seen + prior_cases) / (n + prior_cases) from a kind's n cases.

    Args:
        ratios: Each row's absolute move over the one expected, or NaN to leave the row out. They
            are capped, so that a day like 2020-04-20 cannot make a kind's reputation.
        flags: 1 on the kind's rows, 0 on the rows to compare them with, NaN on the rest.
        prior_cases: How many cases of no effect are added.
    """
    known = np.isfinite(ratios)
    own, others = (np.minimum(ratios[known & (flags == flag)], _CAP) for flag in (1, 0))
    if not (len(own) and others.any()):
        return Effect(math.nan, 1.0, math.nan, math.nan)
    seen = float(own.mean() / others.mean())
    trust = len(own) / (len(own) + prior_cases)
    shrunk = trust * seen + 1 - trust
    # A few cases can happen to agree, so they never count as steadier than other days.
    scatter = max(each.std() / each.mean() for each in (own, others) if each.any())
    error = scatter * math.sqrt(1 / (len(own) + prior_cases) + trust**2 / len(others))
    return Effect(seen, shrunk, shrunk * math.exp(-_Z_95 * error), shrunk * math.exp(_Z_95 * error))
