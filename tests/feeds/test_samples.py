import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.feeds.sources.catalogue import CATALOGUE
from tests.markets import QUIET, history_of

SAMPLES = [name for name in CATALOGUE if name.startswith("sample:")]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_credited_offline_and_never_old(name):
    history = history_of(name.upper(), usual=True, live=True, months=12)
    assert history.name == name
    assert history.dates[-1].astype("M8[M]") == np.datetime64("2024-06")
    assert history.unit == CATALOGUE[name.removeprefix("sample:")].unit
    assert history.credit.startswith("Federal" if "eur" in name else "US Energy")
    assert not [note for note in history.notes if "old" in note or "without" in note]


def test_every_named_source_has_a_publisher():
    assert all(entry.credit for entry in CATALOGUE.values())


def test_the_pump_sample_shows_skill():
    asked = {"settings": {"members": "linear,pass-through"}, "horizon": 1, "start": "2019-01-01"}
    past = crudecast.backtest("sample:pump-gasoline", **asked, **QUIET)
    assert past.scoreboard.verdicts.query("skill")["model"].tolist() == ["auto"]


def test_a_driver_from_the_series_own_release_is_as_new_as_the_series():
    brent = history_of("sample:brent")
    assert (
        history_of("sample:jet", drivers={"b": "sample:brent"}).drivers["b"][-1] == brent.close[-1]
    )
    # Whoever has a file's prices that evening must still wait for the release.
    own = pd.Series(brent.close, brent.dates)
    assert history_of(own, drivers={"b": "sample:brent"}).drivers["b"][-1] == own["2024-06-24"]
