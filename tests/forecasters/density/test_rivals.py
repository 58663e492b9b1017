"""GARCH and EWMA against arch's and pandas' own."""

import numpy as np
import pandas as pd
from arch import arch_model
from scipy.stats import norm

import crudecast
from tests.markets import QUIET, walk_prices


def clustered(rows=900):
    rng, variance, returns = np.random.default_rng(0), 1.0, []
    for shock in rng.standard_t(8, rows) / np.sqrt(8 / 6):
        returns.append(np.sqrt(variance) * shock)
        variance = 0.04 + (0.04 + 0.1 * (shock < 0)) * returns[-1] ** 2 + 0.87 * variance
    prices = 80 * np.cumprod(1 + np.array(returns) / 100)
    return pd.Series(prices, pd.bdate_range(end="2021-02-01", periods=rows))


def test_garch_agrees_with_archs_filtered_simulation():
    prices = clustered()
    options = {"model": "garch", "horizon": 5, "level": 90, "settings": {"draws": 40_000}}
    ours = crudecast.backtest(prices, start=prices.index[-1], **options, **QUIET).frame
    fitted = arch_model(100 * prices.pct_change().dropna(), mean="Zero", o=1, dist="t").fit(
        disp="off"
    )
    random = np.random.RandomState(0)
    drawn = fitted.forecast(horizon=5, method="bootstrap", simulations=40_000, random_state=random)
    theirs = np.quantile(drawn.simulations.values[0].cumsum(axis=1), [0.05, 0.95], axis=0)
    bounds = ours[["garch-lo-90", "garch-hi-90"]].to_numpy().T / prices.iloc[-1] - 1
    np.testing.assert_allclose(100 * bounds, theirs, rtol=0.03)
    assert (ours["garch"] == prices.iloc[-1]).all()


def test_ewma_is_riskmetrics():
    prices = clustered()
    ours = crudecast.forecast(prices, model="ewma", horizon=4, level=95, **QUIET).frame
    deviation = (prices.pct_change() ** 2).ewm(alpha=0.06).mean().iloc[-1] ** 0.5
    expected = prices.iloc[-1] * (1 + norm.ppf(0.975) * deviation * np.sqrt([1, 2, 3, 4]))
    np.testing.assert_allclose(ours["ewma-hi-95"], expected)


def test_the_record_line_sets_the_bands_beside_ewma_as_if_it_had_been_walked():
    options = {"start": "2020-03-01", "horizon": 2} | QUIET
    alone = crudecast.backtest(walk_prices(), model="linear", **options)
    walked = crudecast.backtest(walk_prices(), model="linear", benchmark="ewma", **options)
    ratios = walked.scoreboard.tests.query("model == 'linear'")["pinball-ratio"]
    said = f"pinball loss is {ratios.min():.3f} to {ratios.max():.3f} times ewma's"
    assert said in alone.answer()
    assert "times ewma's" in repr(crudecast.forecast(walk_prices(), model="linear", **QUIET))
