"""Which drivers foretell a series' next move, and whether they can have done so honestly."""

from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.evaluation.tracks import Track
from crudecast.market.character import FEWEST_MOVES, persistence, tamed
from crudecast.market.history import History

PERSISTENT = 0.35
_LAGS = 5


@dataclass(frozen=True, eq=False)
class Leads:
    """The drivers whose last moves tell more of a series' next than its own do.

    Attributes:
        leaders: Those that may do so because they are known sooner.
        two_sided: Those that seem made from the series' own prices, later ones included. They are
            unlike a traded price, and they echo its past as well as its future.
        led: Those that a smooth series foretells in its turn.
        inputs: The last moves of the series and of all these, as known the row before.
    """

    history: History
    leaders: tuple[str, ...]
    two_sided: tuple[str, ...]
    led: tuple[str, ...]
    inputs: Floats

    @classmethod
    def of(cls, history: History) -> "Leads":
        """Try each traded price on its own, and then each other driver beside those."""
        own = tamed(history.moves)
        moves = {name: _moves(values) for name, values in history.held_drivers.items()}
        traded = [name for name in moves if history.calendar.slow or _is_white(moves[name])]
        first = [name for name in traded if _adds(own, [own], moves[name], 0.03)]
        known = [own, *(moves[name] for name in first)]
        others = [n for n in moves if n not in traded and _adds(own, known, moves[n], 0.03)]
        now = np.append(own[1:], 0)
        two_sided = [n for n in others if _adds(moves[n], [moves[n]], now, 0.05)]
        smooth = persistence(own) > PERSISTENT
        led = [name for name in first if smooth and _adds(moves[name], [moves[name]], own, 0.1)]
        leaders = [name for name in (*first, *others) if name not in (*two_sided, *led)]
        inputs = lags(own, *(moves[name] for name in (*first, *others)))
        return cls(history, tuple(leaders), tuple(two_sided), tuple(led), inputs)

    def beyond(self, track: Track) -> float:
        """The share of the next move's variance that a forecast foretells, and the leads do not."""
        rows = self.history.dates.searchsorted(track.ds.astype(self.history.dates.dtype))
        inside = (track.ds > self.history.dates[0]) & (rows < len(self.history))
        outcome, forecast = (
            tamed((each - track.no_change)[inside]) for each in (track.y, track.point)
        )
        inputs = self.inputs[rows[inside]]
        return explained(outcome, np.column_stack([inputs, forecast])) - explained(outcome, inputs)


def lags(*series: Floats) -> Floats:
    """Give each series' five values before each row, as columns."""
    padded = [np.append(np.zeros(_LAGS), each) for each in series]
    return np.column_stack([each[_LAGS - k : -k] for each in padded for k in range(1, _LAGS + 1)])


def explained(unit: Floats, inputs: Floats) -> float:
    """The share of a tamed series' variance that a regression explains."""
    if len(unit) < FEWEST_MOVES:
        return 0.0
    return float(unit @ inputs @ np.linalg.lstsq(inputs, unit)[0])


def _moves(values: Floats) -> Floats:
    """A driver's changes; or its values, if those are returns already."""
    levels = tamed(values)
    return levels if _is_white(levels) else tamed(np.diff(carried(values), prepend=np.nan))


def _is_white(unit: Floats) -> bool:
    """Tell moves like a traded price's: they seldom repeat, and their past says little."""
    repeats = np.mean(unit[1:] == unit[:-1])
    return bool(repeats < 0.4 and explained(unit, lags(unit)) < 0.06 + 15 / len(unit))


def _adds(unit: Floats, known: list[Floats], further: Floats, least: float) -> bool:
    """Tell whether a series' last values explain this share more, and more than chance would."""
    before = explained(unit, lags(*known))
    added = (explained(unit, lags(*known, further)) - before) / max(1 - before, 1e-9)
    # Chance adds a chi-square on five lags, which passes 25 once in 10,000.
    return added > max(least, 25 / len(unit))
