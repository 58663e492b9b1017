"""Price series, read from any source."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import numpy as np

from crudecast.arrays import Bools, Dates
from crudecast.errors import InputError, flag
from crudecast.feeds import cleaning
from crudecast.feeds.identity import identify, price_unit, stated_unit
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.picking import open_prices, pick_table
from crudecast.feeds.reading.columns import BARS, choose_columns, how_to_choose, split_series
from crudecast.feeds.reading.tables import IF_GARBLED, Column, DatedTable
from crudecast.feeds.reading.words import CLOSES, meaning
from crudecast.feeds.rows import NothingYet, Rows, screen_dates, screen_prices
from crudecast.feeds.sources.catalogue import Entry
from crudecast.feeds.sources.opening import Opened
from crudecast.feeds.sources.services import usual_publication
from crudecast.market.calendars import infer_calendar, infer_frequency
from crudecast.market.history import History
from crudecast.market.publication import Publication
from crudecast.plurals import quoted


@dataclass(frozen=True, eq=False)
class Quotes(History):
    """One series as it was read and cleaned: its bars alone, and where they came from.

    Attributes:
        publication: When a value becomes known; None if that cannot be assumed.
        entry: What the catalogue knows of the source.
        address: ``service:ID``, for a service.
        rank: Which contract it follows, where 1 is the front one.
        quote: ``front`` for a contract of that rank, ``average``, or ``spot`` for any other price
            that never rolls, a single contract's too; None if nothing says.
    """

    publication: Publication | None = None
    entry: Entry | None = None
    address: str = ""
    rank: int = 1
    quote: str | None = None

    def published_by(self, day: np.datetime64, rule: Publication) -> "Quotes":
        """Keep the rows that were known on the evening of ``day``."""
        known = rule.known_on(self.dates) <= day
        columns = {role: values[known] for role, values in self.columns.items()}
        return replace(self, dates=self.dates[known], columns=columns)

    def noting(self, *notes: str) -> "Quotes":
        """Add notes."""
        return replace(self, notes=self.notes + notes)


def read_series(source: Source, options: Reading = Reading()) -> list[Quotes]:
    """Read a source's price series: one, or one for each series of a long table.

    Args:
        source: A path, ``-``, an http(s) address, a name, ``service:ID`` or a frame.
    """
    return series_in(open_prices(source, options), options)


def series_in(opened: Opened, options: Reading) -> list[Quotes]:
    """Clean each series of a source that is already open."""
    column = opened.column
    parts = split_series(pick_table(opened, [column] if column else []))
    if options.name and len(parts) > 1:
        raise InputError(
            f"{flag('name')} names one series, and the source holds {len(parts)}. Leave it out, or"
            f" choose with {flag('series')} from: {quoted(parts)}."
        )
    found, absent = [], []
    for name, part in parts.items():
        part = replace(part, label=f"{part.label}, series {name!r}") if len(parts) > 1 else part
        try:
            found.append(_quotes(name, part, opened, column, options))
        except NothingYet as error:
            absent.append((name, error))
    if not found:
        raise absent[0][1]
    skipped = (f"Left out the series {name!r}, which has no prices." for name, _ in absent)
    return [found[0].noting(*skipped), *found[1:]]


def _quotes(
    name: str, table: DatedTable, opened: Opened, column: str | None, options: Reading
) -> Quotes:
    as_of, suspect = options.as_of, options.suspect
    table = cleaning.in_order(table, as_of)
    if not len(table):
        raise NothingYet(
            f"{table.label} has no rows on or before {as_of}. Give a later {flag('as_of')}."
        )
    chosen = choose_columns(table, column)
    values, notes = {}, [*opened.notes, *table.notes]
    remedy = f"{how_to_choose(table)} if another column is the price. {IF_GARBLED}"
    for role in filter(chosen.__contains__, BARS):
        numbers, assumed = table.numbers(chosen[role], strict=role != "volume", remedy=remedy)
        notes += assumed
        if role != "volume" or np.nan_to_num(numbers).any():
            values[role] = numbers
    if column is None:
        notes += _choice_notes(table, chosen)

    close, entry = chosen["close"], opened.entry
    identity = identify(opened, name, close, options)
    market = identity.market
    rows = Rows(table, values)
    rows.drop(np.isnan(values["close"]), "no price")
    rows.drop(cleaning.zeros_outside_range(rows.values), "a price of 0 outside the low and high")
    rows.drop(cleaning.repeated_rows(rows.table, [rows.values["close"]]), cleaning.REPEATED)
    today = cleaning.new_york_day(opened.fetched)
    if suspect != "keep":
        screen_dates(rows, today, suspect)
        forecasts = cleaning.forecast_periods(rows.table.dates, table.grid.issued, today)
        rows.drop(forecasts, "a forecast, since its period had not ended when the table was made")
    rows.drop(cleaning.filler_bars(rows.table.dates, rows.values), "a flat bar of a closed market")
    rows.drop(_live(rows.table.dates, opened, market, as_of), "the market had not yet settled")
    if suspect != "keep":
        screen_prices(rows, suspect)
    spot = identity.quote in ("spot", "average")
    calendar = infer_calendar(rows.table.dates, rows.values["close"], market, spot)
    rows.drop(cleaning.stray_days(rows.table.dates, calendar), "a weekend in a weekday series")
    repeats = cleaning.holiday_repeats(rows.table.dates, rows.values["close"], calendar)
    rows.drop(repeats, "a holiday that repeats the day before")
    if "volume" in values and not calendar.intraday:
        rows.notes.append(cleaning.thin_volume_note(rows.values["volume"]))

    stated = stated_unit(table, close)
    unit, unit_note = price_unit(opened, stated, identity, rows.values["close"], options)
    notes += [*identity.notes, unit_note]
    taken = {"date": table.date_name, **{role: chosen[role].name for role in values}}
    role, subject = meaning(close.name)
    if not name and close.labels and (column or not opened.name) and (subject or role == "other"):
        name = close.name
    if name:
        taken["name"] = table.named_by or close.name
    return Quotes(
        name=options.name or name or opened.name or "series",
        dates=rows.table.dates,
        columns=rows.values,
        calendar=calendar,
        unit=unit,
        taken=taken,
        dropped=rows.dropped,
        notes=tuple(dict.fromkeys(filter(None, notes + rows.notes))),
        publication=(
            entry.publication if entry else usual_publication(opened.address, calendar.frequency)
        ),
        barrels_a_tonne=entry.barrels_a_tonne if entry else None,
        credit=entry.credit if entry else "",
        entry=entry,
        address=opened.address,
        rank=identity.rank,
        quote=identity.quote,
    )


def _live(dates: Dates, opened: Opened, market: str | None, as_of: np.datetime64 | None) -> Bools:
    """Mark the daily rows that were still moving when the source was fetched, or at ``as_of``."""
    live = np.zeros(len(dates), bool)
    if opened.address.startswith("yahoo:"):
        # Evening trading overwrites the day's bar, long after the settlement.
        live = dates >= cleaning.new_york_day(opened.fetched)
    if infer_frequency(dates) != "daily":
        return live
    if not opened.address:  # FRED and the EIA publish only finished days.
        live = cleaning.unsettled(dates, market, opened.fetched)
    if as_of is not None and as_of != as_of.astype("M8[D]"):
        moment = as_of.astype("M8[s]").item().replace(tzinfo=ZoneInfo(cleaning.NEW_YORK))
        live |= cleaning.unsettled(dates, market, moment)
    return live


def _choice_notes(table: DatedTable, chosen: Mapping[str, Column]) -> list[str]:
    """Say so when the price was picked from among other columns that could be one."""
    if any(role in chosen and not meaning(chosen[role].name)[0] for role in BARS[:3]):
        pairs = ", ".join(f"{column.name!r} as the {role}" for role, column in chosen.items())
        return [f"From how the columns relate, took {pairs}."]
    named = meaning(chosen["close"].name)[0] in CLOSES
    others = [
        column.name
        for column in table.columns
        if column not in chosen.values()
        and (not named or meaning(column.name)[0] in ("", *CLOSES))
        and column.labels
        and column.numeric
    ]
    if not others:
        return []
    return [f"Took {chosen['close'].name!r} as the price, and left {quoted(others, 10)}."]
