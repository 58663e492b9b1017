"""Time a fresh process, as a user would start one."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def timed(words, cache) -> Finished:
    """Run Python with a given cache: its wall time, and its peak memory with its workers'."""
    environment = os.environ | {"CRUDECAST_CACHE": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, *map(str, words)],
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                printed, complaints = process.communicate(timeout=0.2)
                break
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (parent, *parent.children())))
    if process.returncode:
        raise RuntimeError(complaints)
    return Finished(time.perf_counter() - started, peak / 1e6, printed)
