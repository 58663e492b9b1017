"""A model's record against its benchmark's, which claims skill only where a test shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.evaluation.tracks import BENCHMARK, Track
from crudecast.forecasters.point.naive import NAIVE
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


class StepTest(NamedTuple):
    """One step's score over the benchmark's, on ``n`` cutoffs that ``overlap``."""

    step: int
    n: int
    overlap: int
    ratio: float
    pvalue: float


@dataclass(frozen=True)
class Comparison:
    """Diebold-Mariano tests of one loss, in which luck allows for their being tried together."""

    tests: Sequence[StepTest]

    @classmethod
    def of(
        cls,
        tracks: Sequence[Track],
        losses: Sequence[tuple[Floats, Floats]],
        power: float,
        in_turn: bool = False,
    ) -> "Comparison":
        """Compare the model's losses with the benchmark's, as a ``power`` of their ratio.

        Args:
            in_turn: A step counts only if all before it did. That allows for their number as
                Holm's method does, and is more powerful where a gain starts at the first step.
        """
        pairs = list(zip(tracks, losses, strict=True))
        alone = np.array([diebold_mariano(*both, t.overlap).pvalue for t, both in pairs])
        pvalues = np.maximum.accumulate(alone) if in_turn else holm(alone)
        return cls(
            [
                StepTest(t.step, len(t.y), t.overlap, ratio(ours.sum(), theirs.sum()) ** power, p)
                for (t, (ours, theirs)), p in zip(pairs, pvalues, strict=True)
            ]
        )

    @property
    def n(self) -> int:
        """The cutoffs in its longest record."""
        return max((test.n for test in self.tests), default=0)

    @property
    def needed(self) -> int:
        """The cutoffs that it takes to judge the first step."""
        return rows_needed(self.tests[0].overlap)

    @property
    def judged(self) -> list[StepTest]:
        """The steps whose record is long enough."""
        return [test for test in self.tests if test.n >= rows_needed(test.overlap)]

    @property
    def better(self) -> list[StepTest]:
        """The steps where the loss is lower by more than luck."""
        return [t for t in self.judged if t.pvalue < SIGNIFICANCE and t.ratio <= 1 - SMALLEST_GAIN]

    @property
    def worse(self) -> list[StepTest]:
        """Likewise, higher."""
        return [t for t in self.judged if t.pvalue < SIGNIFICANCE and t.ratio >= 1 + SMALLEST_GAIN]


class Coverage(NamedTuple):
    """The share of outcomes that a band ``held``, and whether that is significantly too few."""

    level: float
    held: float
    too_few: bool


class Cause(NamedTuple):
    """What lies behind a result: its ``kind``, and the drivers or columns that it ``concerns``."""

    kind: str
    concerns: tuple[str, ...] = ()


class Verdict(NamedTuple):
    """All that is said of a model: its ``main`` loss and, for prices, its bands.

    Attributes:
        hurdles: Its squared errors against each naive forecast that is not the benchmark.
        textbook: Its bands against those of ``garch`` or ``ewma``.
        doubt: Why a win is not believed.
        reason: What accounts for one that is.
    """

    model: str
    benchmark: str
    main: Comparison
    bands: Comparison = Comparison(())
    coverage: Coverage | None = None
    hurdles: Mapping[str, Comparison] = {}
    textbook: Mapping[str, Comparison] = {}
    doubt: Cause | None = None
    reason: Cause | None = None

    @property
    def naive(self) -> bool:
        """Whether the model is itself a forecast that takes no skill."""
        return self.model == BENCHMARK or self.model in NAIVE

    @property
    def cleared(self) -> list[StepTest]:
        """The steps at which it is better than the benchmark and every naive forecast."""
        return [] if self.naive else [t for t in self.main.better if self._clears(t.step)]

    @property
    def won(self) -> list[StepTest]:
        """Those steps, unless the result is too good to believe."""
        return [] if self.doubt else self.cleared

    @property
    def hardest(self) -> str:
        """The naive forecast that was hardest to beat, where it did best against the benchmark."""
        tests = self.cleared or self.main.better or self.main.judged or self.main.tests
        ratios = self._naive_ratios(min(tests, key=lambda test: test.ratio).step) if tests else {}
        return max(ratios, key=ratios.__getitem__, default=BENCHMARK)

    def _clears(self, step: int) -> bool:
        """A naive forecast that did worse than no-change is beaten along with it."""
        ratios = self._naive_ratios(step)
        return all(
            any(test.step == step for test in each.better)
            for name, each in self.hurdles.items()
            if ratios.get(name, 0) >= ratios.get(BENCHMARK, 0)
        )

    def _naive_ratios(self, step: int) -> dict[str, float]:
        own = {self.benchmark: self.main} if self.benchmark in (BENCHMARK, *NAIVE) else {}
        compared = (own | dict(self.hurdles)).items()
        return {name: t.ratio for name, each in compared for t in each.tests if t.step == step}


def price_verdict(model: str, tracks: Sequence[Track], benchmark: str = BENCHMARK) -> Verdict:
    """Judge a model's forecasts of one series, by RMSE and by pinball loss."""
    return Verdict(model, benchmark, by_rmse(tracks), by_pinball(tracks), _coverage(tracks))


def by_rmse(tracks: Sequence[Track], in_turn: bool = False) -> Comparison:
    """Compare a model's point forecasts with the benchmark's."""
    return Comparison.of(tracks, [track.squared_errors() for track in tracks], 0.5, in_turn)


def by_pinball(tracks: Sequence[Track]) -> Comparison:
    """Compare its bands likewise."""
    return Comparison.of(tracks, [track.pinball_losses() for track in tracks], power=1)


def probability_verdicts(scores: pd.DataFrame, benchmark: str, step: int) -> dict[tuple, Verdict]:
    """Judge each row of ``unique_id, model, n, ratio, pvalue``, by series and model."""
    return {
        (row.unique_id, row.model): Verdict(
            row.model, benchmark, Comparison([StepTest(step, row.n, step, row.ratio, row.pvalue)])
        )
        for row in scores.itertuples()
    }


def _coverage(tracks: Sequence[Track]) -> Coverage | None:
    """Measure the band nearest 95%, over all steps."""
    levels = {level for track in tracks for level in track.bands}
    level = min(levels, key=lambda level: (abs(level - 95), level), default=0)
    banded = [track for track in map(Track.banded, tracks) if level in track.bands]
    if not banded:
        return None
    held = pd.concat(pd.Series(~breaches(t.y, *t.bands[level]), t.cutoff) for t in banded)
    by_cutoff = held.groupby(level=0).mean().to_numpy()
    statistic, pvalue = mean_test(by_cutoff - level / 100, max(t.overlap for t in banded))
    return Coverage(level, held.mean(), statistic < 0 and pvalue < SIGNIFICANCE)
