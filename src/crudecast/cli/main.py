"""Parse, call the library, print."""

import os
import shutil
import sys
from contextlib import ExitStack
from inspect import Signature
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import crudecast
from crudecast.api.options import Request
from crudecast.cli.commands import EXAMPLES, arguments, parameters
from crudecast.cli.exits import Commands, status_of
from crudecast.errors import InputError, unknown
from crudecast.garbage import collect_seldom, importing
from crudecast.inputs import reserving, same_file
from crudecast.redaction import plain
from crudecast.report.destinations import PAGE_ENDINGS, check_chart, check_destination, recording

if TYPE_CHECKING:
    from crudecast.api.result import Result

_FORMATS = ("text", "json", "csv", "markdown", "latex")


class _Screen(NamedTuple):
    """Where the text goes."""

    terminal: bool
    colour: bool
    width: int

    @classmethod
    def of_output(cls) -> "_Screen":
        terminal, columns = sys.stdout.isatty(), shutil.get_terminal_size().columns
        return cls(terminal, terminal and not os.environ.get("NO_COLOR"), min(max(columns, 40), 80))


def _examples(*lines: str) -> str:
    return "Examples:\n\n" + "\n\n".join(f"crudecast {line}".rstrip() for line in lines)


app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples("forecast sample", "backtest sample --start 2018-01-01"),
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crudecast {version('crudecast')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Crude oil price forecasts that cannot look ahead."""


def _register(request: type[Request]) -> None:
    def call(**typed: Any) -> None:
        raise typer.Exit(_run(request, arguments(request, typed)))

    declared = list(parameters(request))
    call.__signature__ = Signature(declared)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in declared}
    epilog = _examples(*(f"{request.command} {line}" for line in EXAMPLES[request]))
    app.command(request.command, help=request.__doc__, epilog=epilog)(call)


for _request in EXAMPLES:
    _register(_request)


def _run(request: type[Request], given: dict[str, Any]) -> int:
    from crudecast.cli.answers import Answer, Question

    form, screen = given.pop("format", "text"), _Screen.of_output()
    if form not in _FORMATS:
        raise unknown("format", form, _FORMATS)
    question = Question(request, given, (form, screen))
    output, report = given.pop("output", None), given.pop("report", None)
    chart = given.pop("chart", None)
    _check_destinations(output, report, chart)
    if known := question.recall():
        with ExitStack() as deliveries:
            deliveries.callback(_print, known.text, known.notes)
            for path in known.files:
                deliveries.callback(known.write, path)
        return known.status

    with importing():
        function = getattr(crudecast, request.command)
    with reserving(filter(None, (output, report))):
        result = function(**given)
    printed = []

    def answer() -> None:
        printed.append(_text(result, form, screen).rstrip("\n"))
        _print(printed[0], result.notes)

    # Each runs even if another fails. The last added goes first, so no file waits on a pager.
    with recording() as written, ExitStack() as deliveries:
        deliveries.callback(answer)
        if report:
            deliveries.callback(result.report, report)
        if output:
            deliveries.callback(result.save, output, chart)
    question.remember(Answer.of(result, printed[0], written))
    return result.exit_status


def _check_destinations(output: str | None, report: str | None, chart: str | None) -> None:
    check_chart(chart, output)
    if output:
        check_destination(output)
    if report:
        check_destination(report, PAGE_ENDINGS)
    if output and report and _one_file(output, report):
        raise InputError(f"--output {output} and --report {report} are one file. Name two.")


def _one_file(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second) or same_file(first, second)


def _print(text: str, notes: list[str]) -> None:
    print(text, flush=True)
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def _text(result: "Result", form: str, screen: _Screen) -> str:
    from crudecast.report import files, terminal

    if form == "text":
        return terminal.render(result.document(), screen.width, screen.colour)
    if form == "json":
        return files.as_json(result.document(), result.exported)
    text = result.to_text(form)
    if form == "csv" and screen.terminal:  # A program that reads it needs the names unchanged.
        return "\n".join(map(plain, text.split("\n")))
    return text


def main() -> None:
    """Run the command line."""
    collect_seldom()
    # Typer would build every command's options before it looked at the first word.
    named = [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]
    app.registered_commands = named or app.registered_commands
    sys.exit(status_of(lambda: app(prog_name="crudecast")))
