"""``paths``: joint price paths, for questions that the commands do not ask."""

from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import pandas as pd

from crudecast.api import simulating
from crudecast.api.choices import Settings
from crudecast.api.result import Result
from crudecast.api.run import Options, Run, today
from crudecast.arrays import Floats
from crudecast.feeds.options import Source
from crudecast.forecasters.scenarios.distribution import Distribution
from crudecast.forecasters.scenarios.paths import central_path, simulate
from crudecast.market.curve import curve_notes, curve_shifts
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Fan, Trace
from crudecast.views import wording

_DRAWN = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Paths(Result):
    """Equally likely futures. The table has ``ds``, and then ``path-1``, ``path-2`` and so on.

    Attributes:
        prices: The closes, (steps, paths).
        centre: Each step's median.
    """

    history: History
    prices: Floats
    centre: Floats

    def answer(self) -> str:
        last, bands = self.history.close[-1], self._fan.forecast
        low, high = (wording.price(bands[name].iloc[-1], last) for name in ("lo-95", "hi-95"))
        return (
            f"{wording.closed_at(self.history)} Of {self.prices.shape[1]:,} paths, 95% end"
            f" between {low} and {high} after {wording.steps(len(bands))}."
        )

    def blocks(self) -> list[Block]:
        return [self._fan]

    def details(self) -> list[Block]:
        first = self.frame.iloc[:, : 1 + _DRAWN].set_index("ds")
        traces = [Trace(name, prices) for name, prices in first.items()]
        return [Chart("The first paths", "Date", self.history.unit or "Price", traces)]

    @cached_property
    def _fan(self) -> Fan:
        return simulating.path_fan(self.history, self.centre, self.prices)


def paths(
    source: Source,
    *,
    horizon: int = 10,
    paths: int = simulating.PATHS,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Paths:
    """Simulate closes whose first steps have ``auto``'s bands, and whose centre follows ``curve``.

    Args:
        source: A path, an address, a source's name or a pandas object, holding one series.
        horizon: Steps ahead, up to about 24 months' worth.
        paths: How many to draw.
        settings: Changes to ``auto``'s settings, by name.
        options: See ``Options``.
    """
    run = Run("paths", options, source=source, horizon=horizon, paths=paths, settings=settings)
    history = run.only(run.load(source, live=True))
    horizon = simulating.checked_horizon(history, horizon)
    paths = simulating.checked_paths(paths, horizon)
    dates = history.calendar.after(history.dates[-1], horizon)
    shifts = curve_shifts(history, dates)
    run.note(history, curve_notes(history, dates))

    _, rows = simulating.walk_auto(run, history, settings, horizon, today)
    bands = Distribution.of(history, rows[0])
    prices = simulate(history, bands, shifts, paths, run.seed)
    frame = pd.DataFrame(prices, columns=[f"path-{n + 1}" for n in range(paths)], copy=False)
    frame.insert(0, "ds", dates)
    account = run.account(f"Price paths of {history.name}")
    del account["provenance"]["Command"]  # Only the library has this function.
    centre = central_path(history, bands, shifts)
    return Paths(frame=frame, history=history, prices=prices, centre=centre, **account)
