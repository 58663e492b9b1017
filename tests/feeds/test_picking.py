"""Naming a series, a column and drivers within one source; and other libraries' frames."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.errors import InputError
from crudecast.frames import to_pandas
from tests.markets import QUIET, histories_of, history_of, series_of, walk_prices


@pytest.fixture
def long(bars):
    return pd.concat(
        pd.DataFrame(
            {"date": bars.date, "product": name, "pump": bars.close + n, "duty": bars.open + n}
        )
        for n, name in enumerate(["diesel", "petrol"])
    )


@pytest.fixture
def wide():
    prices = {name: walk_prices(seed=n) for n, name in enumerate(["wti", "ovx", "gold"])}
    return pd.DataFrame(prices).rename_axis("date").reset_index()


def test_series_and_column_of_a_long_table(long, bars, write):
    path = write(long)
    for source, options in (
        (path, {"series": "Petrol", "column": "pump"}),
        (f"{path}#petrol#pump", {}),
    ):
        (quotes,) = series_of(source, **options)
        assert quotes.name == "petrol"
        np.testing.assert_allclose(quotes.close, bars.close + 1)
    with pytest.raises(InputError, match=r"no series 'jet'\. Choose from: 'diesel', 'petrol'"):
        series_of(path, series="jet")


def test_a_name_typed_in_another_case_is_the_same_series(long, bars):
    long.iloc[[0, 7], 1] = ["DIESEL", "Diesel."]
    np.testing.assert_allclose(series_of(long, series="diesel", column="pump")[0].close, bars.close)


def test_a_drivers_messages_lead_to_its_series_and_column(long, bars, write):
    path = write(long, "a#1.csv")
    for picked, message in (
        ("", "FILE#SERIES#COLUMN.*'pump', 'duty'"),
        ("#petrol", "FILE#SERIES#COLUMN.*'pump', 'duty'"),
        ("#duty", "FILE#SERIES#duty from: 'diesel', 'petrol'"),
    ):
        with pytest.raises(InputError, match=message):
            history_of(bars, drivers={"x": f"{path}{picked}"})
    history = history_of(bars, drivers={"x": f"{path}#petrol#duty"})
    np.testing.assert_allclose(history.drivers["x"], bars.open + 1)


def test_series_named_by_two_columns_or_by_either_of_two(long, bars):
    areas = pd.concat([long.assign(area="UK"), long.assign(area="FR", pump=long.pump + 10)])
    names = [each.name for each in series_of(areas, column="pump")]
    assert names == ["diesel / UK", "petrol / UK", "diesel / FR", "petrol / FR"]
    (quotes,) = series_of(areas, series="petrol / FR", column="pump")
    np.testing.assert_allclose(quotes.close, bars.close + 11)
    coded = long.assign(code=long["product"].str[0] + "X")
    np.testing.assert_allclose(
        series_of(coded, series="pX", column="pump")[0].close, bars.close + 1
    )


def test_other_columns_as_drivers_equal_the_same_given_apart(wide):
    asked = {"model": "linear", "start": "2020-12-01", "horizon": 1} | QUIET
    apart = {name: wide[["date", name]] for name in ("ovx", "gold")}
    own = crudecast.backtest(wide, column="wti", drivers=["ovx", "gold"], **asked).to_frame()
    pd.testing.assert_frame_equal(
        own, crudecast.backtest(wide, column="wti", drivers=apart, **asked).to_frame()
    )
    assert not own.equals(crudecast.backtest(wide, column="wti", **asked).to_frame())


def test_the_price_is_what_the_drivers_leave_even_on_standard_input(wide, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(wide.to_csv(index=False).encode()))
    )
    history = history_of("-", drivers=["ovx", "metal=#gold"], lags={"metal": 1})
    np.testing.assert_allclose(history.close, wide.wti)
    np.testing.assert_allclose(history.drivers["ovx"], wide.ovx)
    np.testing.assert_allclose(history.drivers["metal"], wide.gold.shift())


def test_each_series_of_a_long_table_has_its_own_driver(long, bars):
    for n, history in enumerate(histories_of(long, column="pump", drivers=["duty"])):
        np.testing.assert_allclose(history.drivers["duty"], bars.open + n)
    history = history_of(long, series="diesel", column="pump", drivers=["petrol"])
    np.testing.assert_allclose(history.drivers["petrol"], bars.close + 1)


def test_a_bare_driver_is_never_taken_for_another_source(wide):
    with pytest.raises(InputError, match=r"--driver brent=brent; or choose from: 'wti', 'ovx'"):
        history_of(wide, column="wti", drivers=["brent"])


def test_polars_frames_work_wherever_pandas_frames_do(wide):
    pl = pytest.importorskip("polars")
    curve = pd.DataFrame({"date": wide.date, "m1": wide.wti * 1.05, "m2": wide.wti * 1.1})
    volumes = pd.DataFrame({"month": ["2021-02", "2021-03"], "volume": [10, 20]})
    past = crudecast.backtest(wide, column="wti", model="linear", start="2020-12-01", **QUIET)

    def answers(kind):
        sides = {"drivers": {"x": kind(wide[["date", "ovx"]])}, "curve": kind(curve)}
        asked = {"column": "wti", "model": "no-change", "months": 2, "paths": 200, "market": "wti"}
        outlook = crudecast.outlook(kind(wide), volumes=kind(volumes), **sides | asked | QUIET)
        scores = crudecast.score(kind(past.to_frame()), data=kind(wide[["date", "wti"]]))
        return [repr(each) + each.to_frame().to_csv() for each in (outlook, scores)]

    assert answers(pl.from_pandas) == answers(lambda frame: frame)
    assert answers(lambda frame: pl.from_pandas(frame).lazy()) == answers(lambda frame: frame)


def test_polars_types_keep_their_values():
    pl = pytest.importorskip("polars")
    times = pd.date_range("2024-03-09", periods=3, tz="America/New_York", unit="us")
    given = pl.DataFrame({"at": list(times), "n": [1, None, 3], "name": ["a", None, "NA"]})
    frame = to_pandas(given.with_columns(day=pl.col("at").dt.date(), pair=pl.struct("n", "name")))
    assert frame["at"].tolist() == list(times)
    assert str(frame["at"].dt.tz) == "America/New_York"
    assert frame["day"].tolist() == list(times.tz_localize(None))
    assert frame[["n", "name"]].isna().to_numpy().tolist() == [[0, 0], [1, 1], [0, 0]]


@pytest.mark.slow
def test_polars_needs_no_pyarrow():
    pytest.importorskip("polars")
    code = """
import sys; sys.modules["pyarrow"] = None
import datetime, crudecast, polars as pl
days = [datetime.date(2024, 1, n) for n in (8, 9, 10)]
frame = pl.LazyFrame({"ds": days, "y": [70.5, 71, 72], "unique_id": "NA"})
assert crudecast.data(frame).to_frame().iloc[-1].tolist()[1:] == [72, "NA"]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
