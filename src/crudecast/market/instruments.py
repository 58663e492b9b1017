"""The futures markets: one row of data for each. This loads no library, so that help is quick."""

from dataclasses import dataclass
from datetime import time

from crudecast.errors import unknown

NEW_YORK, LONDON = "America/New_York", "Europe/London"


@dataclass(frozen=True)
class Expiry:
    """A rule for a contract's last trading day: so many business days before a fixed day.

    Attributes:
        months_before: The fixed day's month, counted back from the delivery month.
        day: Its day of that month, where 0 is the last day of the month before. If it is no
            business day, the count starts from the business day before it.
        back: How many business days earlier the contract expires.
        early: Delivery months, as ``YYYY-MM`` or for every year as ``MM``, that expire one
            business day sooner than that.
        since: The first delivery month that the rule holds for.
    """

    months_before: int
    day: int
    back: int
    early: str = ""
    since: str = "1900-01"


@dataclass(frozen=True)
class Instrument:
    """What a market's price is a price of, and when it trades.

    Attributes:
        name: As ``--market`` takes it.
        title: As results call it.
        codes: The roots of its tickers at exchanges and vendors.
        unit: What it is quoted in.
        lot: The size of one contract, in that unit's measure.
        usual: The lowest and highest that its typical price has been, which tells units apart.
        barrels_a_tonne: None for a gas.
        expiry: Its rules, oldest first.
        holidays: The calendar that it settles on.
        business_days: The calendar that expiries are counted in.
        zone: Where it settles.
        settlement: When, in that zone.
        yahoo: Its root at Yahoo, if it is listed there.
    """

    name: str
    title: str
    codes: tuple[str, ...]
    unit: str
    lot: int
    usual: tuple[float, float]
    barrels_a_tonne: float | None
    expiry: tuple[Expiry, ...]
    holidays: str = "XNYS"
    business_days: str = "XNYS"
    zone: str = NEW_YORK
    settlement: time = time(14, 30)
    yahoo: str | None = None


_WTI = (Expiry(1, 25, 3, "2005-12 2006-12 2007-12 2008-01 2011-12 2012-12"),)
_BRENT = Expiry(0, -14, 1), Expiry(1, 0, 0, "02", since="2016-03")
_PRODUCTS = (Expiry(0, 0, 0, "2003-12 2005-01"),)
_GASOIL = (Expiry(0, 13, 1),)
_GAS = (Expiry(0, 0, 2, "2004-12 2005-01 2008-12 2009-12 2010-12 2011-01"),)
_ICE = "IFEU", "England", LONDON

# fmt: off
INSTRUMENTS = {each.name: each for each in (
    Instrument("wti", "WTI", ("CL",), "USD/barrel", 1000, (8, 250), 7.6, _WTI, yahoo="CL"),
    Instrument("brent", "Brent", ("BRN", "B", "BZ", "CO", "LCO"), "USD/barrel", 1000, (8, 250),
               7.55, _BRENT, *_ICE, time(19, 30), "BZ"),
    Instrument("ulsd", "ULSD", ("HO",), "USD/gallon", 42_000, (0.25, 8), 7.45, _PRODUCTS,
               yahoo="HO"),
    Instrument("rbob", "RBOB", ("RB", "XB"), "USD/gallon", 42_000, (0.25, 8), 8.5, _PRODUCTS,
               yahoo="RB"),
    Instrument("gasoil", "Gasoil", ("G", "QS", "LGO", "ULS"), "USD/tonne", 100, (80, 2500), 7.45,
               _GASOIL, *_ICE, time(16, 30)),
    Instrument("natgas", "Henry Hub gas", ("NG",), "USD/MMBtu", 10_000, (1, 25), None, _GAS,
               yahoo="NG"),
)}
# fmt: on


def market_named(text: str) -> str | None:
    """Find the market that has this name or exchange code, in any letter case."""
    word = text.strip()
    for name, instrument in INSTRUMENTS.items():
        if word.lower() == name or word.upper() in instrument.codes:
            return name
    return None


def known_market(value: object, name: str = "") -> str:
    """Accept a market's name or exchange code."""
    if (market := market_named(str(value))) is None:
        raise unknown("market", str(value), list(INSTRUMENTS))
    return market
