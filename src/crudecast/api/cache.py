"""``cache``: where it is, how large, and how to empty it."""

from dataclasses import dataclass

import pandas as pd

from crudecast.api.result import Result
from crudecast.engine.cache import LIMIT_BYTES, cache_sizes, clear_cache
from crudecast.report.document import Block, Table
from crudecast.storage import cache_folder


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CacheReport(Result):
    """The ``megabytes`` in each ``part`` of the cache."""

    def answer(self) -> str:
        return (
            f"The cache in {cache_folder()} holds {self.frame['megabytes'].sum():,.1f} MB."
            f" Results beyond {LIMIT_BYTES / 1e6:,.0f} MB go, the least recently used first."
        )

    def blocks(self) -> list[Block]:
        return [Table("Contents", self.frame, {"megabytes": ",.1f"})]


def cache(*, clear: bool = False) -> CacheReport:
    """Measure the cache, having emptied it if asked."""
    if clear:
        clear_cache()
    sizes = cache_sizes()
    frame = pd.DataFrame({"part": list(sizes), "megabytes": [n / 1e6 for n in sizes.values()]})
    return CacheReport(frame=frame, title="Cache")
