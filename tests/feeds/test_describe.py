import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.stattools import adfuller

from crudecast.feeds.describe import describe
from tests.markets import series_of


def described(source, **options):
    return describe(series_of(source, **options)[0])


@pytest.mark.parametrize("scale", [1, 2.0**-300, 2.0**300])
def test_figures_match_scipy_and_statsmodels(bars, scale):
    close = bars.close.to_numpy()
    found = described(bars.set_index("date").close * scale)
    np.testing.assert_allclose(
        [found.mean / scale, found.deviation / scale, found.skewness, found.kurtosis],
        [close.mean(), stats.tstd(close), stats.skew(close), stats.kurtosis(close, fisher=False)],
    )
    assert found.unit_root.lags.tolist() == [0, 1, 2]
    for test in found.unit_root.itertuples():
        expected = adfuller(close, test.lags, "ct", autolag=None, result_object=True)
        assert (test.statistic, test.p_value) == pytest.approx(
            (expected.statistic, expected.pvalue)
        )


def test_gaps_and_moves(bars):
    bars.loc[60:, "close"] -= 30
    found = described(bars.drop([10, 20, 21, 22]), market="wti")
    assert found.gaps.to_dict("records") == [
        {"after": "2023-01-27", "until": "2023-02-02", "missing": 3}
    ]
    assert (found.moves.date[0], len(found.moves)) == ("2023-03-27", 5)
    before, close = bars.close[59], bars.close[60]
    assert found.moves.loc[0, ["before", "close", "change"]].tolist() == pytest.approx(
        [before, close, close - before]
    )


@pytest.mark.parametrize("rule", ["bh", "W", "ME"])
def test_gaps_at_other_frequencies(rule):
    index = pd.date_range("1990-01-01", periods=400, freq=rule).delete([50, 51, 90])
    found = described(pd.Series(1.0, index))
    assert (found.gap_count, found.missing_bars) == (2, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("close", [[70.0], [70.0] * 40, list(range(40))])
def test_flat_short_and_straight_series_have_no_test(close):
    found = described(pd.Series(close, pd.bdate_range("2024-01-01", periods=len(close))))
    assert (len(found.unit_root), found.median) == (0, np.median(close))
