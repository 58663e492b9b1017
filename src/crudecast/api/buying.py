"""The markets behind a bill: the indexes that its hedges settle on, and the exchange rate."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from crudecast.api.requests import OutlookRequest
from crudecast.api.run import Run
from crudecast.api.scenarios import paths_model
from crudecast.book.hedges import FUEL, RATE, Index
from crudecast.book.policy import BESIDE
from crudecast.engine import Model
from crudecast.errors import InputError, flag
from crudecast.feeds.exchange_rates import load_rate
from crudecast.feeds.indexes import FEWEST_ROWS, is_current, load_index
from crudecast.feeds.volumes import read_volumes
from crudecast.forecasters.scenarios.paths import Months
from crudecast.forecasters.scenarios.together import Together
from crudecast.market.history import History, Markets
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.units import Unit, measures_in, unit_in
from crudecast.notes import About, Note


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say which line or option an error comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unit_of(series: History) -> Unit:
    """Give a series' unit, as far as it is known."""
    return unit_in(series.unit) or Unit()


class Buying:
    """Loads each series as it is first needed.

    Attributes:
        series: The fuel, the indexes so far and any rate, by name.
        indexes: By the name that was asked for. The fuel may be a market's own front month.
        currency: The bill's.
    """

    def __init__(self, run: Run[OutlookRequest], history: History) -> None:
        self.run, self.request, self.history = run, run.request, history
        self.currency = run.request.currency or unit_of(history).currency
        self.series = {FUEL: history}
        self._foreign: str | None = None
        if run.request.fx is not None:
            self.series[RATE] = load_rate(run.request.fx, self.currency, history, run.request)
            self._foreign = unit_of(self.series[RATE]).currency or None
        self.indexes = {FUEL: Index(FUEL, 1.0, *self._money(history))}
        for swap in run.request.policy:
            with at(f"{flag('hedge')} {swap}"):
                self.matched(swap.index)

    def index(self, name: str) -> Index:
        """Give a market's terms, refusing one that has no prices."""
        history, fuel = self.history, unit_of(self.history)
        if name in self.indexes:
            return self.indexes[name]
        front = name == history.calendar.market and history.ranks[-1] == 1
        if front and history.unit in ("", INSTRUMENTS[name].unit):
            return self.indexes.setdefault(name, self.indexes[FUEL])
        series = load_index(name, history, self.request, self.run.months)
        self.check_current(
            series, f"{flag('curve')} {name}=FILE or {flag('drivers')} {name}=SOURCE"
        )
        if not fuel.measure:
            raise InputError(
                f"{name} is in {series.unit}, and the unit of {history.name} is unknown. Give it"
                f" with {flag('unit')}, as in USD/gallon."
            )
        # A fuel sold by weight, whose own density is unknown, is taken to have the index's.
        barrels = measures_in(fuel.measure, "barrel", history.density or series.density)
        each = measures_in("barrel", unit_of(series).measure, series.density)
        alike = 1.0 if fuel.measure == unit_of(series).measure else math.nan
        per_fuel = barrels * each if barrels and each else alike
        self.indexes[name] = Index(name, per_fuel, *self._money(series))
        self.series[name] = series
        return self.indexes[name]

    def matched(self, name: str) -> Index:
        """Give an index in which a share of the fuel's volume can be swapped."""
        if math.isnan((index := self.index(name)).per_fuel):
            raise InputError(
                f"{name} is in {self.series[name].unit}, which does not convert to"
                f" {self.history.unit}. Give its own volumes in {flag('hedges')}."
            )
        return index

    def check_current(self, series: History, remedy: str) -> None:
        """Refuse a series that cannot be drawn from today. A replay skips such cutoffs."""
        today, label = self.history.dates[-1], self.history.calendar.label
        if self.request.live and not is_current(series, today):
            last = f", the last of {label(series.dates[-1])}" if len(series) else ""
            raise InputError(
                f"{series.name} has {len(series):,} prices by {label(today)}{last}. It takes"
                f" {FEWEST_ROWS} that reach that day: give more with {remedy}."
            )

    def names(self) -> list[str]:
        """List the series that the indexes so far need beside the fuel, in one order."""
        names = sorted({index.name for index in self.indexes.values()} - {FUEL})
        return [*names, RATE] if any(each.foreign for each in self.indexes.values()) else names

    def volumes(self) -> pd.Series:
        """Read the volumes by month."""
        volumes = read_volumes(self.request.volumes, self.request, self.history)
        notes = map(Note.of, volumes.attrs["notes"])
        self.run.notes += [note.led_by("Volumes: ", About.BILL) for note in notes]
        return volumes

    def model(
        self,
        bands: Model,
        months: int,
        names: Sequence[str],
        paths: int,
        kind: Any = Together,
        **own: Any,
    ) -> Any:
        """Make the model that draws these series with the fuel, refusing too many paths."""
        asked = replace(self.request, paths=paths)
        alone = paths_model(asked, bands, self.history, Months(months), 1 + len(names))
        others = tuple(BESIDE + name for name in names)
        drawn = {"bands": bands, "periods": alone.periods, "count": paths, "seed": alone.seed}
        return kind(**drawn, others=others, **own)

    def together(self) -> History:
        """Give the fuel's history with all that is drawn beside it, and account for those."""
        run, names = self.run, self.names()
        run.withdraw(About.UNUSED_CURVE, self.indexes)
        if RATE in names:
            rate = self.series[RATE]
            run.notes += [f"{flag('fx')}: {note}" for note in rate.notes]
            run.notes += [
                Note.for_all(
                    f"One {self.currency} last cost {last:.5g} {self._foreign or 'of its money'}."
                    " Each month's money is changed at that month's average rate.",
                    About.BILL,
                )
                for last in rate.close[-1:]
            ]
        elif self.currency == unit_of(self.history).currency:
            run.unused(f"all prices are in {self.currency}", "fx", "currency")
        else:
            run.unused(f"all prices are in {self.currency}", "fx")
        return self.beside()

    def beside(self) -> History:
        """Give the fuel's history, with the series that are needed so far among its markets."""
        beside = {BESIDE + name: self.series[name] for name in self.names()}
        return replace(self.history, markets=Markets(self.history.markets | beside))

    def _money(self, series: History) -> tuple[float, bool]:
        """Give what a series' money is worth in the bill's, and whether that takes the rate."""
        (theirs, their_size), (ours, our_size) = unit_of(series).money, Unit(self.currency).money
        if theirs == ours:
            return their_size / our_size, False
        priced = f"{series.name} is in {theirs or 'no stated currency'}, and the bill in {ours}"
        if RATE not in self.series:
            raise InputError(
                f"{priced}. Give {flag('currency')} {ours} and {flag('fx')} SOURCE, with the price"
                f" of one {ours}."
            )
        if theirs and self._foreign not in (None, theirs):
            raise InputError(
                f"{priced}, but {flag('fx')} is in {self._foreign}. One rate changes one currency:"
                " convert those prices first."
            )
        self.check_current(self.series[RATE], flag("fx"))
        self._foreign = self._foreign or theirs
        return their_size / our_size, True
