"""Settings that users change by name, wherever they sit in a tree of frozen dataclasses."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import Field, field, fields, is_dataclass, replace
from typing import Any, TypeVar

from crudecast.engine.subclasses import fixed_settings, with_all_fields
from crudecast.errors import InputError, flag, unknown

T = TypeVar("T")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def setting(
    default: Any,
    meaning: str,
    low: float = 1,
    high: float = math.inf,
    choices: Sequence[str] = (),
) -> Any:
    """Declare a field that ``--set`` can change: a number in [low, high], a flag or a choice."""
    rule = {"meaning": meaning, "low": low, "high": high, "choices": tuple(choices)}
    return field(default=default, metadata=rule)


def parts(tree: Any) -> Iterator[Any]:
    """Yield a dataclass and every dataclass within it."""
    if isinstance(tree, tuple):
        for item in tree:
            yield from parts(item)
    elif is_dataclass(tree):
        yield tree
        for each in fields(tree):
            yield from parts(getattr(tree, each.name))


def rebuild(tree: T, change: Callable[[Any], Any]) -> T:
    """Copy a tree, passing each dataclass through ``change``, the innermost first."""
    if isinstance(tree, tuple) and not hasattr(tree, "_fields"):  # A named one keeps its names.
        return tuple(rebuild(item, change) for item in tree)  # type: ignore[return-value]
    if not is_dataclass(tree) or isinstance(tree, type):
        return tree
    part = with_all_fields(tree)
    names = [each.name for each in fields(part) if each.init]
    return change(replace(part, **{name: rebuild(getattr(part, name), change) for name in names}))


def settings_of(tree: Any) -> dict[str, tuple[Any, str]]:
    """List every setting as ``part.name``, with its value and meaning."""
    return {
        name: (getattr(part, each.name), each.metadata["meaning"])
        for part in parts(tree)
        for name, each in _settable(part).items()
    }


def setting_names(tree: Any) -> set[str]:
    """List each setting as both ``part.name`` and ``name``."""
    return {form for name in settings_of(tree) for form in (name, name.partition(".")[2])}


def check_names(tree: Any, values: Mapping[str, Any], also: Sequence[str] = ()) -> None:
    """Refuse a setting that no part of the tree has."""
    full = set(settings_of(tree))
    short = {name.partition(".")[2] for name in full} | set(also)
    for name in values.keys() - full - short:
        raise unknown("setting", name, full if "." in name else short)


def configure(tree: T, values: Mapping[str, Any]) -> T:
    """Apply ``name=value`` to every part that has it, and ``part.name=value`` to one kind."""

    def change(part: Any) -> Any:
        changes = {
            each.name: _parse(each, values[key], name)
            for name, each in _settable(part).items()
            for key in (each.name, name)
            if key in values
        }
        for name in changes.keys() & fixed_settings(part):
            raise InputError(
                f"{name} is an argument of {type(part).__name__}'s own __init__, which is not run"
                " again. Pass the value there, or write the class as a frozen dataclass."
            )
        return replace(part, **changes)

    return rebuild(tree, change)


def _settable(part: Any) -> dict[str, Field]:
    kind = type(part).__name__.lower()
    return {f"{kind}.{each.name}": each for each in fields(part) if "meaning" in each.metadata}


def _parse(spec: Field, given: Any, name: str) -> Any:
    rule, text = spec.metadata, str(given).strip().lower()
    choices = _TRUTH if isinstance(spec.default, bool) else {c: c for c in rule["choices"]}
    if choices:
        if text not in choices:
            raise unknown(f"value of {name}", str(given), choices)
        return choices[text]
    whole = isinstance(spec.default, int)
    kind = "whole number" if whole else "number"
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) and rule["low"] <= number <= rule["high"]):
        top = f"to {rule['high']:g}" if math.isfinite(rule["high"]) else "upward"
        raise InputError(
            f"{name}={given} is out of range: give a {kind}"
            f" from {rule['low']:g} {top}. To set one part alone, write {flag('settings')}"
            " part.name=VALUE."
        )
    return number
