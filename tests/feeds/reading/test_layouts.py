"""Made-up prices, laid out as statistical offices and terminals lay out real ones."""

import calendar
import csv
import io
import json
import shlex
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import crudecast
from crudecast.errors import InputError
from crudecast.feeds.reading import workbooks
from crudecast.report.files import as_json
from tests.markets import frame_of, series_of

MONTHS = pd.date_range("2020-01-01", periods=72, freq="MS", unit="s")
NAMES = list(calendar.month_abbr)[1:]
WTI, BRENT, GAS = (
    np.round(level * np.exp(np.random.default_rng(level).normal(0, 0.04, 72).cumsum()), 2)
    for level in (60, 65, 3)
)


@pytest.fixture
def book(tmp_path):
    def save(sheets, hidden=()):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "m/d/yy"}) as made:
            for name, rows in sheets.items():
                sheet = made.add_worksheet(name)
                sheet.hide() if name in hidden else sheet.activate()
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return tmp_path / "book.xlsx"

    return save


def as_csv(rows, mark=","):
    csv.writer(text := io.StringIO(), delimiter=mark).writerows(rows)
    return text.getvalue()


def assert_holds(source, dates, prices, **options):
    (quotes,) = series_of(source, **options)
    np.testing.assert_array_equal(quotes.dates, dates)
    np.testing.assert_array_equal(quotes.close, prices)
    return quotes


def commodity_sheet(codes):
    others = [f"Crop {n}" for n in range(60)]
    return [
        ["Commodity Price Data"],
        ["monthly prices in nominal US dollars, 2020 to present"],
        ["(monthly series are available only in nominal US dollars)"],
        ["Updated on January 05, 2026"],
        ["", *others, "Crude oil, Brent", "Crude oil, WTI", "Natural gas index"],
        ["", *["($/mt)"] * 60, "($/bbl)", "($/bbl)", "(2010=100)"],
        *([["", *map(str.upper, others), "CRUDE_BRENT", "CRUDE_WTI", "iNATGAS"]] * codes),
        *(
            [f"{month:%YM%m}", *[100 + at] * 60, BRENT[at], WTI[at] if at >= 50 else "…", ".."]
            for at, month in enumerate(MONTHS)
        ),
    ]


@pytest.mark.parametrize("codes", [False, True])
def test_a_commodity_sheet_with_unit_and_code_rows(codes, book):
    checks = [["Period", "Old"], *([f"2020M{n:02}", n] for n in (1, 2, 3, 44))]
    indices = [["", "Energy"], *([f"{month:%YM%m}", 90.5] for month in MONTHS)]
    path = book({"Checks": checks, "Prices": commodity_sheet(codes), "Index": indices}, ["Checks"])
    for name in ["crude oil, wti", *["CRUDE_WTI"] * codes]:
        assert assert_holds(path, MONTHS[50:], WTI[50:], column=name).unit == "USD/barrel"
    with pytest.raises(InputError, match=r"several sheets.*from: 'Prices', 'Index'\."):
        series_of(path)
    with pytest.raises(InputError, match=r"--column.* and 32 more\."):
        series_of(path, sheet="Prices")
    with pytest.raises(
        InputError, match=r"no column 'Brent'.* one of: '(Crude oil, Brent|CRUDE_BRENT)'"
    ):
        series_of(path, column="Brent")


def outlook_table(*body, made="Thursday, September 5, 2024"):
    return [
        ["Table of Contents", "Table 2.  Energy Prices"],
        ["", "Energy Office  |  Short-Term Outlook  - September 2024" if made else ""],
        ["Forecast date:", "", *(month.year if month.month == 1 else "" for month in MONTHS)],
        [made, "", *NAMES * 6],
        *body,
        ["", "(a) Prices exclude taxes."],
        ["", "Notes: modeling was completed on September 5, 2024."],
    ]


PRICES = (
    ["", "Crude Oil (dollars per barrel)"],
    ["WTIPUUS", "West Texas Intermediate Spot Average", *WTI],
    ["BREPUUS", "Brent Spot Average ......", *BRENT],
    [],
    ["", "Natural Gas (dollars per thousand cubic feet)"],
    ["NGHHUUS", "Henry Hub Spot (dollars per million Btu)", *GAS],
    ["NGRCUUS", "Residential Sector", *GAS * 4],
    ["", "Electricity (cents per kilowatthour)"],
    ["ESRCUUS", "Residential Sector", *GAS[:56] * 2, *["-"] * 16],
)


def test_an_outlook_gives_its_observed_months_only(book):
    summary = (["", "WTI Spot Price"], ["WTIPUUS", "(dollars per barrel)", *WTI])
    dates = [
        ["Last Historical Month", "", "", 202408],
        ["", "DATEX", *map(int, MONTHS.strftime("%Y%m"))],
    ]
    path = book({"Dates": dates, "1tab": outlook_table(*summary), "2tab": outlook_table(*PRICES)})
    past = MONTHS[:56]
    for options in ({"column": "WTIPUUS"}, {"series": "wtipuus"}):
        quotes = assert_holds(path, past, WTI[:56], **options)
        assert (quotes.unit, sum(quotes.dropped.values())) == ("USD/barrel", 16)
    assert_holds(f"{path}#2tab!Brent Spot Average", past, BRENT[:56])
    assert assert_holds(path, past, GAS[:56], column="NGHHUUS").unit == "USD/MMBtu"
    assert "kilowatt" in assert_holds(path, past, GAS[:56] * 2, column="ESRCUUS").unit
    with pytest.raises(InputError, match="'NGRCUUS Residential Sector', 'ESRCUUS Resid"):
        series_of(path, column="Residential Sector")


@pytest.mark.parametrize("mark", ",;\t")
def test_an_outlook_saved_as_text(mark, write):
    assert_holds(
        write(as_csv(outlook_table(*PRICES), mark)), MONTHS[:56], WTI[:56], column="WTIPUUS"
    )


def test_months_to_come_are_no_prices_even_in_an_undated_table():
    this = pd.Timestamp.today().to_period("M")
    months = pd.period_range(this - 30, this + 9).to_timestamp()
    assert_holds(pd.Series(WTI[:40], months), months[:30], WTI[:30])
    assert_holds(pd.Series(WTI[:40], months), months, WTI[:40], suspect="keep")
    assert_holds(pd.Series(WTI[:31], months[:31]), months[:31], WTI[:31])


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%b-%y", "%YM%m", None])
def test_dates_across_one_row(spelling, book, write):
    stamps = MONTHS.strftime(spelling) if spelling else MONTHS
    rows = [["Grade", *stamps], ["WTI", *WTI], ["Brent", *BRENT]]
    frame = pd.DataFrame([WTI, BRENT], ["WTI", "Brent"], stamps)
    for source in (book({"Data": rows}), write(as_csv(rows)), frame):
        assert_holds(source, MONTHS, BRENT, series="Brent")


def test_serial_numbers_across(write):
    rows = [["Grade", *(MONTHS - pd.Timestamp("1899-12-30")).days], ["WTI", *WTI]]
    assert_holds(write(as_csv(rows)), MONTHS, WTI)


def test_years_and_quarters_across(book):
    years = pd.date_range("2001", periods=20, freq="YS")
    assert_holds(book({"A": [["", *years.year], ["Dubai", *WTI[:20]]]}), years, WTI[:20])
    quarters = [
        ["", 2021, "", "", "", 2022, "", "", "", "Year"],
        ["", *["Q1", "Q2", "Q3", "Q4"] * 2, 2021, 2022],
        ["Dubai", *WTI[:10]],
    ]
    quotes = assert_holds(book({"Q": quarters}), MONTHS[12:36:3], WTI[:8])
    assert "Did not use the columns '2021', '2022'." in quotes.notes


def test_a_curves_months_across_are_not_its_dates(bars):
    curve = pd.DataFrame({f"2024-0{n}": bars.close + n for n in range(1, 7)}).set_index(bars.date)
    assert_holds(curve, bars.date, bars.close + 3, column="2024-03")


def page(title, rows):
    body = "".join(f"<tr>{''.join(f'<td>&nbsp;{c}</td>' for c in row)}</tr>\n" for row in rows)
    return (
        "<!DOCTYPE html><html><script>var a = '<td>1</td>'</script><table><tr><td>"
        f"<table><tr><td colspan=2>{title}</td></tr></table><table>{body}</table></td></tr>"
        "<tr><td>- = No Data Reported; W = Withheld</td></tr><tr><td>Release Date: 1/7/2026</table>"
    )


def test_a_grid_of_years_by_months(book, write):
    title, cells = "Spot Price FOB (Dollars per Barrel)", ["", "", *WTI[2:69], "W", "", ""]
    years = [[2020 + n, *cells[12 * n : 12 * n + 12]] for n in range(6)]
    rows = [["Year", *NAMES, "Annual"], *([*row, 1.5] for row in years[:5]), [], years[5]]
    transposed = list(zip(["Month", *NAMES], *years, strict=True))
    for source in (
        lambda: book({"Data": [[title], *rows]}),
        lambda: write(as_csv([[title], *rows])),
        lambda: write(page(title, rows)),
        lambda: write(as_csv([[title], *transposed])),
    ):
        assert assert_holds(source(), MONTHS[2:69], WTI[2:69]).unit == "USD/barrel"
    frame = pd.DataFrame(WTI.reshape(6, 12), range(2020, 2026), NAMES).rename_axis("Year")
    assert_holds(frame, MONTHS, WTI)
    both = pd.concat({"WTI": frame, "Brent": frame + 1}, names=["Grade"])
    assert_holds(both, MONTHS, WTI + 1, series="Brent")
    with pytest.raises(InputError, match="line 3: '2O21' is not a date"):
        series_of(write(frame.to_csv().replace("2021,", "2O21,")))


def test_a_grid_of_weeks_by_days(write):
    days = pd.bdate_range("2019-12-16", periods=40)
    rows = [
        [f"{a:%Y %b}-{a.day:2} to {b:%b}-{b.day:2}", *WTI[5 * n : 5 * n + 5]]
        for n, (a, b) in enumerate(zip(days[::5], days[4::5], strict=True))
    ]
    rows[2][3] = ""
    text = page("Spot", [["Week Of", "Mon", "Tue", "Wed", "Thu", "Fri"], *rows])
    assert_holds(write(text), days.drop("2020-01-01"), np.delete(WTI[:40], 12))


HEADINGS = {
    "over the dates": lambda name: [[name, "", ""], ["Date", "PX_LAST", ""]],
    "over the prices": lambda name: [["", name, ""], ["Dates", "PX_LAST", ""]],
    "alone": lambda name: [[name, "", ""]],
    "in a preamble": lambda name: [
        *(["Security", name, ""], ["Start Date", f"1/{name[2]}/2023", ""], ["Period", "D", ""]),
        *(["Currency", "USD", ""], ["", "", ""], ["Date", "PX_LAST", ""]),
    ],
}


@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize("gap", [0, 1])
@pytest.mark.parametrize("formatted", [0, 1, 45, 90])
def test_blocks_side_by_side(heading, gap, formatted, bars, book, write):
    spans = {
        "CL1 Comdty": bars,
        "CL2 Comdty": bars[75:],
        "CL3 Comdty": bars[20:],
        "CL4 Comdty": bars,
    }
    blocks = []
    for shift, (name, part) in enumerate(spans.items()):
        serials = (part.date - pd.Timestamp("1899-12-30")).dt.days
        dates = [*part.date[:formatted], *serials[formatted:]]
        if name == "CL4 Comdty":
            dates[30] = "2023-02-77"
        rows = [*HEADINGS[heading](name), *zip(dates, part.close + shift, [""] * 90, strict=False)]
        blocks.append(pd.DataFrame(rows, dtype=object).iloc[:, : 2 + gap])
    rows = pd.concat(blocks, axis=1).fillna("").to_numpy().tolist()
    for source in (book({"Sheet1": rows}), write(as_csv(rows))):
        for shift, (name, part) in enumerate(list(spans.items())[:3]):
            assert_holds(source, part.date, part.close + shift, column=name)
        with pytest.raises(InputError, match="2023-02-77"):
            series_of(source, column="CL4 Comdty")


def test_a_block_whose_download_failed_lends_no_dates(bars, write):
    rows = zip(bars.date[5:], bars.date, bars.close, bars.open, strict=False)
    text = "CL1,,CO1,,\nDate,PX_LAST,Date,PX_LAST,PX_OPEN\n"
    path = write(text + "".join(f"{a:%F},#N/A N/A,{b:%F},{c},{o}\n" for a, b, c, o in rows))
    assert_holds(path, bars.date[:85], bars.close[:85], column="CO1")
    assert_holds(path, bars.date[:85], bars.open[:85], series="CO1", column="PX_OPEN")


def test_blocks_whose_dates_follow_their_prices(bars, write):
    rows = zip(bars.open[5:], bars.date[5:], bars.close, bars.date, strict=False)
    path = write(
        "WTI,Date,Brent,Date\n" + "".join(f"{a},{b:%F},{c},{d:%F}\n" for a, b, c, d in rows)
    )
    assert_holds(path, bars.date[:85], bars.close[:85], column="Brent")
    assert_holds(path, bars.date[5:], bars.open[5:], column="WTI")


def test_a_mistyped_number_among_dates_is_no_serial(bars, write):
    with pytest.raises(InputError, match="'20230' is not a date"):
        series_of(write(bars.to_csv(index=False).replace("2023-01-05", "20230")))


@pytest.mark.parametrize("wrap", ["{}", '{{"total": 90, "response": {{"data": {}}}}}', "lines"])
def test_json_records(wrap, bars, write):
    records = bars.assign(date=bars.date.astype(str)).to_dict("records")
    lines = "\n".join(map(json.dumps, records))
    text = lines if wrap == "lines" else wrap.format(json.dumps(records, indent=2))
    pd.testing.assert_frame_equal(frame_of(series_of(write(text))[0]), bars)
    with pytest.raises(InputError, match="damaged JSON"):
        series_of(write(text[:-9]))
    with pytest.raises(InputError, match="no list of records"):
        series_of(write('{"error": "no such series"}'))


def test_a_whole_result_as_json_gives_its_rows(bars, write):
    result = crudecast.data(bars[:2])
    assert_holds(write(as_json(result.document(), result.frame)), bars.date[:2], bars.close[:2])


@pytest.mark.parametrize("ending", ["csv", "json", "xlsx", "parquet", "md", "tex"])
def test_exported_series_read_back_under_their_names(ending, bars, tmp_path):
    path, names = tmp_path / f"out.{ending}", ["NA", "-spread", "007", "2024-08", "a_b|c & 0.5%"]
    long = pd.concat(bars[["date", "close"]].assign(unique_id=name) for name in names)
    crudecast.data(long).save(path)
    assert [each.name for each in series_of(path)] == names
    for name in names:
        wide = bars[["date", "open"]].assign(**{name: bars.close})
        for source, option in ((long, "series"), (wide, "column"), (bars, "name")):
            crudecast.data(source, **{option: name}, drivers={"gold price": bars}).save(path)
            assert assert_holds(path, bars.date, bars.close).name == name


def test_a_percent_sign_after_a_number_is_part_of_a_name(bars):
    frame = pd.DataFrame({"date": bars.date, "Fuel oil 0.5%": bars.close, "Change %": bars.open})
    assert_holds(frame, bars.date, bars.close)
    with pytest.raises(InputError, match=r"'Fuel oil 0\.5%', .*'EURUSD'"):
        series_of(frame.assign(EURUSD=1.08))


@pytest.mark.parametrize("columns", ["close", "close open high low", "close open high low volume"])
def test_weekend_padding_is_dropped_and_counted(columns):
    hours = pd.date_range("2024-06-01", "2024-06-23 23:00", freq="h", unit="s")
    shut = (hours.day_of_week >= 5) | ((hours.day_of_week == 4) & (hours.hour > 20))
    shut &= (hours.day_of_week >= 5) | (columns != "close")
    moves = np.random.default_rng(0).normal(0, 0.1, len(hours))
    moves[100] = 0
    close, spread = 70 + np.cumsum(moves * ~shut), 0.2 * ~shut
    bars = {"open": close, "high": close + spread, "low": close - spread, "volume": 50 * spread}
    frame = pd.DataFrame({"close": close, **bars}, hours)[columns.split()]
    quotes = assert_holds(frame, hours[~shut], close[~shut])
    assert quotes.dropped == {"a flat bar of a closed market": shut.sum()}
    assert_holds(pd.Series(70 + moves.cumsum(), hours), hours, 70 + moves.cumsum())


def test_valid_utf8_is_never_another_encoding(bars, write):
    random, days = np.random.default_rng(0), bars.date[:20].astype(str)
    letters = [
        chr(code) for code in (*range(0xC0, 0x250), *range(0x410, 0x450), *range(0xAC00, 0xAC40))
    ]
    for name in ["Mâlo Nëçü", *("".join(random.choice(letters, n % 7 + 1)) for n in range(60))]:
        text = "date,close,unique_id\n" + "".join(f"{day},70.5,{name}\n" for day in days)
        assert series_of(write(text))[0].name == name
    late = "date,close,unique_id\n" + "".join(f"{day},70.5,a{' ' * 20_000}\n" for day in days)
    assert series_of(write(late + text.partition("\n")[2]))[1].name == name


def priced_book(path, bars, strays=()):
    with xlsxwriter.Workbook(path, {"default_date_format": "m/d/yy"}) as made:
        sheet = made.add_worksheet()
        sheet.write_column(0, 0, ["date", *bars.date])
        sheet.write_column(0, 1, ["close", *bars.close])
        for row, column, text in strays:
            sheet.write(row, column, text)
    return path


@pytest.mark.parametrize(
    ("row", "column", "name"), [(1_048_575, 77, "BZ1048576"), (0, 16_383, "XFD1")]
)
def test_a_stray_far_cell_is_left_out(row, column, name, bars, tmp_path):
    path = priced_book(tmp_path / "a.xlsx", bars, [(row, column, "x")])
    quotes = assert_holds(path, bars.date, bars.close)
    assert f"Left out 1 cell far from the rest: '{name}'." in quotes.notes


def test_workbooks_that_would_fill_memory_are_refused_unopened(bars, tmp_path, monkeypatch):
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    scattered = [(9_000 * n, n, "x") for n in range(1, 99)]
    with pytest.raises(InputError, match="cells or more, and the limit is"):
        series_of(priced_book(tmp_path / "a.xlsx", bars, scattered))
    with pytest.raises(InputError, match="letters or more"):
        series_of(
            priced_book(tmp_path / "b.xlsx", bars, [(n, 2, "x" * 32_000) for n in range(5_000)])
        )
    with zipfile.ZipFile(
        priced_book(tmp_path / "c.xlsx", bars), "a", zipfile.ZIP_DEFLATED
    ) as packed:
        packed.writestr("xl/worksheets/sheet2.xml", b" " * 2_000_000)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 1_000_000)
    with pytest.raises(InputError, match="unpacked bytes or more"):
        series_of(tmp_path / "c.xlsx")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_stray_far_cell_costs_little_memory(bars, tmp_path):
    path = priced_book(tmp_path / "a.xlsx", bars, [(1_048_575, 77, "x")])
    code = (
        f"import crudecast; crudecast.data({str(path)!r}); print(open('/proc/self/status').read())"
    )
    status = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert int(status.stdout.partition("VmHWM:")[2].split()[0]) < 500_000


def test_made_up_copies_of_real_files(shared):
    folder = shared / "faults" / "files"
    cases = pd.read_csv(folder / "expected.csv", keep_default_na=False)
    cases = cases[~cases.file.str.match("curve|board|volumes|events|zero")]
    assert len(cases) >= 10
    for case in cases.itertuples():
        words = shlex.split(case.options.removeprefix("(none must refuse; right with").rstrip(")"))
        options = {key[2:]: value for key, value in zip(words[::2], words[1::2], strict=True)}
        (quotes,) = series_of(folder / case.file, **options)
        close = frame_of(quotes).set_index("date").close
        assert close[pd.Timestamp(case.date)] == float(case.close), case.file
        assert "flat" not in case.file or close.index[-1] == pd.Timestamp(case.date)
