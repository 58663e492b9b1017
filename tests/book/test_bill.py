import numpy as np
import pytest

import crudecast
from crudecast.book.bill import check_unit
from tests.api.test_outlook import CLOSE, FLAT, volumes
from tests.markets import history_of


def test_the_bill_is_joint_and_a_swap_narrows_it():
    gallons, last = CLOSE / 42, CLOSE.iloc[-1] / 42
    bought = volumes("2021-02", [100.0] * 12)
    asked = {"volumes": bought, "budget": 1.1 * last, "hedge": f"0.75@{last}", "months": 1}
    result = crudecast.outlook(gallons, **asked, **FLAT)
    unhedged, hedged = result.bill.table.set_index("bill").to_dict("records")
    paths = crudecast.paths(gallons, horizon=280, **FLAT).to_frame().set_index("ds")
    totals = 100 * paths["2021-02":"2022-01"].resample("ME").mean().sum().to_numpy()
    centre = 100 * result.to_frame()["auto"][1:].sum()
    assert [unhedged["centre"], hedged["centre"]] == pytest.approx(
        [centre, 900 * last + centre / 4]
    )
    assert unhedged["hi-95"] == pytest.approx(np.quantile(totals, 0.975))
    assert unhedged["hi-95"] < 0.99 * 100 * result.to_frame()["auto-hi-95"][1:].sum()
    assert unhedged["over-budget"] == np.mean(totals > 1320 * last)
    assert hedged["hi-95"] == pytest.approx(900 * last + unhedged["hi-95"] / 4)
    assert hedged["over-budget"] == np.mean(totals > 1680 * last) < unhedged["over-budget"]


def test_past_months_cost_what_they_averaged_and_a_full_hedge_is_certain(tmp_path):
    (tmp_path / "v.csv").write_text("month,gallons\n2020-12,30\n2021-01,0\n2021-02,0.1\n")
    asked = {"volumes": tmp_path / "v.csv", "budget": 30.3, "hedge": "1@30.3", "unit": "USD/gal"}
    result = crudecast.outlook(CLOSE, **asked, **FLAT)
    bills = result.bill.table
    assert bills["centre"][0] == pytest.approx(
        30 * CLOSE["2020-12"].mean() + result.frame["auto"][1] / 10
    )
    assert bills["over-budget"].tolist() == [1, 0]
    assert bills["lo-95"][1] == bills["hi-95"][1]
    assert "actual averages" in " ".join(result.notes)


def test_every_hedge_counts():
    asked = {"volumes": volumes("2021-02", [100, 100]), "hedge": ["0.5@50", "0.25@70"]}
    result = crudecast.outlook(CLOSE, months=1, **asked, **FLAT)
    floating = 25 * result.to_frame()["auto"][1:].sum()
    assert result.bill.table["centre"][1] == pytest.approx(100 * 50 + 50 * 70 + floating)
    assert "50% hedged at 50 and 25% hedged at 70" in result.answer()


@pytest.mark.parametrize(
    ("prices", "sensible", "wrong"),
    [
        (CLOSE, [35, 110], [60 / 42, 6000, 60 * 7.45, 0, -60]),
        (CLOSE / 24, [2.45], [2.45 / 3.785, 103, 245]),
        (CLOSE * np.r_[np.ones(130), np.linspace(1, 0.2, 20)], [12, 70], [1.5, 1200]),
        (CLOSE - CLOSE.iloc[-1], [-3, 0, 4], [400]),
        (CLOSE - 100, [-45], [-4500]),
    ],
)
def test_a_strike_is_judged_against_the_range_of_recent_prices(prices, sensible, wrong):
    history = history_of(prices)
    for price in sensible:
        check_unit("--hedge", price, history)
    for price in wrong:
        with pytest.raises(crudecast.InputError, match="cannot be in the unit"):
            check_unit("--hedge", price, history)
