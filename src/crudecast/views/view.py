"""What every view is: a result's answer, its blocks, and the details for a page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar

from crudecast.dates import day
from crudecast.market.history import History
from crudecast.notes import About, Note
from crudecast.report.document import Block, Chart, Document, Fan, Heading, Text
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
        return " ".join([self.answer(), *rolls_in(self.result, str)])

    def alerts(self) -> list[str]:
        """List what must be known before any figure is trusted."""
        return [*notes_on(self.result, About.OLD_PRICE)[:MOST_DETAILED]]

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

    def page_blocks(self) -> Iterable[Block]:
        """List what the page shows unfolded."""
        blocks, details = list(self.blocks()), list(self.details())
        # A page opens with a picture, even where the terminal has none.
        drawn = any(isinstance(block, Fan | Chart) for block in blocks)
        lead = int(not drawn and any(isinstance(block, Fan | Chart) for block in details[:1]))
        return details[:lead] + blocks + details[lead:]

    def workings(self) -> Iterable[Block]:
        """List what the page folds away at its end."""
        return []

    def notes(self) -> list[Note]:
        """List the notes that the page must say somewhere."""
        return list(map(Note.of, self.result.notes))

    def document(self, detailed: bool) -> Document:
        """Gather the content, for the terminal or, if ``detailed``, for the page."""
        self.on_page = detailed
        result, blocks = self.result, list(self.page_blocks() if detailed else self.blocks())
        whole = Document(
            result.title, self.whole_answer(), blocks, result.notes, result.provenance, result.label
        )
        if not detailed:
            return whole
        alerts = self.alerts()
        said = {*alerts, *(block.words for block in blocks if isinstance(block, Text))}
        notes = [note for note in self.notes() if said.isdisjoint([note, note.plain or note])]
        return replace(whole, notes=notes, alerts=alerts, workings=list(self.workings()))


class MarketNote(View):
    """Its page is for a reader who does not run crudecast, so the terminal's tables fold away."""

    def dating(self, history: History) -> wording.Dating:
        """Choose how dates are written: as spoken on the page, and else as in tables."""
        return day if self.on_page else history.calendar.label

    def whole_answer(self) -> str:
        return self.answer() if self.on_page else super().whole_answer()

    def alerts(self) -> list[str]:
        return [note.plain for note in notes_on(self.result, About.OLD_PRICE)][:MOST_DETAILED]

    def workings(self) -> Iterable[Block]:
        return (block for block in self.blocks() if not isinstance(block, Fan | Chart))

    def document(self, detailed: bool) -> Document:
        whole = super().document(detailed)
        if detailed and (technical := type(self)(self.result).whole_answer()) != whole.answer:
            whole = replace(whole, workings=[Text(technical), *whole.workings])
        return replace(whole, market_note=True)


class SeriesNote(MarketNote):
    """A market note that takes each of a result's ``histories`` in turn."""

    several: ClassVar[str]
    """The answer for several series, with a place for their number."""

    def answer(self) -> str:
        histories = self.result.histories
        if len(histories) > 1:
            return self.several.format(len(histories))
        return self.sentence(histories[0])

    def sentence(self, history: History) -> str:
        """Answer for one series: by default its last close, and then its ``gist``."""
        return f"{wording.closed_at(history, self.dating(history))} {self.gist(history)}"

    def gist(self, history: History | None = None) -> str:
        """Give the answer without the last price, for one series or the first."""
        return super().gist()

    def opening(self, history: History) -> list[Block]:
        """Head a series' part, unless it is alone and the answer has already done so."""
        if len(self.result.histories) == 1:
            return []
        return [Heading(history.name), Text(self.sentence(history))]


def notes_on(result: Any, *subjects: About) -> list[Note]:
    """Pick a result's notes by what they concern."""
    return [note for note in map(Note.of, result.notes) if note.about in subjects]


def beside(result: Any, *subjects: About) -> Iterator[Text]:
    """Say a result's notes on some subjects here, in plain words, and so not at the page's end."""
    return (Text(note.plain, aside=True) for note in notes_on(result, *subjects) if note.plain)


def rolls_in(result: Any, dated: wording.Dating) -> list[str]:
    """Say what expiries do to a result's prices."""
    return [
        wording.series_prefix(name, result.rolls) + wording.roll(roll, dated)
        for name, roll in islice(result.rolls.items(), MOST_DETAILED)
    ]


def beside_fan(result: Any, *subjects: About) -> Iterator[Text]:
    """Say what a reader of a chart of prices must know: any roll, and the notes on those prices."""
    yield from (Text(words, aside=True) for words in rolls_in(result, day))
    yield from beside(result, About.PRICE, *subjects)
