"""The default centre: no-change, moved only as far as its members have earned."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Bools, Floats
from crudecast.engine import Fit, Job, Model, Point, Reach, Schedule, setting
from crudecast.features.returns import MEMORY, OUTLIER, typical_move
from crudecast.forecasters.findings import MemberRecord, Members
from crudecast.forecasters.point import panel
from crudecast.forecasters.point.evidence import Cases, Evidence
from crudecast.forecasters.point.naive import BENCHMARK, NAIVE, AveragedWalk, Mean
from crudecast.forecasters.point.pass_through import PassThrough
from crudecast.forecasters.point.resting import Resting
from crudecast.forecasters.point.stacks import Combination
from crudecast.market.character import persistence
from crudecast.market.history import History
from crudecast.scores.undefined import ratio

_FEWEST_CASES = 20
_DOUBT, _RECENT_DOUBT = 3.0, 1.5
"""The t statistics under which the whole record, and the last few weeks, count for nothing."""
_BESIDE_BASE = 1.5
"""The same for what a regularised member adds to a naive forecast other than no-change."""
_TEMPERING = 0.25
"""Errors cluster, so a record holds about this share of the evidence that its length suggests."""
_FAINT = 0.12
"""A move of this share of the usual costs under 1% of RMSE even if it is pure noise."""
_TRAILING = 0.42
"""Averaging cannot make moves this persistent. Members learn more, and are dropped if it ends."""
_ALL_THE_WAY = 0.85
"""Above this share of the way to the mean, estimating it costs more than it saves."""
_HEAD_START = 2.0
"""The log odds on pass-through against another member, before their records are compared."""


class AutoFit(Fit):
    """The naive forecast that it starts from, and the members' record so far.

    Attributes:
        shares: How much of that forecast's move each step takes.
        closed: The ``Evidence`` of the first ``rows`` cutoffs, whose outcomes were all known.
        doubts: The t statistic under which each member's slope is not even likely: (members, 1).
        follows: Marks pass-through among them.
    """

    base: str
    shares: Floats
    closed: Floats
    rows: int
    doubts: Floats
    follows: Bools


@dataclass(frozen=True, kw_only=True)
class Auto(Combination):
    """A shrinkage combination: no-change, moved as far as its members' records have earned.

    Where another naive forecast suits the series and has done better, it starts from that.

    Each step's one-bar change is regressed on what a member forecast for it. The slope, shrunk to
    nothing unless it stands clear of its standard error, is the member's weight. It must do so
    over the whole record, which keeps luck out. A member that moves the centre far must also do
    so over the last few weeks, so that it is soon dropped if it stops working. A faint effect
    could never show in so short a time, and is dropped only if those weeks contradict it.

    Pass-through has had to show in its own fit that the price follows its drivers, so it too is
    dropped only if contradicted. Its later steps are the tail of the same lag and too faint to
    prove themselves, so they take the first step's weight, unless their own record is against it.
    """

    refit: Schedule = "quarter"
    record: int = setting(250, "past cutoffs in a member's record", 40, 5000)
    linear_record: int = setting(
        1250, "the same for linear and pass-through, being cheap", 40, 5000
    )
    half_life: float = setting(10.0, "bars in which a member's recent record halves", 2, 250)

    def needs_on(self, history: History) -> Mapping[str, Model]:
        needs = self.needs()
        return {name: each for name, each in needs.items() if each.applies_to(history)} or needs

    def reach(self, job: Job) -> Reach:
        shorter = {
            column: job.horizon + (self.linear_record if member.regularised else self.record)
            for column, member in self.needs().items()
        }
        rows = max(shorter.values())
        return Reach(minimum=1, prices=rows + MEMORY, record=rows, shorter=shorter)

    def fit(self, history: History, job: Job) -> AutoFit:
        notes = [
            f"{member.name} is left out until the series has {needed} rows"
            for member in self.members
            if len(history) < (needed := member.reach(job).minimum) and member.applies_to(history)
        ]
        base, shares = _best_naive(history, job.horizon)
        used = NAIVE[base].driver(history) if base in NAIVE else None
        members, rows = self.needs_on(history).values(), max(len(history) - job.horizon, 0)
        cases = _cases(history, _base_moves(base, history), shares, 0)
        return AutoFit(
            base=base,
            shares=shares,
            closed=np.array(Evidence.of(cases, 0, rows)),
            rows=rows,
            # A regularised member has already shrunk away what its longer window could not show.
            doubts=np.array([[1 if each.regularised else _DOUBT] for each in members]),
            follows=np.array([[isinstance(each, PassThrough)] for each in members]),
            notes=notes,
            drivers=[used] if used else [],
        )

    def predict(self, fit: AutoFit, history: History, job: Job) -> Point:
        moves = _base_moves(fit.base, history)
        base = moves[-1] * fit.shares
        today = np.array([rows[-1] for rows in panel.forecasts(history)]) - history.close[-1] - base
        today[np.isnan(today)] = 0
        today[:, 1:] -= today[:, :-1].copy()
        if not today.any():
            return Point(history.close[-1] + base)
        earned = (self.weights(fit, history, moves) * today).sum(axis=0).cumsum()
        return Point(history.close[-1] + base + earned)

    def explain(self, fit: AutoFit, history: History, job: Job) -> list[Members]:
        weights = self.weights(fit, history, _base_moves(fit.base, history))
        naive = history.outcomes(1)[:, 0]
        missed, records = naive[:, None] - panel.member_changes(history)[:, :, 0], []
        members, rested = self.needs_on(history).values(), {}
        for member, weight, errors in zip(members, weights, missed.T, strict=True):
            if member.applies_to(history):
                known = np.flatnonzero(np.isfinite(errors))[-self.record :]
                u2 = ratio((errors[known] ** 2).sum(), (naive[known] ** 2).sum()) ** 0.5
                records.append(MemberRecord(member.name, weight[0], len(known), u2))
                silent = len(known) and np.array_equal(errors[known], naive[known])
                if silent and isinstance(member, Resting):
                    rested[member.name] = member.reason
        return [Members(records, bool(weights.any()), fit.base, rested)]

    def weights(self, fit: AutoFit, history: History, base: Floats) -> Floats:
        """Each walked member's weight at the last row, (members, horizon); at most one in all."""
        rows, doubts, follows = len(history), fit.doubts, fit.follows
        lately = max(rows - self.record, 0)
        cases = _cases(history, base, fit.shares, min(lately, fit.rows))
        whole = Evidence(*(fit.closed + Evidence.of(cases, fit.rows, rows)))
        slope, error = whole.slope()
        enough = whole.cases >= _FEWEST_CASES
        likely = _shrunk(slope, error, doubts) * enough
        if not likely.any():
            return likely
        proven = _shrunk(slope, error, _DOUBT) * enough
        plausible = np.clip(slope + error, 0, 1)

        recent = Evidence.of(cases, lately, rows)
        slope, error = Evidence.of(cases, lately, rows, self.half_life).slope()
        strong = np.minimum(proven, _shrunk(slope, error, _RECENT_DOUBT))
        uncontradicted = slope + 2 * error > likely
        faint = np.minimum(likely, _FAINT * recent.size()) * uncontradicted
        own = np.maximum(strong, faint)
        if base.any() and fit.shares.any():
            # What is left beside another base is a small part of a lag like pass-through's.
            shown = _shrunk(*whole.slope(), np.maximum(doubts, _BESIDE_BASE)) * enough
            own = np.maximum(strong, (shown * uncontradicted)[:, :1] * plausible)
        first = np.maximum(strong, likely * uncontradicted)[:, :1]
        earned = np.where(follows, first * plausible, own)

        # Members that work tend to say the same thing, so they share one weight between them.
        merit = _TEMPERING * recent.log_likelihood(likely) + _HEAD_START * follows
        merit = np.where(earned > 0, merit, -1e9)
        odds = np.exp(merit - merit.max(axis=0))
        return earned * odds / odds.sum(axis=0)


def _base_moves(base: str, history: History) -> Floats:
    return NAIVE[base].moves(history) if base in NAIVE else np.zeros(len(history))


def _cases(history: History, base: Floats, shares: Floats, first: int) -> Cases:
    """Gather the record, for sums that begin no earlier than row ``first``."""
    moves, typical = history.moves, typical_move(history, first)
    moves[np.isnan(moves)] = 0
    return Cases(panel.forecasts(history), history.close, base, shares, moves, typical)


def _best_naive(history: History, horizon: int) -> tuple[str, Floats]:
    """Find the suitable naive forecast with the best record, and each step's share of its move.

    The others hold for every step or for none, but a series may take many steps to its mean.
    """
    best = BENCHMARK, np.zeros(horizon)
    suitable = [each for each in NAIVE.values() if each.suits(history)]
    if persistence(history.moves) > _TRAILING:
        suitable = [each for each in suitable if not isinstance(each, AveragedWalk)]
    if not suitable:
        return best
    typical = typical_move(history)[:, None]
    outcomes = np.clip(history.outcomes(horizon) / typical, -2 * OUTLIER, 2 * OUTLIER)
    known = np.isfinite(outcomes)
    known[: _FEWEST_CASES // 2] = False
    outcomes = np.where(known, outcomes, 0)
    least = (outcomes[:, 0] ** 2).sum()
    for naive in suitable:
        moves = np.clip(naive.moves(history)[:, None] / typical, -2 * OUTLIER, 2 * OUTLIER) * known
        shares = np.ones(horizon)
        if isinstance(naive, Mean):
            shares = np.clip(
                (moves * outcomes).sum(axis=0) / np.maximum((moves**2).sum(axis=0), 1e-18), 0, 1
            )
            shares = np.where(shares > _ALL_THE_WAY, 1, np.maximum.accumulate(shares))
        if (loss := ((outcomes - shares * moves)[:, 0] ** 2).sum()) < least:
            best, least = (naive.name, shares), loss
    return best


def _shrunk(slope: Floats, error: Floats, doubt: Floats | float) -> Floats:
    """The slope times 1 - (doubt / t)^2, held to [0, 1]."""
    return (slope - (doubt * error) ** 2 / np.maximum(slope, 1e-9)).clip(0, 1)
