"""Views of ``decompose``, ``models`` and ``cache``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crudecast.engine.cache import LIMIT_BYTES
from crudecast.errors import flag
from crudecast.report.document import Block, Table, Text
from crudecast.views import findings
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.api.cache import CacheReport
    from crudecast.api.decomposing import Decomposed
    from crudecast.api.models import ModelList


class DecompositionView(View):
    """Each method's components, in figures and in panels."""

    result: "Decomposed"

    def answer(self) -> str:
        history, found = self.result.history, self.result.components
        counts = " and ".join(f"{len(each.parts)} by {each.method.upper()}" for each in found)
        return f"{history.name}'s {len(history):,} prices, in components: {counts}."

    def blocks(self) -> Iterator[Block]:
        formats = {"period in bars": ",.1f", "sample entropy": ".3f"}
        for each in self.result.components:
            title = each.method.upper() + findings.tuning(each)
            yield Table(title, self.result.summaries[each.method], formats)
        yield Text(
            "Each value here depends on later prices as well as earlier ones, so these components"
            " must not be inputs to a backtest. The models decompose afresh at every cutoff."
        )

    def details(self) -> Iterator[Block]:
        for each in self.result.components:
            title = f"{each.method.upper()} components"
            yield from findings.component_charts(title, each, self.result.history.unit)


class ModelsView(View):
    """Each command's models, and the settings of those named."""

    result: "ModelList"

    def answer(self) -> str:
        return f"Rows needed are for a horizon of {self.result.horizon}, with the default bands."

    def blocks(self) -> Iterator[Block]:
        for command, rows in self.result.frame.groupby("command", sort=False):
            yield Table(f"Models of {command}", rows[["model", "rows", "description"]])
        for name, frame in self.result.settings.items():
            yield Table(f"Settings of {name}", frame)
        option = flag("settings")
        yield Text(
            f"Change one with {option} part.name=VALUE, or with {option} name=VALUE in every part."
            if self.result.settings
            else "Name a model to see its settings, as in `crudecast models mxcrv`."
        )


class CacheView(View):
    """The cache's place and size."""

    result: "CacheReport"

    def answer(self) -> str:
        return (
            f"The cache in {self.result.folder} holds {self.result.frame['megabytes'].sum():,.1f}"
            f" MB. Results beyond {LIMIT_BYTES / 1e6:,.0f} MB go, the least recently used first."
        )

    def blocks(self) -> list[Block]:
        return [Table("Contents", self.result.frame, {"megabytes": ",.1f"})]
