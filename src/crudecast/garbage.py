"""Garbage collection in the processes that are crudecast's own. A library's caller keeps theirs."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 50_000


def collect_seldom() -> None:
    """Spare the collector its searches through the libraries' objects, as they load and at exit."""
    gc.set_threshold(_SELDOM)
    atexit.register(gc.freeze)


@contextmanager
def importing() -> Iterator[None]:
    """In such a process, collect nothing meanwhile, and never search what was loaded."""
    if gc.get_threshold()[0] != _SELDOM:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
