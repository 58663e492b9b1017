"""Fetching over HTTP, and the cached copy that stands in when that fails."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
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
_LONGEST_PAUSE = 4.0
_PASSING = frozenset({408, 429, 500, 502, 503, 504})


class DownloadError(InputError):
    """A service or address could not be reached, or sent no data."""


@dataclass(frozen=True)
class Download(Generic[Parsed]):
    """What was read, when it was fetched, and a note if it is an old copy."""

    content: Parsed
    fetched: datetime
    notes: tuple[str, ...] = ()


def now() -> datetime:
    """Read the clock, in UTC."""
    return datetime.now(UTC)


@contextmanager
def _discreet_logs() -> Iterator[None]:
    """Keep logins and queries out of what httpx logs, which includes a redirect's headers."""

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"\?\S+", "?...", redacted(record.getMessage())), ()
        return True

    logs = [logging.getLogger(name) for name in ("httpx", "httpcore.http11")]
    for log in logs:
        log.addFilter(hide)
    try:
        yield
    finally:
        for log in logs:
            log.removeFilter(hide)


def _timeout() -> float:
    setting = os.environ.get("CRUDECAST_TIMEOUT") or str(_SECONDS_OF_SILENCE)
    if not re.fullmatch(r"\d{1,4}(\.\d+)?", setting) or not float(setting):
        raise InputError(f"CRUDECAST_TIMEOUT is {setting!r}. Set it to a number of seconds.")
    return float(setting)


def get(address: str, query: Mapping[str, str | int] | None = None) -> bytes:
    """Fetch an address, trying again after a fault that may pass.

    A query can hold a key and a reply can echo it, so errors quote neither.
    """
    import httpx

    timeout, pauses = _timeout(), list(_PAUSES)
    with _discreet_logs():
        while True:
            asked = ""
            try:
                with httpx.stream(
                    "GET", address, params=query, timeout=timeout, follow_redirects=True
                ) as reply:
                    if reply.is_success:
                        return _read_body(reply.iter_bytes(), _SILENCES_IN_ALL * timeout)
                    problem = f"the server answered {reply.status_code}"
                    problem += f" {httpx.codes.get_reason_phrase(reply.status_code)}".rstrip()
                    passing = reply.status_code in _PASSING
                    asked = reply.headers.get("Retry-After", "")
            except httpx.TimeoutException:
                problem, passing = f"the server did not answer in {timeout:g} seconds", False
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
                problem, passing = "the address is not valid", False
            except httpx.HTTPError:
                problem, passing = "the connection failed", True
            if not (passing and pauses):
                raise DownloadError(problem)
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
    """
    path = cache_folder() / "downloads" / entry_name(key)

    def kept() -> Download[Parsed] | None:
        with suppress(OSError, InputError):
            if not no_cache:
                saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                return Download(parse(path.read_bytes()), saved)
        return None

    try:
        started, data = once(("download", key), lambda: (now(), fetch()))
        content = parse(data)
        if reach and (copy := kept()) and reach(content) < reach(copy.content):
            raise DownloadError("the reply ends earlier than the last one did")
    except InputError as error:
        reason = str(error) if isinstance(error, DownloadError) else "the reply could not be read"
        if copy := kept():
            note = (
                f"Could not download {label}: {reason}. Used the copy cached on "
                f"{copy.fetched:%Y-%m-%d}, {_age(copy.fetched)} old."
            )
            return Download(copy.content, copy.fetched, (note,))
        if not isinstance(error, DownloadError):
            raise
        raise DownloadError(
            f"Could not download {label}: {reason}. There is no cached copy to use. Check the "
            "name and the network and try again, or give a saved file; 'sample' needs no network."
        ) from None
    if not no_cache:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_bytes(data)
    return Download(content, started)


def _age(fetched: datetime) -> str:
    minutes = max(int((now() - fetched).total_seconds()) // 60, 0)
    if minutes >= 24 * 60:
        return counted(minutes // (24 * 60), "day")
    return counted(minutes // 60, "hour") if minutes >= 60 else counted(minutes, "minute")
