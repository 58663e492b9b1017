"""Options, each declared once for the command line, the library and provenance."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from numbers import Integral
from typing import Any

from crudecast.errors import InputError, flag, unknown
from crudecast.frames import to_pandas
from crudecast.frozen import Frozen
from crudecast.number_lists import split_numbers

Parser = Callable[[Any, str], Any]
"""Checks a value, as typed or as a program gives it. It is also told the option's flag."""


@dataclass(frozen=True)
class Option:
    """How a field of ``Options`` is given. It goes in the field's ``Annotated`` type.

    Attributes:
        shown: What stands for the value in help; empty for a switch.
        meaning: Its help; empty if only the library has it.
        parse: It must also accept what it returns.
        repeats: Whether the command line may give it several times, as a list.
        panel: The group that help lists it in.
        neutral: Whether results are the same with and without it.
    """

    shown: str
    meaning: str
    parse: Parser | None = None
    repeats: bool = False
    panel: str = "Question"
    neutral: bool = False


class Options(Frozen):
    """Frozen values that are parsed and checked as they are built. Any frame becomes pandas'."""

    def __post_init__(self) -> None:
        for field, option in self.declared():
            value = to_pandas(getattr(self, field.name))
            if value is None and field.default is not None and field.kw_only:
                value = field.default
            if option.parse and value is not None:
                value = option.parse(value, flag(field.name))
            object.__setattr__(self, field.name, value)
        self.check()

    def check(self) -> None:
        """Refuse options that do not go together."""

    @classmethod
    def declared(cls) -> Iterator[tuple[Field, Option]]:
        """Yield each field with its declaration."""
        return ((field, field.type.__metadata__[0]) for field in fields(cls))  # type: ignore[union-attr]


def whole(low: int, high: int) -> Parser:
    """Accept a whole number in [low, high]."""

    def parse(value: Any, name: str) -> int:
        typed = isinstance(value, str) and value.strip().removeprefix("-").isdecimal()
        if not ((typed or isinstance(value, Integral)) and low <= int(value) <= high):
            raise InputError(
                f"{name} {value} is out of range: give a whole number from {low} to {high:,}."
            )
        return int(value)

    return parse


def one_of(*choices: str) -> Parser:
    """Accept one of some words, in any letter case."""

    def parse(value: Any, name: str) -> str:
        if str(value).lower() not in choices:
            raise unknown(name.lstrip("-"), str(value), choices)
        return str(value).lower()

    return parse


def listed(value: Any) -> list[Any]:
    """Make a list of one value or of several."""
    if getattr(value, "ndim", 0) == 1:
        value = list(value)
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def names(value: Any, name: str = "") -> tuple[Any, ...]:
    """Accept ``"a,b"``, a list, one thing that is no text, or a mapping: one for each key."""
    if isinstance(value, Mapping):
        return tuple({key: each} for key, each in value.items())
    parts = (each.split(",") if isinstance(each, str) else [each] for each in listed(value))
    found = (each.strip() if isinstance(each, str) else each for part in parts for each in part)
    return tuple(each for each in found if not (isinstance(each, str) and not each))


def numbers(most: int, apart: float = 5) -> Parser:
    """Accept up to ``most`` finite numbers: one, a list, or ``"1,2"``. See ``split_numbers``."""

    def parse(value: Any, name: str) -> tuple[float, ...]:
        found: list[float] = []
        for each in listed(value):
            words = split_numbers(name, each, apart) if isinstance(each, str) else [each]
            try:
                found += map(float, words)
            except (TypeError, ValueError):
                found.append(math.nan)
            if not all(map(math.isfinite, found)):
                raise InputError(f"{name} {each} is not a finite number. Give one such as 80.5.")
        if not 1 <= len(set(found)) <= most:
            raise InputError(f"{name} got {len(found)} numbers. Give from 1 to at most {most}.")
        return tuple(dict.fromkeys(found))

    return parse


def number(value: Any, name: str) -> float:
    """Accept one finite number."""
    return numbers(1)(value, name)[0]


def pairs(value: Any, name: str) -> dict[str, Any]:
    """Accept a mapping, or texts of the form ``NAME=VALUE``."""
    if isinstance(value, Mapping):
        return dict(value)
    found: dict[str, Any] = {}
    for pair in listed(value):
        key, equals, text = (part.strip() for part in str(pair).partition("="))
        # Split at the = in its query, an address would have its key quoted as a value.
        if not (key and equals and text) or "://" in key:
            raise InputError(f"{name} {pair} has no name and value. Write it as {name} NAME=VALUE.")
        if key in found:
            raise InputError(f"{name} names {key} twice. Give each name once.")
        found[key] = text
    return found
