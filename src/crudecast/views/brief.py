"""The view of ``brief``: the desk's page, for one series."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from crudecast.dates import day
from crudecast.report.document import Block, Chart, Document, Fan, Glance, Heading, Text
from crudecast.views import findings, glance, leads, market_panels, verdicts
from crudecast.views.forecasts import ForecastView
from crudecast.views.view import MarketNote

if TYPE_CHECKING:
    from crudecast.api.briefing import Brief


class MorningNote(MarketNote):
    """The terminal has the page's own words."""

    def whole_answer(self) -> str:
        return self.answer()  # A roll is explained beside its fan.

    def document(self, detailed: bool) -> Document:
        return replace(super().document(detailed), alerts=self.alerts())


class BriefView(MorningNote):
    """The market at a glance, its panels, and each part's own figures folded away."""

    result: "Brief"

    def answer(self) -> str:
        about = (self.result.lead, self.result.history, day)
        return " ".join([leads.last_price(*about), leads.likely(*about), self.gist()])

    def gist(self) -> str:
        history = self.result.history
        found = self.result.forecast.found[history.name]
        pending = findings.pending(found, history, "the prices that it follows")
        return f"{leads.level(self.result.lead, history, day, named=False)} {pending}".rstrip()

    def blocks(self) -> Iterator[Block]:
        yield Glance([glance.market(self.result)])
        yield from market_panels.panels(self.result, self.result.changes)
        yield from glance.coming_up(self.result.coming)

    def workings(self, prefix: str = "") -> Iterator[Block]:
        """Give each part's own words and tables; the page has drawn their charts."""
        (title, _), *others = self.result.parts.items()
        history, verdict = self.result.history, self.result.lead.verdict
        yield Heading(prefix + title)
        yield Text(f"Recent record: {verdicts.sentence(verdict)}")
        yield from ForecastView(self.result.forecast).findings(history)
        for title, part in others:
            if title == "Position" or (title == "Price odds" and self.result.odds_asked):
                continue
            view = part.view(part)
            yield from (Heading(prefix + title), Text(view.gist()))
            yield from (each for each in view.essentials() if not isinstance(each, Fan | Chart))
