"""What every model is: frozen settings, a fit, and one row for each cutoff."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.subclasses import compare_by_attributes, is_users
from crudecast.market.history import History

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """What all the models of one walk share: the steps ahead and the random seed."""

    horizon: int
    seed: int = 0


@dataclass(eq=False)
class State:
    """What a fit learnt.

    Attributes:
        arrays: Numbers, stored without pickling.
        facts: Anything that JSON can hold, such as the settings that a search chose.
        notes: What the user must be told about this fit.
    """

    arrays: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _revived: Any = field(default=None, init=False, repr=False)

    def revive(self, build: Callable[[dict[str, Any]], T]) -> T:
        """Build the object that the arrays describe, once for all of a block's rows."""
        if self._revived is None:
            self._revived = build(self.arrays)
        return self._revived

    def __reduce__(self) -> tuple[type, tuple]:
        return State, (self.arrays, self.facts, self.notes)


@dataclass(frozen=True)
class Reach:
    """How much of the past a model uses, in rows that include the refit's own.

    Attributes:
        minimum: The fewest rows with which it can fit.
        prices: The most rows that a fit is shown.
        record: For how many of those rows it is shown the rows of the models that it needs.
        shorter: Needed columns for which fewer rows than ``record`` will do.
    """

    minimum: int
    prices: int
    record: int = 0
    shorter: Mapping[str, int] = field(default_factory=dict)

    def first_recorded(self, column: str, refit: int) -> int:
        """Give the first row at which a needed model's rows are shown."""
        return refit + 1 - self.shorter.get(column, self.record)


@dataclass(frozen=True, kw_only=True)
class Model:
    """Settings that can be fitted to a history. Equal models are computed once."""

    refit: Schedule = refit_setting("year")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if is_users(cls) and "__eq__" not in vars(cls):
            compare_by_attributes(cls)

    @property
    def name(self) -> str:
        """What notes and explanations call it."""
        return type(self).__name__.lower()

    @property
    def description(self) -> str:
        """What it is, in a line."""
        return (type(self).__doc__ or "").strip().partition("\n")[0].rstrip(".")

    def needs(self) -> Mapping[str, "Model"]:
        """Name the models whose out-of-sample rows it reads, by the column to hold each."""
        return {}

    def reach(self, job: Job) -> Reach:
        """Bound its look-back."""
        raise NotImplementedError

    def fit(self, history: History, job: Job) -> State:
        """Learn from a history that ends at a refit point."""
        return State()

    def predict(self, state: State, history: History, job: Job) -> Floats:
        """Give the row for the history's last date, which is the refit point or later.

        A point forecaster's row holds a price for each step.
        """
        raise NotImplementedError

    def stand_in(self, history: History, job: Job) -> Floats:
        """Give the row to use where the fit or the prediction failed: by default, none."""
        return np.full(job.horizon, np.nan)


def seeded(job: Job, history: History) -> Job:
    """Derive a fit's seed from the user's and the refit date, never from where a run starts."""
    moment = int(history.dates[-1].astype("datetime64[s]").astype(np.int64)) % 2**63
    return Job(job.horizon, int(np.random.SeedSequence([job.seed, moment]).generate_state(1)[0]))
