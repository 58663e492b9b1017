import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.engine import executors
from tests.api.test_outlook import volumes
from tests.futures import QUICK, by_rank, moving_contracts, still_contracts
from tests.markets import QUIET, walk_prices

CURVE = by_rank(*moving_contracts("brent", end="2021-01-29"))
BRENT = CURVE["m1"]
JET = ((BRENT + walk_prices(330, 3, "2021-01-29", 9)) / 42).dropna().rename("close")
ASKED = QUIET | {"model": "no-change", "paths": 400, "months": 3, "unit": "USD/gallon"}
BOUGHT = {"volumes": volumes("2021-02", [4200, 8400]), "curve": {"brent": CURVE}}
STRIKE, LAST = round(JET.iloc[-1], 2), round(BRENT.iloc[-1])


def hedges(*rows):
    return pd.DataFrame(rows, columns="month index type volume unit strike premium".split())  # noqa: SIM905


def outlook(*rows, **asked):
    return crudecast.outlook(JET, hedges=hedges(*rows) if rows else None, **ASKED | BOUGHT | asked)


def test_options_pay_what_is_summed_by_hand_on_the_librarys_paths():
    call, put = ("call", 100, "bbl", 42 * STRIKE, 4.2), ("put", -999, "", STRIKE - 0.05, 0.02)
    result = outlook(("2021-03", "", *call), ("2021-02", "", *put), budget=STRIKE)
    paths = crudecast.paths(JET, horizon=70, model="no-change", paths=400, **QUIET).to_frame()
    february, march = paths.set_index("ds").resample("ME").mean().to_numpy()[:2]
    pays = 4200 * np.maximum(march - STRIKE, 0) - 999 * np.maximum(STRIKE - 0.05 - february, 0)
    bill = 4200 * february + 8400 * march - pays + 420 - 999 * 0.02
    total, cover = result.tables["bill"].iloc[-1], result.tables["cover"].iloc[-1]
    expected = np.quantile(bill, [0.5, 0.1, 0.9])
    assert total[["hedged", "hedged-lo-80", "hedged-hi-80"]].tolist() == pytest.approx(expected)
    assert cover["owed-99"] == pytest.approx(np.quantile(-pays, 0.99))
    assert cover["hedged-over-budget"] == np.mean(bill > 12600 * STRIKE)
    assert cover["cover"] == pytest.approx(1 / 3)
    assert result.answer().startswith("The bill for 12,600 gallons")


def test_a_full_swap_fixes_the_bill_a_call_caps_it_and_another_index_leaves_risk():
    def total(index, kind, strike, premium):
        rows = [
            (m, index, kind, v, "gal", strike, premium) for m, v in BOUGHT["volumes"].to_numpy()
        ]
        return outlook(*rows).tables["bill"].iloc[-1]

    fixed = total("", "swap", STRIKE, 0).filter(regex="^hedged").tolist()
    assert fixed == pytest.approx([12600 * STRIKE] * 5, abs=1e-6)
    capped = total("", "call", STRIKE, 0.1)
    assert capped["hedged-lo-80"] < capped["hedged-hi-95"] == pytest.approx(12600 * (STRIKE + 0.1))
    basis = total("brent", "swap", LAST / 42, 0)
    hedged, plain = (basis[f"{n}-hi-80"] - basis[f"{n}-lo-80"] for n in ("hedged", "unhedged"))
    assert 0.05 * plain < hedged < 0.6 * plain


def test_a_replay_and_a_scenario_settle_every_line_in_the_bills_currency():
    rate = walk_prices(330, 5, "2021-01-29", 1.2)
    cases = {"replay": "2020-06-01:2020-06-02", "scenario": "brent=90@2021-03"}
    result = outlook(("2021-03", "BRN", "swap", 50, "", LAST, 0), currency="EUR", fx=rate, **cases)
    jet, brent, euro = (s.iloc[-1] * s["2020-06-02"] / s["2020-06-01"] for s in (JET, BRENT, rate))
    # Today's third contract is the front one all March.
    brent *= CURVE["m3"].iloc[-1] / BRENT.iloc[-1]
    paid = (12600 * jet - 50 * (brent - LAST)) / euro
    assert result.tables["replay"]["hedged"].iloc[-1] == pytest.approx(paid)
    march = result.tables["scenario"].iloc[1]
    assert march["brent"] == pytest.approx(90)
    assert 42 * march["fuel"] == pytest.approx(90 + 42 * JET.iloc[-1] - LAST, rel=0.15)
    assert result.tables["scenario-lines"]["gain"][0] == pytest.approx(
        50 * (90 - LAST) / march["fx"]
    )


def test_a_driver_can_be_an_index_and_a_curve_in_another_unit_is_not_the_fuels():
    row = ("2021-03", "brent", "swap", 50, "", LAST, 0)
    for result in (outlook(), outlook(row, curve=None, drivers={"brent": BRENT})):
        assert result.curve is None
        assert 0.7 < result.tables["ratios"].set_index("index")["removes"]["brent"] < 1
        assert "not used" not in " ".join(result.notes)


def test_a_policys_replay_is_the_live_bill_and_cannot_see_later_prices():
    asked, day = ASKED | {"hedge": "0.5@brent", "months": 2}, "2020-10-30"
    bills = crudecast.outlook(JET, curve={"brent": CURVE}, start="2020-09-01", **asked).tables[
        "bill"
    ]
    then = bills[bills["cutoff"] == day].reset_index(drop=True)
    live = crudecast.outlook(JET[:day], curve={"brent": CURVE[:day]}, **asked).tables["bill"]
    pd.testing.assert_frame_equal(then[live.columns], live, check_exact=True)
    # Brent's November average is all of the January contract, which is m2 on the last of October.
    swap = (BRENT["2020-11"].mean() - CURVE["m2"][day]) / 84
    assert then["paid-hedged"][0] == pytest.approx(JET["2020-11"].mean() - swap)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({0: "2022-03"}, "outside the outlook"),
        ({1: "wti"}, "--curve wti=FILE"),
        ({1: "dubai"}, "is unknown"),
        ({2: "collar"}, "none of swap"),
        ({4: "gallon"}, "cannot be in the unit"),
        ({5: None}, "no strike"),
        ({6: 5000}, "The premium"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(changed, message, tmp_path):
    good = ("2021-03", "brent", "call", 50, "barrel", LAST, 1)
    bad = [changed.get(at, cell) for at, cell in enumerate(good)]
    hedges(good, bad).to_csv(tmp_path / "h.csv", index=False)
    with pytest.raises(crudecast.InputError, match=f"line 3: .*{message}"):
        crudecast.outlook(JET, hedges=tmp_path / "h.csv", **ASKED | BOUGHT)


def test_a_replay_of_still_contracts_gains_nothing():
    curve = still_contracts("2021-01-15", 330, listed=18)
    volumes = pd.DataFrame({"month": ["2021-03", "2021-06"], "volume": 100})
    asked = {"market": "wti", "curve": curve, "volumes": volumes, "hedge": "1@curve"}
    result = crudecast.outlook(curve.m1, replay="2020-03-02:2020-09-01", **asked, **QUICK)
    assert result.tables["replay"]["gain"].tolist() == pytest.approx([0] * 3, abs=1e-6)


def test_a_policys_replay_is_the_same_cold_cached_and_on_workers(monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)
    asked = ASKED | {"hedge": "0.5@brent", "months": 2, "start": "2020-09-01"}
    cold, *others = (
        crudecast.outlook(JET, curve={"brent": CURVE}, **asked | how).tables["bill"]
        for how in ({"no_cache": True}, {"jobs": 2}, {})
    )
    for each in others:
        pd.testing.assert_frame_equal(each, cold, check_exact=True)
