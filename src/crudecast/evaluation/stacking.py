"""Tables of the same models, such as each morning's forecast, stacked into one record."""

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.evaluation.forecast_tables import ROW, Tables, models_of
from crudecast.evaluation.tracks import BENCHMARK

_ROUNDING = 1e-9


def stacked(tables: Tables, notes: list[str]) -> Tables:
    """Stack one series' tables, indexed by ``ROW``, leaving apart those that are rivals."""
    groups: dict[frozenset[str], Tables] = {}
    for name, table in tables.items():
        groups.setdefault(frozenset(models_of(table)) - {BENCHMARK}, {})[name] = table
    records: list[tuple[frozenset[str], Tables]] = []
    for models, group in groups.items():
        if _are_rivals(group):
            records += [(models, {name: table}) for name, table in group.items()]
            continue
        # A model that was added on some morning, or a curve missing on one, ends no record.
        for others, record in records:
            if models & others and not _cutoffs(group) & _cutoffs(record):
                record |= group
                break
        else:
            records.append((models, group))
    return dict(_stack(record, notes) for _, record in records)


def _cutoffs(tables: Tables) -> set[pd.Timestamp]:
    return {cutoff for table in tables.values() for cutoff in table.index.unique("cutoff")}


def _are_rivals(tables: Tables) -> bool:
    """Tell different runs over the same days from parts of one record, and refuse a mixture."""
    if len(tables) == 1:
        return False
    rows = pd.concat(tables, names=["table"]).drop(columns=["unique_id", "y"])
    by_row = rows.groupby(level=ROW)
    least, most = by_row.min(), by_row.max()
    differs = (most - least > _ROUNDING * np.maximum(least.abs(), most.abs())).stack()
    if not differs.any():
        return False
    if (by_row.size() == len(tables)).any():
        return True
    cutoff, ds, column = differs.idxmax()
    values = rows.xs((cutoff, ds), level=ROW)[column]
    raise InputError(
        f"{values.idxmin()} and {values.idxmax()} both forecast {ds:%Y-%m-%d} from"
        f" {cutoff:%Y-%m-%d}, but {column} is {values.min():.10g} in one and {values.max():.10g}"
        " in the other. A record holds one forecast for each: leave a file out, or rename its"
        " model's columns if it is another model."
    )


def _stack(tables: Tables, notes: list[str]) -> tuple[str, pd.DataFrame]:
    first, *more = tables
    if not more:
        return first, tables[first]
    name, rows = f"{first} and {len(more)} more", pd.concat(tables.values())
    record = rows.groupby(level=ROW).first()
    note = f"{name} are one record of {len(record.index.unique('cutoff')):,} cutoffs."
    if repeats := len(rows) - len(record):
        note += f" {repeats:,} repeated rows count once."
    notes.append(note)
    return name, record
