"""MXQ: XGBoost quantiles of the outcome given the members' forecasts, tuned by MOSMA."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Job, Model, Reach, setting
from crudecast.features.returns import from_moves
from crudecast.forecasters.density.bands import (
    CENTRE,
    FEWEST_ERRORS,
    TAILS,
    Bands,
    centres,
    student,
)
from crudecast.forecasters.point import panel
from crudecast.forecasters.point.panel import Panel
from crudecast.forecasters.point.stacks import BoostedFit, Boosting, Mosma
from crudecast.market.history import History

_TUNED_LEVEL = 0.95
_CALIBRATION = 0.4
_BOOSTED = (0.025, 0.1, 0.9, 0.975)
"""The quantiles that have trees. The others start from these, spaced as Student's t has them."""


class MxqFit(BoostedFit):
    """The first row that the trees were not shown."""

    unseen_from: int


@dataclass(frozen=True, kw_only=True)
class Mxq(Bands):
    """Conformalised quantile regression (Romano, Patterson and Candes 2019) by XGBoost.

    Tuning inflates coverage, so at every cutoff the bounds are calibrated on later, unseen ones.
    """

    record: int = setting(500, "past cutoffs that it learns from", 100, 5000)
    boosting: Boosting = field(default_factory=lambda: Boosting(trees=30, search=Mosma(8, 4)))

    @property
    def _inputs(self) -> tuple[Model, ...]:
        return getattr(self.centre, "members", (self.centre,))

    def needs(self) -> Mapping[str, Model]:
        return {CENTRE: self.centre} | panel.columns(self._inputs)

    def reach(self, job: Job) -> Reach:
        own = panel.reach(self._inputs, self.record, job, int(FEWEST_ERRORS / _CALIBRATION))
        minimum = max(own.minimum, self.centre.reach(job).minimum)
        return Reach(minimum, own.prices, own.record, {CENTRE: 1})

    def errors_seen(self, rows: int, job: Job) -> int:
        cutoffs = FEWEST_ERRORS / _CALIBRATION + rows - self.reach(job).minimum
        return int(min(self.record, cutoffs) * _CALIBRATION)

    def fit(self, history: History, job: Job) -> MxqFit:
        examples, later = Panel.of(history, job.horizon).split(_CALIBRATION)
        tails = [(1 - _TUNED_LEVEL) / 2, (1 + _TUNED_LEVEL) / 2]
        front, candidates = self.boosting.tune(examples, _shortfall_and_width, job.seed, tails)
        # The narrowest that covers enough, or else the best coverage.
        chosen = int(np.lexsort((front.costs[:, 1], np.maximum(front.costs[:, 0], 0)))[0])
        trees = self.boosting.grow(examples, candidates[chosen], _BOOSTED).to_bytes()
        return MxqFit(trees=trees, unseen_from=int(later.cutoff[0]))

    def offsets(self, fit: MxqFit, history: History, job: Job) -> Floats:
        booster = fit.booster
        first = max(fit.unseen_from, len(history) - job.horizon - self.record // 2)
        unseen = Panel.of(history, job.horizon, first)
        margins = conformal_margins(unseen.y, _spread(booster.predict(unseen.x)), TAILS)
        inputs, typical = panel.latest(history)
        bounds = _spread(booster.predict(inputs)) + margins
        shift = centres(history, 1)[0] - history.close[-1]
        return (from_moves(bounds.T, typical) - shift).T


def conformal_margins(outcomes: Floats, bounds: Floats, probabilities: Floats) -> Floats:
    """How far to move each bound, in pairs, for its band to have held its share of outcomes."""
    half = len(probabilities) // 2
    outside = np.maximum(bounds - outcomes[:, None], outcomes[:, None] - bounds[:, ::-1])[:, :half]
    levels = 1 - 2 * np.array(probabilities[:half])
    ranks = np.minimum(np.ceil((len(outside) + 1) * levels).astype(int), len(outside))
    margins = np.sort(outside, axis=0)[ranks - 1, np.arange(half)]
    return np.append(-margins, margins[::-1])


def _spread(boosted: Floats) -> Floats:
    return np.sort(boosted) @ _interpolation()


@cache
def _interpolation() -> Floats:
    """The weight of each boosted quantile in each of the tails' quantiles."""
    from scipy.interpolate import make_interp_spline

    return make_interp_spline(student(_BOOSTED), np.eye(len(_BOOSTED)), k=1)(student(TAILS)).T


def _shortfall_and_width(outcomes: Floats, bounds: Floats) -> tuple[float, float]:
    """The first paper's equation 9."""
    low, high = bounds.min(axis=1), bounds.max(axis=1)
    covered = np.mean((low <= outcomes) & (outcomes <= high))
    return _TUNED_LEVEL - covered, np.mean(high - low) / (np.ptp(outcomes) or 1)
