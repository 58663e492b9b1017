"""The contract that a heading or a cell names, and the column of a table that names them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from crudecast.feeds.reading.dates import date_count, is_date
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import name_columns
from crudecast.feeds.reading.shapes import as_text, as_texts, evenly_spaced, plain
from crudecast.feeds.reading.words import meaning, month_number, words_of
from crudecast.market.instruments import market_named
from crudecast.market.tickers import MONTH_CODES, Contract, tickers_in

_WORDS_FOR_CONTRACT = frozenset(
    {"contract", "rank", "position", "nearby", "tenor", "month", "delivery", "maturity", "strip"}
)
_NO_TRADE_DATE = re.compile("contract|expir|matur|deliver|notice|last trad", re.IGNORECASE)
_ORDINALS = {"front": 1, "prompt": 1, "first": 1, "second": 2, "third": 3, "fourth": 4}
_TERM = "(?:months?|mo|m|contract|nearby|line|futures?|position)"
_RANKS = (
    rf"\b(?:{_TERM}|rank|pos|fut|c|f) ?[+#-]? ?(\d{{1,3}})\b",
    rf"\b(\d{{1,3}})(?:st|nd|rd|th|[ -]?{_TERM})\b",
    rf"\b({'|'.join(_ORDINALS)})(?:$|[ -]{_TERM}\b)",
    r"^(\d{1,3})$",
)
_NAMED_MONTH = re.compile(r"\b(?:0?1[ -])?([^\W\d]{3,9})\.?[ /-]*'?(\d{4}|\d\d)\b(?!,? \d)")
_YEAR, _MONTH = r"(?P<year>(?:19|20)\d\d)", r"(?P<month>0?[1-9]|1[0-2])"
# A spreadsheet keeps a month as its first day, so whichever number is not 1 is the month.
_NUMBERED_MONTHS = (
    rf"{_YEAR}[-/.M ]?{_MONTH}(?:[-/.]0?1(?:[ T]00:00:00)?)?",
    rf"(?:0?1[-/.])?{_MONTH}[-/.]{_YEAR}",
    rf"{_MONTH}[-/.]0?1[-/.]{_YEAR}",
)
_SHORT_TICKER = re.compile(rf"([A-Z]?)([{MONTH_CODES}])(\d\d)")
_SAMPLE = 40
_FIRST_SERIAL = 20_000


@lru_cache(4096)
def contract_in(label: str) -> Contract | None:
    """Read a rank, a delivery month or a ticker. A spread, which names two, is no contract."""
    text = plain(label).strip()
    words = text.replace("_", " ")
    tickers = tickers_in(text)
    found = {each for each in tickers if each.market} or _months_in(words) or _ranks_in(words)
    # M1 and JUN24 would pass for tickers of an unknown root, so those come last.
    found = found or tickers
    if len(found) != 1:
        return None
    contract = found.pop()
    return replace(contract, owner=contract.owner or market_in(words) or "")


def market_in(text: str) -> str | None:
    """Find the one market that a heading names, as ``Brent M1`` does."""
    named = {market_named(word) for word in words_of(text) if word[1:]} - {None}
    return named.pop() if len(named) == 1 else None


def contracts_in(labels: Sequence[str]) -> list[Contract | None]:
    """Read labels that stand together: beside U24 or BX24, M25 and BZ24 are no ranks."""
    codes = [_SHORT_TICKER.fullmatch(label.strip()) for label in labels]
    months: dict[str, set[str]] = {}
    for code in filter(None, codes):
        months.setdefault(code[1], set()).add(code[2])
    roots = {root for root, letters in months.items() if len(letters) > 1 and letters - set("FMQ")}
    return [
        Contract(code[1], None, MONTH_CODES.index(code[2]) + 1, code[3])
        if code and code[1] in roots
        else contract_in(label)
        for label, code in zip(labels, codes, strict=True)
    ]


def names_contracts(heading: str, cells: Iterable[str]) -> bool:
    """Tell whether most of a column's cells are contracts. Bare numbers need a heading to be."""
    filled = [cell for cell in cells if cell]
    headed = bool(_WORDS_FOR_CONTRACT.intersection(words_of(heading)))
    named = [cell for cell in filled if headed or not re.fullmatch(r"[-+]?\d*[.,]?\d*", cell)]
    return 2 * sum(map(bool, contracts_in(named))) > len(filled)


def _sample_texts(cells: np.ndarray) -> list[str]:
    """Pick a few of a column's cells, as text."""
    return [as_text(cell) for cell in cells[evenly_spaced(len(cells), _SAMPLE)]]


def by_trade_date(grid: Grid) -> Grid:
    """Date a grid by its trade dates alone, where its delivery months look like dates too."""
    names, _ = name_columns(grid.header, len(grid.columns))
    samples = [_sample_texts(cells) for cells in grid.columns]
    # In a table of few rows, a heading such as 2024-09 makes its prices pass for dates.
    dated = [at for at in grid.dated if any(map(_is_day, samples[at]))] or grid.dated
    # Serial numbers are passed over as dates wherever months are spelt out beside them.
    dated = dated + [
        at
        for at, name in enumerate(names)
        if at not in dated
        and "date" in words_of(name)
        and any(date_count(cell) > 0 for cell in samples[at])
    ]
    contracts = [names_contracts(*column) for column in zip(names, samples, strict=True)]
    if not any(contracts):
        return replace(grid, dated=[at for at in dated if at in grid.dated])

    def doubts(at: int) -> tuple[bool, ...]:
        plain_date = "date" in words_of(names[at]) and meaning(names[at])[0] == "date"
        return bool(_NO_TRADE_DATE.search(names[at])), contracts[at], not plain_date

    date = min(dated, key=doubts)
    columns = [
        as_texts(cells) if at in dated and at != date else cells
        for at, cells in enumerate(grid.columns)
    ]
    return replace(grid, columns=columns, dated=[date])


def _is_day(cell: str) -> bool:
    return is_date(cell) or date_count(cell) >= _FIRST_SERIAL


def _months_in(text: str) -> set[Contract]:
    for pattern in _NUMBERED_MONTHS:
        if match := re.fullmatch(pattern, text):
            return {Contract(month=int(match["month"]), year=match["year"])}
    return {
        Contract(month=month_number(match[1]), year=match[2])
        for match in _NAMED_MONTH.finditer(text)
        if month_number(match[1]) and not re.search(r"\d[ -]$", text[: match.start()])
    }


def _ranks_in(text: str) -> set[Contract]:
    found = [rank for form in _RANKS for rank in re.findall(form, text.lower())]
    return {Contract(rank=_ORDINALS.get(rank) or int(rank)) for rank in found}
