import numpy as np
import pytest

from crudecast.api.result import WordedScoreboard
from tests.evaluation.test_scoreboard import backtest, walk
from tests.markets import history_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sentences(table):
    """The verdicts, given the market that closes later, which is what the seer reads."""
    first = table.drop_duplicates("cutoff").set_index("cutoff")
    tip = 100 + (first["seer"] - first["no-change"]).cumsum()
    histories = {"oil": history_of(first["no-change"], drivers={"tip": tip})}
    return WordedScoreboard(table, histories=histories).verdicts.set_index("model")["verdict"]


def test_yesterdays_price_plus_noise_is_no_better_despite_its_r2():
    board = WordedScoreboard(backtest(walk(3000)))
    assert board.scores.query("model == 'noisy'")["r2"].min() > 0.99
    verdict = board.verdicts.set_index("model").loc["noisy"]
    assert not verdict["skill"]
    assert verdict["verdict"].startswith("noisy is no better than no-change over 2,997 cutoffs")
    assert "significantly worse at steps 1-3" in verdict["verdict"]


def test_skill_is_claimed_only_at_its_step_and_narrow_bands_are_named():
    said = sentences(backtest(walk()))
    assert said["seer"].startswith("seer has beaten no-change at step 1 over 397 cutoffs (RMSE 0.7")
    assert "at no other step" in said["seer"]
    assert said["seer"].endswith("which is too few.")
    assert "95% bands held 9" in said["no-change"]
    assert "too few" not in said["no-change"]


def test_luck_over_ten_steps_is_rarely_called_skill():
    claims = []
    for seed in range(60):
        table = backtest(walk(200, seed), horizon=10, seed=seed + 100)
        # The benchmark gets as much noise as the model, so the two are truly equal.
        table["no-change"] += 0.5 * np.random.default_rng(seed + 200).normal(size=len(table))
        claims.append(WordedScoreboard(table.iloc[:, :6]).verdicts["skill"].any())
    assert sum(claims) <= 4


def test_short_records_say_so():
    assert "too short to judge: 17 of the 30" in sentences(backtest(walk(20)))["seer"]
    assert "too short to judge steps 9 and 10" in sentences(backtest(walk(95), 10))["seer"]
    assert "no record yet" in sentences(backtest(walk(20)).assign(y=np.nan))["seer"]
