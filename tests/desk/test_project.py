"""The project file, and ``init``."""

from pathlib import Path

import pytest

import crudecast
from crudecast.api import requests
from crudecast.desk import keys
from crudecast.desk.project import read_project

SERIES = '[series.a]\nsource = "a.csv"\n'


def read(folder, text):
    (folder / "desk.toml").write_text(text)
    return read_project(folder / "desk.toml", {})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SERIES + "horizn = 3", r"\[series.a\].*'horizn'. Did you mean 'horizon'"),
        ('pgae = "x.html"\n' + SERIES, "Did you mean 'page'"),
        (SERIES + "horizon = 0", "horizon 0 is out of range"),
        (SERIES + "horizon = true", "horizon is True"),
        (SERIES + "name = 3", "name has 3"),
        (SERIES + 'model = "atuo"', "Did you mean 'auto'"),
        (SERIES + "budget = 2", "For budget you need volumes"),
        (SERIES + 'start = "2020-01-01"', "start is no key"),
        (SERIES + 'ledger = "x"', "above the first"),
        ("version = 2\nnew = 1\n" + SERIES, "version 2.*Upgrade"),
        ('ledger = "a.csv"\n' + SERIES, "also an input"),
        ('ledger = "desk.html"\n' + SERIES, "also page"),
        ("[series.a]\n", "has no source"),
        ("", "asks nothing"),
        ("page = desk.html", "not TOML"),
    ],
)
def test_a_mistake_is_refused_by_its_key(tmp_path, text, said):
    with pytest.raises(crudecast.InputError, match=said):
        read(tmp_path, text)


def test_paths_are_relative_to_the_file_and_top_keys_are_defaults(tmp_path):
    text = 'horizon = 3\nmonths = 2\n[series.a]\nsource = "a.csv#x"\nmonths = 4\n'
    [asked] = read(tmp_path, text + 'drivers = {b = "b.csv", c = "sample:wti"}').questions
    assert asked.request.source == f"{tmp_path}/a.csv#x"
    assert asked.request.drivers == {"b": f"{tmp_path}/b.csv", "c": "sample:wti"}
    assert (asked.request.horizon, asked.request.months) == (3, 4)


@pytest.mark.parametrize("key", sorted(keys.SERIES_KEYS.keys() - {"delay"}))
def test_every_key_reaches_a_question(key):
    parts = (requests.ForecastRequest, requests.EventsRequest, requests.OutlookRequest)
    assert any(key in kind.__dataclass_fields__ for kind in (requests.BriefRequest, *parts))


def test_a_commands_own_options_reach_it(tmp_path):
    text = SERIES + 'model = "linear"\npaths = 300\nlevel = 50\nbuckets = "1,2"'
    request = read(tmp_path, text).questions[0].request
    ahead, months = request.part(requests.ForecastRequest), request.part(requests.OutlookRequest)
    assert (ahead.model, ahead.level, months.paths) == (("linear",), (50, 80, 95), 300)
    assert request.part(requests.EventsRequest).model == ("volatility",)


def test_a_file_of_version_1_is_still_read():
    project = read_project(Path(__file__).with_name("version-1") / "desk.toml", {})
    assert [each.key for each in project.questions] == ["brent", "wti", "jet", "pump"]


def test_init_writes_a_valid_desk_and_overwrites_nothing(tmp_path):
    crudecast.init(tmp_path / "new")
    assert read_project(tmp_path / "new/desk.toml", {}).questions
    (tmp_path / "hedges.csv").write_text("mine")
    with pytest.raises(crudecast.InputError, match="overwrites nothing"):
        crudecast.init(tmp_path)
    assert (tmp_path / "hedges.csv").read_text() == "mine"
    assert not (tmp_path / "desk.toml").exists()
