import numpy as np
import pytest

import crudecast
from crudecast.forecasters.events.buckets import Buckets, Cases
from crudecast.market.events import EventCalendar
from tests.markets import history_of, walk_prices


def test_rolls_are_no_move_and_unknown_ones_no_case():
    history = EventCalendar().mark(history_of(walk_prices()))
    first, second = np.flatnonzero(history["event:opec"] == 1)[:2]
    roll = np.zeros(len(history))
    roll[[first, second]] = 5, np.nan
    rolled = history.with_columns(
        {"rank": np.ones(len(roll)), "roll": roll, "close": history.close + np.nancumsum(roll)}
    )
    plain, cases = Cases.of(history), Cases.of(rolled)
    assert cases.moves[first] == pytest.approx(plain.moves[first])
    assert np.flatnonzero((plain.flags != cases.flags).any(axis=0)).tolist() == [second]


def test_an_edge_opens_its_bucket():
    close = np.array([60.1, 64.1, 60.11, 45.11, -45.11])
    cases = Cases([], abs(np.diff(close, prepend=np.nan)), np.empty((0, 5), bool))
    assert cases.buckets(Buckets(), close)[1:].tolist() == [1, 0, 3, 3]
    assert cases.buckets(Buckets.parse("5%,200%"), close)[1:].tolist() == [1, 1, 1, 2]


def test_buckets_are_read_and_named():
    assert Buckets.parse("0, $4,10,15").labels == ["0-4", "4-10", "10-15", "over 15"]
    assert Buckets.parse(["1%", "2.5%"]).labels == ["0-1%", "1-2.5%", "over 2.5%"]
    assert Buckets.parse(2) == Buckets((2.0,))


@pytest.mark.parametrize("given", ["", "0", "4,4", "10,4", "-1,2", "1,2%", "x", "1,inf", "nan"])
def test_bad_buckets_are_refused(given):
    with pytest.raises(crudecast.InputError, match="rising numbers"):
        Buckets.parse(given)
