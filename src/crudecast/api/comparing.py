"""``outlook --compare``: which of someone else's issues stands beside which of our cutoffs."""

import numpy as np
import pandas as pd

from crudecast.api.requests import OutlookRequest
from crudecast.api.run import Run
from crudecast.arrays import Dates, Ints
from crudecast.book.bill import check_unit
from crudecast.errors import InputError, flag
from crudecast.evaluation.rivals import Rival, rival_name
from crudecast.feeds.issues import read_issues
from crudecast.market.calendars import ONE_DAY, ONE_MONTH
from crudecast.market.history import History
from crudecast.market.months import month_ends
from crudecast.plurals import counted

_OLD_DAYS = 45


class Comparing:
    """The issues that a request can use, chosen and checked before any model runs."""

    def __init__(self, run: Run[OutlookRequest], history: History, model: str, months: int) -> None:
        issues = read_issues(run.request.compare, run.request, history)
        self._run, self._history, self._name = run, history, rival_name(issues.name, model)
        self._note(*issues.notes)
        self._rows = (self._newest if run.request.live else self._past)(issues.rows, months)
        for row, prices in self._rows.groupby("row")["price"]:
            check_unit(flag("compare"), prices.median(), history.rows(0, row + 1))

    @property
    def rival(self) -> Rival:
        """The column's name and the newest issue."""
        issued = self._rows["issued"].max()
        return Rival(self._name, None if pd.isna(issued) else issued)

    def cutoffs(self, ready: int) -> Ints:
        """Give the last close on or before each issue."""
        rows = np.unique(self._rows["row"])
        if rows[0] < ready:
            raise InputError(
                f"{self._history.name} has too few rows by the issue of"
                f" {self._rows['issued'].min():%Y-%m-%d}. Give a later {flag('start')}."
            )
        return rows

    def beside(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add their column to a table of outlooks."""
        rows = self._rows.assign(cutoff=self._history.dates[self._rows["row"]])
        wanted = pd.MultiIndex.from_arrays([table["cutoff"], table["ds"].dt.to_period("M")])
        theirs = rows.set_index(["cutoff", "month"])["price"].reindex(wanted)
        return table.assign(**{self._name: theirs.to_numpy()})

    def shared(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add their column, and keep the rows that they and any curve both forecast."""
        table = self.beside(table).dropna(subset=self._name)
        kept = table.dropna(subset=table.columns.intersection(["curve"]))
        if lost := table["cutoff"].nunique() - kept["cutoff"].nunique():
            self._note(f"Left out {counted(lost, 'issue')} with no curve, to score all alike.")
        return kept.reset_index(drop=True)

    def _note(self, *notes: str) -> None:
        self._run.notes += [f"{self._name}: {note}" for note in notes]

    def _newest(self, rows: pd.DataFrame, months: int) -> pd.DataFrame:
        today = pd.Timestamp(self._history.dates[-1]).normalize()
        if rows["issued"].notna().any():
            rows = self._known(rows, today)
            issued = rows["issued"].max()
            rows = rows[rows["issued"] == issued]
            if (age := (today - issued).days) > _OLD_DAYS:
                self._note(f"Its newest issue, of {issued:%Y-%m-%d}, is {age:,} days old.")
        else:
            self._note(f"It has no column 'issued', so is taken as known on {today:%Y-%m-%d}.")
        wanted = pd.period_range(today, periods=months + 1, freq="M")
        shown, last = rows[rows["month"].isin(wanted)], rows["month"].max()
        if shown.empty:
            raise InputError(
                f"{flag('compare')} forecasts {rows['month'].min()} to {last}, and the outlook runs"
                f" from {wanted[0]} to {wanted[-1]}. Give a forecast of those months, or change"
                f" {flag('as_of')} or {flag('months')}."
            )
        if len(lacking := wanted[~wanted.isin(shown["month"])]):
            self._note(f"It has no price for {_runs(lacking)}.")
        if last > wanted[-1]:
            self._note(f"It goes on to {last}; a larger {flag('months')} shows more.")
        if (shown["span"] > 1).any():
            self._note("A quarter's or a year's price stands for each of its months.")
        return shown.assign(row=len(self._history) - 1)

    def _past(self, rows: pd.DataFrame, months: int) -> pd.DataFrame:
        request, history = self._run.request, self._history
        compare, start = flag("compare"), flag("start")
        if rows["issued"].isna().any():
            raise InputError(
                f"{start} scores each forecast from its day of issue, and {compare} has no column"
                f" 'issued'. Add it, or leave out {start}."
            )
        closed = _closing_days(history)
        rows = self._known(rows, pd.Timestamp(closed[-1]))
        span = f"{rows['issued'].min():%Y-%m-%d} to {rows['issued'].max():%Y-%m-%d}"
        first = max(closed[0], request.start.astype("M8[D]"))
        rows = rows[rows["issued"].between(first, request.end or closed[-1])]
        issues = rows["issued"].nunique()
        at = closed.searchsorted(rows["issued"].to_numpy("M8[D]"), "right") - 1
        ahead = rows["month"].array.asi8 - history.dates[at].astype("M8[M]").astype(int)
        # At its last close a month is over, so it is no forecast.
        rows = rows.assign(row=at)[(ahead >= np.isin(at, month_ends(history))) & (ahead <= months)]
        if (coarse := rows["span"] > 1).any():
            if coarse.all():
                raise InputError(
                    f"{compare} forecasts quarters or years, and {start} scores each month's"
                    f" average. Give monthly forecasts, or leave out {start}."
                )
            self._note("Its prices for quarters or years are not scored, only those for months.")
            rows = rows[~coarse]
        if rows.empty:
            raise InputError(
                f"{compare} has issues from {span}, and none from {start} to {flag('end')} that"
                f" forecasts the next {counted(months, 'month')}. Choose dates within those."
            )
        rows = rows[rows["issued"] == rows.groupby("row")["issued"].transform("max")]
        if lost := issues - rows["issued"].nunique():
            self._note(
                f"Left out {counted(lost, 'issue')} replaced before the next close, or with no"
                " month to score."
            )
        return rows

    def _known(self, rows: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
        later = rows["issued"] > today
        if later.all():
            raise InputError(
                f"{flag('compare')} was first issued on {rows['issued'].min():%Y-%m-%d}, after the"
                f" last price of {today:%Y-%m-%d}. Give an earlier issue, or newer prices."
            )
        if count := rows["issued"][later].nunique():
            self._note(f"Left out {counted(count, 'issue')} after the last price.")
        return rows[~later]


def _closing_days(history: History) -> Dates:
    """A month's price is complete only on its last day, whichever day it is dated."""
    if history.calendar.frequency == "monthly":
        return (history.dates.astype("M8[M]") + ONE_MONTH).astype("M8[D]") - ONE_DAY
    return history.dates.astype("M8[D]")


def _runs(months: pd.PeriodIndex) -> str:
    """Write months as ``2025-01, 2025-06 to 2025-09``."""
    runs = np.split(months.to_numpy(), np.flatnonzero(np.diff(months.asi8) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
