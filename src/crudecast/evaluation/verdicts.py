"""A model's record in one plain sentence, which claims skill only where the tests show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.evaluation.tracks import BENCHMARK, Track
from crudecast.scores.bands import breaches
from crudecast.scores.significance import (
    SIGNIFICANCE,
    diebold_mariano,
    holm,
    mean_test,
    rows_needed,
)
from crudecast.scores.undefined import ratio

SMALLEST_GAIN = 0.001
"""A significant difference under this share of the benchmark's score is too small to claim."""


@dataclass(frozen=True)
class Comparison:
    """A loss against no-change's.

    Attributes:
        ratios: The model's score over no-change's, by step.
        better: The steps where it is significantly lower, allowing for the number tried.
        worse: Likewise, higher.
    """

    ratios: dict[int, float]
    better: list[int]
    worse: list[int]

    def span(self, steps: Sequence[int]) -> str:
        """Word the range of the ratios at some steps."""
        ratios = [self.ratios[step] for step in steps]
        low, high = f"{min(ratios):.3f}", f"{max(ratios):.3f}"
        return f"{low if low == high else f'{low} to {high}'} times no-change's"


def verdict(model: str, by_step: Sequence[Track]) -> tuple[bool, str]:
    """Say whether a model's point forecasts have beaten no-change, as a flag and a sentence."""
    if not by_step:
        return False, f"{model} has no record yet: none of its forecasts has a known outcome."
    count = max(len(record.y) for record in by_step)
    over = f"over {count:,} cutoff{'s' * (count != 1)}"
    tested = [record for record in by_step if len(record.y) >= rows_needed(record.overlap)]
    if model == BENCHMARK:
        return False, _sentence(f"{model} is the benchmark, scored {over}", _coverage(by_step))
    if not tested:
        needed = rows_needed(by_step[0].overlap)
        short = f"{model}'s record is too short to judge: {count} of the {needed} cutoffs needed"
        return False, _sentence(short, _coverage(by_step))
    points = _compare(tested, [record.squared_errors() for record in tested], power=0.5)
    untested = [record.step for record in by_step if record not in tested]
    return bool(points.better), _sentence(
        f"{model} {_point_words(points, over)}",
        f"the record is too short to judge {_steps(untested)}" if untested else "",
        _pinball_words(tested),
        _coverage(by_step),
    )


def _compare(
    by_step: Sequence[Track], losses: Sequence[tuple[Floats, Floats]], power: float
) -> Comparison:
    ratios, pvalues = {}, []
    for record, (ours, theirs) in zip(by_step, losses, strict=True):
        ratios[record.step] = ratio(ours.sum(), theirs.sum()) ** power
        pvalues.append(diebold_mariano(ours, theirs, record.overlap).pvalue)
    shown = [
        step for step, p in zip(ratios, holm(np.array(pvalues)), strict=True) if p < SIGNIFICANCE
    ]
    return Comparison(
        {step: value for step, value in ratios.items() if np.isfinite(value)},
        better=[step for step in shown if ratios[step] <= 1 - SMALLEST_GAIN],
        worse=[step for step in shown if ratios[step] >= 1 + SMALLEST_GAIN],
    )


def _point_words(points: Comparison, over: str) -> str:
    if not points.ratios:
        return f"is no better than no-change {over}, in which the price never moved"
    worse = f"significantly worse at {_steps(points.worse)}" if points.worse else ""
    if points.better:
        rest = ", and at no other step" if len(points.better) < len(points.ratios) else ""
        return (
            f"has beaten no-change at {_steps(points.better)} {over} "
            f"(RMSE {points.span(points.better)}){f', but is {worse}' if worse else rest}"
        )
    span = points.span(list(points.ratios))
    finding = worse or "not a significant difference"
    return f"is no better than no-change {over} (RMSE {span}, {finding})"


def _pinball_words(by_step: Sequence[Track]) -> str:
    bands = _compare(by_step, [record.pinball_losses() for record in by_step], power=1)
    return " and ".join(
        f"its bands score {word} at {_steps(steps)} (pinball loss {bands.span(steps)})"
        for word, steps in (("better", bands.better), ("worse", bands.worse))
        if steps
    )


def _coverage(by_step: Sequence[Track]) -> str:
    """Word the coverage, over all steps, of the band nearest 95%."""
    levels = {level for record in by_step for level in record.bands}
    if not levels:
        return ""
    level = min(levels, key=lambda level: (abs(level - 95), level))
    banded = [r for r in map(Track.banded, by_step) if level in r.bands]
    if not banded:
        return ""
    held = pd.concat(pd.Series(~breaches(r.y, *r.bands[level]), r.cutoff) for r in banded)
    by_cutoff = held.groupby(level=0).mean().to_numpy()
    statistic, pvalue = mean_test(by_cutoff - level / 100, max(r.overlap for r in banded))
    narrow = ", which is too few" if statistic < 0 and pvalue < SIGNIFICANCE else ""
    return f"its {level:g}% bands held {held.mean():.1%} of prices{narrow}"


def _steps(steps: Sequence[int]) -> str:
    """Word steps as 'step 2' or 'steps 1-3, 5 and 6'."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(steps), key=lambda pair: pair[1] - pair[0]):
        run = [str(step) for _, step in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    listed = f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
    return f"step{'s' * (len(steps) > 1)} {listed}"


def _sentence(*clauses: str) -> str:
    return "; ".join(filter(None, clauses)) + "."
