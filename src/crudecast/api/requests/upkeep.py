"""Requests that set up and run a desk, check a file, and tend the cache."""

from dataclasses import field
from typing import Annotated

from crudecast.api import options as shared
from crudecast.api.options import Request, Sourced
from crudecast.feeds.options import Day, Loading, NoCache, day
from crudecast.options import Option


class InitRequest(Request):
    """How do I start a desk?"""

    command = "init"
    project: shared.Project = field(default="desk.toml", kw_only=False)


class RunRequest(Request):
    """All that my desk asks, on one page and in its ledger."""

    command = "run"
    project: shared.Project = field(default="desk.toml", kw_only=False)
    as_of: Annotated[Day, Option("DATE", "Take this as today; entries are marked.", day)] = None
    jobs: shared.Jobs = None
    no_cache: NoCache = False
    progress: shared.ShowProgress = True


class DataRequest(Sourced, Loading):
    """What did you read from my file?"""

    command = "data"


class CacheRequest(Request):
    """Where is the cache, and how large?"""

    command = "cache"
    clear: Annotated[bool, Option("", "Delete all that crudecast keeps there.")] = False
