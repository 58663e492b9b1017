"""An error-correction model for a price that trails its wholesale cost, as pump prices do."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule, refit_setting, setting
from crudecast.features.returns import MEMORY, OUTLIER, Returns, smooth, typical_move
from crudecast.features.volatility import named_implied
from crudecast.features.wholesale import YEAR, Cost
from crudecast.forecasters.findings import Pending
from crudecast.learners.ridge import robust_ridge
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

_FEWEST_ROWS = 40
_FEWEST_EXAMPLES = 24
_HALF_LIVES = np.array([0.5, 2, 8, 32, np.inf])
"""In days. Mixtures of these draw any smooth lag, including one that starts slowly."""
_SLOW = 2.0
"""The half-life, in bars, from which a driver with the target's own bars is worth following."""
_FURTHEST = YEAR / 2
"""The days after which nothing more is expected to arrive."""
_MOST = 0.9
"""The share of a move whose arrival ``explain`` waits for."""


class PassThroughFit(Fit):
    """What ``PassThrough`` learnt. Where it does not apply, the cost has no drivers.

    Attributes:
        cost: The drivers that the price follows, how far and how fast.
        standardiser: Scales the inputs, and fills in for a driver that has stopped.
        slopes: Each step's one-bar change in typical moves: (usable inputs, steps).
        rows: How many it was fitted on.
    """

    cost: Cost = field(default_factory=Cost)
    standardiser: Standardiser | None = None
    slopes: Floats = field(default_factory=lambda: np.empty((0, 0)))
    rows: int = 0


@dataclass(frozen=True, kw_only=True)
class PassThrough(Model):
    """Error correction toward a wholesale cost, for prices that trail their drivers.

    Each step's one-bar change is regressed on the cost's recent path, rises apart from falls, the
    margin's distance from normal and the price's own last changes (Borenstein, Cameron and
    Gilbert, 1997). It forecasts no change unless the price follows a driver that has faster bars,
    or follows one slowly.
    """

    refit: Schedule = refit_setting("quarter")
    window: int = setting(1500, "training rows", _FEWEST_ROWS, 5000)
    margin_half_life: float = setting(182.0, "days over which a margin becomes the norm", 7, 3650)

    regularised = True

    @property
    def name(self) -> str:
        return "pass-through"

    def reach(self, job: Job) -> Reach:
        return Reach(_FEWEST_ROWS, prices=self.window, markets=True)

    def applies_to(self, history: History) -> bool:
        return not _ruled_out(history)

    def fit(self, history: History, job: Job) -> PassThroughFit:
        if why := _ruled_out(history):
            return PassThroughFit(notes=[f"{why}, so it forecasts no change"])
        return self._fit(history, _cost(history), job.horizon)

    def predict(self, fit: PassThroughFit, history: History, job: Job) -> Point:
        # An estimated price already holds the drivers' moves, which must not be followed twice.
        if fit.standardiser is None or history.estimated[-1]:
            return Point(np.full(job.horizon, history.close[-1]))
        recent = history.tail(MEMORY)
        typical = typical_move(recent)[-1]
        x = fit.standardiser(self._inputs(recent, fit.cost)[-1:] / typical)
        changes = (x[0][:, None] * fit.slopes).sum(axis=0)[: job.horizon]
        path = history.close[-1] + changes.cumsum() * typical
        return Point(np.pad(path, (0, job.horizon - len(path)), mode="edge"))

    def explain(self, fit: PassThroughFit, history: History, job: Job) -> list[Pending]:
        """Say how much of the drivers' past moves has yet to reach the price.

        It is the forecast change over the bars in which nine tenths of a move arrive, whatever the
        horizon. So what the price has already taken up, early or late, is allowed for.
        """
        cost = fit.cost
        if not cost.drivers or history.estimated[-1]:
            return []
        if not cost.trail(history, _HALF_LIVES[:1]).current[-1]:
            return []
        bars = math.ceil(-math.log2(1 - _MOST) * cost.half_life / _bar_days(history))
        further = self._fit(history.rows(0, fit.rows), cost, bars)
        bars = further.slopes.shape[1]
        change = self.predict(further, history, Job(bars)).values[-1] - history.close[-1]
        return [Pending(self.name, float(change), bars, tuple(cost.drivers))]

    def fitted(self, history: History) -> Floats:
        """Give the next move from each row, in typical moves, by a fit on all of them."""
        fit = self.fit(history, Job(1))
        if fit.standardiser is None:
            return np.zeros(len(history))
        x = self._inputs(history, fit.cost) / typical_move(history)[:, None]
        return fit.standardiser(x) @ fit.slopes[:, 0]

    def _fit(self, history: History, cost: Cost, horizon: int) -> PassThroughFit:
        if not cost.drivers:
            return PassThroughFit()
        steps = min(horizon, math.ceil(_FURTHEST / _bar_days(history)))
        typical = typical_move(history)[:, None]
        x = self._inputs(history, cost) / typical
        changes = np.diff(history.outcomes(steps), prepend=0)
        # Taking out the effect of later moves, whose mean is nil, leaves far less noise to fit.
        changes -= _from_later_moves(history, cost, steps)
        y = np.clip(changes / typical, -OUTLIER, OUTLIER)
        usable = np.isfinite(x.sum(axis=1))
        usable[: Returns.of(history).settled] = False
        known = np.isfinite(y) & usable[:, None]
        learnt = np.flatnonzero(known.sum(axis=0) >= _FEWEST_EXAMPLES)
        if not len(learnt):
            return PassThroughFit()
        # Mirror images leave only the two sizes to be centred, so a past trend is no drift.
        mirrored = np.column_stack([-x[:, :-2], x[:, -2:]])
        standardiser = Standardiser.fit(np.vstack([x[usable], mirrored[usable]]))
        z = standardiser(x)
        slopes = [robust_ridge(z[known[:, step]], y[known[:, step], step]) for step in learnt]
        return PassThroughFit(
            cost=cost,
            standardiser=standardiser,
            slopes=np.column_stack(slopes),
            rows=len(history),
            drivers=cost.drivers,
        )

    def _inputs(self, history: History, cost: Cost) -> Floats:
        """Give (rows, inputs), in price units. The last two, sizes, tell rises from falls."""
        moves, rolls, _ = cost.trail(history, _HALF_LIVES)
        # A roll is no news, but a seller pays the quoted price, so the margin includes it.
        margin = history.close - moves[:, -1] - rolls[:, -1]
        excess = margin - smooth(margin, self.margin_half_life / _bar_days(history))
        own = np.nan_to_num(history.moves)
        signed = [moves[:, :-1], rolls[:, 2], excess, own, np.append(0, own[:-1])]
        return np.column_stack([*signed, np.abs(own), np.abs(moves[:, 1])])


def _candidates(history: History) -> list[str]:
    return [name for name in history.drivers if not named_implied(name)]


def _ruled_out(history: History) -> str:
    """Say why such a series cannot trail a cost, whatever its prices are; or nothing."""
    calendar = history.calendar
    if not _candidates(history):
        return "no driver is a price that it could follow"
    if calendar.intraday:
        return "it needs daily or longer bars"
    if calendar.frequency == "daily" and calendar.market:
        return f"a daily price in the {calendar.market} market is itself wholesale"
    return ""


def _cost(history: History) -> Cost:
    """Fit the cost, unless a regression on the last few bars would see all that it can."""
    cost, own = Cost.fit(history, _candidates(history)), history.calendar.bars_per_year
    faster = any(history.markets[name].calendar.bars_per_year > 2 * own for name in cost.drivers)
    return cost if faster or cost.half_life >= _SLOW * _bar_days(history) else Cost()


def _from_later_moves(history: History, cost: Cost, steps: int) -> Floats:
    """The part of each step's change that the cost's moves after the row made: (rows, steps)."""
    waiting, total = cost.trail(history, np.array([cost.half_life, np.inf])).moves.T
    days = (history.dates - history.dates[0]) / np.timedelta64(1, "D")

    def ahead(values: Floats) -> Floats:
        return sliding_window_view(np.append(values, np.full(steps, np.nan)), steps + 1)

    left = waiting[:, None] * np.exp2((days[:, None] - ahead(days)) / cost.half_life)
    return np.diff(ahead(total - waiting) + left)


def _bar_days(history: History) -> float:
    return YEAR / history.calendar.bars_per_year
