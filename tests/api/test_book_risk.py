import io

import numpy as np
import pandas as pd
import pytest

import crudecast
from benchmarks import books
from tests.futures import by_rank, moving_contracts, still_contracts
from tests.markets import QUIET

DAYS, MONTHS, FRONTS = moving_contracts("wti", 160)  # The last front month is 2021-03.
CURVES = {
    "wti": by_rank(DAYS, MONTHS, FRONTS),
    "brent": by_rank(*moving_contracts("brent", 160, seed=1)),
}
MIXED, START = "wti,CLM21,-2\nbrent,m2,3\nwti,m1,1", "2020-12-10"


def risk(lines, curve=CURVES, heading="market,contract,lots", **options):
    book = pd.read_csv(io.StringIO(f"{heading}\n{lines}"))
    return crudecast.risk(book=book, curve=curve, **QUIET | options)


@pytest.mark.parametrize("horizon", [1, 7])
def test_profit_is_that_of_the_contracts_held_at_the_cutoff(horizon):
    table = risk("wti,2021-06,-2\nwti,m3,5", start=START, horizon=horizon).frame.dropna()
    rows = DAYS.get_indexer(table["cutoff"])
    gain = MONTHS[rows + horizon] - MONTHS[rows]
    expected = -2000 * gain[:, FRONTS[-1] + 3] + 5000 * gain[range(len(rows)), FRONTS[rows] + 2]
    np.testing.assert_allclose(table["pnl"], expected)


def test_a_replay_is_the_live_answer_and_cannot_look_ahead():
    past = risk(MIXED, start=START, no_cache=True).frame.set_index("cutoff").iloc[:, 2:]
    assert pd.Timestamp("2021-01-18") not in past.index  # Only Brent traded.
    for day in ("2020-12-21", "2021-01-12"):
        live = risk(MIXED, as_of=day, no_cache=True).frame
        assert live.iloc[0, 3:].tolist() == past.loc[day].tolist()
    altered = {k: each.mul(1 + 0.05 * (each.index > day), axis=0) for k, each in CURVES.items()}
    other = risk(MIXED, altered, start=START).frame.set_index("cutoff").iloc[:, 2:]
    assert other[:day].equals(past[:day])
    assert not other.equals(past)


def test_still_contracts_give_nothing():
    asked = {"curve": {"wti": still_contracts("2021-01-20")}, "horizon": 3}
    lines = "wti,m1,4\nwti,2021-03,-1"
    assert not risk(lines, start=START, **asked).frame.iloc[:, 2:].any(axis=None)
    live = risk(lines, replay="2020-09-01:2020-12-01", **asked)
    assert not live.frame.iloc[:, 2:].any(axis=None)
    assert live.tables["worst"].empty


def test_contributions_add_up_and_follow_the_lines():
    result = risk("wti,m2,3\nwti,m2,-1", as_of="2021-01-12")
    assert result.tables["contributions"]["share"].tolist() == pytest.approx([1.5, -0.5])
    assert result.frame["var-99"][0] == pytest.approx(2000 * 0.6 * 2.33, rel=0.5)
    result, measures = risk(MIXED, table="contributions"), ["var-99", "es-97.5"]
    np.testing.assert_allclose(result.to_frame()[measures].sum(), result.frame[measures].iloc[0])


def test_physical_volumes_are_valued_on_spot_or_the_front_contract():
    jet, heading = CURVES["brent"]["m4"] / 30, "market,contract,quantity,unit"
    asked = {"heading": heading, "start": START, "drivers": {"jet": jet.rename("price")}}
    pnl = risk("jet,spot,10,bbl", unit="USD/gallon", **asked).frame["pnl"]
    np.testing.assert_allclose(pnl, 420 * jet.diff().shift(-1)[START:])
    assert risk("wti,,42000,gal", **asked).frame.equals(risk("wti,m1,1", start=START).frame)
    with pytest.raises(crudecast.InputError, match="state no unit"):
        risk("jet,spot,10,bbl", **asked)


def test_a_replay_repeats_relative_changes_and_takes_a_negative_price_as_it_was():
    curve = CURVES["wti"].copy()
    curve.loc["2020-11-04", "m1"] = -37.0
    result = risk("wti,m1,1\nwti,m5,1", {"wti": curve}, replay="2020-11-02:2020-11-04")
    fifth = curve["m5"].iloc[-1] * curve["m5"]["2020-11-04"] / curve["m5"]["2020-11-02"]
    assert result.tables["replay"]["after"].tolist() == pytest.approx([-37, fifth])


def test_a_scenario_moves_what_goes_with_it():
    price = CURVES["wti"]["m4"].iloc[-1] + 10
    moved = risk(MIXED, scenario=f"wti={price}@2021-06").tables["scenario"]["pnl"] / 1000
    assert moved[0] == pytest.approx(-20)
    assert abs(moved[1] / 3) < 4  # This Brent is independent.
    assert moved[2] == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wti,2021-01,1", "expired on 2020-12-21"),
        ("wti,m40,1", "no quote"),
        ("wti,CLM21 C80,1", "option"),
        ("wti,Jun/Jul 21,1", "not one contract"),
        ("wti,HOM21,1", "no future of wti"),
        ("copper,m1,1", "no known market"),
        ("ulsd,m1,1", "no curve"),
        ("wti,m1,", "no size"),
        ("wti,m1,1,000", "more cells"),
    ],
)
def test_a_line_that_cannot_be_valued_is_refused_by_its_number(line, message, tmp_path):
    (tmp_path / "b.csv").write_text(f"market,contract,lots\nwti,m2,1\n\n{line}\n")
    with pytest.raises(crudecast.InputError, match=f"line 4: .*{message}"):
        crudecast.risk(book=tmp_path / "b.csv", curve=CURVES, **QUIET)


def test_limits_are_refused():
    with pytest.raises(crudecast.InputError, match="5,000 lines"):
        risk("wti,m1,1\n" * 5001)
    with pytest.raises(crudecast.InputError, match="1 to 63"):
        risk(MIXED, horizon=64)


def test_the_page_and_a_table_list_every_breach():
    curve = CURVES["wti"].sub(9.0 * (DAYS >= "2021-01-06"), axis=0)
    asked = QUIET | {"start": START, "table": "breaches"}
    alone = crudecast.risk(curve["m2"], position=1, model="no-change", **asked)
    for result in (alone, risk("wti,m2,1", {"wti": curve}, **asked)):
        [shown] = [b for b in result.document(True).blocks if "Every" in getattr(b, "title", "")]
        assert len(shown.frame) == len(result.to_frame()) == result.scores["breaches"][0] > 0


@pytest.mark.slow
@pytest.mark.parametrize("lines", books.BOOKS.values(), ids=books.BOOKS)
def test_real_books_make_what_their_contracts_did(shared, lines):
    table = books.risk(shared / "data", lines, start=books.START).frame.dropna()
    expected = books.profits(shared / "data", lines)[books.START :]
    np.testing.assert_allclose(table["pnl"], expected, atol=1e-6)
    assert 0.006 <= (-table["pnl"] > table["var-99"]).mean() <= 0.015
