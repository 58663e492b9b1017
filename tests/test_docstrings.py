"""Every example in a docstring gives what it shows."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import crudecast

PACKAGE = Path(crudecast.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>>" in path.read_text()
]


@pytest.fixture(scope="module")
def one_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.slow] if n.startswith("api.") else []) for n in MODULES],
)
def test_a_modules_examples_hold(name, one_cache, monkeypatch):
    monkeypatch.setenv("CRUDECAST_CACHE", str(one_cache))
    module = import_module(f"crudecast.{name}")
    found = doctest.DocTestFinder().find(module, extraglobs={"crudecast": crudecast})
    # A verb shares its docstring with the function behind it.
    distinct = {"".join(each.source for each in test.examples): test for test in found}
    assert any(distinct)
    runner = doctest.DocTestRunner(verbose=False)
    assert not sum(runner.run(test).failed for test in distinct.values())
