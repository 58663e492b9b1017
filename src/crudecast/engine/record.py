"""What a walk leaves: each model's out-of-sample forecasts for one series."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.engine.forecasts import Quantiles, Scenarios
from crudecast.engine.model import Failure, Fit, Job, Model
from crudecast.engine.schedule import RefitSpan, refit_spans
from crudecast.engine.subclasses import is_users
from crudecast.engine.task import STAND_IN, Outcome, Task
from crudecast.market.history import History, Markets


@dataclass(eq=False)
class Record:
    """Forecasts, newest fits and notes, by model.

    Attributes:
        cutoffs: The rows of ``history`` that were asked for, rising.
        spans: The rows covered for each model, which start earlier where another needs them.
        fits: Each model's fit for the last cutoff.
    """

    history: History
    job: Job
    cutoffs: Ints
    spans: dict[Model, range] = field(default_factory=dict)
    fits: dict[Model, Fit] = field(default_factory=dict)
    _rows: dict[Model, Floats] = field(default_factory=dict)
    _notes: dict[tuple[str, str], set[int]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        self.cutoffs = np.asarray(self.cutoffs)

    def forecasts(self, model: Model) -> Any:
        """Give a model's forecasts at the cutoffs, in its type; paths leave their quantiles."""
        return (Quantiles if model.gives is Scenarios else model.gives)(self.rows(model))

    def rows(self, model: Model, cutoffs: Ints | None = None) -> Floats:
        """Give a model's values for each cutoff, NaN where it has none."""
        cutoffs = self.cutoffs if cutoffs is None else cutoffs
        if model not in self._rows:
            return np.full((len(cutoffs), self.job.horizon), np.nan)
        held, span = self._rows[model], self.spans[model]
        rows = held.take(cutoffs - span.start, axis=0, mode="clip")
        rows[(cutoffs < span.start) | (cutoffs >= span.stop)] = np.nan
        return rows

    def latest(self, model: Model) -> Any:
        """Forecast the last cutoff afresh, which gives a scenario model's paths whole."""
        task = self._last_task(model)
        return task.forecast(self.fits[model], len(task.history) - 1)

    def findings(self, *models: Model) -> list[object]:
        """Ask models what they had found by the last cutoff."""
        return [
            finding
            for model in dict.fromkeys(models)
            if not isinstance(self.fits.get(model, Failure()), Failure)
            for finding in model.explain(self.fits[model], self._last_task(model).history, self.job)
        ]

    def task(self, model: Model, span: RefitSpan, cutoffs: Ints) -> Task:
        """Cut the history to what a fit may see, with the rows of the models that it needs."""
        reach = model.reach(self.job)
        start = max(span.refit + 1 - reach.prices, 0)
        seen = np.arange(start, span.last + 1)
        needs = model.needs_on(self.history)
        columns = {name: self.rows(need, seen) for name, need in needs.items()}
        for name, rows in columns.items():
            # Another model may have asked for older rows, which must not change this one.
            rows[: max(reach.first_recorded(name, span.refit) - start, 0)] = np.nan
        whole = self.history
        markets = whole.markets.since(whole.dates[start]) if reach.markets else Markets()
        history = replace(whole, markets=markets).rows(start, span.last + 1).with_columns(columns)
        return Task(model, self.job, history, span.refit - start, (cutoffs - start).tolist())

    def add(self, model: Model, span: RefitSpan, cutoffs: Ints, outcome: Outcome) -> None:
        """File a finished task."""
        rows, covered = outcome.rows, self.spans[model]
        if len(rows):
            if model not in self._rows:
                self._rows[model] = np.full((len(covered), *rows.shape[1:]), np.nan)
            self._rows[model][cutoffs - covered.start] = rows
        if span.last == covered[-1]:
            self.fits[model] = outcome.fit
        notes = [*outcome.fit.notes, *outcome.failures]
        if outcome.failures or not np.isfinite(rows).all():  # Returning NaN gives up too.
            notes.append(STAND_IN)
        for note in notes:
            self._notes[model.name, note].add(span.refit)

    def drivers_used(self, model: Model) -> set[str]:
        """Name the drivers behind a model's newest rows. A user's own class may read any."""
        family = model.family()
        if any(is_users(type(each)) for each in family):
            return set(self.history.drivers)
        return {name for each in family if each in self.fits for name in self.fits[each].drivers}

    @property
    def notes(self) -> list[str]:
        """What the fits had to say, each remark once."""
        notes = []
        for (name, note), refits in sorted(self._notes.items()):
            newest = self.history.calendar.label(self.history.dates[max(refits)])
            when = f"{len(refits)} fits, the last on" if len(refits) > 1 else "fit of"
            notes.append(f"{name} ({when} {newest}): {note}.")
        return notes

    def _last_task(self, model: Model) -> Task:
        last, ready = int(self.cutoffs[-1]), model.reach(self.job).minimum - 1
        [span] = refit_spans(self.history, model.refit, ready, last, last)
        return self.task(model, span, self.cutoffs[-1:])
