"""A table for print, with models down and steps across, in LaTeX, Markdown and plain text."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

import pandas as pd

from crudecast.report import markup
from crudecast.report.cells import MISSING
from crudecast.report.document import Block, Table, Text
from crudecast.report.markup import latex_text, markdown_text

T = TypeVar("T")

DAGGER = "†"
LINE = 72
"""The digits that fit across the text of LaTeX's article class, in small type."""
PAGE_LINES = 38
_GAP = 2.6
"""The space between two columns, in digits."""
_LONGEST_NAME = 28
"""A longer one is wrapped."""
_TITLE_LINES = 2


class Cell(NamedTuple):
    """A number in words, whether it is the ``best`` in its column, and its stars or daggers."""

    text: str = MISSING
    best: bool = False
    marks: str = ""


class ScorePanel(NamedTuple):
    """One score of one series: each model's cells, by step."""

    series: str
    title: str
    steps: Sequence[int]
    rows: Mapping[str, Mapping[int, Cell]]

    def table(
        self, steps: Sequence[int], name: Callable[[str], str], cell: Callable[[Cell], str]
    ) -> list[list[str]]:
        """Write out the rows at some steps."""
        return [
            [name(model), *(cell(row.get(step, Cell())) for step in steps)]
            for model, row in self.rows.items()
        ]


@dataclass(frozen=True, eq=False)
class PrintTable:
    """Panels of scores, and the note that explains their marks.

    Attributes:
        frame: The same figures in full, with a row for each cell.
        best: What it takes to be picked out, to follow "Bold:".
        note: The other marks, the tests and the sample.
    """

    panels: Sequence[ScorePanel]
    frame: pd.DataFrame
    best: str
    note: str

    def latex(self) -> str:
        """Give the tables and their note, which need only the booktabs package.

        Steps that do not fit across a page, and panels that do not fit down one, go on in another
        ``tabular``.
        """
        tabulars = [
            _tabular(panels, steps)
            for _, series in groupby(self.panels, lambda panel: panel.series)
            for panels in _pages(list(series))
            for steps in _runs(panels)
        ]
        note = latex_text(f"Bold: {self.best} {self.note}").replace(DAGGER, r"$\dagger$")
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\par\begingroup\small\setlength{\parindent}{0pt}",
            *(f"{tabular}\n\\par\\medskip" for tabular in tabulars),
            rf"\footnotesize {note}",
            r"\par\endgroup",
        ]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """Give a titled table for each panel, and then the note."""

        def cell(each: Cell) -> str:
            return (f"**{each.text}**" if each.best else each.text) + markdown_text(each.marks)

        parts = []
        for panel in self.panels:
            rows = [_header(panel.steps), *panel.table(panel.steps, markdown_text, cell)]
            parts.append(f"**{markdown_text(_title(panel).strip())}**\n")
            parts.append(markup.markdown_table(rows, _numeric(panel.steps)))
        return "\n".join([*parts, markdown_text(f"Bold: {self.best} {self.note}") + "\n"])

    def blocks(self) -> Iterator[Block]:
        """Give the same for the terminal and the page, whose tables have no bold."""

        def cell(each: Cell) -> str:
            return (f"[{each.text}]" if each.best else each.text) + each.marks

        for panel in self.panels:
            rows = panel.table(panel.steps, str, cell)
            yield Table(_title(panel), pd.DataFrame(rows, columns=_header(panel.steps)))
        yield Text(f"In square brackets: {self.best} {self.note}", aside=True)

    def _repr_markdown_(self) -> str:
        return self.markdown()


def _title(panel: ScorePanel) -> str:
    return f"{panel.series}: {panel.title}"


def _header(steps: Sequence[int]) -> list[str]:
    return ["Model", *(f"Step {step}" for step in steps)]


def _numeric(steps: Sequence[int]) -> list[bool]:
    return [False, *(True for _ in steps)]


def _pages(panels: Sequence[ScorePanel]) -> list[list[ScorePanel]]:
    """Group one series' panels so that each group fits on a page, parting any that cannot."""
    pages: list[list[ScorePanel]] = [[]]
    for panel in panels:
        rows = list(panel.rows.items())
        for run in _even_runs(rows, math.ceil(_lines(panel) / PAGE_LINES)):
            part = panel._replace(rows=dict(run))
            if pages[-1] and sum(map(_lines, [*pages[-1], part])) > PAGE_LINES:
                pages.append([])
            pages[-1].append(part)
    return pages


def _lines(panel: ScorePanel) -> int:
    return _TITLE_LINES + sum(math.ceil(len(model) / _LONGEST_NAME) for model in panel.rows)


def _even_runs(items: Sequence[T], count: int) -> list[Sequence[T]]:
    length = math.ceil(len(items) / count)
    return [items[first : first + length] for first in range(0, len(items), length)]


def _runs(panels: Sequence[ScorePanel]) -> list[Sequence[int]]:
    """Divide the steps evenly into the fewest runs that fit across a page."""
    steps = panels[0].steps
    cells = [cell for panel in panels for row in panel.rows.values() for cell in row.values()]
    widest = max((len(cell.text) for cell in cells), default=1)
    column = widest + max((len(cell.marks) for cell in cells), default=0) + _GAP
    most = max(1, int((LINE - _name_width(panels)) / column))
    return _even_runs(steps, math.ceil(len(steps) / most))


def _name_width(panels: Sequence[ScorePanel]) -> float:
    """The room for the longest name, in digits, than which letters are a little wider."""
    return 1.1 * min(max(len(model) for panel in panels for model in panel.rows), _LONGEST_NAME)


def _tabular(panels: Sequence[ScorePanel], steps: Sequence[int]) -> str:
    """Each step has two columns, so that the digits line up whatever marks follow them."""

    def cell(each: Cell) -> str:
        text = "--" if each.text == MISSING else each.text.replace("-", "$-$")
        marks = each.marks.replace(DAGGER, r"\dagger")
        return (rf"\textbf{{{text}}}" if each.best else text) + (
            rf" & $^{{{marks}}}$" if marks else " &"
        )

    def across(text: str) -> str:
        # A \multicolumn would give all the spare width to the last column.
        box = rf"\parbox[t]{{\linewidth}}{{\raggedright\strut{text}\strut}}"
        return rf"\makebox[0pt][l]{{{box}}} \\"

    def name(model: str) -> str:
        return rf"\raggedright {latex_text(model)}" if wraps else latex_text(model)

    wraps = any(len(model) > _LONGEST_NAME for panel in panels for model in panel.rows)
    names = rf"p{{{_name_width(panels) / 2:.1f}em}}" if wraps else "l"
    numbers = r"@{\extracolsep{\fill}\quad}r@{\extracolsep{0pt}}l" * len(steps)
    lines = [
        rf"\begin{{tabular*}}{{\linewidth}}{{@{{}}{names}{numbers}@{{}}}}",
        r"\toprule",
        across(rf"\textbf{{{latex_text(panels[0].series)}}}"),
        " & ".join(["Steps ahead", *(f"{step} &" for step in steps)]) + r" \\",
    ]
    for panel in panels:
        lines += [r"\midrule", across(rf"\textit{{{latex_text(panel.title)}}}")]
        lines += markup.latex_rows(panel.table(steps, name, cell), _numeric(steps))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular*}"])
