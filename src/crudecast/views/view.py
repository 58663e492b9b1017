"""What every view is: a result's answer, its blocks, and the details for a page."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from crudecast.feeds.loading import OLD_PRICE
from crudecast.report.document import Block, Chart, Document, Fan
from crudecast.views import wording

MOST_DETAILED = 3
"""How many of a source's series get charts."""


class View:
    """Shows one result."""

    on_page = False
    """Whether the document being gathered is the page's."""

    def __init__(self, result: Any) -> None:
        self.result = result

    def answer(self) -> str:
        """Put the result in a sentence or two."""
        raise NotImplementedError

    def whole_answer(self) -> str:
        """Add to the answer what an expiry does to the prices in it."""
        rolls = self.result.rolls
        if len(rolls) == 1:
            return f"{self.answer()} {wording.roll(*rolls.values())}"
        said = (f"{name}: {wording.roll(roll)}" for name, roll in rolls.items())
        return " ".join([self.answer(), *islice(said, MOST_DETAILED)])

    def alerts(self) -> list[str]:
        """List what must be known before any figure is trusted."""
        return [note for note in self.result.notes if OLD_PRICE in note][:MOST_DETAILED]

    def gist(self) -> str:
        """Give the answer for a reader who has already been told the last price."""
        return self.answer()

    def blocks(self) -> Iterable[Block]:
        """List what the terminal, the page and the notebook all show."""
        raise NotImplementedError

    def essentials(self) -> Iterable[Block]:
        """List what to show as one part of a longer document, whose terminal has one fan."""
        return [replace(b, page_only=True) if isinstance(b, Fan) else b for b in self.blocks()]

    def details(self) -> Iterable[Block]:
        """List what only the page has room and time for."""
        return []

    def workings(self) -> Iterable[Block]:
        """List what the page folds away at its end."""
        return []

    def document(self, detailed: bool) -> Document:
        """Gather the content, for the terminal or, if ``detailed``, for the page."""
        self.on_page = detailed
        result, blocks = self.result, list(self.blocks())
        details = list(self.details()) if detailed else []
        # A page opens with a picture, even where the terminal has none.
        drawn = any(isinstance(block, Fan | Chart) for block in blocks)
        lead = int(not drawn and any(isinstance(block, Fan | Chart) for block in details[:1]))
        blocks = details[:lead] + blocks + details[lead:]
        whole = Document(
            result.title, self.whole_answer(), blocks, result.notes, result.provenance, result.label
        )
        if not detailed:
            return whole
        alerts = self.alerts()
        notes = [note for note in result.notes if note not in alerts]
        return replace(whole, notes=notes, alerts=alerts, workings=list(self.workings()))
