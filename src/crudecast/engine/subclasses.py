"""Users' subclasses of models and their parts, which may keep settings outside any field.

The engine copies a part by its fields and computes equal parts once. Either would lose what a
class's own ``__init__`` keeps in plain attributes.
"""

from dataclasses import field, fields, make_dataclass
from functools import cache
from inspect import signature
from typing import Any, ClassVar

import numpy as np


def is_users(kind: type) -> bool:
    """Tell a class from outside this package."""
    return kind.__module__.partition(".")[0] != "crudecast"


def compare_by_attributes(kind: Any) -> None:
    """Make instances equal only where all their attributes are, hashable or not."""
    kind.__eq__, kind.__hash__ = _equal, _hash


def with_all_fields(part: Any) -> Any:
    """Give a dataclass itself, or a twin with a field for each attribute if a copy would differ."""
    kind: Any = type(part)
    if not is_users(kind):
        return part
    attributes, declared = _attributes(part), {each.name for each in fields(part) if each.init}
    extra = tuple(name for name in attributes if name not in declared)
    derived = not extra or hasattr(part, "__post_init__")
    if derived and signature(kind).parameters.keys() == declared:
        return part
    return _twin(kind, extra)(**attributes)


def fixed_settings(part: Any) -> frozenset[str]:
    """Name the settings from which a twin's own ``__init__`` may have worked out other values."""
    return getattr(part, "_constructed_from", frozenset())


@cache
def _twin(kind: Any, extra: tuple[str, ...]) -> type:
    init_only = kind.__dataclass_fields__.keys() - {each.name for each in fields(kind)} - {*extra}
    arguments = frozenset(signature(kind).parameters if extra else ()) - {"refit"}
    twin: Any = make_dataclass(
        kind.__name__,
        [*((name, Any, field()) for name in extra), *((name, ClassVar) for name in init_only)],
        bases=(kind,),
        namespace={"__post_init__": lambda self: None, "_constructed_from": arguments},
        frozen=kind.__dataclass_params__.frozen,
        eq=False,
        kw_only=True,
    )
    twin.__module__, twin.__doc__ = kind.__module__, kind.__doc__
    twin.__setattr__ = kind.__setattr__
    compare_by_attributes(twin)
    return twin


def _attributes(part: Any) -> dict[str, Any]:
    declared = {each.name: getattr(part, each.name) for each in fields(part) if each.init}
    return declared | getattr(part, "__dict__", {})


def _equal(part: Any, other: Any) -> bool:
    if type(part) is not type(other):
        return False
    ours, theirs = _attributes(part), _attributes(other)
    return ours.keys() == theirs.keys() and all(_same(ours[name], theirs[name]) for name in ours)


def _same(one: Any, other: Any) -> bool:
    try:
        return one is other or bool(np.all(one == other) and np.shape(one) == np.shape(other))
    except ValueError:  # Containers of arrays have no truth; taken as different, both are run.
        return False


def _hash(part: Any) -> int:
    return hash(type(part).__name__)
