"""What a hedging policy paid, and how its bills' bands held."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.book.bill import BILLS


def bill_record(bills: pd.DataFrame, levels: Sequence[float]) -> pd.DataFrame:
    """Sum up the totals that are known, for a unit of fuel.

    ``paid`` is the mean price, ``miss`` its root mean square distance from the median forecast,
    and ``worst`` the most by which it passed that.
    """
    totals = bills[(bills["month"] == "total") & (bills["volume"] > 0)].dropna()
    rows = []
    for name in BILLS if len(totals) else ():
        paid = totals[f"paid-{name}"]
        missed = (paid - totals[name]) / totals["volume"]
        row = {"bill": name, "n": len(totals), "paid": paid.sum() / totals["volume"].sum()}
        row |= {"miss": np.sqrt((missed**2).mean()), "worst": missed.max()}
        rounding = 1e-9 * paid.abs()  # A bill that was fixed has a band of no width.
        for level in levels:
            low, high = (totals[f"{name}-{side}-{level:g}"] for side in ("lo", "hi"))
            row[f"in-{level:g}"] = paid.between(low - rounding, high + rounding).mean()
        rows.append(row)
    return pd.DataFrame(rows)
