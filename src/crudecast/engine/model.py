"""What every model is: frozen settings, a fit, and one row for each cutoff."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.forecasts import GRID, Forecast, Point, Quantiles
from crudecast.engine.guards import guard_methods
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.subclasses import compare_by_attributes, is_users
from crudecast.market.history import History


@dataclass(frozen=True)
class Job:
    """What all the models of one walk share: the steps ahead and the random seed."""

    horizon: int
    seed: int = 0


@dataclass_transform(eq_default=False, kw_only_default=True)
@dataclass(eq=False, kw_only=True)
class Fit:
    """What a model learnt. A subclass adds a named field for each array, number or dataclass.

    Attributes:
        notes: What the user must be told about this fit.
        drivers: Those that it uses.
    """

    notes: list[str] = field(default_factory=list)
    drivers: Sequence[str] = ()

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, kw_only=True, init="__init__" not in vars(cls))

    def __getstate__(self) -> dict[str, Any]:
        """Travel between processes without what was derived from the fields; a user's, whole."""
        if is_users(type(self)) or isinstance(self, State):
            return vars(self)
        return {each.name: getattr(self, each.name) for each in fields(self)}


class Failure(Fit):
    """A fit that failed, so that the model's ``stand_in`` answers."""


class State(Fit):
    """A fit that needs no class of its own: ``arrays`` and ``facts`` by name."""

    arrays: dict[str, Any]
    facts: dict[str, Any]

    def __init__(self, arrays: Any = None, facts: Any = None, notes: Any = (), **rest: Any) -> None:
        super().__init__(notes=list(notes), **rest)
        self.arrays, self.facts = arrays or {}, facts or {}


@dataclass(frozen=True)
class Reach:
    """How much of the past a model uses, in rows that include the refit's own.

    Attributes:
        minimum: The fewest rows with which it can fit.
        prices: The most rows that a fit is shown.
        record: For how many of those rows it is shown the rows of the models that it needs.
        shorter: Needed columns for which fewer rows than ``record`` will do.
        markets: Whether it is shown ``History.markets``, over the same dates.
    """

    minimum: int
    prices: int
    record: int = 0
    shorter: Mapping[str, int] = field(default_factory=dict)
    markets: bool = False

    def first_recorded(self, column: str, refit: int) -> int:
        """Give the first row at which a needed model's rows are shown."""
        return refit + 1 - self.shorter.get(column, self.record)


@dataclass(frozen=True, kw_only=True)
class Model:
    """Settings that can be fitted to a history. Equal models are computed once."""

    refit: Schedule = refit_setting("year")

    gives: ClassVar[type[Forecast]] = Point
    """The type of its forecasts. A ``Point`` model is given bands by an interval method."""
    regularised: ClassVar[bool] = False
    """Whether it is cheap, and shrinks away what its own long window cannot show."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if is_users(cls):
            guard_methods(cls, {"reach": Reach, "fit": Fit})
            if "__eq__" not in vars(cls):
                compare_by_attributes(cls)

    @property
    def name(self) -> str:
        """What notes and explanations call it."""
        return type(self).__name__.lower()

    @property
    def description(self) -> str:
        """What it is, in a line."""
        return (type(self).__doc__ or "").strip().partition("\n")[0].rstrip(".")

    @property
    def shared_work(self) -> object:
        """What it remembers within a process for other models, whose tasks then go with its own."""
        return None

    def needs(self) -> Mapping[str, "Model"]:
        """Name the models whose out-of-sample rows it reads, by the column to hold each."""
        return {}

    def needs_on(self, history: History) -> Mapping[str, "Model"]:
        """Keep those of ``needs`` that it reads on such a series. The rest are not walked."""
        return self.needs()

    def family(self) -> list["Model"]:
        """List itself and all that it needs, directly or not, each once."""
        below = (each for need in self.needs().values() for each in need.family())
        return list(dict.fromkeys([self, *below]))

    def reach(self, job: Job) -> Reach:
        """Bound its look-back."""
        raise NotImplementedError

    def applies_to(self, history: History) -> bool:
        """Tell whether it has anything to say about such a series."""
        return True

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        """Refuse a band's level that so many rows cannot support, or give notes on it."""
        return []

    def fit(self, history: History, job: Job) -> Fit:
        """Learn from a history that ends at a refit point."""
        return State()

    def predict(self, fit: Any, history: History, job: Job) -> Forecast | Floats:
        """Forecast the contract held at the history's last date, the refit point or later.

        A bare array is taken to be of the type that the model ``gives``.
        """
        raise NotImplementedError

    def stand_in(self, history: History, job: Job) -> Forecast:
        """Give the forecast to use where the fit or the prediction failed: by default, none."""
        shape = (job.horizon, len(GRID)) if self.gives is Quantiles else job.horizon
        return self.gives(np.full(shape, np.nan))

    def explain(self, fit: Any, history: History, job: Job) -> Sequence[object]:
        """Give what it has found by the history's last date, as values for a view to word."""
        return ()


def seeded(job: Job, history: History) -> Job:
    """Derive a fit's seed from the user's and the refit date, never from where a run starts."""
    moment = int(history.dates[-1].astype("datetime64[s]").astype(np.int64)) % 2**63
    return Job(job.horizon, int(np.random.SeedSequence([job.seed, moment]).generate_state(1)[0]))
