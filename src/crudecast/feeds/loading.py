"""From a source, its drivers and its curve to the History that models receive."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError
from crudecast.feeds.alignment import align, publication_of
from crudecast.feeds.bridge import bridged
from crudecast.feeds.cleaning import new_york_day
from crudecast.feeds.curves import read_curve
from crudecast.feeds.quotes import Quotes, When, read_series
from crudecast.feeds.reading.dates import parse_date
from crudecast.feeds.reading.tables import DateFormatNeeded
from crudecast.feeds.rows import NothingYet
from crudecast.feeds.sources import downloads
from crudecast.feeds.sources.catalogue import look_up
from crudecast.feeds.sources.opening import Source
from crudecast.market.calendars import DAY
from crudecast.market.expiry import roll_column, strays_from_front
from crudecast.market.gaps import steps_taken
from crudecast.market.history import CURVE, DRIVER, STEPS, History
from crudecast.plurals import counted

__all__ = [
    "MAX_DRIVERS",
    "Quotes",
    "Source",
    "When",
    "align",
    "load",
    "parse_date",
    "read_series",
]

MAX_DRIVERS = 50

Read = TypeVar("Read")


def load(
    source: Source,
    *,
    column: str | None = None,
    sheet: str | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    market: str | None = None,
    drivers: Mapping[str, Source] | None = None,
    lags: Mapping[str, int] | None = None,
    curve: Source | None = None,
    as_of: When | None = None,
    suspect: str | None = None,
    no_cache: bool = False,
    bridge: str | bool = False,
    usual: bool = False,
    replay: bool = True,
) -> list[History]:
    """Load one History for each series of a source.

    Args:
        source: The target, read as by ``read_series`` with the options of the same names.
        drivers: Other series by name; ``FILE#COLUMN`` picks one of a file's columns.
        lags: For some drivers, the calendar days from a value's date to its publication.
        curve: Futures contracts, in columns m1, m2 and so on.
        as_of: The last date to read from any of them.
        suspect: What to do with the target's and the drivers' rows that cannot be right.
        bridge: The driver whose changes bring the target up to date; if true, a named spot
            source's own futures.
        usual: Whether a named source brings its usual drivers, as far as they can be had.
        replay: Whether a service's target stops at what it had published by ``as_of``, which
            otherwise only ends a sample.
    """
    drivers, lags = drivers or {}, lags or {}
    _check_names(drivers, lags)
    targets = read_series(
        source,
        column=column,
        sheet=sheet,
        date_format=date_format,
        encoding=encoding,
        market=market,
        as_of=as_of,
        suspect=suspect,
        no_cache=no_cache,
    )
    today = new_york_day(downloads.now())
    if as_of is not None:
        today = min(today, parse_date(as_of, "--as-of").astype("M8[D]"))
        targets = [_as_published(target, today) if replay else target for target in targets]

    def read(reader: Callable[..., Read], other: Source) -> Read:
        return read_side_file(partial(reader, as_of=as_of, no_cache=no_cache), other, date_format)

    read_driver = partial(read, partial(read_series, suspect=suspect))
    inputs: dict[str, Quotes | None] = {}
    for name, driver in drivers.items():
        try:
            inputs[name] = _one_series(name, read_driver(driver))
        except NothingYet:
            if as_of is None:
                raise
            inputs[name] = None
    entry = targets[0].entry
    futures = entry.futures if entry and bridge is True else None
    wanted = [*(entry.drivers if entry and usual else ()), *([futures] if futures else [])]
    given = {quotes.entry for quotes in inputs.values() if quotes}
    wanted = [name for name in wanted if name not in inputs and look_up(name) not in given]
    extra, absent = _usual(wanted, read_driver)
    targets = [replace(target, notes=target.notes + absent) for target in targets]
    if bridge:
        targets = [_up_to_date(target, extra | inputs, bridge, lags, today) for target in targets]
    inputs |= extra if usual else {}
    contracts = None if curve is None else read(read_curve, curve)
    return [_history(target, inputs, lags, contracts, today) for target in targets]


def read_side_file(reader: Callable[..., Read], source: Source, date_format: str | None) -> Read:
    """Read a file beside the target, which shares ``date_format`` only if its own dates need it."""
    try:
        return reader(source)
    except DateFormatNeeded:
        if date_format is None:
            raise
        return reader(source, date_format=date_format)


def _as_published(target: Quotes, today: np.datetime64) -> Quotes:
    if not (target.address and target.publication):
        return target
    known = target.published_by(today, target.publication)
    if not len(known.dates):
        raise NothingYet(f"{target.name} had published nothing by {today}. Give a later --as-of.")
    return known


def _usual(names: list[str], read: Callable) -> tuple[dict[str, Quotes | None], tuple[str, ...]]:
    """Fetch the named series that can be had, with a note for each that cannot."""
    found: dict[str, Quotes | None] = {}
    notes = []
    for name in dict.fromkeys(names):
        try:
            found[name] = read(name)[0]
        except InputError as error:
            notes.append(f"Carried on without {name}. {error}")
    return found, tuple(notes)


def _up_to_date(
    target: Quotes,
    drivers: Mapping[str, Quotes | None],
    bridge: str | bool,
    lags: Mapping[str, int],
    today: np.datetime64,
) -> Quotes:
    if isinstance(bridge, str):
        if bridge not in drivers:
            raise InputError(
                f"--bridge names {bridge!r}, which is not a driver. Add --driver {bridge}=SOURCE."
            )
        driver = drivers[bridge]
        return bridged(target, driver, bridge, lags.get(bridge), today) if driver else target
    futures = look_up(target.entry.futures) if target.entry else None
    for name, quotes in drivers.items():
        if futures and quotes and (quotes.entry == futures or look_up(name) == futures):
            try:
                return bridged(target, quotes, name, lags.get(name), today)
            except InputError as error:
                return replace(target, notes=(*target.notes, f"Not brought up to date. {error}"))
    return target


def _check_names(drivers: Mapping[str, Source], lags: Mapping[str, int]) -> None:
    if len(drivers) > MAX_DRIVERS:
        raise InputError(
            f"There are {len(drivers)} drivers, and the limit is {MAX_DRIVERS}. Keep the best."
        )
    for name in lags.keys() - drivers.keys():
        raise InputError(
            f"--lag names {name!r}, which is not a driver. Add --driver {name}=SOURCE, or use "
            f"one of: {', '.join(drivers) or '(none given)'}."
        )


def _one_series(name: str, found: list[Quotes]) -> Quotes:
    if len(found) > 1:
        raise InputError(
            f"The driver {name!r} holds {len(found)} series. Pick one with FILE#NAME from: "
            f"{', '.join(quotes.name for quotes in found[:30])}."
        )
    return found[0]


def _history(
    target: Quotes,
    drivers: Mapping[str, Quotes | None],
    lags: Mapping[str, int],
    contracts: pd.DataFrame | None,
    today: np.datetime64,
) -> History:
    dates, calendar = target.dates, target.calendar
    last = calendar.label(dates[-1])
    columns, notes = dict(target.values), [*target.notes, *_age_notes(target, today)]
    for name, quotes in drivers.items():
        values = np.full(len(dates), np.nan)
        if quotes is not None:
            rule = publication_of(quotes, lags.get(name), name)
            values = align(quotes, dates, lags.get(name), calendar)
            notes += [f"Driver {name}: {note}" for note in quotes.notes]
            notes.append(f"Driver {name}: each value counts as known {rule.text}.")
        if np.isnan(values[-1]):
            notes.append(f"Driver {name}: the value due by {last} is absent, so it is not used.")
        columns[DRIVER + name] = values
    columns[STEPS] = steps_taken(dates, calendar)
    curve: dict[str, Floats] = {}
    if contracts is not None:
        curve = {name: values.to_numpy() for name, values in contracts.reindex(dates).items()}
        columns |= {CURVE + name: values for name, values in curve.items()}
        notes += [f"Curve: {note}" for note in contracts.attrs["notes"]]
        if all(np.isnan(values[-1]) for values in curve.values()):
            notes.append(f"The curve has no prices for {last}.")
    if calendar.market and calendar.frequency == "daily" and not calendar.spot:
        columns["roll"] = roll_column(calendar.market, dates, target.close, curve)
        if "m1" in curve and strays_from_front(target.close, curve["m1"]):
            notes.append("The recent prices are not the curve's m1, so no roll applies to them.")
        elif unknown := int(np.isnan(columns["roll"]).sum()):
            notes.append(
                f"The contract changes on {counted(unknown, 'day')} by an unknown amount; "
                "a --curve with m1 and m2 gives it."
            )
    reading = (target.unit, tuple(notes), target.taken, target.dropped)
    return History(target.name, dates, columns, calendar, *reading)


def _age_notes(target: Quotes, today: np.datetime64) -> list[str]:
    """Say that the last price is old, once a whole later bar has gone by without one."""
    last, calendar = target.dates[-1], target.calendar
    steps = 1 if calendar.frequency == "daily" or calendar.intraday else 2
    if calendar.after(last.astype("M8[D]") + np.timedelta64(DAY - 1, "s"), steps)[-1] >= today:
        return []
    age = counted(int((today - last.astype("M8[D]")).astype(int)), "day")
    return [f"The last price, of {calendar.label(last)}, is {age} old."]
