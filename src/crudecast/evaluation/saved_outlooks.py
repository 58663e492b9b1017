"""Saved outlooks, whose rows are months' averages and not one day's close."""

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.evaluation.forecast_tables import Tables
from crudecast.evaluation.tracks import BENCHMARK, LAST_AVERAGE, is_outlook, months_ahead

_REVISION = 0.01
"""The share by which an average may move once estimated days give way to published ones."""


def open_months(tables: Tables, notes: list[str]) -> Tables:
    """Keep the months that were not over at their cutoffs, refusing any table of closes."""
    outlook = next(name for name, table in tables.items() if is_outlook(table))
    kept, over = {}, 0
    for name, table in tables.items():
        if is_outlook(table) and BENCHMARK not in table:
            raise InputError(f"{name} is an outlook with no column {BENCHMARK}. Put it back.")
        # Another tool's monthly table may join, since its outcomes are held against the averages.
        monthly = table["ds"].dt.is_month_end.all() and table["y"].notna().any()
        if not (is_outlook(table) or monthly):
            raise InputError(
                f"{outlook} forecasts monthly averages and {name} single days' closes, which"
                " cannot be compared. Score them apart."
            )
        ahead = months_ahead(table)
        known = np.isclose(table["y"], table.get(BENCHMARK, np.nan), rtol=1e-9, atol=0)
        fixed = (ahead == 0) & (known | (table["ds"] <= table["cutoff"]))
        over += fixed.sum()
        if not fixed.all():
            kept[name] = table.assign(step=ahead)[~fixed]
    if not kept:
        raise InputError(
            f"{outlook} holds only a month that was over when it was saved, which is no forecast."
            f" Save an outlook with {flag('months')} 1 or more."
        )
    notes.append("These are monthly averages. A step is a month, and 0 is the cutoff's own.")
    if over:
        notes.append(f"Left out {over:,} of the rows, whose month was over at the cutoff.")
    return kept


def check_prices(tables: Tables, averages: pd.Series) -> None:
    """Refuse another series' averages, which an outlook with no outcomes yet cannot else show."""
    for name, table in tables.items():
        if not is_outlook(table):
            continue
        months, ours = table["cutoff"].dt.to_period("M"), table[LAST_AVERAGE].to_numpy()
        # The newest whole month is the one before the cutoff's, or at a month's end its own.
        before, own = (averages.reindex(months - back).to_numpy() for back in (1, 0))
        gaps = np.fmin(np.abs(before - ours), np.abs(own - ours))
        wrong = np.isfinite(before) & (gaps > _REVISION * averages.abs().median())
        if wrong.all():
            raise InputError(
                f"{months.iloc[0] - 1} averaged {before[0]:g} in {flag('data')}, but {name} has a"
                f" last average of {ours[0]:g}. Give the prices that the outlook was made from."
            )
