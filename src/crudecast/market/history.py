"""History: all that a model ever receives."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from crudecast.arrays import Bools, Dates, Floats, Ints
from crudecast.market.calendars import Calendar
from crudecast.market.instruments import INSTRUMENTS

DRIVER = "driver:"
CURVE = "curve:"
ESTIMATED = "estimated"
STEPS = "steps"
RANK = "rank"
ROLL = "roll"
ROLLED = "rolled:"

_ROUNDING = 1e-11
"""Changes under this share of the price are what floating point leaves of a roll."""


class Markets(dict[str, "History"]):
    """Several histories by name, each on its own calendar."""

    def upto(self, moment: np.datetime64) -> "Markets":
        """View what each had published by a moment."""
        return Markets(
            (name, each.rows(0, int(each.known.searchsorted(moment, "right"))))
            for name, each in self.items()
        )

    def since(self, moment: np.datetime64) -> "Markets":
        """View the rows dated from a moment on."""
        return Markets(
            (name, each.rows(int(each.dates.searchsorted(moment)), len(each)))
            for name, each in self.items()
        )


@dataclass(frozen=True, eq=False)
class History:
    """One series, each row holding only what had been published by that row's close.

    Attributes:
        name: The series' name in results.
        dates: Strictly rising, as ``datetime64[s]``.
        columns: Read-only arrays whose first axis follows ``dates``. ``close`` is always there
            and finite. The rest are NaN where unknown: ``open``, ``high``, ``low``, ``volume``;
            ``driver:NAME``; ``curve:m1`` and so on; ``rank``, which contract the series
            quotes; ``roll``, the part of a day's change that is only a switch of contract (0 on
            other days, NaN where its size is unknown); ``rolled:NAME``, a driver's rolls so far;
            ``steps``, above 1 after a gap; ``estimated``, above 0 on bridged rows; and the rows
            of the models that a model needs.
        calendar: What is known ahead: the dates of future bars.
        unit: The price's unit, or empty.
        notes: What was dropped or assumed on loading.
        taken: The source's own name for each column that was read.
        dropped: How many of its rows were left out, by reason.
        bridge: The driver whose changes gave the estimated rows, if there are any.
        barrels_a_tonne: The fuel's density, where it is not its market's.
        credit: Who published the prices, where that is known.
        averaged: Whether each row is known to be its period's average.
        markets: Other series on their own calendars, such as the drivers, cut as this one is.
        published: For one of those, the moment at which each row became known.
    """

    name: str
    dates: Dates
    columns: Mapping[str, Floats]
    calendar: Calendar
    unit: str = ""
    notes: tuple[str, ...] = ()
    taken: Mapping[str, str] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    bridge: str | None = None
    barrels_a_tonne: float | None = None
    credit: str = ""
    averaged: bool = False
    markets: Markets = field(default_factory=Markets)
    published: Dates | None = None

    def __post_init__(self) -> None:
        for values in (self.dates, *self.columns.values()):
            values.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        """Give the fields, without what was derived from them."""
        state = self.__dict__.copy()
        state.pop("held", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.dates)

    def __getitem__(self, column: str) -> Floats:
        return self.columns[column]

    def rows(self, start: int, stop: int) -> "History":
        """View rows ``start`` to ``stop - 1`` without copying them."""
        span = slice(max(start, 0), stop)
        columns = {name: values[span] for name, values in self.columns.items()}
        dates, markets = self.dates[span], self.markets
        if markets:
            markets = markets.upto(dates[-1]) if len(dates) else Markets()
        published = None if self.published is None else self.published[span]
        # Every cutoff makes several views, and those of read-only arrays need no ``__init__``.
        view = object.__new__(History)
        view.__dict__.update(
            self.__getstate__(), dates=dates, columns=columns, markets=markets, published=published
        )
        return view

    def upto(self, cutoff: np.datetime64) -> "History":
        """View the rows dated ``cutoff`` or earlier."""
        return self.rows(0, int(np.searchsorted(self.dates, cutoff, side="right")))

    def tail(self, rows: int) -> "History":
        """View the newest ``rows`` rows."""
        return self.rows(len(self) - rows, len(self))

    def with_columns(self, columns: Mapping[str, Floats]) -> "History":
        """Add or replace columns."""
        return replace(self, columns={**self.columns, **columns})

    def without(self, *columns: str) -> "History":
        """Leave some columns out."""
        gone = set(columns)
        return replace(self, columns={k: v for k, v in self.columns.items() if k not in gone})

    def same_as(self, other: "History") -> bool:
        """Tell whether another has the same dates and columns, value for value."""
        mine, theirs = ([each.dates, *each.columns.values()] for each in (self, other))
        return list(self.columns) == list(other.columns) and all(
            one.tobytes() == two.tobytes() for one, two in zip(mine, theirs, strict=True)
        )

    def group(self, prefix: str) -> dict[str, Floats]:
        """Collect the columns whose names start with ``prefix``, keyed by the rest."""
        columns = self.columns
        return {rest: columns[name] for rest, name in _starting(tuple(columns), prefix)}

    @property
    def density(self) -> float | None:
        """The barrels in a tonne of the fuel, if that is known."""
        market = INSTRUMENTS.get(self.calendar.market or "")
        return self.barrels_a_tonne or (market.barrels_a_tonne if market else None)

    @property
    def known(self) -> Dates:
        """When each row became known: on its date, unless it was ``published`` later."""
        return self.dates if self.published is None else self.published

    @property
    def close(self) -> Floats:
        """The target's prices, as published."""
        return self.columns["close"]

    @property
    def drivers(self) -> dict[str, Floats]:
        """Each driver's newest due value on each date, NaN where that value is absent."""
        return self.group(DRIVER)

    @property
    def held_drivers(self) -> dict[str, Floats]:
        """The ``drivers`` with their known rolls taken out, as in ``held``."""
        found = self.group(DRIVER)
        for name, rolled in self.group(ROLLED).items():
            found[name] = found[name] + (rolled[-1:] - rolled)
        return found

    @property
    def ranks(self) -> Ints:
        """Which contract each row quotes: 1 for the front one, and 0 for a price with no rolls."""
        return self.columns[RANK].astype(int) if RANK in self.columns else np.zeros(len(self), int)

    @property
    def estimated(self) -> Bools:
        """Which rows are a bridge's estimates, and so never an outcome to score."""
        return self[ESTIMATED] > 0 if ESTIMATED in self.columns else np.zeros(len(self), bool)

    @property
    def moves(self) -> Floats:
        """Each row's change less its roll; NaN first, and on a roll of unknown size."""
        changes = np.full(len(self), np.nan)
        changes[1:] = self.close[1:] - self.close[:-1]
        if ROLL not in self.columns:
            return changes
        # Once a curve has shown the series to be no contract, it had no unknown rolls either.
        rolls = self[ROLL] if self[RANK][-1:].any() else np.nan_to_num(self[ROLL])
        return self._rounded(changes - rolls, self.close)

    @property
    def steps(self) -> Floats:
        """How many bars of the calendar each row's change took: 1, except after a gap."""
        return self.columns[STEPS] if STEPS in self.columns else np.ones(len(self))

    @cached_property
    def held(self) -> Floats:
        """Closes with rolls taken out, ending at the last close.

        Their differences are what a position gained, so models learn from these. Over a roll of
        unknown size they stand still.
        """
        if ROLL not in self.columns or not len(self):
            return self.close
        moves = self.moves[:0:-1]
        to_come = np.zeros(len(self))
        to_come[-2::-1] = np.where(np.isnan(moves), 0.0, moves).cumsum()
        return self.close[-1] - to_come

    def outcomes(self, horizon: int) -> Floats:
        """Changes from each row to 1..horizon rows later: (rows, horizon), NaN until known."""
        changes = changes_ahead(self.held, horizon)
        return self._rounded(changes, self.close[:, None]) if ROLL in self.columns else changes

    @staticmethod
    def _rounded(changes: Floats, close: Floats) -> Floats:
        changes[np.abs(changes) <= _ROUNDING * np.abs(close)] = 0.0
        return changes


@lru_cache(maxsize=256)
def _starting(names: tuple[str, ...], prefix: str) -> list[tuple[str, str]]:
    return [(name.removeprefix(prefix), name) for name in names if name.startswith(prefix)]


def changes_ahead(values: Floats, horizon: int) -> Floats:
    """Give each row's change to 1..horizon rows later: (rows, horizon), NaN past the end.

    Each step's column is contiguous, since NumPy is slow along a short axis.
    """
    padded = np.concatenate([values, np.full(horizon, np.nan)])
    # As sliding_window_view, whose checks take longer than this subtraction.
    later = np.ndarray((horizon, len(values)), float, padded[1:], strides=padded.strides * 2)
    return (later - values).T
