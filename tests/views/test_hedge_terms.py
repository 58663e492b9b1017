"""Hedges in a treasurer's words."""

import numpy as np
import pandas as pd
import pytest

from crudecast.views.hedge_terms import described, excess

JAN, FEB, APR = "2025-01", "2025-02", "2025-04"
CALL, PUT = (JAN, "brent", "call", 5, 90), (JAN, "brent", "put", -5, 70)
COLLAR = "Brent collars with a floor of 70.00 and a cap of 90.00 for Jan 2025"


@pytest.mark.parametrize(
    ("legs", "words"),
    [
        ([CALL, PUT], COLLAR),
        (
            [CALL, PUT, (JAN, "brent", "call", -5, 99)],
            f"{COLLAR}; Brent calls sold at 99.00 for Jan 2025",
        ),
        (
            [CALL, (JAN, "brent", "put", -9, 70)],
            "Brent calls at 90.00 for Jan 2025; Brent puts sold at 70.00 for Jan 2025",
        ),
        (
            [CALL, (FEB, "brent", "put", -5, 70)],
            "Brent calls at 90.00 for Jan 2025; Brent puts sold at 70.00 for Feb 2025",
        ),
        (
            [(JAN, "wti", "swap", 5, 80), (FEB, "wti", "swap", 5, 79), (APR, "wti", "put", 0, 70)],
            "WTI swaps at 79.00 to 80.00 for Jan 2025 to Feb 2025",
        ),
        (
            [(JAN, "fuel", "swap", 5, 2.45), (APR, "fuel", "swap", 5, 2.45)],
            "fuel swaps at 2.450 USD/gallon for 2 months from Jan 2025 to Apr 2025",
        ),
    ],
)
def test_only_calls_over_as_many_sold_puts_in_their_month_are_a_collar(legs, words):
    hedges = pd.DataFrame(legs, columns=["month", "index", "type", "volume", "strike"])
    assert described(hedges, "USD/gallon") == f"The hedges are {words}."


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([1, 1.004, np.nan, 1.2], []),
        ([1, 1.046, 0.5, 0.8], ["Feb 2025 is 105% hedged"]),
        ([1.1, 1.3, 0.5, 1.1], ["Feb 2025 is 130% hedged, and 1 other month over 100%"]),
    ],
)
def test_a_month_with_more_hedges_than_fuel_is_named(shares, words):
    cover = pd.DataFrame({"month": [JAN, FEB, APR, "total"], "cover": shares})
    assert [each.partition(". ")[0] for each in excess(cover)] == words
