"""Tables in Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from crudecast.redaction import plain
from crudecast.report import cells

Rows = Sequence[Sequence[str]]

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # The default roman font has only curly quotes, and \textquotedbl needs another encoding.
        '"': r"\texttt{\char34}",
    }
)


def latex_text(text: str) -> str:
    """Escape text, part the pairs that TeX would join, and give a number its minus sign."""
    parted = re.sub(r"([-',])(?=\1)", r"\1{}", plain(text).translate(_LATEX))
    return re.sub(r"^-(?=\d)", "$-$", parted)


def markdown_text(text: str) -> str:
    """Escape what CommonMark, GitHub or Pandoc would read as markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$^@]", r"\\\g<0>", plain(text))


def latex_rows(rows: Rows, numeric: Sequence[bool]) -> list[str]:
    """Give a line of a ``tabular`` for each row of cells that are already escaped."""
    return [" & ".join(row) + r" \\" for row in _aligned(rows, numeric)]


def markdown_table(rows: Rows, numeric: Sequence[bool]) -> str:
    """Give a table of cells that are already escaped, the first row being its header."""
    header, *body = _aligned(rows, numeric)
    rule = [
        "-" * (len(name) - 1) + (":" if right else "-")
        for name, right in zip(header, numeric, strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def markdown(frame: pd.DataFrame, label: str) -> str:
    """Give a frame, rounded for reading, under its ``label``."""
    warning = f"**{markdown_text(label.strip())}**\n\n" if label else ""
    return warning + markdown_table(*_escaped(frame, markdown_text))


def latex(frame: pd.DataFrame, label: str) -> str:
    """Give a frame as a ``tabular`` that needs the booktabs package."""
    table, numeric = _escaped(frame, latex_text)
    header, *rows = latex_rows(table, numeric)
    sides = "".join("r" if right else "l" for right in numeric)
    warning = rf"\multicolumn{{{len(sides)}}}{{l}}{{\textbf{{{latex_text(label)}}}}} \\"
    lines = [
        rf"\begin{{tabular}}{{{sides}}}",
        *([warning] if label else []),
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(frame: pd.DataFrame, escape: Callable[[str], str]) -> tuple[Rows, list[bool]]:
    table = cells.columns(frame)
    columns = (map(escape, (column.name, *column.cells)) for column in table)
    return list(zip(*columns, strict=True)) or [()], [column.numeric for column in table]


def _aligned(rows: Rows, numeric: Sequence[bool]) -> Rows:
    """Pad the cells, so that the source is readable too."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if right else str.ljust for right in numeric]
    return [
        [pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)]
        for row in rows
    ]
