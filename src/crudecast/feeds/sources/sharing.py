"""One reading of each source for several questions, so that all see the same prices."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from crudecast.errors import InputError

T = TypeVar("T")

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def sharing_sources() -> Iterator[None]:
    """Make ``once`` remember, for as long as the block lasts."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def once(key: Hashable, read: Callable[[], T]) -> T:
    """Read something or, while sources are shared, repeat its first reading or its refusal."""
    if (kept := _kept.get()) is None:
        return read()
    if key not in kept:
        try:
            kept[key] = read()
        except InputError as error:
            kept[key] = error
    if isinstance(kept[key], InputError):
        raise kept[key]
    return kept[key]
