import numpy as np
import pandas as pd
import pytest

from crudecast.market.expiry import expiry_dates, front_month
from crudecast.market.instruments import INSTRUMENTS, market_named


@pytest.mark.parametrize(
    ("market", "delivery", "expiry"),
    [
        ("wti", "2020-05", "2020-04-21"),
        ("wti", "2024-07", "2024-06-20"),
        ("wti", "2024-01", "2023-12-19"),
        ("wti", "2012-12", "2012-11-16"),
        ("brent", "2024-08", "2024-06-28"),
        ("brent", "2024-05", "2024-03-28"),
        ("brent", "2024-02", "2023-12-28"),
        ("brent", "2020-10", "2020-08-28"),
        ("brent", "2016-03", "2016-01-29"),
        ("brent", "2016-02", "2016-01-14"),
        ("ulsd", "2022-05", "2022-04-29"),
        ("rbob", "2023-03", "2023-02-28"),
        ("natgas", "2024-04", "2024-03-26"),
        ("gasoil", "2024-07", "2024-07-11"),
    ],
)
def test_expiries(market, delivery, expiry):
    month, day = np.datetime64(delivery), np.datetime64(expiry)
    assert expiry_dates(market, np.array([month]))[0] == day
    assert front_month(market, day) == month
    assert front_month(market, day + np.timedelta64(1, "D")) == month + np.timedelta64(1, "M")


@pytest.mark.parametrize("market", INSTRUMENTS)
def test_every_published_expiry(shared, market):
    table = pd.read_csv(shared / "data" / "expiries.csv").query("market == @market")
    found = expiry_dates(market, table["delivery"].to_numpy().astype("M8[M]"))
    assert len(table) > 200
    assert found.astype(str).tolist() == table["last_trading_day"].tolist()


def test_exchange_codes_name_their_markets():
    codes = {"cl": "wti", "BRN": "brent", "HO": "ulsd", "rb": "rbob", "G": "gasoil", "NG": "natgas"}
    assert {code: market_named(code) for code in codes} == codes
    assert market_named("GC") is None
