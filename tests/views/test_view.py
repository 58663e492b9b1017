"""Every view can fill a page. A browser checks them further in the slow tests."""

import html
import re

import pandas as pd
import pytest

import crudecast
from crudecast.report.document import Chart, Fan
from tests.futures import QUICK
from tests.markets import QUIET, bars

BARS = bars()
PAST = {"start": "2020-10-01"}
CURVE = {"curve": pd.DataFrame({"m1": BARS["close"] + 1, "m12": BARS["close"] - 4})}
BILL = {"volumes": pd.DataFrame({"month": ["2021-02"], "volume": [5]}), "hedge": "0.5@50"}
QUESTIONS = [
    ("backtest", QUIET | PAST | {"model": "grnn"}, 4),
    ("direction", QUIET, 3),
    ("direction", QUIET | PAST, 3),
    ("events", QUIET, 1),
    ("events", QUIET | PAST, 1),
    ("risk", QUICK | {"position": 9, "below": 40}, 2),
    ("risk", QUICK | PAST | {"position": 9}, 1),
    ("outlook", QUICK | CURVE | BILL, 3),
    ("outlook", QUICK | CURVE | PAST, 3),
]


@pytest.mark.parametrize(("command", "options", "charts"), QUESTIONS, ids=[q[0] for q in QUESTIONS])
def test_a_page_holds_the_answer_and_its_charts(command, options, charts, tmp_path):
    result = getattr(crudecast, command)(BARS, **options)
    result.report(tmp_path / "page.html")
    assert result.answer() in html.unescape(
        re.sub("</?span.*?>", "", (tmp_path / "page.html").read_text())
    )
    whole = result.document(detailed=True)
    assert (
        sum(isinstance(block, Chart | Fan) for block in [*whole.blocks, *whole.workings]) == charts
    )
