"""Hedges, books and volumes under the headings that traders give them."""

import pandas as pd
import pytest

from crudecast.api.requests import ScoreRequest
from crudecast.errors import InputError
from crudecast.feeds.books import read_book
from crudecast.feeds.options import Loading, Reading
from crudecast.feeds.quotes import read_series
from crudecast.feeds.trade_terms import market_called
from tests.feeds.test_side_variants import book, hedges, volumes


def test_only_the_future_itself_is_a_market():
    names = {"ICE Brent": "brent", "NYMEX WTI": "wti", "Brent 1st line": "brent", "CL": "wti"}
    names |= {"ICE Low Sulphur Gasoil": "gasoil", "NYMEX Heating Oil": "ulsd"}
    others = ("Dated Brent", "Brent 2nd line", "Brent/WTI", "Singapore gasoil", "Heating oil", "")
    names |= dict.fromkeys(others)
    assert {name: market_called(name) for name in names} == names


@pytest.mark.parametrize("index", ["Underlying", "Benchmark", "Reference", "Instrument", "Product"])
@pytest.mark.parametrize("month", ["Period", "Expiry", "Tenor", "Contract Month", "Delivery"])
def test_hedges_read_as_a_bank_confirms_them(write, index, month):
    path = write(
        f"Trade date,{month},{index},Type,Buy/Sell,Quantity (bbl),Strike (USD/bbl)\n"
        "2024-05-14,Jan-25,ICE Brent,Swap,Buy,900,80.5\n"
        "2024-05-15,Feb-25,NYMEX WTI,Put option,Sell,500,70\n"
    )
    assert hedges(path) == [
        ["2025-01", "brent", "swap", 900, "barrel", 80.5],
        ["2025-02", "wti", "put", -500, "barrel", 70],
    ]


def test_a_trades_reference_is_no_index(write):
    path = write("Reference,month,Instrument,volume,strike\nT1,2025-01,Swap,9,2.5\n")
    assert hedges(path) == [["2025-01", "", "swap", 9, "", 2.5]]


@pytest.mark.parametrize("contract", ["Expiry", "Prompt", "Tenor", "Delivery", "Contract Month"])
@pytest.mark.parametrize("market", ["Product", "Instrument", "Underlying", "Contract"])
def test_a_calendar_spread_keeps_its_months(write, market, contract):
    path = write(f"{market},{contract},Net Position\nNYMEX WTI,Dec-24,300\nICE Brent,Mar-25,-300\n")
    assert book(path) == [("wti", 12, 300, "lot"), ("brent", 3, -300, "lot")]


def test_a_books_units_sides_and_ranks(write):
    path = write("Product,Trade date,Position,Qty (bbl)\nBrent 1st line,2024-06-01,Sold,5000\n")
    [line] = read_book(path, Reading())[0]
    assert (line.market, line.contract.rank, line.amount) == ("brent", 1, -5000)
    assert line.measure == "barrel"
    both = write("market,contract,lots,Volume (bbl)\nwti,2024-12,-3,-3000\n")
    assert book(both) == [("wti", 12, -3, "lot")]
    own = write("market,quantity,unit\nbrent_crude,5,bbl\n")
    assert read_book(own, Loading(drivers={"brent_crude": "x.csv"}))[0][0].market == "brent_crude"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (hedges, "month,On,type,volume,strike\n2025-01,Dated Brent,swap,9,80", "like a market"),
        (hedges, "month,We,type,volume,strike\n2025-01,Sell,swap,9,80", "like a side"),
        (hedges, "month,side,type,volume,strike\n2025-01,Buy,swap,-9,80", "the side is 'Buy'"),
        (hedges, "Start,End,type,volume,strike\n2025-01-01,2025-06-30,swap,9,80", "run from"),
        (hedges, "Trade date,For,type,volume,strike\n2024-05-14,Q1 2025,swap,9,80", "dated by"),
        (book, "Product,When,Lots\nCL,Dec-24,300\nCL,Dec-25,-300", "'When' looks like a contract"),
        (book, "Product,LTD,Lots\nCL,2024-11-20,300", "like a contract"),
        (book, "Product,Expiry,Lots\nCL,2024-11-20,300", "not one contract"),
        (book, "Product,Month,Way,Lots\nCL,Dec-24,B,3\nCL,Dec-25,S,3", "line 3.*like a side"),
        (book, "Product,Month,Kind,Lots\nCL,Dec-24,Call,3", "like a type"),
        (book, "What,Month,Lots\nICE Brent,Dec-24,3", "like a market"),
        (book, "Product,Month,Net Position\nCL,Dec-24,50000", "the unit"),
        (book, "Product,Month,Qty (kbbl)\nCL,Dec-24,50", "'kbbl'"),
        (book, "Product,Month,Exposure\nCL,Dec-24,3", "'lots' or 'quantity', but .*'Exposure'"),
        (volumes, "month,volume\nCal 25,1,200\n", "more cells than headings"),
    ],
)
def test_a_term_that_is_not_read_is_refused(write, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text + "\n"))


@pytest.mark.parametrize("year", ["2025", "Cal 25", "Cal-25", "CY2025"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
def test_years_quarters_and_months_mix(tmp_path, year, form):
    frame = pd.DataFrame({"Period": [year, "2025 Q1", "2025-02", year], "volume": [120, 30, 5, 12]})
    source = frame if form == "frame" else tmp_path / f"v.{form}"
    if form != "frame":
        (frame.to_csv if form == "csv" else frame.to_excel)(source, index=False)
    assert list(volumes(source).values()) == [21, 26, 21, *[11] * 9]


@pytest.mark.parametrize(
    ("written", "unit"),
    [
        *((each, "USc/gallon") for each in ("c/gal", "cts/gal", "cpg", "(c/gallon)")),
        *((each, "GBX/litre") for each in ("p/litre", "ppl", "GBp/l", "pence per litre")),
        ("GBP/l", "GBP/litre"),
        ("P/L", ""),
    ],
)
def test_cents_and_pence_in_a_row_of_units(write, written, unit):
    rows = "".join(f"2024-06-{day},{240 + day}\n" for day in range(10, 15))
    assert read_series(write(f"Date,Jet\n,{written}\n{rows}"))[0].unit == unit


def test_score_takes_a_desks_folder(tmp_path):
    assert ScoreRequest([str(tmp_path)]).project == str(tmp_path)
    assert ScoreRequest([str(tmp_path / "forecasts.csv")]).project is None
