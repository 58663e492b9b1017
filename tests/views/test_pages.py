"""Each kind of page in a real browser."""

import openpyxl
import pandas as pd
import pytest

import crudecast
from tests.browser import DESKTOP, PHONE, browser, check_page, opened, unfold
from tests.markets import QUIET, TINY, bars, lead_and_follower, tiny, walk_prices

__all__ = ["browser"]
HOSTILE = "<script>alert(1)</script>"
LEAD, FOLLOWER = lead_and_follower()
NAMED = FOLLOWER.rename("y").rename_axis("ds").reset_index().assign(unique_id=HOSTILE)


def test_a_series_named_like_a_formula_stays_text_in_a_workbook(tmp_path):
    crudecast.forecast(NAMED.assign(unique_id="=1+1"), model="no-change", **QUIET).save(
        tmp_path / "f.xlsx"
    )
    cell = openpyxl.load_workbook(tmp_path / "f.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def backtest():
    return crudecast.backtest(NAMED, model="grnn", start="2020-06-01", horizon=3, **QUIET)


def reproduction(folder, paper, name, prices, **settings):
    prices.rename_axis("date").to_csv(folder / f"{name}.csv")
    return crudecast.reproduce(paper, data=folder, settings=settings, **QUIET)


SMALL = {name: value for name, value in TINY.items() if name not in ("record", "errors_kept")}
PAGES = {
    "forecast": lambda _: crudecast.forecast(NAMED, model="mxcrv", settings=tiny("mxcrv"), **QUIET),
    "dmkl": lambda _: crudecast.forecast(NAMED, model="dmkl", drivers={HOSTILE: LEAD}, **QUIET),
    "backtest": lambda _: backtest(),
    "score": lambda _: crudecast.score(backtest()),
    "decompose": lambda _: crudecast.decompose(NAMED, progress=False),
    "data": lambda _: crudecast.data(NAMED),
    "audit": lambda _: crudecast.audit(
        NAMED, model="vmd-kelm", hindsight=True, settings=tiny("vmd-kelm"), **QUIET
    ),
    "brief": lambda _: crudecast.brief(
        NAMED, events=pd.DataFrame({"date": ["2021-01-19"], "kind": [HOSTILE]}), **QUIET
    ),
    "paper 1": lambda at: reproduction(
        at, "mxcrv", "wti_futures", walk_prices(900, end="2021-10-20"), **SMALL
    ),
    "paper 2": lambda at: reproduction(
        at, "dmkl", "wti_spot", walk_prices(450, end="2010-12-31"), refit="year"
    ),
    "paper 3": lambda at: reproduction(
        at, "logistic", "brent_futures", bars(700, end="2024-06-28")
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", PAGES)
def test_a_page_draws_hovers_fits_and_keeps_text_as_text(browser, tmp_path, kind):
    result, path = PAGES[kind](tmp_path), tmp_path / "page.html"
    result.report(path)
    assert check_page(browser, path, DESKTOP) == check_page(browser, path, PHONE) > 0
    assert HOSTILE not in path.read_text()
    with opened(browser, path) as tab:
        unfold(tab)
        shown = tab.locator("body").inner_text()
    assert result.answer() in shown
    assert result.provenance["Command"] in shown
    assert shown.count(result.label[:17]) > 2 if result.label else "Hindsight" not in shown


@pytest.mark.slow
def test_a_forty_year_backtests_page_stays_small(browser, tmp_path):
    prices = walk_prices(10_100)
    result = crudecast.backtest(prices, model="grnn", start=prices.index[100], progress=False)
    result.report(tmp_path / "page.html")
    assert check_page(browser, tmp_path / "page.html") == 4
