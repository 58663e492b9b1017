"""A verdict in words."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from crudecast.evaluation.comparisons import StepTest, Verdict
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.plurals import counted

_SPOKEN = {"frequencies": "the past frequencies"}


def standing(verdict: Verdict) -> str:
    """Say only whether the model has beaten its benchmark."""
    model, main = verdict.model, verdict.main
    benchmark = _SPOKEN.get(verdict.benchmark, verdict.benchmark)
    if not main.n:
        return f"{model} has no record yet"
    if model == verdict.benchmark:
        return f"{model} is the benchmark"
    if not main.judged:
        return f"{model}'s record is too short to judge"
    if not main.better:
        return f"{model} is no better than {benchmark}"
    steps = f" at {_steps(main.better)}" if verdict.benchmark == BENCHMARK else ""
    return f"{model} has beaten {benchmark}{steps}"


def sentence(verdict: Verdict, figures: str = "") -> str:
    """Give the standing with its grounds: some ``figures``, or by default the RMSE."""
    main, coverage = verdict.main, verdict.coverage
    clauses = [standing(verdict) + _grounds(verdict, figures)]
    if main.judged and verdict.model != verdict.benchmark:
        if short := [test for test in main.tests if test not in main.judged]:
            clauses.append(f"the record is too short to judge {_steps(short)}")
        bands = {"better": verdict.bands.better, "worse": verdict.bands.worse}
        clauses.append(
            " and ".join(
                f"its bands score {word} at {_steps(tests)} (pinball loss {_ratios(tests)})"
                for word, tests in bands.items()
                if tests
            )
        )
    if coverage:
        few = ", which is too few" if coverage.too_few else ""
        clauses.append(f"its {coverage.level:g}% bands held {coverage.held:.1%} of prices{few}")
    return "; ".join(filter(None, clauses)) + "."


def verdict_table(board: Scoreboard) -> pd.DataFrame:
    """Give each series' and model's ``skill``, and its ``verdict`` in a sentence."""
    rows = [(*key, bool(each.main.better), sentence(each)) for key, each in board.standings.items()]
    return pd.DataFrame(rows, columns=["unique_id", "model", "skill", "verdict"])


def _grounds(verdict: Verdict, figures: str) -> str:
    main, over = verdict.main, f"over {counted(verdict.main.n, 'cutoff')}"
    if not main.n:
        return ": none of its forecasts has a known outcome"
    if verdict.model == verdict.benchmark:
        return f", scored {over} ({figures})" if figures else f", scored {over}"
    if not main.judged:
        return f": {main.n} of the {main.needed} cutoffs needed"
    defined = [test for test in main.judged if np.isfinite(test.ratio)]
    if not (defined or figures):
        return f" {over}, in which the price never moved"
    worse = "significantly worse" if figures else f"significantly worse at {_steps(main.worse)}"
    figures = figures or f"RMSE {_ratios(main.better or defined)}"
    if not main.better:
        return f" {over} ({figures}, {worse if main.worse else 'not a significant difference'})"
    rest = ", and at no other step" if len(main.better) < len(defined) else ""
    return f" {over} ({figures}){f', but is {worse}' if main.worse else rest}"


def _ratios(tests: Sequence[StepTest]) -> str:
    low, high = (f"{end(test.ratio for test in tests):.3f}" for end in (min, max))
    return f"{low if low == high else f'{low} to {high}'} times no-change's"


def _steps(tests: Sequence[StepTest]) -> str:
    """Word steps as 'step 2' or 'steps 1-3, 5 and 6'."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(tests), key=lambda pair: pair[1].step - pair[0]):
        run = [str(test.step) for _, test in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    listed = f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
    return f"steps {listed}" if len(tests) > 1 else f"step {listed}"
