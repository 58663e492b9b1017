import numpy as np
import pandas as pd
import pytest
from scipy import stats

from crudecast.evaluation import breaches
from tests.markets import history_of, walk_prices


def test_textbook_methods_match_a_plain_loop():
    close = walk_prices(400).to_numpy()
    returns, size = np.diff(close) / close[:-1], 5 * np.sqrt(4) * close[-1]
    found = breaches.textbook_vars(history_of(walk_prices(400)), -5, 4)
    assert found["historical"][-1] == pytest.approx(size * np.quantile(returns[-250:], 0.99))
    variance = 0.0
    for each in returns:
        variance = 0.94 * variance + 0.06 * each**2
    assert found["ewma"][-1] == pytest.approx(size * stats.norm.ppf(0.99) * np.sqrt(variance))


def test_scores_count_only_known_outcomes():
    pnl = np.append(np.repeat([-3.0, 1.0], [10, 240]), np.nan)
    scores = breaches.scores(pnl, {"tight": np.full(251, 2.0), "wide": np.full(251, 3.0)}, 1)
    expected = {"n": [250, 250], "breaches": [10, 0], "light": ["red", "green"]}
    pd.testing.assert_frame_equal(scores[list(expected)], pd.DataFrame(expected))
    assert scores["loss"][0] == pytest.approx((10 * 0.99 + 240 * 0.03) / 250)
    assert scores["christoffersen"][0] < 0.001
