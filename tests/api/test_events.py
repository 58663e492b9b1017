import json

import numpy as np
import pandas as pd
import pytest
import scoringrules
from typer.testing import CliRunner

import crudecast
from crudecast.cli.main import app
from tests.markets import QUIET, bars, walk_prices

KINDS = ["ordinary", "opec", "fomc", "hurricane", "inventory"]


def words(result):
    return " ".join(repr(result).split())


def readings(result):
    """What the printed table makes of each kind's effect."""
    [table] = [b.frame for b in result.document().blocks if "reading" in getattr(b, "frame", ())]
    return table.set_index("kind")["reading"]


def test_the_live_answer_has_the_papers_buckets_for_each_kind():
    result = crudecast.events(bars(), **QUIET)
    frame = result.to_frame()
    assert list(frame) == ["kind", "n", "bucket", "probability"]
    assert frame["kind"].unique().tolist() == KINDS
    assert frame["bucket"].tolist() == ["0-4", "4-10", "10-15", "over 15"] * len(KINDS)
    assert frame.set_index("kind").loc["hurricane", "n"].tolist() == [6] * 4
    assert f"4 or more away is {1 - frame['probability'][0]:.1%} on an ordinary" in result.answer()
    for part in ("Past frequencies", "95% interval", "Recent record", "Try --buckets", "Känzig"):
        assert part in words(result)
    assert result.coming.astype(str).iloc[0].tolist() == ["2021-01-22", "inventory", "scheduled"]


def test_an_event_counts_from_its_own_day_without_waiting_for_a_refit():
    frame = crudecast.events(bars(), start="2021-01-04", end="2021-01-05", **QUIET).to_frame()
    assert np.diff(frame.query("kind == 'opec'").groupby("cutoff")["n"].first()) == [1]


def test_past_its_date_a_calendar_is_said_to_be_unknown():
    result = crudecast.events(bars(end="2026-12-15"), **QUIET)
    unknown = result.coming[result.coming["date"].isna()]
    assert unknown["kind"].tolist() == ["opec", "hurricane"]
    assert "cannot be listed for: opec (calendar unknown after 2026-11-29)" in words(result)
    assert "opec: calendar unknown after 2026-11-29" in " ".join(result.notes)


def test_a_later_date_of_ones_own_is_coming_unless_the_day_is_replayed():
    events = pd.DataFrame({"date": ["2021-01-19"], "kind": ["summit"]})
    for as_of, listed in ((None, True), ("2021-01-15", False)):
        coming = crudecast.events(bars(), events=events, as_of=as_of, **QUIET).coming
        assert ("summit" in coming.query("status == 'scheduled'")["kind"].tolist()) == listed


def test_only_a_scheduled_kind_is_ever_due():
    frame = crudecast.events(bars(), start="2020-02-03", buckets="1", **QUIET).to_frame()
    due = frame[frame["due"] & (frame["bucket"] == "0-1")].set_index("ds")["kind"]
    assert due.index.is_unique
    assert len(due) == frame["cutoff"].nunique()
    # An emergency rate cut, an OPEC meeting, a weekly report and a planned rate decision.
    days = ["2020-03-03", "2020-03-06", "2020-03-11", "2020-11-05"]
    assert due[days].tolist() == ["ordinary", "ordinary", "inventory", "fomc"]
    assert set(frame.query("happened").set_index("ds").loc[days[0], "kind"]) == {"fomc"}


def test_the_score_matches_scoringrules():
    prices = walk_prices()
    result = crudecast.events(prices, start="2020-06-01", buckets="0.5,1", **QUIET)
    due = result.to_frame().query("due").dropna()
    fell = np.digitize(prices.diff().abs()[due["ds"].unique()], [0.5, 1])
    oracle = scoringrules.rps_score(fell + 1, due["probability"].to_numpy().reshape(-1, 3))
    scores = result.scores.iloc[0]
    assert (scores["days"], scores["n"]) == ("all days", len(fell))
    assert scores["rps"] == pytest.approx(oracle.mean())
    assert f"{scores['rps']:.4f}" in result.answer()


def test_each_of_several_series_gets_its_own_answer():
    each = {name: walk_prices(seed=seed) for seed, name in enumerate("ab")}
    long = pd.concat(each, names=["unique_id", "ds"]).rename("y").reset_index()
    together = crudecast.events(long, **QUIET)
    alone = crudecast.events(each["b"], **QUIET).to_frame()
    own = together.to_frame().query("unique_id == 'b'")
    assert own["probability"].tolist() == alone["probability"].tolist()
    assert words(together).count("Recent record") == 2
    assert "b: volatility" in words(crudecast.events(long, start="2020-09-01", **QUIET))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (bars()[::5], {}, "weekly bars.*Give daily closes"),
        (bars(), {"model": "logistc"}, "Did you mean 'logistic'"),
        (bars(), {"settings": {"prior_cases": -1}}, "out of range"),
        (bars(), {"end": "2020-06-01"}, "--start is missing"),
        (bars(), {"surprise_lag": 5}, "--surprise-lag dates the rows of --surprises"),
        (bars(), {"surprises": "s.csv", "surprise_lag": -1}, "--surprise-lag -1 is out of range"),
    ],
)
def test_bad_choices_are_refused(source, options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.events(source, **QUIET, **options)


def test_the_command_takes_a_file_of_events(tmp_path):
    own, output = tmp_path / "own.csv", tmp_path / "events.csv"
    own.write_text("Date,Kind,Scheduled\n1990-08-02,invasion,no\n2019-01-07,summit,yes\n")
    arguments = ["events", "sample", "--events", own, "--buckets", "2%,5%", "--output", output]
    outcome = CliRunner().invoke(app, [*map(str, arguments), "--jobs", "1", "--format", "json"])
    assert outcome.exit_code == 0
    cases = pd.read_csv(output).groupby("kind")["n"].first()
    assert (cases["invasion"], cases["summit"]) == (1, 0)
    tables = {table["title"]: table["rows"] for table in json.loads(outcome.stdout)["tables"]}
    assert [row["kind"] for row in tables["The next 14 days"][:2]] == ["inventory", "summit"]


def test_on_wti_futures_volatility_beats_the_past_frequencies(shared):
    data = shared / "data"
    result = crudecast.events(
        data / "wti_futures.csv",
        start="2017-01-01",
        end="2024-06-13",
        surprises=data / "crude_stock_changes.csv",
        **QUIET,
    )
    assert result.scores["ratio"][0] <= 0.94
    past = result.past.set_index("kind")
    assert (past.loc[["opec", "surprise"], "low"] > 1).all()
    assert readings(result)["hurricane"] == "no different from an ordinary day"
