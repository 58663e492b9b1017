"""What moves the long view's centre off the curve: gaps that close, and slow reversion.

Each function takes many rows at once and reads nothing after each, so the code that gives today's
centre also gives the record that it is calibrated on. Times are in years.
"""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.features.returns import OUTLIER, smooth
from crudecast.forecasters.scenarios.term_structure import MONTH, WEEK, Market

GAP_HALF_LIFE = MONTH
"""How soon an unusual gap to the curve halves. From a fortnight to two months does as well."""

_GAP_MEMORY = 2.0
"""The usual gap is the median of this span."""
_MEAN_HALF_LIFE = 4.0
"""That of the mean to which a price slowly reverts."""
_RANGE = 0.7
"""The standard deviation of a log price about that mean, in the very long run."""
_FASTEST = 0.7
"""No price is presumed to revert faster, a half-life of a year, unless its own past shows it."""
_SPREAD_RATE = 1.4
"""That of a spread whose moves are wholly transient: a half-life of six months."""
_FAR = 1.0
"""A log distance beyond this pulls no harder, being more likely a trend than an excursion."""

_MEMORIES = (WEEK, MONTH, 0.25, 1.0, 3.0)
_SHARES = 1 - 0.5 ** np.arange(0.5, 7, 0.5)
_DOUBT = 2.5
"""The t statistic under which a series' own reversion is taken for luck."""


@dataclass(frozen=True)
class Transient:
    """The part of a series' moves that is later undone, as in an ARIMA(1, 1, 1).

    Attributes:
        memory: The half-life of the exponentially weighted mean that the series returns to.
        share: How much of the distance to that mean closes.
        half_life: How soon half of that share does.
    """

    memory: float = 1.0
    share: float = 0.0
    half_life: float = GAP_HALF_LIFE

    @classmethod
    def fit(cls, market: Market) -> "Transient":
        """Find what best forecast changes over 1, 3 and 6 months; keep only a clear effect."""
        steps = np.array([market.bars(months * MONTH) for months in (1, 3, 6)])
        sizes = market.size(0.25) * (market.returns.base if market.positive else 1)
        rows = np.arange(steps[1], len(market) - steps[-1], market.bars(WEEK))
        rows = rows[sizes[rows] > 0]
        unit = sizes[rows, None] * np.sqrt(steps)
        came = (market.close[rows[:, None] + steps] - market.close[rows, None]) / unit
        came, best, found = np.clip(came, -OUTLIER, OUTLIER), 0.0, cls()
        for memory in _MEMORIES:
            said = (_mean(market, memory) - market.close)[rows, None] / unit
            said /= np.maximum(np.abs(said[:, :1]) / OUTLIER, 1)
            agreement, spread = (said * came).sum(axis=0), (said**2).sum(axis=0)
            half_lives = memory * (1 - _SHARES)
            slopes = _SHARES[:, None] * closed(steps / market.bars_per_year, half_lives[:, None])
            gains = (2 * slopes * agreement - slopes**2 * spread).sum(axis=1)
            error = np.sqrt(
                overlap(steps[0] / market.bars(WEEK)) * np.sum((said * came)[:, 0] ** 2)
            )
            if gains.max() > best and agreement[0] > _DOUBT * error:
                best, at = gains.max(), gains.argmax()
                share = _SHARES[at] * (1 - (_DOUBT * error / agreement[0]) ** 4)
                found = cls(memory, float(share), float(half_lives[at]))
        return found


def closed(years: Floats, half_life: Floats | float) -> Floats:
    """Give the share of a distance that has closed after so long."""
    return 1 - 0.5 ** (years / half_life)


def overlap(spacings: Floats | float) -> Floats:
    """Count the cases that are worth one, when each spans this many times their spacing."""
    return np.maximum(2 / 3 * spacings, 1)


def closing(
    market: Market, transient: Transient, rows: Ints, years: Floats, moved: float
) -> Floats:
    """Give what the closing of an unusual gap adds to the price, (rows, steps).

    The gap is to the curve where there is one, and otherwise to the series' own recent mean.

    Args:
        years: For each step, how long the gap has had to close.
        moved: A change that is forecast already, and so has done part of the closing.
    """
    price, quick = market.close[rows] + moved, closed(years, GAP_HALF_LIFE)
    # A price cannot stay at zero or below, as on 2020-04-20: that is a squeeze, and no level.
    usual = _trailing_median(market.close, rows, market.bars(MONTH), 1)
    squeeze = np.where(market.positive & (market.close[rows] <= 0), usual - price, 0)
    own = transient.share * (_mean(market, transient.memory)[rows] - price - squeeze)
    alone = np.outer(own, closed(years, transient.half_life)) + np.outer(squeeze, quick)
    if market.forwards is None:
        return alone
    quoted = market.forwards.newest[rows]
    usual = _trailing_median(market.gap, quoted, market.bars(_GAP_MEMORY), market.bars(WEEK))
    excess = np.nan_to_num(market.gap[quoted] + moved - usual)
    return np.where(quoted[:, None] >= 0, -np.outer(excess, quick), alone)


def reversion_rate(market: Market, transient: Transient, deviations: Floats) -> Floats:
    """Give the yearly rate that keeps a price with these standard deviations a bar in its range.

    It is the Ornstein-Uhlenbeck identity, rate = variance / (2 range^2). So oil reverts over
    years and faster in a crisis, and an exchange rate all but never. A spread has no such range,
    and is presumed to revert slowly only as far as it has shown that it does so quickly.
    """
    if not market.positive:
        return np.full_like(deviations, _SPREAD_RATE * transient.share)
    return np.minimum(deviations**2 * market.bars_per_year / (2 * _RANGE**2), _FASTEST)


def pull(market: Market, rows: Ints, prices: Floats, rates: Floats) -> Floats:
    """Give what slow reversion at these rates adds to these prices, (rows, steps).

    The distance is measured from each later price, so what the curve expects is not added twice.
    """
    mean = _mean(market, _MEAN_HALF_LIFE)[rows, None]
    share = -np.expm1(-rates.cumsum(axis=1) / market.bars_per_year)
    if not market.positive:
        return share * (mean - prices)
    ratio = np.divide(mean, prices, out=np.ones_like(prices), where=(prices > 0) & (mean > 0))
    return prices * np.expm1(share * np.clip(np.log(ratio), -_FAR, _FAR))


def _mean(market: Market, years: float) -> Floats:
    return smooth(market.close, years * market.bars_per_year)


def _trailing_median(values: Floats, rows: Ints, span: int, stride: int) -> Floats:
    """The median of every ``stride``-th of the ``span`` values up to each row, passing over NaN."""
    window = rows[:, None] - np.arange(0, span, stride)
    ordered = np.sort(np.where(window >= 0, values[np.maximum(window, 0)], np.nan), axis=1)
    count = np.isfinite(ordered).sum(axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.hstack([count - 1, count]) // 2, axis=1).mean(axis=1)
