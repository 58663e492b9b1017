"""What every library function returns."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from crudecast.errors import unknown
from crudecast.inputs import File, spare
from crudecast.redaction import redacted
from crudecast.report.document import Block, Chart, Document, Fan

MOST_DETAILED = 3
"""How many of a source's series get charts."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A table, and the words and charts that explain it.

    Attributes:
        notes: What was dropped, assumed or left out on the way.
        provenance: The data's span and digest, the settings, the version and the command.
        label: A warning that goes on every table and chart; set by hindsight alone.
        inputs: The files that were read, which ``save`` and ``report`` refuse to overwrite.
    """

    frame: pd.DataFrame
    title: str
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)
    label: str = ""
    inputs: frozenset[File] = frozenset()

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

    def to_frame(self) -> pd.DataFrame:
        """Give the result's table, which is what ``--output`` writes."""
        return self.frame.copy()

    def answer(self) -> str:
        """Put the result in a sentence."""
        raise NotImplementedError

    def blocks(self) -> list[Block]:
        """List what every view shows."""
        raise NotImplementedError

    def details(self) -> list[Block]:
        """List what only the page has room and time for."""
        return []

    def document(self, detailed: bool = False) -> Document:
        """Gather the content, for the terminal or, if ``detailed``, for the page."""
        blocks, details = self.blocks(), self.details() if detailed else []
        # A page opens with a picture, even where the terminal has none.
        drawn = any(isinstance(block, Fan | Chart) for block in blocks)
        lead = int(not drawn and any(isinstance(block, Fan | Chart) for block in details[:1]))
        blocks = details[:lead] + blocks + details[lead:]
        return Document(self.title, self.answer(), blocks, self.notes, self.provenance, self.label)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as CSV, JSON, Parquet, xlsx, Markdown or LaTeX, by the path's ending."""
        from crudecast.report.files import write_table

        spare(self.inputs, path)
        write_table(self.frame, Path(path), self.label)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from crudecast.report.files import write_file
        from crudecast.report.page import page

        spare(self.inputs, path)
        write_file(page(self.document(detailed=True)), Path(path))

    def plot(self, title: str | None = None) -> Any:
        """Draw the main chart, or the page's chart whose title holds ``title``, with Plotly."""
        from crudecast.report.charts import figure

        charts = [b for b in self.document(detailed=True).blocks if isinstance(b, Fan | Chart)]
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
