"""No input, output or password is lost, and status 1 is a failed audit's alone."""

import errno
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

import crudecast
from crudecast.api.run import Run
from crudecast.report import destinations
from tests.cli.test_main import run
from tests.feeds.sources.conftest import server
from tests.feeds.sources.test_services import healthy
from tests.markets import QUIET

__all__ = ["run", "server"]


def command(line, **streams):
    streams = {"stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, "-m", "crudecast", *line.split()], text=True, **streams)


@pytest.mark.parametrize(
    "line",
    [
        "forecast a#1.csv --output a#1.csv",
        "forecast ~/a#1.csv#close --output a#1.csv",
        "forecast a#1.csv --output hard.csv",
        "forecast a#1.csv --report soft.html",
        "forecast prices.csv --driver x=~/a#1.csv --output a#1.csv",
        "forecast prices.csv --events ~/a#1.csv --output a#1.csv",
        "score ~/a#1.csv --output a#1.csv",
    ],
)
def test_an_input_is_spared_under_any_name_before_any_work(run, tmp_path, monkeypatch, line):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delattr("crudecast.api.run.walk")
    prices = Path("prices.csv").read_text()
    Path("a#1.csv").write_text(prices)
    Path("hard.csv").hardlink_to("a#1.csv")
    Path("soft.html").symlink_to("a#1.csv")
    assert "is also an input" in run(line).stderr
    assert Path("a#1.csv").read_text() == prices


def test_a_file_on_standard_input_is_spared(run):
    with Path("prices.csv").open() as prices:
        assert "is also an input" in command("data - --output prices.csv", stdin=prices).stderr


def test_the_library_spares_a_results_own_inputs_only(run):
    result = crudecast.forecast("prices.csv", model="no-change", **QUIET)
    for write in (result.save, result.report):
        with pytest.raises(crudecast.InputError, match="is also an input"):
            write(Path("prices.csv").resolve())
    crudecast.data("prices.csv").save("tidy.csv")
    crudecast.data("tidy.csv").save("prices.csv")
    result.save("tidy.csv")
    assert Path("tidy.csv").read_text().startswith("unique_id")


def test_the_table_and_the_page_cannot_be_one_file(run):
    Path("page.html").symlink_to("out.csv")
    assert "are one file" in run("data prices.csv --output out.csv --report page.html").stderr


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_replaced_file_keeps_its_mode_and_its_links(run, link):
    real = Path("real.csv")
    real.touch()
    real.chmod(0o640)
    link(Path("link.csv"), real)
    assert run("data prices.csv --output link.csv").exit_code == 0
    assert real.samefile("link.csv")
    assert real.read_text().startswith("date,close")
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_closed_pipe_loses_no_file(run):
    reader, writer = os.pipe()
    os.close(reader)
    ended = command("data prices.csv --output p.csv", stdout=writer, stderr=writer)
    helped = command("--help", stdout=writer)
    os.close(writer)
    assert (ended.returncode, helped.returncode, helped.stderr) == (141, 141, "")
    assert Path("p.csv").read_text().count("\n") == 331


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_loses_no_file(run):
    with Path("/dev/full").open("w") as full:
        ended = command("data prices.csv --output p.csv", stdout=full)
    assert ended.returncode == 4
    assert ended.stderr.endswith("Cannot write standard output: No space left on device.\n")
    assert Path("p.csv").read_text().count("\n") == 331


def test_a_failing_disk_loses_neither_the_printed_result_nor_the_old_file(run, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path("p.csv").write_text("old")
    monkeypatch.setattr(destinations.Path, "write_bytes", fill)
    printed = run("data prices.csv --output p.csv")
    assert (printed.exit_code, Path("p.csv").read_text()) == (2, "old")
    assert "Read 330 daily prices" in printed.stdout


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (RuntimeError("http://me:secret@127.0.0.1/"), 4),
        (SystemExit(1), 4),
        (EOFError(), 4),
        (KeyboardInterrupt(), 130),
    ],
)
def test_no_accident_exits_with_1(run, monkeypatch, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Run, "read", fail)
    printed = run("data prices.csv")
    assert printed.exit_code == status
    assert "secret" not in printed.stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("data {}?key=secret --format json", 0),
        ("score {}", 2),
        ("data prices.csv --driver {}", 2),
        ("data prices.csv --driver {}?key=secret", 2),
        ("data prices.csv {}", 2),
        ("{}", 2),
    ],
)
def test_a_password_is_in_no_message_or_log(run, server, caplog, line, status):
    caplog.set_level(logging.DEBUG)
    server.reply = healthy
    printed = run(line.format(server.address.replace("//", "//me:secret@") + "/p.csv"))
    assert printed.exit_code == status
    assert "127.0.0.1" in printed.output
    assert "secret" not in printed.output + caplog.text


def test_a_password_that_would_end_the_host_is_refused_unseen(run, server):
    printed = run(f"data {server.address.replace('//', '//127.0.0.1:secret#1@')}/p.csv")
    assert "%23" in printed.stderr
    assert "secret" not in printed.stderr
