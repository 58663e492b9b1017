"""Requests for forecasts of prices and of chances, and for their scores."""

import os
from dataclasses import field
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from crudecast.api import options as shared
from crudecast.api.options import Modelled, Replayable
from crudecast.api.printing import PRINT, SCORE_TABLES, Printable
from crudecast.errors import InputError, flag
from crudecast.feeds.options import MAX_LAG, Loading, Source
from crudecast.options import Option, listed, one_of, whole

LEDGER_TABLES = ("record", "ledger", "outlooks", "risk")


def _buckets(value: Any, name: str) -> Any:
    from crudecast.forecasters.events.buckets import Buckets

    return Buckets.parse(value, name)


def _tables(value: Any, name: str) -> tuple[Any, ...]:
    return tuple(listed(value))


def _is_project(path: str | PathLike[str]) -> bool:
    # Path raises for a long name or an unknown user.
    folder = os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112
    return folder or Path(path).suffix.lower() == ".toml"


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
        """The project file, or its folder, whose ledger is to be scored, if one was given."""
        paths = (each for each in self.files if isinstance(each, str | PathLike))
        return next(filter(_is_project, paths), None)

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
