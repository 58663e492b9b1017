"""Progress on standard error, shown only once work turns out to be long."""

import sys
import time
from collections import deque
from functools import cache

from numba.core import event

_QUIET_SECONDS = 2.0
_PIPED_INTERVAL = 10.0


class ProgressLine(event.Listener):
    """One line that is redrawn on a terminal, and printed now and then elsewhere."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS
        self._recent: deque[tuple[float, int]] = deque()
        self._drawn = False

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        # Cached fits come first and take no time, so the rate is that of the latest ones.
        self._recent.append((now, done))
        while len(self._recent) > 8 and now - self._recent[1][0] > (now - self._started) * 0.8:
            self._recent.popleft()
        then, done_then = self._recent[0]
        if now < self._due or done == total:
            return
        line = f"{self._label}: {done} of {total} fits"
        if done - done_then >= min(total / 10, 20):  # The first few are mostly start-up.
            line += f", about {_duration((total - done) * (now - then) / (done - done_then))} left"
        self._drawn = sys.stderr.isatty()
        self._due = now + (0.2 if self._drawn else _PIPED_INTERVAL)
        print(f"\r{line:<79}" if self._drawn else f"{line}\n", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "ProgressLine":
        event.register("numba:compile", self)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compile", self)
        if self._drawn:
            print(f"\r{'':<79}\r", end="", file=sys.stderr, flush=True)

    def on_start(self, _: event.Event) -> None:
        """Announce Numba's compilation, which happens only when its disk cache misses."""
        _announce_compiling()

    def on_end(self, _: event.Event) -> None:
        """Numba's listeners must have this method."""


@cache
def _announce_compiling() -> None:
    """Say it once in a process, however many walks and kernels there are."""
    print("Compiling kernels that no earlier run needed. Later runs reuse them.", file=sys.stderr)


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"
