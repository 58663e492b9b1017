import pytest

import crudecast
from crudecast.papers.common import COLUMNS, published
from tests.markets import QUIET, TINY, bars, lead_and_follower, walk_prices


def save(folder, **series):
    for name, prices in series.items():
        prices.rename_axis("date").to_csv(folder / f"{name}.csv")


def figure(result, **keys):
    rows = result.to_frame()
    return rows[(rows[list(keys)] == list(keys.values())).all(axis=1)].squeeze()


def test_the_first_papers_tables_are_whole():
    assert len(published("mxcrv")) == 2 * 15 * 3 * 5


def test_mxcrv_in_miniature(tmp_path):
    save(tmp_path, wti_futures=walk_prices(900, end="2021-10-20"))
    settings = {k: v for k, v in TINY.items() if k not in ("record", "errors_kept")}
    result = crudecast.reproduce(
        "mxcrv", data=tmp_path, settings=settings | {"train": 250}, **QUIET
    )
    frame = result.to_frame()
    assert list(frame) == COLUMNS
    assert {f"M{n}" for n in range(1, 16)} | {"MXQ", "KDE", "Bootstrap", "no-change"} == set(
        frame["model"]
    )
    causal, leaking = (
        figure(result, model="M9", step=3, metric="rmse", protocol=p)
        for p in ("causal", "hindsight")
    )
    assert leaking["value"] < 0.8 * causal["value"]
    assert causal["paper"] == 1.826
    assert any("Went without brent_futures" in note for note in result.notes)
    assert "units=2" in str(result)


def test_dmkl_in_miniature(tmp_path):
    lead, follower = lead_and_follower(450, end="2010-12-31")
    save(tmp_path, dubai_spot=follower, gold=lead)
    result = crudecast.reproduce("dmkl", data=tmp_path, settings={"refit": "year"}, **QUIET)
    assert figure(result, market="dubai", model="dmkl", metric="u2")["value"] < 0.8
    assert figure(result, market="gold", metric="adf-1")["paper"] == 0.1887
    assert all(f"Table {number}:" in str(result) for number in range(1, 9))


def test_logistic_in_miniature(tmp_path):
    save(tmp_path, brent_futures=bars(700, end="2024-06-28"))
    result = crudecast.reproduce("logistic", data=tmp_path, **QUIET)
    causal, leaking = (
        figure(result, model="logistic", metric="accuracy", protocol=p)
        for p in ("causal", "hindsight")
    )
    assert causal["value"] < 0.62 < 0.9 < leaking["value"]
    assert causal["paper"] == 0.726


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(crudecast.InputError, match=r"Put wti_futures\.csv in"):
        crudecast.reproduce("mxcrv", data=tmp_path)
