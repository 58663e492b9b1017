"""Real processes: local workers, kills, shared caches and a Dask cluster on loopback."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client

import crudecast
from crudecast.engine import executors
from crudecast.engine.task import Task
from tests.markets import QUIET, tiny, walk_prices


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(crudecast.InputError, match=f"No Dask scheduler answered at {address}"):
            crudecast.forecast(walk_prices(), model="no-change", scheduler=address)


def test_a_model_that_cannot_be_pickled_runs_here_or_is_named_to_a_cluster(monkeypatch):
    monkeypatch.setattr(executors, "_WORTH_SECONDS", -1)
    lock = threading.Lock()

    def guarded(prices, horizon):
        with lock:
            return [prices.iloc[-1] + 1] * horizon

    options = QUIET | {"model": guarded, "horizon": 1, "jobs": 2}
    frame = crudecast.forecast(walk_prices(80), **options).to_frame()
    assert frame["guarded"].item() == frame["no-change"].item() + 1
    with ThreadPoolExecutor(1) as threads:
        monkeypatch.setattr(executors.Workers, "_cluster", lambda _: threads)
        with pytest.raises(crudecast.InputError, match="cannot be sent to the cluster"):
            crudecast.forecast(walk_prices(80), **options | {"jobs": None, "scheduler": "tcp://x"})


@pytest.mark.parametrize("seconds", [0, 600])
def test_series_sent_whole_give_the_serial_result_and_fill_the_cache(monkeypatch, seconds):
    series = {f"series {seed}": walk_prices(260, seed) for seed in range(3)}
    table = pd.concat(series, names=["unique_id", "ds"]).rename("y").reset_index()
    options = QUIET | {"model": "linear", "horizon": 2, "start": "2020-09-01"}
    serial = crudecast.backtest(table, **options, no_cache=True)
    sent, call = [], executors._call
    monkeypatch.setattr(executors, "_call", lambda job: sent.append(job) or call(job))
    monkeypatch.setattr("crudecast.engine.walk.LONGEST_BATCH_SECONDS", seconds)
    monkeypatch.setattr(executors.loky, "cpu_count", lambda: 4)
    with ThreadPoolExecutor(1) as threads:
        monkeypatch.setattr(executors.Workers, "_cluster", lambda _: threads)
        options |= {"jobs": None, "scheduler": "tcp://x"}
        first = crudecast.backtest(table, **options)
        monkeypatch.setattr(Task, "run", lambda _: pytest.fail("It was not cached."))
        again = crudecast.backtest(table, **options)
    assert len(sent) == 3
    for result in (first, again):
        assert result.to_frame().equals(serial.to_frame())
        assert result.notes == serial.notes


@pytest.fixture
def command(tmp_path):
    walk_prices(1500).rename_axis("date").to_csv(tmp_path / "prices.csv")
    words = f"backtest {tmp_path}/prices.csv --start 2018-01-01 --model vmd-kelm,ceemdan-kelm"
    return [sys.executable, "-m", "crudecast", *words.split(), "--horizon", "2", "--format", "csv"]


def output_of(command):
    return subprocess.run(command, capture_output=True, check=True).stdout


@pytest.mark.slow
def test_a_run_resumes_after_ctrl_c_and_after_a_kill(command, cache_folder):
    expected = output_of([*command, "--no-cache", "--jobs", "1"])
    for entries, stop in ((16, signal.SIGINT), (40, signal.SIGKILL)):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            wait_until(lambda n=entries: len(list(cache_folder.glob("results/*"))) >= n)
            process.send_signal(stop)
            printed, complaints = process.communicate(timeout=60)  # Workers hold these pipes too.
        assert process.returncode in (130, -signal.SIGKILL)
        assert not printed
        assert b"Traceback" not in complaints
    assert output_of(command) == expected


@pytest.mark.slow
def test_two_runs_share_a_cache(command):
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(output_of, [command, command])
    assert first == second == output_of(command)
    assert first.count(b"\n") > 1000


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler's address and its two workers, none of which can see the client's cache."""
    found, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(found)]
    processes = []

    def start(*words):
        folder = tmp_path / f"machine{len(processes)}"
        folder.mkdir()
        with monkeypatch.context() as patch:
            patch.setenv("CRUDECAST_CACHE", str(folder))
            words = [sys.executable, "-m", "dask", *words, *local]
            processes.append(subprocess.Popen(words, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        wait_until(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        yield json.loads(found.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_serial_result_even_if_a_worker_dies(cluster, cache_folder):
    address, workers = cluster
    series = {f"series {seed}": walk_prices(seed=seed) for seed in range(100)}
    table = pd.concat(series, names=["unique_id", "ds"]).rename("y").reset_index()

    def backtest(rows, model, **options):
        options = QUIET | {"settings": tiny(model), "horizon": 2, "start": "2020-12-28"} | options
        return crudecast.backtest(rows, model=model, **options).to_frame()

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
        two = table[table["unique_id"].isin(list(series)[:2])]
        serial = backtest(two, "mxcrv", no_cache=True)
        assert backtest(two, "mxcrv", scheduler=client, no_cache=True).equals(serial)

    with ThreadPoolExecutor() as threads:
        running = threads.submit(backtest, table, "vmd-kelm", scheduler=address)
        wait_until(lambda: len(list(cache_folder.glob("results/*"))) > 100)
        workers[0].kill()
        assert not running.done()
        assert running.result(timeout=300).equals(backtest(table, "vmd-kelm", no_cache=True))
