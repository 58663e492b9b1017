"""The parameters of users' functions, regressors and plain classes, which ``--set`` can reach."""

import ast
from contextlib import suppress
from copy import deepcopy
from dataclasses import is_dataclass
from functools import partial
from inspect import Parameter, Signature, isroutine, signature
from typing import Any

import numpy as np

from crudecast.errors import InputError, blaming

SIMPLE = bool | int | float | str | None | np.number
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}
_GIVEN = ("prices", "horizon", "drivers")


def name_of(thing: Any) -> str:
    """Name a function, or an object by its class."""
    thing = thing.func if isinstance(thing, partial) else thing
    return getattr(thing, "__name__", type(thing).__name__.lower())


def signature_of(function: Any) -> Signature:
    """Give a function's signature, which is empty for compiled code that shows none."""
    with suppress(TypeError, ValueError):
        return signature(function)
    return Signature()


def arguments_of(kind: Any) -> dict[str, Any]:
    """Give the named arguments of a function or class, with their defaults."""
    variable = (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
    found = signature_of(kind).parameters.values()
    return {each.name: each.default for each in found if each.kind not in variable}


def parameters_of(thing: Any) -> dict[str, Any]:
    """List the numbers, flags and words that a user's function or object is set up with."""
    if is_dataclass(thing) or isinstance(thing, type):
        return {}
    if hasattr(thing, "get_params"):
        found = thing.get_params()
    elif isroutine(thing) or isinstance(thing, partial):
        found = {name: each for name, each in arguments_of(thing).items() if name not in _GIVEN}
    elif callable(thing) or hasattr(thing, "predict"):
        found = kept_arguments(thing, type(thing))
    else:
        return {}
    return {name: value for name, value in found.items() if isinstance(value, SIMPLE)}


def with_parameters(thing: Any, changes: dict[str, Any]) -> Any:
    """Copy a user's function or object with some of its parameters changed."""
    if hasattr(thing, "get_params"):
        return deepcopy(thing).set_params(**changes)
    if isroutine(thing) or isinstance(thing, partial):
        return partial(thing, **changes)
    return constructed(thing, type(thing), changes)


def kept_arguments(thing: Any, kind: type) -> dict[str, Any]:
    """Give those arguments of a class's ``__init__`` that an instance keeps under their names."""
    return {name: getattr(thing, name) for name in arguments_of(kind) if hasattr(thing, name)}


def constructed(thing: Any, kind: type, changes: dict[str, Any]) -> Any:
    """Run a class's ``__init__`` again, on the arguments that an instance kept and some changes."""
    kept = kept_arguments(thing, kind)
    lost = [name for name in arguments_of(kind) if name not in kept]
    if not lost:
        with blaming(f"{kind.__name__}.__init__"):
            again = kind(**kept | changes)
        unchanged = {n: v for n, v in kept.items() if n not in changes and isinstance(v, SIMPLE)}
        lost = [n for n, v in unchanged.items() if getattr(again, n) not in (v,)]
    if lost:
        raise not_kept(kind, lost[0], next(iter(changes), lost[0]))
    return again


def not_kept(kind: type, argument: str, asked: str) -> InputError:
    """Word the rule for a class whose ``__init__`` cannot be run again."""
    return InputError(
        f"{asked} cannot be set, since {kind.__name__} does not keep its argument {argument} as it"
        f" was given. Write `self.{argument} = {argument}` in its __init__."
    )


def parse_like(current: Any, given: Any, name: str, checks_itself: bool) -> Any:
    """Read a typed value for a parameter that declares no rule, as the kind that it now holds."""
    if not isinstance(given, str) or (isinstance(current, str) and not checks_itself):
        return given
    value = _WORDS.get(given.lower(), given)
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(value)  # type: ignore[arg-type]
    if checks_itself or current is None:
        return value
    flag = isinstance(current, bool)
    if flag != isinstance(value, bool) or not isinstance(value, int | float):
        wanted = "true or false" if flag else "a number"
        raise InputError(f"{name}={given} does not suit a value of {current}: give {wanted}.")
    return float(value) if isinstance(current, float) else value
