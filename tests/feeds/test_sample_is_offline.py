import pytest

from crudecast.feeds import curve_sources
from tests.markets import histories_of


def test_the_sample_fetches_no_curve(monkeypatch):
    monkeypatch.setattr(curve_sources, "find_spec", lambda name: True)
    monkeypatch.setattr(curve_sources, "fetch_curve", lambda *_: pytest.fail("It fetched one."))
    [history] = histories_of("sample", usual=True, live=True, months=12)
    assert not history.group("curve:")
