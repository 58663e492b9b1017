"""Requests that are answered from price paths: losses, averages and bills."""

from dataclasses import field
from typing import Annotated, Any

from crudecast.api import options as shared
from crudecast.api.options import Replayable, Request, Running, Simulated, Sourced
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Loading, Source
from crudecast.market.units import unit_in
from crudecast.options import Option, number, whole

MOST_BOOK_STEPS = 63
NOT_FOR_BOOKS = (
    *("position", "above", "below", "market", "quote"),
    *("column", "series", "encoding", "lags", "bridge"),
)


def _swaps(value: Any, name: str) -> Any:
    from crudecast.book.hedges import swaps_of

    return swaps_of(value)


def _currency(value: Any, name: str) -> str:
    unit = unit_in(str(value))
    if unit is None or unit.measure or unit.money[0] != unit.currency:
        raise InputError(f"{name} {value} is no currency. Give a code such as EUR.")
    return unit.currency


class RiskRequest(Simulated, Replayable):
    """What can my position or book lose, and what are the odds of crossing a price?"""

    command = "risk"
    source: Annotated[
        Source, Option("[SOURCE]", "A file, -, an address, a name or service:ID; none for a book.")
    ] = field(default=None, kw_only=False)
    book: Annotated[Source, Option("FILE", "Positions: market, contract, lots.")] = None
    position: shared.Position = None
    horizon: shared.FarHorizon = 1
    above: shared.Above = None
    below: shared.Below = None
    scenario: shared.Scenario = None
    replay: shared.Replay = None
    table: shared.TableName = None

    @property
    def follows_curve(self) -> bool:  # type: ignore[override]
        from crudecast.forecasters.scenarios.paths import BANDED_STEPS

        return self.live or self.horizon > BANDED_STEPS

    def check(self) -> None:
        super().check()
        if self.book is None:
            self._check_position()
        else:
            self._check_book()

    def _check_book(self) -> None:
        book = flag("book")
        if self.source is not None:
            raise InputError(
                f"{book} takes the place of SOURCE. Leave that out, and give each market's prices"
                f" with {flag('curve')} MARKET=FILE."
            )
        for name in (name for name in NOT_FOR_BOOKS if getattr(self, name, None) is not None):
            raise InputError(f"{flag(name)} is for one series, not for {book}. Leave it out.")
        if str(self.model[0]).lower() not in ("auto", "no-change"):
            raise InputError(
                f"A book's bands are centred on no profit, so it takes no other {flag('model')}."
                " Leave it out."
            )
        whole(1, MOST_BOOK_STEPS)(self.horizon, f"For a book, {flag('horizon')}")
        if not self.live and (self.scenario or self.replay):
            raise InputError(
                f"{flag('scenario')} and {flag('replay')} are for today's book, so they cannot go"
                f" with {flag('start')}. For a past day's, give {flag('as_of')}."
            )

    def _check_position(self) -> None:
        odds, position, book = self.above or self.below, flag("position"), flag("book")
        if self.source is None:
            raise InputError(f"There are no prices. Give a SOURCE, such as sample, or {book} FILE.")
        if self.scenario or self.replay:
            raise InputError(
                f"{flag('scenario')} and {flag('replay')} need {book}. Write the position as a"
                " book of one line, such as wti,m1,10 under market,contract,lots."
            )
        if self.position == 0:
            raise InputError(f"{position} 0 has no risk. Give the units held, negative if short.")
        if not self.live and (self.position is None or odds):
            raise InputError(
                f"{flag('start')} evaluates a position's value at risk. Give {position}, and leave"
                f" out {flag('above')} and {flag('below')}, which are for today."
            )
        if self.position is None and not odds:
            raise InputError(
                f"There is nothing to measure. Give {position} for the value at risk, or"
                f" {flag('above')} or {flag('below')} for the odds."
            )


class Billed(Request):
    """A question about buying fuel."""

    volumes: Annotated[Source, Option("FILE", "Quantities to buy: month, volume.")] = None
    budget: Annotated[float | None, Option("PRICE", "The budgeted price of a unit.", number)] = None
    hedge: Annotated[
        shared.Several,
        Option("FRACTION@PRICE", "Swap that share at a price, curve or MARKET.", _swaps, True),
    ] = None
    hedges: Annotated[
        Source, Option("FILE", "month, index, type, volume, unit, strike, premium.")
    ] = None
    currency: Annotated[str | None, Option("EUR", "The bill's currency.", _currency)] = None
    fx: Annotated[Source, Option("SOURCE", "The price of one unit of that currency.")] = None

    @property
    def policy(self) -> tuple[Any, ...]:
        """The swaps that are struck at a curve, and so can be made on any day."""
        return tuple(swap for swap in self.hedge or () if swap.price is None)


class OutlookRequest(Billed, Simulated, Replayable):
    """What will monthly averages be, and my fuel bill?"""

    command = "outlook"
    follows_curve = True
    months: shared.MonthsAhead = 12
    level: shared.Levels = shared.LEVELS
    compare: Annotated[
        Source, Option("FILE", "Someone else's forecasts: issued, month, price.")
    ] = None
    scenario: shared.Scenario = None
    replay: shared.Replay = None
    table: shared.TableName = None

    def check(self) -> None:
        super().check()
        volumes, start, hedge = flag("volumes"), flag("start"), flag("hedge")
        given = ("budget", "hedges", "scenario", "replay")
        todays = [flag(name) for name in given if getattr(self, name) is not None]
        todays += [f"{hedge} {swap}" for swap in self.hedge or () if swap.price is not None]
        billed = [*todays, flag("currency")] if self.currency else todays
        if self.fx is not None and not self.currency:
            raise InputError(f"{flag('fx')} prices a currency. Name it, as {flag('currency')} EUR.")
        if todays and not self.live:
            raise InputError(
                f"{todays[0]} is for today's bill, so it cannot go with {start}. To replay hedging,"
                f" give a policy such as {hedge} 0.5@curve or {hedge} 0.5@brent."
            )
        if billed and self.volumes is None and (self.hedges is not None or not self.policy):
            raise InputError(
                f"For {' and '.join(billed)} you need {volumes}: a file of month and volume."
            )
        if not (self.live or self.policy or self.volumes is None):
            raise InputError(
                f"{volumes} prices today's bill, so it cannot go with {start}, unless a policy such"
                f" as {hedge} 0.5@curve is replayed. Give one of those."
            )
        if not self.months and (self.policy or not self.live):
            idle = f"{hedge} nothing to swap" if self.live else f"{start} nothing to score"
            raise InputError(f"{flag('months')} 0 leaves {idle}. Give 1 or more.")


class PathsRequest(Simulated):
    """Which ways could the price go?"""

    command = "paths"
    follows_curve = True
    horizon: shared.FarHorizon = 10


class BriefRequest(Billed, Sourced, Loading, Running):
    """All of today's answers on one page."""

    command = "brief"
    follows_curve = True
    horizon: shared.Horizon = 10
    months: shared.MonthsAhead = 12
    above: shared.Above = None
    below: shared.Below = None
    events: shared.OwnEvents = None
    position: shared.Position = None

    def check(self) -> None:
        self.part(OutlookRequest)
        if self.position is not None:
            self.part(RiskRequest)
