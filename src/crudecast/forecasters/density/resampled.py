"""The first paper's two rival intervals, both from the centre's past errors as they were."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Reach, Schedule, refit_setting, setting
from crudecast.engine.forecasts import points
from crudecast.forecasters.density.bands import CENTRE, FEWEST_ERRORS, TAILS, Bands, errors
from crudecast.market.history import History


def kde_quantiles(sample: Floats, probabilities: Floats) -> Floats:
    """Invert a Gaussian kernel density with Silverman's bandwidth, by bisection."""
    width = sample.std(ddof=1) * (0.75 * len(sample)) ** -0.2
    if width == 0:
        return np.full(len(probabilities), sample[0])
    low = np.full(len(probabilities), sample.min() - 8 * width)
    span = np.ptp(sample) + 16 * width
    for _ in range(40):
        span /= 2
        short = ndtr(((low + span)[:, None] - sample) / width).mean(axis=1) < probabilities
        low += span * short
    return low


def bootstrap_quantiles(sample: Floats, probabilities: Floats, resamples: int, seed: int) -> Floats:
    """Average the quantiles of resamples drawn with replacement."""
    drawn = np.random.default_rng(seed).choice(sample, (resamples, len(sample)))
    # A quantile is linear in the sorted values, so they can be averaged first.
    return np.quantile(np.sort(drawn, axis=1).mean(axis=0), probabilities)


class ErrorsFit(Fit):
    """Each step's quantiles of past errors."""

    offsets: Floats


@dataclass(frozen=True, kw_only=True)
class _PastErrors(Bands):
    refit: Schedule = refit_setting("quarter")
    errors_kept: int = setting(250, "past cutoffs whose errors it uses", 40, 4000)

    def quantiles(self, sample: Floats, seed: int) -> Floats:
        raise NotImplementedError

    def reach(self, job: Job) -> Reach:
        minimum = self.centre.reach(job).minimum + FEWEST_ERRORS
        rows = self.errors_kept + job.horizon
        return Reach(minimum + job.horizon, prices=rows, record=rows)

    def errors_seen(self, rows: int, job: Job) -> int:
        return min(self.errors_kept, FEWEST_ERRORS + rows - self.reach(job).minimum)

    def fit(self, history: History, job: Job) -> ErrorsFit:
        missed = errors(history, points(history[CENTRE]))
        if np.isfinite(missed).sum(axis=0).min() < 2:
            # The centre failed, so no-change stands in; or the price has stood still.
            missed = history.outcomes(job.horizon)
        steps = [self.quantiles(each[np.isfinite(each)], job.seed) for each in missed.T]
        return ErrorsFit(offsets=np.array(steps))

    def offsets(self, fit: ErrorsFit, history: History, job: Job) -> Floats:
        return fit.offsets


@dataclass(frozen=True, kw_only=True)
class Kde(_PastErrors):
    """Quantiles of a kernel density of the errors."""

    def quantiles(self, sample: Floats, seed: int) -> Floats:
        return kde_quantiles(sample, TAILS)


@dataclass(frozen=True, kw_only=True)
class Bootstrap(_PastErrors):
    """Quantiles of the errors, averaged over resamples."""

    resamples: int = setting(1000, "resamples", 10, 20_000)

    def quantiles(self, sample: Floats, seed: int) -> Floats:
        return bootstrap_quantiles(sample, TAILS, self.resamples, seed)
