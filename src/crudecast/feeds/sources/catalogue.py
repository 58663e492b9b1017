"""The named sources, and when each publishes."""

from dataclasses import dataclass

from crudecast.market.publication import (
    EIA_PRICES,
    EIA_WEEKLY,
    FED_RATES,
    NEXT_DAY,
    SAME_DAY,
    Publication,
)


@dataclass(frozen=True)
class Entry:
    """What is known about a published series.

    Attributes:
        ids: Its addresses; a name uses the first.
        description: What it is.
        unit: The unit of its values.
        publication: When they become known.
        market: Whose calendar it keeps.
        kind: ``spot``, ``futures`` (the unadjusted front month) or ``other``.
        futures: For a spot price, the name of its futures.
        holidays: Whose holidays have no value, where that is not the market's.
    """

    ids: tuple[str, ...]
    description: str
    unit: str
    publication: Publication
    market: str | None = None
    kind: str = "other"
    futures: str | None = None
    holidays: str | None = None

    @property
    def drivers(self) -> tuple[str, ...]:
        """The named series that usually help: implied volatility for crude, futures for spot."""
        if self.futures:
            return ("ovx", self.futures)
        return ("ovx",) if self.kind == "futures" else ()


_BARREL = "USD/barrel"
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
    "jet": Entry(
        ("fred:DJFUELUSGULF", "eia:EER_EPJK_PF4_RGC_DPG"),
        "US Gulf Coast jet fuel spot",
        "USD/gallon",
        EIA_PRICES,
        market="wti",
        kind="spot",
    ),
    "ovx": Entry(
        ("fred:OVXCLS",), "Oil's implied volatility", "percent", NEXT_DAY, holidays="XNYS"
    ),
    "gold": Entry(("yahoo:GC=F",), "Front-month gold", "USD/ounce", SAME_DAY, holidays="XNYS"),
    "usd-twd": Entry(
        ("fred:DEXTAUS",), "Taiwan dollars per US dollar", "TWD/USD", FED_RATES, holidays="US"
    ),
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


def look_up(source: object) -> Entry | None:
    """Find a source in the catalogue by its name or any of its ids, in any letter case."""
    if not isinstance(source, str):
        return None
    wanted = source.casefold()
    for name, entry in CATALOGUE.items():
        if wanted == name or wanted in map(str.casefold, entry.ids):
            return entry
    return None
