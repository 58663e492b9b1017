"""The long view: later steps' medians and widths, calibrated on the model's own record.

A width is a mean absolute deviation from the median, before falls are slowed. Times are in years.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numba import njit

from crudecast.arrays import Floats, Ints
from crudecast.forecasters.scenarios.reversion import (
    GAP_HALF_LIFE,
    Transient,
    closed,
    closing,
    overlap,
    pull,
    reversion_rate,
)
from crudecast.forecasters.scenarios.term_structure import MONTH, Market, samuelson
from crudecast.market.floors import unslowed

VOLATILITY_HALF_LIFE = 0.2
"""How soon volatility's distance from its usual level halves."""

_RECENT, _USUAL = MONTH / 2, 10.0
"""The half-lives of the averages that measure today's volatility and the usual one."""
_USUAL_SPREAD = 0.75
"""A spread's volatility follows bottlenecks that come and go, and has no lasting level."""
_CURVE_MEMORY = 5.0
_DEVIATION = 1.4
"""A daily oil return's standard deviation over its mean absolute value, before 2017."""

HORIZONS = np.array([1, 3, 6, 12]) * MONTH
_MARGIN = 1.2
"""A month's mean absolute move over a day's, times root days. Fat daily tails alone give 1.12."""
RECORD_HALF_LIFE = 10.0
_PRIOR_CASES = 4.0
_MARGIN_DOUBT = 2.0
"""The t statistic under which a record leaves the margin alone."""
_TRUST_ERROR = 0.5
"""The standard deviation of the prior on ``trust``, whose mean is one."""
_LARGEST_MISS = 5.0
_STEEPEST = 1.5
"""The most a margin can be over the first month's. More is a trend, which misses on one side."""


@dataclass(frozen=True)
class LongView:
    """The slow-moving parameters, to be refitted about quarterly.

    What is left of a shock after ``t`` years is
    ``exp(-rate * t) * (lasting + (1 - lasting) * 0.5 ** (t / half_life))``.

    Attributes:
        transient: The series' own reversion, which the centre uses where there is no curve.
        lasting: The share of a shock that outlives the first weeks.
        half_life: How soon the rest halves.
        rate: How fast the lasting share fades: with a curve, Samuelson's effect.
        trust: The weight on slow reversion: 1 without a record, and less in a long trend.
        margins: Widths over what bars add up to, at 1, 3, 6 and 12 months.
    """

    transient: Transient = field(default_factory=Transient)
    lasting: float = 1.0
    half_life: float = GAP_HALF_LIFE
    rate: float = 0.0
    trust: float = 1.0
    margins: tuple[float, ...] = (_MARGIN,) * len(HORIZONS)

    @classmethod
    def fit(cls, market: Market) -> "LongView":
        """Learn from all of a market's rows. With few, the priors stand."""
        transient = Transient.fit(market)
        if by_contract := samuelson(market, _CURVE_MEMORY):
            (lasting, rate), half_life = by_contract, GAP_HALF_LIFE
        else:
            lasting, half_life = 1 - transient.share, transient.half_life
            rate = float(reversion_rate(market, transient, _DEVIATION * market.size(_USUAL))[-1])
        plain = cls(transient, lasting, half_life, rate, 1.0, (1.0,) * len(HORIZONS))
        return plain._calibrated(market)

    def centres(
        self, market: Market, rows: Ints, sizes: Floats, medians: Floats, held: int = 0
    ) -> Floats:
        """Give the median price at each step after each row, (rows, steps).

        Args:
            sizes: As from ``volatility``.
            medians: For each step, the change that another model forecasts.
            held: For this many steps, only those changes and the curve move the centre.
        """
        prices, pulls = self._parts(market, rows, sizes, medians, held)
        return prices + self.trust * pulls

    def widths(self, market: Market, rows: Ints, sizes: Floats, centres: Floats) -> Floats:
        """Add up what is left of each step's shock, in price units: (rows, steps)."""
        total = _accumulated(sizes**2, *self.response(market.bars_per_year))
        years = np.arange(1, sizes.shape[1] + 1) / market.bars_per_year
        margins = np.interp(np.log(years), np.log(HORIZONS), self.margins)
        return margins * np.sqrt(total) * market.scale(rows, centres)

    def response(self, bars_per_year: int) -> tuple[Floats, Floats]:
        """Split a shock in two: each part's share, and how much of it a step keeps."""
        slow = np.exp(-self.rate / bars_per_year)
        fast = slow * 0.5 ** (1 / (self.half_life * bars_per_year))
        return np.array([self.lasting, 1 - self.lasting]), np.array([slow, fast])

    def _parts(
        self, market: Market, rows: Ints, sizes: Floats, medians: Floats, held: int
    ) -> tuple[Floats, Floats]:
        free = np.maximum(np.arange(1, len(medians) + 1) - held, 0)
        # The time for which it was held is made up over as long again.
        years = (free + held * closed(free, max(held, 1))) / market.bars_per_year
        prices = market.close[rows, None] + medians + market.shifts(rows, len(medians))
        prices += closing(market, self.transient, rows, years, medians[-1])
        pace = np.diff(years, prepend=0) * market.bars_per_year
        rates = reversion_rate(market, self.transient, _DEVIATION * sizes) * pace
        return prices, pull(market, rows, prices, rates)

    def _calibrated(self, market: Market) -> "LongView":
        """Forecast from each past month, and learn ``trust`` and ``margins`` from the errors."""
        steps = np.array([market.bars(years) for years in HORIZONS])
        rows = np.arange(len(market) - 1 - steps[0], market.bars(0.25), -market.bars(MONTH))
        rows = rows[market.size(_USUAL)[rows] > 0]
        sizes = volatility(market, rows, steps[-1])
        prices, pulls = self._parts(market, rows, sizes, np.zeros(steps[-1]), 0)
        widths = self.widths(market, rows, sizes, prices + pulls)
        prices, pulls, widths = (each[:, steps - 1] for each in (prices, pulls, widths))

        later, clock = rows[:, None] + steps, market.returns.clock
        came = market.close.take(later, mode="clip")
        # A gap in the rows makes a span longer, and a stale price shorter or no case at all.
        taken = clock.take(later, mode="clip") - clock[rows, None]
        widths = widths * np.sqrt(np.maximum(taken, 1) / steps)
        age = (len(market) - later) / market.bars_per_year
        cases = (age > 0) * (taken > 0) * 0.5 ** (age / RECORD_HALF_LIFE)
        cases /= overlap(HORIZONS / MONTH)

        said, missed = (pulls, came - prices - pulls) / (_DEVIATION * _MARGIN * widths)
        trust = _trust(said[:, -1], missed[:, -1], cases[:, -1])
        centres = prices + trust * pulls
        misses = np.abs(unslowed(came - centres, centres * market.positive)) / widths
        return replace(self, trust=trust, margins=_margins(misses, cases))


def volatility(market: Market, rows: Ints, steps: int) -> Floats:
    """Expect ``market.sizes`` at each step after each row, going from recent to usual."""
    memories = _RECENT, _USUAL if market.positive else _USUAL_SPREAD
    recent, usual = (market.size(years)[rows, None] for years in memories)
    years = np.arange(steps) / market.bars_per_year
    return recent + (usual - recent) * closed(years, VOLATILITY_HALF_LIFE)


def _trust(said: Floats, missed: Floats, cases: Floats) -> float:
    """The posterior mean of a pull's weight, from errors of variance one at a weight of one."""
    missed = np.clip(missed, -_LARGEST_MISS, _LARGEST_MISS)
    change = cases @ (said * missed) / (cases @ said**2 + _TRUST_ERROR**-2)
    return float(np.clip(1 + change, 0, 1.5))


def _margins(misses: Floats, cases: Floats) -> tuple[float, ...]:
    """Each horizon keeps the last one's margin, unless its own mean miss clearly differs."""
    margins = [_MARGIN]
    for missed, weights in zip(misses.T, cases.T, strict=True):
        count = weights.sum() + _PRIOR_CASES
        total = weights @ np.minimum(missed / margins[-1], _LARGEST_MISS) + _PRIOR_CASES
        ratio = total / count
        # An absolute error's standard deviation is about its mean.
        t_squared = max(count * np.log(ratio) ** 2, _MARGIN_DOUBT**2)
        margins.append(float(margins[-1] * ratio ** (1 - (_MARGIN_DOUBT**2 / t_squared) ** 2)))
    return tuple(min(margin, _STEEPEST * margins[1]) for margin in margins[1:])


@njit(cache=True, nogil=True)
def _accumulated(variances: Floats, shares: Floats, keeps: Floats) -> Floats:
    """Convolve each row with the square of the response, which is a sum of exponentials."""
    total = np.zeros_like(variances)
    for a in range(len(shares)):
        for b in range(len(shares)):
            for row in range(len(variances)):
                running = 0.0
                for step in range(variances.shape[1]):
                    running = running * keeps[a] * keeps[b] + variances[row, step]
                    total[row, step] += shares[a] * shares[b] * running
    return total
