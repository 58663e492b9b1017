"""Scores of point forecasts.

Each takes the observed prices first, as finite arrays of one length, and gives NaN where the
score is undefined.
"""

import math

import numpy as np

from crudecast.arrays import Floats
from crudecast.scores.undefined import mean, ratio, spread

NEAR_ZERO = 0.05
"""A price at or under this share of the median price makes percentage errors meaningless."""


def rmse(y: Floats, forecast: Floats) -> float:
    """Root mean squared error, in price units.

    Examples:
        >>> rmse(np.array([70.0, 80.0]), np.array([71.0, 73.0]))
        5.0
    """
    return math.sqrt(mean((y - forecast) ** 2))


def mae(y: Floats, forecast: Floats) -> float:
    """Mean absolute error, in price units.

    Examples:
        >>> mae(np.array([70.0, 80.0]), np.array([71.0, 73.0]))
        4.0
    """
    return mean(np.abs(y - forecast))


def mape(y: Floats, forecast: Floats) -> float:
    """Mean absolute percentage error, as a fraction; NaN if any price is negative or near zero.

    Examples:
        >>> round(mape(np.array([70.0, 80.0]), np.array([71.0, 73.0])), 3)
        0.051
    """
    return mean(np.abs(y - forecast) / y) if _clear_of_zero(y) else math.nan


def var(y: Floats, forecast: Floats) -> float:
    """Standard deviation of ``|error| / y``, a measure of stability; withheld as MAPE is.

    Examples:
        >>> round(var(np.array([70.0, 80.0]), np.array([71.0, 73.0])), 3)
        0.037
    """
    return float(np.std(np.abs(y - forecast) / y)) if _clear_of_zero(y) else math.nan


def r2(y: Floats, forecast: Floats) -> float:
    """Coefficient of determination, ``1 - MSE / variance``; NaN for constant prices.

    Examples:
        >>> r2(np.array([70.0, 80.0]), np.array([71.0, 79.0]))
        0.96
    """
    if not spread(y) > 0:
        return math.nan
    return 1 - ratio(mean((y - forecast) ** 2), y.var())


def theil_u1(y: Floats, forecast: Floats) -> float:
    """Theil's U1: RMSE over the summed root mean squares of price and forecast, from 0 to 1.

    Examples:
        >>> round(theil_u1(np.array([70.0, 80.0]), np.array([71.0, 73.0])), 3)
        0.034
    """
    return ratio(rmse(y, forecast), math.sqrt(mean(y**2)) + math.sqrt(mean(forecast**2)))


def theil_u2(y: Floats, forecast: Floats, no_change: Floats) -> float:
    """Theil's U2: RMSE over that of the no-change forecast. Under 1 is better.

    Examples:
        >>> theil_u2(np.array([70.0, 80.0]), np.array([71.0, 79.0]), np.array([72.0, 78.0]))
        0.5
    """
    return ratio(rmse(y, forecast), rmse(y, no_change))


def theil_shares(y: Floats, forecast: Floats) -> tuple[float, float, float]:
    """Theil's shares of the MSE, summing to 1: a wrong mean, a wrong spread and the rest.

    Examples:
        >>> theil_shares(np.array([70.0, 80.0]), np.array([71.0, 81.0]))
        (1.0, 0.0, 0.0)
    """
    error = y - forecast
    squared = mean(error**2)
    if not squared > 0:
        return math.nan, math.nan, math.nan
    bias = mean(error) ** 2 / squared
    variance = float(forecast.std() - y.std()) ** 2 / squared
    # Equal to 2 (s_f s_y - cov) / MSE, which would lose digits by cancellation.
    return bias, variance, max(1 - bias - variance, 0.0)


def _clear_of_zero(y: Floats) -> bool:
    return y.size > 0 and bool(y.min() > NEAR_ZERO * np.median(np.abs(y)))
