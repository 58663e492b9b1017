"""The event models' own behaviour, and the guarantees over each of them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

import crudecast
from crudecast.engine.model import Job
from crudecast.forecasters.events.moves import EVENT_MODELS
from tests import test_guarantees as guarantees
from tests.api.test_events import readings
from tests.forecasters.direction.test_classifiers import assert_repeatable
from tests.markets import QUIET, bars, walk_prices
from tests.test_guarantees import CUTOFF, PRICES, START, market, with_another_future

NAMES = list(EVENT_MODELS)
EDGES = np.array([0.5, 1, 2])
STRIKES = pd.DataFrame({"date": pd.bdate_range("2020-01-06", "2021-01-15")[::9], "kind": "strike"})
RELEASES = pd.DataFrame(
    {"actual": np.random.default_rng(0).normal(size=70), "consensus": 0.0},
    pd.date_range(end="2021-01-15", periods=70, freq="W-FRI"),
)


def run(target, lead, **options):
    defaults = {"start": START, "no_cache": True, "model": NAMES, "buckets": EDGES}
    defaults |= {"events": STRIKES, "surprises": RELEASES, "drivers": {"lead": lead}}
    return crudecast.events(target, **QUIET | defaults | options).to_frame()


@cache
def reference():
    return run(*market())


def assert_coherent(frame):
    assert frame["probability"].between(0, 1).all()
    keys = [key for key in ("model", "cutoff", "kind") if key in frame]
    np.testing.assert_allclose(frame.groupby(keys)["probability"].sum(), 1, atol=1e-12)


def test_probabilities_sum_to_one():
    assert_coherent(reference())
    assert_coherent(run(*market(), buckets="1%"))


def test_changing_the_future_changes_nothing_earlier():
    target, lead, releases = with_another_future(*market(), RELEASES)
    dates = STRIKES["date"]
    strikes = STRIKES.assign(date=dates.where(dates <= CUTOFF, dates + pd.Timedelta("2D")))
    before, after = reference(), run(target, lead, events=strikes, surprises=releases)
    guarantees.assert_no_look_ahead(before.drop(columns="happened"), after.drop(columns="happened"))
    assert (before["probability"] != after["probability"]).groupby(before["model"]).any().all()


@pytest.mark.parametrize("cutoff", pd.to_datetime(["2020-12-31", "2021-01-01"]), ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_a_backtest_is_the_live_forecast(name, cutoff):
    files = {"events": STRIKES.query("date <= @cutoff"), "surprises": RELEASES[:cutoff]}
    live = run(*(each[:cutoff] for each in market()), start=None, model=name, **files)
    past = reference().query("cutoff == @cutoff and model == @name").reset_index(drop=True)
    assert_frame_equal(live, past[live.columns], check_exact=True)


def test_a_backtest_is_live_where_the_window_slides_too():
    prices, options = walk_prices(1300), {"settings": {"window": 1000}, "model": NAMES, **QUIET}
    past = crudecast.events(prices, start="2021-01-08", end="2021-01-08", **options).to_frame()
    live = crudecast.events(prices, as_of="2021-01-08", no_cache=True, **options).to_frame()
    assert_frame_equal(live, past[live.columns], check_exact=True)


@pytest.mark.slow
def test_one_seed_gives_one_result(cache_folder, monkeypatch):
    assert_repeatable(run, reference, cache_folder, monkeypatch)


def test_units_change_nothing():
    target, lead = market()
    small = target.assign(**target[PRICES] * 2.0**-14)
    scaled = run(small, lead, buckets=EDGES * 2.0**-14).drop(columns="bucket")
    assert_frame_equal(scaled, reference().drop(columns="bucket"), check_exact=True)
    in_percent = [run(each, lead, buckets="1%,2%") for each in (target, small)]
    assert_frame_equal(*in_percent, check_exact=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("buckets", ["4,10,15", "1%,2%,5%"])
@pytest.mark.parametrize("trouble", ["through_zero", "constant", "spiked", "gapped", "huge"])
def test_awkward_prices_give_probabilities(trouble, buckets):
    target, lead = market()
    close = getattr(guarantees, trouble)(target["close"])
    frame = run(close, lead, buckets=buckets, suspect="keep")
    assert len(frame) == len(reference())
    assert_coherent(frame)


@pytest.mark.parametrize("name", NAMES)
def test_the_shortest_history_works_and_a_shorter_is_refused(name):
    rows = EVENT_MODELS[name].reach(Job(1)).minimum
    result = crudecast.events(bars(rows), model=name, **QUIET)
    assert_coherent(result.to_frame())
    assert "no record yet" in repr(result)
    with pytest.raises(crudecast.InputError, match=f"has {rows - 1} rows.*needs {rows}"):
        crudecast.events(bars(rows)[1:], model=name, **QUIET)


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_fit_is_reported_and_frequencies_stand_in(name, monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("singular matrix")

    monkeypatch.setattr(type(EVENT_MODELS[name]), "fit", fail)
    result = crudecast.events(bars(), model=name, buckets=EDGES, **QUIET)
    assert "the fit failed (singular matrix)" in " ".join(result.notes)
    assert (result.scores["ratio"][result.scores["model"] == name].dropna() == 1).all()
    assert "Recent record" in repr(result)


def test_frequencies_follow_their_formula_and_no_cases_give_all_days():
    prices = walk_prices()
    events = pd.concat([STRIKES, pd.DataFrame({"date": [pd.Timestamp("2030")], "kind": "new"})])
    result = crudecast.events(prices, model="frequencies", buckets=EDGES, events=events, **QUIET)
    fell = pd.cut(prices.diff().abs(), [0, *EDGES, np.inf], right=False)
    overall = fell.value_counts(sort=False, normalize=True)
    counts = fell[STRIKES["date"]].value_counts(sort=False)
    chances = result.to_frame().set_index("kind")["probability"]
    np.testing.assert_allclose(chances["strike"], (counts + 4 * overall) / (len(STRIKES) + 4))
    np.testing.assert_allclose(chances["new"], overall)
    plain = result.past.set_index("kind").loc["strike"].iloc[-4:]
    assert plain.tolist() == (counts / len(STRIKES)).tolist()


@pytest.mark.parametrize(("name", "tolerance"), [("volatility", 0.06), ("logistic", 0.12)])
def test_a_planted_effect_gives_the_true_probabilities(name, tolerance):
    dates = pd.bdate_range(end="1982-12-31", periods=3000)
    loud, quiet = (np.arange(3000) % 10 == place for place in (3, 7))
    moves = np.random.default_rng(0).normal(size=3000) * np.where(loud, 2, 1)
    events = pd.DataFrame({"kind": np.where(loud, "loud", "quiet")}, dates)[loud | quiet]
    prices = pd.Series(2000 + moves.cumsum(), dates)
    result = crudecast.events(
        prices, events=events, buckets=EDGES, model=name, start="1982-06-01", **QUIET
    )
    chances = result.to_frame().groupby(["kind", "bucket"], sort=False)["probability"].mean()
    for kind, deviation in (("ordinary", 1), ("loud", 2), ("quiet", 1)):
        true = np.diff(2 * norm.cdf([0, *EDGES, np.inf], scale=deviation))
        np.testing.assert_allclose(chances[kind], true, atol=tolerance)
    past = result.past.set_index("kind")
    assert past.loc["loud", "low"] < 2 < past.loc["loud", "high"]
    assert readings(result)[["loud", "quiet", "opec"]].tolist() == [
        "larger than an ordinary day",
        "no different from an ordinary day",
        "too few cases to tell",
    ]
