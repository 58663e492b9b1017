import os
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from statsmodels.stats.multitest import multipletests

import crudecast
from crudecast.api.result import WordedScoreboard
from tests.markets import walk_prices
from tests.views.scored import NOISE, forecasts

AWKWARD = ["a_b 5% & #1", r"$x$ {y} \input{z}", "p|q *r* <b>s</b>", '[t] ~u^ v--w "`', "-spread"]


def printed(frame, scores="rmse", steps=None):
    return WordedScoreboard(frame).for_print(scores, steps)


def rendered(table):
    """Each panel as a reader of the Markdown sees it: by title and model, its cells' HTML."""
    html = MarkdownIt().enable("table").render(table.markdown())
    panels = {}
    for title, body in re.findall(
        r"<p><strong>(.*?)</strong></p>\n<table>(.*?)</table>", html, re.S
    ):
        rows = [re.findall(r"<td.*?>(.*?)</td>", row) for row in body.split("<tr>")[2:]]
        panels[unescape(title)] = {unescape(name): cells for name, *cells in rows}
    return panels


def only(table):
    (panel,) = rendered(table).values()
    return panel


def test_the_best_is_bold_a_win_has_stars_and_a_loss_has_daggers():
    frame = forecasts()
    errors = frame[["no-change", *NOISE]].sub(frame["y"], axis=0)
    rmse = (errors**2).groupby(frame.groupby("cutoff").cumcount()).mean() ** 0.5
    table = printed(frame)
    assert only(table) == {
        "no-change": [f"{each:.3f}" for each in rmse["no-change"]],
        "good": [f"<strong>{each:.3f}</strong>***" for each in rmse["good"]],
        "bad": [f"{each:.3f}†††" for each in rmse["bad"]],
    }
    for words in ("better than no-change", "5%, 1%, 0.1%", "Diebold-Mariano test on squared"):
        assert words in table.note


def test_marks_follow_the_adjusted_test_and_choosing_steps_earns_none():
    board = WordedScoreboard(forecasts({"near": 0.86, "far": 1.15}, steps=6))
    whole, counts = only(board.for_print("rmse")), set()
    for model, mark in (("near", "*"), ("far", "†")):
        adjusted = multipletests(board.tests.query("model == @model")["dm"], method="holm")[1]
        expected = [sum(p < level for level in (0.05, 0.01, 0.001)) for p in adjusted]
        assert [cell.count(mark) for cell in whole[model]] == expected
        counts |= set(expected)
    assert len(counts) > 2
    assert only(board.for_print("rmse", [5, 2])) == {m: row[1::3] for m, row in whole.items()}


def test_a_score_is_marked_only_by_a_test_of_its_own_loss():
    frame = forecasts()
    frame["good-lo-95"] -= 100  # Its point forecasts win, and its bands lose.
    table = printed(frame, "mae,pinball,picp,pinaw", 1)
    mae, pinball, coverage, width = (panel["good"][0] for panel in rendered(table).values())
    assert re.fullmatch(r"<strong>[\d.]+</strong>", mae)
    assert re.fullmatch(r"[\d.]+†††", pinball)
    assert coverage.startswith(f"{100 * (frame['y'] <= frame['good-hi-95'])[::3].mean():.1f}")
    assert "<strong>" not in str(list(rendered(table).values())[-1])
    assert float(width) > 1
    assert "Not tested: MAE." in table.note
    assert "squared" not in table.note


def test_the_best_coverage_is_the_nearest_and_too_much_is_a_miss():
    frame = forecasts(dict.fromkeys(["under", "over", "all"], 1), cutoffs=200, steps=1)
    for model, misses in {"no-change": 40, "under": 12, "over": 8, "all": 0}.items():
        frame[f"{model}-lo-95"] = frame["y"] + np.where(frame.index < misses, 1, -1)
        frame[f"{model}-hi-95"] = frame["y"] + 2
    assert only(printed(frame, "picp-95")) == {
        "no-change": ["80.0†††"],
        "under": ["<strong>94.0</strong>"],
        "over": ["<strong>96.0</strong>"],
        "all": ["100.0†††"],
    }


def test_figures_that_print_alike_are_tied_and_a_tiny_gain_has_no_star():
    frame = forecasts({}, steps=1, levels=())
    frame["shade"] = frame["no-change"] + 1e-5 * (frame["y"] - frame["no-change"])
    table = printed(frame, "u2")
    assert table.frame["pvalue"].iloc[-1] < 0.001
    assert list(only(table).values()) == [["<strong>1.000</strong>"]] * 2


def test_a_missing_step_is_a_dash_and_a_shorter_record_cannot_be_best():
    frame = forecasts(levels=())
    step = frame.groupby("cutoff").cumcount() + 1
    frame.loc[(step == 2) | ((step == 3) & (frame.index < 450)), "good"] = np.nan
    table = printed(frame)
    assert re.fullmatch(r"<strong>.*\* - \([\d.]+\)\*+", " ".join(only(table)["good"]))
    assert ["<strong>" in cell for cell in only(table)["no-change"]] == [False, True, True]
    assert "fewer cutoffs" in table.note
    assert "150 to 300" in table.note


def test_pinball_losses_over_other_levels_are_not_ranked():
    frame = forecasts(levels=(80, 95)).drop(columns=["good-lo-80", "good-hi-80"])
    panel = only(printed(frame, "pinball", 1))
    assert panel["good"][0].startswith("(")
    assert panel["no-change"][0].startswith("<strong>")


def test_a_record_too_short_to_test_has_no_marks_and_says_so():
    table = printed(forecasts(cutoffs=35, steps=5))
    assert ["*" in cell for cell in only(table)["good"]] == [True] * 3 + [False] * 2
    assert "too short to test at 2 steps, from 4" in table.note


def test_stars_that_the_verdict_does_not_bear_out_come_with_it():
    board = WordedScoreboard(forecasts())
    assert (
        board.for_print().note.count("Despite its stars, for wti: good's record is too good") == 1
    )
    vars(board)["verdicts"] = board.verdicts.assign(skill=True)
    assert "Despite" not in board.for_print().note


def awkward():
    models = dict(zip(AWKWARD, [0.3, 3, 1, 1.1, 0.9], strict=True))
    first = forecasts(models, " ".join(AWKWARD), cutoffs=130, steps=12)
    second = forecasts({"a_very " + "long name " * 9: 0.5}, "jet", cutoffs=130, steps=2, levels=())
    second[["y", *second.columns[4:]]] *= 1000
    return pd.concat([first, second], ignore_index=True)


def test_each_series_has_its_own_panels_and_names_stay_text():
    panels = rendered(printed(awkward(), "rmse,winkler"))
    name = " ".join(AWKWARD)
    assert list(panels) == [f"{name}: RMSE", f"{name}: Winkler score of the 95% band", "jet: RMSE"]
    assert list(panels[f"{name}: RMSE"]) == ["no-change", *AWKWARD]
    assert [len(row) for row in panels["jet: RMSE"].values()] == [2, 2]


@pytest.mark.slow
def test_the_latex_compiles_fits_the_page_and_shows_every_name_and_figure(tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs LaTeX; on Debian, apt-get install texlive-latex-recommended poppler-utils")
    result = crudecast.score(awkward(), scores="rmse,mape,r2,pinball,picp,winkler,n")
    result.save(tmp_path / "table.tex")
    (tmp_path / "small.tex").write_text(printed(forecasts(), "u2").latex())
    crowd = forecasts({f"m{n}": 1 for n in range(60)}, cutoffs=5, steps=1, levels=())
    (tmp_path / "tall.tex").write_text(printed(crowd).latex())
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\begin{table}\caption{In a float}\input{small}\end{table}\input{table}"
        r"\input{tall}\end{document}"
    )
    words = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
    text = subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], cwd=tmp_path, text=True)
    text = "".join(text.replace("\N{MINUS SIGN}", "-").split())
    # The default font draws an underscore as a rule, which is no text.
    for name in ["ab5%&#1", r"{y}\input{z}", "p|q*r*<b>s</b>", "v--w", "-spread", "∗∗∗", "†††"]:  # noqa: RUF001
        assert name in text
    cells = [c for panel in result.printed.panels for r in panel.rows.values() for c in r.values()]
    assert len(cells) > 500
    assert all(cell.text in text for cell in cells)


def test_backtest_and_score_give_one_table_in_every_form(tmp_path):
    asked = {"scores": "u2,picp-95", "steps": 2}
    options = {"model": "linear", "start": "2020-11-01", "horizon": 2, "jobs": 1, "progress": False}
    past = crudecast.backtest(walk_prices(200, end="2021-02-01"), **options, **asked)
    past.save(tmp_path / "table.md")
    assert (tmp_path / "table.md").read_text() == crudecast.score(past, **asked).printed.markdown()
    assert past.to_text("latex") == past.scoreboard.for_print(**asked).latex()
    assert past.to_frame()["score"].tolist() == ["u2", "u2", "picp-95", "picp-95"]
    assert "RMSE over that of no-change" in repr(past)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": "rsme"}, "Did you mean 'rmse'"),
        ({"scores": "rmse-95"}, "Unknown score"),
        ({"scores": ""}, "Unknown score"),
        ({"scores": "picp-80"}, "picp-80 has no figure.*picp-95"),
        ({"steps": "1,9"}, "9 has no scores.*from 1 to 3"),
        ({"steps": "1.5"}, "whole number"),
        ({"scores": "mae", "table": "tests"}, "are for --table print"),
    ],
)
def test_what_cannot_be_printed_is_refused(options, message):
    with pytest.raises(crudecast.InputError, match=message):
        crudecast.score(forecasts(cutoffs=20), **options)


def test_a_step_beyond_the_horizon_is_refused_before_any_price_is_read():
    with pytest.raises(crudecast.InputError, match="11 is beyond --horizon 10"):
        crudecast.backtest("absent.csv", start="2020-01-01", steps=[1, 11])


def test_a_desk_has_no_print_table():
    with pytest.raises(crudecast.InputError, match="is a desk"):
        crudecast.score("desk.toml", scores="rmse")
