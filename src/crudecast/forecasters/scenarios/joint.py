"""Paths of several series at once.

All draw their shocks from the same past dates. That alone would let two crudes drift apart like
two random walks, so a series that is tied to another is drawn as that one plus their spread, which
has a long view of its own, and is then given back its own quantiles at each step. Over months, it
follows that one at least as closely as it has in the past.

Each keeps the distribution that it has alone, except that a price with no curve takes on the curve
of one that it is tied to. Otherwise their spread would drift and widen by what only one was told.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.engine import Quantiles, Scenarios
from crudecast.engine.forecasts import GRID
from crudecast.features.returns import OUTLIER, typical_move
from crudecast.features.volatility import TRAINING_ROWS
from crudecast.forecasters.density.bands import student
from crudecast.forecasters.scenarios import bootstrap
from crudecast.forecasters.scenarios.bootstrap import Projection
from crudecast.forecasters.scenarios.closeness import (
    least_correlations,
    past_first_month,
    tightened,
)
from crudecast.forecasters.scenarios.long_view import LongView
from crudecast.forecasters.scenarios.term_structure import MONTH, Market
from crudecast.market.floors import slowed
from crudecast.market.gaps import steps_taken
from crudecast.market.history import STEPS, History
from crudecast.market.jumps import jumped

_LATELY = np.timedelta64(730, "D")
"""Half of the draws come from this span, and half from all the shared past, crises included."""
_TIE_YEARS = 5.0
_TIED = 0.5
"""The rank correlation of monthly changes from which two series are tied: about four standard
errors over five years."""
_FEWEST_MONTHS, _LASTING_MONTHS = 12, 6
_SPREAD_ROWS = 750


@dataclass(frozen=True, eq=False)
class Ahead:
    """One series at a cutoff, ready to be drawn.

    Attributes:
        doubt: For each step, the size of the rolls that no curve gives.
    """

    history: History
    market: Market
    projection: Projection
    doubt: Floats

    @cached_property
    def dates(self) -> Dates:
        """Those of its steps."""
        return self.history.calendar.after(self.history.dates[-1], len(self.doubt))

    @cached_property
    def years(self) -> Floats:
        """How far ahead each step is."""
        return np.arange(1, len(self.doubt) + 1) / self.market.bars_per_year

    @cached_property
    def told(self) -> tuple[Floats, Floats]:
        """What its curve adds to each step's centre, and multiplies its width by."""
        ours, market = self.projection, replace(self.market, forwards=None)
        bare = Projection.of(LongView.fit(market), market, ours.bands, len(self.doubt))
        ratios = np.divide(
            ours.widths, bare.widths, np.ones(len(self.doubt)), where=bare.widths > 0
        )
        return ours.centre - bare.centre, ratios


class Tie(NamedTuple):
    """A series moves ``slope`` times as much as the one numbered ``to``, but for their spread."""

    to: int
    strength: float
    slope: float


def draw_together(series: Sequence[Ahead], count: int, rng: np.random.Generator) -> list[Scenarios]:
    """Draw each series' closes on its own calendar, (steps, paths), as one set of futures."""
    series = [_informed(each, series) for each in series]
    pool = _pool([each.history for each in series])
    grid = reduce(np.union1d, (each.dates for each in series))
    draws = bootstrap.mirrored_draws(rng, 2 * len(pool), len(grid), count)
    fillers, jumps = rng.spawn(2)

    def drawn(ahead: Ahead, dates: Dates) -> Floats:
        shocks = _shocks_on(pool, ahead, fillers)
        return ahead.projection.paths(shocks, draws[grid.searchsorted(dates)])

    found: dict[int, Floats] = {}
    for number, tie in ties([each.history for each in series]).items():
        own = series[number]
        found[number] = prices = drawn(own, own.dates)
        if tie is None:
            continue
        lead = series[tie.to]
        spread = drawn(_spread(own, lead.history, tie.slope), own.dates)
        # The lead's newest step by each of these dates, where -1 is its last close.
        start, *steps = lead.dates.searchsorted([own.history.dates[-1], *own.dates], "right") - 1
        before = found[tie.to][start] if start >= 0 else 0.0
        least = least_correlations(own.history, lead.history, np.sign(tie.slope), own.years)
        weights = past_first_month(own.years)
        for step, theirs in enumerate(steps):
            led = tie.slope * (found[tie.to][theirs] - before) if theirs >= 0 else 0.0
            order = np.argsort(tightened(led, spread[step], least[step], weights[step]))
            prices[step, order] = np.sort(prices[step])
    for number, each in enumerate(series):
        jumped(found[number], each.doubt, jumps.spawn(1)[0])
    return [Scenarios(found[n], each.projection.centre) for n, each in enumerate(series)]


def ties(histories: Sequence[History]) -> dict[int, Tie | None]:
    """Order the series so that each follows the one it is most tied to: a maximum spanning tree."""
    found: dict[int, Tie | None] = {}
    best: dict[int, Tie | None] = dict.fromkeys(range(len(histories)))
    while best:
        number = max(best, key=lambda n: tie.strength if (tie := best[n]) else 0)
        found[number] = best.pop(number)
        for other, held in best.items():
            tie = _tie(histories[other], histories[number], number)
            if tie and not (held and held.strength >= tie.strength):
                best[other] = tie
    return found


def _tie(own: History, lead: History, number: int) -> Tie | None:
    _, ours, theirs = np.intersect1d(own.dates, lead.dates, return_indices=True)
    bars = min(own.calendar.bars_per_year, lead.calendar.bars_per_year)
    month, kept = max(round(bars * MONTH), 1), round(bars * _TIE_YEARS)
    pair = pd.DataFrame({"own": own.held[ours], "lead": lead.held[theirs]}).tail(kept)
    changes = pair.diff(month).dropna()
    sizes, months = changes.abs().mean(), len(changes) / month
    if months < _FEWEST_MONTHS or not sizes.all():
        return None
    correlation = changes.corr("spearman").iloc[0, 1]
    # A short record needs a plainer tie.
    if not abs(correlation) >= min(_TIED * np.sqrt(12 * _TIE_YEARS / months), 0.8):
        return None
    # Far steps need the tie that lasts, which for prices shows over half a year more than a month.
    levels = pd.DataFrame({"own": own.close[ours], "lead": lead.close[theirs]}).tail(kept)
    spans = [levels.diff(month * count).dropna() for count in (1, _LASTING_MONTHS)]
    ratios = [each["own"].abs().mean() / each["lead"].abs().mean() for each in spans]
    slope = np.sign(correlation) * np.sqrt(np.prod(ratios))
    left = [
        (each["own"] - slope * each["lead"]).abs().mean() / each["own"].abs().mean()
        for each in spans
    ]
    return Tie(number, 1 / (1 + np.prod(left)), slope)


def _informed(own: Ahead, series: Sequence[Ahead]) -> Ahead:
    """Pass on to a price with no curve what one tells the series that it is most tied to."""
    if own.market.has_curve or not own.market.positive:
        return own
    curved = [n for n, each in enumerate(series) if each.market.has_curve]
    tied = [tie for n in curved if (tie := _tie(own.history, series[n].history, n))]
    if not tied:
        return own
    tie = max(tied, key=lambda each: each.strength)
    lead, alone = series[tie.to], own.projection
    (shifts, ratios), steps = lead.told, lead.dates.searchsorted(own.dates, "right")
    # A slope is a ratio of sizes, so with the correlation it is a regression's.
    shared = least_correlations(own.history, lead.history, np.sign(tie.slope), own.years)
    weights = past_first_month(own.years)
    shift = slowed(weights * shared * tie.slope * np.append(0.0, shifts)[steps], alone.heights)
    widths = alone.widths * np.append(1.0, ratios)[steps] ** (weights * shared**2)
    heights = np.where(alone.heights > 0, alone.heights + shift, 0.0)
    informed = replace(alone, centre=alone.centre + shift, widths=widths, heights=heights)
    return replace(own, projection=informed)


def _spread(own: Ahead, lead: History, slope: float) -> Ahead:
    """Look ahead for what is left of a series, less ``slope`` times another, by its own record."""
    dates, ours, theirs = np.intersect1d(own.history.dates, lead.dates, return_indices=True)
    close, calendar = own.history.close[ours] - slope * lead.close[theirs], own.history.calendar
    columns = {"close": close - np.median(close), STEPS: steps_taken(dates, calendar)}
    history = History("spread", dates, columns, calendar)
    market, steps = Market.of(history), len(own.doubt)
    # Its first steps are as wide as its past changes over as many were, for their day's volatility.
    typical, first = typical_move(history)[-_SPREAD_ROWS:], min(market.bars(MONTH), steps)
    changes = np.abs(history.tail(_SPREAD_ROWS).outcomes(first)) / typical[:, None]
    widths = np.nanmean(np.minimum(changes, OUTLIER * np.sqrt(np.arange(1, first + 1))), axis=0)
    bands = Quantiles(history.close[-1] + np.outer(typical[-1] * widths, student(GRID)))
    projection = Projection.of(LongView.fit(market), market, bands, steps)
    return Ahead(history, market, projection, np.zeros(steps))


def _pool(histories: Sequence[History]) -> Dates:
    """List the past dates to draw from, with the recent ones repeated."""
    dates = reduce(np.union1d, (history.dates for history in histories))
    dates = dates[dates >= max(history.dates[0] for history in histories)][-TRAINING_ROWS:]
    lately = dates[dates > dates[-1] - _LATELY]
    return np.append(dates, np.resize(lately[::-1], len(dates)))


def _shocks_on(pool: Dates, ahead: Ahead, rng: np.random.Generator) -> Floats:
    """Give a series' shock on each date, and any of its others where it had none."""
    by_row, dates = bootstrap.shocks_by_row(ahead.market.returns), ahead.history.dates
    rows = np.minimum(dates.searchsorted(pool), len(dates) - 1)
    shocks = np.where(dates[rows] == pool, by_row[rows], np.nan)
    others = rng.choice(bootstrap.known_shocks(by_row), len(pool))
    return bootstrap.mirrored(np.where(np.isnan(shocks), others, shocks))
