import pandas as pd

import crudecast
from crudecast.engine.walk import walk
from tests.markets import QUIET, lead_and_follower, walk_prices

FOLLOWER = lead_and_follower()[1]


def test_the_brief_holds_every_answer_and_what_changed():
    result = crudecast.brief(FOLLOWER, months=2, **QUIET)
    assert list(result.parts) == ["Forecast", "Direction", "Events", "Price odds", "Outlook"]
    assert str(result).index("Likely range") < str(result).index("Average prices ahead")
    width = result.to_frame().set_index("item").loc["width of the next 95% band"]
    for column, prices in (("previous", FOLLOWER[:-1]), ("now", FOLLOWER)):
        row = crudecast.forecast(prices, **QUIET).to_frame().iloc[0]
        assert width[column] == row["auto-hi-95"] - row["auto-lo-95"]


def test_the_odds_come_from_the_forecasts_walk_and_are_the_commands_own(monkeypatch):
    asked, horizons = {"horizon": 5, "above": FOLLOWER.iloc[-1], **QUIET}, []
    alone = crudecast.risk(FOLLOWER, **asked)
    monkeypatch.setattr(
        "crudecast.api.run.walk",
        lambda records, *rest: horizons.append(records[0].job.horizon) or walk(records, *rest),
    )
    odds = crudecast.brief(FOLLOWER, months=1, **asked).parts["Price odds"]
    assert horizons.count(5) == 1
    assert odds.frame.equals(alone.frame)
    assert odds.bands.equals(alone.bands)


def test_a_part_that_cannot_be_had_is_left_out_of_the_brief():
    weekly = walk_prices(200).set_axis(pd.date_range(end="2021-01-15", periods=200, freq="W-FRI"))
    result = crudecast.brief(weekly, months=2, **QUIET)
    assert any(note.startswith("Events is left out") for note in result.notes)
    assert "Price odds" in result.parts


def test_the_briefs_bands_know_dates_added_to_a_built_in_kind():
    events = pd.DataFrame({"date": ["2021-01-18"], "kind": ["fomc"], "scheduled": ["yes"]})
    options = {"horizon": 1, **QUIET}
    alone = crudecast.forecast(FOLLOWER, events=events, **options).to_frame()
    assert not alone.equals(crudecast.forecast(FOLLOWER, **options).to_frame())
    result = crudecast.brief(FOLLOWER, months=1, events=events, **options)
    assert result.parts["Forecast"].to_frame().equals(alone)
