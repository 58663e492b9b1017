"""From a book's lines to positions: which series prices each, and how much of it is held."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from crudecast.errors import flag
from crudecast.feeds.books import LOT, Line
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS, market_named
from crudecast.market.units import Unit, measures_in, unit_in
from crudecast.notes import About, Note

SPOT = " spot"


class Leg(NamedTuple):
    """One thing that can be held.

    Attributes:
        series: A market, for its futures, or else a spot series' name and `` spot``.
        rank: The rank that it keeps; 1 for a spot price.
        month: Or else its delivery month, counted from 1970.
    """

    series: str
    rank: int = 1
    month: int | None = None

    @property
    def market(self) -> str:
        """The name that a book gives it."""
        return self.series.removesuffix(SPOT)

    @property
    def contract(self) -> str:
        """Its delivery month, its rank, or ``spot``."""
        if self.month is not None:
            return str(np.datetime64(self.month, "M"))
        return f"m{self.rank}" if self.series in INSTRUMENTS else "spot"


class Position(NamedTuple):
    """A line, with its ``quantity`` in the measure of its price's ``unit``."""

    line: Line
    leg: Leg
    quantity: float
    unit: Unit

    @property
    def size(self) -> float:
        """The money that it makes when its price rises by one."""
        return self.quantity * self.unit.money[1]


def spot_named(text: str, drivers: Iterable[str]) -> str | None:
    """Find the series of the driver that has this name, or another name of the same market."""
    wanted = market_named(text) or text.lower()
    found = (name for name in drivers if (market_named(name) or name.lower()) == wanted)
    return next((name + SPOT for name in found), None)


def series_of(line: Line, drivers: Iterable[str]) -> str:
    """Name the series that prices a line."""
    spot, market = spot_named(line.market, drivers), market_named(line.market)
    if spot and line.contract is None:
        return spot
    if market:
        return market
    if spot:
        raise line.refusal(
            f"{line.market} is a spot series, which has no contracts. Write spot, or name the"
            " market whose future prices it."
        )
    raise line.refusal(
        f"{line.market[:60]!r} is no known market. Choose from {', '.join(INSTRUMENTS)}; or, for a"
        f" physical volume, give its prices with {flag('drivers')} NAME=SOURCE."
    )


def positions_of(
    lines: Sequence[Line],
    series: Sequence[str],
    markets: Mapping[str, History],
    first: np.datetime64 | None,
) -> tuple[list[Position], list[str]]:
    """Put each line in its series' measure, refusing a second currency. Give notes too.

    Args:
        first: The first cutoff, if it is not today, from which a ticker's short year is told.
    """
    positions, notes = list[Position](), list[str]()
    for line, name in zip(lines, series, strict=True):
        history, leg, contract = markets[name], Leg(name), line.contract
        if contract and contract.rank:
            leg = Leg(name, contract.rank)
        elif contract:
            month = contract.delivery(history.dates[-1] if first is None else first)
            leg = Leg(name, month=int(month.astype(np.int64)))
        elif name in INSTRUMENTS:
            plain = (
                f"Physical {name} is valued on its front contract, so its basis has no risk here"
            )
            words = f"{plain}; {flag('drivers')} {name}=SOURCE gives it a spot price."
            notes.append(Note(words, About.RISK, f"{plain}."))
        unit = unit_in(history.unit)
        if not (unit and unit.measure):
            unit = _likely_unit(line, history)
            notes.append(f"Took the prices of {name} to be in {unit}.")
        positions.append(Position(line, leg, _quantity(line, unit, history), unit))
        if unit.money[0] != (currency := positions[0].unit.money[0]):
            raise line.refusal(
                f"its price is in {unit}, and line {lines[0].number}'s in {currency}. Give all"
                " prices in one currency."
            )
    return positions, notes


def _likely_unit(line: Line, history: History) -> Unit:
    """Take a price to be in its market's unit or its line's, if its size rules out another."""
    level, market = np.median(history.close), market_named(line.market)
    fitting = {
        name: unit
        for name, each in INSTRUMENTS.items()
        if each.usual[0] <= level <= each.usual[1] and (unit := unit_in(each.unit))
    }
    if market in fitting:
        return fitting[market]
    gas = line.measure == "MMBtu"
    units = {unit for unit in fitting.values() if (unit.measure == "MMBtu") == gas}
    if [unit.measure for unit in units] == [line.measure]:
        return units.pop()
    raise line.refusal(
        f"the prices of {line.market}, about {level:.4g}, state no unit. Give {flag('unit')}, or"
        " head their column as in 'price (USD/gallon)'."
    )


def _quantity(line: Line, unit: Unit, history: History) -> float:
    instrument = INSTRUMENTS.get(market_named(line.market) or "")
    amount, measure = line.amount, line.measure
    if measure == LOT:
        if instrument is None:
            raise line.refusal(f"{line.market} has no lots. Give a quantity and its unit.")
        amount, measure = amount * instrument.lot, instrument.unit.partition("/")[2]
    density = history.density or (instrument.barrels_a_tonne if instrument else None)
    if (factor := measures_in(measure, unit.measure, density)) is None:
        raise line.refusal(
            f"it counts {measure}s, and {line.market} is priced in {unit}. Give the quantity in"
            f" {unit.measure}s."
        )
    return amount * factor
