"""Bands from past out-of-sample errors, scaled by current volatility."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import expit

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Reach, Schedule, refit_setting, setting
from crudecast.features.event_effects import shrunk_effect
from crudecast.features.returns import CAP, MEMORY, SETTLING_ROWS, Returns, smooth
from crudecast.features.volatility import TRAINING_ROWS, VolatilityRegression
from crudecast.forecasters.density.bands import TAILS, Bands, centres, errors, lacks_driver, student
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
    """The volatility model, each kind of event's effect, and each step's quantiles of scores.

    Attributes:
        ranks: Those of the newest scores among the ``quantiles``, (horizon, rows), up to ``date``.
    """

    volatility: VolatilityRegression
    effects: dict[str, float]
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

    def fit(self, history: History, job: Job) -> ConformalFit:
        volatility = VolatilityRegression.fit(history, job.horizon)
        effects = _event_effects(history, volatility.expected_moves(history)[:, 0])
        scores, _ = _scores(volatility, effects, history, len(history))
        tables = np.array([_quantile_table(z, step) for step, z in enumerate(scores.T, 1)])
        return ConformalFit(
            volatility=volatility,
            effects=effects,
            quantiles=tables,
            ranks=_ranks(scores[-MEMORY:], tables),
            date=history.dates[-1],
            drivers=volatility.implied,
        )

    def explain(self, fit: ConformalFit, history: History, job: Job) -> list[VolatilityReading]:
        moves = fit.volatility.expected_moves(history)[:, 0]
        relative = moves / Returns.of(history).base
        inputs = ["closes", "high-low ranges"] if "high" in history.columns else ["closes"]
        due = {kind: size for kind, size in fit.effects.items() if history[NEXT + kind][-1] == 1}
        times_normal = relative[-1] / np.median(relative[-_NORMAL_ROWS:])
        inputs += [name for name in fit.drivers if np.isfinite(history.drivers[name][-1])]
        return [VolatilityReading(times_normal, moves[-1], inputs, due)]

    def offsets(self, fit: ConformalFit, history: History, job: Job) -> Floats:
        # Only the rows whose outcomes were still open at the refit, or came later, are scored.
        fresh = len(history) - int(history.dates.searchsorted(fit.date, "right")) + job.horizon
        recent, rows = history.tail(2 * MEMORY), min(fresh, MEMORY)
        before = _SKILL_ROWS if _departs(recent.tail(rows + _SKILL_ROWS)) else 0
        scores, expected = _scores(fit.volatility, fit.effects, recent, rows + before)
        ranks = np.hstack([fit.ranks[:, : -job.horizon], _ranks(scores[-rows:], fit.quantiles)])
        offsets = np.empty((job.horizon, len(TAILS)))
        for step, table in enumerate(fit.quantiles):
            adapted = _adapted(ranks[step, -MEMORY:], TAILS, self.adaptation / (step + 1))
            offsets[step] = np.interp(adapted, _GRID, table)
        return offsets * expected[-1][:, None]


def _departs(history: History) -> bool:
    """Tell whether the centre has ever forecast a change."""
    return bool((centres(history) != history.close[:, None]).any())


def _ranks(scores: Floats, tables: Floats) -> Floats:
    """Where each score falls in its step's table: (horizon, rows)."""
    return np.array([np.interp(z, table, _GRID) for z, table in zip(scores.T, tables, strict=True)])


def _scores(
    volatility: VolatilityRegression, effects: dict[str, float], history: History, rows: int
) -> tuple[Floats, Floats]:
    """The newest rows' errors over the size expected for each, and those: both (rows, horizon)."""
    newest, first = history.tail(rows), max(len(history) - rows, 0)
    moves = volatility.expected_moves(history, first)
    steps = np.arange(1, moves.shape[1] + 1)
    for kind, effect in effects.items():
        # One day of the steps ahead has its variance changed.
        within = newest[NEXT + kind] <= steps[:, None]
        moves *= np.where(within.T, np.sqrt(1 + (effect**2 - 1) / steps), 1)
    missed, expected = errors(history, centres(newest)), moves
    if _departs(newest):
        expected = moves * _skill(history, missed / moves, moves)
    # A few wrong prices, or the first moves of a new regime, must not make the tails.
    scores = np.clip(missed / expected, -CAP, CAP)
    scores[: max(Returns.of(history).settled - first, 0)] = np.nan
    return scores, expected


def _event_effects(history: History, expected: Floats) -> dict[str, float]:
    """How much larger than expected the moves into each kind's scheduled days have been."""
    ratios = np.abs(Returns.of(history).paced(history.outcomes(1))[:, 0]) / expected
    return {
        kind: shrunk_effect(ratios, np.where(np.isnan(bars), np.nan, bars == 1)).shrunk
        for kind, bars in history.group(NEXT).items()
    }


def _skill(history: History, missed: Floats, moves: Floats) -> Floats:
    """The centre's recent error as a share of no-change's, as known at each of the newest rows."""
    lacking = lacks_driver(history)[-len(moves) :]
    unchanged = np.tile(history.close[-len(moves) :], (moves.shape[1], 1)).T
    # The small addition keeps the share near one while prices stand still.
    sizes = np.minimum(np.abs([missed.T, (errors(history, unchanged) / moves).T]), 20) + 0.01
    sizes[..., lacking] = np.nan
    own, naive = (smooth(each, _SKILL_HALF_LIFE) for each in sizes)
    shares = np.ones_like(moves)
    for step, recent in enumerate(own / naive, 1):
        shares[step:, step - 1] = recent[:-step]
    shares[np.isnan(shares)] = 1
    # Skill that came from a driver is not there on a day when the driver is not.
    shares[lacking] = np.maximum(shares[lacking], 1)
    return shares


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
def _adapted(ranks: Floats, wanted: Floats, rate: float) -> Floats:
    """Gibbs and Candes (2021): move each probability against its recent excess of breaches."""
    asked = wanted.copy()
    # Beyond 2% a window holds only a handful of breaches, so each has to count for more.
    gains = rate * np.sqrt(wanted * (1 - wanted)) * np.where(np.abs(wanted - 0.5) > 0.48, 7.5, 1)
    for rank in ranks:
        if not np.isnan(rank):
            for i in range(len(asked)):
                asked[i] += gains[i] * (wanted[i] - (rank < asked[i]))
    return np.minimum(np.maximum(asked, wanted / 4), 1 - (1 - wanted) / 4)
