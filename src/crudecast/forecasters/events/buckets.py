"""Buckets of absolute moves, and the past moves of each kind of event."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from crudecast.arrays import Bools, Floats, Ints
from crudecast.errors import InputError
from crudecast.market.events import EVENT, ORDINARY
from crudecast.market.history import History
from crudecast.number_lists import split_numbers
from crudecast.options import listed

MAX_EDGES = 20
_CRUDE, _RECENT_ROWS = 80.0, 250
# 64.10 - 60.10 is just under 4 in floating point, and belongs to the bucket that starts at 4.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Buckets:
    """Rising edges, in price units or in percent of the last close. An edge opens its bucket."""

    edges: tuple[float, ...] = (4.0, 10.0, 15.0)
    percent: bool = False

    @classmethod
    def parse(cls, given: Any, option: str = "buckets") -> "Buckets":
        """Read ``"4,10,15"``, ``"1%,2%"`` or a sequence of either; a leading 0 is implied."""
        given = ", ".join(map(str, listed(given)))
        words = [each.removeprefix("$") for each in split_numbers(option, given, apart=10)]
        try:
            edges = [float(word.removesuffix("%")) for word in words]
        except ValueError:
            edges = []
        if edges[:1] == [0]:
            edges, words = edges[1:], words[1:]
        percents = {word.endswith("%") for word in words}
        rising = all(low < high for low, high in pairwise([0, *edges, math.inf]))
        if not (rising and 1 <= len(edges) <= MAX_EDGES and len(percents) == 1):
            raise InputError(
                f"{option} {given} is not a list of edges. Give 1 to {MAX_EDGES} rising numbers"
                " above 0, all in price units, as in 4,10,15, or all in percent, as in 1%,2%,5%."
            )
        return cls(tuple(edges), percents.pop())

    @classmethod
    def suiting(cls, history: History) -> "Buckets":
        """Give the paper's edges for crude, and round ones in proportion for any other price."""
        level = float(np.median(np.abs(history.close[-_RECENT_ROWS:])))
        if history.unit == "USD/barrel" or _CRUDE / 4 <= level <= 2.5 * _CRUDE or not level:
            return cls()
        power = 10.0 ** math.floor(math.log10(level / _CRUDE))
        scale = min((1, 2, 5, 10), key=lambda n: abs(math.log(n * power * _CRUDE / level))) * power
        return cls(tuple(float(f"{edge * scale:.3g}") for edge in cls().edges))

    def __str__(self) -> str:
        return ", ".join(f"{edge:.12g}{'%' if self.percent else ''}" for edge in self.edges)

    @property
    def labels(self) -> list[str]:
        """Name the buckets, smallest first."""
        unit = "%" if self.percent else ""
        spans = [f"{low:.12g}-{high:.12g}{unit}" for low, high in pairwise((0, *self.edges))]
        return [*spans, f"over {self.edges[-1]:.12g}{unit}"]

    def in_prices(self, close: Floats) -> Floats:
        """Give the edges for the move that follows each close: (rows, edges), all above zero."""
        unit = np.abs(close) / 100 if self.percent else np.ones(len(close))
        return np.maximum(np.outer(unit, self.edges) * (1 - _ROUNDING), np.finfo(float).tiny)


@dataclass(frozen=True, eq=False)
class Cases:
    """The move into each row, and the kinds of event that it followed.

    Attributes:
        kinds: ``ordinary``, which is a day with no known event, and then the others.
        moves: Absolute, less known rolls. NaN on the first row, on rolls of unknown size and
            after a gap.
        flags: (kinds, rows): the kind's rows whose move is known.
    """

    kinds: list[str]
    moves: Floats
    flags: Bools

    @classmethod
    def of(cls, history: History) -> "Cases":
        """Read a history's ``event:`` columns."""
        moves = np.where(history.estimated | (history.steps > 1), np.nan, np.abs(history.moves))
        events = history.group(EVENT)
        flags = np.array(list(events.values())).reshape(len(events), len(history)) == 1
        flags = np.vstack([~flags.any(axis=0), flags]) & np.isfinite(moves)
        return cls([ORDINARY, *events], moves, flags)

    def buckets(self, buckets: Buckets, close: Floats) -> Ints:
        """Number each move's bucket from 0, which is also what an unknown move gets."""
        return np.append(0, (self.moves[1:] >= buckets.in_prices(close[:-1]).T).sum(axis=0))
