import pandas as pd
from sklearn.linear_model import Ridge

import crudecast
from crudecast.engine import executors
from crudecast.extend import Splitter
from tests.markets import QUIET, tiny, walk_prices

PRICES = walk_prices()


def test_an_edited_plug_in_is_never_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for step in (1, 2):
        (tmp_path / "mine.py").write_text(
            f"def up(p, horizon): return [p.iloc[-1] + {step}] * horizon"
        )
        frame = crudecast.forecast(PRICES, model="mine:up", **QUIET).to_frame()
        assert (frame["mine:up"] == PRICES.iloc[-1] + step).all()


def test_a_plug_in_runs_on_workers_and_in_a_stack(tmp_path, monkeypatch):
    (tmp_path / "far.py").write_text(
        "import numpy as np\ndef mean(p, horizon): return np.full(horizon, p.tail(5).mean())"
    )
    options = {"model": "mxc", "start": "2021-01-01", "progress": False, "no_cache": True}
    options["settings"] = {"members": f"{tmp_path}/far.py:mean,no-change", "record": 100}
    serial = crudecast.backtest(PRICES, jobs=1, **options).to_frame()
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)
    assert crudecast.backtest(PRICES, jobs=2, **options).to_frame().equals(serial)
    assert (serial["mxc"] != serial["no-change"]).any()


def test_a_learner_and_a_decomposition_plug_in():
    def trend(prices):
        return pd.Series(prices).rolling(9, center=True, min_periods=1).mean()

    models = [Ridge(alpha=100), Splitter(function=trend, window=32)]
    result = crudecast.audit(
        PRICES, model=models, settings=tiny("kelm"), cutoffs=1, start="2020-12-01", **QUIET
    )
    assert result.passed
    assert result.to_frame()["subject"].tolist() == ["ridge", "trend-kelm"]
