"""A walk's rows as the long table that Nixtla's tools read."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.engine import Model, Quantiles, Record
from crudecast.engine.forecasts import GRID
from crudecast.forecasters.point.naive import BENCHMARK
from crudecast.market.contracts import RollsAhead
from crudecast.market.history import History
from crudecast.market.jumps import widened


def dates_ahead(history: History, steps: int) -> Dates:
    """The file's own dates, and then ``steps`` more from the calendar."""
    return np.append(history.dates, history.calendar.after(history.dates[-1], steps))


def forecast_table(
    record: Record, models: Mapping[str, Model], levels: Sequence[float] = ()
) -> pd.DataFrame:
    """Lay out ``unique_id, ds, cutoff, y, <model>, <model>-lo-80, ...``, by cutoff and date.

    Models forecast the contract held at the cutoff. The table is of the quote, so it is here that
    the known jumps of rolls are added, and the bands allow for the unknown ones.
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
    rolls = RollsAhead.of(history, cutoffs, horizon)
    for name, model in models.items():
        found = record.forecasts(model)
        if isinstance(found, Quantiles) and np.isnan(found.values).any():
            benchmark = record.rows(models[BENCHMARK])
            found = Quantiles(np.where(np.isnan(found.values), benchmark, found.values))
        bands = {"centre": found.values}
        if isinstance(found, Quantiles):
            bands = Quantiles(widened(found.values, GRID, rolls.doubt)).bands(levels)
        table |= {key: (each + rolls.shift).ravel() for key, each in named(name, bands).items()}
    return pd.DataFrame(table)


def shifts_to(history: History, cutoffs: pd.Index, dates: pd.Index) -> Floats:
    """Give the known jumps of rolls from each cutoff, which must be a row's date, to each date."""
    first, last = (history.dates.searchsorted(each.to_numpy()) for each in (cutoffs, dates))
    rows, which = np.unique(np.minimum(first, len(history) - 1), return_inverse=True)
    steps = np.maximum(last - first, 1)
    return RollsAhead.of(history, rows, int(steps.max())).shift[which, steps - 1]


def named(model: str, bands: Mapping[str, Floats]) -> dict[str, Floats]:
    """Turn ``centre, lo-80, ...`` into ``<model>, <model>-lo-80, ...``."""
    return {model if key == "centre" else f"{model}-{key}": each for key, each in bands.items()}
