"""The view of a desk."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crudecast.report.document import Block, Heading, Table, Text
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.desk_page import DeskPage


class DeskView(View):
    """What went wrong, and then each series and book."""

    result: "DeskPage"

    def answer(self) -> str:
        said = [f"{name} failed. {why}" for name, why in self.result.failed.items()]
        said += [f"{name} is out of date." for name in self.result.stale]
        return " ".join(said) or "Every price is up to date."

    def blocks(self) -> Iterator[Block]:
        for name, each in {**self.result.briefs, **self.result.books}.items():
            yield from (Heading(name), Text(each.answer()))
        yield Table("Since the last run", self.result.changes)
        yield Table("The record as issued", self.result.record)
