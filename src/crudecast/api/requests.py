"""One frozen, checked value for each question. They load no library, so that help is quick."""

from dataclasses import field
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from crudecast.api import options as shared
from crudecast.api.options import Modelled, Replayable, Request, Running, Simulated, Sourced, Span
from crudecast.api.printing import PRINT, SCORE_TABLES, Printable
from crudecast.errors import InputError, flag
from crudecast.feeds.options import MAX_LAG, Curves, Day, Loading, NoCache, Source, day
from crudecast.market.units import unit_in
from crudecast.options import Option, listed, names, number, one_of, whole

LEDGER_TABLES = ("record", "ledger", "outlooks", "risk")
MOST_BOOK_STEPS = 63
NOT_FOR_BOOKS = (
    *("position", "above", "below", "market", "quote"),
    *("column", "series", "encoding", "lags", "bridge"),
)


def _buckets(value: Any, name: str) -> Any:
    from crudecast.forecasters.events.buckets import Buckets

    return Buckets.parse(value, name)


def _swaps(value: Any, name: str) -> Any:
    from crudecast.book.hedges import swaps_of

    return swaps_of(value)


def _currency(value: Any, name: str) -> str:
    unit = unit_in(str(value))
    if unit is None or unit.measure or unit.money[0] != unit.currency:
        raise InputError(f"{name} {value} is no currency. Give a code such as EUR.")
    return unit.currency


def _methods(value: Any, name: str) -> tuple[str, ...]:
    return tuple(one_of("vmd", "ceemdan")(each, name) for each in names(value) or [""])


def _tables(value: Any, name: str) -> tuple[Any, ...]:
    return tuple(listed(value))


class ForecastRequest(Modelled):
    """Where will the price be, and how good has the model been?"""

    command = "forecast"
    horizon: shared.Horizon = 10
    level: shared.Levels = shared.LEVELS
    interval: shared.Interval = None
    preset: shared.Preset = None
    tune: shared.Tune = None
    events: shared.OwnEvents = None

    def check(self) -> None:
        super().check()
        for name in (self.tune or {}).keys() & (self.settings or {}).keys():
            raise InputError(
                f"{name} is given to both {flag('settings')} and {flag('tune')}. Leave one out."
            )


class BacktestRequest(Printable, Replayable, ForecastRequest):
    """What would each model have said on each past day?"""

    command = "backtest"
    live = False
    every: Annotated[int, Option("N", "Take every Nth cutoff.", whole(1, 10**6))] = 1
    benchmark: shared.Benchmark = "no-change"


class ScoreRequest(Printable, Loading):
    """Which forecasts are better, and is it significant?"""

    command = "score"
    files: Annotated[
        shared.Several,
        Option(
            "FILE...", "Tables of forecasts, in the backtest layout; or desk.toml.", _tables, True
        ),
    ] = field(kw_only=False)
    data: Annotated[Source, Option("SOURCE", "The prices, for no-change and outcomes.")] = None
    benchmark: shared.Benchmark = "no-change"
    table: Annotated[
        str,
        Option(
            "NAME",
            f"Export one of: {', '.join(SCORE_TABLES)}, {PRINT}"
            f"; or of a desk's: {', '.join(LEDGER_TABLES)}.",
            one_of(*SCORE_TABLES, PRINT, *LEDGER_TABLES),
        ),
    ] = "scores"
    progress: shared.ShowProgress = True

    @property
    def project(self) -> Any:
        """The project file whose ledger is to be scored, if one was given."""
        paths = (each for each in self.files if isinstance(each, str | PathLike))
        return next((each for each in paths if Path(each).suffix.lower() == ".toml"), None)

    def check(self) -> None:
        super().check()
        if self.project and self.table == PRINT:
            raise InputError(
                f"{flag('table')} {PRINT} compares models, and {self.project} is a desk. Give"
                f" tables of forecasts, or {flag('table')} scores."
            )
        if self.project and self.benchmark != "no-change":
            raise InputError(
                f"A ledger is scored against no-change. Leave {flag('benchmark')} out."
            )
        if self.project and (len(self.files) > 1 or self.data is not None):
            raise InputError(
                f"{self.project} names its own forecasts and prices. Give it alone, without other"
                f" files or {flag('data')}."
            )
        if not self.project and self.table in LEDGER_TABLES:
            raise InputError(f"{flag('table')} {self.table} is a desk's. Give its desk.toml.")
        exempt = ("no_cache", "as_of") if self.project else ("no_cache",)
        for each, _ in Loading.declared():
            if (
                self.data is None
                and each.name not in exempt
                and getattr(self, each.name, None) is not None
            ):
                raise InputError(
                    f"{flag(each.name)} says how to read {flag('data')}. Give that too, or leave it"
                    " out."
                )


class DirectionRequest(Replayable):
    """What is the chance of a rise?"""

    command = "direction"
    model: shared.Models = ("sparse-logistic",)
    horizon: shared.Horizon = 1
    preset: shared.Preset = None


class EventsRequest(Replayable):
    """How large a move should I expect after this kind of event?"""

    command = "events"
    model: shared.Models = ("volatility",)
    buckets: Annotated[
        Any, Option("4,10,15", "Bucket edges, in price units or as 2%,5%.", _buckets, True)
    ] = None
    events: shared.OwnEvents = None
    surprises: Annotated[Source, Option("FILE", "Releases: date, actual, consensus.")] = None
    surprise_lag: Annotated[
        int | None,
        Option("DAYS", "Days from a release's date to its publication.", whole(0, MAX_LAG)),
    ] = None

    def check(self) -> None:
        super().check()
        if self.surprises is None and self.surprise_lag is not None:
            raise InputError(
                f"{flag('surprise_lag')} dates the rows of {flag('surprises')}. Give that file too."
            )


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


class InitRequest(Request):
    """How do I start a desk?"""

    command = "init"
    project: shared.Project = field(default="desk.toml", kw_only=False)


class RunRequest(Request):
    """All that my desk asks, on one page and in its ledger."""

    command = "run"
    project: shared.Project = field(default="desk.toml", kw_only=False)
    as_of: Annotated[Day, Option("DATE", "Take this as today; entries are marked.", day)] = None
    jobs: shared.Jobs = None
    no_cache: NoCache = False
    progress: shared.ShowProgress = True


class DataRequest(Sourced, Loading):
    """What did you read from my file?"""

    command = "data"


class AuditRequest(Modelled, Span):
    """Does this model look ahead, and how much would it gain if it did?"""

    command = "audit"
    live = False
    model: shared.Models = None
    function: Annotated[Any, Option("MODULE:NAME", "Audit this function of the prices.")] = None
    hindsight: Annotated[bool, Option("", "Decompose the whole series, as the papers do.")] = False
    cutoffs: Annotated[
        int | None, Option("N", "How many to test: 5, or many for a function.", whole(1, 10**6))
    ] = None
    horizon: shared.Horizon = 3
    preset: shared.Preset = None

    def check(self) -> None:
        super().check()
        if self.function and (self.model or self.hindsight or self.preset or self.settings):
            others = ", ".join(map(flag, ("model", "hindsight", "preset", "settings")))
            raise InputError(f"{flag('function')} is audited on its own. Leave out {others}.")


class ReproduceRequest(Running):
    """What becomes of the paper's tables?"""

    command = "reproduce"
    paper: Annotated[
        str, Option("PAPER", "mxcrv, dmkl or logistic.", one_of("mxcrv", "dmkl", "logistic"))
    ] = field(kw_only=False)
    data: Annotated[str | PathLike[str] | None, Option("FOLDER", "The price files.")] = None
    full: Annotated[bool, Option("", "Use the paper's own budgets throughout.")] = False
    settings: shared.Settings = None

    def check(self) -> None:
        if self.data is not None and not Path(self.data).is_dir():
            raise InputError(
                f"{flag('data')} {self.data} is not a folder. Give the folder that holds the files."
            )


class DecomposeRequest(Sourced, Span):
    """What are the components?"""

    command = "decompose"
    method: Annotated[shared.Several, Option("vmd,ceemdan", "Which to make.", _methods, True)] = (
        "vmd",
        "ceemdan",
    )
    curve: Curves = None
    settings: shared.Settings = None
    seed: shared.Seed = 0


class ModelsRequest(Request):
    """Which models are there, with which settings?"""

    command = "models"
    model: Annotated[shared.Several, Option("[MODEL]", "Show this model's settings.", names)] = (
        field(default=None, kw_only=False)
    )
    interval: shared.Interval = None
    preset: shared.Preset = None
    settings: shared.Settings = None


class CacheRequest(Request):
    """Where is the cache, and how large?"""

    command = "cache"
    clear: Annotated[bool, Option("", "Delete all that crudecast keeps there.")] = False
