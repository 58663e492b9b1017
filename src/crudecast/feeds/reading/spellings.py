"""How a date or a time of day is spelt, and the digits that its parts stand in."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crudecast.arrays import Dates, Ints
from crudecast.feeds.reading.shapes import (
    LONGEST_SHAPE,
    Cells,
    Characters,
    by_shape,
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
_FIRST_SHORT_YEAR = 1946


@dataclass(frozen=True)
class Spelling:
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

    def times(self, characters: Characters, order: str) -> Dates:
        """Read their days likewise, with any time of day."""
        days = self.days(characters, order)
        return days + _time_of_day(self.clock, characters) if self.clock else days

    def offsets(self, characters: Characters) -> Ints | int:
        """Give the seconds by which the cells are ahead of UTC; 0 if they do not say."""
        if not (self.clock and (sign := self.clock.groupdict().get("sign"))):
            return 0
        hours, minutes = (_digits(characters, self.clock.span(p)) for p in ("hours", "minutes"))
        return (3600 * hours + 60 * minutes) * (1 if sign == "+" else -1)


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
def spelling_of(shape: str) -> Spelling | None:
    """Understand a shape as a date, or give None if it is none."""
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
        return Spelling(((at, at + 4), (at + 4, at + 6), (at + 6, at + 8)), ("ymd",), 0, clock)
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
    return Spelling(tuple(numbers), tuple(orders.split()), month, clock)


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
