"""What each column of a book holds, from its heading and, where that is vague, its cells."""

import re

from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import words_of
from crudecast.feeds.trade_terms import (
    MARKET_HEADINGS,
    SIDE_HEADINGS,
    TYPE_HEADINGS,
    holds,
    like_contract,
    like_market,
    like_side,
    market_called,
    terms_of,
    type_called,
)
from crudecast.market.units import MEASURES

POSITIONS = ("net position", "position", "net")
_VAGUE = ("instrument", "symbol", "reference", "index")
_HEADINGS = {
    "market": (*MARKET_HEADINGS, "product", *_VAGUE, "contract", "ticker"),
    "contract": (
        *("contract", "ticker", "month", "delivery", "delivery month", "contract month", "prompt"),
        *("prompt month", "tenor", "period", "expiry month", "expiry", "expiration", "maturity"),
        *("instrument", "symbol"),
    ),
    "lots": ("lots", "net lots", "contracts"),
    "quantity": ("quantity", "volume", "qty", "net quantity", "net volume", "net qty", *POSITIONS),
    "unit": ("unit", "units", "uom"),
    "side": (*SIDE_HEADINGS, "position"),
    "type": (*TYPE_HEADINGS, "instrument", "product"),
    "strike": ("strike", "strike price"),
}
_WITH_UNIT = re.compile(
    rf"(.+?)(?:\s*[(\[](.*)[)\]]|[ _,]+(?:in )?({'|'.join(MEASURES.values())}|lots))", re.IGNORECASE
)


def heading_of(cell: object) -> tuple[str, str]:
    """Part a heading such as ``Quantity (bbl)`` into its words and its unit."""
    text = as_text(cell)
    if match := _WITH_UNIT.fullmatch(text):
        return " ".join(words_of(match[1])), (match[2] or match[3] or "").strip()
    return " ".join(words_of(text)), ""


def lacking(row: list) -> list[str]:
    """Name the columns without which this row is no book's heading."""
    names = {heading_of(cell)[0] for cell in row}
    has = {role for role, known in _HEADINGS.items() if names.intersection(known)}
    needs = {
        "'market' or 'contract'": {"market", "contract"},
        "'lots' or 'quantity'": {"lots", "quantity"},
    }
    return [words for words, roles in needs.items() if not has & roles]


def roles_in(table: DatedTable) -> dict[str, Column]:
    """Give each role the column with the surest heading for it."""
    roles: dict[str, Column] = {}
    for role, names in _HEADINGS.items():
        free = [column for column in table.columns if column not in roles.values()]
        found = [
            column
            for name in names
            for column in free
            if heading_of(column.name)[0] == name and _suits(role, name, column)
        ]
        if found:
            roles[role] = next((column for column in found if any(terms_of(column))), found[0])
    if {"lots", "quantity"} <= roles.keys() and _restates(roles["quantity"], roles["lots"]):
        del roles["quantity"]
    return roles


def _suits(role: str, name: str, column: Column) -> bool:
    if role == "market" and name in ("contract", "ticker"):
        return holds(column, market_called) and not any(map(like_contract, terms_of(column)))
    if role == "market" and name in _VAGUE:
        return holds(column, market_called) or (
            holds(column, like_market) and not holds(column, like_contract)
        )
    if role == "market":
        return not holds(column, type_called)
    if role == "contract" and name in _VAGUE:
        return holds(column, like_contract)
    if name == "position":
        return holds(column, like_side) == (role == "side")
    return True


def _restates(quantity: Column, lots: Column) -> bool:
    """Tell a column such as ``Volume (bbl)`` that only gives every line's lots in another unit."""
    pairs = zip(terms_of(quantity), terms_of(lots), strict=True)
    alike = all(count and size.startswith("-") == count.startswith("-") for size, count in pairs)
    return alike and bool(heading_of(quantity.name)[1])
