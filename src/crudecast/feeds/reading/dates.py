"""Columns of dates, spelt or counted. Day-first or month-first is decided for a whole column."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.shapes import (
    CellError,
    Cells,
    Characters,
    by_shape,
    plain,
    shape_of,
)
from crudecast.feeds.reading.spellings import NO_DATE, Spelling, spelling_of

_YEAR_LAST = ("dmy", "mdy")
_SERIALS, _YEAR = (10_000, 80_000), np.timedelta64(370, "D")
# Whole numbers that can be dates: their range, and their format or their unit in seconds.
_COUNTS: tuple[tuple[float, float, str | float], ...] = (
    (1850, 2200, "%Y"),
    (*_SERIALS, 86_400),
    (1850e2, 2200e2, "%Y%m"),
    (1850e4, 2200e4, "%Y%m%d"),
    (3e8, 5e9, 1),
    (1850e8, 2200e8, "%Y%m%d%H%M"),
    (3e11, 5e12, 1e-3),
    (1850e10, 2200e10, "%Y%m%d%H%M%S"),
    (3e14, 5e15, 1e-6),
    (3e17, 5e18, 1e-9),
)
_SERIAL_OF_1970 = 25_569


class AmbiguousDates(CellError):
    """Dates that read both day-first and month-first."""


_Group = tuple[Spelling, Ints, Characters]


def is_date(cell: str, date_format: str | None = None) -> bool:
    """Tell whether a cell is written as a date, be it a real day or not."""
    if spelling_of(shape_of(cell)):
        return True
    return bool(date_format and not np.isnat(by_format(np.array([cell], object), date_format)[0]))


def may_be_date(cell: str, date_format: str | None) -> bool:
    """Tell whether a cell is written as a date, or is a number that could stand for one."""
    return is_date(cell, date_format) or not np.isnan(date_count(cell))


def is_serial(cell: str) -> bool:
    """Tell whether a cell could be a spreadsheet's serial number for a day."""
    return _SERIALS[0] <= date_count(cell) < _SERIALS[1]


def run_one_way(counts: Iterable[str], longest: int) -> bool:
    """Tell whether numbers only rise or only fall, as dates do, and by at most ``longest``."""
    steps = np.diff(list(map(float, counts)))
    return abs(np.sign(steps).sum()) == len(steps) and bool((abs(steps) <= longest).all())


def date_count(cell: str) -> float:
    """Give a number that could be a date (20240131, a serial, an epoch time), or else NaN."""
    if not re.fullmatch(r"\s*(\d{4,19}(\.0*)?|\d{5}\.\d+|\d{9,10}\.\d+|1\.\d+e\+1\d)\s*", cell):
        return np.nan
    value = float(cell)
    return value if any(least <= value < most for least, most, _ in _COUNTS) else np.nan


def parse_dates(cells: Cells, date_format: str | None = None) -> tuple[Dates, Ints]:
    """Read a column of dates.

    Returns:
        The times as written, NaT where a cell is no date; and the seconds by which each is ahead
        of UTC, 0 where none is given.
    """
    dates = by_format(cells, date_format) if date_format else np.full(len(cells), NO_DATE)
    offsets = np.zeros(len(cells), np.int64)
    unspelled = np.isnat(dates)
    rest = np.flatnonzero(unspelled)
    groups = [
        (spelling, rest[rows], characters)
        for shape, rows, characters in by_shape(cells[rest])
        if (spelling := spelling_of(shape))
    ]
    for _, rows, _ in groups:
        unspelled[rows] = False
    counts = np.full(len(cells), np.nan)
    counts[unspelled] = pd.to_numeric(cells[unspelled], errors="coerce")
    serials = (counts >= _SERIALS[0]) & (counts < _SERIALS[1])
    if not date_format and not (groups and serials.any()) and unspelled.any():
        counted = _from_counts(counts)
        if (~np.isnat(counted)).sum() > np.sum(~unspelled):
            return counted, offsets
    unsure = [group for group in groups if len(group[0].orders) > 1]
    if unsure and date_format:
        row = min(rows[0] for _, rows, _ in unsure)
        raise CellError(row, f"{cells[row]!r} does not fit {flag('date_format')} {date_format!r}.")
    order = _choose_order(unsure, cells) if unsure else ""
    for spelling, rows, characters in groups:
        own = order if len(spelling.orders) > 1 else spelling.orders[0]
        dates[rows], offsets[rows] = spelling.times(characters, own), spelling.offsets(characters)
    unreal = [row for _, rows, _ in groups for row in rows[np.isnat(dates[rows])][:1]]
    if unreal:
        raise CellError(
            min(unreal),
            f"{cells[min(unreal)]!r} is not a real date when read like the rest of its column. "
            f"Correct it, or give {flag('date_format')}.",
        )
    _refuse_missing_years(groups, cells)
    # A spreadsheet shows as a serial number each date whose cell has lost its format.
    bare, known = _from_counts(counts[serials]), dates[~unspelled]
    if len(bare) and len(known) and max(bare.min() - known.max(), known.min() - bare.max()) < _YEAR:
        dates[serials] = bare
    elif len(bare) > len(known) and not date_format:
        dates[serials], dates[~unspelled] = bare, NO_DATE
        return dates, offsets
    if unsure and (len(unsure) < len(groups) or not np.isnat(dates[serials]).all()):
        _refuse_half_converted(dates, np.concatenate([rows for _, rows, _ in unsure]), cells)
    return dates, offsets


def _choose_order(groups: list[_Group], cells: Cells) -> str:
    rows = np.concatenate([rows for _, rows, _ in groups])
    down = np.argsort(rows)
    readings = {
        order: np.concatenate([spelling.days(text, order) for spelling, _, text in groups])[down]
        for order in min((spelling.orders for spelling, _, _ in groups), key=len)
    }
    failures = {order: int(np.isnat(days).sum()) for order, days in readings.items()}
    if "ymd" in readings:
        # 13/01/20 is nearly always a real day both ways, but the wrong way leaps between years.
        paths = {
            order: _path_length(days)
            for order, days in readings.items()
            if failures[order] <= min(failures.values()) + len(rows) // 20
        }
        shortest = 1.5 * min(paths.values())
        losers = ["ymd"] if paths.get("ymd", np.inf) > shortest else []
        if all(paths.get(order, np.inf) > shortest for order in _YEAR_LAST):
            losers = list(_YEAR_LAST)
        failures = {order: count for order, count in failures.items() if order not in losers}
    best, *rivals = sorted(failures, key=failures.__getitem__)
    for rival in rivals:
        differ = np.flatnonzero(readings[best] != readings[rival])
        if not failures[rival] and len(differ):
            row = rows[down][differ[0]]
            one, other = (readings[order][differ[0]].astype("M8[D]") for order in (best, rival))
            options = " or ".join(repr(_format_of(cells[row], order)) for order in (best, rival))
            raise AmbiguousDates(
                row,
                f"{cells[row]!r} could be {one} or {other}, and no other date settles it. "
                f"Give {flag('date_format')} {options}.",
            )
    return best


def _path_length(dates: Dates) -> float:
    """Add up the leaps from each date to the next, which a wrong reading makes long."""
    return np.abs(np.diff(dates[~np.isnat(dates)]).astype(float)).sum()


def _format_of(cell: str, order: str) -> str:
    """Spell the strptime format of a cell whose first three numbers are in ``order``."""
    codes = iter([*order, "H", "M", "S"])

    def code(number: re.Match[str]) -> str:
        letter = next(codes, "f")
        return "%Y" if letter == "y" and len(number[0]) == 4 else f"%{letter}"

    return re.sub(r"\d+", code, plain(cell).strip())


def _refuse_missing_years(groups: list[_Group], cells: Cells) -> None:
    """Catch Jan-02, Jan-03 and so on: days without a year, and not one month of each year."""
    for spelling, rows, _ in groups:
        start, stop = spelling.numbers[0]
        if spelling.orders != ("y",) or stop - start != 2:
            continue
        if np.sum((np.diff(rows) == 1) & (cells[rows[1:]] != cells[rows[:-1]])) > 1:
            raise CellError(
                rows[0], f"{cells[rows[0]]!r} seems to lack a year. Save the dates as YYYY-MM-DD."
            )


def _refuse_half_converted(dates: Dates, textual: Ints, cells: Cells) -> None:
    """Catch a spreadsheet that swapped day and month where it could, and left the rest as text."""
    converted = np.setdiff1d(np.flatnonzero(~np.isnat(dates)), textual)
    days = dates[converted].astype("M8[D]")
    day = (days - days.astype("M8[M]")).astype(np.int64)
    if day.max() >= 12:
        return
    swapped = dates.copy()
    month = days.astype("M8[M]").astype(np.int64) % 12
    swapped[converted] = (days.astype("M8[Y]").astype("M8[M]") + day).astype("M8[D]") + month
    if 1.5 * _path_length(swapped) < _path_length(dates):
        row = converted[np.argmax(day != month)]
        raise CellError(
            row,
            f"{cells[row]!r} seems to have had its day and month swapped by a spreadsheet, which "
            f"left {cells[textual[0]]!r} as text. Export the original data again.",
        )


def by_format(cells: Cells, date_format: str) -> Dates:
    """Read the cells that fit a format, and give NaT for the rest."""
    try:
        if not re.search("%[YyGcx]", date_format):
            raise ValueError
        texts = [plain(cell).strip() for cell in cells]
        parsed = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error):
        raise InputError(
            f"{flag('date_format')} {date_format!r} is not a strptime format with a year, "
            "such as '%d/%m/%Y'."
        ) from None
    return parsed.tz_localize(None).to_numpy().astype("M8[s]")


def _from_counts(values: Floats) -> Dates:
    fits = [(values >= least) & (values < most) for least, most, _ in _COUNTS]
    kind = int(np.argmax([inside.sum() for inside in fits]))
    unit, inside = _COUNTS[kind][2], fits[kind]
    dates = np.full(len(values), NO_DATE)
    if isinstance(unit, str):
        dates[inside] = by_format(values[inside].astype(np.int64).astype(str), unit)
    else:
        origin = _SERIAL_OF_1970 if unit == 86_400 else 0
        seconds = (values[inside] - origin) * unit
        # Serial numbers are saved to a few decimals, which blurs their seconds.
        grain = 60 if origin else 1
        dates[inside] = (grain * np.round(seconds / grain)).astype(np.int64).astype("M8[s]")
    return dates


def parse_date(value: str | datetime.date | np.datetime64, option: str) -> np.datetime64:
    """Read the value of an option such as ``--as-of``.

    Returns:
        A ``datetime64[D]`` for a whole day, or a ``datetime64[s]`` if a time is given.
    """
    text = str(value).strip()
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    spelling = spelling_of(shape_of(text))
    with suppress(CellError):
        if spelling and "d" in spelling.orders[0]:
            date = parse_dates(np.array([text], object))[0][0]
            return date if spelling.clock else date.astype("M8[D]")
    raise InputError(f"{option} {text!r} is not one clear date. Write it as YYYY-MM-DD.")
