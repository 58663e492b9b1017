"""What a walk leaves: each model's out-of-sample rows for one series."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine.model import Job, Model, State
from crudecast.engine.schedule import Block
from crudecast.engine.task import STAND_IN
from crudecast.market.history import History


@dataclass(eq=False)
class Record:
    """Rows, newest fits and notes, by model.

    Attributes:
        cutoffs: The rows of ``history`` that were asked for.
        spans: The rows computed for each model, which start earlier where another needs them.
        states: Each model's fit for the last cutoff.
    """

    history: History
    job: Job
    cutoffs: range
    spans: dict[Model, range] = field(default_factory=dict)
    states: dict[Model, State] = field(default_factory=dict)
    _rows: dict[Model, Floats] = field(default_factory=dict)
    _notes: dict[tuple[str, str], set[int]] = field(default_factory=lambda: defaultdict(set))

    def rows(self, model: Model, cutoffs: range | None = None) -> Floats:
        """Give a model's row for each cutoff, NaN where it has none."""
        cutoffs = self.cutoffs if cutoffs is None else cutoffs
        if model not in self._rows:
            return np.full((len(cutoffs), self.job.horizon), np.nan)
        held, span = self._rows[model], self.spans[model]
        rows = np.full((len(cutoffs), *held.shape[1:]), np.nan)
        start = max(cutoffs.start, span.start)
        shared = held[start - span.start : max(cutoffs.stop - span.start, 0)]
        rows[start - cutoffs.start :][: len(shared)] = shared
        return rows

    def view(self, model: Model, block: Block) -> History:
        """Cut the history to what a block may see, with the rows of the models that it needs."""
        reach = model.reach(self.job)
        seen = range(max(block.refit + 1 - reach.prices, 0), block.last + 1)
        columns = {name: self.rows(need, seen) for name, need in model.needs().items()}
        for name, rows in columns.items():
            # Another model may have asked for older rows, which must not change this one.
            rows[: max(reach.first_recorded(name, block.refit) - seen.start, 0)] = np.nan
        return self.history.rows(seen.start, seen.stop).with_columns(columns)

    def add(self, model: Model, block: Block, state: State, rows: Floats) -> None:
        """File a finished block."""
        span = self.spans[model]
        if model not in self._rows:
            self._rows[model] = np.full((len(span), *rows.shape[1:]), np.nan)
        self._rows[model][block.first - span.start :][: len(rows)] = rows
        if block.last == span[-1]:
            self.states[model] = state
        # A model may also give up by returning NaN.
        for note in state.notes + [STAND_IN] * (not np.isfinite(rows).all()):
            self._notes[model.name, note].add(block.refit)

    def drivers_used(self, model: Model) -> set[str]:
        """Name the drivers behind a model's newest rows. A user's own class may read any."""
        if not type(model).__module__.startswith("crudecast."):
            return set(self.history.drivers)
        own = self.states[model].facts.get("drivers", ()) if model in self.states else ()
        return set(own).union(*map(self.drivers_used, model.needs().values()))

    @property
    def notes(self) -> list[str]:
        """What the fits had to say, each remark once."""
        notes = []
        for (name, note), refits in sorted(self._notes.items()):
            newest = self.history.calendar.label(self.history.dates[max(refits)])
            when = f"{len(refits)} fits, the last on" if len(refits) > 1 else "fit of"
            notes.append(f"{name} ({when} {newest}): {note}.")
        return notes
