"""What cannot be read for certain is refused, with its place and its remedy."""

import random

import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.reading import files
from tests.markets import series_of

TOP = "Prices\n\ndate,close\n2024-01-15,70.5\n2024-01-16,71.5\n"
END = "\n2024-01-18,72.5\n2024-01-19,73.5\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TOP + "2024-01-17,closed early" + END, r"line 6: 'closed early'.*--column"),
        (TOP + "2024-01-17,inf" + END, "line 6: 'inf'"),
        (TOP + "2024-01-16,71.6" + END, r"2024-01-16: 71.5 in line 5 and 71.6 in line 6"),
        (TOP + "2024-01-77,71.6" + END, r"line 6: '2024-01-77'.*--date-format"),
        (TOP + "2024-O1-17,71.6" + END, r"line 6: '2024-O1-17' is not a date"),
        ("date,close\n2024-O1-17,71.6" + END, r"line 2: '2024-O1-17' is not a date"),
        (TOP + "2024-01-17,71,6" + END, "line 6: .* more cells than the header"),
        (TOP + '2024-01-17,"71.6' + END, "line 6: .* quotation mark"),
        (TOP + "2024-01-17;71.6" + END, "line 6: .* is not a date"),
        ("date,close\n01/02/2024,70\n01/03/2024,71\n", r"line 2: .*--date-format '%d/%m/%Y'"),
        ("date,WTI,Brent\n2024-01-15,70,75\n", "--column.*'WTI', 'Brent'"),
        ("date,WTI price,Brent\n2024-01-15,70,75\n", "--column"),
        ("date,WTI close,Brent price\n2024-01-15,70,75\n", "--column"),
        ("date,bid,ask\n2024-01-15,70,75\n", "--column"),
        ("date,open,high,low\n2024-01-15,70,75,69\n", "--column"),
        ("date,close,volume\n2024-01-15,,75\n", "no prices"),
        ("date,price,volume\n2024-01-15,,75\n", "no prices"),
        ("date,close\n2024-01-01,70\n2024-01-16,71\n2024-01-31,71\n", "15 days apart"),
        ("date,Brent,volume\n2024-01-15,ask us,75\n", "--column"),
        (TOP + "date,open" + END, "line 6: a second table starts"),
        ("date,close\nJan-02,70\nJan-03,71\nJan-04,72\n", "lack a year"),
        ("price,volume\n1901,70\n1902,71\n1903,72\n", "no rows with dates"),
        ("date,close\n", "no rows with dates"),
        ("close\n70.5\n71.5\n", "no rows with dates"),
        (" \n", "is empty"),
        ("<!DOCTYPE html><html>2024-01-15,70</html>", "web page"),
        (bytes(range(256)) * 4, "not text"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"\x1f\x8b and no more", "damaged gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals(content, message, write):
    with pytest.raises(InputError, match=message):
        series_of(write(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "Brent"}, "no column 'Brent'.*'close'"),
        ({"sheet": "Data"}, "not a workbook"),
        ({"encoding": "klingon"}, "--encoding 'klingon'"),
        ({"date_format": "dd/mm/yyyy"}, "strptime"),
        ({"market": "dubai"}, "Unknown market"),
        ({"as_of": "2020-01-01"}, "no rows on or before 2020-01-01"),
    ],
)
def test_wrong_options(options, message, write):
    with pytest.raises(InputError, match=message):
        series_of(write(TOP), **options)


def test_missing_sources(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'brent'"):
        series_of("brnet")
    with pytest.raises(InputError, match="Cannot read"):
        series_of(tmp_path)
    with pytest.raises(InputError, match="type list"):
        series_of([70.0, 71.0])


@pytest.mark.parametrize("trend", [0, 0.5, -0.5])
@pytest.mark.parametrize("spread", [0.02, 0.5, -0.5])
def test_a_futures_curve_is_not_taken_for_bars(trend, spread, bars):
    front = bars.close + trend * np.arange(len(bars))
    curve = pd.DataFrame({"date": bars.date, **{f"k{n}": front + n * spread for n in range(4)}})
    with pytest.raises(InputError, match="--column"):
        series_of(curve)


def test_unknown_bars_need_98_percent_containment(bars):
    unknown = bars.drop(columns="volume").set_axis(["date", *"abcd"], axis=1)
    assert series_of(unknown)[0].taken["close"] == "a"
    unknown.loc[:2, "c"] -= 5
    with pytest.raises(InputError, match="--column"):
        series_of(unknown)


def test_too_many_rows_are_refused_before_any_is_read(write, monkeypatch):
    monkeypatch.setattr(files, "_decode", None)
    with pytest.raises(InputError, match="limit is 5,000,000"):
        series_of(write(b"1\n" * 5_000_002))


def test_damaged_files_are_read_or_refused_and_never_crash(bars, write):
    chance, outcomes = random.Random(0), set()
    seeds = [bars[:25].to_csv(index=False, sep=mark, date_format="%d/%m/%Y") for mark in ",;\t"]
    pieces = [*',;\t\n\r"-.:/ ()$e9\0é', "", "9" * 25, "nan", "True", "\n\n", "10:30", "Jan"]
    for _ in range(300):
        text = chance.choice(seeds)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 9]) :]
        try:
            (quotes,) = series_of(write(text))
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert np.isfinite(quotes.close).all()
            assert (quotes.dates[1:] > quotes.dates[:-1]).all()
    assert outcomes == {"read", "refused"}
