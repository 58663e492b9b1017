"""A pump price's wholesale drivers come free of their rolls, by name or beside their curves."""

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.feeds.sources.services import SERVICES
from crudecast.market.expiry import front_month
from tests.markets import QUIET, history_of, walk_prices


def future(market, level, seed):
    """A market's moves, and its curve, on which each month costs 2% of the level more."""
    held = walk_prices(600, seed, "2024-03-15", level).rename_axis("date")
    months = front_month(market, held.index.to_numpy().astype("M8[s]")).astype(int)
    ranks = {f"m{rank + 1}": held + (months - months[0] + rank) * level / 50 for rank in range(3)}
    return held, pd.DataFrame(ranks)


(RBOB, RBOB_CURVE), (BRENT, BRENT_CURVE) = future("rbob", 2.5, 0), future("brent", 80, 1)
PUMP = (
    (1 + RBOB_CURVE["m1"].ewm(halflife=6).mean().shift()).asfreq("W-MON").dropna().rename("close")
)


@pytest.mark.parametrize("other", ["rbob", "wti"])
def test_two_drivers_each_find_their_own_curve(other):
    held, curve = future(other, 2.5 if other == "rbob" else BRENT.iloc[0] * 0.9, 2)
    if other == "wti":  # On the first day its last month happens to cost what Brent does.
        curve.iloc[0, -1] = BRENT.iloc[0]
    curves = {other: curve, "brent": BRENT_CURVE}
    drivers = {name: each["m1"].rename("close") for name, each in curves.items()}
    history = history_of(PUMP, drivers=drivers, curve=curves)
    for name, truth in ((other, held), ("brent", BRENT)):
        own = history.markets[name]
        assert own.moves[1:] == pytest.approx(np.diff(truth[own.dates]), abs=1e-9)
    assert not any("not used" in note for note in history.notes)


def test_a_named_pump_price_brings_its_futures_and_says_what_is_to_come(monkeypatch):
    fronts = {"RB=F": RBOB_CURVE["m1"], "BZ=F": BRENT_CURVE["m1"]}
    monkeypatch.setitem(SERVICES, "fred", lambda _: PUMP.to_csv().encode())
    monkeypatch.setitem(SERVICES, "yahoo", lambda id: fronts[id].rename("close").to_csv().encode())
    result = crudecast.forecast("pump-gasoline", horizon=1, **QUIET)
    markets = result.histories[0].markets
    assert list(markets) == ["rbob-futures", "brent-futures"]
    moves, truth = markets["rbob-futures"].moves[1:], np.diff(RBOB[markets["rbob-futures"].dates])
    known = np.isfinite(moves)
    assert 20 < (~known).sum() < 35
    assert moves[known] == pytest.approx(truth[known], abs=1e-9)
    assert "Of past moves in rbob-futures" in result.answer()
    assert "USD/gallon has yet to reach this price" in result.answer()
    assert "no trading signal" not in " ".join(str(result).split())
