"""A book's lines, read from a user's file: ``market, contract, lots``."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.feeds.boards import UNDATED, sheets_in
from crudecast.feeds.book_columns import POSITIONS, heading_of, lacking, roles_in
from crudecast.feeds.contract_labels import contract_in
from crudecast.feeds.options import Loading, Reading, Source
from crudecast.feeds.reading.dates import is_date, parse_dates
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.numerals import decimal_mark, is_missing, is_number
from crudecast.feeds.reading.shapes import CellError, as_text
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import month_number, words_of
from crudecast.feeds.side_tables import keyword_of, unused_notes
from crudecast.feeds.sources.opening import open_source
from crudecast.feeds.trade_terms import FIRST_LINE, market_called, refuse_unread, signed
from crudecast.market.instruments import market_named
from crudecast.market.tickers import Contract
from crudecast.market.units import MEASURES, measure_named
from crudecast.notes import About, Note
from crudecast.plurals import quoted

MOST_LINES, LOT = 5000, "lot"
_LARGEST = 1e12
_MOST_UNSTATED_LOTS = 10_000
_PHYSICAL = re.compile(r"\b(spot|physical)\b", re.IGNORECASE)
_OPTION = re.compile(
    r"\b(call|put|option|collar)s?\b|\b[CP] ?\d\d|\d ?[CP]\b|^[CP]$", re.IGNORECASE
)
_TOTALS = frozenset({"total", "totals", "subtotal", "sum", "summe", "gesamt"})
_SECOND_NUMBER = re.compile(r"[^\W\d]\W*\d+\D+\d")


@dataclass(frozen=True)
class Line:
    """One line of a book, as it was written.

    Attributes:
        where: Its file and number, for messages.
        market: As written, or its ticker's.
        contract: None for a physical volume with no delivery month.
        amount: Negative if short.
        measure: ``lot``, ``barrel`` and so on.
    """

    where: str
    number: int
    market: str
    contract: Contract | None
    amount: float
    measure: str

    def refusal(self, problem: str) -> InputError:
        """Say why it cannot be valued."""
        return InputError(f"{self.where}: {problem}")


def read_book(source: Source, options: Reading) -> tuple[list[Line], list[str]]:
    """Read every line or refuse it by its number. Give notes too."""
    opened = open_source(source, Reading(sheet=options.sheet, no_cache=options.no_cache), _grids)
    [table] = opened.tables
    roles = roles_in(table)
    totals = np.array([_is_total(table, roles, row) for row in range(len(table))])
    if totals.all():
        raise InputError(f"{table.label} has only totals. Give a line for each position.")
    skipped = [f"Left out the total in {table.place} {number}." for number in table.lines[totals]]
    kept = {role: table.columns.index(column) for role, column in roles.items()}
    table = table.take(~totals)
    roles = {role: table.columns[at] for role, at in kept.items()}
    unused = [column for column in table.columns if column not in roles.values()]
    wanted = {term: term for term in ("contract", "side") if term not in roles}
    refuse_unread(table, unused, wanted | {"type": "type"})
    places = [f"{table.label}, {table.place} {number}" for number in table.lines]
    cells = [
        {role: keyword_of(column.cells[row]) for role, column in roles.items()}
        for row in range(len(table))
    ]
    sizes = [_size_role(*each) for each in zip(cells, places, strict=True)]
    notes, amounts = [*opened.notes, *table.notes, *skipped], {}
    for role in sorted(set(sizes)):
        amounts[role], assumed = table.numbers(roles[role], quantities=True)
        notes += assumed
    if "quantity" in amounts:
        unit, assumed = _headed_unit(roles, amounts["quantity"], cells)
        notes += assumed
        for row in (row for row, role in enumerate(sizes) if role == "quantity"):
            cells[row]["unit"] = cells[row].get("unit") or unit
    drivers = options.drivers or {} if isinstance(options, Loading) else {}
    cells = [_with_market(each, drivers) for each in cells]
    if opened.column:
        raise InputError(f"A book has several columns, so #{opened.column} picks none. Drop it.")
    lines = [
        _line(cells[row], places[row], int(table.lines[row]), role, float(amounts[role][row]))
        for row, role in enumerate(sizes)
    ]
    if not all(line.market for line in lines) and "market" not in roles:
        refuse_unread(table, unused, {"market": "market"})
    return lines, [
        Note.of(note).led_by("Book: ", About.RISK) for note in (*notes, *unused_notes(unused))
    ]


def _headed_unit(
    roles: dict[str, Column], sizes: Floats, cells: list[dict[str, str]]
) -> tuple[str, list[str]]:
    """Give the unit that the quantities' heading states or implies, and a note if it implies it."""
    name, unit = heading_of(roles["quantity"].name)
    if unit or name not in POSITIONS or "unit" in roles:
        return unit, []
    futures = all(contract_in(each.get("contract", "")) for each in cells)
    # Barrels of futures come in whole thousands, and gallons in more.
    if futures and np.nanmax(np.abs(sizes)) < _MOST_UNSTATED_LOTS and np.nansum(sizes % 1000):
        return "lots", [f"Took {roles['quantity'].name!r} to count lots."]
    return "", []


def _with_market(cells: dict[str, str], drivers: Iterable[str]) -> dict[str, str]:
    """Respell a market such as ``ICE Brent 1st line``, unless a driver has that very name."""
    text = cells.get("market", "")
    market = market_called(text)
    if not market or market_named(text) or text.lower() in map(str.lower, drivers):
        return cells
    contract = cells.get("contract") or ("m1" if FIRST_LINE.search(text) else "")
    return cells | {"market": market, "contract": contract}


def _is_total(table: DatedTable, roles: dict[str, Column], row: int) -> bool:
    """Tell a row that adds up others: it says so in place of a market or a contract."""
    naming = [roles[role] for role in ("market", "contract") if role in roles]
    texts = [text for column in naming if (text := as_text(column.cells[row]))]
    texts = texts or [as_text(table.columns[0].cells[row])]
    return not _TOTALS.isdisjoint(words_of(texts[-1]))


def _heading(cell: object) -> str:
    return " ".join(words_of(as_text(cell)))


def _grids(
    content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None, options: Reading
) -> list[Grid]:
    """Find the one table of positions, and date its rows so that it reads like any other."""
    if (content.count(b"\n") if isinstance(content, bytes) else len(content)) > 100 * MOST_LINES:
        raise _too_long(label)
    found: dict[str, Grid] = {}
    sheets = sheets_in(content, label, sheet)
    for name, separator, rows in sheets:
        top = next((at for at, row in enumerate(rows[:100]) if not lacking(row)), None)
        if top is not None and name not in found:
            first = int(isinstance(content, bytes))
            found[name] = _grid(rows, top, first, label, name, separator if first else "")
    if len(found) > 1:
        raise InputError(
            f"{label} has books on several sheets. Choose with FILE#SHEET! from:"
            f" {', '.join(map(repr, found))}."
        )
    if not found:
        for row in (row for _, _, rows in sheets for row in rows[:100] if row[1:]):
            if len(lacks := lacking(row)) == 1:
                raise InputError(
                    f"{label} is no book: it has no column named {lacks[0]}, but"
                    f" {quoted(filter(None, map(as_text, row)))}. Rename or add one."
                )
        raise InputError(
            f"{label} is no book. Give a CSV file or workbook with the columns market, contract and"
            " lots, or quantity and unit in place of lots."
        )
    return list(found.values())


def _grid(rows: list[list], top: int, first: int, label: str, sheet: str, separator: str) -> Grid:
    heading, places = list(map(as_text, rows[top])), []
    names = [name for name in map(_heading, heading) if name]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"{label} has two columns named {name!r}. Keep one.")
    width = max(at for at, name in enumerate(heading, 1) if name)
    for at in range(top + 1, len(rows)):
        texts = list(map(as_text, rows[at]))
        blank = not any(map(str.isalnum, "".join(texts)))
        if blank or texts == heading or texts[0].startswith("# "):
            continue
        if separator and any(texts[width:]):
            raise InputError(
                f"{label}, line {at + first}: there are more cells than headings, as when a number"
                " holds a comma. Put such numbers in quotes, or name every column."
            )
        places.append(at)
    if not places:
        raise InputError(f"{label} has no lines under its heading. Add one such as wti,m2,-200.")
    if len(places) > MOST_LINES:
        raise _too_long(label)
    table = zip_longest(heading, *(rows[at] for at in places), fillvalue="")
    columns = [
        np.array([cell if type(cell) is float else as_text(cell) for cell in column[1:]], object)
        for column in table
    ]
    mark = decimal_mark(cell for column in columns for cell in column if isinstance(cell, str))
    dates, numbers = np.full(len(places), "2000-01-03", object), np.array(places) + first
    return Grid([[UNDATED, *heading]], [dates, *columns], numbers, [0], sheet, separator, mark)


def _too_long(label: str) -> InputError:
    return InputError(
        f"{label} has more than {MOST_LINES:,} lines, which is the limit. Add up those that are in"
        " the same contract."
    )


def _size_role(cells: dict[str, str], where: str) -> str:
    """Tell which column gives a line's size."""
    given = [role for role in ("lots", "quantity") if not is_missing(cells.get(role, ""))]
    if len(given) != 1:
        has = "both lots and a quantity" if given else "no size"
        raise InputError(f"{where}: it has {has}. Give lots, or else a quantity and its unit.")
    if not is_number(cell := cells[given[0]]) or "%" in cell:
        raise InputError(
            f"{where}: {cell[:60]!r} is not a plain number. Give one, negative if short."
        )
    return given[0]


def _line(cells: dict[str, str], where: str, number: int, role: str, amount: float) -> Line:
    label, unit, side = (cells.get(name, "") for name in ("contract", "unit", "side"))
    striking = not is_missing(cells.get("strike", "")) and cells["strike"].strip("0.,")
    if striking or _OPTION.search(label) or _OPTION.search(cells.get("type", "")):
        raise InputError(
            f"{where}: this is an option, and options are not valued. Give its delta as lots of"
            " the future."
        )
    measure = LOT if role == "lots" or unit.lower() in ("lot", "lots") else measure_named(unit)
    if measure is None or (role == "lots" and unit.lower() not in ("", "lot", "lots")):
        rule = "Lots take no unit" if measure else f"Give one of: lots, {', '.join(MEASURES)}"
        raise InputError(f"{where}: the unit of its {role} is {unit[:60]!r}. {rule}.")
    amount = signed(amount, side, where)
    if abs(amount) > _LARGEST:
        raise InputError(f"{where}: the size is {amount:g}, and the limit {_LARGEST:g}. Check it.")
    contract = _contract(_PHYSICAL.sub("", label).strip(" -_:"), where)
    market = cells.get("market", "")
    if contract and contract.owner:
        owner = market_named(contract.owner) if contract.month or contract.market else None
        if owner is None or (market and market_named(market) != owner):
            raise InputError(
                f"{where}: {label[:60]!r} is no future of {market[:60] or 'a known market'}."
                " Correct the market, or give a delivery month such as 2024-09."
            )
        market = owner
    return Line(where, number, market, contract, amount, measure)


def _contract(label: str, where: str) -> Contract | None:
    """Read a label that names one contract and nothing more, such as a strike or a second month."""
    if not label:
        return None
    text = label if contract_in(label) else _as_date(label)
    contract = contract_in(text)
    months = sum(bool(month_number(word)) for word in re.findall(r"[^\W\d]{3,}", text))
    more = months > 1 or _SECOND_NUMBER.search(text.removesuffix("T00:00:00"))
    if contract is None or contract.rank == 0 or more:
        raise InputError(
            f"{where}: {label[:60]!r} is not one contract. Write a delivery month (2024-09), a"
            " ticker (CLU24), a rank (m2) or spot, with a line for each leg of a spread or strip."
        )
    return contract


def _as_date(label: str) -> str:
    """Respell a date, which is how a spreadsheet keeps a month, as 2024-09-01."""
    with suppress(CellError):
        if is_date(label) or re.fullmatch(r"\d{5}|\d{8}", label):
            return str(parse_dates(np.array([label], object))[0][0])
    return label
