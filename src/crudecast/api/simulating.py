"""What ``paths``, ``risk`` and ``outlook`` share: their limits, their walk and their wording."""

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from crudecast.api.choices import LEVELS, Settings
from crudecast.api.run import Run, whole_number
from crudecast.arrays import Floats
from crudecast.engine.record import Record
from crudecast.errors import InputError
from crudecast.forecasters.registry import DEFAULT
from crudecast.forecasters.scenarios.distribution import BANDED_STEPS, Distribution, banded_auto
from crudecast.forecasters.scenarios.paths import bands_around
from crudecast.market.history import History
from crudecast.report.document import Fan

PATHS = 20_000
FEWEST_PATHS, MOST_PATHS = 100, 1_000_000
MOST_PRICES = 50_000_000
"""Paths times steps: 400 MB."""
MOST_MONTHS = 24
_PAST_SHOWN = 250


def checked_horizon(history: History, horizon: int) -> int:
    """Refuse a horizon of much more than 24 months."""
    return whole_number("--horizon", horizon, 1, math.ceil(2.1 * history.calendar.bars_per_year))


def checked_paths(paths: int, steps: int) -> int:
    """Refuse too few paths to hold a tail, or too many for memory."""
    paths = whole_number("--paths", paths, FEWEST_PATHS, MOST_PATHS)
    if paths * steps > MOST_PRICES:
        raise InputError(
            f"--paths {paths} over {steps:,} steps is {paths * steps:,} prices, and the limit is"
            f" {MOST_PRICES:,}. Give at most {MOST_PRICES // steps:,} paths, or look less far."
        )
    return paths


def finite(option: str, value: Any) -> float:
    """Refuse anything but a finite number."""
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(f"{option} {value} is not a finite number. Give one, such as 80.5.")
    return float(value)


def walk_auto(
    run: Run,
    history: History,
    settings: Settings,
    steps: int,
    cutoffs: Callable[[History, int], range],
) -> tuple[Record, Floats]:
    """Walk ``auto``'s bands over the first of ``steps``, and give their row for each cutoff."""
    models = banded_auto(settings)
    (record,) = run.walk([history], models, min(steps, BANDED_STEPS), cutoffs)
    return record, record.rows(models[DEFAULT])


def each_cutoff(
    run: Run, record: Record, rows: Floats, cutoffs: Sequence[int]
) -> Iterator[tuple[History, Distribution]]:
    """Yield all that was known at each of some cutoffs, showing progress."""
    with run.progress() as progress:
        for done, cutoff in enumerate(cutoffs, 1):
            seen = record.history.rows(0, cutoff + 1)
            yield seen, Distribution.of(seen, rows[cutoff - record.cutoffs.start])
            if progress:
                progress(done, len(cutoffs))


def path_fan(history: History, centre: Floats, prices: Floats) -> Fan:
    """Draw the bands of simulated closes, (steps, paths), after the recent ones."""
    dates = history.calendar.after(history.dates[-1], len(prices))
    past = pd.Series(history.close, history.dates).tail(_PAST_SHOWN)
    bands = pd.DataFrame(bands_around(centre, prices, LEVELS), dates)
    return Fan(f"{history.name}: price paths", history.unit, past, bands)
