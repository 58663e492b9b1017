import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crudecast
from crudecast.evaluation.rivals import comparison
from tests.markets import QUIET, walk_prices

CLOSE = walk_prices(330)
FAST = QUIET | {"model": "linear", "months": 2, "paths": 200}
# A Tuesday, a Saturday, a Sunday after its month's last close, and two more weekdays.
DAYS = ["2020-08-11", "2020-09-12", "2020-11-01", "2020-12-08", "2021-01-12"]
CUTOFFS = ["2020-08-11", "2020-09-11", "2020-10-30", "2020-12-08", "2021-01-12"]
THEIRS = pd.DataFrame(
    [
        (day, str(pd.Period(day, "M") + ahead), round(CLOSE[:day].iloc[-1]) + ahead + 0.5)
        for day in DAYS
        for ahead in range(2)
    ],
    columns=["issued", "month", "price"],
)
NEWEST = THEIRS["price"].tolist()[-2:]
PAST = {"start": "2020-08-01"}
BRENT = {"market": "brent", "quote": "spot"}


def outlook(compare=THEIRS, source=CLOSE, **options):
    return crudecast.outlook(source, compare=compare, **FAST | options)


def test_today_shows_the_newest_issue_that_was_known():
    result = outlook()
    np.testing.assert_array_equal(result.frame["theirs"], [*NEWEST, np.nan])
    assert f"2021-02, theirs (issued 2021-01-12) has {NEWEST[1]:.2f}" in result.answer()
    assert "theirs: It has no price for 2021-03." in result.notes
    assert "x theirs" in repr(result)
    assert "theirs (issued 2021-01-12)" in [t.name for t in result.plot("and theirs").data]
    before = outlook(as_of="2021-01-11")
    assert before.frame["theirs"][0] == THEIRS["price"][7]
    assert "is 46 days old" in " ".join(outlook(THEIRS[:6], as_of="2020-12-17").notes)


def test_the_record_is_scored_from_the_issues_on_the_same_rows(tmp_path):
    curve = pd.DataFrame({"m1": CLOSE - 2, "m4": CLOSE + 3})["2020-09":]
    result = outlook(curve=curve, **PAST)
    rows = []
    for issued, month, price in THEIRS[2:].itertuples(index=False):
        cutoff = CUTOFFS[DAYS.index(issued)]
        if month < "2021":
            live = crudecast.outlook(CLOSE, curve=curve, as_of=cutoff, **FAST).frame
            ours = live.set_index("ds").loc[month, "linear"].item()
            still = CLOSE[month].where(CLOSE[month].index <= cutoff, CLOSE[cutoff]).mean()
            ahead = (pd.Period(month) - pd.Period(cutoff, "M")).n
            rows.append((ahead, *(np.array([ours, price, still]) - CLOSE[month].mean()) ** 2))
    losses = pd.DataFrame(rows, columns=["ahead", "ours", "theirs", "still"])
    sums = losses.groupby("ahead").sum()
    pooled = losses["ours"].sum() / losses["theirs"].sum()
    np.testing.assert_allclose(result.comparison["ratio"], [*sums["ours"] / sums["theirs"], pooled])
    np.testing.assert_allclose(result.scores["theirs"], sums["theirs"] / sums["still"], rtol=1e-6)
    assert f"is {pooled:.3f} of theirs" in result.answer()
    assert result.frame.drop(columns="y").notna().all(axis=None)
    result.save(tmp_path / "past.csv")
    scores = crudecast.score(tmp_path / "past.csv").frame.query("model == 'theirs'")
    np.testing.assert_allclose(scores["u2"] ** 2, result.scores["theirs"], rtol=1e-4)


def test_later_issues_and_prices_change_nothing_earlier():
    later = THEIRS.assign(price=THEIRS["price"].where(THEIRS["issued"] < "2020-10", 999))
    moved = CLOSE.where(CLOSE.index <= "2020-09-14", CLOSE * 1.1)
    for options in ({"as_of": "2020-09-14"}, PAST | {"end": "2020-09-14"}):
        one, other = outlook(THEIRS[:4], **options), outlook(later, moved, **options)
        pd.testing.assert_frame_equal(one.frame.drop(columns="y"), other.frame.drop(columns="y"))


def test_a_months_price_is_unknown_until_it_ends():
    monthly = CLOSE.set_axis(pd.date_range(end="2021-01-01", periods=len(CLOSE), freq="MS"))
    frame = outlook(THEIRS[:2], monthly, **PAST).frame
    assert set(frame["cutoff"].astype(str)) == {"2020-07-01"}


@pytest.mark.parametrize("seed", range(6))
def test_the_test_weighs_the_issues_that_overlap(seed):
    rng = np.random.default_rng(seed)
    months = pd.period_range("1990-01", periods=300, freq="M")[np.r_[0:180:6, 180:300]]
    cutoff, ds = months.start_time + pd.Timedelta(days=9), (months + 2).end_time.normalize()
    ours, n = 2 + np.convolve(rng.normal(0, 0.3, 152), np.ones(3), "valid"), len(months)
    table = pd.DataFrame({"cutoff": cutoff, "ds": ds, "y": 0.0, "a": ours, "b": 2.0})
    gaps, before = ours**2 - 4, cutoff.to_numpy()[:, None] < ds.to_numpy()
    tapered = np.maximum(1 - np.abs(np.subtract.outer(range(n), range(n))) / 7, 0)
    centred = gaps - gaps.mean()
    variance = max(centred @ each @ centred for each in (before & before.T, tapered)) / n**2
    statistic = gaps.mean() * np.sqrt((n - 5 + 6 / n) / n / variance)
    assert comparison(table, "a", "b")["p"][0] == pytest.approx(
        2 * stats.t.sf(abs(statistic), n - 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "Our view\n\nMONTH;Issue date;Price\nJan 2021;13.01.2021;60,5\nFeb 2021;13.01.2021;61,5",
        "date,month,wti,brent\n2021-01-12,2021-01,1,60.5\n2021-01-12,2021-02,,61.5",
        "month,forecast\n2021-02,61.5\n2021-01,60.5",
        "issued,period,price\n2021-01-12,2021 Q1,61.5\n2021-01-12,2021-01,60.5",
    ],
)
def test_files_as_people_write_them(text, tmp_path):
    (path := tmp_path / "bank.csv").write_text(text, "utf-16")
    assert outlook(path, name="Brent").frame["bank"].tolist()[:2] == [60.5, 61.5]


@pytest.mark.parametrize("name", ["curve", "linear", "y", "linear-lo-80", "=1+1", "2024"])
def test_the_column_passes_for_nothing_else(name, tmp_path):
    THEIRS.to_csv(path := tmp_path / f"{name}.csv", index=False)
    pd.testing.assert_frame_equal(outlook(f"{path}#PRICE").frame, outlook().frame)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (THEIRS[-2:].drop(columns="issued"), PAST, "no column 'issued'"),
        (THEIRS.drop(columns="issued"), {}, "second price"),
        (THEIRS.drop(columns="month"), {}, "no column of months"),
        (THEIRS.assign(issued=THEIRS["issued"].str[:7]), {}, "is no day"),
        (THEIRS.assign(price=THEIRS["price"] / 42), {}, "cannot be in the unit"),
        (THEIRS.assign(price=THEIRS["price"] * 100), PAST, "cannot be in the unit"),
        (THEIRS.rename(columns={"price": "EUR/bbl"}), {"unit": "USD/bbl"}, "is in EUR/barrel"),
        (THEIRS.rename(columns={"price": "a"}).assign(b=1), {}, "It has 'a', 'b'"),
        (THEIRS.rename(columns={"price": "wti"}), BRENT, "It has 'wti'"),
        (THEIRS.rename(columns={"price": "wti"}).assign(brent=np.nan), BRENT, "no price under"),
        (THEIRS[:1].assign(month="2020 Q3"), PAST, "quarters or years"),
        (THEIRS, {"as_of": "2020-08-10"}, "first issued on 2020-08-11"),
        (THEIRS[:2], {}, "forecasts 2020-08 to 2020-09"),
        (THEIRS[:2], {"start": "2020-09-01"}, "none from"),
    ],
)
def test_what_cannot_be_compared_is_refused(table, options, message):
    with pytest.raises(crudecast.InputError, match=message):
        outlook(table, **options)
