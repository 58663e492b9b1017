"""Garbage collection in the processes that are crudecast's own. A library's caller keeps theirs."""

import atexit
import gc


def collect_seldom() -> None:
    """Spare the collector its searches through the libraries' objects, as they load and at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
