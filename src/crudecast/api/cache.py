"""``cache``: where it is, how large, and how to empty it."""

from pathlib import Path

import pandas as pd

from crudecast.api.requests import CacheRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.engine.cache import cache_sizes, clear_cache
from crudecast.storage import cache_folder
from crudecast.views.listings import CacheView


class CacheReport(Result):
    """The ``megabytes`` in each ``part`` of the cache."""

    view = CacheView

    folder: Path


def run_cache(run: Run[CacheRequest]) -> CacheReport:
    """Measure the cache, having emptied it if asked.

    Example:
        >>> crudecast.cache().to_frame()["part"].tolist()
        ['results', 'downloads', 'compiled']
    """
    if run.request.clear:
        clear_cache()
    sizes = cache_sizes()
    frame = pd.DataFrame({"part": list(sizes), "megabytes": [n / 1e6 for n in sizes.values()]})
    return run.result(CacheReport, "Cache", frame=frame, folder=cache_folder())


cache = verb(CacheRequest, run_cache)
