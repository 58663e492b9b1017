import numpy as np
import pytest

import crudecast
from crudecast.feeds.curves import read_curve
from tests.futures import QUICK, SMALL, still_contracts
from tests.markets import QUIET, lead_and_follower, walk_prices


@pytest.mark.parametrize("horizon", [3, 21])
def test_path_quantiles_are_the_forecasts_bands(horizon):
    lead, follower = lead_and_follower()
    asked = QUIET | {"horizon": horizon, "drivers": {"lead": lead}, "settings": SMALL}
    bands = crudecast.forecast(follower, **asked).to_frame()
    paths = crudecast.paths(follower, **asked).to_frame()
    assert bands["auto"][0] != follower.iloc[-1]
    assert paths["ds"].equals(bands["ds"])
    found = np.quantile(paths.iloc[:, 1:], [0.025, 0.1, 0.5, 0.9, 0.975], axis=1).T
    expected = bands[["auto-lo-95", "auto-lo-80", "auto", "auto-hi-80", "auto-hi-95"]].to_numpy()
    assert (np.abs(found - expected) < 0.005 * np.ptp(expected, axis=1, keepdims=True)).all()


def test_paths_move_to_the_next_contract_after_its_expiry():
    curve = still_contracts("2021-01-15")
    result = crudecast.paths(curve["m1"], market="wti", curve=curve, horizon=30, **QUICK)
    dates = result.to_frame()["ds"]
    expected = 70 + 2 * (dates > "2021-01-20") + 2 * (dates > "2021-02-22")
    assert (result.prices == expected.to_numpy()[:, None]).all()
    assert "95% end between 74.00 and 74.00 after 30 trading days" in result.answer()
    assert len(result.plot("first paths").data) == 5


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"horizon": 531}, "--horizon 531 .* 1 to 530"),
        ({"paths": 99}, "--paths 99 .* 100 to 1,000,000"),
        ({"horizon": 500, "paths": 100_001}, "at most 100,000 paths"),
        ({"settings": {"adaption": 0}}, "Did you mean 'adaptation'"),
    ],
)
def test_limits_are_stated(asked, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.paths(walk_prices(), **asked)


def test_joint_paths_read_a_curve_once(monkeypatch):
    curve, read = still_contracts("2021-01-15"), []
    monkeypatch.setattr(
        "crudecast.feeds.curve_sources.read_curve", lambda *a: read.append(a) or read_curve(*a)
    )
    both = {"wti": curve["m1"], "other": walk_prices(200, end="2021-01-15")}
    result = crudecast.paths(both, curve={"wti": curve}, horizon=2, model="no-change", **QUIET)
    assert len(read) == 1
    assert not any("not used" in note for note in result.notes)
