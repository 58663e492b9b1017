import datetime

import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.curves import read_curve
from crudecast.feeds.options import Reading
from crudecast.feeds.quotes import read_series

LAST = np.datetime64("2024-08-21")
# WTI's September 2024 contract expired on 20 August, and is padded on.
DAYS = ["2024-08-19", "2024-08-20", "2024-08-21"]
BY_MONTH = np.array([[74.1, 73.2, 72.3], [74.4, 73.5, 72.6], [74.4, 73.8, 72.9]])
BY_RANK = [[74.1, 73.2, 72.3], [74.4, 73.5, 72.6], [73.8, 72.9, np.nan]]
MONTHS = [
    "2024-09|2024-10|2024-11",
    "202409|202410|202411",
    "Sep-24|Oct-24|Nov-24",
    "SEP 24|OCT 24|NOV 24",
    "Sep 2024|Oct 2024|Nov 2024",
    "SEP24|OCT24|NOV24",
    "2024-09-01|2024-10-01|2024-11-01",
    "01/09/2024|01/10/2024|01/11/2024",
    "9/1/2024|10/1/2024|11/1/2024",
    "U24|V24|X24",
    "XXU24|XXV24|XXX24",
]
TICKERS = [
    "CLU24|CLV24|CLX24",
    "CLU4|CLV4|CLX4",
    "CLU2024|CLV2024|CLX2024",
    "CLU24.NYM|CLV24.NYM|CLX24.NYM",
    "CLU4 Comdty|CLV4 Comdty|CLX4 Comdty",
    "CLU24 (Sep '24)|CLV24 (Oct '24)|CLX24 (Nov '24)",
]


def curve_of(source, market=None, **options):
    return read_curve(source, Reading(**options), market, LAST)


def wide(labels):
    return pd.DataFrame(BY_MONTH, pd.Index(DAYS, name="Date"), labels).reset_index()


def long(labels):
    rows = wide(labels).melt("Date", var_name="Contract", value_name="Settle")
    return rows.assign(Last=rows["Settle"] + 1, Volume=100).sort_values("Date")


@pytest.mark.parametrize("shape", [wide, long])
@pytest.mark.parametrize(
    ("heading", "market"),
    [
        *((form, None) for form in ("m{}", "M+{}", "M0{}", "Contract {}", "{}M", "{}", "XX{}")),
        *((form, "wti") for form in ("CL{}", "CLc{}", "CL{}!", "RCLC{}", "WTI_M{}")),
        ("CO{} Comdty", "brent"),
        ("NG{}", "natgas"),
        ("B{}", None),
        ("{}th month", None),
        ("Cushing, OK Crude Oil Future Contract {} (Dollars per Barrel)", None),
    ],
)
def test_ranks_under_any_usual_heading(write, shape, heading, market):
    curve = curve_of(write(shape([heading.format(rank) for rank in (1, 2, 3)])))
    assert (list(curve), curve.attrs["market"]) == (["m1", "m2", "m3"], market)
    np.testing.assert_array_equal(curve, BY_MONTH)


@pytest.mark.parametrize("shape", [wide, long])
@pytest.mark.parametrize("labels", MONTHS + TICKERS)
def test_months_become_ranks_by_their_expiries(write, shape, labels):
    frame, market = shape(labels.split("|")), "wti" if labels in MONTHS else None
    for source in (write(frame), write(frame.iloc[::-1, ::-1]), frame):
        curve = curve_of(source, market)
        assert list(curve.index.strftime("%F")) == DAYS
        np.testing.assert_array_equal(curve, BY_RANK)
        assert "Left out 1 price of contracts that had expired." in curve.attrs["notes"]


@pytest.mark.parametrize("shape", [wide, long])
def test_a_workbook_finds_its_sheet_and_reads_date_cells(tmp_path, shape):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        wide(["jet", "diesel", "naphtha"]).to_excel(book, sheet_name="Spot", index=False)
        wide(["HO1", "HO2", "HO3"]).to_excel(book, sheet_name="Diesel", index=False)
        months = [datetime.date(2024, month, 1) for month in (9, 10, 11)]
        shape(months).to_excel(book, sheet_name="Crude", index=False)
    np.testing.assert_array_equal(curve_of(path, "wti"), BY_RANK)
    np.testing.assert_array_equal(curve_of(path, "ulsd"), BY_MONTH)
    with pytest.raises(InputError, match="FILE#SHEET! from: 'Diesel', 'Crude'"):
        curve_of(path)


def test_with_no_market_the_nearest_quoted_month_is_the_front(write):
    frame = wide(["2024-09", "2024-10", "2024-11"])
    frame.loc[2, "2024-09"] = 0
    curve = curve_of(write(frame))
    np.testing.assert_array_equal(curve, BY_RANK)
    assert "nearest month quoted" in " ".join(curve.attrs["notes"])


def test_a_table_of_several_markets_gives_the_one_asked_for(write):
    crude, diesel = long(MONTHS[0].split("|")), long(MONTHS[0].split("|")).assign(Settle=2.3)
    tickers = [long([f"{root}{m}24" for m in "UVX"]) for root in ("CL", "HO")]
    for parts in ([crude.assign(Product="CL"), diesel.assign(Product="HO")], tickers):
        path = write(pd.concat(parts))
        np.testing.assert_array_equal(curve_of(path, "wti"), BY_RANK)
        with pytest.raises(InputError, match=r"ulsd and wti\. Choose with --market"):
            curve_of(path)
        with pytest.raises(InputError, match="ulsd and wti, and the market is rbob"):
            curve_of(path, "rbob")


def test_a_contract_with_bars_gives_its_settlement_and_spreads_are_unused(write):
    heading = "date,CL1 Open,CL1 Last,CL1 Settle ($/bbl),CL2 Settle,CL1-CL2"
    curve = curve_of(write(f"{heading}\n2024-08-20,1,2,3,4,-1\n2024-08-21,5,6,7,8,-1\n"))
    np.testing.assert_array_equal(curve, [[3, 4], [7, 8]])
    assert curve.attrs["unit"] == "USD/barrel"
    assert "Did not use 3 columns" in curve.attrs["notes"][0]


def test_a_one_letter_root_is_told_from_a_rank(write):
    curve = curve_of(write("date,BX24,BZ24\n2024-09-03,74,73\n2024-09-04,72,71\n"), "brent")
    np.testing.assert_array_equal(curve, [[74, 73], [72, 71]])


def test_trade_dates_may_be_serial_numbers(write):
    frame = long(MONTHS[0].split("|"))
    frame["Date"] = frame["Date"].map(dict(zip(DAYS, (45523, 45524, 45525), strict=True)))
    np.testing.assert_array_equal(curve_of(write(frame), "wti"), BY_RANK)


def test_a_one_digit_year_is_told_from_the_date(write):
    rows = "2014-08-19,CLU4,95\n2014-08-19,CLV4,94\n2024-08-19,CLU4,74\n2024-08-19,CLV4,73\n"
    np.testing.assert_array_equal(
        curve_of(write(f"date,ticker,close\n{rows}")), [[95, 94], [74, 73]]
    )


@pytest.mark.parametrize("shape", [wide, long])
def test_later_rows_are_cut_at_as_of(write, shape):
    path = write(shape(TICKERS[0].split("|")))
    np.testing.assert_array_equal(curve_of(path, as_of="2024-08-20"), BY_RANK[:2])
    assert curve_of(path, as_of="2024-01-01").empty


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Month,Last,Settle\nOCT 24,70B,73.8\nNOV 24,,72.9\nTotal,,\n", None),
        ("Monat;Preis\nOkt-24;73,8\nNov-24;72,9\n", None),
        ("2024-10,73.8\n2024-11,72.9\n", None),
        ("rank,price\n1,73.8\n2,72.9\n", None),
        ("ticker,expiry,price\nCLV4,2024-09-20,73.8\nCLX4,2024-10-22,72.9\n", None),
        ("Contract,Last,Time\nCLV24,73.8s,16:30 CT\nCLX24,72.9s,8/20/2024\n", None),
        ("Contract,Last,Time\nCLV24,73.8,8/23/2024\nCLX24,72.9,8/22/2024\n", "2024-08-23"),
        ("Settlements of 23 Aug 2024\n\nMonth\tSettle\nOCT 24\t73.8\nNOV 24\t72.9\n", "2024-08-23"),
        ("date,month,close\n2024-08-23,2024-10,73.8\n2024-08-23,2024-11,72.9\n", "2024-08-23"),
        ("Saved on 2024-08-24\nMonth,Settle\nOCT 24,73.8\nNOV 24,72.9\n", "2024-08-23"),
        ("Template of 2017-12-01\nMonth,Settle\n-,USD\nOCT 24,73.8\nNOV 24,72.9\n", None),
        ("contract,2024-08-23\nCLV24,73.8\nCLX24,72.9\n", "2024-08-23"),
    ],
)
def test_a_board_stands_on_its_own_date_or_on_the_last(write, text, day):
    curve = curve_of(write(text), "wti")
    assert list(curve.index) == [pd.Timestamp(day or LAST)]
    np.testing.assert_array_equal(curve, [[73.8, 72.9]])
    assert ("The board has no date" in " ".join(curve.attrs["notes"])) == (day is None)


def test_a_board_may_be_a_series():
    np.testing.assert_array_equal(
        curve_of(pd.Series({"CLV24": 73.8, "CLX24": 72.9})), [[73.8, 72.9]]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,close\n2024-08-20,70\n2024-08-21,71\n", "no contracts: its columns are 'close'"),
        ("date,m1,CLZ24\n2024-08-20,70,71\n", "by rank and some by month"),
        ("date,HO1,HO2\n2024-08-20,2.3,2.4\n", "ulsd, and the market is wti"),
        ("month,close\n2020-01,50\n2020-02,51\n", "not trading on 2024-08-21"),
        ("date,contract,close\n2024-08-20,CLZ4,70\n2024-08-20,CLZ4,71\n", "two values"),
        ("date,CLZ4,CLZ24\n2024-08-20,70,71\n", "two prices for CLZ4 on 2024-08-20"),
    ],
)
def test_doubtful_curves_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        curve_of(write(text), "wti")


def test_one_contract_of_a_long_table_is_a_target_that_never_rolls(write):
    path = write(long(MONTHS[0].split("|")))
    (quotes,) = read_series(path, Reading(column="2024-10", market="wti"))
    assert (quotes.close.tolist(), quotes.calendar.spot) == ([73.2, 73.5, 73.8], True)


@pytest.mark.parametrize(
    ("name", "column", "price"),
    [
        ("board_of_contracts.csv", "m1", 69.58),
        ("curve_contract_names.xlsx", "m1", 68.19),
        ("row_per_contract.csv", "m2", 62.11),
    ],
)
def test_saved_files(shared, name, column, price):
    last = np.datetime64("2024-06-14")
    curve = read_curve(shared / "faults/files" / name, Reading(), "wti", last)
    assert (curve.index[-1], curve[column].iloc[-1]) == (last, price)
