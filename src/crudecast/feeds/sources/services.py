"""The services: FRED, the EIA, the ECB and Yahoo. Each gives a series' whole history as CSV."""

import csv
import os
import re
from collections.abc import Callable
from functools import partial

from crudecast.feeds.sources.catalogue import Entry
from crudecast.feeds.sources.downloads import DownloadError, get
from crudecast.feeds.sources.eia import api_key, eia, route_and_facets
from crudecast.feeds.sources.yahoo import yahoo
from crudecast.market.publication import (
    EIA_PRICES,
    EIA_WEEKLY,
    FED_RATES,
    NEXT_DAY,
    PUMP_PRICES,
    SAME_DAY,
    Publication,
)

_WEEKLY_REPORT_ROUTES = ("petroleum/stoc/wstk", "petroleum/sum/sndw")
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


SERVICES = {"fred": fred, "eia": eia, "ecb": ecb, "yahoo": yahoo}


def spares_for(entry: Entry) -> dict[str, Callable[[], bytes]]:
    """Give the ways to fetch a named source whose first id has failed: the EIA, given a key."""
    ids = [each for each in entry.ids[1:] if each.startswith("eia:") and api_key()]
    return {each: partial(SERVICES["eia"], each.removeprefix("eia:")) for each in ids}


def usual_publication(address: str, frequency: str) -> Publication | None:
    """Give the rule for a source outside the catalogue, or None if its lag cannot be assumed."""
    service, _, series = address.partition(":")
    if service == "fred":
        rules = (rule for ids, rule in _FRED_FAMILIES.items() if re.fullmatch(ids, series.upper()))
        return next(rules, None)
    route = route_and_facets(series)[0] if service == "eia" else ""
    if frequency == "weekly" and route in _WEEKLY_REPORT_ROUTES:
        return EIA_WEEKLY
    if frequency not in ("daily", "hourly", "intraday"):
        return None
    if service == "eia":
        return EIA_PRICES if "/pri/" in route else None
    return SAME_DAY
