"""How a worker learns that the process which started it was killed.

That process alone holds the writing end of a pipe, and every system closes it when the process
ends. A parent's id would not do: Windows goes on reporting it after the parent has died.
"""

import os
import threading
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection


@cache
def _pipe() -> tuple[Connection, Connection]:
    return Pipe(duplex=False)


def lifeline() -> Connection:
    """Give the end to hand to a worker as it starts."""
    return _pipe()[0]


def exit_with_parent(line: Connection) -> None:
    """End this process as soon as the one that gave it the line has ended."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            line.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
