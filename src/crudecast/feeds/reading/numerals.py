"""Numbers as people write them: any decimal mark, thousands mark, currency sign or suffix."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.feeds.reading.shapes import (
    LONGEST_SHAPE,
    CellError,
    Cells,
    Characters,
    as_texts,
    by_shape,
    shape_of,
)

_MISSING = re.compile(
    r"[-.…·?:*_/ ]*|#.*|n[./ ]?[adc]\.?|nan|nat|null|nil|none|missing|<na>|k\.a\.|s/d"
    r"|not available|no data|w|withheld|holiday|closed|\\n",
    re.IGNORECASE,
)
_CODES = "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|KRW|TWD|SGD|HKD|BRL|MXN|RUB|NOK|SEK|DKK|PLN|AED"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\$(?:US)?|[¢-¥\u20a0-\u20bf\uffe0-\uffe6円元원]|{_CODES}|kr\.?|zł)"
_NUMBER = re.compile(
    rf"""\s*(?:'|=")?(?:{_CURRENCY}\s*)?(?P<bracket>\()?(?:(?P<sign>[-+])\s*)?(?:{_CURRENCY}\s*)?
    (?P<body>(?:9[9.,' ]*)?9\.?|[.,]9+)
    (?:(?P<exponent>[eE][-+]?9{{1,3}})|\s?(?P<scale>[kKMB%]))?
    (?:\s*{_CURRENCY})?(?P<minus>-)?(?(bracket)\))"?\s*""",
    re.VERBOSE,
)
_BODIES = {
    ".": re.compile(r"(?:9*|9{1,3}([,' ])(?:9{2,3}\1)*999)(?:\.9*)?"),
    ",": re.compile(r"(?:9*|9{1,3}([.' ])(?:999\1)*999)(?:,9+)?"),
}
_EXPONENTS = {"k": b"e3", "K": b"e3", "M": b"e6", "B": b"e9"}
_OTHER = {".": ",", ",": "."}


@dataclass(frozen=True)
class Numeral:
    """One shape of number.

    Attributes:
        match: Where its parts stand.
        marks: The decimal marks under which it is well formed.
    """

    match: re.Match[str]
    marks: str

    @property
    def doubtful(self) -> str:
        """The mark that could be either decimal or thousands, as in 1,234, or else empty."""
        return self.match["body"].strip("9' ") if len(self.marks) == 2 else ""

    def read(self, characters: Characters, decimal: str) -> Floats:
        """Convert cells of this shape, rounding exactly as ``float`` does."""
        match = self.match
        places = [at for at in range(*match.span("body")) if match.string[at] in ("9", decimal)]
        kept = characters[:, places + list(range(*match.span("exponent")))]
        kept[kept == ord(",")] = ord(".")
        text = np.ascontiguousarray(kept).view(f"S{kept.shape[1]}")[:, 0]
        with np.errstate(over="ignore"):
            values = np.strings.add(text, _EXPONENTS.get(match["scale"], b"")).astype(float)
        return -values if match["bracket"] or match["minus"] or match["sign"] == "-" else values


_Group = tuple[Numeral, Ints, Characters]


@lru_cache(4096)
def _numeral(shape: str) -> Numeral | None:
    match = _NUMBER.fullmatch(shape) if len(shape) <= LONGEST_SHAPE else None
    if not match:
        return None
    marks = "".join(mark for mark, body in _BODIES.items() if body.fullmatch(match["body"]))
    return Numeral(match, marks) if marks else None


def is_number(cell: str) -> bool:
    """Tell whether a cell holds one number and nothing else."""
    return _numeral(shape_of(cell)) is not None


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, a mark for a missing value or a spreadsheet's error."""
    return _MISSING.fullmatch(shape_of(cell).strip()) is not None


def decimal_mark(cells: Iterable[str]) -> str:
    """Name the decimal mark that some cells prove, or return empty if they prove none or both."""
    numerals = [_numeral(shape_of(cell)) for cell in cells]
    proven = {numeral.marks for numeral in numerals if numeral and len(numeral.marks) == 1}
    return proven.pop() if len(proven) == 1 else ""


def parse_numbers(
    cells: np.ndarray, decimal: str, separator: str, quantities: bool = False
) -> tuple[Floats, Ints, str]:
    """Read a column of numbers under one decimal mark.

    Args:
        cells: Numbers, text or a mixture.
        decimal: The mark that the rest of the table proves, or empty.
        separator: What separates the file's cells, the last evidence for a doubtful mark.
        quantities: They are amounts to buy, which seldom have three decimals as prices do.

    Returns:
        The values, with NaN where missing; the rows that hold something other than a finite
        number, also NaN; and a note if the mark had to be assumed.
    """
    values, unreadable, note = np.full(len(cells), np.nan), np.zeros(len(cells), bool), ""
    if cells.dtype.kind in "fiu":
        values = cells.astype(float)
    else:
        stored = np.array([type(cell) is float for cell in cells.tolist()], bool)
        values[stored] = cells[stored]
        written = np.flatnonzero(~stored)
        groups = []
        for shape, rows, characters in by_shape(as_texts(cells[written])):
            if numeral := _numeral(shape):
                groups.append((numeral, written[rows], characters))
            elif not is_missing(shape):
                unreadable[written[rows]] = True
        decimal, note = _settle_mark(groups, cells, decimal, separator, quantities)
        for numeral, rows, characters in groups:
            if decimal in numeral.marks:
                values[rows] = numeral.read(characters, decimal)
            else:
                unreadable[rows] = True
    unreadable |= np.isinf(values)
    values[unreadable] = np.nan
    return values, np.flatnonzero(unreadable), note


def _settle_mark(
    groups: list[_Group], cells: Cells, decimal: str, separator: str, quantities: bool
) -> tuple[str, str]:
    """Choose by the column's own cells, then by the table's, then by the separator."""
    votes: Counter[str] = Counter()
    for numeral, rows, characters in groups:
        if len(numeral.marks) == 1:
            votes[numeral.marks] += len(rows)
        elif numeral.doubtful and (characters[:, numeral.match.start("body")] == ord("0")).any():
            votes[numeral.doubtful] += len(rows)
    doubts = [(numeral.doubtful, rows[0]) for numeral, rows, _ in groups if numeral.doubtful]
    if votes or not doubts:
        return max(".,", key=votes.__getitem__), ""
    mark, row = doubts[0]
    if decimal:
        return decimal, ""
    # A series that goes from 987 to 1.012 has crossed a thousand.
    if any(numeral.match["body"] == "999" for numeral, _, _ in groups):
        return _OTHER[mark], ""
    took = f"Took the {mark!r} in numbers such as {cells[row].strip()} to mark"
    if mark == separator:
        return ".", f"{took} thousands."
    if mark == "." and (separator == "," or (separator != ";" and not quantities)):
        return ".", ""
    # Semicolons part the cells where the comma marks decimals, and so the point thousands.
    if separator == ";" and mark == "," and not quantities:
        return ",", f"{took} decimals."
    if separator == ";" and mark == "." and quantities:
        doubted = (cell for numeral, rows, _ in groups if numeral.doubtful for cell in cells[rows])
        if all(re.search(r"\.\d00", cell) for cell in doubted):
            return ",", f"{took} thousands."
    raise CellError(
        row,
        f"the {'comma' if mark == ',' else 'point'} in {cells[row]!r} could mark decimals or "
        "thousands. Save the file with commas between cells, a decimal point and no thousands "
        "marks.",
    )
