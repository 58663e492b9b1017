"""Paths are a model of the walk: chosen by name, cached and resumed like any other."""

import json

import numpy as np
import pytest

import crudecast
from crudecast.forecasters.scenarios import paths
from tests.futures import QUICK
from tests.markets import QUIET, lead_and_follower, walk_prices

PRICES = walk_prices(200)
REPLAYS = {
    "risk": {"position": 7, "horizon": 25, "start": "2020-12-21"},
    "outlook": {"months": 2, "start": "2020-09-01"},
}


@pytest.fixture
def draws(monkeypatch):
    """The cutoff of each set of paths drawn."""
    cutoffs, seeded = [], paths.seeded
    monkeypatch.setattr(paths, "seeded", lambda *a: cutoffs.append(a[1].dates[-1]) or seeded(*a))
    return cutoffs


@pytest.mark.parametrize("command", REPLAYS)
def test_a_replay_resumes_and_a_rerun_draws_no_path(command, draws, cache_folder):
    def replay(**options):
        draws.clear()
        asked = QUICK | REPLAYS[command] | {"paths": 5003} | options
        return getattr(crudecast, command)(PRICES, **asked).to_frame()

    whole = replay(no_cache=True)
    cutoffs = sorted(draws)
    assert cutoffs == sorted(set(whole["cutoff"].to_numpy()))
    replay(end="2020-12-28")
    assert replay().equals(whole)
    assert sorted(draws) == [each for each in cutoffs if each > np.datetime64("2020-12-28")] != []
    assert replay().equals(whole)
    assert draws == []

    entries = [path.read_bytes() for path in cache_folder.rglob("crudecast-*")]
    kinds = [json.loads(each[4:].partition(b"\n")[0])[1] for each in entries]
    shapes = [shape for each in kinds for _, shape, _ in each]
    assert shapes
    assert not [shape for shape in shapes if 5003 in shape]
    assert not replay(seed=1).equals(whole)


def test_risk_outlook_and_paths_follow_the_model_named():
    lead, follower = lead_and_follower(end="2021-01-28")
    asked = QUIET | {"model": "linear", "drivers": {"lead": lead}, "settings": {"errors_kept": 20}}
    bands = crudecast.forecast(follower, horizon=1, level=98, **asked).to_frame().iloc[0]
    move = bands["linear"] - follower.iloc[-1]
    assert abs(move) > 0.05

    risk = crudecast.risk(follower, position=1, **asked).to_frame()
    assert risk["var-99"].item() == pytest.approx(follower.iloc[-1] - bands["linear-lo-98"])
    drawn = crudecast.paths(follower, horizon=1, **asked).prices
    assert np.median(drawn) == pytest.approx(bands["linear"], abs=1e-3)
    # The last of January's 21 days is all that is to come.
    month = crudecast.outlook(follower, months=0, **asked).to_frame().iloc[0]
    far = crudecast.forecast(follower, horizon=21, **asked).to_frame()["linear"][0]
    assert month["linear"] - month["no-change"] == pytest.approx((far - follower.iloc[-1]) / 21)


@pytest.mark.parametrize(
    ("model", "message"), [("auto,linear", "takes one model"), ("linaer", "Did you mean 'linear'")]
)
@pytest.mark.parametrize("command", ["risk", "outlook", "paths"])
def test_one_known_model_is_needed(command, model, message):
    own = {"position": 1} if command == "risk" else {}
    with pytest.raises(crudecast.InputError, match=message):
        getattr(crudecast, command)(PRICES, model=model, **own)
