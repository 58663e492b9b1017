"""The named sources, and when each publishes."""

from dataclasses import dataclass, replace
from typing import Any

from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.publication import (
    EIA_PRICES,
    EIA_WEEKLY,
    FED_RATES,
    NEXT_DAY,
    PUMP_PRICES,
    SAME_DAY,
    Publication,
)


@dataclass(frozen=True)
class Entry:
    """What is known about a published series.

    Attributes:
        ids: Its addresses; a name uses the first, and the EIA's if that fails.
        description: What it is.
        unit: The unit of its values.
        publication: When they become known.
        market: Whose calendar it keeps.
        kind: ``spot``, ``futures`` (the unadjusted front month) or ``other``.
        futures: For a spot price, the name of its futures.
        holidays: Whose holidays have no value, where that is not the market's.
        follows: For a price with no market, the named futures that lead it.
        barrels_a_tonne: Its density, where that is not the market's.
    """

    ids: tuple[str, ...]
    description: str
    unit: str
    publication: Publication
    market: str | None = None
    kind: str = "other"
    futures: str | None = None
    holidays: str | None = None
    follows: tuple[str, ...] = ()
    barrels_a_tonne: float | None = None

    @property
    def is_sample(self) -> bool:
        """Whether it ships with the package, and so never gets newer."""
        return self.ids[0].startswith("sample")

    @property
    def credit(self) -> str:
        """Who publishes it."""
        if self.publication in (EIA_PRICES, EIA_WEEKLY, PUMP_PRICES):
            return "US Energy Information Administration"
        if self.publication is FED_RATES:
            return "Federal Reserve"
        return _SERVICES[self.ids[0].partition(":")[0]]

    @property
    def drivers(self) -> tuple[str, ...]:
        """The named series that usually help: implied volatility for oil, futures for spot."""
        oil = self.market != "natgas" and (self.futures or self.kind == "futures")
        return (*(["ovx"] if oil else []), *([self.futures] if self.futures else []), *self.follows)


_SERVICES = {"fred": "FRED", "yahoo": "Yahoo Finance", "ecb": "European Central Bank"}
_BARREL, _GALLON = "USD/barrel", "USD/gallon"


def _gulf_coast(fuel: str, fred: str, eia: str, market: str, density: float | None = None) -> Entry:
    return Entry(
        (f"fred:{fred}", f"eia:EER_{eia}_PF4_RGC_DPG"),
        f"US Gulf Coast {fuel} spot",
        _GALLON,
        EIA_PRICES,
        market,
        "spot",
        f"{market}-futures",
        barrels_a_tonne=density,
    )


def _pump(fuel: str, fred: str, market: str) -> Entry:
    return Entry(
        (f"fred:{fred}",),
        f"US retail {fuel}, weekly",
        _GALLON,
        PUMP_PRICES,
        follows=(f"{market}-futures", "brent-futures"),
        barrels_a_tonne=INSTRUMENTS[market].barrels_a_tonne,
    )


CATALOGUE = {
    "wti": Entry(
        ("fred:DCOILWTICO", "eia:RWTC"),
        "WTI spot at Cushing",
        _BARREL,
        EIA_PRICES,
        market="wti",
        kind="spot",
        futures="wti-futures",
    ),
    "brent": Entry(
        ("fred:DCOILBRENTEU", "eia:RBRTE"),
        "Brent spot",
        _BARREL,
        EIA_PRICES,
        market="brent",
        kind="spot",
        futures="brent-futures",
    ),
    "wti-futures": Entry(("yahoo:CL=F",), "Front-month WTI", _BARREL, SAME_DAY, "wti", "futures"),
    "brent-futures": Entry(
        ("yahoo:BZ=F",), "Front-month Brent", _BARREL, SAME_DAY, "brent", "futures"
    ),
    "ulsd-futures": Entry(
        ("yahoo:HO=F",), "Front-month ULSD", _GALLON, SAME_DAY, "ulsd", "futures"
    ),
    "rbob-futures": Entry(
        ("yahoo:RB=F",), "Front-month RBOB", _GALLON, SAME_DAY, "rbob", "futures"
    ),
    "natgas-futures": Entry(
        ("yahoo:NG=F",), "Front-month Henry Hub gas", "USD/MMBtu", SAME_DAY, "natgas", "futures"
    ),
    "jet": _gulf_coast("jet fuel", "DJFUELUSGULF", "EPJK", "ulsd", 7.89),
    "diesel": _gulf_coast("diesel", "DDFUELUSGULF", "EPD2DXL0", "ulsd"),
    "gasoline": _gulf_coast("gasoline", "DGASUSGULF", "EPMRU", "rbob"),
    "pump-diesel": _pump("diesel", "GASDESW", "ulsd"),
    "pump-gasoline": _pump("regular gasoline", "GASREGW", "rbob"),
    "ovx": Entry(
        ("fred:OVXCLS",), "Oil's implied volatility", "percent", NEXT_DAY, holidays="XNYS"
    ),
    "gold": Entry(("yahoo:GC=F",), "Front-month gold", "USD/ounce", SAME_DAY, holidays="XNYS"),
    "usd-twd": Entry(
        ("fred:DEXTAUS",), "Taiwan dollars per US dollar", "TWD/USD", FED_RATES, holidays="US"
    ),
    "eurusd": Entry(("ecb:USD",), "US dollars per euro", "USD/EUR", SAME_DAY, holidays="XECB"),
    "dollar-index": Entry(
        ("fred:DTWEXBGS",), "Broad US dollar index", "index", FED_RATES, holidays="US"
    ),
    "crude-stocks": Entry(
        ("eia:WCESTUS1",), "US commercial crude stocks", "thousand barrels", EIA_WEEKLY
    ),
    "sample": Entry(
        ("sample",), "WTI spot, 1986 to 2019, offline", _BARREL, EIA_PRICES, "wti", "spot"
    ),
}


def _sample(name: str, *follows: str) -> Entry:
    own: dict[str, Any] = {"futures": None, "follows": tuple(f"sample:{each}" for each in follows)}
    if name == "eurusd":
        own |= {"publication": FED_RATES, "holidays": "US"}
    entry = CATALOGUE[name]
    description = f"{entry.description}, to June 2024, offline"
    return replace(entry, ids=(f"sample:{name}",), description=description, **own)


CATALOGUE |= {
    each.ids[0]: each
    for each in (
        *map(_sample, ("brent", "wti", "jet", "diesel", "gasoline", "eurusd")),
        _sample("pump-gasoline", "gasoline", "brent"),
        _sample("pump-diesel", "diesel", "brent"),
    )
}


def look_up(source: object) -> Entry | None:
    """Find a source in the catalogue by its name or any of its ids, in any letter case."""
    if not isinstance(source, str):
        return None
    wanted = source.casefold()
    for name, entry in CATALOGUE.items():
        if wanted == name or wanted in map(str.casefold, entry.ids):
            return entry
    return None
