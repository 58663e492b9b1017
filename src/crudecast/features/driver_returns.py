"""The drivers' returns on the target's dates, measured as the target's own are."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from crudecast.arrays import Floats, carried
from crudecast.features.returns import returns_of
from crudecast.market.history import ROLLED, History

_measured: WeakKeyDictionary[History, "DriverReturns"] = WeakKeyDictionary()


class DriverReturns:
    """Arrays of (drivers, rows), with rolls taken out, for a history that has drivers."""

    def __init__(self, history: History) -> None:
        drivers = history.drivers
        self.names, self.prices = list(drivers), np.array(list(drivers.values()))
        rolled = history.group(ROLLED)
        self._held = np.array(list(history.held_drivers.values())) if rolled else self.prices

    @classmethod
    def of(cls, history: History) -> "DriverReturns":
        """Measure them once, however many inputs ask."""
        if (found := _measured.get(history)) is None:
            found = _measured[history] = cls(history)
        return found

    @cached_property
    def values(self) -> Floats:
        """Each return, NaN on the bar after a missing one."""
        return _returns(self.prices, self._held, self._held)

    @cached_property
    def spanning(self) -> Floats:
        """The same, but that bar has the return over all that were missing."""
        absent = np.isnan(self._held)
        broken = np.flatnonzero((absent[:, 1:] & ~absent[:, :-1]).any(axis=1))
        if not len(broken):
            return self.values
        held, found = self._held[broken], self.values.copy()
        found[broken] = _returns(self.prices[broken], held, np.array(list(map(carried, held))))
        return found


def _returns(prices: Floats, held: Floats, before: Floats) -> Floats:
    moves = np.full(held.shape, np.nan)
    np.subtract(held[:, 1:], before[:, :-1], out=moves[:, 1:])
    return returns_of(prices, moves)
