"""One request for each question, whether it is typed or called."""

import ast
import re
import shlex
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
from typer.testing import CliRunner

import crudecast
from crudecast.api.requests import PathsRequest
from crudecast.api.run import Run
from crudecast.cli.commands import EXAMPLES
from crudecast.cli.main import app
from crudecast.errors import flag
from tests.markets import walk_prices

PACKAGE = Path(crudecast.__file__).parent
OPTIONS = {field.name for kind in (*EXAMPLES, PathsRequest) for field, _ in kind.declared()}
FLAT = {"settings": {"members": "no-change"}, "paths": 500}
QUESTIONS = {
    "forecast p.csv --model grnn,no-change --level 90,50 --horizon 2 --set spread=2": {
        "model": ["grnn", "no-change"],
        "level": [50, 90],
        "horizon": 2,
        "settings": {"spread": "2"},
    },
    "backtest p.csv --start 2021-01-04 --model linear --driver a=a.csv --lag a=2": {
        "start": "2021-01-04",
        "model": "linear",
        "drivers": {"a": "a.csv"},
        "lags": {"a": 2},
    },
    "risk p.csv --position -5 --above 70 --above 80.5 --set members=no-change --paths 500": {
        "position": -5,
        "above": (70, 80.5),
        **FLAT,
    },
    "outlook p.csv --volumes v.csv --hedge 0.5@60 --seed 3 --set members=no-change --paths 500": {
        "volumes": "v.csv",
        "hedge": "0.5@60",
        "seed": 3,
        **FLAT,
    },
    "events p.csv --buckets 1%,2% --as-of 2021-01-08": {
        "buckets": ["1%", "2%"],
        "as_of": "2021-01-08",
    },
    "decompose p.csv --method VMD --set modes=3 --set alpha=200": {
        "method": "vmd",
        "settings": {"modes": "3", "alpha": "200"},
    },
}


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """Those that are answered during the test, in a folder of small files."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("p.csv", "a.csv")):
        walk_prices(200, seed).rename_axis("date").to_csv(name)
    Path("v.csv").write_text("month,volume\n2021-02,100\n")
    seen, start = [], Run.__init__
    monkeypatch.setattr(Run, "__init__", lambda run, *a: seen.append(a[0]) or start(run, *a))
    return seen


def typed(line, output="typed.csv"):
    printed = CliRunner().invoke(app, [*shlex.split(line), "--output", output])
    assert printed.exit_code == 0, printed.stderr
    return Path(output).read_text()


@pytest.mark.parametrize("line", QUESTIONS, ids=lambda line: line.split()[0])
def test_the_command_the_library_and_provenance_make_one_request(requests, line):
    result = getattr(crudecast, line.split()[0])("p.csv", **QUESTIONS[line])
    result.save("called.csv")
    repeat = result.provenance["Command"].removeprefix("crudecast ")
    assert typed(line) == typed(repeat, "again.csv") == Path("called.csv").read_text()
    called, first, again = ((type(each), vars(each)) for each in requests)
    assert called == first == again
    with pytest.raises(FrozenInstanceError):
        requests[0].source = "a.csv"


@pytest.mark.parametrize(
    ("function", "option"),
    [
        *((name, "jobs") for name in ("data", "decompose", "score", "models")),
        ("forecast", "start"),
        ("direction", "level"),
        ("events", "horizon"),
        ("risk", "months"),
        ("paths", "position"),
    ],
)
def test_a_function_refuses_an_option_that_it_does_not_use(function, option):
    with pytest.raises(crudecast.InputError, match=rf"Unknown option of {function}\(\) '{option}'"):
        getattr(crudecast, function)("sample", **{option: 1})


def code_below_the_cli():
    """Each syntax node with its place, docstrings aside."""
    for path in PACKAGE.rglob("*.py"):
        if path.parent != PACKAGE / "cli":
            nodes = list(ast.walk(ast.parse(path.read_text())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if not (isinstance(node, ast.Constant) and node in docstrings):
                    yield path.name, node


def test_no_message_spells_a_flag_by_hand():
    flags = {*map(flag, OPTIONS), "--output", "--report", "--format"}
    spelt = [
        (name, node.lineno)
        for name, node in code_below_the_cli()
        if isinstance(node, ast.Constant) and flags & set(re.findall(r"--[a-z-]+", str(node.value)))
    ]
    assert spelt == []


def test_each_flag_in_a_message_is_a_real_option():
    named = {
        node.args[0].value
        for _, node in code_below_the_cli()
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "flag"
        and isinstance(node.args[0], ast.Constant)
    }
    assert "start" in named
    assert named - OPTIONS - {"output", "chart", "report", "format"} == set()
