"""The six guarantees, for ``risk`` within and past the banded steps and for ``outlook``."""

import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crudecast
from crudecast.engine import executors
from tests.futures import QUICK
from tests.markets import lead_and_follower, walk_prices
from tests.test_guarantees import CUTOFF, constant, gapped, huge, spiked, through_zero

QUESTIONS = {
    "risk": ("risk", {"position": -7, "horizon": 2}, "2020-12-28"),
    "far risk": ("risk", {"position": 7, "horizon": 25}, "2020-12-28"),
    "outlook": ("outlook", {"months": 3}, "2020-11-01"),
}
each_question = pytest.mark.parametrize("question", QUESTIONS)
LABELS = ["unique_id", "ds", "cutoff"]


def market():
    lead, follower = lead_and_follower(end="2021-02-01")
    return follower, lead, pd.DataFrame({"m1": follower + 1, "m4": follower * 1.1})


def ask(question, target, lead, curve, live=False, **options):
    command, asked, start = QUESTIONS[question]
    given = {"drivers": {"lead": lead}, "curve": curve, "no_cache": True}
    options = QUICK | asked | given | {"start": None if live else start} | options
    return getattr(crudecast, command)(target, **options).to_frame()


@cache
def reference(question):
    return ask(question, *market())


def said(frame, rows):
    """What was forecast, without the outcome or its date."""
    return frame[rows].drop(columns=["y", "pnl", "ds"], errors="ignore").reset_index(drop=True)


@each_question
def test_changing_the_future_changes_nothing_earlier(question):
    changed = [
        each.mul(np.where(each.index > CUTOFF, 1.5 + np.sin(np.arange(len(each))) / 9, 1), axis=0)
        for each in market()
    ]
    before, after = reference(question), ask(question, *changed)
    early = before["cutoff"] <= CUTOFF
    assert_frame_equal(said(before, early), said(after, early), check_exact=True)
    assert not said(before, ~early).equals(said(after, ~early))


@each_question
def test_an_evaluation_is_the_live_answer(question):
    live, past = ask(question, *(each[:CUTOFF] for each in market()), True), reference(question)
    expected = said(past, past["cutoff"] == CUTOFF)
    assert len(expected)
    assert_frame_equal(said(live, live["ds"] > CUTOFF), expected, check_exact=True)


@each_question
def test_one_seed_gives_one_result(question, cache_folder, monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)  # Even this little goes to the workers.
    expected = reference(question)
    part = ask(question, *market(), start=CUTOFF, end="2021-01-05", jobs=2, no_cache=False)
    overlap = expected[expected["cutoff"].between(CUTOFF, "2021-01-05")]
    assert_frame_equal(part, overlap.reset_index(drop=True), check_exact=True)
    assert list(cache_folder.rglob("crudecast-*"))
    assert_frame_equal(ask(question, *market(), no_cache=False), expected, check_exact=True)


@each_question
def test_scaling_the_prices_scales_the_answer(question):
    target, lead, curve = market()
    scaled = ask(question, target * 2.0**-14, lead, curve * 2.0**-14)
    scaled, plain = (
        each.drop(columns=LABELS, errors="ignore") for each in (scaled, reference(question))
    )
    assert_frame_equal(scaled * 2.0**14, plain, check_exact=True)


def assert_coherent(close):
    options = QUICK | {"suspect": "keep"}
    outlook = crudecast.outlook(close, months=24, **options)
    bands = outlook.to_frame()[[f"auto{n}" for n in ("-lo-95", "-lo-80", "", "-hi-80", "-hi-95")]]
    assert np.isfinite(bands).all(axis=None)
    assert (np.diff(bands, axis=1) >= 0).all()
    for horizon in (1, 30):
        risk = crudecast.risk(
            close, position=1, horizon=horizon, below=close.iloc[-1] - 1, **options
        )
        losses = risk.to_frame()[["var-99", "es-97.5"]]
        assert np.isfinite(losses).all(axis=None)
        assert (losses >= 0).all(axis=None)
        assert 0 <= risk.odds["ending"][0] <= risk.odds["touching"][0] <= 1
        assert "nan" not in repr(risk) + repr(outlook)
    return bands


def negative(close):
    return -close


def zero(close):
    return close * 0


@pytest.mark.parametrize("trouble", [through_zero, negative, zero, constant, spiked, gapped, huge])
def test_awkward_prices_give_coherent_answers(trouble):
    close = trouble(walk_prices(250, end="2021-01-05"))
    bands = assert_coherent(close)
    assert (np.ptp(bands.iloc[-1]) > 0) == (np.ptp(close) > 0)


def test_the_shortest_history_works_and_a_shorter_is_refused():
    assert_coherent(walk_prices(60))
    for command, asked in ((crudecast.risk, {"position": 1}), (crudecast.outlook, {})):
        with pytest.raises(crudecast.InputError, match=r"has 59 rows.*needs 60"):
            command(walk_prices(59), **asked, **QUICK)


def test_a_dropped_row_is_reported():
    close = walk_prices(80)
    close.iloc[5] = np.nan
    for result in (crudecast.risk(close, position=1, **QUICK), crudecast.outlook(close, **QUICK)):
        assert "Dropped 1 row" in " ".join(result.notes)


@pytest.mark.slow
def test_neither_command_loads_jax_or_xgboost():
    script = (
        "import sys, crudecast\n"
        "repr(crudecast.risk('sample', position=1, jobs=1))\n"
        "repr(crudecast.outlook('sample', jobs=1))\n"
        "sys.exit(bool({'jax', 'xgboost'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
