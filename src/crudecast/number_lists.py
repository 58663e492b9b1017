"""Lists of numbers as users type them, where a comma may also be part of a number."""

import re
from itertools import pairwise

from crudecast.errors import InputError

_THOUSANDS = re.compile(r"[-+$]?[1-9]\d{0,2}(,000)+")


def split_numbers(option: str, text: str, apart: float) -> list[str]:
    """Split at commas, refusing one that could mark thousands or decimals.

    A comma with a space after it always parts two numbers.

    Args:
        apart: Neighbours that differ by more than this many times are likelier one number.
    """
    words: list[str] = []
    for run in re.split(r",\s+", text.strip()):
        whole = _THOUSANDS.fullmatch(run)
        words += [run.replace(",", "")] if whole else run.split(",")
        pairs = [] if whole else list(pairwise(run.split(",")))
        for left, right in pairs:
            if _could_be_one(left, right, apart, alone=len(pairs) == 1):
                raise InputError(
                    f"{option} {text} is unclear: the comma in {left},{right} could part two"
                    " numbers, or mark thousands or decimals. Write numbers as 1200 or 80.5, and"
                    f" for two give {option} twice."
                )
    return [word.strip() for word in words if word.strip()]


def _could_be_one(left: str, right: str, apart: float, alone: bool) -> bool:
    head = re.fullmatch(r"[-+$]?(\d+)", left)
    tail = re.fullmatch(r"(\d{3})\.\d*|(\d{1,3})%?", right)
    if not (head and tail):
        return False
    digits = tail[1] or tail[2]
    if re.match(r"0\d", digits):
        return True
    low, high = sorted([int(head[1]), int(digits)])
    # 0,5 may be a half, but 0,20 and -5,0,5 are lists.
    return high > apart * low if low else alone and not digits.endswith("0")
