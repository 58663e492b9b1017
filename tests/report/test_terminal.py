from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from rich.text import Text as Styled

from crudecast.report.document import Document, Table, Text
from crudecast.report.terminal import render
from tests.report.documents import AWKWARD, awkward, fan, scores, study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def show(*blocks, **options):
    return render(Document("Title", "Answer.", blocks), **options)


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_plain_output_is_ascii_fits_and_keeps_every_number(width, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = render(study(50), width)
    assert text.isascii()
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= width
    numbers = scores().drop(columns=["model", "step", "n", "picp-80", "picp-95"])
    assert {f"{value:.3f}" for value in numbers.to_numpy().ravel()} <= set(text.split())
    assert "Dropped" not in text
    assert "Digest" not in text


def test_colour_fits_too():
    text = render(study(50), colour=True)
    assert "\x1b[" in text
    assert max(map(cell_len, Styled.from_ansi(text).plain.splitlines())) <= 80


def test_a_wide_table_repeats_its_labels_and_the_documents_warning():
    text = render(Document("Title", "Answer.", [Table("Scores", scores())], label="Hindsight"))
    headers = [line.split() for line in text.splitlines() if line.startswith("model")]
    assert len(headers) > 1
    assert {tuple(header[:2]) for header in headers} == {("model", "step")}
    assert [name for header in headers for name in header[2:]] == list(scores())[2:]
    assert text.count("Hindsight") == 1 + len(headers)


def test_a_p_value_is_never_zero():
    frame = pd.DataFrame({"p": [0, 0.00049, 0.0005, 0.25, np.nan]})
    shown = show(Table("T", frame, {"p": "p"})).split()
    assert shown[-5:] == ["<0.001", "<0.001", "0.001", "0.250", "-"]


def test_cells_suit_their_values():
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-04-20", None]),
            "hour": pd.to_datetime(["2020-04-20 00:00", "2020-04-20 14:30"]),
            "year": [2020, 2021],
            "price": [-37.63, np.nan],
            "money": [1234567.8, -0.1],
            "share": [0.951, 1],
            "in": pd.array([True, None], "boolean"),
            "mixed": ["low", 1 / 3],
        }
    )
    lines = show(Table("T", frame, {"share": ".1%"}), width=100).splitlines()
    assert [" ".join(line.split()) for line in lines[-2:]] == [
        "2020-04-20 2020-04-20 00:00 2020 -37.63 1,234,568 95.1% yes low",
        "- 2020-04-20 14:30 2021 - 0 100.0% - 0.333",
    ]


def test_long_words_wrap_and_numbers_outlast_a_tiny_screen():
    frame = pd.DataFrame({"name": ["x" * 200], "h" * 90: [1e12], "verdict": ["word " * 60]})
    text = show(Table("T", frame))
    assert max(map(len, text.splitlines())) <= 80
    assert "1,000,000,000,000" in text
    assert text.count("word") == 60
    assert "1,000,000,000,000" in show(Table("T", frame), width=12)


def test_a_wrapped_heading_ends_at_the_rule_and_a_wrapped_cell_starts_on_its_row():
    frame = pd.DataFrame({"why": ["one two three four five", "原油"], "long heading": [1.5, 22.25]})
    assert show(Table("T", frame), width=20).splitlines()[4:] == [
        "                long",
        "why          heading",
        "--------------------",
        "one two         1.50",
        "three four",
        "five",
        "原油           22.25",
    ]


def test_text_is_never_markup():
    text = render(awkward(), width=400)
    assert all(words in text for words in AWKWARD)
    assert "\x1b" not in show(Text("\x1b[31mred"), Table("T", pd.DataFrame({"\x1b": ["\x1b[2J"]})))


def test_the_fan_opens_to_the_right_of_the_prices():
    chart = [line.split("|")[1].ljust(73) for line in show(fan()).splitlines() if "|" in line]
    assert "".join(line[-1] for line in chart) == "..:::o:::.."
    assert {line[0] for line in chart} == {" ", "*"}


def test_bare_and_hidden_blocks():
    whole = fan()
    flat = replace(whole, past=whole.past * 0, forecast=whole.forecast[["centre"]] * 0)
    assert "*o" in show(flat)
    assert "oo" in show(replace(whole, past=whole.past.iloc[:0]))
    assert "rmse" in show(Table("T", scores().iloc[:0]))
    assert show(replace(whole, page_only=True), Table("T", scores(), page_only=True)) == show()
