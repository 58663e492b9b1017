import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.api.provenance import provenance
from crudecast.api.requests import ForecastRequest
from tests.markets import QUIET, walk_prices

PRICES = walk_prices()
CHEAP = {"model": "no-change", **QUIET}


def test_the_table_has_nixtlas_layout():
    frame = crudecast.backtest(
        PRICES, model="grnn", start="2021-01-13", horizon=2, level="95,80", **QUIET
    ).to_frame()
    bands = ["", "-lo-80", "-hi-80", "-lo-95", "-hi-95"]
    own = [model + band for model in ("grnn", "no-change") for band in bands]
    assert list(frame) == ["unique_id", "ds", "cutoff", "y", *own]
    assert frame["ds"].dt.day.tolist() == [14, 15, 15, 18, 18, 19]
    assert frame["y"].tolist()[:3] == PRICES.iloc[[-2, -1, -1]].tolist()
    assert frame["y"][3:].isna().all()
    assert frame["no-change"].tolist() == PRICES[-3:].repeat(2).tolist()


@pytest.mark.parametrize(
    ("dates", "market", "following"),
    [
        (pd.bdate_range(end="2024-03-28", periods=100), "wti", "2024-04-01"),
        (pd.bdate_range(end="2024-03-28", periods=100), None, "2024-03-29"),
        (pd.date_range(end="2024-03-29", periods=100), None, "2024-03-30"),
        (pd.date_range(end="2024-03-29 09:00", periods=900, freq="h"), None, "2024-03-29 10:00"),
        (pd.date_range(end="2024-03-29", periods=100, freq="W-FRI"), None, "2024-04-05"),
        (pd.date_range(end="2024-01-31", periods=100, freq="ME"), None, "2024-02-29"),
    ],
)
def test_every_frequency_forecasts_with_the_right_dates(dates, market, following):
    prices = walk_prices(len(dates)).set_axis(dates)
    frame = crudecast.forecast(prices, market=market, horizon=2, **QUIET).to_frame()
    assert frame["ds"].iloc[0] == pd.Timestamp(following)
    assert np.isfinite(frame["auto-lo-95"]).all()


def test_a_long_table_gives_each_series_its_own_forecast():
    series = {"a": PRICES, "b": walk_prices(200, seed=1, end="2020-06-01")}
    table = pd.concat(series, names=["unique_id", "ds"]).rename("y").reset_index()
    result = crudecast.forecast(table, model="grnn", **QUIET)
    for name, rows in result.to_frame().groupby("unique_id"):
        alone = crudecast.forecast(series[name], model="grnn", **QUIET).to_frame()
        assert rows["grnn-hi-80"].tolist() == alone["grnn-hi-80"].tolist()
    assert "b closed at" in str(result)


def test_as_of_ignores_all_that_came_later():
    cut = crudecast.forecast(PRICES[:"2020-12-15"], **CHEAP).to_frame()
    assert crudecast.forecast(PRICES, as_of="2020-12-15", **CHEAP).to_frame().equals(cut)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 0.95}, "Did you mean 95"),
        ({"level": "high"}, "--level high is not a finite number"),
        ({"horizon": 0}, "from 1 to 260"),
        ({"horizon": 261}, "from 1 to 260"),
        ({"seed": -1}, "--seed -1"),
        ({"model": "mxcvr"}, "Did you mean 'mxcrv'"),
        ({"model": "mxcrv"}, "has 330 rows, and mxcrv needs"),
        ({"interval": "kda"}, "Did you mean 'kde'"),
        ({"preset": "papers"}, "Did you mean 'paper'"),
        ({"driver": {}}, "Did you mean 'drivers'"),
        ({"start": "2030-01-01"}, "runs from 2019-10-14 to 2021-01-15"),
        ({"start": "2019-01-01"}, "Start on 2020-01-03 or later"),
        ({"start": None}, "--start is missing"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.backtest(PRICES, **CHEAP | {"start": "2021-01-01"} | options)


def test_results_show_themselves_in_a_notebook():
    result = crudecast.forecast(PRICES, model="vmd-kelm", settings={"window": 32}, **QUIET)
    assert "<table" in result._repr_html_()
    assert result.plot().data
    assert len(result.plot("RIME's convergence").data[0].y) >= 20


def test_the_repeat_command_holds_no_key():
    request = ForecastRequest("https://me:secret@example.org/p.csv?api_key=secret", level=[50, 95])
    command = provenance(request, [], [])["Command"]
    assert command == "crudecast forecast https://example.org/p.csv --level 50 --level 95"


def test_components_add_up_to_the_prices():
    frame = crudecast.decompose(PRICES, start="2020-01-01", progress=False).to_frame()
    assert frame["date"].iloc[0] == pd.Timestamp("2020-01-01")
    for method in ("vmd", "ceemdan"):
        assert frame.filter(like=method).sum(axis=1).to_numpy() == pytest.approx(frame["close"])


def test_data_says_what_it_understood(tmp_path):
    lines = [
        "Fecha;Cierre",
        *(
            f"{day:%d.%m.%Y};{p:.2f}".replace(".", ",").replace(",", ".", 2)
            for day, p in PRICES.items()
        ),
    ]
    (tmp_path / "oil.csv").write_text("\n".join([*lines, "18.01.2021;"]))
    result = crudecast.data(tmp_path / "oil.csv")
    assert list(result.to_frame()) == ["date", "close"]
    assert result.to_frame()["close"].tolist() == PRICES.round(2).tolist()
    for words in ("330 daily prices", "Cierre", "no price", "kurtosis", "Dickey-Fuller", "Largest"):
        assert words in str(result)


def test_every_model_is_listed_and_described():
    frame = crudecast.models().to_frame()
    assert {"auto", "mxcrv", "dmkl", "sparse-logistic", "volatility"} <= set(frame["model"])
    assert frame["description"].str.len().min() > 10
    assert (
        "lstm.units=100" in crudecast.models("mxcrv", preset="paper").to_frame()["settings"].item()
    )
