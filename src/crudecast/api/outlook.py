"""``outlook``: monthly average prices, and the bill for buying at them."""

from collections.abc import Callable, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from crudecast.api import simulating
from crudecast.api.choices import LEVELS, Levels, Settings, levels_of
from crudecast.api.outlook_results import Outlook, OutlookBacktest
from crudecast.api.run import Day, Options, Run, between, today, whole_number
from crudecast.api.simulating import MOST_MONTHS
from crudecast.book.averages import Averages, days_through, month_ends, settled_averages
from crudecast.book.bill import Bill, check_unit, swaps_of
from crudecast.errors import InputError
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.volumes import read_volumes
from crudecast.forecasters.registry import DEFAULT
from crudecast.forecasters.scenarios.distribution import BANDED_STEPS, Distribution
from crudecast.forecasters.scenarios.paths import bands_around
from crudecast.market.curve import Curve, curve_notes
from crudecast.market.history import CURVE, ESTIMATED, History

_FREQUENCIES = ("daily", "weekly", "monthly")


def outlook(
    source: Source,
    *,
    months: int = 12,
    level: Levels = LEVELS,
    volumes: Source | None = None,
    budget: float | None = None,
    hedge: str | Sequence[str] | None = None,
    start: Day | None = None,
    end: Day | None = None,
    paths: int = simulating.PATHS,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Outlook | OutlookBacktest:
    """Forecast monthly average prices with bands, and the total cost of monthly volumes.

    Args:
        source: A path, an address, a source's name or a pandas object, holding one series.
        months: Months after the current one, up to 24.
        level: Band levels in percent.
        volumes: A table of ``month`` and ``volume``, in the price's own unit.
        budget: The budgeted price of one unit.
        hedge: ``FRACTION@PRICE``, a swap on that share of every month's volume; or several.
        start: Evaluate from each month's last trading day, from this date on.
        end: The last date to evaluate from.
        paths: How many paths to draw.
        settings: Changes to ``auto``'s settings, by name.
        options: See ``Options``.
    """
    asked = {"months": months, "level": level, "volumes": volumes, "budget": budget, "hedge": hedge}
    how = {"start": start, "end": end, "paths": paths, "settings": settings}
    run = Run("outlook", options, source=source, **asked, **how)
    live, levels = start is None and end is None, levels_of(level)
    months = whole_number("--months", months, 0 if live else 1, MOST_MONTHS)
    budget = None if budget is None else simulating.finite("--budget", budget)
    swaps = () if hedge is None else swaps_of(hedge)
    if volumes is None and (budget is not None or swaps):
        raise InputError("--budget and --hedge need --volumes: a file of month and volume.")
    if volumes is not None and not live:
        raise InputError("--volumes prices today's bill, so it cannot go with --start. Give one.")
    cutoffs = today if live else between(start, end)

    history = run.only(run.load(source, live=live))
    if history.calendar.frequency not in _FREQUENCIES:
        raise InputError(
            f"{history.name} has {history.calendar.frequency} prices, and outlook averages daily,"
            " weekly or monthly ones. Give the series at one of those."
        )
    if not live:
        return _evaluate(run, history, months, levels, paths, settings, cutoffs)

    if budget is not None:
        check_unit("--budget", budget, history)
    for swap in swaps:
        check_unit("--hedge", swap.price, history)
    bought = None if volumes is None else _volumes(run, history, volumes)
    if bought is not None:
        months = max(months, (bought.index[-1] - pd.Period(history.dates[-1], "M")).n)
    dates = days_through(history, months)
    paths = simulating.checked_paths(paths, max(len(dates), BANDED_STEPS))
    run.note(history, curve_notes(history, dates))
    if ESTIMATED in history.columns:
        run.notes.append("Monthly averages take the estimated days as fixed, like published ones.")

    _, rows = simulating.walk_auto(run, history, settings, BANDED_STEPS, today)
    averages = Averages.of(history, Distribution.of(history, rows[0]), months, paths, run.seed)
    return Outlook(
        frame=_table(history, averages, levels, averages.settled),
        history=history,
        levels=levels,
        averages=averages,
        bill=None if bought is None else Bill.of(averages, bought, budget, swaps),
        **run.account(f"Outlook for {history.name}"),
    )


def _evaluate(
    run: Run,
    history: History,
    months: int,
    levels: Sequence[float],
    paths: int,
    settings: Settings,
    span: Callable[[History, int], range],
) -> OutlookBacktest:
    paths = simulating.checked_paths(paths, max(len(days_through(history, months)), BANDED_STEPS))
    cutoffs: list[int] = []

    def month_ends_within(history: History, ready: int) -> range:
        rows = span(history, ready)
        cutoffs.extend(row for row in month_ends(history).tolist() if row in rows)
        if not cutoffs:
            raise InputError(
                "No month's last trading day falls from --start to --end, and outlook is"
                " evaluated from those. Start earlier or end later."
            )
        # Reading the curve refuses one in other units, which should not wait for the walk.
        last = history.rows(0, cutoffs[-1] + 1)
        if Curve.of(last) and history.calendar.market is None:
            run.notes.append("Without --market, m1 is taken to expire as each cutoff's month ends.")
        return range(cutoffs[0], cutoffs[-1] + 1)

    walked, rows = simulating.walk_auto(run, history, settings, BANDED_STEPS, month_ends_within)
    outcomes = settled_averages(history)
    # At its last close a month is over, so it is no forecast.
    tables = [
        _table(seen, Averages.of(seen, bands, months, paths, run.seed), levels, outcomes).iloc[1:]
        for seen, bands in simulating.each_cutoff(run, walked, rows, cutoffs)
    ]
    if history.group(CURVE) and (flat := sum("curve" not in table for table in tables)):
        run.notes.append(f"The curve is missing at {flat} of {len(tables)} cutoffs.")
    account = run.account(f"Outlook record of {history.name}")
    return OutlookBacktest(frame=pd.concat(tables, ignore_index=True), history=history, **account)


def _table(
    history: History, averages: Averages, levels: Sequence[float], outcomes: pd.Series
) -> pd.DataFrame:
    """Lay out one cutoff's months as ``forecast`` does its steps."""
    months = averages.centre.index
    bands = bands_around(averages.centre.to_numpy(), averages.draws, levels)
    return pd.DataFrame(
        {
            "unique_id": history.name,
            "ds": months.end_time.normalize().as_unit("s"),
            "cutoff": np.repeat(history.dates[-1], len(months)),
            "y": outcomes.reindex(months).to_numpy(),
            DEFAULT: bands.pop("centre"),
            **{f"{DEFAULT}-{name}": bound for name, bound in bands.items()},
            **{name: rival.to_numpy() for name, rival in averages.rivals.items()},
        }
    )


def _volumes(run: Run, history: History, source: Source) -> pd.Series:
    """Read the volumes, refusing a month that has no price."""
    no_cache = run.options.get("no_cache", False)
    reading = Reading(no_cache=no_cache, date_format=run.options.get("date_format"))
    volumes = read_volumes(source, reading, history.unit)
    current = pd.Period(history.dates[-1], "M")
    run.notes += [f"Volumes: {note}" for note in volumes.attrs["notes"]]
    if volumes.index[-1] > current + MOST_MONTHS or volumes.index[-1] < current:
        raise InputError(
            f"--volumes ends in {volumes.index[-1]}, and the outlook for {history.name} runs from"
            f" {current} to {current + MOST_MONTHS} at most. End the volumes within that."
        )
    past = volumes.index[volumes.index < current]
    for month in past.difference(settled_averages(history).index):
        raise InputError(
            f"--volumes has {month}, for which {history.name} lacks prices. Give longer prices, or"
            " the volumes of later months alone."
        )
    if len(past):
        run.notes.append(f"Volumes before {current} are priced at their months' actual averages.")
    return volumes
