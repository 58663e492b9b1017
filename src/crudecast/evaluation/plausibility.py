"""Whether a win can be believed, and what accounts for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from crudecast.evaluation.comparisons import Cause, Verdict
from crudecast.evaluation.hurdles import has_gaps
from crudecast.evaluation.leads import PERSISTENT, Leads, explained, lags
from crudecast.evaluation.tracks import Track
from crudecast.forecasters.point.naive import BENCHMARK, AveragedWalk
from crudecast.forecasters.registry import MODELS
from crudecast.market.character import keeps_returning, persistence, tamed
from crudecast.market.history import History

_COMPONENT = re.compile(r"(vmd|ceemdan)-(mode-\d+|residual)", re.IGNORECASE)
_TRADED = 0.95
"""The least RMSE, over the best naive forecast's, that a traded price's own past allows."""
_ANY = 0.3
"""The least that anything allows. A market that closes hours later gives Dubai 0.6."""
_UNSEEN_DRIVERS, _LATER_STEPS = 0.45, 0.8
"""The least for drivers that a table does not name, and for those from the third step on."""
_SMOOTH, _STALE = 0.72, 0.2
_UNEXPLAINED = 0.15
"""The most variance that an outside model may foretell beyond what the leading drivers do."""


@dataclass(frozen=True, eq=False)
class Circumstances:
    """A series over a record's span, and how much is known of what the models read.

    Attributes:
        inputs: ``known`` if the history's drivers are all that any model was given; ``ours`` if
            crudecast wrote the table, whose own models cannot look ahead; else ``unknown``.
    """

    history: History
    inputs: Literal["known", "ours", "unknown"]

    def judged(self, verdict: Verdict, tracks: Sequence[Track], led: bool = False) -> Verdict:
        """Add to a verdict the doubt that withholds its win, or else the reason for it.

        Args:
            tracks: The model's, against the hardest naive forecast.
            led: Whether one of our own models has shown that drivers lead the series.
        """
        if hindsight := hindsight_columns(self.history):
            return verdict._replace(doubt=Cause("hindsight", hindsight))
        if not verdict.won:
            return verdict
        steps = {test.step for test in verdict.won}
        least = min(_potential(track) for track in tracks if track.step in steps)
        if doubt := self._doubt(verdict, least, tracks[0], led):
            return verdict._replace(doubt=doubt)
        return verdict._replace(reason=self._reason(least))

    def _doubt(self, verdict: Verdict, least: float, first: Track, led: bool) -> Cause | None:
        history, leaders = self.history, self._leads.leaders
        if (
            history.calendar.slow
            and has_gaps(history)
            and AveragedWalk().name not in verdict.hurdles
        ):
            return Cause("unchecked")
        if least < _TRADED and self._leads.two_sided:
            return Cause("two-sided driver", self._leads.two_sided)
        if self._smoothed and not leaders:
            return Cause("smoothing")
        # Nothing leads a future: it is where the news arrives first.
        if least < (_TRADED if history.ranks[-1] and not history.calendar.slow else _ANY):
            return Cause("early driver", leaders) if leaders else Cause("outcome")
        if leaders:
            checked = not (self._is_ours(verdict) or history.calendar.slow) and first.step == 1
            leaks = checked and self._leads.beyond(first) > _UNEXPLAINED
            return Cause("outcome") if leaks else None
        if self._stale and not history.calendar.slow:
            return Cause("stale")
        if least >= _TRADED or self._trails or self._by_drivers(verdict, led):
            return None
        if keeps_returning(history.held) and least > _LATER_STEPS:
            return None
        return Cause("noise" if persistence(history.moves) < -0.2 else "outcome")

    def _reason(self, least: float) -> Cause | None:
        if self._leads.leaders:
            return Cause("follows", self._leads.leaders)
        if self._trails:
            return Cause("trails")
        if keeps_returning(self.history.held):
            return Cause("returns")
        return Cause("follows") if least < _TRADED else None

    def _is_ours(self, verdict: Verdict) -> bool:
        """Tell a model of crudecast's own, which cannot look ahead."""
        return verdict.model in MODELS and self.inputs != "unknown"

    def _by_drivers(self, verdict: Verdict, led: bool) -> bool:
        """Tell whether a gain can only be from drivers, since one of our models has it."""
        if self.inputs == "known":
            return self._is_ours(verdict) and bool(self.history.drivers)
        if self.inputs == "unknown" or not (self._is_ours(verdict) or led):
            return False
        # What a later close gives away is used up within a day or two.
        tests = verdict.hurdles.get(BENCHMARK, verdict.main).judged
        return all(t.ratio > (_UNSEEN_DRIVERS if t.step < 3 else _LATER_STEPS) for t in tests)

    @cached_property
    def _trails(self) -> bool:
        """Whether it is a posted price, which takes weeks to catch up with a market."""
        return self.history.calendar.slow and persistence(self.history.moves) > PERSISTENT

    @cached_property
    def _smoothed(self) -> bool:
        moves = self.history.moves
        carry = persistence(moves)
        if carry <= PERSISTENT or not self.history.calendar.slow:
            return carry > PERSISTENT
        # A posted price's moves fade evenly, so the last one says all. A window's end abruptly.
        unit = tamed(moves)
        return carry > _SMOOTH or explained(unit, lags(unit)) > carry**2 + 0.06 + 10 / len(unit)

    @cached_property
    def _stale(self) -> bool:
        return bool(np.mean(self.history.moves == 0) > _STALE)

    @cached_property
    def _leads(self) -> Leads:
        return Leads.of(self.history)


def hindsight_columns(history: History) -> tuple[str, ...]:
    """Name the columns of ``decompose``'s that a series or its drivers were read from."""
    series = (history, *history.markets.values())
    headings = (text for each in series for text in (each.taken.get("close", ""), each.name))
    return tuple(dict.fromkeys(m[0] for m in map(_COMPONENT.search, headings) if m))


def _potential(track: Track) -> float:
    """The RMSE ratio, or what it would be with the moves scaled up: a faint leak is still one."""
    ours, theirs = (each.sum() for each in track.squared_errors())
    likeness = tamed(track.point - track.benchmark) @ tamed(track.y - track.benchmark)
    # A win is a lucky draw as often as not, so the correlation is shaded by two standard errors.
    proven = max(likeness - 2 * (1 - likeness**2) * (track.overlap / len(track.y)) ** 0.5, 0)
    return float(np.sqrt(min(ours / theirs, max(1 - proven**2, 0))))
