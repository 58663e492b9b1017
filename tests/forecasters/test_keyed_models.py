import numpy as np
import pytest

import crudecast
from tests.markets import QUIET, walk_prices

PRICES = walk_prices(150)


def mean_of(rows):
    return lambda prices, horizon: [prices.tail(rows).mean()] * horizon


def test_a_dictionarys_keys_name_the_models():
    models = {"fast": mean_of(2), "slow": mean_of(20), "ours": "linear"}
    result = crudecast.backtest(PRICES, model=models, start="2020-12-01", horizon=1, **QUIET)
    rows = result.to_frame()
    assert {*models, "slow-lo-80", "no-change"} <= {*rows}
    np.testing.assert_allclose(rows["slow"], PRICES.rolling(20).mean()[rows["cutoff"]])


@pytest.mark.parametrize("key", ["no-change", "y", 3])
def test_a_key_cannot_pass_for_the_benchmark_or_a_column(key):
    with pytest.raises(crudecast.InputError, match="cannot name a model"):
        crudecast.forecast(PRICES, model={key: mean_of(2)}, **QUIET)


def test_a_question_of_one_model_refuses_two_keys():
    with pytest.raises(crudecast.InputError, match="takes one model"):
        crudecast.paths(PRICES, model={"a": mean_of(2), "b": mean_of(3)}, **QUIET)
