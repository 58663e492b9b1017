"""The audit of forecasting models, as the walk runs them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from crudecast.arrays import Ints
from crudecast.engine import Fit, Model, Point, Quantiles, Record
from crudecast.engine.cache import Cache
from crudecast.engine.executors import Workers
from crudecast.engine.forecasts import points
from crudecast.engine.schedule import RefitSpan, refit_spans
from crudecast.engine.task import Task
from crudecast.engine.walk import walk
from crudecast.errors import InputError
from crudecast.evaluation.audit import alterations, own_prices
from crudecast.evaluation.audit.findings import (
    Check,
    Doubt,
    Findings,
    Leak,
    Probe,
    differs,
    largest_move,
    worst,
)
from crudecast.evaluation.audit.places import places
from crudecast.forecasters.plugins import runs_users_code
from crudecast.market.history import History

_USUAL_CUTOFFS = 5
_ROWS_BEFORE, _ROWS_AFTER, _MADE_UP_ROWS = 10, 3, 500
_FACTOR = 3.0
_REFIT = "refit"
_COMPARED = {"2.5%": 0.025, "10%": 0.1, "centre": 0.5, "90%": 0.9, "97.5%": 0.975}


@dataclass(eq=False)
class _Replay(Record):
    """A walk that computes afresh only what lies within reach of a cutoff.

    Attributes:
        earlier: The first walk, which lends the rows before the first of this one's cutoffs.
        tested: The first row whose fit is redone. Earlier ones may come from the ``cache``; rows
            never do, since their keys assume the very thing that is being tested.
    """

    earlier: Record = field(kw_only=True)
    tested: int = field(kw_only=True)
    cache: Cache | None = field(kw_only=True)

    def task(self, model: Model, span: RefitSpan, cutoffs: Ints) -> Task:
        task = super().task(model, span, cutoffs)
        if span.last < self.cutoffs[0]:
            task.fit = Fit()
        elif self.cache and span.refit < self.tested:
            task.recall(self.cache)
        old = cutoffs[cutoffs < self.cutoffs[0]]
        task.rows = dict(zip(task.cutoffs, self.earlier.rows(model, old), strict=False))
        return task


@dataclass
class ModelAudit:
    """Models with their bands, on one series.

    Attributes:
        before: Their walk on the history as it is.
        prepare: Makes of any history the one that they are walked on.
        reload: Reads the source as it stood at a row.
    """

    subjects: Mapping[str, Model]
    history: History
    before: Record
    prepare: Callable[[History], History]
    reload: Callable[[int], History]
    workers: Workers
    cache: Cache | None

    def run(self, count: int | None) -> Findings:
        """Test ``count`` of the first walk's cutoffs."""
        history, rows = self.history, self.before.cutoffs
        if len(rows) < 3:
            raise InputError(
                f"An audit needs 3 cutoffs, and only {len(rows)} can be forecast. Give more rows."
            )
        # Every schedule refits on a year's first row.
        spans = refit_spans(history, "year", 0, rows[0], rows[-1])
        own = {_REFIT: np.array([spans[-1].refit])}
        ordered = list(places(history, rows[rows < len(history) - 1], own).items())
        found = Findings(doubts=list(self._doubts()))
        for done, (row, place) in enumerate(ordered[: count or _USUAL_CUTOFFS]):
            factor = 1 / _FACTOR if alterations.next_move_is_up(history, row) else _FACTOR
            future = alterations.with_other_future(history, row, factor, self.before.job.seed)
            probes = [self._compared(future, row, place, "changed")]
            if done % 2:
                probes.append(self._compared(self.reload(row), row, place, "cut"))
            found.checks += (worst(list(each)) for each in zip(*probes, strict=True))
        if found.leaking:
            again = self._compared(history, *ordered[0], "changed")
            found.doubts[:0] = (Doubt(each.subject, "unsteady") for each in again if each.moved)
        return found

    def _compared(self, data: History, row: int, place: str, probe: Probe) -> list[Check]:
        # Later cutoffs are run too, so that the changed rows are really there to be peeked at.
        earlier = np.arange(max(row - _ROWS_BEFORE, self.before.cutoffs[0]), row + 1)
        cutoffs = np.arange(earlier[0], min(row + 1 + _ROWS_AFTER, len(data)))
        tested, job = row if place == _REFIT else row + 1, self.before.job
        replay = _Replay(
            self.prepare(data), job, cutoffs, earlier=self.before, tested=tested, cache=self.cache
        )
        walk([replay], list(self.subjects.values()), self.workers)
        checks, dates = [], self.history.dates[earlier]
        for name, model in self.subjects.items():
            before, after = (
                Quantiles(each.rows(model, earlier)).at(list(_COMPARED.values()))
                for each in (self.before, replay)
            )
            moved, leak = differs(before, after, probe, 0.0), None
            if moved.any():
                cases = np.argwhere(moved)
                at = tuple(min(cases, key=lambda case: (-case[0], case[1], abs(case[2] - 2))))
                bound = list(_COMPARED)[at[2]]
                what = "forecast" if bound == "centre" else f"{bound} quantile"
                what = f"its {what} for step {at[1] + 1}"
                leak = Leak(probe, what, dates[at[0]], dates[cases[0, 0]], (before[at], after[at]))
            figures = moved.size, int(moved.sum()), largest_move(before, after, moved)
            checks.append(Check(name, dates[-1], place, *figures, leak))
        return checks

    def _doubts(self) -> Iterator[Doubt]:
        """Look for later prices in a driver, and for users' code with prices of its own."""
        history, job = self.history, self.before.job
        rows = self.before.cutoffs[-_MADE_UP_ROWS:]
        drivers = list(own_prices.drivers_from_later_prices(history))
        for name, subject in self.subjects.items():
            used = self.before.drivers_used(subject)
            yield from (Doubt(name, "driver", each) for each in drivers if each in used)
            for model in filter(runs_users_code, subject.family()):
                if model.gives not in (Point, Quantiles):
                    continue
                real = points(self.before.rows(model, rows))
                record = Record(self.prepare(alterations.made_up(history, job.seed)), job, rows)
                # Code that refuses made-up prices is at least reading them.
                with suppress(InputError):
                    walk([record], [model], self.workers)
                    flat = points(record.rows(model))
                    if np.isfinite(real).any() and not differs(real, flat, "changed", 0.0).any():
                        yield Doubt(name, "ignores")
                    elif own_prices.tracks(history, rows, flat):
                        yield Doubt(name, "tracks")
