"""Tickers: what ``CLU24``, ``CL=F`` and ``CO2 Comdty`` say of a contract."""

import re
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Dates
from crudecast.market.instruments import INSTRUMENTS

MONTH_CODES = "FGHJKMNQUVXZ"

# A root of one letter, as in B1 or G24, is too often something else to name a market.
_MARKETS = {code: each.name for each in INSTRUMENTS.values() for code in each.codes if code[1:]}
_EIA_IDS = {
    r"RCLC(\d)": "wti",
    r"RNGC(\d)": "natgas",
    r"EER_EPD2F_PE(\d)_Y35NY_DPG": "ulsd",
    r"EER_EPMRR_PE(\d)_Y35NY_DPG": "rbob",
}
_RANK = r"(?P<rank>0?[1-9]\d?)"
_DELIVERY = rf"[ _-]?(?P<month>[{MONTH_CODES}]) ?(?P<year>(?:19|20)\d\d|\d\d?)"
_CONTINUOUS = rf"[=_.]F|c{_RANK}", rf"{_RANK}(?:!|[ _]Comdty)"
_BARE = rf"[ _]?{_RANK}"
_MONTHS_EXPIRED = 6


@dataclass(frozen=True)
class Contract:
    """A futures contract as a label names it: by its rank, or by its delivery month.

    Attributes:
        owner: Its market, or else its ticker's unknown root, if the label has either.
        rank: 1 for the front contract; None for a delivery month.
        month: From 1 to 12.
        year: As written, in one, two or four digits.
    """

    owner: str = ""
    rank: int | None = None
    month: int = 0
    year: str = ""

    @property
    def market(self) -> str | None:
        """The market that it belongs to, if that is known."""
        return self.owner if self.owner in INSTRUMENTS else None

    def delivery(self, quoted: Dates | np.datetime64) -> Dates:
        """Give the month, ``datetime64[M]``. A short year is the next that fits a quote's date."""
        cycle = 12 * 10 ** len(self.year)
        written = 12 * (int(self.year) - 1970) + self.month - 1
        # Files keep expired contracts for a while, and nothing is listed for twenty years ahead.
        behind = max(cycle - 240, _MONTHS_EXPIRED)
        earliest = np.asarray(quoted, "M8[M]").astype(np.int64) - behind
        return (earliest + (written - earliest) % cycle).astype("M8[M]")


def tickers_in(text: str, plain: bool = False) -> set[Contract]:
    """Find the tickers in a heading or a file's name.

    Args:
        text: Any words may stand around them.
        plain: Take only what can be nothing else: the root must be a known market's, and a
            bare ``HO2`` must be in capitals and the whole text.
    """
    found = {
        match.start(): Contract(market, int(match[1]))
        for pattern, market in _EIA_IDS.items()
        for match in re.finditer(pattern, text, re.IGNORECASE)
    }
    known = "|".join(_MARKETS)
    # XX1 is the front contract of XX, and not November of a root X.
    unknown = r"(?-i:[A-Z]{2,3}?|[A-Z](?![A-Z]\d(?!\d)))"
    for root in (known,) if plain else (known, unknown):
        for ending in (*_CONTINUOUS, _DELIVERY, _BARE):
            pattern = rf"(?<![^\W_])(?P<root>{root})(?:{ending})(?![^\W_])"
            for match in re.finditer(pattern, text, re.IGNORECASE):
                bare = plain and ending == _BARE
                if not bare or (match[0] == text and text.isupper() and text != "CO2"):
                    found.setdefault(match.start(), _contract(match.groupdict()))
        if found:
            break
    return set(found.values())


def _contract(parts: dict[str, str]) -> Contract:
    root = parts["root"].upper()
    owner = _MARKETS.get(root, root)
    if "month" in parts:
        return Contract(owner, None, MONTH_CODES.index(parts["month"].upper()) + 1, parts["year"])
    return Contract(owner, int(parts["rank"] or 1))


def yahoo_ticker(root: str, delivery: np.datetime64) -> str:
    """Spell a single contract as Yahoo does: ``CLZ27.NYM``."""
    year, month = str(delivery.astype("M8[M]")).split("-")
    return f"{root}{MONTH_CODES[int(month) - 1]}{year[2:]}.NYM"
