"""What a user's function gives, as numbers by date, and what has moved between two of its runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Dates, Floats
from crudecast.errors import InputError
from crudecast.evaluation.audit.findings import Leak, Probe, differs, largest_move
from crudecast.market.history import History

_FORECAST, _UNNAMED = "forecast", "its output"
_DATED = ("datetime64", "datetime", "date", "period")
_NUMERIC = ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty")
_EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Output:
    """A table by rising dates, which may repeat.

    Attributes:
        forecast: Which columns forecast their own date. The others are known at its close.
        text: Which hold codes in place of words.
        rounding: Each column's rounding error, if every number in the run went into each value.
    """

    dates: Dates
    names: list[str]
    values: Floats
    forecast: Bools
    text: Bools
    rounding: Floats

    @classmethod
    def of(cls, found: Any, history: History, name: str) -> "Output":
        """Read a pandas object with dates, or values with a row for each price."""
        table, dates, by_cutoff = _dated(found, history, name)
        columns = [table] if isinstance(table, pd.Series) else [each for _, each in table.items()]
        labels = [_UNNAMED if each.name is None else str(each.name) for each in columns]
        if not columns or not len(dates):
            raise InputError(f"{name} gave no values. Return forecasts or features.")
        numbers, text = zip(*map(_numbers, columns), strict=True)
        order = np.argsort(dates, kind="stable")
        values = np.column_stack([each.astype(float) for each in numbers])[order]
        size = np.abs(values).max(axis=0, initial=0, where=np.isfinite(values))
        precision = [np.finfo(each.dtype).eps for each in numbers]
        rounding = np.maximum(size * precision, _EPSILON * np.nanmax(np.abs(history.close)))
        names = [f"{n} ({i + 1})" if labels.count(n) > 1 else n for i, n in enumerate(labels)]
        forecast = np.array([each.lower() == _FORECAST and not by_cutoff for each in labels])
        return cls(dates[order], names, values, forecast, np.array(text), rounding)

    @property
    def valued(self) -> Dates:
        """The dates that have a value."""
        return self.dates[~np.isnan(self.values).all(axis=1)]

    def named(self, chosen: Bools) -> list[str]:
        """Name some columns."""
        return [name for name, wanted in zip(self.names, chosen, strict=True) if wanted]

    def _spoken(self, column: int) -> str:
        name = self.names[column]
        return name if name == _UNNAMED else repr(name)

    def beside(self, other: "Output") -> tuple[Dates, Floats, Floats, Floats]:
        """Give the dates of either, both runs' values in this one's columns, and the rounding."""
        ours, theirs, rounding = self.values, other.values, other.rounding
        if self.names != other.names:
            # A dummy variable is left out where its category never comes up.
            theirs = pd.DataFrame(theirs, columns=other.names).reindex(columns=self.names)
            theirs = theirs.fillna(dict.fromkeys({*self.names} - {*other.names}, 0)).to_numpy()
            rounding = self.rounding
        rounding = np.maximum(rounding, self.rounding)
        if np.array_equal(self.dates, other.dates):
            return self.dates, ours, theirs, rounding
        left, right = _keyed(self.dates, ours).align(_keyed(other.dates, theirs), axis=0)
        dates = left.index.get_level_values(0).to_numpy()
        return dates, left.to_numpy(), right.to_numpy(), rounding

    def changed_in(self, other: "Output") -> Bools:
        """Tell which columns differ anywhere in another run."""
        _, before, after, rounding = self.beside(other)
        return differs(before, after, "changed", rounding).sum(axis=0) > 0

    def movement(
        self, other: "Output", probe: Probe, unseen: np.datetime64
    ) -> tuple[int, int, float, Leak | None]:
        """Compare all that must not depend on the data dated ``unseen`` or later.

        On cut data a value may be absent, as where code wants more rows than it has.
        """
        dates, before, after, rounding = self.beside(other)
        due = (dates < unseen)[:, None] | ((dates == unseen)[:, None] & self.forecast)
        absent = np.isnan(before), np.isnan(after)
        due &= ~(absent[0] | absent[1]) if probe == "cut" else ~(absent[0] & absent[1])
        moved = due & differs(before, after, probe, rounding)
        if not moved.any():
            return int(due.sum()), 0, 0.0, None
        rows, columns = np.nonzero(moved)
        at = row, column = rows[-1], columns[-1]
        values = None if self.text[column] else (before[at], after[at])
        own_date = bool(dates[row] == unseen)
        leak = Leak(probe, self._spoken(column), dates[row], dates[rows[0]], values, own_date)
        largest = largest_move(before, np.where(self.text, np.nan, after), moved)
        return int(due.sum()), len(rows), largest, leak


def _keyed(dates: Dates, values: Floats) -> pd.DataFrame:
    """Index rows by their date and their place among those of that date."""
    return pd.DataFrame(values, [dates, np.arange(len(dates)) - dates.searchsorted(dates)])


def _dated(found: Any, history: History, name: str) -> tuple[Any, Dates, bool]:
    """Split a result into its values and their dates, and tell whether those are cutoffs."""
    if isinstance(found, dict):
        found = pd.DataFrame(found)
    if isinstance(found, pd.Series | pd.DataFrame):
        if isinstance(found.index, pd.MultiIndex):
            found = found.reset_index(allow_duplicates=True)
        if isinstance(found, pd.DataFrame) and "cutoff" in found:
            forecasts = found.drop(columns=["cutoff", "ds", "y"], errors="ignore")
            return forecasts, _dates(pd.Index(found["cutoff"])), True
        if found.index.inferred_type in _DATED:
            return found, _dates(found.index), False
        for label, column in found.items() if isinstance(found, pd.DataFrame) else ():
            if pd.Index(column).inferred_type in _DATED:
                return found.drop(columns=label), _dates(pd.Index(column)), False
        if len(found) == len(history):
            return found, history.dates, False
    values = np.atleast_2d(np.asarray(found))
    if found is None or values.ndim > 2 or len(history) not in values.shape:
        what = "nothing" if found is None else f"values shaped {np.shape(found)}"
        raise InputError(
            f"{name} gave {what} for {len(history)} prices."
            " Return a pandas object indexed by date, or one row for each price."
        )
    table = pd.DataFrame(values if len(values) == len(history) else values.T)
    return table.rename(columns=lambda place: f"column {place + 1}"), history.dates, False


def _dates(index: pd.Index) -> Dates:
    if isinstance(index, pd.PeriodIndex):  # A period's value is known at its end.
        index = index.end_time
    return pd.DatetimeIndex(index).tz_localize(None).to_numpy().astype("M8[s]")


def _numbers(column: pd.Series) -> tuple[Any, bool]:
    """Give a column as floats, and whether they are codes: a label can leak as a number can."""
    if column.dtype in (np.float64, np.float32):
        return column.to_numpy(), False
    if pd.api.types.infer_dtype(column) in _NUMERIC:
        return column.to_numpy(float, na_value=np.nan), False
    codes = pd.util.hash_array(column.astype(str).to_numpy(object)) % 2**24
    return np.where(column.isna(), np.nan, codes), True
