"""The view of ``brief``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crudecast.report.document import Block, Heading, Table, Text
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.briefing import Brief


class BriefView(View):
    """The forecast, what has changed, and then each other part in short."""

    result: "Brief"

    def answer(self) -> str:
        return self.result.parts["Forecast"].answer()

    def blocks(self) -> Iterator[Block]:
        (_, first), *others = (
            (title, part.view(part)) for title, part in self.result.parts.items()
        )
        yield from first.blocks()
        yield from (Heading("Since the previous close"), Table("What changed", self.result.frame))
        for title, view in others:
            yield from (Heading(title), Text(view.gist()), *view.essentials())
