"""What every library function returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from crudecast.errors import InputError, unknown
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.frozen import Frozen
from crudecast.inputs import File, spare
from crudecast.market.curve import Roll
from crudecast.redaction import redacted
from crudecast.report.document import Chart, Document, Fan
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
    inputs: frozenset[File] = frozenset()
    rolls: Mapping[str, Roll] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # These quote users' names and addresses, and a result gets printed and passed on.
        facts = {name: redacted(fact) for name, fact in self.provenance.items()}
        object.__setattr__(self, "provenance", facts)
        object.__setattr__(self, "title", redacted(self.title))
        object.__setattr__(self, "notes", [redacted(note) for note in self.notes])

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
        return self.view(self).document(detailed)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as CSV, JSON, Parquet, xlsx, Markdown or LaTeX, by the path's ending.

        A workbook has that table first, and then a sheet for each of the other ``tables``.
        """
        from crudecast.report.files import write_table

        spare(self.inputs, path)
        write_table(self.exported, Path(path), self.label, self.tables)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from crudecast.report.files import write_file
        from crudecast.report.page import page

        spare(self.inputs, path)
        write_file(page(self.document(detailed=True)), Path(path))

    def plot(self, title: str | None = None) -> Any:
        """Draw the main chart, or the page's chart whose title holds ``title``, with Plotly."""
        from crudecast.report.charts import figure

        whole = self.document(detailed=True)
        charts = [b for b in (*whole.blocks, *whole.workings) if isinstance(b, Fan | Chart)]
        for chart in charts:
            if (title or "").lower() in chart.title.lower():
                return figure(chart, self.label)
        raise unknown("chart", title or "", [chart.title for chart in charts])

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
