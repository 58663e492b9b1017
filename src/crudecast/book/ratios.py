"""How well swaps on each index would hedge a bill."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.book.hedges import Index, Prices, Purchase, Swap, swapped
from crudecast.engine import Scenarios

_COVERS = (0.25, 0.5, 0.75, 1.0)


def hedge_ratios(
    purchase: Purchase,
    indexes: Sequence[Index],
    prices: Prices,
    curves: Mapping[str, pd.Series],
    current: pd.Period,
    levels: Sequence[float],
) -> dict[str, pd.DataFrame]:
    """Swap a share of each later month's volume, in place of the hedges that there are.

    The strike is the index's curve or, without one, its centre.

    Returns:
        ``ratios``: the share that leaves the total's least variance, and how much of it is removed.
        ``levels``: the total's bands at several shares. Neither, if no later month can move.
    """
    months, ratios, bands = purchase.volumes.index, [], []
    for index in indexes:
        strikes = curves.get(index.name, pd.Series(prices[index.name][:, 0], months))
        whole = swapped(Swap(1, None), index, purchase.volumes[months > current], strikes)
        costs = replace(purchase, hedges=whole).costs(prices)
        bill, pays = costs.unhedged[-1, 1:], costs.received[-1, 1:]
        if not (np.ptp(bill) and np.ptp(pays)):
            continue
        (variance, shared), (_, own) = np.cov(bill, pays)
        name = index.name or "fuel"
        ratios.append({"index": name, "ratio": shared / own, "removes": shared**2 / own / variance})
        totals = bill - np.outer(_COVERS, pays)
        spread = Scenarios(totals, np.median(totals, axis=1)).quantiles().bands(levels)
        bands.append(pd.DataFrame({"index": name, "cover": _COVERS, **spread}))
    if not ratios:
        return {}
    return {"ratios": pd.DataFrame(ratios), "levels": pd.concat(bands, ignore_index=True)}
