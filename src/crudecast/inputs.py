"""The files that were really read, so that no result is written over one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeAlias
from weakref import WeakSet

from crudecast.errors import InputError

File: TypeAlias = str | int
"""A path with its links resolved, or the descriptor of standard input."""

# A call inside another, as in ``brief``, reads for both, so every live record hears of a file.
_records: ContextVar[WeakSet["Inputs"]] = ContextVar("records")
_destinations: ContextVar[tuple[str, ...]] = ContextVar("destinations", default=())


class Inputs:
    """The files that this thread reads for as long as the record lives."""

    def __init__(self) -> None:
        self.files: frozenset[File] = frozenset()
        _records.set(WeakSet([*_records.get(()), self]))


def note_input(opened: str | os.PathLike[str] | int) -> None:
    """Record a file that is being read, or refuse it if it is about to be written."""
    file = opened if isinstance(opened, int) else os.path.realpath(opened)
    for destination in _destinations.get():
        spare([file], destination)
    for record in _records.get(()):
        record.files |= {file}


@contextmanager
def reserving(destinations: Iterable[str]) -> Iterator[None]:
    """Refuse these files as soon as one is read, rather than after the work."""
    token = _destinations.set(tuple(destinations))
    try:
        yield
    finally:
        _destinations.reset(token)


def spare(inputs: Iterable[File], destination: str | os.PathLike[str]) -> None:
    """Refuse a destination that is one of the inputs."""
    if any(same_file(file, destination) for file in inputs):
        raise InputError(
            f"{destination} is also an input, which would be lost. Choose another name."
        )


def same_file(file: File, other: str | os.PathLike[str]) -> bool:
    """Tell whether two names lead to one file, by any link or spelling."""
    with suppress(OSError):
        return os.path.samefile(file, other)  # noqa: PTH121 (Path takes no descriptor)
    return False
