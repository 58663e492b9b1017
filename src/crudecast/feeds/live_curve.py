"""Today's curve, from Yahoo's single contracts."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.cleaning import answer_day
from crudecast.feeds.curve_tables import Strip
from crudecast.feeds.curves import by_rank
from crudecast.feeds.options import Reading
from crudecast.feeds.quotes import Quotes, read_series
from crudecast.feeds.sources import downloads
from crudecast.market.calendars import ONE_MONTH
from crudecast.market.expiry import front_month
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.tickers import Contract, yahoo_ticker

_AT_A_TIME = 4
_ROWS = 60


def fetch_curve(market: str, months: int, options: Reading) -> pd.DataFrame:
    """Fetch ``months`` contracts from the front one on, and the one that has just expired.

    Returns:
        The newest rows up to ``as_of``, laid out as ``read_curve`` lays them out.
    """
    instrument = INSTRUMENTS[market]
    if instrument.yahoo is None:
        raise InputError(f"Yahoo lists no {market} contracts. Give {flag('curve')} a file.")
    today = answer_day(downloads.now(), options.as_of)
    deliveries = front_month(market, today) + np.array([*range(max(months, 1)), -1]) * ONE_MONTH
    tickers = [yahoo_ticker(instrument.yahoo, month) for month in deliveries]
    found, failures = _fetch(tickers, options)
    limited = _rate_limits(failures)

    # An expired contract is expected to vanish, and alone it is no curve.
    if not found.keys() - {tickers[-1]}:
        raise InputError(f"There is no live curve for {market}. {(limited or failures)[0]}")
    first = np.unique(np.concatenate([quotes.dates for quotes in found.values()]))[-_ROWS:][0]
    strips = []
    for ticker, month in zip(tickers, deliveries.tolist(), strict=True):
        if quotes := found.get(ticker):
            contract = Contract(market, None, month.month, str(month.year))
            recent = quotes.dates >= first
            # Yahoo keeps single precision, and no contract settles finer than this.
            prices = quotes.close[recent].round(4)
            strips.append(Strip(contract, ticker, quotes.dates[recent], prices, instrument.unit))
    curve = by_rank(strips, market, "Yahoo")
    old = [note for each in found.values() for note in each.notes if note.startswith("Could not")]
    notes = old[:1]
    if absent := [ticker for ticker in tickers[:-1] if ticker not in found]:
        cause = "Yahoo is limiting the rate of requests, so there are" if limited else "Yahoo gave"
        notes.append(f"{cause} no prices for {', '.join(absent)}.")
    curve.attrs.update(notes=tuple(notes), market=market, unit=instrument.unit)
    return curve


def _fetch(tickers: list[str], options: Reading) -> tuple[dict[str, Quotes], list[InputError]]:
    """Read a few contracts at a time, and give up at a rate limit or if none can be had."""
    shared = Reading(as_of=options.as_of, no_cache=options.no_cache, suspect="drop")
    found: dict[str, Quotes] = {}
    failures: list[InputError] = []
    with ThreadPoolExecutor(_AT_A_TIME) as pool:
        for start in range(0, len(tickers), _AT_A_TIME):
            batch = tickers[start : start + _AT_A_TIME]
            reads = [
                pool.submit(copy_context().run, read_series, f"yahoo:{ticker}", shared)
                for ticker in batch
            ]
            for ticker, read in zip(batch, reads, strict=True):
                try:
                    found[ticker] = read.result()[0]
                except InputError as error:
                    failures.append(error)
            if not found or _rate_limits(failures):
                break
    return found, failures


def _rate_limits(failures: list[InputError]) -> list[InputError]:
    return [error for error in failures if isinstance(error, downloads.RateLimited)]
