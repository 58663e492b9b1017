"""Views of a desk's ledger, and of a new desk."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crudecast.plurals import counted
from crudecast.report.document import Block, Table, Text
from crudecast.views.view import View

if TYPE_CHECKING:
    from crudecast.desk.scoring import LedgerScores
    from crudecast.desk.starting import NewDesk

_HEADINGS = {"held_80": "in 80%", "held_95": "in 95%", "error_ratio": "error ratio"}
_FORMATS = {"in 80%": ".0%", "in 95%": ".0%", "error ratio": ".2f", "breaches": ".0f"}


class LedgerView(View):
    """The live record, that of the entries made later, and the newest changes."""

    result: "LedgerScores"

    def answer(self) -> str:
        record = self.result.tables["record"]
        live, later = (record[record["live"] == each] for each in (True, False))
        said = [
            f"{counted(int(rows['issued'].sum()), 'answer')} {how}, {rows['scored'].sum():,} with"
            " an outcome so far."
            for rows, how in ((live, "issued live"), (later, "made after the day"))
            if len(rows)
        ]
        return " ".join(said if len(live) else ["Nothing has been issued live.", *said])

    def blocks(self) -> Iterator[Block]:
        tables = self.result.tables
        record = tables["record"].rename(columns=_HEADINGS)
        for live, title in ((True, "Issued live"), (False, "Made after the day")):
            if len(rows := record[record["live"] == live]):
                yield Table(title, rows.drop(columns="live").dropna(axis=1, how="all"), _FORMATS)
        if record["error ratio"].notna().any():
            yield Text(
                "The error ratio is the root mean squared error over no-change's, with all"
                " horizons pooled: under 1 is better."
            )
        if len(changes := tables["changes"].dropna(subset="previous")):
            yield Table(
                "Since the run before", changes.rename(columns={"previous_cutoff": "since"})
            )
        if self.result.chosen not in ("scores", "record") and len(self.result.frame):
            yield Table(f"The last rows of {self.result.chosen}", self.result.frame.tail(10))


class NewDeskView(View):
    """What was written, and what to do next."""

    result: "NewDesk"

    def answer(self) -> str:
        return f"Now `{self.result.next_command}` writes its page, with no network."

    def blocks(self) -> list[Block]:
        return [Table("Written", self.result.frame)]
