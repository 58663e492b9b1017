import pytest

from crudecast.features.indicators import NAMES, indicators_of, missing_indicators
from tests.markets import history_of, walk_prices


@pytest.mark.parametrize("names", ["", "high", "volume", "high low", "high low volume"])
def test_the_note_names_just_the_indicators_that_are_not_computed(names):
    history = history_of(walk_prices(100))
    history = history.with_columns(dict.fromkeys(names.split(), history.close))
    absent = ", ".join(name for name in NAMES if name not in indicators_of(history))
    named = "".join(note.partition("Left out: ")[2] for note in missing_indicators(history))
    assert named.rstrip(".") == absent
