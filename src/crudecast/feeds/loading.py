"""From a source, its drivers and its curve to the History that models receive."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from crudecast.arrays import Floats
from crudecast.dates import day
from crudecast.errors import InputError, flag
from crudecast.feeds.alignment import align, publication_of
from crudecast.feeds.averages import at_period_ends
from crudecast.feeds.bridge import bridged
from crudecast.feeds.cleaning import answer_day
from crudecast.feeds.curve_sources import Curves, front_of
from crudecast.feeds.futures import roll_notes, with_contracts
from crudecast.feeds.options import Loading, Reading, Source
from crudecast.feeds.picking import is_own, open_prices, own_driver, without_drivers
from crudecast.feeds.quotes import Quotes, series_in
from crudecast.feeds.rows import NothingYet
from crudecast.feeds.sources import downloads
from crudecast.feeds.sources.catalogue import look_up
from crudecast.feeds.sources.opening import Opened, open_beside
from crudecast.market.averaging import AVERAGE, period_means
from crudecast.market.calendars import DAY, last_second
from crudecast.market.gaps import steps_taken
from crudecast.market.history import DRIVER, ROLL, ROLLED, STEPS, History, Markets
from crudecast.market.publication import SAME_RELEASE
from crudecast.notes import About, Note
from crudecast.plurals import counted, quoted

Drivers = Mapping[str, Quotes | None]
"""By name; None for one that has no rows yet."""


def load(
    source: Source,
    options: Loading = Loading(),
    *,
    usual: bool = False,
    ends: bool = False,
    live: bool = False,
    replay: bool = True,
    months: int = 0,
    lone: bool = True,
) -> list[History]:
    """Load one History for each series of a source.

    Each driver is a column, and also a History in ``markets``, which holds the notes about it.

    Args:
        source: What ``read_series`` takes, or a History, which can only be cut at ``as_of``.
        usual: Whether a named source brings its usual drivers, as far as they can be had.
        ends: Whether averages are dated by their periods' ends, as they are with ``usual``.
        live: The answer is for today, so a stale price may be bridged to the newest day. A named
            spot source is, by its own futures, unless ``bridge`` says otherwise.
        replay: Whether a service's target stops at what it had published by ``as_of``, which
            otherwise only ends a sample.
        months: How far the question looks, which a live curve must cover. With none, a named
            source goes without one.
        lone: Whether no other series is asked about, so that a lone curve must be this one's.
    """
    if isinstance(source, History):
        return [_already_loaded(source, options)]
    if options.bridge and options.bridge != "none" and not live:
        raise InputError(
            f"{flag('bridge')} fills the newest days, so it has no use on past cutoffs. Leave it "
            "out."
        )
    opened, sources, lags = open_prices(source, options), options.drivers or {}, options.lags or {}
    targets = series_in(without_drivers(opened, sources.values()), options)
    if len(targets) > 1 and any(map(is_own, sources.values())):  # Each has columns of its own.
        alone = partial(
            load, usual=usual, ends=ends, live=live, replay=replay, months=months, lone=False
        )
        return [alone(opened, replace(options, series=each.name))[0] for each in targets]
    today = answer_day(downloads.now(), options.as_of)
    if options.as_of is not None and replay:
        targets = [_as_published(target, today) for target in targets]

    drivers: dict[str, Quotes | None] = {}
    for name, driver in sources.items():
        try:
            drivers[name] = _read_driver(name, driver, options, opened)
        except NothingYet:
            if options.as_of is None:
                raise
            drivers[name] = None
    entry, extra = targets[0].entry, {}
    wanted = list(entry.drivers) if entry and usual else []
    if entry and entry.futures and live and not options.bridge:
        wanted.append(entry.futures)
    given = {quotes.entry for quotes in drivers.values() if quotes}
    for name in dict.fromkeys(wanted):
        try:
            if name not in drivers and look_up(name) not in given:
                extra[name] = _read_driver(name, name, options)
        except InputError as error:
            targets = [target.noting(f"Carried on without {name}. {error}") for target in targets]
    if usual or ends:
        beside = [each for each in (extra | drivers).values() if each]
        targets = [at_period_ends(target, beside, today) for target in targets]
    curves = Curves.read(targets[0], options, months if live else 0, lone)
    targets = [curves.claim(target) for target in targets]
    extra = {name: curves.rolled(each) for name, each in extra.items()}
    drivers = {
        name: each and curves.rolled(each, name == options.bridge) for name, each in drivers.items()
    }
    if live and options.bridge != "none":
        bridge = options.bridge
        targets = [_up_to_date(target, extra | drivers, bridge, lags, today) for target in targets]
    if usual:
        drivers |= extra
    targets = [with_contracts(target, curves.own).noting(*curves.notes()) for target in targets]
    return [_history(target, drivers, lags, today) for target in targets]


def load_fronts(options: Loading, months: int) -> dict[str, History]:
    """Load each ``MARKET=FILE`` curve as that market's front month, which holds the whole curve.

    Args:
        months: How far a live curve must reach.
    """
    today, fronts = answer_day(downloads.now(), options.as_of), {}
    for market, source in (options.curve or {}).items():
        if market:
            front = front_of(source, market, options, months, today)
            fronts[market] = _history(front, {}, {}, today)
    return fronts


def load_drivers(options: Loading) -> dict[str, History]:
    """Load each driver as a series in its own right, on its own dates."""
    today = answer_day(downloads.now(), options.as_of)
    return {
        name: _history(with_contracts(_read_driver(name, source, options), None), {}, {}, today)
        for name, source in (options.drivers or {}).items()
    }


def load_beside(name: str, source: Source, options: Reading) -> History:
    """Load a series that is read as a driver is, but is no model's input."""
    quotes = _read_driver(name, source, options)
    if quotes.publication is None:
        raise InputError(
            f"It is not known when the {quotes.calendar.frequency} values of {flag(name)} are"
            " published, and a guess could look ahead. Give a file of daily ones."
        )
    known = quotes.publication.known_on(quotes.dates).astype("M8[s]")
    return replace(_completed(quotes), name=flag(name), published=known)


def _already_loaded(history: History, options: Loading) -> History:
    for field, _ in Loading.declared():
        if field.name not in ("as_of", "no_cache") and getattr(options, field.name) is not None:
            raise InputError(
                f"{field.name} cannot apply to a History, which is already loaded. Leave it out,"
                " or give the file or frame in its place."
            )
    if (as_of := options.as_of) is not None:
        history = history.upto(last_second(as_of))
        if not len(history):
            raise InputError(
                f"{history.name} has no rows on or before {as_of}. Give a later {flag('as_of')}."
            )
    return history


def _as_published(target: Quotes, today: np.datetime64) -> Quotes:
    if not (target.address and target.publication):
        return target
    known = target.published_by(today, target.publication)
    if not len(known):
        raise NothingYet(
            f"{target.name} had published nothing by {today}. Give a later {flag('as_of')}."
        )
    return known


def _read_driver(
    name: str, source: Source, options: Reading, target: Opened | None = None
) -> Quotes:
    if target and is_own(source):
        opened = own_driver(target, source)
    else:
        shared = Reading(date_format=options.date_format, no_cache=options.no_cache)
        opened = open_prices(source, shared, open_beside)
    found = series_in(opened, Reading(as_of=options.as_of, suspect=options.suspect))
    if len(found) > 1:
        column = f"#{opened.column}" if opened.column else ""
        raise InputError(
            f"The driver {name!r} holds {len(found)} series. Pick one with FILE#SERIES{column}"
            f" from: {quoted(quotes.name for quotes in found)}."
        )
    return found[0]


def _up_to_date(
    target: Quotes,
    drivers: Drivers,
    bridge: str | None,
    lags: Mapping[str, int],
    today: np.datetime64,
) -> Quotes:
    if bridge:
        if bridge not in drivers:
            raise InputError(
                f"{flag('bridge')} names {bridge!r}, which is not a driver. Add {flag('drivers')} "
                f"{bridge}=SOURCE."
            )
        driver = drivers[bridge]
        return bridged(target, driver, bridge, lags.get(bridge), today) if driver else target
    futures = look_up(target.entry.futures) if target.entry else None
    for name, quotes in drivers.items():
        if futures and quotes and (quotes.entry == futures or look_up(name) == futures):
            try:
                return bridged(target, quotes, name, lags.get(name), today)
            except InputError as error:
                return target.noting(f"Not brought up to date. {error}")
    return target


def _history(
    target: Quotes, drivers: Drivers, lags: Mapping[str, int], today: np.datetime64
) -> History:
    columns, markets = dict(target.columns), Markets()
    for name, quotes in drivers.items():
        columns[DRIVER + name], own = _driver(name, quotes, lags.get(name), target)
        markets[name] = own
        if target.calendar.slow and own.calendar.bars_per_year > target.calendar.bars_per_year:
            columns[AVERAGE + name] = period_means(target.dates, own.dates, own.known, own.close)
        if np.nan_to_num(rolls := own.columns.get(ROLL, 0)).any():
            known = own.known.searchsorted(target.dates, "right")
            columns[ROLLED + name] = np.append(0, np.nancumsum(rolls))[known]
    notes = (*target.notes, *_age_notes(target, today), *roll_notes(target))
    history = _completed(replace(target, columns=columns))
    return replace(history, notes=notes, markets=markets.upto(target.dates[-1]))


def _driver(
    name: str, quotes: Quotes | None, lag: int | None, target: Quotes
) -> tuple[Floats, History]:
    """Give a driver's value on each of the target's dates, and its own History."""
    if quotes is None:
        values, notes, published = np.full(len(target), np.nan), [], target.dates[:0]
        own = History(name, published, {"close": np.empty(0)}, target.calendar)
    else:
        rule = publication_of(quotes, lag, name)
        if rule == target.publication and rule.weekday is not None and not target.bridge:
            rule = SAME_RELEASE  # Whoever has the target's row has this one's too.
        values, published = align(quotes, rule, target.dates, target.calendar)
        notes = [*quotes.notes, f"each value counts as known {rule.text}."]
        own = _completed(quotes)
        if unknown := int(np.isnan(own.moves[1:]).sum()):
            notes.append(f"it rolls on {counted(unknown, 'day')} by an amount that no curve gives.")
    if np.isnan(values[-1]):
        last = target.calendar.label(target.dates[-1])
        notes.append(f"the value due by {last} is absent, so it is not used.")
    named = tuple(f"Driver {name}: {note}" for note in notes)
    return values, replace(own, name=name, notes=named, published=published)


def _completed(quotes: Quotes) -> History:
    """Add the steps that each row took, and leave behind where the rows came from."""
    dates, calendar = quotes.dates, quotes.calendar
    columns = {**quotes.columns, STEPS: steps_taken(dates, calendar)}
    about = (quotes.barrels_a_tonne, quotes.credit, quotes.quote == "average")
    reading = (quotes.unit, quotes.notes, quotes.taken, quotes.dropped)
    return History(quotes.name, dates, columns, calendar, *reading, quotes.bridge, *about)


def _age_notes(target: Quotes, today: np.datetime64) -> list[str]:
    """Say that the last price is old, once a whole later bar has gone by without one."""
    if target.entry and target.entry.is_sample:
        return []
    last, calendar = target.dates[-1], target.calendar
    steps = 1 if calendar.frequency == "daily" or calendar.intraday else 2
    if calendar.after(last.astype("M8[D]") + np.timedelta64(DAY - 1, "s"), steps)[-1] >= today:
        return []
    age = counted(int((today - last.astype("M8[D]")).astype(int)), "day")
    words, plain = (f"The last price, of {on(last)}, is {age} old." for on in (calendar.label, day))
    return [Note(words, About.OLD_PRICE, plain)]
