"""Settings that users change by name, wherever they sit in a tree of frozen dataclasses."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import Field, field, fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

from crudecast.engine.parameters import (
    SIMPLE,
    arguments_of,
    kept_arguments,
    name_of,
    not_kept,
    parameters_of,
    parse_like,
    with_parameters,
)
from crudecast.engine.subclasses import is_users, own_class, reconstructed, with_all_fields
from crudecast.errors import InputError, flag, unknown

T = TypeVar("T")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class _Setting(NamedTuple):
    """A part's own setting or, with a ``holder``, a parameter of what that field of it holds."""

    name: str
    value: Any
    declared: Field | None = None
    holder: str = ""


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
        name: (each.value, each.declared.metadata["meaning"] if each.declared else "its own")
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
        for kind in map(own_class, parts(tree)):
            argument = name.removeprefix(f"{kind.__name__.lower()}.")
            if is_users(kind) and isinstance(arguments_of(kind).get(argument, ()), SIMPLE):
                raise not_kept(kind, argument, name)
        raise unknown("setting", name, full if "." in name else short)


def configure(tree: T, values: Mapping[str, Any]) -> T:
    """Apply ``name=value`` to every part that has it, and ``part.name=value`` to one kind."""

    def change(part: Any) -> Any:
        own, held = _changes(part, values)
        if is_users(kind := own_class(part)):
            arguments = {name: own[name] for name in own.keys() & arguments_of(kind)}
            # Only a class with an __init__ of its own has a twin.
            if arguments and kind is not type(part):
                part = reconstructed(part, arguments)
                names = [each.name for each in fields(part) if each.init]
                own = {name: configure(getattr(part, name), values) for name in names} | own
        for holder, changes in held.items():
            own[holder] = with_parameters(getattr(part, holder), changes)
        return replace(part, **own)

    return rebuild(tree, change)


def _changes(part: Any, values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Parse the values meant for a part: its own, and those for each thing that it holds."""
    settable = _settable(part)
    found: dict[str, dict[str, Any]] = {}
    # A function's own ``window`` is not that of the part which wraps it.
    inner = {each.name for each in settable.values() if each.holder and not is_users(type(part))}
    for name, each in settable.items():
        keys = [name] if each.name in inner and not each.holder else [each.name, name]
        for given in (values[key] for key in keys if key in values):
            if each.declared:
                value = _parse(each.declared, given, name)
            else:
                estimator = hasattr(getattr(part, each.holder, None), "get_params")
                value = parse_like(each.value, given, name, checks_itself=estimator)
            found.setdefault(each.holder, {})[each.name] = value
    return found.pop("", {}), found


def _settable(part: Any) -> dict[str, _Setting]:
    kind, found = type(part).__name__.lower(), {}
    arguments = kept_arguments(part, own_class(part)) if is_users(type(part)) else {}
    for each in fields(part):
        value = getattr(part, each.name)
        if declared := _declared(type(part), each):
            found[f"{kind}.{each.name}"] = _Setting(each.name, value, declared)
        elif isinstance(value, SIMPLE):
            if each.name in arguments:
                found[f"{kind}.{each.name}"] = _Setting(each.name, value)
        else:
            for name, inner in parameters_of(value).items():
                full = f"{name_of(value).lower()}.{name}"
                found[full] = _Setting(name, inner, holder=each.name)
    return found


def _declared(kind: type, own: Field) -> Field | None:
    """Find a field's rule. A user's class that only gives it another default inherits it."""
    bases = kind.__mro__ if is_users(kind) else ()
    inherited = (vars(base).get("__dataclass_fields__", {}).get(own.name) for base in bases)
    return next((each for each in (own, *inherited) if each and "meaning" in each.metadata), None)


def check_choices(part: Any) -> None:
    """Refuse a word that a program gave a setting, as one that was typed would be."""
    for name, each in _settable(part).items():
        choices = each.declared.metadata["choices"] if each.declared else ()
        if choices and isinstance(each.value, str) and each.value not in choices:
            raise unknown(f"value of {name}", each.value, choices)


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
