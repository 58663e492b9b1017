import errno
import io
import json
from html import escape
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import crudecast
from crudecast.errors import InputError
from crudecast.formulas import guarded, unguarded
from crudecast.report import destinations, files
from crudecast.report.destinations import check_destination
from crudecast.report.files import as_json, as_text, write_table
from tests.report.documents import AWKWARD, study
from tests.views.scored import forecasts

FRAME = pd.DataFrame(
    {
        "unique_id": ["wti", "Brent €", "wti"],
        "ds": pd.to_datetime(["2020-04-20", "2020-04-21", None]),
        "hour": pd.to_datetime(["2020-04-20 00:00", "2020-04-20 14:30", "2020-04-21 00:00"]),
        "y": [-37.63, 1 / 3, np.nan],
        "n": [1, 2, 3],
    }
)
WORDS = pd.DataFrame({"=name": AWKWARD})
READERS = {
    ".csv": lambda path: pd.read_csv(path, parse_dates=["ds", "hour"]),
    ".json": lambda path: pd.read_json(path, convert_dates=["ds", "hour"], precise_float=True),
    ".parquet": pd.read_parquet,
    ".XLSX": lambda path: pd.read_excel(path, engine="openpyxl"),
}


@pytest.mark.parametrize("ending", READERS)
def test_data_formats_read_back_exactly_with_their_label(tmp_path, ending):
    path = tmp_path / f"table{ending}"
    write_table(FRAME, path, "Hindsight")
    expected = FRAME.assign(label="Hindsight")
    pd.testing.assert_frame_equal(READERS[ending](path), expected, check_exact=True)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("ending", destinations.TABLE_ENDINGS)
def test_a_table_with_no_rows_is_written(tmp_path, ending):
    write_table(FRAME.iloc[:0], tmp_path / f"table{ending}")
    assert (tmp_path / f"table{ending}").stat().st_size > 0


def test_dates_have_a_time_only_where_there_is_one():
    assert as_text(FRAME, "csv").splitlines()[1] == "wti,2020-04-20,2020-04-20 00:00,-37.63,1"


def test_csv_disarms_formulas_but_not_numbers():
    texts = ["=1+1", "@A1", "-1+A1", " +A1", "-37.63", "-1e-5", "-", "a=b", "a\r=1"]
    text = as_text(pd.DataFrame({"=name": texts}), "csv")
    read = pd.read_csv(io.StringIO(text))["'=name"].tolist()
    assert read == ["'=1+1", "'@A1", "'-1+A1", "' +A1", *texts[4:8], "a =1"]


@given(st.text("'=+-@ \t1.e%a", max_size=6))
@example("'=1")
def test_the_guard_comes_off_exactly(text):
    assert unguarded(guarded(text)) == text


NAMES = [
    *("NA", "N/A", "nan", "null", "None", "#N/A", "007", "1e3", "1.50", "TRUE", "2020-01-01", "-"),
    *("-spread", "'-spread", "'24 strip", "=1+1", "@a", "+b", " padded ", "-1", 'a,"b"', "a\nb"),
    *("lead_time", "date", "_x0041_", "Brent €"),
]


@pytest.mark.parametrize("ending", READERS)
def test_any_name_of_a_series_or_model_is_read_back_as_written(tmp_path, ending):
    path, one = tmp_path / f"table{ending}", forecasts(dict.fromkeys(NAMES, 1), cutoffs=2, steps=1)
    # Alone in its column, a name is likelier to be taken for a number or a date.
    for names in (NAMES, ["007"], ["NA"], ["TRUE"], ["2020-01-01"]):
        frame = pd.concat([one.assign(unique_id=name) for name in names], ignore_index=True)
        write_table(frame, path)
        read = files.read_back(path)
        assert list(read) == list(frame)
        assert read["unique_id"].tolist() == frame["unique_id"].tolist()
        assert np.allclose(
            read[NAMES], frame[NAMES], rtol=1e-15 if ending == ".XLSX" else 0, atol=0
        )


@pytest.mark.parametrize("ending", [*READERS, " whole.json"])
def test_an_export_scores_as_the_table_itself_does(tmp_path, ending):
    parts = [forecasts({"-m": 1, "NA": 2}, name, cutoffs=5) for name in ("NA", "-spread")]
    frame, path = pd.concat(parts, ignore_index=True), tmp_path / f"table{ending}"
    frame.loc[0, "NA"] = np.nan
    write_table(frame, path)
    if "whole" in ending:
        path.write_text(as_json(study(50), frame))
    pd.testing.assert_frame_equal(crudecast.score(path).frame, crudecast.score(frame).frame)


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_another_tools_na_is_still_no_number_and_an_empty_name_is_no_name(tmp_path, ending):
    path = tmp_path / f"table{ending}"
    write_table(pd.DataFrame({"unique_id": ["NA", None], "y": ["NA", "1.5"]}), path)
    assert files.read_back(path).isna().to_numpy().tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize("ending", [".md", ".tex"])
def test_a_rounded_table_is_not_scored(tmp_path, ending):
    write_table(FRAME, tmp_path / f"table{ending}")
    with pytest.raises(InputError, match="is for print"):
        crudecast.score(tmp_path / f"table{ending}")


def test_a_workbook_holds_text_as_text(tmp_path):
    write_table(WORDS, tmp_path / "words.xlsx")
    column = openpyxl.load_workbook(tmp_path / "words.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column] == [
        (w, "s") for w in ["=name", *AWKWARD]
    ]


def test_markdown_renders_text_as_text():
    html = MarkdownIt().enable("table").render(as_text(WORDS, "markdown", "Hindsight *"))
    assert "<strong>Hindsight *</strong>" in html
    assert all(f"<td>{escape(words)}</td>" in html for words in AWKWARD)


def test_latex_escapes_its_special_characters():
    frame = pd.DataFrame({"a_b": ["50%_&", r"\x{y}", "[1]<|"], "y": [-37.63, 20, np.nan]})
    assert [" ".join(line.split()) for line in as_text(frame, "latex", "#1").splitlines()] == [
        r"\begin{tabular}{lr}",
        r"\multicolumn{2}{l}{\textbf{\#1}} \\",
        r"\toprule",
        r"a\_b & y \\",
        r"\midrule",
        r"50\%\_\& & $-$37.63 \\",
        r"\textbackslash{}x\{y\} & 20.00 \\",
        r"{[}1{]}\textless{}\textbar{} & - \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_result_is_strict_json():
    document = study(50, "Hindsight")
    frame = FRAME.assign(far=np.inf, kept=pd.array([True, None, False], "boolean"))
    result = json.loads(as_json(document, frame), parse_constant=pytest.fail)
    assert list(result["rows"][2].values()) == [
        "wti",
        None,
        "2020-04-21 00:00",
        None,
        3,
        None,
        False,
    ]
    assert result["rows"][1]["y"] == 1 / 3
    assert [table["title"] for table in result["tables"]] == ["Prices by date", "Scores"]
    for name in ("answer", "label", "notes", "provenance"):
        assert result[name] == getattr(document, name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("table.txt", "one of .csv"),
        ("table", "one of .csv"),
        ("absent/table.csv", "no folder"),
        ("folder.csv", "it is a folder"),
        ("table.parquet", r"pip install pyarrow"),
        ("x" * 300 + ".csv", "too long"),
    ],
)
def test_bad_destinations_are_refused(tmp_path, monkeypatch, name, message):
    (tmp_path / "folder.csv").mkdir()
    monkeypatch.setattr(destinations, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=message):
        check_destination(tmp_path / name)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "table.csv"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_table(FRAME, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unknown_format_and_an_overfull_sheet_are_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'latex'"):
        as_text(FRAME, "latx")
    with pytest.raises(InputError, match="worksheet holds"):
        write_table(pd.DataFrame({"y": np.zeros(2**20)}), tmp_path / "long.xlsx")
