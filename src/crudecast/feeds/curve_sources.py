"""The curves of one request: which were given or fetched, and which series each belongs to."""

from dataclasses import dataclass, field, replace
from os import PathLike

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.curves import read_curve
from crudecast.feeds.futures import with_contracts
from crudecast.feeds.live_curve import fetch_curve
from crudecast.feeds.options import Loading, Source
from crudecast.feeds.quotes import Quotes
from crudecast.feeds.sources.sharing import once
from crudecast.market.calendars import infer_calendar
from crudecast.market.expiry_evidence import rival_market
from crudecast.market.history import CURVE
from crudecast.market.instruments import INSTRUMENTS, market_named
from crudecast.market.units import in_other_units
from crudecast.notes import About, Note

LIVE = "live"
_FEWEST_MONTHS = 3


@dataclass
class Curves:
    """Curves by market, where no market stands for the target's own if it has none.

    Attributes:
        market: The target's.
        assumed: What was left out or taken for granted on the way.
    """

    market: str | None
    tables: dict[str | None, pd.DataFrame] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)
    _used: set[str | None] = field(default_factory=set)

    @classmethod
    def read(cls, target: Quotes, options: Loading, months: int, lone: bool) -> "Curves":
        """Read those given. A named source fetches its own, for a question about today.

        Args:
            lone: Whether the target is the only series asked about, and so a lone curve its own.
        """
        found, given = cls(target.calendar.market), options.curve or {}
        wanted_months, last = months + (target.rank or 1), target.dates[-1]
        for key, source in given.items():
            market = key or found.market
            table = _table(source, market, options, wanted_months, last)
            if not key:
                market = found.market = market or table.attrs["market"]
            if market in found.tables:
                raise InputError(f"{flag('curve')} gives two curves for {market}. Give one.")
            _check(table, market)
            found.tables[market] = table
        if found.market is None and None not in found.tables:
            found.market = found._market_of(target, lone=lone and not options.drivers)
        listed = found.market and INSTRUMENTS[found.market].yahoo
        wanted = target.entry and target.address and listed and months and options.as_of is None
        if wanted and found.own is None:
            try:
                found.tables[found.market] = _table(
                    LIVE, found.market, options, wanted_months, last
                )
            except InputError as error:
                words = f"Carried on without a curve. {error}"
                found.assumed.append(Note(words, About.CURVE, "No futures prices could be had."))
        return found

    def _market_of(self, target: Quotes, lone: bool) -> str | None:
        """Find the curve that a series is named for or follows, or a ``lone`` one in its unit."""
        if (named := market_named(target.name)) in self.tables:
            return named
        followed = self._followed(target, list(filter(None, self.tables)))
        if followed and followed[1].ranks[-1]:
            return followed[0]
        if not (lone and len(self.tables) == 1):
            return None
        [(market, curve)] = self.tables.items()
        nearest = curve.bfill(axis=1).iloc[:, 0].dropna()
        if nearest.empty:
            return market
        ours = target.close.take(target.dates.searchsorted(nearest.index), mode="clip")
        return None if in_other_units(np.median(ours), nearest.median()) else market

    def _followed(self, series: Quotes, markets: list[str]) -> tuple[str, Quotes] | None:
        """Roll a series by the market whose curve it follows longest, if it follows any."""
        rank = series.rank if series.calendar.market else 0
        tried = [(each, _in_market(series, each, rank, self.tables.get(each))) for each in markets]
        # Another crude's curve can hold the same price by chance, for a row or two.
        best = max(tried, key=lambda pair: np.count_nonzero(pair[1].ranks), default=None)
        return best if best and best[1].ranks.any() else None

    @property
    def own(self) -> pd.DataFrame | None:
        """The target's curve."""
        return self.tables.get(self.market)

    def claim(self, target: Quotes) -> Quotes:
        """Give a series that has no market its curve's. Only the prices can then give it a rank."""
        if target.calendar.market or not self.market:
            return target
        calendar = replace(target.calendar, market=self.market)
        return replace(target, calendar=calendar, rank=target.rank if target.quote else 0)

    def rolled(self, driver: Quotes, bridges: bool = False) -> Quotes:
        """Add a driver's rolls: by its own market, or by the curve that it follows longest.

        One that ``bridges`` is otherwise taken as the front month of the target's market.
        """
        own = driver.calendar.market
        if followed := self._followed(driver, [own] if own else list(filter(None, self.tables))):
            self._used.add(followed[0])
            return followed[1]
        if bridges and self.market and not own:
            return _in_market(driver, self.market, 1, self.own)
        return driver

    def notes(self) -> list[str]:
        """Say what was assumed, and which curves no series belongs to."""
        unused = [market for market in self.tables if market not in {self.market, *self._used}]
        why = "is not used, since no series here is one of its contracts."
        return self.assumed + [
            Note(f"The curve of {market} {why}", About.UNUSED_CURVE, name=market or "")
            for market in unused
        ]


def front_of(
    source: Source, market: str, options: Loading, months: int, last: np.datetime64
) -> Quotes:
    """Read a curve as its market's front month, on the days that it has that contract."""
    curve, instrument = _table(source, market, options, months + 1, last), INSTRUMENTS[market]
    _check(curve, market)
    front = curve.get("m1", pd.Series()).dropna()
    if front.empty:
        raise InputError(f"The curve of {market} has no price for its front contract, m1. Add it.")
    dates, close = front.index.to_numpy("M8[s]"), front.to_numpy(float)
    calendar, unit = infer_calendar(dates, close, market), curve.attrs["unit"] or instrument.unit
    quotes = Quotes(instrument.title, dates, {"close": close}, calendar, unit, quote="front")
    return with_contracts(quotes, curve)


def _in_market(driver: Quotes, market: str, rank: int, curve: pd.DataFrame | None) -> Quotes:
    """Roll a driver as a contract of a market, leaving its calendar and its notes as they are."""
    calendar = replace(driver.calendar, market=market)
    rolled = with_contracts(replace(driver, calendar=calendar, rank=rank), curve)
    columns = {name: each for name, each in rolled.columns.items() if not name.startswith(CURVE)}
    return replace(driver, columns=columns)


def _table(
    source: Source, market: str | None, options: Loading, months: int, last: np.datetime64
) -> pd.DataFrame:
    if not (isinstance(source, str) and source == LIVE):
        which = str(source) if isinstance(source, str | PathLike) else id(source)
        key = ("curve", which, market, str(last), str(options.as_of), options.date_format)
        return once(key, lambda: read_curve(source, options, market, last))
    if market is None:
        raise InputError(f"{flag('curve')} live needs to know whose. Give {flag('market')}.")
    return fetch_curve(market, max(months + 1, _FEWEST_MONTHS), options)


def _check(curve: pd.DataFrame, market: str | None) -> None:
    """Refuse a curve that is another market's."""
    if market is None:
        return
    if curve.attrs["market"] not in (None, market):
        raise InputError(
            f"The curve's contracts are {curve.attrs['market']}'s, and the market is {market}."
            f" Give {flag('market')} {curve.attrs['market']}, or {market}'s own curve."
        )
    if rivals := rival_market(curve, market):
        raise InputError(
            f"The curve's contracts do not change on {market}'s expiry days, but on those of"
            f" {' and '.join(rivals)}. Give {flag('market')} {' or '.join(rivals)}, or {market}'s"
            " own curve."
        )
