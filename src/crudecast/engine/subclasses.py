"""Users' subclasses of models and their parts, which may keep settings outside any field.

The engine copies a part by its fields and computes equal parts once. Either would lose what a
class's own ``__init__`` keeps in plain attributes.
"""

from dataclasses import field, fields, make_dataclass
from functools import cache
from inspect import signature
from typing import Any, ClassVar

import numpy as np

from crudecast.engine.parameters import constructed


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
    derived = not extra or any(is_users(k) and "__post_init__" in vars(k) for k in kind.__mro__)
    if derived and signature(kind).parameters.keys() == declared:
        return part
    return _twin(kind, extra)(**attributes)


def own_class(part: Any) -> type:
    """Give the class that the user wrote, which a twin stands in for."""
    return vars(type(part)).get("_twin_of", type(part))


def reconstructed(part: Any, changes: dict[str, Any]) -> Any:
    """Change arguments of a part's ``__init__``, and all that it works out from them.

    Whatever those arguments do not decide, such as an earlier setting, stays as it is.
    """
    kind = own_class(part)
    again = constructed(part, kind, changes)
    new, old = _attributes(again), _attributes(constructed(part, kind, {}))
    for name, value in _attributes(part).items():
        if name not in new or (name not in changes and _same(old.get(name), new[name])):
            object.__setattr__(again, name, value)
    return with_all_fields(again)


@cache
def _twin(kind: Any, extra: tuple[str, ...]) -> type:
    init_only = kind.__dataclass_fields__.keys() - {each.name for each in fields(kind)} - {*extra}
    twin: Any = make_dataclass(
        kind.__name__,
        [*((name, Any, field()) for name in extra), *((name, ClassVar) for name in init_only)],
        bases=(kind,),
        namespace={
            "__post_init__": lambda self: None,
            "_twin_of": vars(kind).get("_twin_of", kind),
        },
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
    slots = (name for kind in type(part).__mro__ for name in vars(kind).get("__slots__", ()))
    slotted = {name: getattr(part, name) for name in slots if hasattr(part, name)}
    return declared | slotted | getattr(part, "__dict__", {})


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
