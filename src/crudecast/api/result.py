"""What every library function returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from crudecast.api.printing import score_names, step_numbers
from crudecast.errors import InputError, flag
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.frozen import Frozen
from crudecast.inputs import File, spare
from crudecast.market.curve import Roll
from crudecast.notes import Note
from crudecast.redaction import redacted
from crudecast.report.destinations import (
    FIGURE_ENDINGS,
    TEXT_ENDINGS,
    check_chart,
    check_destination,
    write_file,
)
from crudecast.report.document import Chart, Document, Fan
from crudecast.report.files import as_text, write_table
from crudecast.report.print_table import PrintTable
from crudecast.views.printing import print_table
from crudecast.views.verdicts import verdict_table
from crudecast.views.view import View


class Result(Frozen):
    """Finished data. Its ``view`` puts it into words and charts.

    Attributes:
        notes: What was dropped, assumed or left out on the way.
        provenance: The data's span and digest, the settings, the version and the command.
        label: A warning that goes on every table and chart; set by hindsight alone.
        tables: Where there are several, each by the name that ``--table`` takes.
        chosen: Which of those was asked for in place of ``frame``.
        printed: The table for print, if that is the one asked for.
        inputs: The files that were read, which ``save`` and ``report`` refuse to overwrite.
        rolls: By series, what the expiries within the horizon do to the quote.
    """

    view: ClassVar[type[View]]

    frame: pd.DataFrame
    title: str
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)
    label: str = ""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    chosen: str | None = None
    printed: PrintTable | None = None
    inputs: frozenset[File] = frozenset()
    rolls: Mapping[str, Roll] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # These quote users' names and addresses, and a result gets printed and passed on.
        facts = {name: redacted(fact) for name, fact in self.provenance.items()}
        object.__setattr__(self, "provenance", facts)
        object.__setattr__(self, "title", redacted(self.title))
        object.__setattr__(self, "notes", [Note.of(note).redacted() for note in self.notes])

    @property
    def exit_status(self) -> int:
        """What the command exits with."""
        return 0

    @property
    def exported(self) -> pd.DataFrame:
        """The table that was asked for."""
        return self.frame if self.chosen is None else self.tables[self.chosen]

    def to_frame(self) -> pd.DataFrame:
        """Give the result's table, which is what ``--output`` writes."""
        return self.exported.copy()

    def answer(self) -> str:
        """Put the result in a sentence."""
        return self.view(self).whole_answer()

    def document(self, detailed: bool = False) -> Document:
        """Gather the content, for the terminal or, if ``detailed``, for the page."""
        whole = self.view(self).document(detailed)
        if self.printed is None:
            return whole
        return replace(whole, blocks=[*whole.blocks, *self.printed.blocks()])

    def to_text(self, format: str) -> str:
        """Give the table as ``csv``, ``json``, ``markdown`` or ``latex``."""
        if self.printed and format in ("latex", "markdown"):
            return getattr(self.printed, format)()
        return as_text(self.exported, format, self.label)

    def save(self, path: str | PathLike[str], chart: str | int | None = None) -> None:
        """Write the table or a chart, in the format that the path's ending names.

        A table is CSV, JSON, Parquet, xlsx, Markdown or LaTeX. A workbook has that table first,
        and then a sheet for each of the other ``tables``. A chart is SVG or PDF, and is chosen as
        for ``plot``.
        """
        spare(self.inputs, path)
        check_chart(chart, path)
        path = check_destination(Path(path))
        ending = path.suffix.lower()
        if ending in FIGURE_ENDINGS:
            from crudecast.report.figures import drawn

            write_file(drawn(self._chart(chart), self.label, ending[1:]), path)
        elif self.printed and ending in (".md", ".tex"):
            write_file(self.to_text(TEXT_ENDINGS[ending]), path)
        else:
            write_table(self.exported, path, self.label, self.tables)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from crudecast.report.page import page

        spare(self.inputs, path)
        write_file(page(self.document(detailed=True)), Path(path))

    def charts(self) -> dict[int, str]:
        """Give the titles of the page's charts, by the numbers that ``plot`` and ``save`` take."""
        return {number: chart.title for number, chart in enumerate(self._charts, 1)}

    def plot(self, title: str | int | None = None) -> Any:
        """Draw the main chart with Plotly, or the one with that number or words in its title."""
        from crudecast.report.charts import figure

        return figure(self._chart(title), self.label)

    @cached_property
    def _charts(self) -> list[Fan | Chart]:
        whole = self.document(detailed=True)
        return [b for b in (*whole.blocks, *whole.workings) if isinstance(b, Fan | Chart)]

    def _chart(self, wanted: str | int | None) -> Fan | Chart:
        titles, words = self.charts(), str(1 if wanted is None else wanted).lower()
        if not titles:
            raise InputError(f"{self.title} has no chart. Save its table instead, such as to .csv.")
        found = [n for n, title in titles.items() if words in (str(n), title.lower())]
        # Words that are a number would match any title with a level or a date in it.
        if not words.isdecimal():
            found += [n for n, title in titles.items() if words in title.lower()]
        if not found:
            listed = "; ".join(f"{number}, {title}" for number, title in titles.items())
            raise InputError(
                f"Unknown chart {wanted!r}. Give {flag('chart')} a number or some words of a title:"
                f" {listed}."
            )
        return self._charts[found[0] - 1]

    def __repr__(self) -> str:
        from crudecast.report.terminal import render

        return "\n".join([render(self.document()), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        from crudecast.report.page import fragment

        return fragment(self.document())


@dataclass(frozen=True, eq=False)
class WordedScoreboard(Scoreboard):
    """A scoreboard as results give it, which can also put its verdicts into words."""

    def __post_init__(self) -> None:
        needed = ["unique_id", "ds", "cutoff", "y", BENCHMARK]
        if missing := ", ".join(name for name in needed if name not in self.frame):
            raise InputError(f"The table has no column {missing}. Give it to `crudecast.score`.")

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each ``unique_id`` and ``model``: ``skill``, and the ``verdict`` in a sentence."""
        return verdict_table(self)

    def for_print(
        self,
        scores: str | Sequence[str] | None = None,
        steps: str | int | Sequence[int] | None = None,
    ) -> PrintTable:
        """Lay out some ``scores`` with models down and ``steps`` across, for LaTeX or Markdown.

        By default, RMSE and MAE at every step.
        """
        return print_table(
            self,
            None if scores is None else score_names(scores, flag("scores")),
            None if steps is None else step_numbers(steps, flag("steps")),
        )
