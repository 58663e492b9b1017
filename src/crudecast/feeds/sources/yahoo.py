"""A client for Yahoo Finance, through yfinance."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from crudecast.feeds.sources.downloads import DownloadError, RateLimited, filtering, timeout_seconds

_RATE_LIMIT = re.compile(r"too many requests|rate.?limit|\b429\b", re.IGNORECASE)
_NO_CONNECTION = re.compile("failed to get ticker", re.IGNORECASE)


def yahoo(ticker: str) -> bytes:
    """Fetch unadjusted daily bars, dated in the exchange's own time zone."""
    try:
        import yfinance
    except ImportError:
        raise DownloadError("Yahoo needs yfinance (pip install yfinance)") from None
    timeout = timeout_seconds()
    with _errors_logged() as errors:
        try:
            quoted = yfinance.Ticker(ticker.upper())
            bars = quoted.history(period="max", auto_adjust=False, timeout=timeout)
        except Exception as error:  # yfinance lets its HTTP libraries' errors through
            name = type(error).__name__
            raise _failure(f"{name} {error}", f"Yahoo failed with {name}") from None
    if bars.empty:
        raise _failure(" ".join(errors), "Yahoo sent no prices")
    bars = bars.filter(["Open", "High", "Low", "Close", "Volume"]).tz_localize(None)
    return bars.to_csv(index_label="date", date_format="%Y-%m-%d").encode()


def _failure(reported: str, otherwise: str) -> DownloadError:
    """Name the cause that yfinance reported. Its own words can hold a cookie or a proxy's login."""
    if _RATE_LIMIT.search(reported):
        return RateLimited("Yahoo is limiting the rate of requests")
    if _NO_CONNECTION.search(reported):
        return DownloadError("the connection to Yahoo failed")
    return DownloadError(otherwise)


@contextmanager
def _errors_logged() -> Iterator[list[str]]:
    """Collect the errors that yfinance logs in this thread, and let no complaint be printed."""
    errors: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if threading.get_ident() != thread or record.levelno < logging.WARNING:
            return True
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return False

    with filtering(collect, "yfinance"):
        yield errors
