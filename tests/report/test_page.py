import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from crudecast.report.charts import figure
from crudecast.report.document import Chart, Document, Fan, Table, Trace
from crudecast.report.page import fragment, page
from crudecast.report.thinning import thin
from tests.browser import DESKTOP, PHONE, check_page, drawn_charts, hover, opened
from tests.report.documents import AWKWARD, awkward, fan, prices, study


def saved(document, folder):
    path = folder / "page.html"
    path.write_text(page(document), encoding="utf-8")
    return path


@pytest.mark.parametrize("n", [0, 500, 501, 9_973])
def test_thinning_keeps_the_ends_the_extremes_and_the_gaps(n):
    values = np.random.default_rng(n).normal(size=n)
    values[100:101], values[200:201], values[300:301] = 9, -9, np.nan
    kept = thin(values, 500)
    assert len(kept) <= 503
    assert (np.diff(kept) > 0).all()
    assert set(kept) >= ({0, 100, 200, 300, n - 1} if n else set())


def record(kind):
    """Thirty years of prices, bands and marks, each of which tells the day that it belongs to."""
    dates = pd.bdate_range("1995-01-02", periods=8000)
    random = np.random.default_rng(0)
    price = pd.Series(100 + random.normal(size=8000).cumsum() / 9, dates).round(2)
    low = (price - 2 + random.normal(size=8000)).round(2)
    marks = price[price < low]
    if kind is Fan:
        bands = pd.DataFrame({"centre": low + 2, "lo-95": low, "hi-95": low + 4})
        return Fan("Record", "", price, bands, {"outside": marks}), price, marks
    traces = [Trace("Price", price), Trace("outside", marks, "dots"), Trace("low", low)]
    return Chart("Record", "", "", traces), price, marks


@pytest.mark.parametrize("kind", [Fan, Chart])
def test_every_trace_that_hovers_has_the_same_dates_and_no_mark_is_lost(kind):
    block, price, marks = record(kind)
    drawn = figure(block)
    assert drawn.layout.meta["thinned"]
    (dates,) = {trace.x for trace in drawn.data if trace.hoverinfo != "skip"}
    traces = {trace.name: trace for trace in drawn.data}
    assert traces["Price"].y.tolist() == price[list(dates)].tolist()
    assert {price.min(), price.max()} <= set(traces["Price"].y)
    assert traces["outside"].y.tolist() == marks.tolist()
    told = [day for day, text in zip(dates, drawn.data[-1].text, strict=True) if text]
    assert told == marks.index.strftime("%Y-%m-%d").tolist()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Fan, Chart])
def test_the_hover_shows_only_its_own_dates_figures(browser, tmp_path, kind):
    block, price, marks = record(kind)
    with opened(browser, saved(Document("Title", "Answer.", [block]), tmp_path)) as tab:
        tips = next(drawn_charts(tab)).evaluate(
            """chart => Array.from({length: 120}, (_, step) => {
                Plotly.Fx.unhover(chart);
                Plotly.Fx.hover(chart, {xpx: 100 + 3 * step, ypx: 100});
                return chart.querySelector('.hoverlayer').textContent;
            })"""
        )
    assert 0 < sum("outside" in tip for tip in tips) < len(tips)
    for tip in tips:
        day = tip[:10]
        assert float(re.search(r"Price : ([\d.]+)", tip)[1]) == price[day]
        assert ("outside" in tip) == (day in marks.index)


def test_a_fan_opens_from_the_last_price_and_carries_its_label():
    block = fan()
    drawn = figure(block, "Hindsight")
    traces = {trace.name: trace for trace in drawn.data}
    assert traces["95% band"].y.tolist() == [block.past.iloc[-1], *block.forecast["hi-95"]]
    assert traces["80% band"].customdata[1:].tolist() == block.forecast["lo-80"].tolist()
    assert traces["Price"].x[-1] == traces["Forecast"].x[0] == "2024-06-13"
    assert drawn.layout.title.subtitle.text == "Hindsight"
    assert drawn.layout.yaxis.title.text == "USD a barrel"


def test_fifteen_lines_all_look_different():
    drawn = figure(Chart("", "", "", [Trace(str(n), prices(9)) for n in range(15)]))
    assert len({(trace.line.color, trace.line.dash) for trace in drawn.data}) == 15


def test_charts_with_little_to_draw():
    nothing = Trace("none", prices(9).iloc[:0], "dots")
    assert not figure(Chart("", "", "", [], panels=True)).data
    assert figure(Chart("", "", "", [nothing, Trace("gaps", prices(9) * np.nan)])).data[0].x == ()
    whole = fan()
    bare = replace(whole, past=whole.past.iloc[:0], forecast=whole.forecast[["centre"]])
    assert [len(trace.y) for trace in figure(bare).data] == [0, 10]


def test_the_page_runs_from_answer_to_provenance_with_the_label_throughout():
    document = study(50, "Hindsight")
    html = re.sub("</?span.*?>", "", page(document))
    marks = [document.answer, "Prices by date", "Size of the move", "Dropped", "crudecast brief"]
    places = [html.index(mark) for mark in marks]
    assert places == sorted(places)
    captions = re.findall("<figcaption>(.*?)</figcaption>", html, re.DOTALL)
    assert len(captions) >= 9
    assert all("Hindsight" in caption for caption in captions)


def test_a_huge_document_stays_under_8_mb_and_says_what_it_cut():
    lines = Chart("Lines", "", "", [Trace(str(n), prices(10_000, n)) for n in range(15)])
    table = Table("Rows", pd.DataFrame(np.ones((100_000, 12))))
    html = page(Document("Title", "Answer.", [lines] * 12 + [table]))
    assert len(html.encode()) < 8e6
    assert "of 100,000 rows" in html
    assert html.count("thinned for drawing") == 12


def test_a_fragment_is_light_and_escaped():
    html = fragment(awkward())
    assert len(html) < 10_000
    assert "<script" not in html
    assert "<a " not in html
    assert all(words in unescape(html) for words in AWKWARD)


@pytest.mark.slow
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_forty_year_page_works(browser, tmp_path, width):
    assert check_page(browser, saved(study(), tmp_path), width) == 7


@pytest.mark.slow
def test_charts_are_drawn_lazily_but_all_print(browser, tmp_path):
    with opened(browser, saved(study(500), tmp_path)) as tab:
        next(drawn_charts(tab))
        drawn = tab.locator(".chart:has(.trace path)")
        assert drawn.count() < 7
        tab.pdf()
        assert drawn.count() == 7


@pytest.mark.slow
def test_text_stays_text_in_the_browser(browser, tmp_path):
    with opened(browser, saved(awkward(), tmp_path)) as tab:
        tips = ""
        for chart in drawn_charts(tab):
            assert all(words in chart.text_content() for words in AWKWARD)
            tips += hover(tab, chart)
        assert all(words in tips for words in AWKWARD)
        assert tab.locator("td.left").all_text_contents() == AWKWARD
        assert tab.locator("a").count() == 0
        assert tab.evaluate("window.ran") is None


@pytest.mark.slow
def test_the_check_fails_on_a_page_with_an_error(browser, tmp_path):
    path = tmp_path / "broken.html"
    path.write_text("<script>missing()</script>")
    with pytest.raises(AssertionError, match="missing is not defined"):
        check_page(browser, path)


@pytest.mark.slow
def test_two_columns_of_prose_wrap_to_fit_a_phone(browser, tmp_path):
    row = "RMSE-ratio", "Diebold-Mariano on pinball loss", "Its bands score differently " * 2
    key = Table("Key", pd.DataFrame([row], columns=["Column", "Test", "A small p-value means"]))
    with opened(browser, saved(Document("", "", [key]), tmp_path), PHONE) as tab:
        assert tab.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0
