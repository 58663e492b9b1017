"""The naive forecasts that suit a series, and the textbook's bands, as columns of its table."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crudecast.arrays import Floats
from crudecast.evaluation.tracks import BENCHMARK, steps
from crudecast.forecasters.density.rivals import Ewma
from crudecast.forecasters.point.naive import NAIVE, AveragedWalk, Mean
from crudecast.market.calendars import Calendar
from crudecast.market.history import STEPS, History

_SLOW = np.timedelta64(5, "D")
_FEWEST_BEFORE = 50
_MOST_GAPS = 0.1
_UNLIKE = 0.5
"""As a share of a naive forecast's usual move. One made from a longer history differs by less."""


def history_in(rows: pd.DataFrame) -> History:
    """Piece a series together from its table: the outcomes, and no-change at the first step.

    A row's ``steps`` is infinite where the table does not show that it follows the row before.
    """
    rows = rows.assign(step=steps(rows)).sort_values(["cutoff", "step"])
    first = rows[rows["step"] == 1]
    prices = pd.concat([rows.set_index("ds")["y"], first.set_index("cutoff")[BENCHMARK]])
    prices = prices.dropna().astype(float).groupby(level=0).first()
    before = (
        rows["ds"].shift().where(rows["step"].diff() == 1).mask(rows["step"] == 1, rows["cutoff"])
    )
    follows = (
        before.groupby(rows["ds"]).max().reindex(prices.index) == prices.index.to_series().shift()
    )
    slow = ((rows["ds"] - rows["cutoff"]) / rows["step"]).median() >= _SLOW
    columns = {"close": prices.to_numpy(copy=True), STEPS: np.where(follows, 1, np.inf)}
    return History(
        "", prices.index.to_numpy("M8[s]"), columns, Calendar("weekly" if slow else "daily")
    )


def covers(history: History, rows: pd.DataFrame) -> bool:
    """Tell prices that include most of a table's cutoffs. Others say too little of its record."""
    return bool(rows["cutoff"].isin(history.dates).mean() > 0.5)


def has_gaps(history: History) -> bool:
    """Tell a series pieced together from cutoffs so far apart that its last moves are unknown."""
    return bool(np.isinf(history.steps[1:]).sum() > _MOST_GAPS * len(history))


def naive_columns(rows: pd.DataFrame, history: History) -> dict[str, pd.Series]:
    """Give each naive forecast that suits the series and that its table lacks."""
    found = {}
    for name, naive in NAIVE.items():
        unknowable = isinstance(naive, AveragedWalk) and has_gaps(history)
        if (name in rows and rows[name].notna().any()) or unknowable or not naive.suits(history):
            continue
        moves = naive.moves(history)
        earlier = history.dates.searchsorted(rows["cutoff"].min().to_datetime64())
        if isinstance(naive, Mean) and earlier < _FEWEST_BEFORE:
            # A mean of a few prices is too easy to beat. Hindsight can only raise the bar.
            moves = history.held.mean() - history.held
        found[name] = rows[BENCHMARK] + _at_cutoffs(moves, rows, history)
    return found


def misnamed_columns(rows: pd.DataFrame, history: History) -> list[str]:
    """Find columns that have a naive forecast's name, but are unlike it and easier to beat."""
    named = [name for name in NAIVE if name in rows and rows[name].notna().any()]
    real = naive_columns(rows.drop(columns=named), history) if named else {}
    found = []
    for name in (name for name in named if name in real):
        own, y = rows[name].fillna(rows[BENCHMARK]).where(real[name].notna()), rows["y"]
        apart, move, missed, least = (
            (each**2).sum()
            for each in (own - real[name], real[name] - rows[BENCHMARK], y - own, y - real[name])
        )
        if apart > _UNLIKE**2 * move and missed > least:
            found.append(name)
    return found


def ewma_columns(rows: pd.DataFrame, history: History, levels: list[float]) -> dict[str, pd.Series]:
    """Give what the model ``ewma`` would, without walking it."""
    rival = Ewma()
    sizes = _at_cutoffs(rival.deviations(history), rows, history) * np.sqrt(steps(rows))
    return {rival.name: rows[BENCHMARK]} | {
        f"{rival.name}-{name}-{level:g}": rows[BENCHMARK]
        + side * ndtri((100 + level) / 200) * sizes
        for level in levels
        for name, side in (("lo", -1), ("hi", 1))
    }


def _at_cutoffs(values: Floats, rows: pd.DataFrame, history: History) -> Floats:
    return pd.Series(values, history.dates).reindex(rows["cutoff"]).to_numpy()
