import numpy as np
import pytest

from crudecast.features.event_volatility import EventVolatility
from crudecast.features.volatility import VolatilityRegression
from crudecast.market.events import NEXT
from tests.markets import history_of, walk_prices


def weekly_event(prices):
    return history_of(prices).with_columns({NEXT + "report": 5.0 - np.arange(len(prices)) % 5})


def test_an_event_changes_the_variance_of_its_one_day():
    history = weekly_event(walk_prices())
    plain = VolatilityRegression.fit(history, 4)
    with_event = EventVolatility(plain, {"report": 2.0}).expected_moves(history, 300)
    steps, bars = np.arange(1, 5), history[NEXT + "report"][300:, None]
    variances = (with_event / plain.expected_moves(history, 300)) ** 2 * steps
    assert variances == pytest.approx(steps + 3 * (bars <= steps))


def test_a_fit_is_shared_only_between_equal_histories():
    prices = walk_prices()
    other = prices.mask(prices.index == prices.index[100], prices * 1.05)
    first, moves = EventVolatility.fit(weekly_event(prices), 3)
    assert EventVolatility.fit(weekly_event(prices), 3)[0] is first
    assert (moves == first.expected_moves(weekly_event(prices))).all()
    assert EventVolatility.fit(weekly_event(prices), 2)[1].shape == (len(prices), 2)
    EventVolatility.fit(weekly_event(prices), 3)
    assert (EventVolatility.fit(weekly_event(other), 3)[1][-1] != moves[-1]).all()
    EventVolatility.fit(weekly_event(prices), 3)
    assert EventVolatility.fit(history_of(prices), 3)[0].effects == {}
