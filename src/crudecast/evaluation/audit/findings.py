"""What an audit compares, and what it finds."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Floats

Probe = Literal["changed", "cut"]

# Changed prices leave the arithmetic on earlier ones as it was. Cut data changes the size of every
# batch, which shows in single precision, and can only reveal a use of later dates.
_TOLERANCE = {"changed": 1e-9, "cut": 1e-5}
_ROUNDINGS = 64


class Leak(NamedTuple):
    """The newest value that moved at a cutoff, and the date of the oldest.

    Attributes:
        what: What moved, as a sentence names it.
        own_date: Whether it is a forecast that moved with the price of its own date.
        values: What it was and what it became, NaN where absent; None for text.
    """

    probe: Probe
    what: str
    date: np.datetime64
    since: np.datetime64
    values: tuple[float, float] | None
    own_date: bool = False


class Check(NamedTuple):
    """At one cutoff: how many values were compared, how many moved, and the largest move."""

    subject: str
    cutoff: np.datetime64
    place: str
    compared: int
    moved: int = 0
    largest: float = 0.0
    leak: Leak | None = None


class Doubt(NamedTuple):
    """A reason why a subject cannot pass even if nothing moves; ``about`` is a file or a driver."""

    subject: str
    kind: Literal["unsteady", "opens", "ignores", "tracks", "driver"]
    about: str = ""


@dataclass
class Findings:
    """An audit's outcome.

    Attributes:
        forecasts: A function's outputs that were held to be forecasts of their own date.
        features: Those that were held to be known at their own date's close.
        ahead: Whether all that it gave is dated after the last price.
    """

    checks: list[Check] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    forecasts: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    ahead: bool = False

    @property
    def leaking(self) -> list[Check]:
        """The checks at which something moved."""
        return [check for check in self.checks if check.moved]

    def frame(self) -> pd.DataFrame:
        """Give one row for each subject and cutoff, by date."""
        table = pd.DataFrame(self.checks, columns=Check._fields).drop(columns="leak")
        return table.sort_values("cutoff", kind="stable", ignore_index=True)


def differs(before: Floats, after: Floats, probe: Probe, rounding: Floats | float) -> Bools:
    """Mark what moved in two tables by time; a value that appears or vanishes has moved.

    Args:
        rounding: For each column, the rounding error of the largest number that went into it.
    """
    finite = np.isfinite(before)
    usual = np.abs(before).sum(axis=0, where=finite) / np.maximum(finite.sum(axis=0), 1)
    with np.errstate(invalid="ignore", over="ignore"):
        near = np.abs(before - after) <= _TOLERANCE[probe] * usual + _ROUNDINGS * rounding
    return ~(near | (before == after) | (np.isnan(before) & np.isnan(after)))


def largest_move(before: Floats, after: Floats, moved: Bools) -> float:
    """Measure the largest move; NaN if values only appeared or vanished."""
    return float(np.fmax.reduce(np.abs(before[moved] - after[moved]))) if moved.any() else 0.0


def worst(checks: list[Check]) -> Check:
    """Sum up one cutoff's probes by the one that moved most."""
    return max(checks, key=lambda check: (check.moved, check.compared))
