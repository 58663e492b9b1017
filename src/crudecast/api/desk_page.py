"""The desk's page: every series and book of one morning."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.api.book_risk import BookRisk
from crudecast.api.briefing import Brief
from crudecast.api.result import Result
from crudecast.views.desk import DeskView

CHANGES = ("series", "item", "previous", "now", "previous_cutoff")
RECORD = (
    *("series", "kind", "live", "issued", "scored"),
    *("held_80", "held_95", "error_ratio", "breaches"),
)


class Stale(NamedTuple):
    """The date of a series' ``last`` price, and that of the newest one that was ``due``."""

    last: np.datetime64
    due: np.datetime64


class DeskPage(Result):
    """All that a desk asked. Every mapping, and the column ``series``, has the desk's own keys.

    Attributes:
        briefs: Each series that was answered, in the page's order.
        books: Each book that was answered.
        failed: Why each of the others was not.
        stale: The series and books whose prices are older than their source's timetable allows.
        changes: ``CHANGES``, since the last run. The items are ``price``; ``forecast``, ``low``
            and ``high`` (the 80% band) at the horizon; ``outlook``, the last month's average;
            ``bill``, hedged if it is; and ``var``. ``previous`` is NaN on a first run.
        record: ``RECORD``, as issued. ``kind`` is ``forecast``, ``outlook`` or ``var``; ``live``
            is false for entries made later; ``issued``, ``scored`` and ``breaches`` are counts;
            ``held_80`` and ``held_95`` are shares of 1; and ``error_ratio`` is the RMSE over
            no-change's. What does not apply is NaN.
        today: The day that the page is for.
    """

    view = DeskView

    briefs: Mapping[str, Brief]
    books: Mapping[str, BookRisk]
    failed: Mapping[str, str]
    stale: Mapping[str, Stale]
    changes: pd.DataFrame
    record: pd.DataFrame
    today: np.datetime64

    @property
    def exit_status(self) -> int:
        """3 if anything failed or is stale."""
        return 3 if self.failed or self.stale else 0
