"""Members' out-of-sample forecasts, arranged for the models that combine them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.engine import Job, Model, Reach
from crudecast.engine.forecasts import points
from crudecast.errors import InputError, flag
from crudecast.features.returns import MEMORY, Returns, in_moves, typical_move
from crudecast.market.history import History

MEMBER = "member:"
_FEWEST_CUTOFFS = 200
_MOST_EXAMPLES = 3000


def columns(members: Sequence[Model]) -> dict[str, Model]:
    """Name the columns that will hold the members' rows."""
    return {f"{MEMBER}{index}": member for index, member in enumerate(members)}


def reach(members: Sequence[Model], record: int, job: Job, fewest: int = 0) -> Reach:
    """Look back over ``record`` cutoffs with known outcomes, once every member has enough."""
    if record < 2 * job.horizon:
        raise InputError(
            f"{flag('horizon')} {job.horizon} leaves a record of {record} cutoffs nothing to"
            f" validate on. Shorten it, or {flag('settings')} record={2 * job.horizon}."
        )
    ready = max(member.reach(job).minimum for member in members)
    rows = record + job.horizon
    fewest = min(max(fewest, _FEWEST_CUTOFFS, 2 * job.horizon), record)
    return Reach(ready + fewest + job.horizon, prices=rows + MEMORY, record=rows)


def forecasts(history: History) -> list[Floats]:
    """Each member's point forecasts: (rows, horizon), NaN where it has none."""
    return [points(rows) for rows in history.group(MEMBER).values()]


def member_changes(history: History) -> Floats:
    """Each member's forecast change: (rows, members, horizon), NaN where it has none."""
    return np.stack(forecasts(history), axis=1) - history.close[:, None, None]


def latest(history: History) -> tuple[Floats, float]:
    """The last row's inputs, (horizon, members), and the typical move that is their unit."""
    typical = typical_move(history.tail(MEMORY))[-1:]
    inputs = in_moves(member_changes(history.tail(1)), typical)[0].T
    return np.nan_to_num(inputs), float(typical[0])


@dataclass(frozen=True, eq=False)
class Panel:
    """One example for each past cutoff and step whose outcome is known, oldest first.

    Everything is a change from the cutoff's price, since trees cannot extrapolate, and is in
    typical moves times the root of the step, so that all steps can be pooled.
    """

    x: Floats
    y: Floats
    cutoff: Ints
    step: Ints

    @classmethod
    def of(cls, history: History, horizon: int, first: int = 0) -> "Panel":
        """Gather examples from row ``first`` on. A silent member counts as saying no change."""
        typical = typical_move(history)
        x = in_moves(member_changes(history), typical).swapaxes(1, 2)
        outcomes = history.outcomes(horizon)
        paced = Returns.of(history).paced(outcomes)
        y = in_moves(np.where(np.isnan(paced), outcomes, paced), typical)
        known = np.isfinite(y) & np.isfinite(x).any(axis=2)
        known[:first] = False
        cutoff, step = np.nonzero(known)
        if not len(cutoff):
            raise ArithmeticError("no member has a record")
        # Neighbouring steps tell nearly the same story, so a long horizon is thinned.
        keep = (cutoff + step) % math.ceil(len(cutoff) / _MOST_EXAMPLES) == 0
        cutoff, step = cutoff[keep], step[keep]
        return cls(np.nan_to_num(x[cutoff, step]), y[cutoff, step], cutoff, step + 1)

    def mirrored(self) -> "Panel":
        """Add each example's mirror image, so that a past trend cannot be learnt as a drift."""
        x, y = (np.concatenate([values, -values]) for values in (self.x, self.y))
        return Panel(x, y, np.tile(self.cutoff, 2), np.tile(self.step, 2))

    def split(self, share: float) -> tuple["Panel", "Panel"]:
        """Hold out the newest ``share`` of cutoffs; the rest end before those begin."""
        boundary = self.cutoff[int(len(self.cutoff) * (1 - share))]
        older, newer = self.cutoff + self.step <= boundary, self.cutoff >= boundary
        fields = (self.x, self.y, self.cutoff, self.step)
        return Panel(*(f[older] for f in fields)), Panel(*(f[newer] for f in fields))
