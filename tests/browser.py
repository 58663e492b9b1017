"""Real Chromium for tests of pages. A conftest.py imports the ``browser`` fixture."""

import os
import shutil
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = 1200, 390
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs chromium on PATH; on Debian, apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@contextmanager
def opened(browser, path, width=DESKTOP, height=900, **options):
    """Yield a tab showing a file; fail if the page logs an error or asks for anything else."""
    address, problems = path.resolve().as_uri(), []
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, offline=True, **options) as context:
        tab = context.new_page()
        tab.on("console", lambda line: line.type == "error" and problems.append(line.text))
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on("request", lambda request: request.url != address and problems.append(request.url))
        tab.goto(address)
        yield tab
    assert not problems, problems


def unfold(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def drawn_charts(tab):
    """Scroll to each chart in turn, and yield it once it has marks on it."""
    unfold(tab)
    for chart in tab.locator(".chart").all():
        chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
        chart.locator(".trace path").first.wait_for(state="attached")
        yield chart


def hover(tab, chart):
    """Move the mouse to one of a chart's points, and give the text that appears."""
    x, y = chart.evaluate(
        """chart => {
            const finite = point => Number.isFinite(point.y);
            const named = chart.calcdata.find(
                points => points[0].trace.hoverinfo !== 'skip' && points.some(finite));
            const known = named.filter(finite);
            const point = known[known.length >> 1], {trace} = named[0];
            const across = chart._fullLayout[trace.xaxis.replace('x', 'xaxis')];
            const up = chart._fullLayout[trace.yaxis.replace('y', 'yaxis')];
            const pixel = (axis, value) =>
                axis._offset + Math.max(2, Math.min(axis.c2p(value), axis._length - 2));
            const [x, y] = [pixel(across, point.x), pixel(up, point.y)];
            scrollBy(0, chart.getBoundingClientRect().y + y - innerHeight / 2);
            const box = chart.getBoundingClientRect();
            return [box.x + x, box.y + y];
        }"""
    )
    tab.mouse.move(x, y, steps=2)
    chart.locator(".hoverlayer text").first.wait_for(state="attached", timeout=10_000)
    return chart.locator(".hoverlayer").text_content()


def check_page(browser, path, width=DESKTOP):
    """Check that a page is small, silent, offline and fits, and that every chart draws and hovers.

    Returns:
        The number of charts.
    """
    assert path.stat().st_size < 8e6
    with opened(browser, path, width) as tab:
        tips = [hover(tab, chart) for chart in drawn_charts(tab)]
        assert all(tips)
        assert tab.locator("a").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    return len(tips)
