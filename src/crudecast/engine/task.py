"""A task: one model from one refit to the next. It is pure, so it runs anywhere and is cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.cache import Cache
from crudecast.engine.forecasts import Forecast, Scenarios
from crudecast.engine.keys import cacheable, digests, subject
from crudecast.engine.model import Failure, Fit, Job, Model, seeded
from crudecast.errors import InputError
from crudecast.market.history import History

STAND_IN = "where it has no forecast, the benchmark stands in"
_NUMERIC_FAILURES = (ArithmeticError, np.linalg.LinAlgError)


class Outcome(NamedTuple):
    """A task's fit, a row for each of its cutoffs, and what failed on the way."""

    fit: Fit
    rows: Floats
    failures: Sequence[str] = ()


@dataclass(eq=False)
class Task:
    """A fit and the rows that it serves, filled in from the cache or by running.

    Attributes:
        history: From the model's look-back before the refit to the last cutoff.
        refit: The row of ``history`` at which the model is fitted.
        cutoffs: The rows of ``history`` to predict.
        rows: Those that are known so far, by cutoff.
    """

    model: Model
    job: Job
    history: History
    refit: int
    cutoffs: Sequence[int]
    fit: Fit | None = None
    rows: dict[int, Floats] = field(default_factory=dict)
    _failures: list[str] = field(default_factory=list)

    def run(self) -> Outcome:
        """Compute what is missing. The model sees no row later than the one it is asked about."""
        try:
            fit = self.fit or self.model.fit(self.history.rows(0, self.refit + 1), self._seeded)
        except _NUMERIC_FAILURES as error:
            fit = Failure()
            self._failures.append(f"the fit failed ({error})")
        rows = dict(self.rows)
        for cutoff in (each for each in self.cutoffs if each not in self.rows):
            forecast = self.forecast(fit, cutoff)
            rows[cutoff] = (
                forecast.quantiles() if isinstance(forecast, Scenarios) else forecast
            ).values
        return Outcome(fit, np.array([rows[each] for each in self.cutoffs], float), self._failures)

    def forecast(self, fit: Fit, cutoff: int) -> Forecast:
        """Predict one cutoff, from a view that ends there."""
        model, known = self.model, self.history.rows(0, cutoff + 1)
        try:
            if isinstance(fit, Failure):
                found: Forecast | Floats = model.stand_in(known, self._seeded)
            else:
                found = model.predict(fit, known, self._seeded)
        except _NUMERIC_FAILURES as error:
            self._failures.append(f"a prediction failed ({error})")
            found = model.stand_in(known, self._seeded)
        if not isinstance(found, Forecast):
            return model.gives(np.asarray(found, np.float64))
        if not isinstance(found, model.gives):
            kind = type(found).__name__
            raise InputError(f"{model.name} returned {kind}. Write `gives = {kind}` in its class.")
        return found

    def recall(self, cache: Cache, with_fit: bool = True) -> Outcome | None:
        """Take the fit from the cache, and each row that saw the same data. If that is all, finish.

        Args:
            with_fit: Whether the fit is wanted for itself. If not, and no row is missing, its
                notes will do.
        """
        if not self._cacheable:
            return None
        known, notes = self._stored_rows(cache)
        seen = {cutoff: self._digests[cutoff - self.refit] for cutoff in self.cutoffs}
        self.rows = {cutoff: known[digest] for cutoff, digest in seen.items() if digest in known}
        whole = len(self.rows) == len(self.cutoffs)
        notes_will_do = whole and self.rows and not with_fit
        self.fit = Fit(notes=notes) if notes_will_do else cache.load(self._key)
        return Outcome(self.fit, np.array([*self.rows.values()])) if self.fit and whole else None

    def remember(self, cache: Cache, outcome: Outcome) -> None:
        """Add a run's results to the cache, keeping the fit's other rows."""
        if not self._cacheable or outcome.failures:
            return
        if self.fit is None:
            cache.store(self._key, outcome.fit)
        if self.cutoffs:
            known, _ = self._stored_rows(cache)
            for cutoff, row in zip(self.cutoffs, outcome.rows, strict=True):
                known[self._digests[cutoff - self.refit]] = row
            names = np.frombuffer(b"".join(known), np.uint8).reshape(len(known), -1)
            rows = np.array(list(known.values()))
            cache.store(f"{self._key}-rows", [names, rows, outcome.fit.notes])

    def _stored_rows(self, cache: Cache) -> tuple[dict[bytes, Floats], list[str]]:
        names, rows, notes = cache.load(f"{self._key}-rows") or ([], [], [])
        return dict(zip(map(bytes, names), rows, strict=True)), notes

    @cached_property
    def _seeded(self) -> Job:
        return seeded(self.job, self.history.rows(0, self.refit + 1))

    @cached_property
    def _cacheable(self) -> bool:
        return cacheable(self.model)

    @property
    def _key(self) -> str:
        return self._digests[0].hex()

    @cached_property
    def _digests(self) -> list[bytes]:
        """For the refit row and each later one, a digest of all that the model has then seen."""
        return digests(subject((self.model, self.job), self.history), self.history, self.refit)
