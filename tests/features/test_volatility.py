import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import GammaRegressor

from crudecast.features import volatility
from crudecast.features.returns import smooth, typical_move
from tests.markets import history_of, walk_prices

RNG = np.random.default_rng(0)


def test_smoothing_is_pandas():
    values = np.where(RNG.random(100) < 0.2, np.nan, RNG.normal(size=100))
    expected = pd.Series(values).ewm(halflife=7, ignore_na=True).mean()
    assert smooth(values, 7) == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_series_smoothed_abreast_and_from_a_later_row_are_as_each_alone():
    values = np.where(RNG.random((4, 100)) < 0.2, np.nan, RNG.normal(size=(4, 100)))
    assert (smooth(values, 7, first=60) == [smooth(each, 7)[60:] for each in values]).all()


def test_the_gamma_regression_is_scikit_learns():
    x = RNG.normal(size=(800, 3))
    y = RNG.gamma(2, np.exp(x @ [0.3, -0.2, 0] - 1))
    recency = 0.5 ** (np.arange(800)[::-1] / volatility._HALF_LIFE)
    oracle = GammaRegressor(alpha=volatility._RIDGE / 800, tol=1e-10).fit(x, y, recency)
    slopes = volatility._gamma_regression(np.c_[np.ones(800), x], y[:, None])[:, 0]
    assert slopes == pytest.approx([oracle.intercept_, *oracle.coef_], abs=1e-5)


def test_one_wild_day_does_not_set_volatility_for_months():
    prices = walk_prices(600)
    calm = typical_move(history_of(prices))
    prices.iloc[-60] = -40
    assert typical_move(history_of(prices))[-1] < 1.6 * calm[-1]
