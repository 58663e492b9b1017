import os
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

import crudecast
from crudecast.report import figures
from crudecast.report.document import Chart, Fan
from tests.report.documents import AWKWARD, awkward, fan
from tests.views.scored import forecasts


@pytest.fixture
def renderer():
    if not (shutil.which("chromium") and shutil.which("pdftotext")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs a browser; on Debian, apt-get install chromium poppler-utils")


@pytest.fixture(scope="module")
def result():
    """Two series, whose charts' titles differ only by a name that holds the other."""
    names = ("heavy 2", "2")
    return crudecast.score(pd.concat([forecasts(name=n, seed=len(n), cutoffs=60) for n in names]))


def test_every_chart_can_be_chosen_by_its_number_or_its_title(result):
    titles = result.charts()
    assert len(titles) >= 6
    for number, title in titles.items():
        for wanted in (number, str(number), title.upper()):
            assert result.plot(wanted).layout.title.text == title
    with pytest.raises(crudecast.InputError, match=f"Unknown chart 95.*2, {titles[2]}"):
        result.plot(95)


def test_a_chart_needs_a_figure_and_a_figure_needs_a_chart(result, tmp_path):
    with pytest.raises(crudecast.InputError, match=r"ends in \.svg or \.pdf"):
        result.save(tmp_path / "table.csv", chart=1)
    with pytest.raises(crudecast.InputError, match="has no chart"):
        crudecast.models().plot()


def test_a_missing_kaleido_or_browser_is_named(result, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "absent"))
    with pytest.raises(crudecast.InputError, match=r"need a browser.*absent.*BROWSER_PATH"):
        result.save(tmp_path / "figure.pdf")
    monkeypatch.setattr(figures, "find_spec", lambda name: None)
    with pytest.raises(crudecast.InputError, match="pip install kaleido"):
        result.save(tmp_path / "figure.svg")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_browser_that_fails_is_named_and_was_kept_offline(tmp_path, monkeypatch):
    program = tmp_path / "browser"
    program.write_text('#!/bin/sh\necho "$@" > "$0.words"\n')
    program.chmod(0o755)
    monkeypatch.setenv("BROWSER_PATH", str(program))
    with pytest.raises(crudecast.InputError, match="browser did not draw"):
        figures.drawn(fan(), "", "svg")
    assert "MAP * ~NOTFOUND" in program.with_suffix(".words").read_text()


@pytest.mark.slow
def test_a_pdf_is_one_page_of_lines_and_text(result, tmp_path, renderer):
    path = tmp_path / "figure.PDF"
    result.save(path, chart="2: calibration")
    text = subprocess.check_output(["pdftotext", path, "-"], text=True)
    assert text.count("\f") == 1
    assert all(words in text for words in ("calibration of the bands", "good", "no-change"))
    assert b"/Subtype /Image" not in path.read_bytes()


@pytest.mark.slow
def test_an_svg_has_its_label_and_users_text_as_text(renderer):
    chart = next(block for block in awkward().blocks if isinstance(block, Fan | Chart))
    svg = ElementTree.fromstring(figures.drawn(chart, "Hindsight", "svg"))
    texts = ["".join(each.itertext()) for each in svg.findall(".//{*}text")]
    assert {"Hindsight", "95% band", *AWKWARD} <= set(texts)
    assert not [each for tag in ("script", "a", "image") for each in svg.findall(f".//{{*}}{tag}")]
