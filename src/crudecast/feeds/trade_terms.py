"""How traders write a market, a side and a type, and which columns hold such terms."""

import re
from collections.abc import Callable, Iterable

from crudecast.errors import InputError
from crudecast.feeds.contract_labels import contract_in
from crudecast.feeds.reading.dates import is_date
from crudecast.feeds.reading.numerals import is_missing, is_number
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import words_of
from crudecast.feeds.side_tables import keyword_of
from crudecast.market.instruments import market_named

MARKET_HEADINGS = ("market", "underlying", "underlier", "benchmark", "commodity")
SIDE_HEADINGS = ("side", "direction", "buy sell", "b s", "long short", "bought sold")
TYPE_HEADINGS = ("type", "instrument type", "trade type", "put call", "call put", "option type")
FIRST_LINE = re.compile(r"\b(?:1st|first|front) ?(?:line|month|nearby)\b", re.IGNORECASE)

_SIDES = {
    "": 0,
    **dict.fromkeys(("long", "buy", "bought", "b", "l", "pay fixed"), 1),
    **dict.fromkeys(("short", "sell", "sold", "written", "s", "receive fixed"), -1),
}
_LISTED = re.compile(r"\b(?:ice|ifeu|nymex|cme|futures?)\b")
_FILLER = re.compile(r"\b(?:crude(?: oil)?|light sweet|swaps?)\b")
_NAMES = {"west texas intermediate": "wti", "henry hub": "natgas", "rbob gasoline": "rbob"}
# Without an exchange, these are as likely to be somebody's own fuel.
_LISTED_NAMES = {
    **dict.fromkeys(("heating oil", "ny harbor ulsd"), "ulsd"),
    **dict.fromkeys(("gas oil", "ls gasoil", "low sulphur gasoil", "low sulfur gasoil"), "gasoil"),
    **dict.fromkeys(("natural gas", "henry hub natural gas"), "natgas"),
}
_BENCHMARK = re.compile(
    r"\b(?:brent|wti|ulsd|rbob|gas ?oil|heating oil|henry hub|dubai|oman|murban|urals|ttf|nbp)\b",
    re.IGNORECASE,
)
_TYPE = re.compile(r"(swap|call|put|collar|option|future|forward)s?(?: options?)?")
_BOOKING = frozenset({"trade", "traded", "deal", "booked", "entry", "valuation", "report", "as"})


def terms_of(column: Column) -> list[str]:
    """Give a column's cells as words, empty where one is missing."""
    return ["" if is_missing(text) else text for text in map(keyword_of, column.cells)]


def market_called(text: str) -> str | None:
    """Read ``ICE Brent`` or ``WTI 1st line``. ``Dated Brent`` and a spread are other prices."""
    words = FIRST_LINE.sub(" ", " ".join(words_of(text)))
    name = " ".join(_FILLER.sub(" ", _LISTED.sub(" ", words)).split())
    listed = _LISTED_NAMES.get(name) if _LISTED.search(words) else None
    return market_named(name) or _NAMES.get(name) or listed


def type_called(text: str) -> str | None:
    """Read ``Swaps`` or ``Call option`` as one word."""
    match = _TYPE.fullmatch(" ".join(words_of(text)))
    return match[1] if match else None


def signed(size: float, side: str, where: str) -> float:
    """Make a size negative if its side says that it was sold."""
    sign = _SIDES.get(side.lower())
    if sign is None or (sign > 0 and size < 0):
        raise InputError(
            f"{where}: the side is {side[:60]!r} and the size {size:g}. Write long or short (or"
            " buy or sell), or leave the side empty and sign the size."
        )
    return sign * abs(size) if sign else size


def holds(column: Column, test: Callable[[str], object]) -> bool:
    """Tell whether half or more of a column's filled cells pass a test."""
    passed = [bool(test(text)) for text in terms_of(column) if text]
    return 2 * sum(passed) >= max(len(passed), 1)


def like_market(text: str) -> bool:
    """Tell a cell that names a benchmark, be it one that can be valued or not."""
    return bool((text[1:] and market_called(text)) or _BENCHMARK.search(text))


def like_side(text: str) -> bool:
    """Tell a cell that says bought or sold."""
    return bool(_SIDES.get(text.lower()))


def like_contract(text: str) -> bool:
    """Tell a delivery month, a rank or a known ticker from a number or a trade's code."""
    contract = None if is_number(text) else contract_in(text)
    return bool(contract and (contract.market or not contract.owner))


def dates_booking(heading: str) -> bool:
    """Tell the heading of the day on which a trade was done or valued, which is no term of it."""
    words = words_of(heading)
    return bool(_BOOKING.intersection(words)) and "period" not in words


def _markets(column: Column) -> list[bool]:
    return list(map(like_market, terms_of(column)))


def _contracts(column: Column) -> list[bool]:
    def test(text: str) -> bool:
        return like_contract(text) or is_date(text)

    other = dates_booking(column.name) or words_of(column.name) == ["date"]
    return [] if other or not holds(column, test) else list(map(test, terms_of(column)))


def _sales(column: Column) -> list[bool]:
    sides = holds(column, like_side)
    return [
        _SIDES.get(text.lower()) == -1 and (sides or len(text) > 1) for text in terms_of(column)
    ]


def _options(column: Column) -> list[bool]:
    letters = holds(column, {"C", "P"}.__contains__)
    return [
        type_called(text) in ("call", "put", "collar", "option") or (letters and text == "P")
        for text in terms_of(column)
    ]


_TERMS = {"market": _markets, "contract": _contracts, "side": _sales, "type": _options}


def refuse_unread(table: DatedTable, unused: Iterable[Column], wanted: dict[str, str]) -> None:
    """Refuse a column that would change the answer if it were read.

    Args:
        wanted: Each kind of term that no column gives, and the heading that would give it.
    """
    for column in unused:
        for term, heading in wanted.items():
            if True in (found := _TERMS[term](column)):
                row = found.index(True)
                raise InputError(
                    f"{table.label}, {table.place} {table.lines[row]}:"
                    f" {terms_of(column)[row][:60]!r} under {column.name!r} looks like a {term},"
                    f" and would not be read. Name that column {heading!r}, or delete it."
                )
