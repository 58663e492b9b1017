"""Clients for FRED, the EIA, the ECB and Yahoo. Each gives a series' whole history as CSV."""

import csv
import json
import os
import re

from crudecast.errors import InputError
from crudecast.feeds.reading.grids import check_size
from crudecast.feeds.sources.downloads import DownloadError, get
from crudecast.market.publication import (
    EIA_PRICES,
    EIA_WEEKLY,
    FED_RATES,
    NEXT_DAY,
    PUMP_PRICES,
    SAME_DAY,
    Publication,
)

_EIA_PAGE_ROWS = 5000
_EIA_FREQUENCIES = {
    "petroleum/pri/spt": "daily",
    "petroleum/pri/fut": "daily",
    "petroleum/stoc/wstk": "weekly",
}
_FRED_FAMILIES = {
    r"D(COIL|HOIL|GAS|RGAS|DFUEL|JFUEL|PROPANE)[A-Z]+|DHHNGSP": EIA_PRICES,
    r"DEX[A-Z]{4}|DTWEX[A-Z]+": FED_RATES,
    r"GAS(REG|MID|PRM|ALL|DES)[A-Z]*W": PUMP_PRICES,
    r"(VIX|OVX|GVZ|EVZ|RVX|VX[A-Z]+)CLS": NEXT_DAY,
}


def fred(series: str) -> bytes:
    """Fetch a series from FRED, which needs no key."""
    base = os.environ.get("CRUDECAST_FRED_URL") or "https://fred.stlouisfed.org"
    data = get(f"{base.rstrip('/')}/graph/fredgraph.csv", {"id": series.upper()})
    if not re.match(rb"\W{0,3}(observation_)?date,.*\s+\d{4}-", data, re.IGNORECASE):
        raise DownloadError("the reply holds no prices")
    return data


def _eia_route(series: str) -> tuple[str, str]:
    route, _, name = series.rpartition("/")
    name = name.upper()
    usual = "pri/fut" if name.startswith("RCLC") else "stoc/wstk" if name[:1] == "W" else "pri/spt"
    return route.strip("/") or f"petroleum/{usual}", name


def eia(series: str) -> bytes:
    """Fetch every page of ``ID`` or ``ROUTE/ID``, keeping only the dates and values."""
    key = os.environ.get("EIA_API_KEY", "").strip()
    if not key:
        raise DownloadError("EIA_API_KEY is not set (the key is free at www.eia.gov/opendata)")
    base = os.environ.get("CRUDECAST_EIA_URL") or "https://api.eia.gov"
    route, name = _eia_route(series)
    query: dict[str, str | int] = {
        "api_key": key,
        "data[0]": "value",
        "facets[series][]": name,
        "sort[0][column]": "period",
        "sort[0][direction]": "asc",
        "length": _EIA_PAGE_ROWS,
    }
    if route in _EIA_FREQUENCIES:
        query["frequency"] = _EIA_FREQUENCIES[route]
    lines: list[str] = []
    while True:
        page, total = _eia_page(f"{base.rstrip('/')}/v2/{route}/data/", query, len(lines))
        check_size(f"eia:{series}", rows=total)
        if not total:
            raise DownloadError(f"the route {route} has no series {name} (try eia:ROUTE/{name})")
        if not page or page[0] in lines:
            raise DownloadError(f"the pages stopped after {len(lines):,} of {total:,} rows")
        lines += page
        if len(lines) >= total:
            return "\n".join(["date,close", *lines]).replace(key, "").encode()


def _eia_page(address: str, query: dict[str, str | int], offset: int) -> tuple[list[str], int]:
    try:
        reply = json.loads(get(address, {**query, "offset": offset}))["response"]
        lines = [f"{row['period']},{row['value']}" for row in reply["data"]]
        return lines, int(reply["total"])
    except DownloadError as error:
        hint = " (check EIA_API_KEY)" if "answered 403" in str(error) else ""
        raise DownloadError(f"{error}{hint}") from None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError):
        raise DownloadError("the reply holds no prices") from None


def ecb(currency: str) -> bytes:
    """Fetch the European Central Bank's reference rate: so much of a currency for a euro."""
    if not re.fullmatch("[A-Za-z]{3}", currency):
        raise DownloadError("the id must be a currency's code, as in ecb:USD")
    base = os.environ.get("CRUDECAST_ECB_URL") or "https://data-api.ecb.europa.eu"
    address = f"{base.rstrip('/')}/service/data/EXR/D.{currency.upper()}.EUR.SP00.A"
    reply = get(address, {"format": "csvdata"}).decode("utf-8-sig", "replace")
    try:
        rows = csv.DictReader(reply.splitlines(), restval="")
        lines = [f"{row['TIME_PERIOD']},{row['OBS_VALUE']}" for row in rows]
    except (KeyError, csv.Error):
        lines = []
    if not lines:
        raise DownloadError("the reply holds no prices")
    return "\n".join(["date,close", *lines]).encode()


def yahoo(ticker: str) -> bytes:
    """Fetch unadjusted daily bars through yfinance, dated in the exchange's own time zone."""
    try:
        import yfinance
    except ImportError:
        raise DownloadError("Yahoo needs yfinance (pip install yfinance)") from None
    try:
        bars = yfinance.Ticker(ticker.upper()).history(period="max", auto_adjust=False, timeout=8)
    except Exception as error:  # yfinance lets its HTTP libraries' errors through
        raise DownloadError(f"Yahoo failed with {type(error).__name__}") from None
    if bars.empty:
        raise DownloadError("Yahoo sent no prices")
    bars = bars.filter(["Open", "High", "Low", "Close", "Volume"]).tz_localize(None)
    return bars.to_csv(index_label="date", date_format="%Y-%m-%d").encode()


SERVICES = {"fred": fred, "eia": eia, "ecb": ecb, "yahoo": yahoo}


def usual_publication(address: str, frequency: str) -> Publication | None:
    """Give the rule for a source outside the catalogue, or None if its lag cannot be assumed."""
    service, _, series = address.partition(":")
    if service == "fred":
        rules = (rule for ids, rule in _FRED_FAMILIES.items() if re.fullmatch(ids, series.upper()))
        return next(rules, None)
    if frequency == "weekly" and service == "eia" and _eia_route(series)[0].endswith("stoc/wstk"):
        return EIA_WEEKLY
    if frequency not in ("daily", "hourly", "intraday"):
        return None
    if service == "eia":
        return EIA_PRICES if "/pri/" in _eia_route(series)[0] else None
    return SAME_DAY
