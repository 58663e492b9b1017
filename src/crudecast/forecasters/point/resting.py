"""Costly members that are run only while a cheap test shows them something to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Forecast, Job, Model, Reach, Schedule
from crudecast.features.lags import TARGET
from crudecast.features.returns import typical_move
from crudecast.forecasters.point.dmkl import Dmkl
from crudecast.forecasters.point.pass_through import PassThrough
from crudecast.learners.screening import any_curve, any_slope
from crudecast.learners.standardiser import Standardiser
from crudecast.market.character import has_pattern
from crudecast.market.history import History

_ROWS = 750


class Rest(Fit):
    """The test found nothing, so nothing was learnt."""


@dataclass(frozen=True, kw_only=True)
class Resting(Model):
    """A member that forecasts no change from each refit at which it does not wake."""

    member: Model
    refit: Schedule = "year"

    reason: ClassVar[str]
    """Why it rests, for the user."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "refit", self.member.refit)

    @property
    def name(self) -> str:
        return self.member.name

    def wakes(self, history: History) -> bool:
        """Tell whether the member is worth fitting."""
        raise NotImplementedError

    def needs(self) -> Mapping[str, Model]:
        return self.member.needs()

    def reach(self, job: Job) -> Reach:
        return self.member.reach(job)

    def fit(self, history: History, job: Job) -> Fit:
        return self.member.fit(history, job) if self.wakes(history) else Rest()

    def predict(self, fit: Fit, history: History, job: Job) -> Forecast | Floats:
        if isinstance(fit, Rest):
            return np.full(job.horizon, history.close[-1])
        return self.member.predict(fit, history, job)

    def explain(self, fit: Fit, history: History, job: Job) -> Sequence[object]:
        return () if isinstance(fit, Rest) else self.member.explain(fit, history, job)


@dataclass(frozen=True, kw_only=True)
class UntilPattern(Resting):
    """A model of the price's own past, which rests until that shows a pattern.

    One that two lags explain does not count, since ``linear`` learns it. On traded and pump prices
    there is no other, and such a member has never earned a weight there.
    """

    reason = "the price's own past holds no pattern for it"

    def wakes(self, history: History) -> bool:
        return has_pattern((history.moves[1:] / typical_move(history)[:-1])[-_ROWS:])


@dataclass(frozen=True, kw_only=True)
class UntilDriversLead(Resting):
    """A kernel model of the drivers, which rests until they lead the price, linearly or not.

    What pass-through explains does not count. It sees the days within each bar, and has left such
    a member no weight on pump prices.
    """

    member: Dmkl

    reason = "no driver leads the price in a way that the others miss"

    def reach(self, job: Job) -> Reach:
        return replace(self.member.reach(job), markets=True)

    def applies_to(self, history: History) -> bool:
        return bool(history.drivers)

    def wakes(self, history: History) -> bool:
        if not history.drivers:
            return False
        screen = replace(self.member, target="changes", window=max(self.member.window, _ROWS))
        names, x, y = screen.examples(self.member.searched(history), Job(1))
        scales = Standardiser.fit(x)
        x, theirs = scales(x), ~np.strings.startswith(names, TARGET)[scales.usable]
        # The drivers were picked for their leads, so those that were not picked count as tried.
        tried = len(history.drivers) * self.member.lags

        def foretold(moves: Floats) -> bool:
            return any(
                any_slope(x[rows, theirs], moves[rows], tried) or any_curve(x[rows], moves[rows])
                for rows in (slice(None), slice(-self.member.window, None))
            )

        moves = y[:, 0]
        return foretold(moves) and foretold(moves - PassThrough().fitted(history)[-len(y) - 1 : -1])
