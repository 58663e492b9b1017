"""A walk's rows as the long table that Nixtla's tools read."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crudecast.arrays import Dates
from crudecast.engine.record import Record
from crudecast.forecasters.density.bands import Bands
from crudecast.market.history import History


def dates_ahead(history: History, steps: int) -> Dates:
    """The file's own dates, and then ``steps`` more from the calendar."""
    return np.append(history.dates, history.calendar.after(history.dates[-1], steps))


def forecast_table(record: Record, models: Mapping[str, Bands]) -> pd.DataFrame:
    """Lay out ``unique_id, ds, cutoff, y, <model>, <model>-lo-80, ...``, by cutoff and date."""
    history, horizon = record.history, record.job.horizon
    cutoffs = np.array(record.cutoffs)
    targets = (cutoffs[:, None] + np.arange(1, horizon + 1)).ravel()
    known = np.where(history.estimated, np.nan, history.close)
    table = {
        "unique_id": history.name,
        "ds": dates_ahead(history, horizon)[targets],
        "cutoff": history.dates[cutoffs].repeat(horizon),
        "y": np.append(known, np.full(horizon, np.nan))[targets],
    }
    for name, model in models.items():
        rows = record.rows(model).reshape(len(targets), -1)
        table[name] = rows[:, 0]
        for low in range(len(model.probabilities) // 2, 0, -1):
            level = f"{100 - 200 * model.probabilities[low - 1]:g}"
            table[f"{name}-lo-{level}"], table[f"{name}-hi-{level}"] = rows[:, low], rows[:, -low]
    return pd.DataFrame(table)
