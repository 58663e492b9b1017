"""One day's board: a row for each contract, and perhaps no date at all."""

import re
from itertools import zip_longest

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.feeds.contract_labels import contract_in, contracts_in, names_contracts
from crudecast.feeds.options import Reading
from crudecast.feeds.reading.dates import AmbiguousDates, is_date, parse_dates
from crudecast.feeds.reading.files import frame_rows, read_rows
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.reading.layout import Rows, main_row
from crudecast.feeds.reading.numerals import decimal_mark, is_number
from crudecast.feeds.reading.shapes import CellError, as_text
from crudecast.feeds.reading.spellings import is_clock
from crudecast.feeds.reading.tables import DateFormatNeeded

UNDATED = "assumed date"
"""The name of the column of dates that a board is given if it has none."""

_MOST_BYTES, _MOST_ROWS = 300_000, 400
_WRITTEN_DAY = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -][^\W\d]{3,9}[ -]\d{4}|[^\W\d]{3,9}\.? \d\d?, \d{4}"
)
_OTHER_DATES = re.compile("expir|matur|deliver|notice|last trad|first|start|end", re.IGNORECASE)
_LONG_WEEKEND, _MONTHS_OFF = 4, 12


def boards_in(
    content: bytes | pd.DataFrame | pd.Series,
    label: str,
    sheet: str | None,
    options: Reading,
    last: np.datetime64,
) -> list[Grid]:
    """Find the boards in a source, and give each a column of its own date, or else of ``last``."""
    small = len(content) <= (_MOST_BYTES if isinstance(content, bytes) else _MOST_ROWS)
    boards: dict[str, Grid] = {}
    for name, separator, cells in sheets_in(content, label, sheet) if small else []:
        if name in boards or len(cells) > _MOST_ROWS:
            continue
        rows = [[as_text(cell) for cell in row] for row in cells]
        if not (found := _find_board(rows)):
            continue
        heading, places, at = found
        try:
            day = _own_date(rows, heading, places, at, last, options.date_format)
        except CellError as error:
            kind = DateFormatNeeded if isinstance(error, AmbiguousDates) else InputError
            raise kind(f"{label}: {error}") from None
        table = zip_longest(heading, *(cells[place] for place in places), fillvalue="")
        columns = [np.array(column[1:], object) for column in table]
        dates = np.full(len(places), str(last if day is None else day), object)
        written = (cell for place in places for cell in cells[place] if isinstance(cell, str))
        boards[name] = Grid(
            [[UNDATED if day is None else "date", *heading]],
            [dates, *columns],
            np.array(places) + 1,
            [0],
            name,
            separator,
            decimal_mark(written),
        )
    return list(boards.values())


def sheets_in(
    content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None
) -> list[tuple[str, str, list[list]]]:
    """Split a source that may have no dates into rows, as ``read_rows`` does a file."""
    if isinstance(content, bytes):
        return read_rows(content, label, sheet)
    frame = content.to_frame(content.name or "") if isinstance(content, pd.Series) else content
    return [("", ",", frame_rows(frame))]


def _find_board(rows: Rows) -> tuple[list[str], list[int], int] | None:
    """Give a board's heading, the places of its rows, and the column that names the contracts."""
    priced = [place for place, row in enumerate(rows) if row[1:] and any(map(_is_price, row))]
    if not priced:
        return None
    above = [row for row in rows[: priced[0]] if sum(map(bool, row)) > 1]
    heading = main_row([row for row in above if not any(map(contract_in, row))])
    if above and any(contracts_in(above[-1][1:])):
        return None
    columns = list(zip_longest(heading, *(rows[place] for place in priced), fillvalue=""))
    for at, (name, *cells) in enumerate(columns):
        if names_contracts(name, cells):
            contracts = dict(zip(priced, contracts_in(cells), strict=True))
            places = [place for place, cell in zip(priced, cells, strict=True) if cell]
            named = [contracts[place] for place in places if contracts[place]]
            return (heading, places, at) if len(set(named)) == len(named) else None
    return None


def _is_price(cell: str) -> bool:
    return is_number(cell.removesuffix("s"))


def _own_date(
    rows: Rows,
    heading: list[str],
    places: list[int],
    contracts: int,
    last: np.datetime64,
    date_format: str | None,
) -> np.datetime64 | None:
    """Find the date in a column of trades' dates, or else in a title or a footer."""

    def newest(texts: list[str]) -> np.datetime64:
        return parse_dates(np.array(texts, object), date_format)[0].max().astype("M8[D]")

    columns = zip_longest(heading, *(rows[place] for place in places), fillvalue="")
    traded = None
    for at, (name, *cells) in enumerate(columns):
        dates = [cell for cell in cells if is_date(cell, date_format)]
        deliveries = len(set(dates)) > 1 and all(map(contract_in, dates))
        if at == contracts or deliveries or not dates or _OTHER_DATES.search(name):
            continue
        if not any(map(is_clock, cells)):
            return newest(dates)
        traded = newest(dates)
    around = (", ".join(row) for place, row in enumerate(rows) if place not in places)
    if dates := [day for text in around for day in _WRITTEN_DAY.findall(text) if is_date(day)]:
        # A page may be saved at the weekend, and a title may hold a date of something else.
        day = np.busday_offset(newest(dates), 0, roll="backward")
        named = filter(None, contracts_in([rows[place][contracts] for place in places]))
        months = [each.delivery(day) for each in named if each.month]
        if not months or abs(min(months) - day.astype("M8[M]")).astype(int) <= _MONTHS_OFF:
            return day
    # Contracts that traded on the board's own day show a time, and the rest an earlier date.
    return None if traded is None or 0 < (last - traded).astype(int) <= _LONG_WEEKEND else traded
