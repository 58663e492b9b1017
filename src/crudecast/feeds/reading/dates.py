"""Dates in their usual spellings. Day-first or month-first is decided for a whole column."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.shapes import (
    LONGEST_SHAPE,
    CellError,
    Cells,
    Characters,
    by_shape,
    plain,
    shape_of,
)
from crudecast.feeds.reading.words import is_weekday, month_number
from crudecast.market.calendars import ONE_DAY

NO_DATE = np.datetime64("NaT", "s")

_Span = tuple[int, int]
_CLOCK = re.compile(
    r"""(?:T|(?<!9))(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,]9+)?)?(?!9|:9)
    (?:\s*(?P<half>[AaPp])\.?\s?[Mm]\b\.?)?(?:\s*(?:Z|UTC|[A-Z]{1,3}T|Uhr)\b)?
    (?:\s*(?P<sign>[-+])(?P<hours>99?):?(?P<minutes>99)?(?!9))?(?:\s*\(.*\))?""",
    re.VERBOSE,
)
_PACKED_CLOCK = re.compile(r"(?<=^9{8})[T ](?P<hour>99)(?P<minute>99)(?P<second>99)?Z?$")
_FILLERS = frozenset({"st", "nd", "rd", "th", "er", "de", "del", "of", "m", "r", "\u0433"})
_YEAR_FIRST_MARKS = frozenset("年月日년월일")
# What numbers may mean, by their sizes: Y has four digits, and s one or two.
_ALONE = {"Yss": "ymd", "ssY": "dmy mdy", "sss": "dmy mdy ymd", "Ys": "ym", "sY": "my"}
_BESIDE_MONTH = {"sY": "dy", "Ys": "yd", "ss": "dy", "Y": "y"}
_BESIDE_QUARTER = {"Ys": "yq", "sY": "qy", "ss": "qy"}
_YEAR_LAST = ("dmy", "mdy")
_FIRST_SHORT_YEAR = 1946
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


@dataclass(frozen=True)
class _Spelling:
    """One shape of date: where its numbers stand, and the orders in which they could be meant."""

    numbers: tuple[_Span, ...]
    orders: tuple[str, ...]
    month: int
    clock: re.Match[str] | None

    def days(self, characters: Characters, order: str) -> Dates:
        """Read the cells' days in one order of d, m, q and y; NaT where there is no such day."""
        spans = dict(zip(order, self.numbers, strict=True))
        parts = {letter: _digits(characters, span) for letter, span in spans.items()}
        year, day = parts["y"], parts.get("d", 1)
        month = 3 * parts["q"] - 2 if "q" in parts else parts.get("m", self.month)
        if spans["y"][1] - spans["y"][0] == 2:
            year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
        months = (12 * (year - 1970) + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1) * ONE_DAY
        real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
        return np.where(real, days.astype("M8[s]"), NO_DATE)


_Group = tuple[_Spelling, Ints, Characters]


def _digits(characters: Characters, span: _Span) -> Ints:
    value = np.zeros(len(characters), np.int64)
    for at in range(*span):
        value = 10 * value + characters[:, at] - ord("0")
    return value


def _time_of_day(clock: re.Match[str], characters: Characters) -> np.ndarray:
    hour, minute, second = (
        _digits(characters, clock.span(part)) for part in ("hour", "minute", "second")
    )
    real = (hour <= 24) & (minute < 60) & (second <= 60)
    if half := clock.groupdict().get("half"):
        hour = hour % 12 + (12 if half in "Pp" else 0)
    seconds = (3600 * hour + 60 * minute + second).astype("m8[s]")
    return np.where(real, seconds, np.timedelta64("NaT", "s"))


@lru_cache(4096)
def _spelling(shape: str) -> _Spelling | None:
    if len(shape) > LONGEST_SHAPE or "99" not in shape:
        return None
    clock = _CLOCK.search(shape) or _PACKED_CLOCK.search(shape)
    if clock:
        shape = shape[: clock.start()] + " " * len(clock[0]) + shape[clock.end() :]
    shape = re.sub(r"\(\w{1,3}\)\s*$", "", shape)
    numbers = [match.span() for match in re.finditer("9+", shape)]
    sizes = "".join("s" if b - a <= 2 else "Y" if b - a == 4 else "?" for a, b in numbers)
    if clock and shape.strip() == "9" * 8:
        at = numbers[0][0]
        return _Spelling(((at, at + 4), (at + 4, at + 6), (at + 6, at + 8)), ("ymd",), 0, clock)
    words = re.findall(r"[^-9\s/.,'_=\"]+", shape)
    year_first = bool(_YEAR_FIRST_MARKS.intersection(words))
    words = [word for word in words if word.lower() not in _FILLERS | _YEAR_FIRST_MARKS]
    if words and len(words) + len(sizes) == 4 and is_weekday(words[0]):
        words = words[1:]
    month = month_number(words[0]) if len(words) == 1 else 0
    if month:
        # Jan-24 is a month, as spreadsheets show one; 24-Jan and Jan 24 lack a year.
        orders = "y" if re.fullmatch(r"\s*[^9]+[-']99\s*", shape) else _BESIDE_MONTH.get(sizes)
    elif words in (["Q"], ["q"]):
        orders = _BESIDE_QUARTER.get(sizes)
    elif words or re.fullmatch(r"[-\s]*9+[.,]9+[-\s]*", shape) or "9,9" in shape:
        return None
    else:
        orders = "ymd" if year_first and sizes == "sss" else _ALONE.get(sizes)
    if not orders:
        return None
    start, stop = numbers[orders.index("y")]
    if stop - start < 2:
        return None
    return _Spelling(tuple(numbers), tuple(orders.split()), month, clock)


def is_date(cell: str, date_format: str | None = None) -> bool:
    """Tell whether a cell is written as a date, be it a real day or not."""
    if _spelling(shape_of(cell)):
        return True
    return bool(date_format and not np.isnat(by_format(np.array([cell], object), date_format)[0]))


def date_count(cell: str) -> float:
    """Give a number that could be a date (20240131, a serial, an epoch time), or else NaN."""
    if not re.fullmatch(r"\s*(\d{4,19}(\.0*)?|\d{5}\.\d+|\d{9,10}\.\d+|1\.\d+e\+1\d)\s*", cell):
        return np.nan
    value = float(cell)
    return value if any(least <= value < most for least, most, _ in _COUNTS) else np.nan


def is_clock(cell: str) -> bool:
    """Tell whether a cell holds only a time of day."""
    return _CLOCK.fullmatch(shape_of(cell).strip()) is not None


def parse_clocks(cells: Cells) -> np.ndarray:
    """Read times of day such as 9:30 PM or 213000, as timedeltas; NaT for anything else."""
    times = np.full(len(cells), np.timedelta64("NaT", "s"))
    for shape, rows, characters in by_shape(cells):
        packed = re.fullmatch(r"(?P<hour>99?)(?P<minute>99)(?P<second>99)?", shape)
        if clock := _CLOCK.search(shape) or packed:
            times[rows] = _time_of_day(clock, characters)
    return times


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
        if (spelling := _spelling(shape))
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
        dates[rows] = spelling.days(characters, own)
        if clock := spelling.clock:
            dates[rows] += _time_of_day(clock, characters)
            if sign := clock.groupdict().get("sign"):
                hours, minutes = (_digits(characters, clock.span(p)) for p in ("hours", "minutes"))
                offsets[rows] = (3600 * hours + 60 * minutes) * (1 if sign == "+" else -1)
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
    spelling = _spelling(shape_of(text))
    with suppress(CellError):
        if spelling and "d" in spelling.orders[0]:
            date = parse_dates(np.array([text], object))[0][0]
            return date if spelling.clock else date.astype("M8[D]")
    raise InputError(f"{option} {text!r} is not one clear date. Write it as YYYY-MM-DD.")
