import numpy as np
import pandas as pd
import pytest

from crudecast.errors import InputError
from crudecast.feeds.options import Reading
from crudecast.feeds.volumes import read_volumes
from tests.feeds.test_curves import curve_of
from tests.feeds.test_volume_units import priced
from tests.markets import series_of


def test_a_side_table_is_sorted_and_holds_each_date_once(write):
    rows = "19.01.2024;-1,5;\n12.01.2024;2,5;1\n12.01.2024;2,5;1\n"
    table = curve_of(write(f"Week_Ending;M1;M2\n{rows}"))
    assert list(table.index) == [pd.Timestamp("2024-01-12"), pd.Timestamp("2024-01-19")]
    np.testing.assert_array_equal(table, [[2.5, 1], [-1.5, np.nan]])
    with pytest.raises(InputError, match="two values for 2025-03-01"):
        curve_of(write("month,m1\n2025-03,1\n2025-03,2\n"))


def test_a_side_file_shares_the_date_format_only_if_it_needs_one(write):
    target = Reading(date_format="%d/%m/%Y", sheet="Prices", encoding="utf-16", column="close")
    for date, month in (("01/07/2024", "2024-07"), ("01/31/2024", "2024-01")):
        volumes = read_volumes(write(f"month,volume\n{date},5\n"), target, priced(""))
        assert volumes.to_dict() == months(month, 5)


def months(first, *quantities):
    index = pd.period_range(first, periods=len(quantities), freq="M")
    return dict(zip(index, quantities, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("month,volume,site\n2024-07,5,a\n2024-07,5,b\n2024-07,7,c\n", months("2024-07", 17)),
        ("month,volume\nJul-24,5\nJul-24,5\nJul-24,5\nAug-24,1\n", months("2024-07", 15, 1)),
        ("month,volume\n2024-07,5\n2024-08,6\nTotal,11\n", months("2024-07", 5, 6)),
        ("month,volume\n2024 Q3,9\n2024-10,4\n2024-08,1\n", months("2024-07", 3, 4, 3, 4)),
        ("period,volume\n3Q24,9\nQ4-24,6\n", months("2024-07", 3, 3, 3, 2, 2, 2)),
        ("quarter,volume\n2024-09-30,9\n2024-12-31,6\n", months("2024-07", 3, 3, 3, 2, 2, 2)),
        ("year,quarter,volume\n2024,4,9\n2025,Q1,6\n", months("2024-10", 3, 3, 3, 2, 2, 2)),
        ("year,volume\n2024,12\n2025,24\n", months("2024-01", *[1] * 12, *[2] * 12)),
        ("year,month,volume\n2024,12,3\n2025,1,4\n", months("2024-12", 3, 4)),
        ("month,volume\n2024-07,9\n2024-10,6\n", months("2024-07", 9) | months("2024-10", 6)),
        ("month;volume\n2024-07;40.000\n2024-08;40.500\n", months("2024-07", 40_000, 40_500)),
        ('month,volume\n2024-07,"40,000"\n', months("2024-07", 40_000)),
        ("month,volume\n2024-07,400 bbl\n2024-08,5 barrels\n", months("2024-07", 400, 5)),
    ],
)
def test_volumes_are_added_by_month_and_longer_periods_spread(write, text, expected):
    assert read_volumes(write(text), Reading(), priced("USD/barrel")).to_dict() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,volume\n2024-07-01,9\n2024-10-01,9\n", "one month or for all the months"),
        ("quarter,volume\n2024-08-01,9\n2024-11-01,9\n", "one month or for all the months"),
        ("month;volume\n2024-07;40.125\n", "line 2.*decimals or thousands"),
        ("month;volume\n2024-07;40,000\n", "line 2.*decimals or thousands"),
        ("month\tvolume\n2024-07\t40.000\n", "line 2.*decimals or thousands"),
        ("month,volume\n2024-07,4 kb/d\n", "line 2: '4 kb/d' is not a plain quantity"),
        ("month,volume\n2024-07,4\n,5\n2024-08,6\n", "line 3: '' is not a month"),
        ("month,volume\n2024-07,4\n2024-08,6\nSummer 25,9\n", "line 4: 'Summer 25' is not a month"),
    ],
)
def test_doubtful_volumes_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_volumes(write(text), Reading(), priced("USD/gallon"))


def test_a_doubtful_point_refuses_a_price_but_only_costs_a_volume_column(write):
    with pytest.raises(InputError, match=r"line 2: the point in '40\.125' could mark"):
        series_of(write("date;close\n2024-07-01;40.125\n2024-07-02;40.250\n"))
    (quotes,) = series_of(write("date;close;volume\n2024-07-01;70;1.250\n2024-07-02;71;2.500\n"))
    assert quotes.close.tolist() == [70, 71]
    assert "Left out 'volume'" in " ".join(quotes.notes)


def test_a_curve_loses_no_column_and_its_zeros_are_no_quotes(write):
    rows = "2020-04-20,-37.63,20.43s,0,a\n2020-04-21,0,0,0,b\n2020-04-22,13.78,20.69s,23.76,c\n"
    curve = curve_of(write(f"date,m1,M2,m3,source\n{rows}"))
    expected = [[-37.63, 20.43, np.nan], [np.nan] * 3, [13.78, 20.69, 23.76]]
    np.testing.assert_array_equal(curve[["m1", "m2", "m3"]], expected)
    assert "Did not use 1 column: 'source'." in curve.attrs["notes"]
    with pytest.raises(InputError, match="line 2: 'bid 71' in column 'm2'"):
        curve_of(write("date,m1,m2\n2024-06-13,70,bid 71\n2024-06-14,70,bid 72\n"))
    with pytest.raises(InputError, match="two columns for m2"):
        curve_of(write("date,m1,m2,m2\n2024-06-13,70,71,72\n"))


def test_a_bad_cell_is_told_only_of_options_that_reach_its_file(write):
    path = write("date,m1\n2024-07-01,5\n2024-07-02,6\n2024-07-03,lots\n")
    with pytest.raises(InputError, match=r"line 4: 'lots'.*Correct or empty") as beside:
        curve_of(path)
    assert "--" not in str(beside.value).partition("line 4")[2]
    with pytest.raises(InputError, match=r"line 4: 'lots'.*--column.*--encoding"):
        series_of(write(path.read_text().replace("m1", "price")))
