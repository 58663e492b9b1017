"""How the command ends. Status 1 is a failed audit's, so every other failure has its own."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from crudecast.errors import InputError
from crudecast.redaction import redacted

BAD_INPUT, FAILURE, CLOSED_PIPE = 2, 4, 141


class Commands(TyperGroup):
    """The commands, with whatever they raise turned into a safe message and a status."""

    def parse_args(self, *given: Any, **named: Any) -> list[str]:
        with _reporting():
            return super().parse_args(*given, **named)

    def invoke(self, *given: Any, **named: Any) -> Any:
        with _reporting():
            return super().invoke(*given, **named)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except typer.Exit:
        raise
    except typer.TyperException as error:  # A usage error quotes what was typed.
        error.message = redacted(error.message)
        raise
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    except (Exception, SystemExit):  # A user's own model may call sys.exit(1).
        print(*map(redacted, traceback.format_exc().splitlines()), sep="\n", file=sys.stderr)
        raise typer.Exit(FAILURE) from None


class _Outlet(io.TextIOWrapper):
    """A standard stream that keeps its failure for the end, so that the work goes on."""

    failure: OSError | None = None

    def write(self, text: str) -> int:
        with self._surviving():
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with self._surviving():
            super().flush()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error
            # Python flushes what is still buffered as it exits, and would fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())


def _outlet(stream: Any) -> _Outlet:
    if stream is None:  # It was closed before the start.
        return _Outlet(io.FileIO(os.devnull, "w"), "utf-8", "replace")
    # A series' name may not fit the terminal's encoding.
    return _Outlet(stream.buffer, stream.encoding, "replace", line_buffering=True)


def status_of(command: Callable[[], object]) -> int:
    """Run a command to its end, whatever happens to standard output and error."""
    output = _outlet(sys.stdout)
    sys.stdout, sys.stderr = output, _outlet(sys.stderr)
    status = 0
    try:
        command()
    except SystemExit as ending:
        status = int(ending.code or 0)
    output.flush()
    if isinstance(output.failure, BrokenPipeError):
        return status or CLOSED_PIPE
    if output.failure:
        print(f"Error: Cannot write standard output: {output.failure.strerror}.", file=sys.stderr)
        return status or FAILURE
    return status
