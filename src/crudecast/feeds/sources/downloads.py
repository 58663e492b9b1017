"""Fetching over HTTP, and the cached copy that stands in when that fails."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from crudecast.errors import InputError
from crudecast.feeds.reading.grids import check_size
from crudecast.feeds.sources.sharing import once
from crudecast.plurals import counted
from crudecast.redaction import redacted
from crudecast.storage import cache_folder, entry_name, replacing

Parsed = TypeVar("Parsed")

_SECONDS_OF_SILENCE = 8.0
_SILENCES_IN_ALL = 15
_PAUSES = (0.25, 1.0)
_MOST_SILENCES = 2
_LONGEST_PAUSE = 4.0
_LONGEST_REFUSAL = 65_536
_PASSING = frozenset({408, 429, 500, 502, 503, 504})
_FILTERS_LOCK = threading.Lock()


class DownloadError(InputError):
    """A service or address could not be reached, or sent no data."""

    remedy = "Check the name and the network and try again"


class RateLimited(DownloadError):
    """A service turned a request away because it has had too many."""

    remedy = "Wait some minutes and try again"


@dataclass(frozen=True)
class Download(Generic[Parsed]):
    """What was read, when it was fetched, and a note if it is a spare's or an old copy."""

    content: Parsed
    fetched: datetime
    notes: tuple[str, ...] = ()


def now() -> datetime:
    """Read the clock, in UTC."""
    return datetime.now(UTC)


@contextmanager
def filtering(passes: Callable[[logging.LogRecord], bool], *names: str) -> Iterator[None]:
    """Put a filter on some libraries' logs for a while."""
    logs = [logging.getLogger(name) for name in names]
    # Another thread may be going through the list, so it is replaced and never changed.
    with _FILTERS_LOCK:
        for log in logs:
            log.filters = [*log.filters, passes]
    try:
        yield
    finally:
        with _FILTERS_LOCK:
            for log in logs:
                log.filters = [each for each in log.filters if each is not passes]


def timeout_seconds(usual: float = _SECONDS_OF_SILENCE) -> float:
    """Give how long to wait for a silent server: the user's choice, or else the usual time."""
    setting = os.environ.get("CRUDECAST_TIMEOUT") or str(usual)
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", setting) or not float(setting):
        raise InputError(f"CRUDECAST_TIMEOUT is {setting!r}. Set it to a number of seconds.")
    return float(setting)


def get(
    address: str,
    query: Mapping[str, str | int] | None = None,
    patience: float = _SECONDS_OF_SILENCE,
    explain: Callable[[int, bytes], str] | None = None,
) -> bytes:
    """Fetch an address, trying again after a fault that may pass.

    A query can hold a key and a reply can echo it, so errors and logs quote neither.

    Args:
        patience: The seconds of silence that are usually waited out.
        explain: Given a refusal's status and body, words a safe addition to the error.
    """
    import httpx

    def discreet(record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"\?\S+", "?...", redacted(record.getMessage())), ()
        return True

    timeout, pauses, silences = timeout_seconds(patience), list(_PAUSES), 0
    with filtering(discreet, "httpx", "httpcore.http11"):
        while True:
            asked, status = "", 0
            try:
                with httpx.stream(
                    "GET", address, params=query, timeout=timeout, follow_redirects=True
                ) as reply:
                    if reply.is_success:
                        return _read_body(reply.iter_bytes(), _SILENCES_IN_ALL * timeout)
                    status, asked = reply.status_code, reply.headers.get("Retry-After", "")
                    phrase = httpx.codes.get_reason_phrase(status)
                    problem = f"the server answered {status} {phrase}".rstrip()
                    if explain:
                        problem += explain(status, next(reply.iter_bytes(_LONGEST_REFUSAL), b""))
                    passing = status in _PASSING
            except httpx.TimeoutException:
                silences += 1
                problem = f"the server did not answer in {timeout:g} seconds"
                passing = silences < _MOST_SILENCES
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
                problem, passing = "the address is not valid", False
            except httpx.HTTPError:
                problem, passing = "the connection failed", True
            if not (passing and pauses):
                raise RateLimited(problem) if status == 429 else DownloadError(problem)
            time.sleep(
                max(pauses.pop(0), min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0)
            )


def _read_body(chunks: Iterable[bytes], seconds: float) -> bytes:
    body, deadline = bytearray(), time.monotonic() + seconds
    for chunk in chunks:
        body += chunk
        check_size("The download", size=len(body))
        if time.monotonic() > deadline:
            raise DownloadError(f"the reply took more than {seconds:g} seconds")
    return bytes(body)


def download(
    key: str,
    label: str,
    fetch: Callable[[], bytes],
    parse: Callable[[bytes], Parsed],
    no_cache: bool,
    reach: Callable[[Parsed], int] | None = None,
    spares: Mapping[str, Callable[[], bytes]] | None = None,
) -> Download[Parsed]:
    """Fetch and parse, keeping the reply only once it has been read. Fall back on the kept copy.

    Args:
        key: What names the copy in the cache.
        label: The source's name in messages.
        fetch: Gets the bytes, or raises DownloadError with the reason.
        parse: Reads them, or raises InputError.
        no_cache: Whether to leave the cache alone.
        reach: For a series that only grows, measures how far a reply goes. One that falls short
            of the kept copy was cut off.
        spares: Other ways to fetch the same series, by name, to try before the kept copy.
    """
    path = cache_folder() / "downloads" / entry_name(key)

    def kept() -> Download[Parsed] | None:
        with suppress(OSError, InputError):
            if not no_cache:
                saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                return Download(parse(path.read_bytes()), saved)
        return None

    faults: list[InputError] = []
    failed = f"Could not download {label}"
    for name, each in {"": fetch, **(spares or {})}.items():
        try:
            started, data = once(("download", name.upper() or key), partial(_timed, each))
            content = parse(data)
            if reach and (copy := kept()) and reach(content) < reach(copy.content):
                raise DownloadError("the reply ends earlier than the last one did")
        except InputError as error:
            faults.append(error)
            reason = error if isinstance(error, DownloadError) else "the reply could not be read"
            failed += f"; nor {name}: {reason}" if name else f": {reason}"
            continue
        if not no_cache:
            _keep(path, data)
        return Download(content, started, (f"{failed}. Used {name} instead.",) if name else ())
    if copy := kept():
        used = f"Used the copy cached on {copy.fetched:%Y-%m-%d}, {_age(copy.fetched)} old."
        return Download(copy.content, copy.fetched, (f"{failed}. {used}",))
    if not isinstance(first := faults[0], DownloadError):
        raise first
    raise type(first)(
        f"{failed}. There is no cached copy to use. {first.remedy}, or give a saved file;"
        " 'sample' needs no network."
    )


def _timed(fetch: Callable[[], bytes]) -> tuple[datetime, bytes]:
    return now(), fetch()


def _keep(path: Path, data: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(data)


def _age(fetched: datetime) -> str:
    minutes = max(int((now() - fetched).total_seconds()) // 60, 0)
    if minutes >= 24 * 60:
        return counted(minutes // (24 * 60), "day")
    return counted(minutes // 60, "hour") if minutes >= 60 else counted(minutes, "minute")
