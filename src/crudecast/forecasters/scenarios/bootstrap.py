"""Price paths: a density model's distribution at first, and the long view from there."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crudecast.arrays import Floats, Ints
from crudecast.engine import Quantiles
from crudecast.features.returns import SETTLING_ROWS, Returns
from crudecast.forecasters.density.bands import student
from crudecast.forecasters.scenarios.long_view import VOLATILITY_HALF_LIFE, LongView, volatility
from crudecast.forecasters.scenarios.reversion import GAP_HALF_LIFE, closed
from crudecast.forecasters.scenarios.term_structure import Market
from crudecast.market.floors import slowed, unslowed

Draws = NDArray[np.uint16]

_REACTION = 0.07 * np.sqrt(252)
"""How much a shock of twice the usual size raises volatility, times root bars a year.

Quasi-likelihood on four oil prices before 2017 gives 0.06 to 0.07 a day.
"""
_WILDEST = 4.0
"""The most that a path's volatility can grow to, as a multiple of the expected one."""
_LARGEST_SHOCK = 8.0
_ROOM = 4.0
"""Widths by which a price that is below zero already can fall further."""


@dataclass(frozen=True, eq=False)
class Projection:
    """Each step's distribution after one cutoff. Arrays have one entry a step.

    Attributes:
        centre: The median price.
        widths: The mean absolute deviation from it, before falls are slowed.
        heights: How far it can fall, or 0 for no limit.
        sizes: The expected absolute shock, in any unit.
        stretch: What multiplies the deviations of ``bands``, at each of its steps.
    """

    centre: Floats
    widths: Floats
    heights: Floats
    sizes: Floats
    stretch: Floats
    bands: Quantiles
    view: LongView
    bars_per_year: int

    @classmethod
    def of(
        cls, view: LongView, market: Market, bands: Quantiles, steps: int, held: bool = False
    ) -> "Projection":
        """Join the long view to ``bands``, over at least as many ``steps`` as those have.

        Over those first steps a series has the bands' quantiles, plus any roll's jump. But a spot
        price beside a curve has them around the long view's centre, and in proportion to it.

        Args:
            held: For a future, follow a position that is rolled, and not the quote. It has no
                drift, and keeps all that it has gained or lost.
        """
        today, banded = np.array([len(market) - 1]), len(bands.median)
        years = np.arange(1, steps + 1) / market.bars_per_year
        medians = np.pad(bands.median - market.close[-1], (0, steps - banded), mode="edge")
        sizes, free = volatility(market, today, steps), market.has_curve and not market.rank
        if held and market.rank:
            view, centre = replace(view, lasting=1.0, rate=0.0), market.close[-1] + medians[None]
        else:
            centre = view.centres(market, today, sizes, medians, 0 if free else banded)

        stretch = np.ones(banded)
        if free and market.close[-1] > 0:
            ours, theirs = centre[:, :banded], bands.median[None]
            stretch = (market.scale(today, ours) / market.scale(today, theirs))[0]
        heights = np.maximum(centre[0], 0) * market.positive
        last = stretch[-1] * (bands.evenly(200)[-1] - bands.median[-1])
        width = np.abs(unslowed(last, heights[banded - 1] * (market.close[-1] > 0))).mean()
        widths = view.widths(market, today, sizes, centre)[0]
        # The bands also see ranges and implied volatility. What that adds fades as a gap does.
        fading = 1 - closed(np.maximum(years - years[banded - 1], 0), GAP_HALF_LIFE)
        if widths[banded - 1]:
            widths *= 1 + (width / widths[banded - 1] - 1) * fading
        if market.positive and market.close[-1] <= 0:
            heights += _ROOM * width * fading
        return cls(centre[0], widths, heights, sizes[0], stretch, bands, view, market.bars_per_year)

    def paths(self, shocks: Floats, draws: Draws) -> Floats:
        """Turn draws into prices, (steps, paths). More steps extend the same paths.

        A filtered bootstrap says how the steps hang together. Each step is then scaled to its
        width, or where ``bands`` cover it, keeps its ranks and takes their quantiles.

        Args:
            shocks: Symmetric about zero, with a mean absolute value of one.
            draws: Indices into ``shocks``, (steps, paths). Markets whose shocks are in the same
                order of dates move together when given the same draws.
        """
        shares, keeps = self.view.response(self.bars_per_year)
        persistence = 0.5 ** (1 / (VOLATILITY_HALF_LIFE * self.bars_per_year))
        reaction = min(_REACTION / np.sqrt(self.bars_per_year), persistence)
        # NumPy asks for huge pages and Numba does not, which would double the kernel's time.
        prices = np.empty((len(self.sizes), draws.shape[1]))
        _bootstrap(
            prices, shocks, draws, self.sizes, self.widths, shares, keeps, persistence, reaction
        )

        seam = len(self.bands.median) - 1
        unmapped = prices[seam].copy()
        for step, ranked in enumerate(self.bands.evenly(draws.shape[1])):
            changes = self.stretch[step] * (ranked - self.bands.median[step])
            prices[step, _order(prices[step])] = self.centre[step] + changes
        carried = unslowed(prices[seam] - self.centre[seam], self.heights[seam]) - unmapped
        for step in range(seam + 1, len(prices)):
            changes = prices[step] + carried * (shares @ keeps ** (step - seam))
            prices[step] = self.centre[step] + slowed(changes, self.heights[step])
        return prices


def shocks_by_row(returns: Returns) -> Floats:
    """Give each row's return over its expected size; NaN where there is none to learn from."""
    shocks = returns.per_step / np.append(np.nan, returns.typical()[:-1])
    shocks[: returns.settled + 1] = np.nan
    return np.clip(shocks, -_LARGEST_SHOCK, _LARGEST_SHOCK)


def known_shocks(by_row: Floats) -> Floats:
    """Keep those that there are, or give Student's t if they are too few."""
    past = by_row[np.isfinite(by_row)]
    return past if len(past) >= SETTLING_ROWS else student(np.arange(0.005, 1, 0.01))


def mirrored(shocks: Floats) -> Floats:
    """Follow shocks by their mirror images, and give them a mean absolute value of one."""
    return np.append(shocks, -shocks[::-1]) / np.abs(shocks).mean()


def past_shocks(returns: Returns) -> Floats:
    """Give a series' own shocks, ready to draw from."""
    return mirrored(known_shocks(shocks_by_row(returns)))


def mirrored_draws(rng: np.random.Generator, shocks: int, steps: int, paths: int) -> Draws:
    """Draw indices into so many ``past_shocks``, in opposite pairs and so without drift."""
    half = rng.integers(shocks, size=(steps, (paths + 1) // 2), dtype=np.uint16)
    return np.hstack([half, shocks - 1 - half[:, : paths // 2]])


def _order(values: Floats) -> Ints:
    """Give a stable argsort. Without ties the unstable one is the same, and four times as fast."""
    order = np.argsort(values)
    return order if np.diff(values[order]).all() else np.argsort(values, kind="stable")


@njit(cache=True, nogil=True)
def _bootstrap(
    deviations: Floats,
    shocks: Floats,
    draws: Draws,
    sizes: Floats,
    widths: Floats,
    shares: Floats,
    keeps: Floats,
    persistence: float,
    reaction: float,
) -> None:
    """Fill in deviations of these widths, by Taylor and Schwert's GARCH around ``sizes``."""
    paths = draws.shape[1]
    unrest, slow, fast = np.ones(paths), np.zeros(paths), np.zeros(paths)
    for step in range(len(sizes)):
        total = 0.0
        for path in range(paths):
            shock = shocks[draws[step, path]]
            move = sizes[step] * unrest[path] * shock
            slow[path] = keeps[0] * slow[path] + shares[0] * move
            fast[path] = keeps[1] * fast[path] + shares[1] * move
            kept = persistence + reaction * (abs(shock) - 1)
            unrest[path] = min(1 - persistence + kept * unrest[path], _WILDEST)
            deviations[step, path] = slow[path] + fast[path]
            total += abs(deviations[step, path])
        scale = widths[step] * paths / total if total else 0.0
        for path in range(paths):
            deviations[step, path] *= scale
