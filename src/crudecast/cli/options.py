"""Every option, declared once. Each is the library argument of the same name."""

from inspect import Parameter
from typing import Annotated, Any

import typer

from crudecast.errors import InputError

PARAMETERS: dict[str, Parameter] = {}
PAIRS = {"drivers": "--driver", "lags": "--lag", "settings": "--set"}
_LISTS = ("above", "below", "buckets", "hedge", "level", "method", "model")


def _declare(name: str, kind: Any, info: Any, default: Any) -> None:
    annotation = Annotated[kind, info]
    PARAMETERS[name] = Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _argument(
    name: str, kind: Any, shown: str, meaning: str, default: Any = Parameter.empty
) -> None:
    _declare(name, kind, typer.Argument(metavar=shown, help=meaning, show_default=False), default)


def _group(panel: str, *options: tuple[str, Any, str, str]) -> list[str]:
    """Declare options that the help lists together. One left out takes the library's default."""
    for name, kind, shown, meaning in options:
        flag = PAIRS.get(name, f"--{name.replace('_', '-')}")
        info = typer.Option(flag, metavar=shown or None, help=meaning, rich_help_panel=panel)
        if kind in (str, int, float):
            # Typer would keep the last of a repeated option, so it gathers them under another name.
            info.callback = _folded(name)
            _declare(name, list[kind] | None, info, None)  # type: ignore[valid-type]
            PARAMETERS[name] = PARAMETERS[name].replace(name=f"every_{name}")
        else:
            _declare(name, kind | None, info, None)
    return [name for name, *_ in options]


def _folded(name: str) -> Any:
    """Make one argument of all an option's uses: lists add up, and other values must agree."""

    def fold(context: typer.Context, values: Any) -> None:
        if values and name in _LISTS:
            context.params[name] = ", ".join(values)
        elif len(set(values or ())) > 1:
            raise typer.BadParameter("it takes one value, but was given several. Give it once.")
        elif values:
            context.params[name] = values[0]

    return fold


def pairs(option: str, given: list[str]) -> dict[str, Any]:
    """Read repeated ``NAME=VALUE`` options."""
    values: dict[str, Any] = {}
    for pair in given:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals and value):
            raise InputError(f"{option} {pair} is not a pair. Write it as {option} NAME=VALUE.")
        if name in values:
            raise InputError(f"{option} names {name} twice. Give each name once.")
        values[name] = int(value) if option == "--lag" and value.isdecimal() else value
    return values


_argument(
    "source",
    str,
    "SOURCE",
    "A file, -, an http(s) address, a name such as wti, fred:ID, eia:ID, yahoo:TICKER, or sample.",
)
_argument("files", list[str], "FILE...", "Tables of forecasts, in the backtest layout.")
_argument("paper", str, "PAPER", "mxcrv, dmkl or logistic.")
_argument("name", str | None, "[MODEL]", "Show this model's settings.", None)

_group(
    "Question",
    ("horizon", int, "STEPS", "Steps ahead."),
    ("level", str, "80,95", "Band levels, in percent."),
    ("start", str, "DATE", "First cutoff to evaluate."),
    ("end", str, "DATE", "Last cutoff to evaluate."),
    ("method", str, "vmd,ceemdan", "Decompositions to make."),
    ("buckets", str, "4,10,15", "Bucket edges, in price units or as 2%,5%."),
    ("events", str, "FILE", "Your own events: date, kind."),
    ("surprises", str, "FILE", "Releases: date, actual, consensus."),
    ("surprise_lag", int, "DAYS", "Days from a release's date to its publication."),
    ("position", float, "BARRELS", "Negative for a short position."),
    ("above", str, "PRICE", "The odds of passing this price; or several."),
    ("below", str, "PRICE", "The odds of falling under it; or several."),
    ("months", int, "N", "Months after the current one, up to 24."),
    ("volumes", str, "FILE", "Quantities to buy: month, volume."),
    ("budget", float, "PRICE", "The budgeted price for a unit."),
    ("hedge", str, "FRACTION@PRICE", "A swap on that share of the volumes; repeatable."),
    ("paths", int, "N", "Simulated price paths."),
    ("data", str, "SOURCE", "The prices to use."),
    ("table", str, "NAME", "Export scores, tests, years, regimes or verdicts."),
    ("function", str, "MODULE:NAME", "Audit this function of a price series."),
    ("cutoffs", int, "N", "How many cutoffs to test."),
    ("hindsight", bool, "", "Decompose the whole series, as the papers do."),
    ("full", bool, "", "Use the paper's own budgets throughout."),
    ("clear", bool, "", "Delete everything in the cache."),
)
_group(
    "Model",
    ("model", str, "A,B", "Models by name; `crudecast models` lists them."),
    ("settings", list[str], "NAME=VALUE", "Change a model's setting; repeatable."),
    ("preset", str, "paper", "Use the paper's own settings."),
    ("interval", str, "METHOD", "Bands by conformal, mxq, kde or bootstrap."),
)
READING = _group(
    "Data",
    ("column", str, "NAME", "The price column, where there are several."),
    ("sheet", str, "NAME", "The workbook's sheet."),
    ("date_format", str, "FORMAT", "How dates are written, as in %d/%m/%Y."),
    ("encoding", str, "NAME", "The text's encoding, as in cp949."),
    ("market", str, "wti|brent", "Calendar and expiry rules."),
    ("as_of", str, "DATE", "Ignore all that came later."),
    ("suspect", str, "drop|keep", "Settle prices and dates that cannot be right."),
)
LOADING = READING + _group(
    "Data",
    ("drivers", list[str], "NAME=SOURCE", "Another series as input; repeatable."),
    ("lags", list[str], "NAME=DAYS", "A driver's publication delay."),
    ("curve", str, "FILE", "Futures contracts, in columns m1, m2, ..."),
    ("bridge", str, "DRIVER", "Fill the newest days with its changes; or none."),
)
RUNNING = _group(
    "Running",
    ("seed", int, "N", "Seeds all that is random."),
    ("jobs", int, "N", "Processes; by default one for each core."),
    ("scheduler", str, "ADDRESS", "Run on a Dask cluster."),
    ("no_cache", bool, "", "Neither read nor write the cache."),
)
OUTPUT = _group(
    "Output",
    ("output", str, "FILE", "The table: .csv .json .parquet .xlsx .md .tex"),
    ("report", str, "FILE.html", "A self-contained page."),
    ("format", str, "FORMAT", "Print text, json, csv, markdown or latex."),
)
