import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.exchange_rates import load_rate
from crudecast.feeds.options import Loading
from tests.markets import history_of, walk_prices


def rate_of(heading, level, currency, end="2024-06-14"):
    days = pd.bdate_range(end=end, periods=80)
    frame = pd.DataFrame({"Date": days, heading: level * (1 + 0.002 * np.sin(np.arange(80)))})
    fuel = history_of(walk_prices(60, end=end), unit="USD/barrel")
    return load_rate(frame, currency, fuel, Loading())


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("heading", ["{0}/USD", "USD/{0}", "{0}-USD close", "Rate"])
@pytest.mark.parametrize(
    ("currency", "dollars"), [("EUR", 1.07), ("GBP", 1.27), ("JPY", 1 / 157), ("CAD", 0.73)]
)
def test_size_tells_the_way_up_whatever_a_slash_says(currency, dollars, heading, inverse):
    rate = rate_of(heading.format(currency), 1 / dollars if inverse else dollars, currency)
    assert rate.close[-1] == pytest.approx(dollars, rel=0.003)
    assert ("turned them over" in rate.notes[-1]) == inverse


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        *((name, 1.02) for name in ("EUR/USD", "EURUSD", "USD per EUR", "Rate", "1 EUR in USD")),
        ("U.S. Dollars to One Euro", 1.02),
        *((name, 1 / 1.02) for name in ("euros per dollar", "USDEUR", "EUR per USD")),
    ],
)
def test_near_par_words_or_the_markets_convention_decide(heading, expected):
    assert rate_of(heading, 1.02, "EUR").close[-1] == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    ("heading", "level", "currency", "message"),
    [
        ("USD/EUR", 1.02, "EUR", "either way up"),
        ("USD/KES", 130, "KES", "either way up"),
        ("EUR per USD", 1.1, "EUR", "but rates of about 1.1 are USD per EUR"),
        ("GBP/USD", 1.27, "EUR", "price of one EUR"),
        ("Rate", 0.64, "JPY", "one JPY costs"),
        ("Brent $/bbl", 1.1, "EUR", "is in USD/barrel"),
    ],
)
def test_a_rate_that_cannot_be_told_is_refused(heading, level, currency, message):
    with pytest.raises(InputError, match=message):
        rate_of(heading, level, currency)


@pytest.mark.parametrize(("currency", "expected"), [("EUR", 1.07), ("USD", 0.93)])
def test_the_catalogues_unit_is_a_unit(currency, expected):
    fuel = history_of(walk_prices(60, end="2024-06-28"), unit="USD/barrel")
    rate = load_rate("sample:eurusd", currency, fuel, Loading())
    assert rate.close[-1] == pytest.approx(expected, abs=0.01)
