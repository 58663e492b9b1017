"""Fitted state as JSON and arrays, so that the cache needs no pickles."""

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from zlib import crc32

import numpy as np

from crudecast.engine.subclasses import is_users

_CHECKSUM = 4


def encoded(value: Any) -> bytes:
    """Give a checksum, a line of JSON that describes the value, and its arrays' own bytes."""
    arrays: dict[str, Any] = {}
    layout = packed(value, arrays)
    kinds = [[each.dtype.str, each.shape, _by_columns(each)] for each in arrays.values()]
    if any(each.dtype.hasobject for each in arrays.values()):
        raise ValueError("An array of objects cannot be stored.")
    parts = (each.T.tobytes() if _by_columns(each) else each.tobytes() for each in arrays.values())
    body = b"".join([json.dumps([layout, kinds]).encode(), b"\n", *parts])
    return crc32(body).to_bytes(_CHECKSUM) + body


def decoded(data: bytes) -> Any:
    """Undo ``encoded``, raising ValueError if a byte has changed."""
    if crc32(memoryview(data)[_CHECKSUM:]) != int.from_bytes(data[:_CHECKSUM]):
        raise ValueError("The checksum differs.")
    start = data.index(b"\n", _CHECKSUM) + 1
    layout, kinds = json.loads(data[_CHECKSUM:start])
    arrays = {}
    for name, (kind, shape, by_columns) in enumerate(kinds):
        values = np.frombuffer(data, kind, math.prod(shape), start).copy()
        arrays[str(name)] = values.reshape(shape, order="F" if by_columns else "C")
        start += values.nbytes
    return unpacked(layout, arrays)


def _by_columns(values: np.ndarray | np.generic) -> bool:
    """Tell Fortran's order, which is kept since a product's rounding depends on it."""
    return values.flags.fnc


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
