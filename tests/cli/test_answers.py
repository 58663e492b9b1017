"""A finished answer is printed again only while nothing that it rests on has changed."""

import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from crudecast.api import forecasting
from crudecast.api.result import Result
from crudecast.cli import answers
from crudecast.cli.main import app
from crudecast.feeds.sources import downloads
from crudecast.market.instruments import INSTRUMENTS
from tests.markets import walk_prices

LINE = "forecast prices.csv --model no-change --horizon 1 --jobs 1"


def write(name, seed):
    walk_prices(100, seed=seed).rename_axis("date").to_csv(name)


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=time.time())
    monkeypatch.setattr(answers, "time", SimpleNamespace(time=lambda: now.seconds))
    return now


@pytest.fixture
def ask(tmp_path, monkeypatch, clock):
    """Give whether a command was worked out afresh, and what it printed."""
    monkeypatch.chdir(tmp_path)
    write("prices.csv", 0)
    write("other.csv", 1)
    walks, walk = [], forecasting._walk
    monkeypatch.setattr(forecasting, "_walk", lambda *a: walks.append(1) or walk(*a))

    def asking(line=LINE, **extra):
        walks.clear()
        printed = CliRunner().invoke(app, line.split(), catch_exceptions=False, **extra)
        assert printed.exit_code == 0, printed.stderr
        notes = [each for each in printed.stderr.splitlines() if each.startswith("Note")]
        return bool(walks), (printed.stdout, notes)

    return asking


@pytest.mark.parametrize(
    "line",
    [
        LINE,
        f"{LINE} --driver other=other.csv --format json",
        LINE.replace("prices.csv", "sample:brent --as-of 1988-01-01"),
    ],
)
def test_the_same_question_gets_the_same_words_and_notes_with_no_work(ask, line):
    worked, printed = ask(line)
    assert worked
    assert ask(line) == (False, printed)


@pytest.mark.parametrize("name", ["prices.csv", "other.csv"])
def test_a_changed_file_is_read_again_whatever_its_size_and_time(ask, name):
    line, path = f"{LINE} --driver other=other.csv --format json", Path(name)
    before, status = ask(line)[1], path.stat()
    text = path.read_text().rstrip()
    path.write_text(f"{text[:-6]}{(int(text[-6]) + 1) % 10}{text[-5:]}\n")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    worked, after = ask(line)
    assert worked
    assert after != before


@pytest.mark.parametrize("table", ["out.csv", "out.xlsx", "./out.tex"])
def test_its_files_are_written_again_with_no_work(ask, table):
    line, paths = f"{LINE} --output {table} --report out.html", [Path(table), Path("out.html")]
    printed, first = ask(line)[1], [path.read_bytes() for path in paths]
    paths[0].write_text("spoilt")
    paths[1].unlink()
    assert ask(line) == (False, printed)
    assert [path.read_bytes() for path in paths] == first


def test_a_kept_file_is_never_written_over_an_input(ask):
    line, prices = f"{LINE} --output out.csv", Path("prices.csv").read_bytes()
    ask(line)
    Path("out.csv").unlink()
    Path("out.csv").symlink_to("prices.csv")
    refused = CliRunner().invoke(app, line.split())
    assert (refused.exit_code, Path("prices.csv").read_bytes()) == (2, prices)
    assert "is also an input" in refused.stderr


def test_an_answer_whose_file_failed_is_not_kept(ask, monkeypatch):
    line = f"{LINE} --output out.csv"
    with monkeypatch.context() as patch:
        patch.setattr(Result, "save", lambda *_: 1 / 0)
        assert CliRunner().invoke(app, line.split()).exit_code == 4
    assert ask(line)[0]
    assert Path("out.csv").exists()


def test_a_link_is_followed_anew(ask):
    line, link = LINE.replace("prices", "latest"), Path("latest.csv")
    link.symlink_to("prices.csv")
    before = ask(line)[1]
    link.unlink()
    link.symlink_to("other.csv")
    assert ask(line)[1] != before


def test_a_file_that_changed_during_the_work_is_not_remembered(ask, monkeypatch):
    walk = forecasting._walk
    with monkeypatch.context() as patch:
        patch.setattr(forecasting, "_walk", lambda *a: write("prices.csv", 2) or walk(*a))
        ask()
    write("prices.csv", 0)
    assert ask()[0]


def test_the_clock_the_code_the_width_and_the_options_all_count(ask, clock, monkeypatch):
    ask()
    clock.seconds += answers.SECONDS_KEPT
    assert ask()[0]
    monkeypatch.setattr(answers, "code_digest", lambda: b"another release")
    assert ask()[0]
    assert ask(env={"COLUMNS": "50"})[0]
    assert ask(f"{LINE} --level 70")[0]
    assert ask(f"{LINE} --format csv")[0]
    assert not ask()[0]


def test_every_market_settles_as_a_kept_answer_runs_out():
    for market in INSTRUMENTS.values():
        moment = datetime.combine(datetime(2024, 6, 28), market.settlement, ZoneInfo(market.zone))
        assert moment.timestamp() % answers.SECONDS_KEPT == 0


@pytest.mark.parametrize("options", ["--no-cache", "--model own.py:flat"])
def test_other_questions_are_always_worked_out(ask, options):
    Path("own.py").write_text("def flat(prices, horizon): return [70.0] * horizon")
    assert [ask(f"{LINE} {options}")[0] for _ in range(2)] == [True, True]


@pytest.mark.parametrize("address", ["?f=prices.csv", "?f=sample", "prices.csv"])
def test_a_download_is_never_remembered(ask, monkeypatch, address):
    monkeypatch.setattr(downloads, "get", lambda *_: Path("other.csv").read_bytes())
    line = LINE.replace("prices.csv", f"http://127.0.0.1/{address} --driver own=prices.csv")
    assert [ask(line)[0] for _ in range(2)] == [True, True]


def test_standard_input_is_never_remembered(ask):
    line = LINE.replace("prices.csv", "-")
    assert ask(line, input=Path("prices.csv").read_text())[0]
    assert ask(line, input=Path("other.csv").read_text())[0]


@pytest.mark.slow
def test_a_kept_answer_loads_neither_pandas_nor_numba(ask):
    program = "import time; time.time = lambda: 0.0; from crudecast.cli.main import main; main()"
    words = [sys.executable, "-X", "importtime", "-c", program, *LINE.split()]
    first, again = (subprocess.run(words, capture_output=True, text=True) for _ in range(2))
    assert first.stdout == again.stdout != ""
    for library in (" pandas", " numba"):
        assert library in first.stderr
        assert library not in again.stderr
