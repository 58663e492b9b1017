"""Bands from past out-of-sample errors, scaled by current volatility."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import expit

from crudecast.arrays import Bools, Floats
from crudecast.engine import Fit, Job, Reach, Schedule, refit_setting, setting
from crudecast.features.event_volatility import EventVolatility
from crudecast.features.returns import CAP, MEMORY, SETTLING_ROWS, Returns, smooth
from crudecast.features.volatility import TRAINING_ROWS
from crudecast.forecasters.density.bands import (
    CENTRE,
    TAILS,
    Bands,
    centres,
    errors,
    lacks_driver,
    student,
)
from crudecast.forecasters.findings import VolatilityReading
from crudecast.market.events import NEXT
from crudecast.market.history import History

FEWEST_ROWS = 60
_GRID = expit(np.linspace(-9.5, 9.5, 191))
_STUDENT = student(_GRID)
_PRIOR_CASES = 3.0
"""A tail that holds this many errors counts as much as the Student's t that it leans on."""
_SKILL_HALF_LIFE = 30
_SKILL_ROWS = 250
"""Older errors would hold 0.3% of the weight."""
_NORMAL_ROWS = 2500


class ConformalFit(Fit):
    """The volatility model, and each step's quantiles of scores.

    Attributes:
        ranks: Those of the newest scores among the ``quantiles``, (horizon, rows), as far as their
            outcomes were all known by ``date``.
    """

    volatility: EventVolatility
    quantiles: Floats
    ranks: Floats
    date: np.datetime64


@dataclass(frozen=True, kw_only=True)
class Conformal(Bands):
    """Adaptive conformal intervals, on errors normalised by the volatility expected for each.

    The centre's own errors cover its recent record. Before that the no-change errors stand in,
    since tails need more years than a costly model can be run for.
    """

    refit: Schedule = refit_setting("quarter")
    errors_kept: int = setting(250, "past cutoffs whose errors are the model's own", 20, 4000)
    adaptation: float = setting(0.004, "how fast coverage corrects itself", 0, 0.1)

    def reach(self, job: Job) -> Reach:
        minimum = max(self.centre.reach(job).minimum, FEWEST_ROWS, 2 * job.horizon + SETTLING_ROWS)
        return Reach(minimum, prices=TRAINING_ROWS, record=self.errors_kept + job.horizon)

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        tail = (100 - level) / 200
        if rows * tail >= _PRIOR_CASES:
            return []
        return [
            f"There are too few rows to observe a {tail:.2%} tail, so the outer bounds lean on a"
            " widened Student's t."
        ]

    @property
    def shared_work(self) -> object:
        return EventVolatility

    def fit(self, history: History, job: Job) -> ConformalFit:
        volatility, moves = EventVolatility.fit(history.without(CENTRE), job.horizon)
        forecasts = centres(history, len(history))
        scores, _ = _scores(history, forecasts, moves, _departs(history, forecasts))
        tables = np.array([_quantile_table(z, step) for step, z in enumerate(scores.T, 1)])
        return ConformalFit(
            volatility=volatility,
            quantiles=tables,
            ranks=_ranks(scores[-MEMORY : -job.horizon].T.copy(), tables),
            date=history.dates[-1],
            drivers=volatility.regression.implied,
        )

    def explain(self, fit: ConformalFit, history: History, job: Job) -> list[VolatilityReading]:
        moves = fit.volatility.regression.expected_moves(history)[:, 0]
        relative = moves / Returns.of(history).base
        inputs = ["closes", "high-low ranges"] if "high" in history.columns else ["closes"]
        effects = fit.volatility.effects
        due = {kind: size for kind, size in effects.items() if history[NEXT + kind][-1] == 1}
        times_normal = relative[-1] / np.median(relative[-_NORMAL_ROWS:])
        inputs += [name for name in fit.drivers if np.isfinite(history.drivers[name][-1])]
        return [VolatilityReading(times_normal, moves[-1], inputs, due)]

    def offsets(self, fit: ConformalFit, history: History, job: Job) -> Floats:
        # Only the rows whose outcomes were still open at the refit, or came later, are scored.
        fresh = len(history) - int(history.dates.searchsorted(fit.date, "right")) + job.horizon
        recent, rows = history.tail(2 * MEMORY), min(fresh, MEMORY)
        forecasts = centres(recent, rows + _SKILL_ROWS)
        if not (departs := _departs(recent, forecasts)):
            forecasts = forecasts[-rows:]
        moves = fit.volatility.expected_moves(recent, len(recent) - len(forecasts))
        scores, expected = _scores(recent, forecasts, moves, departs)
        ranks = [fit.ranks[:, rows - MEMORY :]] if rows < MEMORY else []
        ranks.append(_ranks(scores[-rows:].T.copy(), fit.quantiles))
        asked = _adapted(np.concatenate(ranks, axis=1), TAILS, self.adaptation)
        return _read_off(fit.quantiles, asked) * expected[-1][:, None]


def _departs(history: History, forecasts: Floats) -> bool:
    """Tell whether any of the newest rows' forecasts was of a change."""
    return bool((forecasts != history.close[-len(forecasts) :, None]).any())


def _scores(
    history: History, forecasts: Floats, moves: Floats, departs: bool
) -> tuple[Floats, Floats]:
    """The newest rows' errors over the size expected for each, and those: both (rows, horizon)."""
    if departs:
        both = np.empty((2, *forecasts.T.shape)).mT
        both[0], both[1] = forecasts, history.close[-len(forecasts) :, None]
        missed = errors(history, both) / moves
        shares = _skill(missed, lacks_driver(history, len(moves)))
        scores, expected = missed[0] / shares, moves * shares
    else:
        scores, expected = errors(history, forecasts) / moves, moves
    scores[: max(Returns.of(history).settled - len(history) + len(moves), 0)] = np.nan
    # A few wrong prices, or the first moves of a new regime, must not make the tails.
    return scores.clip(-CAP, CAP), expected


def _skill(missed: Floats, lacking: Bools) -> Floats:
    """The centre's recent error as a share of no-change's, as known at each row.

    Args:
        missed: The errors of each, (2, rows, horizon).
    """
    # The small addition keeps the share near one while prices stand still.
    sizes = np.minimum(np.abs(missed.mT), 20) + 0.01
    sizes[..., lacking] = np.nan
    own, naive = smooth(np.concatenate(sizes), _SKILL_HALF_LIFE).reshape(sizes.shape)
    shares = np.ones(own.shape)
    for step, recent in enumerate(own / naive, 1):
        shares[step - 1, step:] = recent[:-step]
    shares[np.isnan(shares)] = 1
    # Skill that came from a driver is not there on a day when the driver is not.
    return np.maximum(shares, lacking).T


def _quantile_table(scores: Floats, step: int) -> Floats:
    """Quantiles on the grid with a median of zero, leaning on Student's t where cases are few."""
    scores = np.sort(scores[np.isfinite(scores)])
    if len(scores) < SETTLING_ROWS:
        return _STUDENT * (1 + 6 / SETTLING_ROWS)
    scores -= np.median(scores)
    cases = len(scores) / np.sqrt(step)  # Errors over several steps overlap.
    seen = np.interp(_GRID, (np.arange(len(scores)) + 0.5) / len(scores), scores)
    size = (np.minimum(np.abs(scores), 10).sum() + 20 * step) / (len(scores) + 20 * step)
    prior = _STUDENT * size * (1 + 6 / cases)
    in_tail = cases * np.minimum(_GRID, 1 - _GRID)
    trust = in_tail / (in_tail + _PRIOR_CASES)
    return np.sort(trust * seen + (1 - trust) * prior)


@njit(cache=True, nogil=True)
def _ranks(scores: Floats, tables: Floats) -> Floats:
    """Where each of (horizon, rows) falls in its step's table."""
    ranks = np.full(scores.shape, np.nan)
    for step in range(len(scores)):
        for row, score in enumerate(scores[step]):
            if not np.isnan(score):
                ranks[step, row] = _interp(score, tables[step], _GRID)
    return ranks


@njit(cache=True, nogil=True)
def _adapted(ranks: Floats, wanted: Floats, rate: float) -> Floats:
    """Gibbs and Candes (2021): move each probability against its recent excess of breaches."""
    adapted, gains = np.empty((len(ranks), len(wanted))), np.empty(len(wanted))
    for step in range(len(ranks)):
        asked = wanted.copy()
        for i, share in enumerate(wanted):
            # Beyond 2% a window holds only a handful of breaches, so each has to count for more.
            boost = 7.5 if abs(share - 0.5) > 0.48 else 1.0
            gains[i] = rate / (step + 1) * np.sqrt(share * (1 - share)) * boost
        for rank in ranks[step]:
            if not np.isnan(rank):
                for i in range(len(asked)):  # A cast from bool would not be vectorised.
                    asked[i] += gains[i] * (wanted[i] - (1.0 if rank < asked[i] else 0.0))
        for i, share in enumerate(wanted):
            adapted[step, i] = min(max(asked[i], share / 4), 1 - (1 - share) / 4)
    return adapted


@njit(cache=True, nogil=True)
def _read_off(tables: Floats, asked: Floats) -> Floats:
    """Give each step's quantiles at its own probabilities."""
    found = np.empty_like(asked)
    for step in range(len(asked)):
        for i, share in enumerate(asked[step]):
            found[step, i] = _interp(share, _GRID, tables[step])
    return found


@njit(cache=True, nogil=True, inline="always")
def _interp(x: float, rising: Floats, values: Floats) -> float:
    """As ``numpy.interp`` at one point, for which Numba's own makes several arrays."""
    above = int(np.searchsorted(rising, x, side="right"))
    if above == 0 or above == len(rising):
        return values[min(above, len(rising) - 1)]
    slope = (values[above] - values[above - 1]) / (rising[above] - rising[above - 1])
    return values[above - 1] + slope * (x - rising[above - 1])
