"""A verdict in words."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from crudecast.errors import flag
from crudecast.evaluation.comparisons import Cause, Comparison, StepTest, Verdict
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.plurals import counted, joined

_OF_CHANCES = ("base-rate", "frequencies")
_SPOKEN = {
    "frequencies": "the past frequencies",
    "averaged-walk": "the averaged walk",
    "past-mean": "the past mean",
    "last-close": "the period's last close",
}


_DOUBTS = {
    "smoothing": "the prices look smoothed, so each holds part of its neighbours",
    "stale": "many prices are stale repeats, so a later row only catches up with what was known",
    "noise": "the prices hold noise, such as misprints, that the next row undoes",
    "outcome": (
        "the forecast holds part of its own outcome. Check it with `crudecast audit`, and if it"
        f" read a market that closes later, score this series alone with {flag('data')} and"
        f" {flag('drivers')}"
    ),
    "two-sided driver": (
        "the driver {} was made from the whole series, and so holds later prices. If it comes from"
        " another market's past alone, give that market as a driver too"
    ),
    "early driver": (
        "the driver {} holds the outcome before it was known. Check its dates, or give"
        f" {flag('lags')}"
    ),
}
_REASONS = {
    "follows": "the gain comes from following {}, which this price trails",
    "trails": "the gain comes from the weeks that a posted price takes to catch up with its market",
    "returns": "the gain comes from the pace at which this series returns to its mean",
}


def standing(verdict: Verdict) -> str:
    """Say only whether the model has beaten its benchmark."""
    model, main, doubt = verdict.model, verdict.main, verdict.doubt
    benchmark = _spoken(verdict.benchmark)
    if doubt and doubt.kind == "hindsight":
        return f"{model} was fed hindsight, so its record is no evidence"
    if not main.n:
        return f"{model} has no record yet"
    if model == verdict.benchmark:
        return f"{model} is the benchmark"
    if not main.judged:
        return f"{model}'s record is too short to judge"
    if verdict.naive:
        return f"{model} is a naive forecast"
    if doubt:
        state = "cannot be judged" if doubt.kind == "unchecked" else "is too good to be true"
        return f"{model}'s record {state}"
    if not verdict.won:
        return f"{model} is no better than {_spoken(_failed(verdict))}"
    steps = f" at {_steps(verdict.won)}" if verdict.benchmark not in _OF_CHANCES else ""
    return f"{model} has beaten {benchmark}{steps}"


def sentence(verdict: Verdict, figures: str = "") -> str:
    """Give the standing with its grounds: some ``figures``, or by default the RMSE."""
    main, coverage = verdict.main, verdict.coverage
    if verdict.doubt:
        return _doubted(verdict, verdict.doubt)
    clauses = [standing(verdict) + _grounds(verdict, figures)]
    if main.judged and verdict.model != verdict.benchmark:
        clauses.append(_hardest(verdict))
        if reason := verdict.reason:
            clauses.append(_REASONS[reason.kind].format(joined(reason.concerns) or "its drivers"))
        if short := [test for test in main.tests if test not in main.judged]:
            clauses.append(f"the record is too short to judge {_steps(short)}")
        clauses.append(_bands(verdict.bands, verdict.benchmark))
    clauses += [_textbook(each, name) for name, each in verdict.textbook.items()]
    if coverage:
        few = ", which is too few" if coverage.too_few else ""
        clauses.append(f"its {coverage.level:g}% bands held {coverage.held:.1%} of prices{few}")
    return "; ".join(filter(None, clauses)) + "."


def best_sentence(best: pd.DataFrame) -> str:
    """Say which model had the least error at each of a series' steps, and if significantly."""
    wins = best.groupby("model", sort=False)["step"].agg(list)
    if len(wins) == 1:
        said = f"{wins.index[0]} has the least error{' at every step' if len(best) > 1 else ''}"
    else:
        most = wins.index[wins.map(len).argmax()]
        said = f"{most} has the least error at {len(wins[most])} of {len(best)} steps"
    clear = best["step"][best["significant"]].tolist()
    if not clear:
        return f"{said}, but no model is significantly the best"
    where = "" if len(clear) == len(best) else f" at {_numbered(clear)}"
    return f"{said}, and the best one's lead is significant{where}"


def verdict_table(board: Scoreboard) -> pd.DataFrame:
    """Give each series' and model's ``skill``, and its ``verdict`` in a sentence."""
    rows = [(*key, bool(each.won), sentence(each)) for key, each in board.standings.items()]
    return pd.DataFrame(rows, columns=["unique_id", "model", "skill", "verdict"])


def _failed(verdict: Verdict) -> str:
    """Name what a model that has not won failed to beat: the benchmark, or a harder naive one."""
    return verdict.hardest if verdict.main.better else verdict.benchmark


def _grounds(verdict: Verdict, figures: str) -> str:
    main, over = verdict.main, f"over {counted(verdict.main.n, 'cutoff')}"
    if not main.n and any(each.n for each in verdict.hurdles.values()):
        return f": it shares no cutoff with {_spoken(verdict.benchmark)}"
    if not main.n:
        return ": none of its forecasts has a known outcome"
    if verdict.model == verdict.benchmark:
        return f", scored {over} ({figures})" if figures else f", scored {over}"
    if not main.judged:
        return f": {main.n} of the {main.needed} cutoffs needed"
    against = verdict.benchmark if verdict.won or verdict.naive else _failed(verdict)
    main = verdict.hurdles.get(against, main)
    defined = [test for test in main.judged if np.isfinite(test.ratio)]
    if not main.judged:
        return f", whose record is too short to judge by ({counted(main.n, 'cutoff')})"
    if not (defined or figures):
        exact = f"{_spoken(against)} was never wrong"
        return f" {over}, in which {'the price never moved' if against == BENCHMARK else exact}"
    worse = "significantly worse" if figures else f"significantly worse at {_steps(main.worse)}"
    figures = figures or f"RMSE {_ratios(verdict.won or defined, against)}"
    if verdict.naive:
        return f", scored {over} ({figures})"
    if not verdict.won:
        return f" {over} ({figures}, {worse if main.worse else 'not a significant difference'})"
    rest = ", and at no other step" if len(verdict.won) < len(defined) else ""
    return f" {over} ({figures}){f', but is {worse}' if main.worse else rest}"


def _hardest(verdict: Verdict) -> str:
    """Set the hardest naive forecast beside the benchmark, whichever the grounds left out."""
    hardest = verdict.hardest
    if verdict.naive or hardest not in verdict.hurdles:
        return ""
    if verdict.main.better and not verdict.won:
        ratios = _ratios(verdict.main.better, verdict.benchmark)
        return (
            f"its RMSE is {ratios} at {_steps(verdict.main.better)}, but that takes no skill here"
        )
    won = {test.step for test in verdict.won}
    if hardest == BENCHMARK and not won:
        return ""
    tests = [test for test in verdict.hurdles[hardest].judged if test.step in won or not won]
    if not tests or not all(np.isfinite(test.ratio) for test in tests):
        return ""
    return f"the hardest naive forecast was {_spoken(hardest)} (RMSE {_ratios(tests, hardest)})"


def _doubted(verdict: Verdict, doubt: Cause) -> str:
    lead, names = standing(verdict), joined(doubt.concerns)
    if doubt.kind == "hindsight":
        return f"{lead}: {names} came from `decompose`, whose every value depends on later prices."
    figures = f"RMSE {_ratios(verdict.cleared, verdict.benchmark)} at {_steps(verdict.cleared)}"
    if doubt.kind == "unchecked":
        return (
            f"{lead} ({figures}): averages of a random walk give such a gain, and the table lacks"
            f" the prices to rule that out. Give them with {flag('data')}."
        )
    whence = "" if doubt.concerns else " of a traded price from its own past"
    return f"{lead}{whence} ({figures}). Most likely {_DOUBTS[doubt.kind].format(names)}."


def _bands(compared: Comparison, benchmark: str) -> str:
    return " and ".join(
        f"its bands score {word} at {_steps(tests)} (pinball loss {_ratios(tests, benchmark)})"
        for word, tests in {"better": compared.better, "worse": compared.worse}.items()
        if tests
    )


def _textbook(compared: Comparison, rival: str) -> str:
    """Say how the bands compare with a textbook model's, significant or not."""
    if not (tests := [test for test in compared.judged if np.isfinite(test.ratio)]):
        return ""
    found = {"lower": compared.better, "higher": compared.worse}
    marked = " and ".join(f"{word} at {_steps(each)}" for word, each in found.items() if each)
    significance = f"significantly {marked}" if marked else "not a significant difference"
    return f"its bands' pinball loss is {_ratios(tests, rival)} ({significance})"


def _spoken(name: str) -> str:
    return _SPOKEN.get(name, name)


def _ratios(tests: Sequence[StepTest], against: str) -> str:
    low, high = (f"{end(test.ratio for test in tests):.3f}" for end in (min, max))
    return f"{low if low == high else f'{low} to {high}'} times {_spoken(against)}'s"


def _steps(tests: Sequence[StepTest]) -> str:
    return _numbered([test.step for test in tests])


def _numbered(steps: Sequence[int]) -> str:
    """Word steps as 'step 2' or 'steps 1-3, 5 and 6'."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(steps), key=lambda pair: pair[1] - pair[0]):
        run = [str(step) for _, step in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return f"steps {joined(parts)}" if len(steps) > 1 else f"step {joined(parts)}"
