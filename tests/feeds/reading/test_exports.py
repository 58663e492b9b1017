"""The same bars, saved as many programs and countries save them, must read the same."""

import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from tests.markets import frame_of, series_of

OHLC = "{o},{h},{l},{c}"
SEMI = "{o};{h};{l};{c}"


def render(bars, header, row, footer="", comma=False, newest_first=False):
    lines = []
    for at, bar in enumerate(bars.itertuples()):
        prices = dict(zip("ohlc", (bar.open, bar.high, bar.low, bar.close), strict=True))
        cells = {k: f"{v:.2f}".replace(".", "," if comma else ".") for k, v in prices.items()}
        epoch = int(bar.date.timestamp())
        lines.append(
            row.format(
                **cells,
                d=bar.date,
                v=int(bar.volume),
                k=f"{bar.volume / 1000:.2f}K",
                n=at,
                epoch=epoch,
                evening=epoch - 3600,
                serial=epoch // 86400 + 25569,
            )
        )
    return "\n".join(filter(None, [header, *lines[:: -1 if newest_first else 1], footer]))


# The header, the row, which columns must come back, and other arguments of render.
EXPORTS = {
    "tidy": ("date,open,high,low,close,volume", "{d:%F}," + OHLC + ",{v}", "ohlcv", {}),
    "no header": ("", "{d:%F},{c}", "c", {}),
    "bars with no header": ("", "{d:%Y.%m.%d},00:00," + OHLC + ",{v}", "ohlc", {}),
    "row numbers": (",day,WTI", "{n},{d:%F},{c}", "c", {}),
    "row names": ('"Open","High","Low","Close"', '"{d:%F}",' + OHLC, "ohlc", {}),
    "date last": ("Brent,Date", "{c},{d:%d %B %Y}", "c", {}),
    "terminal": (
        "Security,CL1 Comdty\nStart Date,1/2/2023 0:00\nEnd Date,5/5/2023 0:00\nPeriod,D\n"
        "Currency,USD\n,\nDate,PX_LAST,PX_VOLUME",
        "{d.month}/{d.day}/{d.year},{c},{v}",
        "cv",
        {"newest_first": True},
    ),
    "statistics above": (
        "LCOc1 History\nPrice,Volume,%Volume\n70 - 75,100,5%\nHigh,88.2,03-Jan-2023\n\n"
        "Exchange Date,Close,Net,%Chg,Open,Low,High,Volume,OI,Bid,Ask",
        '{d:%d-%b-%Y},{c},+0.3,+0.1%,{o},{l},{h},"{v:,}",5,{l},{h}',
        "ohlcv",
        {"newest_first": True},
    ),
    "dated title": ("2023-05-06,1\nDate,Value", "{d:%F},{c}", "c", {}),
    "epoch seconds": ("time,open,high,low,close,Volume", "{epoch}," + OHLC + ",{v}", "ohlcv", {}),
    "epoch evenings": ("time,open,high,low,close", "{evening}," + OHLC, "ohlc", {}),
    "epoch milliseconds": ("t,price", "{epoch}000,{c}", "c", {}),
    "serial numbers": ("Date,Spot", "{serial},{c}", "c", {}),
    "packed dates": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>",
        "CL.F,D,{d:%Y%m%d},000000," + OHLC + ",{v},0",
        "ohlcv",
        {},
    ),
    "date in three columns": ("Year,Month,Day,Brent", "{d.year},{d.month},{d.day},{c}", "c", {}),
    "statistical office": (
        "KEY,FREQ,TIME_PERIOD,OBS_VALUE,OBS_STATUS,DECIMALS,UNIT_MULT",
        "OIL.D,D,{d:%F},{c},A,2,0",
        "c",
        {},
    ),
    "two spellings of the date": (
        '"DATE","TIME PERIOD","Oil (FM.D.U2)"',
        '"{d:%F}","{d:%d %b %Y}","{c}"',
        "c",
        {},
    ),
    "vintages": (
        "realtime_start,realtime_end,date,value",
        "2024-01-01,2024-01-01,{d:%F},{c}",
        "c",
        {},
    ),
    "offsets": ("Date,Close", "{d:%F} 00:00:00+09:00,{c}", "c", {}),
    "closing times": ("Date,Close", "{d:%m/%d/%Y} 2:30:00 PM,{c}", "c", {}),
    "weekday names": ("Date,Close", '"{d:%A, %B %d, %Y}",{c}', "c", {}),
    "short years": ("Date,Close", "{d:%d/%m/%y},{c}", "c", {}),
    "short years, American": ("Date,Close", "{d.month}/{d.day}/{d:%y},{c}", "c", {}),
    "short years first": ("Date,Close", "{d:%y-%m-%d},{c}", "c", {}),
    "no gaps in the date": ("Date,Close", "{d:%d%b%Y},{c}", "c", {}),
    "settlements": ("Date,Last,Settle,Prev. Day Open Interest", "{d:%F},{o},{c},{v}", "c", {}),
    "prefixes": ("Index,CL.Open,CL.High,CL.Low,CL.Close", "{d:%F}," + OHLC, "ohlc", {}),
    "units row": ("Date,Brent\n,USD/bbl", "{d:%F},{c}", "c", {"footer": "Average,75.2\nSource: x"}),
    "currency": ("Date;Prix", "{d:%d/%m/%Y};{c} €", "c", {"comma": True}),
    "suffixes": ("Date,Price,Vol.", "{d:%F},US${c},{k}", "cv", {}),
    "spaces": ("date close", "{d:%F}   {c}", "c", {}),
    "fixed columns": ("Date          Close Price", "{d:%d %b %Y}   {c}", "c", {}),
    "dates kept as text": ("Date,Close", '="{d:%F}",{c}', "c", {}),
    "a note between cells": ("Date,Note,Open Int,Close", '{d:%F},"a\nb",5,{c}', "c", {}),
    "markdown": ("| Date | Close |\n|---|---|", "| {d:%F} | {c} |", "c", {}),
    "ragged": ("date,close", "{d:%F},{c}", "c", {"footer": "note,with,many,more,cells"}),
    "line break in a name": ('Date,"Close\n(USD)"', "{d:%F},{c}", "c", {}),
    "line breaks in cells": ("Date,Close,Note", '{d:%F},{c},"a\nb"', "c", {}),
    "German": (
        "sep=;\nDatum;Erster;Hoch;Tief;Schlusskurs;Stücke",
        "{d:%d.%m.%Y};" + SEMI + ";{v}",
        "ohlc",
        {"comma": True},
    ),
    "Finnish": (
        "Päivä;Päätös;Avaus;Ylin;Alin;Vaihto;Muutos",
        "{d.day}.{d.month}.{d.year};{c};{o};{h};{l};{v};0,3",
        "ohlc",
        {"comma": True, "newest_first": True},
    ),
    "Hungarian": ("Dátum\tÁr", "{d:%Y. %m. %d.}\t{c}", "c", {"comma": True}),
    "Greek": ("Ημέρα,Υψηλό,Χαμηλό,Κλείσιμο,Άνοιγμα", "{d:%F},{h},{l},{c},{o}", "ohlc", {}),
    "Vietnamese": (
        "Ngày,Lần cuối,Mở,Cao,Thấp,KL,% Thay đổi",
        "{d:%d/%m/%Y},{c},{o},{h},{l},{k},0.4%",
        "ohlc",
        {},
    ),
    "Japanese": ("日付,始値,高値,安値,終値", "{d:%Y年%m月%d日}," + OHLC, "ohlc", {}),
}


def assert_reads(source, bars, letters="c", **options):
    (quotes,) = series_of(source, **options)
    names = ["date", *(name for name in bars.columns[1:] if name[0] in letters)]
    pd.testing.assert_frame_equal(frame_of(quotes), bars[names], check_exact=True)
    return quotes


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_read_alike(name, bars, write):
    header, row, letters, options = EXPORTS[name]
    assert_reads(write(render(bars, header, row, **options)), bars, letters)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("German", "cp1252"),
        ("currency", "cp1252"),
        ("Greek", "cp1253"),
        ("Japanese", "cp932"),
        ("Japanese", "gbk"),
        ("Japanese", "utf-8-sig"),
        ("Hungarian", "utf-16"),
    ],
)
def test_encodings_and_line_ends(name, encoding, ending, bars, write):
    header, row, letters, options = EXPORTS[name]
    data = render(bars, header, row, **options).replace("\n", ending).encode(encoding)
    assert_reads(write(data), bars, letters)
    assert_reads(write(data), bars, letters, encoding=encoding)


def test_gzip_parquet_and_standard_input(bars, write, monkeypatch):
    text = bars.to_csv(index=False).encode()
    assert assert_reads(write(gzip.compress(text), "oil.csv.gz"), bars, "ohlcv").name == "oil"
    assert_reads(write(bars.to_parquet(), "oil.parquet"), bars, "ohlcv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert_reads("-", bars, "ohlcv")


def test_parquet_says_what_to_install(bars, write, monkeypatch):
    path = write(bars.to_parquet(), "oil.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"pip install pyarrow"):
        series_of(path)


def test_workbook_sheets(bars, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        cover = pd.DataFrame({"Contents": ["Released", "Phone"], "": ["5/13/2023", "555 0100"]})
        cover.to_excel(book, sheet_name="Cover", index=False)
        bars.to_excel(book, sheet_name="Data", index=False, startrow=4, startcol=2)
    assert_reads(path, bars, "ohlcv")
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        bars.assign(close=1.0)[["date", "close"]].to_excel(book, sheet_name="Other", index=False)
    with pytest.raises(InputError, match=r"--sheet.*'Data', 'Other'"):
        series_of(path)
    with pytest.raises(InputError, match="no sheet 'Nope'"):
        series_of(path, sheet="Nope")
    assert_reads(path, bars, "ohlcv", sheet="data")
    assert_reads(f"{path}#Data!close", bars, "ohlcv")


def test_side_by_side_series_keep_their_own_dates(bars, write):
    rows = zip(bars.date[5:], bars.open[5:], bars.date, bars.close, strict=False)
    text = "CL1,,,CO1,\nDate,PX_LAST,,Date,PX_LAST\n"
    text += "".join(f"{a:%F},{b},,{c:%F},{d}\n" for a, b, c, d in rows)
    with pytest.raises(InputError, match="'CL1 PX_LAST', 'CO1 PX_LAST'"):
        series_of(write(text))
    assert assert_reads(write(text), bars[:85], column="CO1").name == "CO1 PX_LAST"


def test_pandas_objects(bars):
    indexed = bars.set_index("date")
    assert_reads(bars, bars, "ohlcv")
    assert_reads(bars.astype(str), bars, "ohlcv")
    assert_reads(bars.assign(other=[np.ones(2)] * len(bars)), bars, "ohlcv")
    assert_reads(bars.convert_dtypes()[::-1], bars, "ohlcv")
    assert_reads(indexed.tz_localize("Asia/Tokyo"), bars, "ohlcv")
    assert_reads(indexed.to_period("D"), bars, "ohlcv")
    assert_reads(pd.Series(bars.close.to_numpy(), bars.date.dt.date.to_numpy()), bars)
    assert assert_reads(indexed.close.rename("Dubai"), bars).name == "Dubai"
    with pytest.raises(InputError, match="no rows with dates"):
        series_of(bars.close)


def test_reading_leaves_the_callers_frame_writable(bars):
    (quotes,) = series_of(bars)
    assert not np.shares_memory(quotes.close, bars.close.to_numpy())


@pytest.mark.parametrize("ticker_first", [False, True])
def test_two_level_columns(bars, write, ticker_first):
    one = bars.set_index("date").rename(columns=str.title)
    both = pd.concat({"BZ=F": one + 5, "CL=F": one}, axis=1)
    both = both if ticker_first else both.swaplevel(axis=1).sort_index(axis=1)
    assert_reads(both.loc[:, ["CL=F" in names for names in both]], bars, "ohlcv")
    for source in (both, write(both.to_csv())):
        with pytest.raises(InputError, match=r"--column.*CL=F"):
            series_of(source)
        assert_reads(source, bars, "ohlcv", column="CL=F")


@pytest.mark.parametrize("name", ["unique_id", "Crude"])
def test_long_tables_give_each_series(bars, write, name):
    parts = [
        pd.DataFrame({name: key, "ds": bars.date, "y": bars.close + shift})
        for key, shift in (("wti", 0), ("brent", 4))
    ]
    long = pd.concat(parts).sort_values("ds", kind="stable")
    for source in (long, write(long)):
        wti, brent = series_of(source)
        assert (wti.name, brent.name) == ("wti", "brent")
        np.testing.assert_allclose(brent.close, bars.close + 4)
        assert_reads(source, bars, column="WTI")


def test_a_changing_contract_name_does_not_split_a_series(bars):
    assert_reads(bars.assign(symbol=bars.date.dt.strftime("CL%b")), bars, "ohlcv")


def test_hourly_dates_and_times_in_two_columns(write):
    times = pd.date_range("2024-03-12", periods=60, freq="h", unit="s")
    for layout in ("%m/%d/%Y,%I:%M %p", "%Y%m%d,%H%M%S"):
        text = "Date,Time,Last\n" + "".join(f"{t:{layout}},{70 + t.hour}.5\n" for t in times)
        (quotes,) = series_of(write(text))
        np.testing.assert_array_equal(quotes.dates, times)


def test_hourly_offsets_survive_the_autumn_clock_change(write):
    times = pd.date_range("2023-11-04", periods=60, freq="h", tz="UTC", unit="s")
    series = pd.Series(np.arange(60.0), times.tz_convert("America/New_York"), name="close")
    for source in (series, write(series.to_csv())):
        (quotes,) = series_of(source)
        np.testing.assert_array_equal(quotes.dates, times.tz_localize(None))
        assert "Times are in UTC." in quotes.notes


def test_files_as_vendors_saved_them(shared):
    folder = shared / "as_saved"
    for case in pd.read_csv(folder / "expected.csv", keep_default_na=False).itertuples():
        if case.close == "":
            with pytest.raises(InputError, match=rf"{case.date}.*line 2 .*line 3"):
                series_of(folder / case.file)
            continue
        (quotes,) = series_of(folder / case.file, column=case.column or None)
        close = frame_of(quotes).set_index("date").close[case.date]
        assert close == pytest.approx(float(case.close), abs=1e-4), case.file
        if case.column:
            with pytest.raises(InputError, match=case.column):
                series_of(folder / case.file)
