"""A task: one model from one refit to the next. It is pure, so it runs anywhere and is cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.cache import Cache, code_digest
from crudecast.engine.forecasts import Forecast, Scenarios
from crudecast.engine.model import Failure, Fit, Job, Model, seeded
from crudecast.engine.settings import parts
from crudecast.errors import InputError
from crudecast.market.history import History

STAND_IN = "where it has no forecast, the benchmark stands in"
_NUMERIC_FAILURES = (ArithmeticError, np.linalg.LinAlgError)


class Outcome(NamedTuple):
    """A task's fit, its rows by cutoff, and what failed on the way."""

    fit: Fit
    rows: dict[int, Floats]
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

    @property
    def finished(self) -> bool:
        """Whether nothing is left to compute."""
        return self.fit is not None and len(self.rows) == len(self.cutoffs)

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
        return Outcome(fit, rows, self._failures)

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

    def recall(self, cache: Cache, with_fit: bool = True) -> None:
        """Take each row that saw the same data from the cache, and the fit.

        Args:
            with_fit: Whether the fit is wanted for itself. If not, and no row is missing, its
                notes will do.
        """
        if not self._cacheable:
            return
        known, notes = self._stored_rows(cache)
        seen = {cutoff: self._digests[cutoff - self.refit] for cutoff in self.cutoffs}
        self.rows = {cutoff: known[digest] for cutoff, digest in seen.items() if digest in known}
        whole = self.rows and len(self.rows) == len(self.cutoffs)
        self.fit = Fit(notes=notes) if whole and not with_fit else cache.load(self._key)

    def remember(self, cache: Cache, outcome: Outcome) -> None:
        """Add a run's results to the cache, keeping the fit's other rows."""
        if not self._cacheable or outcome.failures:
            return
        if self.fit is None:
            cache.store(self._key, outcome.fit)
        if outcome.rows:
            known, _ = self._stored_rows(cache)
            known |= {self._digests[at - self.refit]: row for at, row in outcome.rows.items()}
            digests = np.frombuffer(b"".join(known), np.uint8).reshape(len(known), -1)
            rows = np.array(list(known.values()))
            cache.store(f"{self._key}-rows", [digests, rows, outcome.fit.notes])

    def _stored_rows(self, cache: Cache) -> tuple[dict[bytes, Floats], list[str]]:
        digests, rows, notes = cache.load(f"{self._key}-rows") or ([], [], [])
        return dict(zip(map(bytes, digests), rows, strict=True)), notes

    @cached_property
    def _seeded(self) -> Job:
        return seeded(self.job, self.history.rows(0, self.refit + 1))

    @cached_property
    def _cacheable(self) -> bool:
        # No digest could follow all that outside code imports or reads, so it always runs afresh.
        found = list(parts(self.model))
        found += [getattr(part, each.name) for part in found for each in fields(part)]
        owners = (getattr(each, "__module__", None) or type(each).__module__ for each in found)
        plain = (owner.partition(".")[0] in ("crudecast", "builtins") for owner in owners)
        return all(plain) and not any(map(callable, found))

    @property
    def _key(self) -> str:
        return self._digests[0].hex()

    @cached_property
    def _digests(self) -> list[bytes]:
        """For the refit row and each later one, a digest of all that the model has then seen."""
        seen = {"": self.history, **self.history.markets}
        about = {name: (each.calendar, list(each.columns)) for name, each in seen.items()}
        running = sha256(code_digest() + repr((self.model, self.job, about)).encode())
        moments, news = self.history.dates[self.refit :], []
        for history in seen.values():
            arrays = [history.dates.view(np.float64), history.known.view(np.float64)]
            arrays += [
                each.reshape(len(each), -1 if len(each) else 1) for each in history.columns.values()
            ]
            ends = history.known.searchsorted(moments, "right")
            news.append(np.split(np.column_stack(arrays), ends)[:-1])
        digests = []
        for tables in zip(*news, strict=True):
            for table in tables:
                running.update(table.tobytes() + b"|")
            digests.append(running.digest()[:16])
        return digests
