"""The options that several questions share, and the groups that they come in."""

import math
from collections.abc import Mapping
from dataclasses import field, fields
from functools import partial
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar

from crudecast.api import what_if
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Day, Loading, NoCache, Reading, Source, day
from crudecast.options import Option, Options, names, number, numbers, pairs, whole

Several: TypeAlias = Any
"""One value, a list, or text such as ``"80,95"``; once parsed, a tuple."""

R = TypeVar("R", bound="Request")

DEFAULT_MODEL, LEVELS, MOST_MONTHS = ("auto",), (80, 95), 24
_WIDEST, _MOST_CANDIDATES = 99.9, 64


def _levels(value: Any, name: str) -> tuple[float, ...]:
    levels = tuple(sorted(numbers(most=50, apart=10)(value, name)))
    for level in (each for each in levels if not 1 < each <= _WIDEST):
        hint = f" Did you mean {100 * level:g}?" if 0 < level < 1 else ""
        raise InputError(
            f"{name} {level:g} is out of range: levels are in percent, above 1 and up to"
            f" {_WIDEST}.{hint}"
        )
    return levels


def _grid(value: Any, name: str) -> dict[str, tuple[Any, ...]]:
    grid = {key: tuple(dict.fromkeys(names(each))) for key, each in pairs(value, name).items()}
    for key in (key for key, values in grid.items() if len(values) < 2):
        raise InputError(
            f"{name} needs two or more values of {key} to choose among, as in {key}=1,2. To fix"
            f" one, use {flag('settings')}."
        )
    if (points := math.prod(map(len, grid.values()))) > _MOST_CANDIDATES:
        raise InputError(
            f"{name} gives {points:,} combinations, and the limit is {_MOST_CANDIDATES}. Try fewer."
        )
    return grid


_model, _running = partial(Option, panel="Model"), partial(Option, panel="Running", neutral=True)

Horizon = Annotated[int, Option("STEPS", "Steps ahead.", whole(1, 260))]
FarHorizon = Annotated[int, Option("STEPS", "Steps ahead, up to 2 years' worth.", whole(1, 10**6))]
Levels = Annotated[Several, Option("80,95", "Band levels, in percent.", _levels, True)]
MonthsAhead = Annotated[int, Option("N", "Months after the current one.", whole(0, MOST_MONTHS))]
Above = Annotated[Several, Option("PRICE", "The odds of passing this price.", numbers(50), True)]
Below = Annotated[Several, Option("PRICE", "The odds of falling under it.", numbers(50), True)]
Position = Annotated[
    float | None,
    Option("QUANTITY", "In the price's unit, such as gallons; negative if short.", number),
]
OwnEvents = Annotated[Source, Option("FILE", "Your own events: date, kind.")]
Scenario = Annotated[
    Several,
    Option("MARKET=PRICE@MONTH", "What if that price is reached?", what_if.scenarios, True),
]
Replay = Annotated[Any, Option("START:END", "What if those days come again?", what_if.replay)]
TableName = Annotated[str | None, Option("NAME", "Which of the answer's tables to export.")]
Models = Annotated[Several, _model("A,B", "By name; `crudecast models` lists them.", names, True)]
Settings = Annotated[
    Mapping[str, Any] | None, _model("NAME=VALUE", "Change a setting.", pairs, True)
]
Tune = Annotated[
    Mapping[str, Any] | None,
    _model("NAME=A,B,C", "Choose a setting at each refit, by its past record.", _grid, True),
]
Benchmark = Annotated[str, Option("MODEL", "What every pairwise test compares with.")]
Preset = Annotated[str | None, _model("paper", "Use the paper's own settings.")]
Interval = Annotated[str | None, _model("METHOD", "Bands by conformal, mxq, kde or bootstrap.")]
Seed = Annotated[
    int, Option("N", "Seeds all that is random.", whole(0, 2**32 - 1), panel="Running")
]
Jobs = Annotated[int | None, _running("N", "Processes; one for each core.", whole(1, 1024))]
Project = Annotated[Any, Option("[FILE]", "The project file or its folder; desk.toml by default.")]
ShowProgress = Annotated[bool, _running("", "")]


class Request(Options):
    """One question. The command line and the library both build it."""

    command: ClassVar[str]
    follows_curve: ClassVar[bool] = False
    """Whether a curve is of use even for a series that is none of its contracts."""

    @property
    def live(self) -> bool:
        """Whether the answer is for today, and not a replay."""
        return True

    def part(self, kind: type[R], **own: Any) -> R:
        """Ask another question, with the options that the two share."""
        shared = {each.name for each in fields(self)} & {each.name for each in fields(kind)}
        return kind(**{name: getattr(self, name) for name in shared} | own)


class Sourced(Request, Reading):
    """A question about one source."""

    source: Annotated[
        Source,
        Option("SOURCE", "A file, -, an address, a name such as wti or sample, or service:ID."),
    ] = field(kw_only=False)
    progress: ShowProgress = True


class Running(Request):
    """A question that runs models."""

    seed: Seed = 0
    jobs: Jobs = None
    scheduler: Annotated[Any, _running("ADDRESS", "Run on a Dask cluster.")] = None
    no_cache: NoCache = False
    progress: ShowProgress = True


class Modelled(Sourced, Loading, Running):
    """A question that runs models of the user's choice on a source."""

    model: Models = DEFAULT_MODEL
    settings: Settings = None


class Span(Request):
    """A question that can be asked of past dates."""

    start: Annotated[Day, Option("DATE", "The first date to evaluate from.", day)] = None
    end: Annotated[Day, Option("DATE", "The last one.", day)] = None

    @property
    def live(self) -> bool:
        return self.start is None and self.end is None


class Replayable(Modelled, Span):
    """A question for today or, with a start, for every cutoff from then on."""

    def check(self) -> None:
        super().check()
        if self.start is None and not self.live:
            raise InputError(
                f"{flag('start')} is missing. Give the first cutoff to evaluate, as YYYY-MM-DD."
            )


class Simulated(Modelled):
    """A question that is answered from one model's price paths."""

    paths: Annotated[int, Option("N", "Simulated price paths.", whole(100, 10**6))] = 20_000

    def check(self) -> None:
        super().check()
        if len(self.model) != 1:
            raise InputError(f"{self.command} takes one model. Give {flag('model')} one name.")
