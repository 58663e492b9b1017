"""The options that say how a source is read. They load no library, so that help is quick."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, TypeAlias

from crudecast.errors import InputError, flag
from crudecast.market.instruments import INSTRUMENTS, known_market, market_named
from crudecast.market.units import unit_in
from crudecast.options import Option, Options, listed, one_of, pairs, whole

Source: TypeAlias = Any
"""A path, ``-``, an address, a name, ``service:ID`` or a frame."""
Day: TypeAlias = Any
"""A date as text or of any usual type, and once parsed a ``datetime64`` of days or seconds."""

MAX_DRIVERS, MAX_LAG = 50, 3660

_data = partial(Option, panel="Data")
NoCache = Annotated[
    bool, Option("", "Neither read nor write the cache.", panel="Running", neutral=True)
]


def day(value: Any, name: str) -> Day:
    """Accept one clear date, with or without a time."""
    from crudecast.feeds.reading.dates import parse_date

    return parse_date(value, name)


def _unit(value: Any, name: str) -> str:
    if (unit := unit_in(str(value))) is None:
        raise InputError(f"{name} {value} is no unit. Write it as USD/gallon or EUR/litre.")
    return str(unit)


def _curves(value: Any, name: str) -> dict[str, Source]:
    """Accept ``FILE``, ``live`` and ``MARKET=FILE``, or a mapping. The series' own has no key."""
    if isinstance(value, Mapping):
        return {key and known_market(key): source for key, source in value.items()}
    found: dict[str, Source] = {}
    for each in value if isinstance(value, list | tuple) else [value]:
        word, equals, rest = each.partition("=") if isinstance(each, str) else ("", "", "")
        market = market_named(word) if equals and rest[:2].upper() not in ("F", "F.") else None
        if (market or "") in found:
            raise InputError(
                f"{name} gives two curves for {market or 'the series'}. Give one, or say whose"
                f" each is, as in {name} ulsd=FILE."
            )
        found[market or ""] = rest if market else each
    return found


def _drivers(value: Any, name: str) -> dict[str, Source]:
    """Accept a mapping, ``NAME=SOURCE``, or a bare ``NAME`` for the source's own ``#NAME``."""
    if isinstance(value, Mapping):
        return dict(value)

    def in_full(each: Any) -> Any:
        bare = isinstance(each, str) and each.strip() and "=" not in each
        return f"{each}=#{each.strip()}" if bare and "://" not in each else each

    return pairs(list(map(in_full, listed(value))), name)


def _lags(value: Any, name: str) -> dict[str, int]:
    days = whole(0, MAX_LAG)
    return {key: days(lag, f"{name} for {key}:") for key, lag in pairs(value, name).items()}


Curves = Annotated[Source, _data("FILE", "Futures prices; or live; or MARKET=FILE.", _curves, True)]


class Reading(Options):
    """How to read one source."""

    column: Annotated[str | None, _data("NAME", "The price column, of several.")] = None
    series: Annotated[str | None, _data("NAME", "One series of a long table.")] = None
    sheet: Annotated[str | None, _data("NAME", "The workbook's sheet.")] = None
    date_format: Annotated[str | None, _data("FORMAT", "How dates look, as in %d/%m/%Y.")] = None
    encoding: Annotated[str | None, _data("NAME", "The text's encoding, as in cp949.")] = None
    market: Annotated[
        str | None,
        _data("NAME", f"Whose contracts apply: {', '.join(INSTRUMENTS)}.", known_market),
    ] = None
    quote: Annotated[
        str | None,
        _data("front|spot|average", "What the prices are.", one_of("front", "spot", "average")),
    ] = None
    name: Annotated[str | None, _data("TEXT", "What results call the series.")] = None
    unit: Annotated[str | None, _data("UNIT", "The price's unit, as in USD/gallon.", _unit)] = None
    as_of: Annotated[Day, _data("DATE", "Ignore all that came later.", day)] = None
    suspect: Annotated[
        str | None,
        _data("drop|keep", "Settle prices and dates that cannot be right.", one_of("drop", "keep")),
    ] = None
    no_cache: NoCache = False


class Loading(Reading):
    """How to read a source, and what to read beside it."""

    drivers: Annotated[
        Mapping[str, Source] | Any,
        _data("NAME=SOURCE", "Another series as input; NAME alone for a column.", _drivers, True),
    ] = None
    lags: Annotated[
        Mapping[str, int] | None, _data("NAME=DAYS", "A driver's publication delay.", _lags, True)
    ] = None
    curve: Curves = None
    bridge: Annotated[
        str | None, _data("DRIVER", "Fill the newest days with its changes; or none.")
    ] = None

    def check(self) -> None:
        super().check()
        drivers = self.drivers or {}
        if len(drivers) > MAX_DRIVERS:
            raise InputError(
                f"There are {len(drivers)} drivers, and the limit is {MAX_DRIVERS}. Keep the best."
            )
        for name in (self.lags or {}).keys() - drivers.keys():
            raise InputError(
                f"{flag('lags')} names {name!r}, which is not a driver. Add {flag('drivers')}"
                f" {name}=SOURCE, or use one of: {', '.join(drivers) or '(none given)'}."
            )
