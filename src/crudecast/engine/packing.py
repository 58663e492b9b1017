"""Fitted state as JSON and arrays, so that the cache needs no pickles."""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from crudecast.engine.subclasses import is_users


def packed(value: Any, arrays: dict[str, Any]) -> Any:
    """Describe a tree of dataclasses, dictionaries and lists, moving its arrays to ``arrays``."""
    if isinstance(value, np.ndarray | np.generic):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if is_dataclass(value):
        kind, own = type(value), {each.name: getattr(value, each.name) for each in fields(value)}
        return packed(own, arrays) | {"class": [kind.__module__, kind.__name__]}
    if isinstance(value, dict):
        return {"items": {key: packed(each, arrays) for key, each in value.items()}}
    return [packed(each, arrays) for each in value] if isinstance(value, list | tuple) else value


def unpacked(layout: Any, arrays: Mapping[str, Any]) -> Any:
    """Undo ``packed``. Only this package's own dataclasses are built, and nothing is imported."""
    if isinstance(layout, list):
        return [unpacked(each, arrays) for each in layout]
    if not isinstance(layout, dict):
        return layout
    if "array" in layout:
        return arrays[layout["array"]][()]
    items = {key: unpacked(each, arrays) for key, each in layout["items"].items()}
    if "class" not in layout:
        return items
    module, name = layout["class"]
    kind = vars(sys.modules[module])[name]
    if not (isinstance(kind, type) and is_dataclass(kind)) or is_users(kind):
        raise ValueError(f"{module}.{name} is no fitted state")
    return kind(**items)
