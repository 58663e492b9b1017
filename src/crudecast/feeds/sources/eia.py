"""A client for the EIA's API, version 2."""

import json
import os
import re
from contextlib import suppress
from urllib.parse import unquote

from crudecast.feeds.reading.grids import check_size
from crudecast.feeds.sources.downloads import DownloadError, get
from crudecast.redaction import redacted

_PAGE_ROWS = 5000
_SECONDS_OF_SILENCE = 45.0
# The price routes are weekly unless told otherwise.
_FREQUENCIES = {
    "petroleum/pri/spt": "daily",
    "petroleum/pri/fut": "daily",
    "natural-gas/pri/fut": "daily",
    "petroleum/stoc/wstk": "weekly",
    "steo": "monthly",
}
_ID_FACETS = {"steo": "seriesId", "total-energy": "msn"}
_LONGEST_REASON = 300
_PIECE_OF_KEY = 8


def api_key() -> str:
    """Give the user's key, or an empty text."""
    return os.environ.get("EIA_API_KEY", "").strip()


def route_and_facets(series: str) -> tuple[str, dict[str, str]]:
    """Read ``ID``, ``ROUTE/ID`` or ``ROUTE/FACET=VALUE/...``."""
    parts = [part for part in series.split("/") if part] or [""]
    facets = dict(part.split("=", 1) for part in parts if "=" in part)
    route = [part for part in parts if "=" not in part]
    if "=" in parts[-1]:
        return "/".join(route).lower(), facets
    name = route.pop().upper()
    usual = "pri/fut" if name.startswith("RCLC") else "stoc/wstk" if name[:1] == "W" else "pri/spt"
    path = "/".join(route).lower() or f"petroleum/{usual}"
    return path, {**facets, _ID_FACETS.get(path, "series"): name}


def eia(series: str) -> bytes:
    """Fetch every page of a series, keeping only the dates and values."""
    if not (key := api_key()):
        raise DownloadError("EIA_API_KEY is not set (the key is free at www.eia.gov/opendata)")
    base = os.environ.get("CRUDECAST_EIA_URL") or "https://api.eia.gov"
    route, facets = route_and_facets(series)
    if not route:
        raise DownloadError("the id has facets but no route (write eia:ROUTE/FACET=VALUE)")
    query: dict[str, str | int] = {
        "api_key": key,
        "data[0]": facets.pop("data", "value"),
        **{f"facets[{facet}][]": value for facet, value in facets.items()},
        "sort[0][column]": "period",
        "sort[0][direction]": "asc",
        "length": _PAGE_ROWS,
    }
    if route in _FREQUENCIES:
        query["frequency"] = _FREQUENCIES[route]
    rows: list[tuple[str, str]] = []
    while True:
        page, total = _page(f"{base.rstrip('/')}/v2/{route}/data/", query, len(rows))
        check_size(f"eia:{series}", rows=total)
        if not total:
            asked = " and ".join(f"{facet} {value}" for facet, value in facets.items())
            raise DownloadError(f"the route {route} has no {asked or 'rows'} (try eia:ROUTE/ID)")
        if len(dict(page)) < len(page):
            raise DownloadError("a date has several values (add /FACET=VALUE to choose one series)")
        if not page or page[0] in rows:
            raise DownloadError(f"the pages stopped after {len(rows):,} of {total:,} rows")
        rows += page
        if len(rows) >= total:
            return "\n".join(["date,close", *map(",".join, rows)]).replace(key, "").encode()


def _page(
    address: str, query: dict[str, str | int], offset: int
) -> tuple[list[tuple[str, str]], int]:
    body = get(address, {**query, "offset": offset}, _SECONDS_OF_SILENCE, _explain)
    try:
        reply = json.loads(body)["response"]
        rows = [(str(row["period"]), str(row[query["data[0]"]])) for row in reply["data"]]
        return rows, int(reply["total"])
    except (ValueError, LookupError, TypeError):
        raise DownloadError(f"the reply holds no prices{_explain(200, body)}") from None


def _explain(status: int, body: bytes) -> str:
    """Give the EIA's own reason for a refusal, and what to do about it."""
    reason = ""
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(body)["error"]
        reason = _without_key(str(error["message"] if isinstance(error, dict) else error))
    if len(reason) > _LONGEST_REASON:
        reason = f"{reason[:_LONGEST_REASON]}..."
    said = f', saying "{reason}"' if reason else ""
    if status == 403:
        return f"{said} (check EIA_API_KEY)"
    return f"{said} (write eia:ROUTE/FACET=VALUE)" if "facet" in reason else said


def _without_key(text: str) -> str:
    """Blank each word that holds a piece of the key, since an echo may be cut or encoded."""
    key = api_key().casefold()
    size = min(len(key), _PIECE_OF_KEY)
    pieces = {key[at : at + size] for at in range(len(key) - size + 1)}

    def blanked(word: re.Match[str]) -> str:
        written = word[0].casefold() + unquote(word[0]).casefold()
        return "[key]" if any(piece in written for piece in pieces) else word[0]

    return re.sub(r"\S+", blanked, redacted(text))
