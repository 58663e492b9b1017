import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast import signal
from tests.markets import QUIET, walk_prices

PRICES = walk_prices()


@pytest.mark.parametrize(
    "function",
    [
        lambda p: p.rolling(5).mean(),
        lambda p: pd.DataFrame({"lag": p.shift(), "up": p.diff() > 0, "words": "x"}),
        lambda p: np.maximum.accumulate(p.to_numpy()),
    ],
)
def test_a_causal_function_passes(function):
    result = crudecast.audit(PRICES, function=function)
    assert (result.passed, result.exit_status, len(result.to_frame())) == (True, 0, 10)


@pytest.mark.parametrize(
    "function",
    [
        lambda p: p.rolling(5, center=True).mean(),
        lambda p: p / p.max(),
        lambda p: p - p.min(),
        lambda p: p - p.mean(),
        lambda p: p.shift(-1) > p,
        lambda p: signal.vmd(p),
    ],
)
def test_each_kind_of_leak_is_caught_at_every_cutoff(function):
    result = crudecast.audit(PRICES, function=function)
    assert result.exit_status == 1
    assert result.to_frame()["moved"].all()
    assert "looks ahead" in result.answer()


def test_randomness_is_not_called_look_ahead():
    rng = np.random.default_rng(0)
    for subject in (
        {"function": lambda p: p + rng.normal()},
        {"model": lambda p, horizon: p.iloc[-1] + rng.normal(size=horizon)},
    ):
        assert (
            "different results on the same data"
            in crudecast.audit(PRICES, **subject, **QUIET).answer()
        )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p: [1, 2, 3], "shaped"),
        (lambda p: p.tail(1), "nothing to compare"),
        (lambda p: 1 / 0, "ZeroDivisionError.*test_auditing.py"),
        ("no_such_module:f", "no Python module"),
    ],
)
def test_a_function_that_cannot_be_audited_never_passes(function, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.audit(PRICES, function=function)


def test_a_model_passes_and_its_hindsight_twin_fails():
    options = {
        "model": "vmd-kelm",
        "settings": {"window": 32, "c": 20},
        "start": "2020-10-01",
        **QUIET,
    }
    assert crudecast.audit(PRICES, **options).passed
    leaking = crudecast.audit(PRICES, hindsight=True, **options)
    assert leaking.to_frame()["moved"].all()
    assert (leaking.gain["hindsight"] < 0.7 * leaking.gain["no-change"]).all()
    assert (leaking.gain["causal"] > 0.95 * leaking.gain["no-change"]).all()
    assert "Hindsight" in leaking.label


def test_hindsight_needs_a_decomposition():
    with pytest.raises(crudecast.InputError, match="has none"):
        crudecast.audit(PRICES, model="grnn", hindsight=True, **QUIET)
