"""The ledger's file loses and doubles nothing."""

import os
import resource
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.desk.ledger import Entry, add_entries, read_ledger
from crudecast.desk.record import changes_of
from crudecast.engine.cache import clear_cache

DAY = "2021-01-04"


def entry(series="a", figures=2, **changed):
    rows = [(DAY, 1, f"m{n}", 1.0) for n in range(figures)]
    made = Entry("forecast", series, DAY, DAY, True, DAY, "1", "{}", "d", "A", "m0", "", 1.0, rows)
    return made._replace(holdings=[("wti", "m1", 5.0)], **changed)


@pytest.fixture
def path(tmp_path):
    add_entries(tmp_path / "ledger.sqlite", [entry()])
    return tmp_path / "ledger.sqlite"


def figures_in(path):
    return read_ledger(path).figures["forecast"].count().sum()


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_the_same_data_adds_nothing_in_any_release(path):
    assert add_entries(path, [entry(version="2"), entry(live=False), entry(digest="e")]) == [
        1,
        1,
        2,
    ]


def test_each_figure_is_read_under_its_own_entry_date_and_name(tmp_path):
    rng, entries, expected = np.random.default_rng(0), [], {}
    names = ["b", "B", "a-lo-80", "a", "a,b", 'a"', "é", "z", "\U0001f6e2", "\uff5a"]
    for number, kind in enumerate(["forecast", "var", "forecast", "outlook", "forecast"], 1):
        figures = [
            (f"2021-01-{step + 8:02}", step, str(name), rng.normal())
            for step in (3, 1, 2)
            for name in rng.choice(names, rng.integers(1, 8), replace=False)
        ]
        entries.append(entry(kind=kind, digest=str(number))._replace(figures=figures))
        expected |= {(kind, number, pd.Timestamp(ds), *rest): v for ds, *rest, v in figures}
    add_entries(tmp_path / "ledger.sqlite", entries)
    assert expected == {
        (kind, *place): value
        for kind, table in read_ledger(tmp_path / "ledger.sqlite").figures.items()
        for place, value in table.stack().dropna().items()
    }


def test_a_change_is_from_the_newest_earlier_entry_of_the_same_series(tmp_path):
    issued = [("a", 6), ("a", 4), ("b", 5), ("a", 5), ("a", 6), ("a", 7)]
    entries = [
        entry(key, cutoff=f"2021-01-0{day}", digest=str(number), price=number)
        for number, (key, day) in enumerate(issued, 1)
    ]
    add_entries(path := tmp_path / "ledger.sqlite", entries)
    changes = changes_of(read_ledger(path), range(1, 7), others=pd.Index([4]))
    previous = changes[changes["item"] == "price"]["previous"]
    assert previous.fillna(0).tolist() == [2, 0, 0, 2, 1, 5]


@pytest.mark.parametrize("table", ["entries", "figures", "holdings"])
@pytest.mark.parametrize(
    "change", ["DELETE FROM {0}", "UPDATE {0} SET {1} = 9", "REPLACE INTO {0} SELECT * FROM {0}"]
)
def test_nothing_can_be_changed(path, table, change):
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        execute(path, change.format(table, "id" if table == "entries" else "entry"))


@pytest.mark.parametrize(
    ("change", "said"),
    [("user_version = 2", "version 2.*Upgrade"), ("application_id = 0", "another program")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(path, change, said):
    execute(path, f"PRAGMA {change}")
    before = path.read_bytes()
    with pytest.raises(crudecast.InputError, match=said):
        add_entries(path, [entry("b")])
    assert path.read_bytes() == before


def in_child(work):
    if not (child := os.fork()):
        try:
            work()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", ["ledger.sqlite", "first.sqlite"])
def test_a_kill_while_writing_leaves_the_ledger_as_it_was(path, name):
    class Fatal(list):
        def __iter__(self):
            os.kill(os.getpid(), signal.SIGKILL)

    path = path.with_name(name)
    before = figures_in(path)
    # So many figures outgrow SQLite's memory, and reach the file before the kill.
    doomed = [entry("b", 80_000), entry("c")._replace(figures=Fatal())]
    assert in_child(lambda: add_entries(path, doomed)) == -signal.SIGKILL
    assert path.stat().st_size > 200_000
    assert figures_in(path) == before
    add_entries(path, [entry("b")])
    assert figures_in(path) == before + 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_full_disk_is_reported_and_loses_nothing(path):
    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 8192,) * 2)
        with pytest.raises(crudecast.InputError, match="disk has room"):
            add_entries(path, [entry("b"), entry("c", 5000)])
        os._exit(0)

    assert in_child(work) == 0
    assert read_ledger(path).entries["series"].tolist() == ["a"]


def test_runs_at_once_double_nothing(tmp_path):
    entries = [entry(f"s{n}", 200) for n in range(20)]
    with ThreadPoolExecutor(6) as pool:
        ids = list(pool.map(add_entries, [tmp_path / "new.sqlite"] * 6, [entries] * 6))
    assert ids == [list(range(1, 21))] * 6
    assert figures_in(tmp_path / "new.sqlite") == 4000


def test_clearing_the_cache_spares_a_ledger_inside_it(cache_folder):
    (cache_folder / "results").mkdir(parents=True)
    add_entries(path := cache_folder / "results/ledger.sqlite", [entry()])
    clear_cache()
    assert len(read_ledger(path).entries) == 1


def test_a_ledger_of_version_1_is_still_scored(tmp_path):
    kept = Path(__file__).with_name("version-1")
    execute(tmp_path / "ledger.sqlite", (kept / "ledger.sql").read_text())
    (tmp_path / "desk.toml").write_text('[series.brent]\nsource = "sample:brent"')
    rows = crudecast.score(tmp_path / "desk.toml", table="ledger").to_frame()
    assert (len(rows), rows["auto-lo-95"].iloc[-1].round(2)) == (10, 79.10)
    assert crudecast.score(tmp_path / "desk.toml").tables["risk"]["var-99"].round().tolist() == [
        27737
    ]
