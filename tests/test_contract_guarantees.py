"""The first six guarantees on futures, and the seventh: a roll is never a move."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crudecast
from crudecast.engine import executors
from crudecast.forecasters import registry
from tests.futures import SMALL, by_rank, moving_contracts, still_contracts
from tests.markets import QUIET, tiny
from tests.test_guarantees import assert_coherent

# WTI expired on 2020-12-21, and a month's last close is a cutoff of the outlook.
CUTOFFS = {"outlook": pd.Timestamp("2020-11-30")}
CUTOFF = pd.Timestamp("2020-12-18")
QUESTIONS = {
    "backtest": {"horizon": 3, "settings": SMALL},
    "direction": {"horizon": 2},
    "events": {"buckets": "1%,2%"},
    "risk": {"position": -7, "horizon": 3, "settings": SMALL},
    "outlook": {"months": 3, "paths": 500, "settings": SMALL},
}
SERIES = {"front": ("m1", True), "second": ("m2", True), "no curve": ("m1", False)}
each_question = pytest.mark.parametrize("command", QUESTIONS)
each_series = pytest.mark.parametrize("series", SERIES)
OUTCOMES = ["y", "pnl", "ds", "happened", "due"]


def ask(command, series, curve, **options):
    column, with_curve = SERIES[series]
    given = {"market": "wti", "curve": curve if with_curve else None, "start": "2020-11-25"}
    options = QUIET | QUESTIONS[command] | given | {"no_cache": True} | options
    verb = "forecast" if command == "backtest" and not options["start"] else command
    options = {name: each for name, each in options.items() if each is not None}
    return getattr(crudecast, verb)(curve[column].rename("close"), **options)


def moving():
    return by_rank(*moving_contracts("wti"))


@cache
def reference(command, series):
    return ask(command, series, moving()).to_frame()


def said(frame, rows=slice(None)):
    return frame[rows].drop(columns=OUTCOMES, errors="ignore").reset_index(drop=True)


@each_question
@each_series
def test_changing_the_future_changes_nothing_earlier(command, series):
    curve = moving()
    curve[curve.index > CUTOFF] *= 1.1 + np.arange(14) / 50
    before, after = reference(command, series), ask(command, series, curve).to_frame()
    early = before["cutoff"] <= CUTOFF
    assert_frame_equal(said(before, early), said(after, early), check_exact=True)
    assert not before[~early].equals(after[~early])


@each_question
@each_series
def test_an_evaluation_is_the_live_answer(command, series):
    cutoff, past = CUTOFFS.get(command, CUTOFF), reference(command, series)
    live = ask(command, series, moving()[:cutoff], start=None).to_frame()
    live = said(live, live["ds"] > cutoff) if "ds" in live else live
    expected = said(past, past["cutoff"] == cutoff)
    assert len(expected)
    assert_frame_equal(live, expected[live.columns], check_exact=True)


@each_question
def test_one_seed_gives_one_result(command, monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)
    for jobs in (2, 1):
        found = ask(command, "second", moving(), jobs=jobs, no_cache=False).to_frame()
        assert_frame_equal(found, reference(command, "second"), check_exact=True)


@pytest.mark.parametrize("command", ["backtest", "risk", "outlook"])
@each_series
def test_scaling_the_prices_scales_the_answer(command, series):
    scaled = ask(command, series, moving() * 2.0**-14).to_frame().select_dtypes(float)
    assert_frame_equal(scaled * 2.0**14, reference(command, series).select_dtypes(float))


@each_series
def test_prices_through_zero_give_coherent_bands_and_a_dropped_row_is_reported(series):
    curve = moving()
    curve -= curve.loc[CUTOFF, "m2"]
    curve.iloc[5] = np.nan
    result = ask("backtest", series, curve, suspect="keep")
    assert_coherent(result.to_frame(), ["auto"])
    assert "Dropped 1 row" in " ".join(result.notes)


@cache
def still():
    """Spreads of 0.37 leave rounding errors behind, which must not count either."""
    return still_contracts("2021-02-01", 330, spread=0.37, listed=18)


@pytest.mark.parametrize("series", ["front", "second"])
def test_still_contracts_give_no_error_or_skill_to_any_model(series):
    models = tuple(registry.MODELS)
    asked = {"model": models, "settings": tiny(*models), "start": "2021-01-14", "end": "2021-01-25"}
    result = ask("backtest", series, still(), **asked)
    frame = result.to_frame()
    assert frame["y"].nunique() == 2
    assert frame.iloc[:, 4:].sub(frame["y"], axis=0).abs().max(axis=None) < 1e-6
    assert not result.scoreboard.verdicts["skill"].any()
    scored = crudecast.score(result, data=still()[SERIES[series][0]])
    assert not scored.scoreboard.verdicts["skill"].any()


@each_series
def test_still_contracts_give_no_profit_rise_or_move(series):
    risk = ask("risk", series, still()).to_frame()
    assert risk[["pnl", "var-99", "es-97.5"]].abs().max(axis=None) < 1e-6
    direction = ask("direction", series, still()).to_frame()
    assert direction["y"].max() == 0
    assert direction.iloc[:, 4:].max(axis=None) < 0.01
    events = ask("events", series, still(), buckets="0.1,1").to_frame()
    assert events.query("bucket != '0-0.1'")["y"].max() == 0
    assert events.query("bucket == '0-0.1'")["probability"].min() > 0.95


@pytest.mark.parametrize("series", ["front", "second"])
def test_still_contracts_give_certain_paths_averages_and_briefs(series):
    prices, contract = still()[SERIES[series][0]], {"market": "wti", "curve": still()}
    paths = crudecast.paths(prices, horizon=60, paths=100, settings=SMALL, **contract, **QUIET)
    assert np.ptp(paths.prices, axis=1).max() < 1e-6
    assert paths.prices[-1, 0] == pytest.approx(prices.iloc[-1] + 3 * 0.37)
    outlook = ask("outlook", series, still()).to_frame().dropna(subset="y")
    assert outlook.filter(like="auto").sub(outlook["y"], axis=0).abs().max(axis=None) < 1e-6
    brief = crudecast.brief(prices, **contract, **QUIET).to_frame().set_index("item")["now"]
    assert brief["width of the next 95% band"] < 1e-6
    assert brief["chance of a rise, %"] < 1


@each_series
def test_still_contracts_have_no_moves_to_describe_or_decompose(series):
    column, with_curve = SERIES[series]
    contract = {"market": "wti", "curve": still() if with_curve else None, "progress": False}
    parts = crudecast.decompose(still()[column], method="vmd", settings={"modes": 3}, **contract)
    assert np.ptp(parts.to_frame().filter(regex="mode|residual"), axis=0).max() < 1e-6
    np.testing.assert_allclose(parts.to_frame().filter(like="vmd").sum(axis=1), still()[column])
    [about] = crudecast.data(still()[column], **contract).descriptions.values()
    assert len(about.moves) == 0
    assert crudecast.audit(still()[column], settings=SMALL, jobs=1, **contract).exit_status == 0
