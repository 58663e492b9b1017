"""What a forecast leads with: the figures that are known, and how far the rest can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.evaluation.comparisons import Verdict
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.forecasters.findings import VolatilityReading
from crudecast.market.history import History
from crudecast.views.wording import LIKELY


class Point(NamedTuple):
    """The ``price`` that is forecast for a ``date``."""

    date: np.datetime64
    price: float


class Lead(NamedTuple):
    """One series' forecast in a few figures.

    Attributes:
        change: The last move, less any roll; NaN on a roll of unknown size.
        share: That over the price before it; NaN unless that price is above zero.
        rolled: Whether the last price is of another contract than the one before.
        end: The forecast at the horizon.
        level: That of the band from ``low`` to ``high`` at the horizon: the nearest to ``LIKELY``.
        held: The share of ``cases`` past outcomes that such a band held.
        volatility: Over its normal, or NaN.
        proven: The furthest forecast whose record beats no-change, if any does.
        saving: The share of no-change's error that the record saved there.
    """

    change: float
    share: float
    rolled: bool
    end: Point
    level: float
    low: float
    high: float
    held: float
    cases: int
    volatility: float
    verdict: Verdict
    proven: Point | None
    saving: float


def lead_of(
    history: History,
    model: str,
    rows: pd.DataFrame,
    board: Scoreboard,
    found: Sequence[object],
    levels: Sequence[float],
) -> Lead:
    """Read the figures off a series' newest ``rows`` and its record."""
    level = min(levels, key=lambda each: abs(each - LIKELY))
    low, high = (f"{model}-{side}-{level:g}" for side in ("lo", "hi"))
    points = [Point(*each) for each in zip(rows["ds"].to_numpy(), rows[model], strict=True)]
    past = board.frame[board.frame["unique_id"] == history.name]
    past = past[len(rows) - 1 :: len(rows)].dropna(subset=["y", low, high])
    close, change = history.close, history.tail(2).moves[-1]
    verdict = board.standings[history.name, model]
    best = verdict.won[-1] if verdict.won else None
    readings = (each.relative for each in found if isinstance(each, VolatilityReading))
    return Lead(
        change=change,
        share=change / (close[-1] - change) if close[-1] - change > 0 else math.nan,
        rolled=len(close) > 1 and not np.isclose(change, close[-1] - close[-2]),
        end=points[-1],
        level=level,
        low=rows[low].iloc[-1],
        high=rows[high].iloc[-1],
        held=past["y"].between(past[low], past[high]).mean(),
        cases=len(past),
        volatility=next(readings, math.nan),
        verdict=verdict,
        proven=points[best.step - 1] if best else None,
        saving=1 - best.ratio if best else 0.0,
    )
