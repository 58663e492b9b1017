import numpy as np
import pandas as pd
import pytest

import crudecast
from tests.browser import check_page, chromium
from tests.futures import QUICK, still_contracts
from tests.markets import QUIET, walk_prices

CLOSE = walk_prices(150)
FLAT = QUICK | {"settings": {"members": "no-change"}}


def volumes(first, quantities):
    months = pd.period_range(first, periods=len(quantities), freq="M").astype(str)
    return pd.DataFrame({"month": months, "volume": quantities})


def test_months_average_the_days_so_far_and_the_librarys_paths():
    result = crudecast.outlook(CLOSE, months=2, level=50, **FLAT)
    rows = result.to_frame()
    assert list(rows)[:7] == ["unique_id", "ds", "cutoff", "y", "auto", "auto-lo-50", "auto-hi-50"]
    assert rows["ds"].astype(str).tolist() == ["2021-01-31", "2021-02-28", "2021-03-31"]
    drawn = crudecast.paths(CLOSE, horizon=70, **FLAT)
    paths = drawn.to_frame().set_index("ds")
    known = pd.DataFrame(dict.fromkeys(paths, CLOSE["2021":]))
    means = pd.concat([known, paths[:"2021-03"]]).resample("ME").mean()
    np.testing.assert_allclose(
        rows[["auto-lo-50", "auto-hi-50"]].T, means.quantile([0.25, 0.75], 1)
    )
    centres = pd.concat([CLOSE["2021":], drawn.bands["centre"][:"2021-03"]])
    np.testing.assert_allclose(rows["auto"], centres.resample("ME").mean())
    assert result.periods["period"].tolist() == ["2021Q1"]
    assert result.periods["hi-50"][0] == pytest.approx(means.mean().quantile(0.75))


def test_a_month_that_is_over_is_fixed_and_counts_toward_its_year():
    close = walk_prices(330, end="2020-12-31")
    result = crudecast.outlook(close, months=0, **QUICK)
    assert result.to_frame().iloc[0, 3:9].tolist() == pytest.approx([close["2020-12"].mean()] * 6)
    year = result.periods.set_index("period").loc["2020"]
    assert year.tolist() == pytest.approx([close["2020"].resample("ME").mean().mean()] * 5)


def test_a_front_month_series_is_each_contract_until_it_expires():
    curve = still_contracts("2021-01-15")
    result = crudecast.outlook(curve["m1"], market="wti", curve=curve, months=6, **QUICK)
    rows = result.to_frame()
    later = still_contracts("2021-04-30")["m1"]
    expected = (later - later["2021-01-15"] + 70)["2021":].resample("ME").mean()
    for column in ("auto", "auto-lo-95", "auto-hi-95", "curve"):
        np.testing.assert_allclose(rows[column][:4], expected)
    assert rows["auto"].iloc[-1] == 80
    assert "ends with m6, which expires on 2021-06-22" in " ".join(result.notes)


def test_a_spot_price_keeps_its_usual_gap_to_the_curve():
    close = 60 + walk_prices(150, end="2020-12-31") / 100  # Too calm to revert.
    curve = pd.DataFrame({"m1": close - 5, "m13": close + 7}).iloc[:-1]
    result = crudecast.outlook(close, curve=curve, **FLAT)
    rows = result.to_frame().iloc[1:]
    np.testing.assert_allclose(rows["auto"], close.iloc[-1] + np.arange(0.5, 12), atol=0.07)
    assert "stands 5.00 above the curve's m1" in result.document().blocks[1].words
    assert "m1 is taken to expire at the end of 2020-12" in " ".join(result.notes)
    assert "The curve of 2020-12-30 is used" in " ".join(result.notes)
    stale = crudecast.outlook(close, curve=curve.iloc[:-4], **FLAT)
    assert "so it is not followed" in " ".join(stale.notes)
    assert "curve" not in stale.to_frame()


def test_the_date_format_reaches_the_volumes(tmp_path):
    (tmp_path / "v.csv").write_text("month,volume\n01/02/2021,3\n01/03/2021,4\n")
    asked = {"volumes": tmp_path / "v.csv", "date_format": "%d/%m/%Y", "months": 1}
    result = crudecast.outlook(CLOSE, **asked, **FLAT)
    assert result.bill.table["centre"][0] == pytest.approx(result.frame["auto"][1:] @ [3, 4])


def test_an_evaluation_starts_from_month_ends_and_scores_against_the_last_close():
    close = walk_prices(200)
    curve = pd.DataFrame({"m1": close + 1, "m3": close + 1})
    result = crudecast.outlook(close, curve=curve, months=2, start="2020-08-01", **FLAT)
    rows, means = result.to_frame(), close[:"2020"].resample("ME").mean()
    cutoffs = ["2020-08-31", "2020-09-30", "2020-10-30", "2020-11-30", "2020-12-31"]
    assert rows["cutoff"][::2].astype(str).tolist() == cutoffs
    np.testing.assert_allclose(rows["y"], means.reindex(rows["ds"]))
    np.testing.assert_allclose(rows["last-average"][::2], means["2020-08":])
    np.testing.assert_allclose(rows["curve"], close[rows["cutoff"]] + 1)
    first = rows[::2]
    errors = (
        first[["no-change", "auto", "last-average", "curve"]].sub(first["y"], axis=0).pow(2).sum()
    )
    scores = result.scores.iloc[0]
    assert scores["n"] == 4
    assert scores[errors.index[1:]].tolist() == pytest.approx(errors[1:] / errors.iloc[0])
    assert "too short to judge" in result.answer()
    assert "has no record" in repr(crudecast.outlook(close, start="2020-12-01", **FLAT))


@pytest.mark.parametrize("frequency", ["W-FRI", "MS", "ME"])
def test_weekly_and_monthly_series_work(frequency):
    close = CLOSE.set_axis(pd.date_range(end="2021-01-31", periods=len(CLOSE), freq=frequency))
    rows = crudecast.outlook(close, months=24, **FLAT).to_frame()
    assert rows["y"][0] == pytest.approx(close["2021":].mean())
    np.testing.assert_allclose(rows["auto"][1:3], close.iloc[-1])
    assert rows["auto"][1:].between(close.mean(), close.iloc[-1] + 1e-9).all()
    assert (rows["auto-lo-80"] < rows["auto-hi-80"])[1:].all()
    assert crudecast.risk(close, position=1, horizon=2, **FLAT).to_frame()["var-99"][0] > 0


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"months": 25}, "--months 25 .* 0 to 24"),
        ({"months": 24, "paths": 1_000_000}, "the limit is 50,000,000"),
        ({"curve": (CLOSE / 42).to_frame("m1")}, "not in the same unit"),
        ({"curve": (CLOSE * 7.5).to_frame("m1"), "start": "2020-12-01"}, "not in the same unit"),
        ({"budget": 60}, "need --volumes"),
        ({"hedge": "50@60"}, "--hedge 50@60 is not a fraction"),
        ({"hedge": "0.5@2,45"}, "--hedge 0.5@2,45 is not a fraction"),
        ({"hedge": "0.5@60,0.6@61"}, "add up to 1.1"),
        ({"volumes": volumes("2021-02", [1]), "budget": 2.5}, "--budget, 2.5, cannot be in"),
        ({"volumes": volumes("2021-02", [1]), "hedge": ["0.1@60", "0.1@6000"]}, "--hedge, 6,000"),
        ({"volumes": volumes("2020-06", [1] * 9)}, "has 2020-06, for which"),
        ({"hedge": "0.5"}, "write 0.5@2.45"),
        ({"volumes": volumes("2021-02", [1, -1])}, "-1 for 2021-03"),
        ({"volumes": volumes("2021-02", [1, None])}, "no number for 2021-03"),
        ({"volumes": volumes("2021-02", [0, 0])}, "no quantity above 0"),
        ({"volumes": volumes("2023-01", [1, 1])}, "ends in 2023-02.* to 2023-01"),
        ({"volumes": volumes("2020-11", [1, 1])}, "ends in 2020-12"),
        ({"volumes": volumes("2020-01", [1] * 13)}, "has 2020-01, for which"),
        ({"volumes": volumes("2021-02", [1]), "start": "2020-12-01"}, "cannot go with --start"),
        ({"start": "2021-01-04"}, "No month's last trading day"),
    ],
)
def test_bad_questions_are_refused(asked, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.outlook(CLOSE, **asked)


def test_hourly_prices_are_refused():
    with pytest.raises(crudecast.InputError, match="has hourly prices"):
        crudecast.outlook(CLOSE.set_axis(pd.date_range("2021-01-04", periods=150, freq="h")))


@pytest.mark.slow
def test_pages_draw(tmp_path):
    curve = pd.DataFrame({"m1": CLOSE + 1, "m12": CLOSE - 4})
    bill = {"volumes": volumes("2021-02", [5, 5]), "budget": 60, "hedge": "0.5@60"}
    with chromium() as browser:
        for asked in (bill, {"start": "2020-09-15"}):
            crudecast.outlook(CLOSE, curve=curve, **asked, **QUICK).report(tmp_path / "o.html")
            assert check_page(browser, tmp_path / "o.html") == 3


@pytest.mark.slow
def test_the_curve_beats_the_last_close_on_real_brent(shared):
    spot, curve = (shared / "data" / f"brent_{name}.csv" for name in ("spot", "curve"))
    asked = QUIET | {"curve": curve, "months": 24, "start": "2007-01-01", "paths": 2000}
    scores = crudecast.outlook(spot, **asked).scores.set_index("months")
    assert (scores["auto"][[1, 3, 12, 24]] <= [1.01, 1.01, 0.90, 0.78]).all()
    assert 0.72 <= scores.loc[1:12, "in-80"].mean() <= 0.88
