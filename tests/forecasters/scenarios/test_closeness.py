"""The size of the basis between tied markets, whichever of them has a curve."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import crudecast
from crudecast.forecasters.scenarios.reversion import Transient
from tests.futures import by_rank, gaussian_walk, moving_contracts
from tests.markets import QUIET, walk_prices

ASKED = QUIET | {"model": "no-change", "paths": 2000}
STRIKES = {"brent": 80.0, "ulsd": 2.5}


def reverting(index, half_life, seed):
    shocks = np.random.default_rng(seed).normal(size=len(index))
    return pd.Series(lfilter([1], [1, -(0.5 ** (1 / half_life))], shocks), index)


def yearly_correlation(first, second):
    drawn = crudecast.paths({"a": first, "b": second}, horizon=252, no_cache=True, **ASKED)
    return drawn.correlations.loc["a", "b"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_tie_holds_though_its_spread_fails_the_test_of_reversion(sign, monkeypatch):
    monkeypatch.setattr(Transient, "fit", lambda market: Transient())
    crude = gaussian_walk()
    product = 2000 + sign * crude + reverting(crude.index, 10, 1)
    # The margin's variance settles at 1 / (1 - keep^2), while crude's grows by one a day.
    true = 1 / np.sqrt(1 + 1 / (1 - 0.5 ** (2 / 10)) / 252)
    assert sign * yearly_correlation(product, crude) == pytest.approx(true, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_walks_that_are_only_correlated_stay_as_loose_as_they_are(seed):
    first = gaussian_walk(seed=seed)
    second = 0.7 * first + np.sqrt(1 - 0.7**2) * gaussian_walk(seed=seed + 10)
    assert yearly_correlation(first, second) == pytest.approx(0.7, abs=0.12)


@pytest.mark.parametrize("slope", [0.8, -0.4])
def test_a_price_with_no_curve_follows_that_of_the_market_it_is_tied_to(slope):
    days, months, fronts = moving_contracts("wti", rows=1300, slope=slope)
    curve = by_rank(days, months, fronts) + 60
    crude = curve.m1.rename("close")
    fuel, other = crude + 20 + 0.1 * reverting(days, 10, 1), walk_prices(1300, 7, days[-1])
    asked = ASKED | {"horizon": 240}
    found = crudecast.paths(
        {"crude": crude, "fuel": fuel, "other": other}, curve={"wti": curve}, **asked
    )
    margin = found.prices["fuel"][-1] - found.prices["crude"][-1]
    assert np.median(margin) == pytest.approx(20, abs=abs(slope) * 11 / 4)
    alone = crudecast.paths(fuel, **asked).prices
    np.testing.assert_allclose(np.sort(found.prices["fuel"][:20]), np.sort(alone[:20]))
    assert found.bands["other"]["centre"].equals(crudecast.paths(other, **asked).bands["centre"])


@pytest.mark.parametrize(
    ("index", "curves", "market", "removes", "widest"),
    [
        ("brent", ["brent"], None, (0.72, 0.92), 40),
        ("brent", [], None, (0.72, 0.92), 40),
        ("brent", ["brent", "ulsd"], "ulsd", (0.72, 0.92), 40),
        ("ulsd", ["ulsd"], None, (0.95, 0.995), 14),
        ("ulsd", ["ulsd"], "ulsd", (0.95, 0.995), 14),
    ],
)
def test_jet_fuels_basis_risk_is_about_its_records(shared, index, curves, market, removes, widest):
    """Over 2007-24 the year's margin ranged, 10-90%, by 24 USD a barrel to Brent and 7 to ULSD.

    Since 2019 it has ranged by 51 and 8.
    """
    data = shared / "data"
    given = {"curve": {each: data / "curves" / f"{each}.csv" for each in curves}}
    found = crudecast.outlook(
        data / "jet_spot.csv",
        unit="USD/gallon",
        market=market,
        as_of="2024-06-28",
        volumes=pd.Series(42 / 12, pd.period_range("2025-01", periods=12, freq="M")),
        hedges=pd.DataFrame(
            [
                {
                    "month": "2025-01",
                    "type": "swap",
                    "volume": 1,
                    "strike": STRIKES[index],
                    "index": index,
                }
            ]
        ),
        **(given if curves else {"drivers": {index: data / f"{index}_spot.csv"}}),
        **ASKED,
    )
    low, high = removes
    assert low < found.tables["ratios"].set_index("index").loc[index, "removes"] < high
    covered = found.tables["levels"].set_index(["index", "cover"]).loc[index, 1.0]
    assert widest / 2 < covered["hi-80"] - covered["lo-80"] < widest
