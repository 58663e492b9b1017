"""The brief and the desk's page, as a manager reads them."""

import pickle
import re
from base64 import b64encode
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.api.desk_page import CHANGES, RECORD, DeskPage, Stale
from crudecast.report.charts import figure
from crudecast.report.document import Chart, Fan, Panel, Table, Text, Trace
from tests.browser import browser, drawn_charts, opened
from tests.futures import by_rank, moving_contracts
from tests.markets import QUIET, lead_and_follower, walk_prices

__all__ = ["browser"]
PRICES = walk_prices(140, end="2021-02-01")
CURVE = pd.DataFrame({f"m{n}": PRICES + n for n in range(1, 7)})
VOLUMES = pd.DataFrame({"month": ["2021-03", "2021-04"], "volume": 1000})
JARGON = r"lo-\d|pnl|cutoff|\bsteps?\b|\bauto\b|no-change|--\w|\.csv"


@pytest.fixture(scope="module")
def brief():
    asked = {"name": "<b>Crude</b>", "unit": "USD/barrel", "curve": CURVE, "position": 1000}
    bill = {"volumes": VOLUMES, "hedge": "0.5@curve", "budget": 70}
    return crudecast.brief(PRICES, **bill, **asked, **QUIET)


def desk(brief):
    days = np.datetime64("2021-02-01"), np.datetime64("2021-02-03")
    return DeskPage(
        frame=brief.frame,
        title="Desk",
        briefs=dict.fromkeys("abcde", brief),
        books={},
        failed={"gasoil": "gasoil.csv is empty."},
        stale={"b": Stale(*days)},
        changes=pd.DataFrame([("a", "price", 1.0, 2.0, PRICES.index[-2])], columns=CHANGES),
        record=pd.DataFrame([("a", "forecast", True, 9, 5, 0.8, 1, 0.9, np.nan)], columns=RECORD),
        today=days[1],
    )


def with_one_bill(brief):
    bare = replace(brief, parts={"Forecast": brief.forecast})
    return replace(desk(brief), briefs={"a": brief, **dict.fromkeys("bcde", bare)})


def test_the_bills_page_leads_with_the_budget_and_says_what_is_hedged():
    prices = walk_prices(400, end="2021-03-31")
    volumes = pd.DataFrame({"month": ["2021-04", "2022-06"], "volume": 1000})
    hedges = volumes[:1].assign(type="swap", volume=1050, strike=70)
    result = crudecast.outlook(
        prices, volumes=volumes, hedges=hedges, budget=75, model="no-change", paths=2000, **QUIET
    )
    result.periods.loc[0, "hi-80"] += 1e-13  # As rounding leaves the quarter that is over.
    page = result.document(detailed=True)
    assert f"budget of 150,000 is {result.bill.table['over-budget'][1]:.1%}." in page.answer
    bill, months, ahead = (each for each in page.blocks if isinstance(each, Table))
    assert ["Budget", "150,000", "150,000"] in bill.frame.to_numpy().tolist()
    assert "after hedging" in months.title
    assert months.frame["Volume hedged"].tolist() == [1.05, 0]
    assert "fuel swaps at 70.00 for Apr 2021" in unfolded(page)
    assert "Apr 2021 is 105% hedged" in unfolded(page)
    assert ahead.frame["Period"][:4].tolist() == ["Apr 2021", "May 2021", "Jun 2021", "Q2 2021"]


@pytest.mark.parametrize("checks", [19, 20])
def test_the_desk_gives_an_error_only_once_its_record_is_long_enough(brief, checks):
    rows = [
        ("a", "forecast", True, 30, checks, 0.8, 1, 0.95, np.nan),
        ("a", "var", False, 30, 25, np.nan, np.nan, np.nan, 2),
    ]
    page = replace(desk(brief), record=pd.DataFrame(rows, columns=RECORD)).document(detailed=True)
    live, trial = [each for each in page.blocks if isinstance(each, Table)][-2:]
    assert ("5% smaller" in live.frame.to_string()) == (checks == 20)
    assert trial.title.startswith("Trial forecasts")
    assert trial.frame["Outcome"].tolist() == ["Exceeded 2 times"]


@pytest.mark.slow
def test_a_phones_first_screen_holds_the_money_above_five_markets(browser, tmp_path, brief):
    with_one_bill(brief).report(path := tmp_path / "desk.html")
    with opened(browser, path, 390, 844, java_script_enabled=False) as tab:
        bill, risk = tab.locator("p:has(~ .glance)").all_inner_texts()
        box = tab.locator(".glance").bounding_box()
    assert box["y"] + box["height"] <= 844
    assert f"{brief.outlook.bill.table['centre'].iloc[-1]:,.0f} USD" in bill
    assert "budget of 140,000 USD" in bill
    assert f"{brief.position.frame['var-99'].iloc[0]:,.0f} USD" in risk


def test_the_briefs_bill_and_position_are_the_commands_own(brief):
    asked = {"unit": "USD/barrel", "curve": CURVE, **QUIET}
    bill = crudecast.outlook(PRICES, volumes=VOLUMES, hedge="0.5@curve", budget=70, **asked).bill
    assert brief.outlook.bill.table.equals(bill.table)
    risk = crudecast.risk(PRICES, position=1000, **asked)
    assert brief.position.frame["var-99"].equals(risk.frame["var-99"])


def test_earlier_curves_are_by_month_of_delivery(brief):
    assert brief.curves["now"]["2021-03-01"] == CURVE["m1"].iloc[-1]
    assert brief.curves["week"]["2021-03-01"] == CURVE["m2"]["2021-01-25"]
    assert brief.curves["month"]["2021-03-01"] == CURVE["m2"]["2021-01-01"]


def test_a_line_behind_another_is_drawn_wider():
    traces = [Trace("behind", PRICES), Trace("apart", PRICES + 9), Trace("over", PRICES)]
    behind, apart, over = (each.line.width for each in figure(Chart("", "", "", traces)).data)
    assert behind > over + 3
    assert apart == over
    sparse = [Trace("behind", pd.Series([0.0, 1, 2])), Trace("over", pd.Series([0.0, 2], [0, 2]))]
    behind, over = (each.line.width for each in figure(Chart("", "", "", sparse)).data[:2])
    assert behind > over + 3


@pytest.mark.slow
@pytest.mark.parametrize("size", [(390, 844), (1366, 768)])
def test_the_first_screen_holds_five_markets_without_scripts(browser, tmp_path, brief, size):
    desk(brief).report(path := tmp_path / "desk.html")
    change, end = PRICES.diff().iloc[-1], brief.forecast.frame.iloc[-1]
    with opened(browser, path, *size, java_script_enabled=False) as tab:
        last = tab.locator(".market").nth(4)
        box, row = last.bounding_box(), last.inner_text()
        assert "gasoil" in tab.locator(".alert").first.inner_text()
        assert "out of date" in tab.locator(".alert").last.inner_text()
        assert not re.findall(JARGON, tab.locator("body").inner_text())
    assert box["y"] + box["height"] <= size[1]
    for words in (
        *("<b>Crude</b>", f"{PRICES.iloc[-1]:.2f}", "USD/barrel", "of normal", "Wed 3 Feb"),
        *(f"{change:+.2f}", f"{change / PRICES.iloc[-2]:+.1%}"),
        f"{end['auto-lo-80']:.2f} to {end['auto-hi-80']:.2f}",
    ):
        assert words in row


@pytest.mark.slow
def test_the_fan_hovers_its_own_figures_and_prints_on_two_pages(browser, tmp_path, brief):
    brief.report(path := tmp_path / "brief.html")
    end = brief.forecast.frame.iloc[-1]
    with opened(browser, path, 1366) as tab:
        assert len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 2
        tip = next(drawn_charts(tab)).evaluate(
            """(chart, xval) => {
                Plotly.Fx.hover(chart, {xval});
                return chart.querySelector('.hoverlayer').textContent;
            }""",
            end["ds"].timestamp() * 1000,
        )
    assert tip.startswith(f"{end['ds'].day} Feb 2021")
    for level in (80, 95):
        low, high = end[f"auto-lo-{level}"], end[f"auto-hi-{level}"]
        assert f"{level}% range : {low:.2f} to {high:.2f}" in tip


@pytest.mark.slow
def test_forced_dark_mode_changes_nothing_and_no_date_breaks(browser, tmp_path, brief):
    brief.report(path := tmp_path / "brief.html")
    with opened(browser, path, 390, color_scheme="dark") as tab:
        tab.locator(".trace path").first.wait_for(state="attached")
        light, session = tab.screenshot(), tab.context.new_cdp_session(tab)
        session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
        assert tab.screenshot() == light
        lines = tab.locator("header .date").evaluate_all(
            "d => d.map(e => e.getClientRects().length)"
        )
        assert set(lines) == {1}
        tab.evaluate("document.documentElement.style.colorScheme = 'light'")
        assert tab.screenshot() != light


@pytest.mark.slow
def test_a_page_that_is_darkened_all_the_same_is_turned_back(browser, tmp_path, brief):
    brief.report(path := tmp_path / "brief.html")
    with opened(browser, path, 390, color_scheme="light") as tab:
        tab.context.new_cdp_session(tab).send(
            "Emulation.setAutoDarkModeOverride", {"enabled": True}
        )
        tab.locator(".trace path").first.wait_for(state="attached")
        shot = b64encode(tab.screenshot()).decode()
        paper, ink = tab.evaluate(
            """async shot => {
                const image = Object.assign(new Image(), {src: 'data:image/png;base64,' + shot});
                await image.decode();
                const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
                pen.drawImage(image, 0, 0);
                const reds = pen.getImageData(0, 0, image.width, image.height).data
                    .filter((_, at) => at % 4 == 0).sort();
                return [reds[reds.length >> 1], reds[reds.length >> 7]];
            }""",
            shot,
        )
    assert paper > 245
    assert ink < 100


CONTRACTS = by_rank(*moving_contracts("wti", 140))
FUTURE = {"market": "wti", "curve": CONTRACTS[["m1", "m2", "m3"]], "name": "Crude", **QUIET}
BOOK = pd.DataFrame({"market": "wti", "contract": ["m1", "m3"], "lots": [5, -2]})
PAGES = {
    "risk": lambda: crudecast.risk(CONTRACTS["m1"], position=9, above=80, horizon=20, **FUTURE),
    "book": lambda: crudecast.risk(book=BOOK, curve={"wti": CONTRACTS}, scenario="wti=90", **QUIET),
    "outlook": lambda: crudecast.outlook(
        CONTRACTS["m1"], months=4, hedge="0.5@curve", scenario="wti=90@2021-04", level=90, **FUTURE
    ),
    "paths": lambda: crudecast.paths(CONTRACTS["m1"], horizon=20, **FUTURE),
    "joint paths": lambda: crudecast.paths({"a": PRICES, "b": PRICES + 1}, horizon=3, **QUIET),
    "direction": lambda: crudecast.direction(lead_and_follower()[1], **QUIET),
    "events": lambda: crudecast.events(PRICES, **QUIET),
}


def unfolded(document):
    said = [document.title, document.answer, *document.alerts]
    for block in document.blocks:
        said += [getattr(block, name, "") for name in ("title", "words", "x_label", "y_label")]
        said += [trace.name for trace in getattr(block, "traces", ())]
        said += [block.frame.to_string()] if isinstance(block, Table) else []
    return "\n".join(said)


@pytest.mark.parametrize("kind", PAGES)
def test_a_page_is_in_plain_words_and_its_charts_name_their_source(kind):
    whole = PAGES[kind]().document(detailed=True)
    assert not re.findall(rf"{JARGON}|logistic|base-rate|\w=\d|\d{{4}}-\d\d", unfolded(whole))
    charts = [block for block in whole.blocks if isinstance(block, Fan | Chart)]
    assert charts
    assert all(chart.source for chart in charts)
    assert whole.market_note


def test_a_curves_note_is_said_once_beside_the_curve(brief):
    whole = brief.document(detailed=True)
    [note] = [note for note in brief.notes if note.startswith("Without --market")]
    assert note not in whole.notes
    [at] = [n for n, block in enumerate(whole.blocks) if block == Text(note.plain, aside=True)]
    start = max(n for n in range(at) if isinstance(whole.blocks[n], Panel))
    assert whole.blocks[start + 1].title.startswith("Futures for")
    assert pickle.loads(pickle.dumps(note)).about is note.about


def test_an_estimated_price_is_said_once_beside_the_fan():
    asked = {"drivers": {"f": PRICES + 1}, "bridge": "f", "months": 1, "horizon": 2, **QUIET}
    whole = crudecast.brief(PRICES[:-2], **asked).document(detailed=True)
    assert unfolded(whole).count("not yet published") == 1
    assert not any("estimated" in note for note in whole.notes)


def test_a_driver_that_one_part_uses_is_not_called_unused():
    lead, follower = lead_and_follower()
    result = crudecast.brief(follower, drivers={"gold": lead}, months=1, horizon=1, **QUIET)
    assert any("gold is not used" in note for part in result.parts.values() for note in part.notes)
    assert not any("gold is not used" in note for note in result.notes)


@pytest.mark.parametrize("late", [False, True])
def test_volatility_is_judged_by_an_index_only_if_its_value_has_come(late):
    prices, implied = (walk_prices(600, seed, end="2021-02-01") for seed in (0, 1))
    drivers = {"ovx": implied[:-9] if late else implied}
    result = crudecast.forecast(prices, drivers=drivers, horizon=1, **QUIET)
    words = " ".join(str(result).split())
    assert ("so it is not used" in words) == late
    assert ("judging by closes, ovx" in words) != late


def test_an_old_price_is_said_once_at_the_top(brief):
    whole = brief.document(detailed=True)
    assert ["days old" in alert for alert in whole.alerts] == [True]
    assert not any("days old" in note for note in whole.notes)
