"""What every verb does around its own work: load, walk, and account for it."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from crudecast.api.cutoffs import Cutoffs
from crudecast.api.options import MOST_MONTHS, R
from crudecast.api.progress import ProgressLine
from crudecast.api.provenance import provenance
from crudecast.api.result import Result
from crudecast.engine import Job, Model, Record
from crudecast.engine.cache import results_cache
from crudecast.engine.executors import Workers
from crudecast.engine.settings import setting_names
from crudecast.engine.walk import walk
from crudecast.errors import InputError, flag
from crudecast.feeds.event_files import read_event_calendar
from crudecast.feeds.loading import load
from crudecast.feeds.options import Loading, Reading, Source
from crudecast.forecasters.registry import PRESETS
from crudecast.inputs import Inputs
from crudecast.market.curve import Roll, next_roll
from crudecast.market.events import EventCalendar
from crudecast.market.history import History
from crudecast.notes import About, Note

T = TypeVar("T", bound=Result)

_SIDE_FILES = ("events", "surprises", "volumes", "compare", "hedges", "fx")
_BENCHMARKS = ("no-change", "base-rate", "frequencies")


class Run(Generic[R]):
    """One request being answered.

    Args:
        histories: Its source as already loaded, where several questions are asked of one.

    Attributes:
        for_later: Models that a later question will draw from, to make ready on this one's walk.
        records: Of its own last walk, or of an earlier question's, which may spare it one.
    """

    def __init__(self, request: R, histories: Sequence[History] = ()) -> None:
        self.request = request
        self.notes: list[str] = []
        self.drivers_used: set[str] = set()
        self.for_later: list[Model] = []
        self.records: list[Record] = []
        self._asked: Any = request
        self._inputs = Inputs()
        self._histories = list(histories)
        self._rolls: dict[str, Roll] = {}
        self._models: dict[Model, None] = {}

    def read(self, source: Source, options: Reading, **how: Any) -> list[History]:
        """Read every series in a source; ``how`` is as for ``load``."""
        given: Any = {
            field.name: getattr(options, field.name, None) for field, _ in Loading.declared()
        }
        if isinstance(source, History) and any(
            getattr(options, n, None) is not None for n in _SIDE_FILES
        ):
            del given["date_format"]  # It is for those files.
        histories = load(source, Loading(**given), **how)
        self.keep(histories)
        for history in histories:
            rolling = any(each.ranks.any() for each in (history, *history.markets.values()))
            if given["curve"] and not (rolling or self.request.follows_curve):
                unused = f"The curve is not used, since {history.name} is none of its contracts."
                self.note(history, [unused])
        return histories

    def keep(self, histories: Sequence[History]) -> None:
        """Account for series that have been loaded, and take their notes."""
        self._histories += histories
        for history in histories:
            self.note(history, history.notes)

    @property
    def months(self) -> int:
        """How many months ahead the question looks, which a live curve must cover."""
        asked = self._asked
        if getattr(asked, "volumes", None) is not None:
            return MOST_MONTHS
        return 1 + max(getattr(asked, "months", 0), getattr(asked, "horizon", 0) // 20)

    @cached_property
    def histories(self) -> list[History]:
        """The source for models to run on: with its usual drivers, and its events marked."""
        return self.load()

    def load(self, lone: bool = True) -> list[History]:
        """Give ``histories``, where a curve that is not ``lone`` may be another series'."""
        if self._histories:
            return list(self._histories)
        asked = self._asked
        how = {"usual": True, "live": asked.live, "months": self.months, "lone": lone}
        histories = self.read(asked.source, asked, **how)
        self.notes += self.events.notes
        if histories[0].calendar.frequency != "daily":
            self.unused("events are dated by day and these bars are not", "events")
        return [self.events.mark(history) for history in histories]

    @cached_property
    def events(self) -> EventCalendar:
        """The built-in events, with any that the request gives."""
        own = {
            name: getattr(self.request, name, None)
            for name in ("events", "surprises", "surprise_lag")
        }
        gas = {history.calendar.market for history in self._histories} == {"natgas"}
        return read_event_calendar(self._asked, **own, gas=gas)

    def only(self, histories: Sequence[History]) -> History:
        """Refuse a source with several series."""
        if len(histories) > 1:
            raise InputError(
                f"The source holds {len(histories)} series ({histories[0].name},"
                f" {histories[1].name}, ...), and {self.request.command} takes one. Choose it"
                f" with {flag('series')}."
            )
        return histories[0]

    def note(self, history: History, notes: Iterable[str]) -> None:
        """Keep remarks for the user, naming the series where there are several."""
        prefix = f"{history.name}: " if len(self._histories) > 1 else ""
        self.notes += [Note.of(note).led_by(prefix) for note in notes]

    def withdraw(self, about: About, names: Container[str] | None = None) -> None:
        """Take back the notes on a subject, or those of them that concern some ``names``."""
        self.notes = [
            note
            for note in map(Note.of, self.notes)
            if note.about is not about or (names is not None and note.name not in names)
        ]

    def unused(self, why: str, *names: str) -> None:
        """Say so if any of these options, which the answer has no use for, was given."""
        for name in names:
            given, usual = (
                getattr(each, name, None) for each in (self.request, type(self.request))
            )
            if given is not None and (usual is None or given != usual):
                self.notes.append(f"{flag(name)} is not used, since {why}.")

    def look_ahead(self, history: History, steps: int) -> None:
        """Have the result say what expiries within so many steps do to the quote."""
        if roll := next_roll(history, steps):
            self._rolls[history.name] = roll

    def walk(
        self,
        models: Mapping[str, Model],
        horizon: int,
        cutoffs: Cutoffs,
        histories: Sequence[History] = (),
        level: float = 0,
        drawn: Mapping[str, Model] | None = None,
        made_up: bool = False,
        lenient: bool = False,
    ) -> list[Record]:
        """Run the models, having first refused any series that is too short for one.

        Args:
            histories: By default, the request's own.
            level: The widest band that will be asked of the models, in percent.
            drawn: Further models, which are only made ready for ``Record.latest``.
            made_up: The data is not real, so leave the cache and the notes alone.
            lenient: Leave out a series that is too short, if another is not.
        """
        asked, job, drawn = self._asked, Job(horizon, self._asked.seed), drawn or {}
        named, records = {**drawn, **models}, []
        needed, neediest = max((model.reach(job).minimum, name) for name, model in named.items())
        walked = histories or self.histories
        others_go_on = lenient and max(map(len, walked)) >= needed
        for history in walked:
            if len(history) < needed and others_go_on:
                short = f"Left out, since it has {len(history)} rows and {neediest} needs {needed}."
                self.note(history, [short])
                continue
            if len(history) < needed:
                raise InputError(
                    f"{history.name} has {len(history)} rows, and {neediest} needs {needed} at a"
                    f" horizon of {horizon}. Give a longer history, or a model that needs less;"
                    " `crudecast models` lists the rows needed."
                )
            records.append(Record(history, job, cutoffs(history, needed - 1)))
            rows = records[-1].cutoffs[-1 if self.request.live else 0] + 1
            for model in named.values() if level else ():
                self.note(history, model.vet(level, rows, job))
        cache = None if made_up or asked.no_cache else results_cache()
        if models or not (ready := self._ready(records, drawn.values())):
            with self.progress() as progress:
                workers = Workers(asked.jobs, asked.scheduler)
                fit_only = [*drawn.values(), *self.for_later]
                walk(records, list(models.values()), workers, cache, progress, fit_only)
            ready = records
        self.records = records = ready
        preset = PRESETS.get(getattr(asked, "preset", ""), {})
        if not preset.keys() & setting_names(tuple(named.values())):
            self.unused("it has nothing for these models", "preset")
        self._models |= dict.fromkeys(named.values())
        for record in () if made_up else records:
            self.note(record.history, record.notes)
            if hasattr(asked, "drivers"):  # A paper's are its own choice.
                self.note(record.history, _driver_notes(record, named))
                self.drivers_used.update(*map(record.drivers_used, named.values()))
        if cache and cache.failure:
            self.notes.append(f"{cache.failure} The result is whole, but a rerun starts afresh.")
        return records

    def _ready(self, wanted: list[Record], drawn: Collection[Model]) -> list[Record]:
        """Give those of ``records`` that have fitted these models for the same last cutoffs."""
        found = [
            replace(had, cutoffs=new.cutoffs)
            for new, had in zip(wanted, self.records, strict=False)
            if (had.history, had.job, had.cutoffs[-1]) == (new.history, new.job, new.cutoffs[-1])
            and all(model in had.fits for model in drawn)
        ]
        return found if len(found) == len(wanted) else []

    def progress(self) -> AbstractContextManager[ProgressLine | None]:
        """Show progress and compilation, unless the caller asked for quiet."""
        return ProgressLine(self.request.command) if self._asked.progress else nullcontext()

    def result(self, kind: type[T], title: str, **fields: Any) -> T:
        """Finish, naming the series in place of any ``{}`` in the title."""
        names = [history.name for history in self._histories]
        return kind(
            title=title.replace(
                "{}", ", ".join(names) if len(names) <= 3 else f"{len(names)} series"
            ),
            notes=list(dict.fromkeys(self.notes)),
            provenance=provenance(self.request, self._histories, self._models),
            inputs=self._inputs.files,
            chosen=self._chosen(fields.get("tables", {})),
            rolls=self._rolls,
            **fields,
        )

    def _chosen(self, tables: Mapping[str, object]) -> str | None:
        name = getattr(self.request, "table", None) if tables else None
        if name is not None and name not in tables:
            raise InputError(
                f"This answer has no table {name!r}. Give {flag('table')} one of:"
                f" {', '.join(tables)}."
            )
        return name


def _driver_notes(record: Record, models: Mapping[str, Model]) -> Iterable[str]:
    """Say which models go without each driver, and how the others had it."""
    history, cutoffs = record.history, record.cutoffs
    asked = [name for name in models if name not in _BENCHMARKS] or list(models)
    for driver, values in history.drivers.items():
        without = [name for name in asked if driver not in record.drivers_used(models[name])]
        without = [] if driver == history.bridge else without
        if without:
            words = f"The driver {driver} is not used by {', '.join(without)}."
            yield Note(words, About.UNUSED_DRIVER, name=driver)
        if without != asked or not len(history.markets[driver]):
            yield from history.markets[driver].notes
            if absent := np.isnan(values[cutoffs]).sum():
                words = (
                    f"The driver {driver} is missing at {absent} of {len(cutoffs)} cutoffs,"
                    " which go without that day's value."
                )
                yield Note(words, About.MISSING_DRIVER, name=driver)
