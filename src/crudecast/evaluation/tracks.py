"""A backtest table as arrays: one track for each series, model and step."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Dates, Floats
from crudecast.errors import InputError
from crudecast.forecasters.point.naive import BENCHMARK
from crudecast.scores.bands import Bounds, band_pinball

KEYS = ["unique_id", "ds", "cutoff"]
NOT_FORECASTS = [*KEYS, "y", "step"]
LAST_AVERAGE = "last-average"
BOUND = re.compile(r"(?P<model>.+)-(?P<side>lo|hi)-(?P<level>\d+(?:\.\d+)?)")
VOLATILITY_HALF_LIFE = 10
"""In cutoffs. As many must pass before the volatility counts as known."""

BandColumns = dict[float, tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Track:
    """One model's forecasts of one series at one step, by cutoff, with known outcomes.

    Attributes:
        bands: Bounds by level; NaN in rows where the model gave none.
        benchmark: The forecast that it is tested against, which by default is ``no_change``.
        regime: 0, 1 or 2 for the calm, middle and wild thirds; NaN before volatility is known.
    """

    unique_id: str
    model: str
    step: int
    point: Floats
    bands: Bounds
    cutoff: Dates
    ds: Dates
    y: Floats
    no_change: Floats
    benchmark: Floats
    benchmark_bands: Bounds
    regime: Floats

    def where(self, keep: Bools) -> "Track":
        """Select rows, dropping any level that is left with no bounds."""

        def cut(bands: Bounds) -> Bounds:
            kept = {level: (lower[keep], upper[keep]) for level, (lower, upper) in bands.items()}
            return {level: band for level, band in kept.items() if np.isfinite(sum(band)).any()}

        arrays: dict[str, Any] = {
            k: v[keep] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(
            self, **arrays, bands=cut(self.bands), benchmark_bands=cut(self.benchmark_bands)
        )

    @cached_property
    def overlap(self) -> int:
        """How many cutoffs a forecast typically spans: its step, if one is made every day."""
        spanned = np.searchsorted(self.cutoff, self.ds) - np.arange(len(self.ds))
        return max(1, int(np.ceil(np.median(spanned))))

    def banded(self) -> "Track":
        """Select the rows that have all of the model's bounds."""
        complete = np.ones(len(self.y), dtype=bool)
        for lower, upper in self.bands.values():
            complete &= np.isfinite(lower + upper)
        return self if complete.all() else self.where(complete)

    def squared_errors(self) -> tuple[Floats, Floats]:
        """Give the model's and the benchmark's squared errors."""
        return (self.y - self.point) ** 2, (self.y - self.benchmark) ** 2

    def pinball_losses(self) -> tuple[Floats, Floats]:
        """Give the model's and the benchmark's pinball losses, on shared levels and rows."""
        levels = sorted(self.bands.keys() & self.benchmark_bands.keys())
        if not levels:
            return np.empty(0), np.empty(0)
        ours = band_pinball(self.y, self.point, {level: self.bands[level] for level in levels})
        theirs = band_pinball(
            self.y, self.benchmark, {level: self.benchmark_bands[level] for level in levels}
        )
        shared = np.isfinite(ours + theirs)
        return ours[shared], theirs[shared]


def model_columns(columns: Iterable[str]) -> dict[str, BandColumns]:
    """Find a table's models, in order, each with its bounds' columns by level."""
    names = [name for name in columns if name not in NOT_FORECASTS]
    models: dict[str, BandColumns] = {name: {} for name in names if not BOUND.fullmatch(name)}
    for bound in filter(None, map(BOUND.fullmatch, names)):
        model, level = bound["model"], bound["level"]
        lower, upper = f"{model}-lo-{level}", f"{model}-hi-{level}"
        for needed in (model, lower, upper):
            if needed not in names:
                raise InputError(
                    f"Column {bound.string!r} has no column {needed!r} beside it. A band needs "
                    "both bounds and the point forecast: add it, or remove the band."
                )
        if not 1 <= float(level) < 100:
            raise InputError(
                f"Column {bound.string!r} has level {level}. Levels are percentages from 1 to "
                f"under 100: name it like '{model}-{bound['side']}-95'."
            )
        models[model][float(level)] = (lower, upper)
    return {model: dict(sorted(bands.items())) for model, bands in models.items()}


def is_outlook(frame: pd.DataFrame) -> bool:
    """Tell a table of monthly averages, as ``outlook`` lays them out, from one of closes."""
    return LAST_AVERAGE in frame and bool(frame["ds"].dt.is_month_end.all())


def months_ahead(frame: pd.DataFrame) -> pd.Series:
    """Count the months from each row's cutoff to its date: 0 for the cutoff's own."""
    ds, cutoff = frame["ds"].dt, frame["cutoff"].dt
    return 12 * (ds.year - cutoff.year) + ds.month - cutoff.month


def steps(frame: pd.DataFrame) -> pd.Series:
    """Give each row's step: the table's own, an outlook's months ahead, or its date's rank."""
    if "step" in frame:
        return frame["step"]
    if is_outlook(frame):
        return months_ahead(frame)
    return frame.groupby(["unique_id", "cutoff"])["ds"].rank(method="dense").astype(int)


def tracks(frame: pd.DataFrame, benchmark: str = BENCHMARK) -> Iterator[Track]:
    """Split a backtest table by series, then model, then step, leaving out empty tracks."""
    models = model_columns(frame.columns)
    for unique_id, rows in frame.assign(step=steps(frame)).groupby("unique_id", sort=False):
        rows = rows.sort_values(["cutoff", "ds"])
        step = rows["step"].to_numpy()
        bands = {
            model: {
                level: (rows[lower].to_numpy(float), rows[upper].to_numpy(float))
                for level, (lower, upper) in columns.items()
            }
            for model, columns in models.items()
        }
        common: dict[str, Any] = {
            "cutoff": rows["cutoff"].to_numpy("datetime64[us]"),
            "ds": rows["ds"].to_numpy("datetime64[us]"),
            "y": rows["y"].to_numpy(float),
            "no_change": rows[BENCHMARK].to_numpy(float),
            "benchmark": rows[benchmark].to_numpy(float),
            "benchmark_bands": bands[benchmark],
            "regime": _regimes(rows),
        }
        for model in models:
            point = rows[model].to_numpy(float)
            known = np.isfinite(common["y"] + point + common["no_change"] + common["benchmark"])
            for number in np.unique(step[known]):
                whole = Track(unique_id, model, int(number), point, bands[model], **common)
                yield whole.where(known & (step == number))


def _regimes(rows: pd.DataFrame) -> Floats:
    """Place each row in a third by its cutoff's recent mean move, over the recent mean price."""
    price = rows.groupby("cutoff")[BENCHMARK].first().astype(float)
    sizes = pd.DataFrame({"move": price.diff(), "price": price}).abs()
    recent = sizes.ewm(halflife=VOLATILITY_HALF_LIFE, min_periods=VOLATILITY_HALF_LIFE).mean()
    rank = (recent["move"] / recent["price"]).rank(method="min") - 1
    return (3 * rank // max(rank.count(), 1)).reindex(rows["cutoff"]).to_numpy(float)
