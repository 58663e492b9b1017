import json
import os
import subprocess
import sys
from inspect import signature

import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import crudecast
from crudecast.cli.commands import EXAMPLES
from crudecast.cli.main import app
from tests.markets import walk_prices


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walk_prices().rename_axis("date").to_csv("prices.csv")
    return lambda line, **extra: CliRunner().invoke(
        app, line.split(), catch_exceptions=False, **extra
    )


@pytest.mark.parametrize("name", [each.command for each in EXAMPLES])
def test_each_command_has_examples_and_a_function_that_takes_its_options(run, name):
    assert f"crudecast {name}" in run(f"{name} --help").stdout.partition("Examples:")[2]
    taken = {*signature(getattr(crudecast, name)).parameters, "output", "chart", "report", "format"}
    assert {each.name for each in get_command(app).commands[name].params} == taken - {"progress"}


def test_the_command_gives_the_librarys_table(run):
    line = "forecast prices.csv --model grnn --horizon 2 --set spread=2 --level 90"
    printed = run(f"{line} --output out.csv --format json")
    frame = crudecast.forecast(
        "prices.csv", model="grnn", horizon=2, settings={"spread": 2}, level=90
    ).to_frame()
    assert pd.read_csv("out.csv", converters={"grnn-hi-90": float})["grnn-hi-90"].equals(
        frame["grnn-hi-90"]
    )
    content = json.loads(printed.stdout)
    assert [row["grnn"] for row in content["rows"]] == frame["grnn"].tolist()
    again = content["provenance"]["Command"].removeprefix("crudecast ")
    assert json.loads(run(f"{again} --format json").stdout)["rows"] == content["rows"]


@pytest.mark.parametrize(
    "line",
    [
        "forecast prices.csv --model auto,dmkl",
        "backtest prices.csv --start 2020-12-01 --level 50,80,95",
        "decompose prices.csv",
        "data prices.csv",
        "models",
        "models mxcrv",
    ],
)
def test_piped_output_is_plain_and_fits_80_columns(run, line):
    printed = run(line)
    assert printed.exit_code == 0
    assert printed.stdout.isascii()
    assert "\x1b" not in printed.stdout
    assert "Note:" not in printed.stdout
    assert 40 < max(map(len, printed.stdout.splitlines())) <= 80


def test_standard_input_is_a_source(run):
    assert "Read 330 daily prices" in run("data -", input=walk_prices().to_csv()).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("forecast nowhere.csv", "no file or source"),
        ("forecast prices.csv --level 0.95", "Did you mean 95"),
        ("forecast prices.csv --set units", "NAME=VALUE"),
        (
            "forecast prices.csv --driver a=prices.csv --lag a=soon",
            "soon is out of range: give a whole",
        ),
        ("forecast prices.csv --output out.doc", ".csv"),
        ("forecast prices.csv --report missing/r.html", "missing"),
        ("forecast prices.csv --format yaml", "Unknown format"),
        ("data prices.csv --output prices.csv", "is also an input"),
        ("backtest prices.csv", "--start is missing"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, line, message):
    printed = run(line)
    assert (printed.exit_code, printed.stdout, printed.stderr.count("\n")) == (2, "", 1)
    assert message in printed.stderr


def test_a_failed_audit_exits_with_1(run, tmp_path):
    (tmp_path / "leaky.py").write_text("def centred(prices): return prices - prices.mean()")
    assert run("audit prices.csv --function leaky:centred").exit_code == 1


def in_new_process(folder, line, *broken):
    """Run the command where importing any of some libraries fails."""
    for library in broken:
        (folder / f"{library}.py").write_text("raise OSError('no such shared library')")
    words = [sys.executable, "-m", "crudecast", *line.split()]
    return subprocess.run(
        words,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
    )


def test_help_loads_no_numeric_library(tmp_path):
    assert in_new_process(tmp_path, "forecast --help", "numpy", "pandas").returncode == 0


def test_the_default_needs_no_heavy_library(tmp_path):
    heavy = ("jax", "xgboost", "sklearn", "statsmodels", "plotly")
    printed = in_new_process(tmp_path, "forecast sample --as-of 1988-01-01", *heavy)
    assert printed.returncode == 0, printed.stderr


@pytest.mark.parametrize(
    ("library", "options"), [("jax", "lstm"), ("xgboost", "grnn --interval mxq")]
)
def test_a_broken_library_comes_with_a_remedy(run, tmp_path, library, options):
    printed = in_new_process(tmp_path, f"forecast prices.csv --jobs 1 --model {options}", library)
    assert printed.returncode == 2
    assert "pip install --force-reinstall" in printed.stderr
    assert "Traceback" not in printed.stderr
