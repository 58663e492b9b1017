"""The EIA's routes, refusals and replies, against a stand-in server on loopback."""

import json
import logging
import traceback
from urllib.parse import quote

import httpx
import numpy as np
import pytest

from crudecast.feeds.sources.downloads import DownloadError
from tests.feeds.sources.conftest import KEY
from tests.markets import series_of

INVALID = "Invalid facet 'series' provided. The only valid facets are 'originId', and 'gradeId'."


def reply_with(query, periods=("2024-01", "2024-02", "2024-03")):
    rows = [
        {"period": period, query["data[0]"]: f"7{n}.5", "area-name": "NA", "units": "$/BBL"}
        for n, period in enumerate(periods)
    ]
    response = {"total": str(len(rows)), "data": rows}
    return 200, json.dumps({"response": response, "request": {"params": query}})


@pytest.mark.parametrize(
    ("series", "route", "asked"),
    [
        ("steo/wtipuus", "steo", {"facets[seriesId][]": "WTIPUUS", "frequency": "monthly"}),
        ("total-energy/PAPRPUS", "total-energy", {"facets[msn][]": "PAPRPUS"}),
        ("petroleum/pri/rac2/R0000____3", "petroleum/pri/rac2", {"facets[series][]": "R0000____3"}),
        (
            "crude-oil-imports/originId=CTY_CA/gradeId=HSO/data=quantity",
            "crude-oil-imports",
            {"facets[originId][]": "CTY_CA", "facets[gradeId][]": "HSO"},
        ),
    ],
)
def test_any_route_can_be_asked_by_its_own_facets(server, series, route, asked):
    server.reply = reply_with
    assert series_of(f"eia:{series}")[0].close.tolist() == [70.5, 71.5, 72.5]
    [(path, query)] = server.requests
    assert path == f"/v2/{route}/data/"
    assert {k: v for k, v in query.items() if k.startswith(("facets", "frequency"))} == asked


def test_facets_that_leave_several_series_are_refused(server):
    server.reply = lambda query: reply_with(query, ["2024-01", "2024-01"])
    with pytest.raises(DownloadError, match=r"several values \(add /FACET=VALUE"):
        series_of("eia:crude-oil-imports/originId=CTY_CA")


def test_the_reason_for_a_refusal_is_passed_on(server):
    server.reply = lambda query: (400, json.dumps({"error": INVALID, "code": 400}))
    with pytest.raises(DownloadError) as caught:
        series_of("eia:crude-oil-imports/X")
    assert f'400 Bad Request, saying "{INVALID}" (write eia:ROUTE/FACET=VALUE)' in str(caught.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "echo",
    [KEY, f"'api_key={quote(KEY, safe='')}'", KEY.upper(), KEY[:12], "x " * 140 + KEY],
    ids=["whole", "encoded", "capitals", "cut", "at the cut"],
)
@pytest.mark.parametrize("status", [200, 400, 403])
def test_a_reason_never_carries_the_key(server, caplog, cache_folder, echo, status):
    caplog.set_level(logging.DEBUG)
    reason = f"Bad\x1b[2J {echo}"
    error = {"code": "API_KEY_INVALID", "message": reason} if status == 403 else reason
    server.reply = lambda query: (status, json.dumps({"error": error, "request": query}))
    with pytest.raises(DownloadError, match=r'saying "Bad .*\[key\]') as caught:
        series_of("eia:RWTC")
    told = " ".join([*traceback.format_exception(caught.value), caplog.text]).lower()
    assert not [piece for piece in ("made+up", "made%2bup", "1234567890", "\x1b") if piece in told]
    assert not list(cache_folder.rglob("*"))


def test_the_eia_is_given_longer_than_its_slowest_replies(server, monkeypatch):
    waits, stream = [], httpx.stream

    def spy(*words, **options):
        waits.append(options["timeout"])
        return stream(*words, **options)

    monkeypatch.setattr(httpx, "stream", spy)
    server.reply = reply_with
    series_of("eia:steo/WTIPUUS")
    assert waits[0] > 30


@pytest.mark.parametrize("saved", [False, True], ids=["look-alike", "saved"])
def test_a_reply_is_kept_without_the_key_that_it_echoes(server, request, cache_folder, saved):
    if saved:
        path = request.getfixturevalue("shared") / "replies" / "eia_RWTC_openbb.json"
        server.reply = lambda query: (200, path.read_text().replace("MOCK_API_KEY", KEY))
    else:
        server.reply = lambda query: reply_with(query, ["1986-01-03"])
    (quotes,) = series_of("eia:RWTC")
    price = 25.78 if saved else 70.5
    assert (quotes.dates[0], quotes.close.tolist()) == (np.datetime64("1986-01-03"), [price])
    (copy,) = (cache_folder / "downloads").iterdir()
    assert copy.read_text() == f"date,close\n1986-01-03,{price}"
