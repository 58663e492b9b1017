import errno
import json
import os
import zlib
from pathlib import Path

import numpy as np
import pytest

import crudecast
from crudecast.engine.cache import Cache
from crudecast.engine.model import State
from crudecast.storage import compiled_folder
from tests.markets import QUIET, tiny, walk_prices


def forecast():
    return crudecast.forecast(walk_prices(), model="kelm", settings=tiny("kelm"), **QUIET)


def test_an_entry_comes_back_whole(tmp_path):
    cache = Cache(tmp_path)
    cache.store("key", State({"x": np.arange(3.0)}, {"k": [1, 0.1]}, ["a note"]))
    found = cache.load("key")
    assert (found.arrays["x"].tolist(), found.facts, found.notes) == (
        [0, 1, 2],
        {"k": [1, 0.1]},
        ["a note"],
    )
    assert cache.load("other") is None


def test_an_array_of_objects_is_neither_stored_nor_loaded(tmp_path):
    cache = Cache(tmp_path)
    with pytest.raises(ValueError, match="objects"):
        cache.store("key", np.array([{}]))
    for kind in ("<i8", "|O"):
        body = json.dumps([{"array": "0"}, [[kind, [1], False]]]).encode() + b"\n\7" + bytes(7)
        cache.path(kind).write_bytes(zlib.crc32(body).to_bytes(4) + body)
    assert cache.load("<i8").tolist() == [7]
    assert cache.load("|O") is None


@pytest.mark.parametrize(
    "values",
    [
        np.asfortranarray(np.arange(24.0).reshape(2, 3, 4)),
        np.arange(24, dtype=np.float32).reshape(4, 6)[::2, 1::2],
        np.array(["2021-01-15", "NaT"], "M8[s]"),
        np.array(["a", "bcd"]),
        np.empty((0, 3)),
        np.bool_(True),
    ],
)
def test_an_array_keeps_its_type_shape_and_order(tmp_path, values):
    Cache(tmp_path).store("key", [np.ones(3, bool), values, np.empty(0)])
    found = Cache(tmp_path).load("key")[1]
    np.testing.assert_array_equal(found, values, strict=True)
    assert (type(found), found.flags.fnc) == (type(values), values.flags.fnc)
    assert found.flags.aligned


def test_no_damage_to_an_entry_gives_wrong_numbers(tmp_path):
    cache, path = Cache(tmp_path), Cache(tmp_path).path("key")
    cache.store("key", State({"x": np.arange(4.0), "y": np.ones(2)}, {"k": 1}))
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        if found := cache.load("key"):
            assert {k: v.tolist() for k, v in found.arrays.items()} == {
                "x": [0, 1, 2, 3],
                "y": [1, 1],
            }


@pytest.mark.parametrize("damage", [lambda raw: b"", lambda raw: raw[:-40], lambda raw: raw[::-1]])
def test_corrupt_entries_are_recomputed(cache_folder, damage):
    expected = forecast().to_frame()
    entries = list(cache_folder.rglob("crudecast-*"))
    assert entries
    for path in entries:
        path.write_bytes(damage(path.read_bytes()))
    assert forecast().to_frame().equals(expected)


def test_a_full_disk_loses_nothing_and_leaves_no_half_file(cache_folder, monkeypatch):
    def fill(path, _):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        result = forecast()
    assert not [path for path in cache_folder.rglob("*") if path.is_file()]
    assert any("No space left" in note for note in result.notes)
    assert result.to_frame().equals(forecast().to_frame())


def test_a_cache_that_cannot_be_made_is_only_noted(cache_folder):
    cache_folder.write_text("a file, so no folder can be made here")
    assert any("cannot be written" in note for note in forecast().notes)


def test_the_least_recently_used_entries_go_first(tmp_path):
    cache = Cache(tmp_path, limit=10**9)
    for age, key in enumerate("abcde"):
        cache.store(key, State({"x": np.zeros(1000)}))
        os.utime(cache.path(key), (age, age))
    cache.load("a")
    cache.limit = 30_000
    cache.trim()
    assert set(tmp_path.glob("crudecast-*")) == set(map(cache.path, "ade"))


def plant(folder):
    """Fill a folder with a user's files, named as like the cache's own as they might be."""
    digest = "d41d8cd98f00b204e9800998ecf8427e"
    names = ["mine.npz", digest, f"{digest}.npz", f".{digest}.npz", "crudecast-results.npz"]
    paths = [folder / name for name in (*names, f"jit_f-{digest * 2}-cache", "study/notes.txt")]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("keep")
    link = folder / f"crudecast-{digest}.npz"
    link.symlink_to(paths[0])
    return {*paths, link}


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_clearing_deletes_and_counts_only_what_crudecast_wrote(cache_folder):
    parts = ("", "results", "downloads", "compiled")
    theirs = {path for part in parts for path in plant(cache_folder / part)}
    assert crudecast.cache().to_frame()["megabytes"].sum() == 0
    forecast()
    compiled_folder().mkdir()
    (compiled_folder() / f"jit__train_all-{'0' * 64}-cache").write_text("compiled")
    (cache_folder / "results" / f".crudecast-{'0' * 32}.npz").write_text("left by a kill")
    size = sum(path.stat().st_size for path in files_in(cache_folder) - theirs)
    assert crudecast.cache().to_frame()["megabytes"].sum() == pytest.approx(size / 1e6)
    crudecast.cache(clear=True)
    assert files_in(cache_folder) == theirs


def test_trimming_spares_other_files(tmp_path):
    theirs = plant(tmp_path)
    Cache(tmp_path, limit=0).store("key", State({"x": np.zeros(9)}))
    assert files_in(tmp_path) == theirs
