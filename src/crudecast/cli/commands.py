"""The commands: each is a request, whose fields become its options."""

from collections.abc import Iterator
from dataclasses import MISSING
from inspect import Parameter
from typing import Annotated, Any

import typer

from crudecast.api import requests
from crudecast.api.options import Request
from crudecast.errors import InputError, flag
from crudecast.options import Option

EXAMPLES: dict[type[Request], list[str]] = {
    requests.ForecastRequest: [
        "sample",
        "prices.csv --model mxcrv --horizon 3 --report forecast.html",
    ],
    requests.BacktestRequest: ["sample --start 2018-01-01 --model kelm,vmd-kelm --horizon 3"],
    requests.ScoreRequest: [
        "ours.csv theirs.csv --data prices.csv",
        "ours.csv --scores rmse,picp-95 --steps 1,5,10 --output table.tex",
        "desk.toml --table ledger --output issued.csv",
    ],
    requests.DirectionRequest: [
        "sample",
        "sample --start 2017-01-01 --model sparse-logistic,logistic",
    ],
    requests.EventsRequest: ["sample", "sample --buckets 1%,2%,5% --start 2017-01-01"],
    requests.RiskRequest: [
        "sample --position 10000 --horizon 10 --below 40",
        "sample --position -500 --start 2017-01-01",
        "--book book.csv --curve wti=wti.csv --curve brent=brent.csv --scenario brent=120",
    ],
    requests.OutlookRequest: [
        "sample --months 12",
        "jet --volumes fuel.csv --budget 2.60 --hedge 0.5@2.45",
        "jet --volumes fuel.csv --hedges hedges.csv --curve brent=brent.csv --table bill",
        "brent --compare steo.csv#brent --start 2015-01-01",
    ],
    requests.BriefRequest: ["sample --report brief.html"],
    requests.InitRequest: ["", "my-desk"],
    requests.RunRequest: ["", "my-desk/desk.toml --as-of 2024-06-14"],
    requests.DataRequest: [
        "sample",
        "export.xlsx --sheet Prices --column Settle --output tidy.csv",
    ],
    requests.AuditRequest: [
        "sample --model vmd-kelm --hindsight",
        "sample --function my_features:smooth",
    ],
    requests.ReproduceRequest: ["dmkl --data prices/", "mxcrv --data prices/ --report mxcrv.html"],
    requests.DecomposeRequest: [
        "sample --start 2017-01-01",
        "sample --method vmd --set modes=9 --set alpha=255",
    ],
    requests.ModelsRequest: ["", "mxcrv --preset paper"],
    requests.CacheRequest: ["", "--clear"],
}

_OUTPUT = {
    "output": Option(
        "FILE", "The table: .csv .json .parquet .xlsx .md .tex; a chart: .svg .pdf", panel="Output"
    ),
    "chart": Option("WORDS", "Which chart: its number, or words of its title.", panel="Output"),
    "report": Option("FILE.html", "A self-contained page.", panel="Output"),
    "format": Option("FORMAT", "Print text, json, csv, markdown or latex.", panel="Output"),
}
_PANELS = ("Question", "Model", "Data", "Running", "Output")


def parameters(request: type[Request]) -> Iterator[Parameter]:
    """Declare a command's arguments to Typer. All stay text, for the request to parse."""
    options = {field.name: option for field, option in request.declared()} | _OUTPUT
    subjects = {field.name: field.default for field, _ in request.declared() if not field.kw_only}
    for name, option in sorted(options.items(), key=lambda pair: _PANELS.index(pair[1].panel)):
        kind: Any = list[str] if option.shown else bool
        if name in subjects:
            kind = kind if option.repeats else str
            info = typer.Argument(metavar=option.shown, help=option.meaning, show_default=False)
        else:
            meaning = f"{option.meaning} Repeatable." if option.repeats else option.meaning
            shown = option.shown or None
            info = typer.Option(
                flag(name), metavar=shown, help=meaning, rich_help_panel=option.panel
            )
        default = Parameter.empty if subjects.get(name) is MISSING else None
        if option.meaning:
            annotation = Annotated[kind | None, info]
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def arguments(request: type[Request], typed: dict[str, Any]) -> dict[str, Any]:
    """Keep what was typed, refusing two values for an option that takes one."""
    lists = {field.name for field, option in request.declared() if option.repeats}
    given = {name: value for name, value in typed.items() if value not in (None, [])}
    for name, values in given.items():
        if isinstance(values, list) and name not in lists:
            if len(set(values)) > 1:
                raise InputError(
                    f"{flag(name)} takes one value, but was given several. Give it once."
                )
            given[name] = values[0]
    return given
