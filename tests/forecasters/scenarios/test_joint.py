"""Several series drawn together: their dependence, their spreads, and each one's own law."""

import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy.signal import lfilter

import crudecast
from tests.futures import by_rank, moving_contracts
from tests.markets import QUIET, walk_prices

ASKED = QUIET | {"model": "no-change", "paths": 2000}
CRUDE = walk_prices(1500)
KEEP = 0.5 ** (1 / 15)
GAP = pd.Series(lfilter([0.2], [1, -KEEP], np.random.default_rng(5).normal(size=1500)), CRUDE.index)
SOURCES = {"a": CRUDE, "b": CRUDE - 3 + GAP, "other": walk_prices(1500, seed=9)}


@pytest.fixture(scope="module")
def year():
    return crudecast.paths(SOURCES, horizon=252, no_cache=True, **ASKED)


def test_tied_series_move_together_and_an_unrelated_one_does_not(year):
    for step in (0, 20, 251):
        found = np.corrcoef([each[step] for each in year.prices.values()])
        assert found[0, 1] > 0.9
        assert np.abs(found[2, :2]).max() < 0.12


def test_a_spread_that_reverts_does_not_widen_as_a_walk_would(year):
    spread = year.prices["a"] - year.prices["b"]
    # An Ornstein-Uhlenbeck process's changes, from a point that is not known to be unusual.
    true = 0.2 * np.sqrt(2 * (1 - KEEP ** np.array([1, 21, 252])) / (1 - KEEP**2))
    widths = np.subtract(*np.quantile(spread[[0, 20, 251]], [0.9, 0.1], axis=1)) / 2.563
    assert widths == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize("name", SOURCES)
def test_each_keeps_its_own_distribution(year, name):
    alone = crudecast.paths(SOURCES[name], horizon=252, **ASKED)
    np.testing.assert_allclose(np.sort(year.prices[name][:21]), np.sort(alone.prices[:21]))
    assert year.bands[name]["centre"].equals(alone.bands["centre"])
    for closes in (lambda prices: prices[-1], lambda prices: prices.mean(axis=0)):
        ours, theirs = (
            np.quantile(closes(each), [0.1, 0.5, 0.9]) for each in (year.prices[name], alone.prices)
        )
        assert ours == pytest.approx(theirs, rel=0.04)


def test_joint_paths_score_better_than_shuffled_ones(year):
    rng = np.random.default_rng(0)
    joint = np.column_stack([year.prices[name][20, :300] for name in "ab"])
    apart = np.column_stack([joint[:, 0], rng.permutation(joint[:, 1])])
    crude = CRUDE.iloc[-1] * np.exp(rng.normal(0, 0.015 * np.sqrt(21), 200))
    came = np.column_stack([crude, crude - 3 + GAP.iloc[-1] * KEEP**21 + rng.normal(0, 0.6, 200)])
    for score in (scoringrules.es_ensemble, scoringrules.vs_ensemble):
        ours, theirs = (score(came, np.tile(each, (200, 1, 1))).mean() for each in (joint, apart))
        assert ours < theirs


def test_two_series_drawn_apart_with_one_seed_are_unrelated():
    first, second = (
        crudecast.paths(SOURCES[n], horizon=21, **ASKED).prices for n in ("a", "other")
    )
    assert abs(np.corrcoef(first[-1], second[-1])[0, 1]) < 0.12


def test_each_has_its_own_calendar_and_a_holiday_loosens_no_tie():
    weekly = SOURCES["b"][SOURCES["b"].index.day_of_week == 4]
    holed = SOURCES["b"][np.arange(1500) % 23 != 7]
    found = crudecast.paths({"a": CRUDE, "weekly": weekly, "holed": holed}, horizon=20, **ASKED)
    assert found.bands["weekly"].index[3] == found.bands["a"].index[19]
    for name, step in (("weekly", 3), ("holed", 19)):
        assert np.corrcoef(found.prices["a"][19], found.prices[name][step])[0, 1] > 0.9


def test_ranks_of_a_curve_find_it_and_roll():
    curve = by_rank(*moving_contracts("wti"))
    sources = {"near": curve.m1.rename("close"), "far": curve.m12.rename("close")}
    found = crudecast.paths(sources, curve={"wti": curve}, horizon=21, **ASKED)
    centres = [each["centre"].iloc[-1] for each in found.bands.values()]
    assert centres == pytest.approx(curve[["m2", "m13"]].iloc[-1])
    assert found.correlations.loc["near", "far"] > 0.9
    assert not [note for note in found.notes if "not used" in note]


def test_one_seed_gives_one_result_whatever_the_units_or_the_future(year):
    later = {
        name: pd.concat([each, pd.Series([1.0], [pd.Timestamp("2021-01-18")])]) * 2.0**power
        for (name, each), power in zip(SOURCES.items(), (3, -2, 0), strict=True)
    }
    found = crudecast.paths(later, horizon=252, as_of="2021-01-15", **ASKED)
    np.testing.assert_allclose(found.prices["b"] * 4, year.prices["b"])


def test_a_long_table_is_drawn_together_and_exported_by_series():
    table = pd.concat(SOURCES, names=["unique_id", "ds"]).rename("y").reset_index()
    frame = crudecast.paths(table, horizon=2, **ASKED).to_frame()
    assert frame.columns[:3].tolist() == ["unique_id", "ds", "path-1"]
    assert frame["unique_id"].tolist() == ["a", "a", "b", "b", "other", "other"]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ({"a": CRUDE, "b": CRUDE[:-30]}, {}, "b ends on 2020-12-04 and a on 2021-01-15"),
        (dict.fromkeys("abcdefghijklm", CRUDE), {}, "13 series"),
        ({}, {}, "0 series"),
        (SOURCES, {"name": "x"}, "name is for one series"),
        (SOURCES, {"horizon": 500, "paths": 50_000}, "at most 33,333 paths"),
    ],
)
def test_refusals(sources, options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.paths(sources, **ASKED | options)
