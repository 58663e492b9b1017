"""A walk's rows as the long table that Nixtla's tools read."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.engine import Model, Quantiles, Record
from crudecast.forecasters.point.naive import BENCHMARK
from crudecast.market.expiry import roll_shifts
from crudecast.market.history import History


def dates_ahead(history: History, steps: int) -> Dates:
    """The file's own dates, and then ``steps`` more from the calendar."""
    return np.append(history.dates, history.calendar.after(history.dates[-1], steps))


def forecast_table(
    record: Record, models: Mapping[str, Model], levels: Sequence[float] = ()
) -> pd.DataFrame:
    """Lay out ``unique_id, ds, cutoff, y, <model>, <model>-lo-80, ...``, by cutoff and date.

    Models forecast the contract held at the cutoff. The table is of the quote, so it is here that
    the known jumps of rolls are added.
    """
    history, horizon, cutoffs = record.history, record.job.horizon, record.cutoffs
    targets = (cutoffs[:, None] + np.arange(1, horizon + 1)).ravel()
    known = np.where(history.estimated, np.nan, history.close)
    table = {
        "unique_id": history.name,
        "ds": dates_ahead(history, horizon)[targets],
        "cutoff": history.dates[cutoffs].repeat(horizon),
        "y": np.append(known, np.full(horizon, np.nan))[targets],
    }
    shifts = np.zeros((len(cutoffs), horizon))
    if "roll" in history.columns:
        shifts = np.array([roll_shifts(history.rows(0, row + 1), horizon) for row in cutoffs])
    for name, model in models.items():
        found = record.forecasts(model)
        if isinstance(found, Quantiles) and np.isnan(found.values).any():
            benchmark = record.rows(models[BENCHMARK])
            found = Quantiles(np.where(np.isnan(found.values), benchmark, found.values))
        bands = found.bands(levels) if isinstance(found, Quantiles) else {"centre": found.values}
        table |= {key: (prices + shifts).ravel() for key, prices in named(name, bands).items()}
    return pd.DataFrame(table)


def named(model: str, bands: Mapping[str, Floats]) -> dict[str, Floats]:
    """Turn ``centre, lo-80, ...`` into ``<model>, <model>-lo-80, ...``."""
    return {model if key == "centre" else f"{model}-{key}": each for key, each in bands.items()}
