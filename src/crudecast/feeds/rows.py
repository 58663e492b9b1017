"""A series' rows while they are cleaned: what is dropped, and what is refused."""

from dataclasses import replace

import numpy as np

from crudecast.arrays import Bools, Floats
from crudecast.errors import InputError, flag
from crudecast.feeds import cleaning, suspects
from crudecast.feeds.reading.shapes import as_text
from crudecast.feeds.reading.tables import DatedTable
from crudecast.plurals import counted

_REMEDIES = (
    f"Correct it, or give {flag('suspect')} drop to leave out such rows or {flag('suspect')} keep"
    " to use them."
)


class NothingYet(InputError):
    """A series has no price on or before the date asked for."""


class Rows:
    """A series' rows while some are being dropped, with the count for each reason."""

    def __init__(self, table: DatedTable, values: dict[str, Floats]) -> None:
        self.table, self.values = replace(table, columns=()), values
        self.dropped: dict[str, int] = {}
        self.notes: list[str] = []

    def drop(self, unwanted: Bools, reason: str) -> None:
        """Leave rows out, with a note."""
        if not unwanted.any():
            return
        count = self.dropped[reason] = int(unwanted.sum())
        newest = self.table.dates[unwanted][-1].astype("M8[D]")
        when = f"{'the last on ' if count > 1 else ''}{newest}"
        self.notes.append(f"Dropped {counted(count, 'row')} ({when}): {reason}.")
        if unwanted.all():
            raise NothingYet(
                f"{self.table.label} has no prices left. {' '.join(self.notes)} "
                f"Check the file, or choose another column with {flag('column')}."
            )
        self.table = self.table.take(~unwanted)
        self.values = {role: values[~unwanted] for role, values in self.values.items()}

    def refusal(self, row: int, trouble: str) -> InputError:
        """Word an error that starts with a row's line and date."""
        table = self.table
        where = f"{table.label}, {table.place} {table.lines[row]}"
        return InputError(f"{where}: {cleaning.written(table.dates[row])} {trouble}")


def screen_dates(rows: Rows, today: np.datetime64, suspect: str | None) -> None:
    """Refuse the rows with a mistyped year, or drop them if asked to."""
    dates = rows.table.dates
    first = len(dates) - suspects.suspect_dates(dates, today)
    if first < len(dates) and suspect is None:
        raise rows.refusal(
            first,
            f"comes long after the date before it, {cleaning.written(dates[first - 1])}, so its "
            f"year looks mistyped. {_REMEDIES}",
        )
    rows.drop(np.arange(len(dates)) >= first, "a date that cannot be right")


def screen_prices(rows: Rows, suspect: str | None) -> None:
    """Refuse the prices that cannot be right, or drop them if asked to; blank such bars."""
    close = rows.values["close"]
    wrong = np.zeros(len(close), bool)
    for start, stop, lasting in suspects.suspect_prices(close):
        wrong[start:stop] = True
        if suspect == "drop" and not lasting:
            continue
        jump = f"has a price of {as_text(close[start])} after {as_text(close[start - 1])}"
        if lasting:
            raise rows.refusal(
                start,
                f"{jump}, and it stays there for {counted(stop - start, 'row')}, as if the unit "
                "had changed. Convert the prices to one unit or delete the earlier rows, since "
                f"{flag('suspect')} drop would leave only old prices. If it is real, give "
                f"{flag('suspect')} keep.",
            )
        cause = "a slipped decimal point or another unit" if close[start] else "a missing price"
        raise rows.refusal(start, f"{jump}, which looks like {cause}. {_REMEDIES}")
    rows.drop(wrong, "a price that cannot be right")
    for role, far in suspects.suspect_bars(rows.values):
        if far.any():
            rows.values[role] = np.where(far, np.nan, rows.values[role])
            rows.notes.append(
                f"Took the {role} as missing in {counted(far.sum(), 'row')} where it is many times "
                f"off the close, such as {rows.table.place} {rows.table.lines[far][-1]}."
            )
