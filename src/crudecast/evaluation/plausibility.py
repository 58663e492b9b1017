"""Whether a win can be believed, and what accounts for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.evaluation.comparisons import Cause, Verdict
from crudecast.evaluation.hurdles import has_gaps
from crudecast.evaluation.tracks import Track
from crudecast.forecasters.point.naive import BENCHMARK, AveragedWalk
from crudecast.forecasters.registry import MODELS
from crudecast.market.character import FEWEST_MOVES, keeps_returning, persistence, tamed
from crudecast.market.history import History

_COMPONENT = re.compile(r"(vmd|ceemdan)-(mode-\d+|residual)", re.IGNORECASE)
_TRADED = 0.95
"""The least RMSE, over the best naive forecast's, that a traded price's own past allows."""
_ANY = 0.3
"""The least that anything allows. A market that closes hours later gives Dubai 0.6."""
_UNSEEN_DRIVERS, _LATER_STEPS = 0.45, 0.8
"""The least for drivers that a table does not name, and for those from the third step on."""
_PERSISTENT, _SMOOTH, _STALE = 0.35, 0.72, 0.2
_LAGS = 5


@dataclass(frozen=True, eq=False)
class Circumstances:
    """A series over a record's span, and how much is known of what the models read.

    Attributes:
        inputs: ``known`` if the history's drivers are all that any model was given; ``ours`` if
            crudecast wrote the table, whose own models cannot look ahead; else ``unknown``.
    """

    history: History
    inputs: Literal["known", "ours", "unknown"]

    def judged(self, verdict: Verdict, tracks: Sequence[Track]) -> Verdict:
        """Add to a verdict the doubt that withholds its win, or else the reason for it.

        Args:
            tracks: The model's, against the hardest naive forecast.
        """
        if hindsight := self._hindsight():
            return verdict._replace(doubt=Cause("hindsight", hindsight))
        if not verdict.won:
            return verdict
        steps = {test.step for test in verdict.won}
        least = min(_potential(track) for track in tracks if track.step in steps)
        if doubt := self._doubt(verdict, least):
            return verdict._replace(doubt=doubt)
        return verdict._replace(reason=self._reason(least))

    def _doubt(self, verdict: Verdict, least: float) -> Cause | None:
        history = self.history
        leaders = tuple(each.name for each in self._leads if not each.led)
        if (
            history.calendar.slow
            and has_gaps(history)
            and AveragedWalk().name not in verdict.hurdles
        ):
            return Cause("unchecked")
        if least < _TRADED and (smooth := tuple(each.name for each in self._leads if each.smooth)):
            return Cause("smoothed driver", smooth)
        if self._smoothed and not leaders:
            return Cause("smoothing")
        if least < _ANY:
            return Cause("early driver", leaders) if leaders else Cause("outcome")
        if leaders:
            return None
        if self._stale and not history.calendar.slow:
            return Cause("stale")
        if least >= _TRADED or self._trails or self._by_drivers(verdict):
            return None
        if keeps_returning(history.held) and least > _LATER_STEPS:
            return None
        return Cause("noise" if persistence(history.moves) < -0.2 else "outcome")

    def _reason(self, least: float) -> Cause | None:
        if self._leads:
            return Cause("follows", tuple(each.name for each in self._leads))
        if self._trails:
            return Cause("trails")
        if keeps_returning(self.history.held):
            return Cause("returns")
        return Cause("follows") if least < _TRADED else None

    def _by_drivers(self, verdict: Verdict) -> bool:
        """Tell whether a gain can only be from drivers, since its model is one of ours."""
        if verdict.model not in MODELS or self.inputs == "unknown":
            return False
        if self.inputs == "known":
            return bool(self.history.drivers)
        # What a later close gives away is used up within a day or two.
        tests = verdict.hurdles.get(BENCHMARK, verdict.main).judged
        return all(t.ratio > (_UNSEEN_DRIVERS if t.step < 3 else _LATER_STEPS) for t in tests)

    def _hindsight(self) -> tuple[str, ...]:
        """Name the columns of ``decompose``'s that the series or a driver was read from."""
        series = (self.history, *self.history.markets.values())
        headings = (text for each in series for text in (each.taken.get("close", ""), each.name))
        return tuple(dict.fromkeys(m[0] for m in map(_COMPONENT.search, headings) if m))

    @cached_property
    def _trails(self) -> bool:
        """Whether it is a posted price, which takes weeks to catch up with a market."""
        return self.history.calendar.slow and persistence(self.history.moves) > _PERSISTENT

    @cached_property
    def _smoothed(self) -> bool:
        moves = self.history.moves
        carry = persistence(moves)
        if carry <= _PERSISTENT or not self.history.calendar.slow:
            return carry > _PERSISTENT
        # A posted price's moves fade evenly, so the last one says all. A window's end abruptly.
        unit = tamed(moves)
        return carry > _SMOOTH or _explained(unit, _lags(unit)) > carry**2 + 0.06 + 10 / len(unit)

    @cached_property
    def _stale(self) -> bool:
        return bool(np.mean(self.history.moves == 0) > _STALE)

    @cached_property
    def _leads(self) -> list["_Lead"]:
        """The drivers whose last moves tell more of the next than the series' own do."""
        history, found = self.history, []
        own = tamed(history.moves)
        alone = _explained(own, _lags(own))
        for name, values in history.held_drivers.items():
            theirs = tamed(np.diff(carried(values), prepend=np.nan))
            added = (_explained(own, _lags(own, theirs)) - alone) / max(1 - alone, 1e-9)
            # Chance adds a chi-square on five lags, which passes 25 once in 10,000.
            if added > max(0.03, 25 / len(own)):
                back = _explained(theirs, _lags(theirs, own)) - _explained(theirs, _lags(theirs))
                smooth = persistence(theirs) > 0.5 > _PERSISTENT > persistence(own)
                led = back > max(0.1, 25 / len(own)) and persistence(own) > _PERSISTENT
                found.append(_Lead(name, smooth and not history.calendar.slow, led))
        return found


class _Lead(NamedTuple):
    """A driver that leads. It may be too ``smooth`` for a price, or be ``led`` in its turn."""

    name: str
    smooth: bool
    led: bool


def _potential(track: Track) -> float:
    """The RMSE ratio, or what it would be with the moves scaled up: a faint leak is still one."""
    ours, theirs = (each.sum() for each in track.squared_errors())
    likeness = tamed(track.point - track.benchmark) @ tamed(track.y - track.benchmark)
    # A win is a lucky draw as often as not, so the correlation is shaded by two standard errors.
    proven = max(likeness - 2 * (1 - likeness**2) * (track.overlap / len(track.y)) ** 0.5, 0)
    return float(np.sqrt(min(ours / theirs, max(1 - proven**2, 0))))


def _lags(*series: Floats) -> Floats:
    padded = [np.append(np.zeros(_LAGS), each) for each in series]
    return np.column_stack([each[_LAGS - k : -k] for each in padded for k in range(1, _LAGS + 1)])


def _explained(unit: Floats, inputs: Floats) -> float:
    """The share of a tamed series' variance that a regression explains."""
    if len(unit) < FEWEST_MOVES:
        return 0.0
    return float(unit @ inputs @ np.linalg.lstsq(inputs, unit)[0])
