"""What every function does around its own work: load, walk, and account for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from functools import cached_property
from numbers import Integral
from typing import Any, TypedDict
from weakref import WeakKeyDictionary

import numpy as np

from crudecast.api.progress import ProgressLine
from crudecast.api.provenance import provenance
from crudecast.engine.cache import results_cache
from crudecast.engine.executors import Workers
from crudecast.engine.model import Job, Model
from crudecast.engine.record import Record
from crudecast.engine.walk import walk
from crudecast.errors import InputError, unknown
from crudecast.feeds import options as feed
from crudecast.feeds.event_files import read_event_calendar
from crudecast.feeds.loading import load
from crudecast.feeds.options import Source
from crudecast.feeds.reading.dates import parse_date
from crudecast.inputs import Inputs
from crudecast.market.events import EventCalendar
from crudecast.market.history import History

Day = str | date | np.datetime64
MAX_HORIZON = 260
RECENT_CUTOFFS = 250

# The options that each History was loaded with, which ``brief`` hands on to its parts with it.
_LOADED_WITH: WeakKeyDictionary[History, Mapping[str, Any]] = WeakKeyDictionary()
_BENCHMARKS = ("no-change", "base-rate", "frequencies")


class Reading(TypedDict, total=False):
    """How to read a source. Each is the command's option of the same name."""

    column: str | None
    sheet: str | None
    date_format: str | None
    encoding: str | None
    market: str | None
    as_of: Day | None
    suspect: str | None
    no_cache: bool


class Loading(Reading, total=False):
    """What to load beside the target: ``--driver`` and ``--lag`` by name, and the rest."""

    drivers: Mapping[str, Source] | None
    lags: Mapping[str, int] | None
    curve: Source | None
    bridge: str | None


class Options(Loading, total=False):
    """How to compute. ``scheduler`` is a Dask client or its scheduler's address."""

    seed: int
    jobs: int | None
    scheduler: Any
    progress: bool


class Run:
    """One call of a library function."""

    def __init__(self, command: str, options: Mapping[str, Any], **arguments: Any) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise unknown(f"option of {command}()", name, Options.__annotations__)
        self.command = command
        self.options = dict(options)
        self.arguments = arguments | self.options
        self.seed = whole_number("--seed", options.get("seed", 0), 0, 2**32 - 1)
        jobs = options.get("jobs")
        self._jobs = None if jobs is None else whole_number("--jobs", jobs, 1, 1024)
        self.notes: list[str] = []
        self._inputs = Inputs()
        self._histories: list[History] = []
        self._models: dict[Model, None] = {}

    def read(
        self, source: Source, usual: bool = False, live: bool = True, **own: Any
    ) -> list[History]:
        """Read every series in a source; ``own`` holds loading options that the function sets."""
        if isinstance(source, History):
            return [self._loaded(source)]
        options = feed.Loading(**self.given(Loading) | own)
        live = live and (usual or bool(options.bridge))
        # A function's own ``as_of`` ends a sample; the user's replays a day.
        histories = load(source, options, usual=usual, live=live, replay="as_of" not in own)
        self._histories += histories
        for history in histories:
            for each in (history, *history.markets.values()):
                self.note(history, each.notes)
        return histories

    def load(self, source: Source, live: bool) -> list[History]:
        """Read a source for models to run on: with its usual drivers, and its events marked.

        Args:
            live: The answer is for today, so a stale spot price is bridged to the newest day.
        """
        if isinstance(source, History) and self.arguments.get("events") is None:
            return self.read(source)
        histories = self.read(source, usual=True, live=live)
        self.notes += self.diary.notes
        if self.arguments.get("events") is not None and histories[0].calendar.frequency != "daily":
            self.notes.append(
                "--events is not used, since events are dated by day and these bars are not daily."
            )
        histories = [self.diary.mark(history) for history in histories]
        _LOADED_WITH.update(dict.fromkeys(histories, self.given(Loading)))
        return histories

    def _loaded(self, history: History) -> History:
        """Cut a History at ``as_of``, and refuse the options that come too late for it."""
        earlier = _LOADED_WITH.get(history, {})
        usable = ["as_of", "no_cache"]
        if any(self.arguments.get(name) is not None for name in ("events", "surprises", "volumes")):
            usable.append("date_format")
        for name, value in self.given(Loading).items():
            if value is not None and name not in usable and value is not earlier.get(name):
                raise InputError(
                    f"{name} cannot apply to a History, which is already loaded. Leave it out, or"
                    " give the file or pandas object in its place."
                )
        if (as_of := self.options.get("as_of")) is not None:
            history = history.upto(_end_of(as_of, "--as-of"))
            if not len(history):
                raise InputError(
                    f"{history.name} has no rows on or before {as_of}. Give a later --as-of."
                )
        self._histories.append(history)
        return history

    @cached_property
    def diary(self) -> EventCalendar:
        """The built-in events, with any that the function was given."""
        files = [self.arguments.get(name) for name in ("events", "surprises")]
        if (lag := self.arguments.get("surprise_lag")) is not None:
            if files[1] is None:
                raise InputError(
                    "--surprise-lag dates the rows of --surprises. Give that file too."
                )
            lag = whole_number("--surprise-lag", lag, 0, feed.MAX_LAG)
        return read_event_calendar(feed.Reading(**self.given(Reading)), files[0], files[1], lag)

    def only(self, histories: Sequence[History]) -> History:
        """Refuse a source with several series."""
        if len(histories) > 1:
            raise InputError(
                f"The source holds {len(histories)} series ({histories[0].name},"
                f" {histories[1].name}, ...), and {self.command} takes one. Give that series alone."
            )
        return histories[0]

    def given(self, group: type) -> dict[str, Any]:
        """Pick the options of one group."""
        return {key: value for key, value in self.options.items() if key in group.__annotations__}

    def note(self, history: History, notes: Iterable[str]) -> None:
        """Keep remarks for the user, naming the series where there are several."""
        prefix = f"{history.name}: " if len(self._histories) > 1 else ""
        self.notes += [prefix + note for note in notes]

    def walk(
        self,
        histories: Sequence[History],
        models: Mapping[str, Model],
        horizon: int,
        cutoffs: Callable[[History, int], range],
        aside: bool = False,
    ) -> list[Record]:
        """Run the models, having first refused any series that is too short for one.

        Args:
            cutoffs: Picks a series' cutoffs, given the first row at which all models can forecast.
            aside: The data is made up, so leave the cache and the notes alone.
        """
        job = Job(whole_number("--horizon", horizon, 1, MAX_HORIZON), self.seed)
        needed, neediest = max((model.reach(job).minimum, name) for name, model in models.items())
        for history in histories:
            if len(history) < needed:
                raise InputError(
                    f"{history.name} has {len(history)} rows, and {neediest} needs {needed} at a"
                    f" horizon of {horizon}. Give a longer history, or a model that needs less;"
                    " `crudecast models` lists the rows needed."
                )
        records = [Record(history, job, cutoffs(history, needed - 1)) for history in histories]
        cache = None if aside or self.options.get("no_cache") else results_cache()
        workers = Workers(self._jobs, self.options.get("scheduler"))
        with self.progress() as progress:
            walk(records, list(models.values()), workers, cache, progress)
        self._models |= dict.fromkeys(models.values())
        for record in () if aside else records:
            self.note(record.history, record.notes)
            self._account_for_drivers(record, models)
        if cache and cache.failure:
            self.notes.append(f"{cache.failure} The result is whole, but a rerun starts afresh.")
        return records

    def _account_for_drivers(self, record: Record, models: Mapping[str, Model]) -> None:
        """Say which models go without each driver, and at how many cutoffs the others had to."""
        history, cutoffs = record.history, record.cutoffs
        asked = [name for name in models if name not in _BENCHMARKS] or list(models)
        for driver, values in history.drivers.items():
            without = [name for name in asked if driver not in record.drivers_used(models[name])]
            absent = np.isnan(values[cutoffs.start : cutoffs.stop]).sum()
            if without:
                self.note(history, [f"The driver {driver} is not used by {', '.join(without)}."])
            if absent and without != asked:
                missing = f"The driver {driver} is missing at {absent} of {len(cutoffs)} cutoffs"
                self.note(history, [f"{missing}, which go without it."])

    def progress(self) -> AbstractContextManager[ProgressLine | None]:
        """Show progress and compilation, unless the caller asked for quiet."""
        return ProgressLine(self.command) if self.options.get("progress", True) else nullcontext()

    def account(self, title: str) -> dict[str, Any]:
        """Give the fields that every result has."""
        return {
            "title": title,
            "inputs": self._inputs.files,
            "notes": list(dict.fromkeys(self.notes)),
            "provenance": provenance(self.command, self.arguments, self._histories, self._models),
        }


def recent(history: History, ready: int) -> range:
    """Today's cutoff, and enough before it to give a model a record."""
    return range(max(ready, len(history) - 1 - RECENT_CUTOFFS), len(history))


def today(history: History, ready: int) -> range:
    """The last cutoff alone."""
    return range(len(history) - 1, len(history))


def between(start: Day | None, end: Day | None) -> Callable[[History, int], range]:
    """The cutoffs from ``start`` to ``end``, both included."""
    if start is None:
        raise InputError("--start is missing. Give the first cutoff to evaluate, as YYYY-MM-DD.")
    first = parse_date(start, "--start")
    last = None if end is None else _end_of(end, "--end")

    def cutoffs(history: History, ready: int) -> range:
        label, dates = history.calendar.label, history.dates
        rows = range(
            dates.searchsorted(first), len(history if last is None else history.upto(last))
        )
        if not rows:
            raise InputError(
                f"{history.name} has no row from --start {start} to {end or 'its end'}: it runs"
                f" from {label(dates[0])} to {label(dates[-1])}. Choose dates within that."
            )
        if rows.start < ready:
            raise InputError(
                f"{history.name} has {rows.start + 1} rows by --start {start}, and {ready + 1} are"
                f" needed. Start on {label(dates[ready])} or later, or give a longer history."
            )
        return rows

    return cutoffs


def _end_of(day: Day, option: str) -> np.datetime64:
    """Read a moment, where a date with no time covers its whole day."""
    last = parse_date(day, option)
    return last + np.timedelta64(86_399, "s") if last.dtype == "M8[D]" else last


def whole_number(option: str, value: Any, low: int, high: int) -> int:
    """Refuse anything but a whole number in [low, high]."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(
            f"{option} {value} is out of range: give a whole number from {low} to {high:,}."
        )
    return int(value)


def names_of(histories: Sequence[History]) -> str:
    """Name a few series, or count many."""
    names = [history.name for history in histories]
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} series"
