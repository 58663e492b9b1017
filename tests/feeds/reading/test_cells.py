"""Single columns of dates and numbers."""

# ruff: noqa: RUF001

import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crudecast.errors import InputError
from crudecast.feeds.reading.dates import AmbiguousDates, is_date, parse_date, parse_dates
from crudecast.feeds.reading.numerals import parse_numbers
from crudecast.feeds.reading.shapes import CellError


def column(*cells):
    return np.array(cells, object)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("13 févr. 2024", "2024-02-13"),
        ("mar. 13 févr. 2024", "2024-02-13"),
        ("13. März 2024", "2024-03-13"),
        ("13 de diciembre de 2024", "2024-12-13"),
        ("13 Ağu 2024", "2024-08-13"),
        ("13 мая 2024 г.", "2024-05-13"),
        ("Sept 3rd, 2024", "2024-09-03"),
        ("24년02월13일", "2024-02-13"),
        ("2024/02/13(火)", "2024-02-13"),
        ("Tue Feb 13 09:30:00 EST 2024", "2024-02-13T09:30"),
        ("2024-02-13T09:30:15.250Z", "2024-02-13T09:30:15"),
        ("2/13/2024 12:05 AM", "2024-02-13T00:05"),
        ("20240213 093000", "2024-02-13T09:30"),
        ("2024-02", "2024-02-01"),
        ("2024M02", "2024-02-01"),
        ("202402", "2024-02-01"),
        ("02/2024", "2024-02-01"),
        ("Feb-86", "1986-02-01"),
        ("2024 Q3", "2024-07-01"),
        ("1987", "1987-01-01"),
        ("45335.39583", "2024-02-13T09:30"),
    ],
)
def test_date_spellings(cell, expected):
    assert parse_dates(column(cell))[0][0] == np.datetime64(expected)


@pytest.mark.parametrize("cell", ["75.25", "2024.12", "1.234.567", "12,345,678", "24-Jan", "m12"])
def test_what_is_not_a_date(cell):
    assert not is_date(cell)


@given(
    st.lists(st.dates(datetime.date(1900, 1, 1), datetime.date(2199, 1, 1)), max_size=30),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%Y.%m.%d", "%b %d, %Y", "%d-%B-%Y", "%Y%m%d"]),
)
def test_one_clear_date_settles_the_whole_column(days, layout):
    days = [*days, datetime.date(2024, 1, 13)]
    dates, _ = parse_dates(column(*(day.strftime(layout) for day in days)))
    np.testing.assert_array_equal(dates, np.array(days, "M8[s]"))


def test_dates_that_read_both_ways_need_a_format():
    cells = column("01/01/2024", "01/02/2024", "01/03/2024")
    with pytest.raises(AmbiguousDates, match="'%d/%m/%Y' or '%m/%d/%Y'") as caught:
        parse_dates(cells)
    assert caught.value.row == 1
    assert parse_dates(cells, "%d/%m/%Y")[0][2] == np.datetime64("2024-03-01")
    assert parse_dates(cells, "%m/%d/%Y")[0][2] == np.datetime64("2024-01-03")


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        (("13/01/2024", "14/01/2024", "01/15/2024"), "'01/15/2024' is not a real date"),
        (("2023-02-28", "2023-02-29"), "'2023-02-29' is not a real date"),
        (("2024-11-01", "2024-12-01", "13/01/2024", "14/01/2024"), "swapped"),
    ],
)
def test_spoilt_dates_are_refused(cells, problem):
    with pytest.raises(CellError, match=problem):
        parse_dates(column(*cells))


def test_options_take_one_clear_date():
    for value in ("2024-03-28", "20240328", "28 Mar 2024", datetime.date(2024, 3, 28)):
        assert repr(parse_date(value, "--start")) == repr(np.datetime64("2024-03-28"))
    assert parse_date("2024-03-28 10:00", "--start") == np.datetime64("2024-03-28T10")
    for value in ("01/02/2024", "2024-02-30", "2024", "yesterday", ""):
        with pytest.raises(InputError, match=r"--start .* YYYY-MM-DD"):
            parse_date(value, "--start")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ("$1,234.50", "-$3.10", "$-3.10", "(37.63)", "37.63-"),
            [1234.5, -3.1, -3.1, -37.63, -37.63],
        ),
        (("1.234,5", "1 234,5", "−2,5 €", "1.234"), [1234.5, 1234.5, -2.5, 1234]),
        (("1'234.5", "12,34,567.5", "７５.５"), [1234.5, 1234567.5, 75.5]),
        (("307.64K", "1.5M", "2B", "1.5e-3", ".5"), [307640, 1.5e6, 2e9, 0.0015, 0.5]),
        (("0,987", "1,012"), [0.987, 1.012]),
        (("987", "1.012"), [987, 1012]),
        (("", ".", "-", "N/A", "#N/A N/A", "null", "Not Available", 2.5), [*[np.nan] * 7, 2.5]),
    ],
)
def test_number_spellings(cells, expected):
    values, unreadable, note = parse_numbers(column(*cells), "", "\t")
    np.testing.assert_array_equal(values, expected)
    assert (len(unreadable), note) == (0, "")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_round_as_float_does(numbers):
    values, _, _ = parse_numbers(column(*map(repr, numbers)), ".", ",")
    np.testing.assert_array_equal(values, numbers)


@pytest.mark.parametrize("cell", ["about 75", "75.5²", "75,5", "7 5", "1.2.3", "inf", "1e999"])
def test_what_is_not_a_number(cell):
    assert parse_numbers(column("74.1", "74.2", cell), "", ",")[1].tolist() == [2]


def test_a_doubtful_comma_follows_the_table_or_is_reported():
    cells = column("2,345", "2,401")
    assert parse_numbers(cells, ",", "\t")[0][0] == 2.345
    assert parse_numbers(cells, ".", "\t")[0][0] == 2345
    values, _, note = parse_numbers(cells, "", ",")
    assert values[0] == 2345
    assert "thousands" in note
    with pytest.raises(CellError, match="decimals or thousands"):
        parse_numbers(cells, "", "\t")
