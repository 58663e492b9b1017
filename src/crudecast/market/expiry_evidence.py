"""Whose expiry days a curve shows: on the day after one, each rank takes the next one's price."""

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Floats
from crudecast.market.expiry import front_month
from crudecast.market.instruments import INSTRUMENTS

_FEWEST_DAYS = 3
_SURE = 4.0
"""Standard errors by which one market's days must fit better than another's."""
_RANKS_COMPARED = 13


def rival_market(curve: pd.DataFrame, market: str) -> list[str]:
    """List the markets whose expiry days fit best, if they plainly fit better than this one's."""
    if len(curve) < 2:
        return []
    evidence, rolls = _evidence(curve), _roll_days(curve)
    leads = {name: _lead(evidence, days, rolls[market]) for name, days in rolls.items()}
    best = max(leads.values())
    return [name for name, lead in leads.items() if lead > _SURE and np.isclose(lead, best)]


def likeliest_markets(curve: pd.DataFrame) -> list[str]:
    """List the markets that no other plainly beats; none if the curve cannot tell."""
    unbeaten = [market for market in INSTRUMENTS if not rival_market(curve, market)]
    return unbeaten if len(unbeaten) < len(INSTRUMENTS) else []


def _roll_days(curve: pd.DataFrame) -> dict[str, Bools]:
    dates = curve.index.to_numpy()
    return {name: np.diff(front_month(name, dates)).astype(int) > 0 for name in INSTRUMENTS}


def _evidence(curve: pd.DataFrame) -> Floats:
    """Rate each day from -1, where each rank kept its price, to 1, where it took the next one's."""
    prices = curve.reindex(columns=[f"m{n}" for n in range(1, _RANKS_COMPARED + 1)])
    prices = prices.dropna(axis=1, how="all").to_numpy()
    if prices.shape[1] > 2:  # Spreads leave out the move that all the contracts share.
        prices = np.diff(prices, axis=1)
    kept, taken = (np.abs(prices[1:, :-1] - each) for each in (prices[:-1, :-1], prices[:-1, 1:]))
    lead, total = np.nansum(kept - taken, axis=1), np.nansum(kept + taken, axis=1)
    return np.divide(lead, total, np.full(len(total), np.nan), where=total > 0)


def _lead(evidence: Floats, ours: Bools, theirs: Bools) -> float:
    """Compare, in standard errors, the days on which only one of two markets rolls."""
    own, other = (
        evidence[days & np.isfinite(evidence)] for days in (ours & ~theirs, theirs & ~ours)
    )
    if min(len(own), len(other)) < _FEWEST_DAYS:
        return 0.0
    error = max(float(np.nanstd(evidence)), 0.05) * np.sqrt(1 / len(own) + 1 / len(other))
    return float(own.mean() - other.mean()) / error
