"""The cutoffs to test, with those where leaks hide first."""

from collections.abc import Mapping
from itertools import zip_longest

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.market.history import History

ELSEWHERE = "elsewhere"
_EACH = 5
_USUAL_ROWS = 60
_GOLDEN = (5**0.5 - 1) / 2


def places(history: History, rows: Ints, own: Mapping[str, Ints]) -> dict[int, str]:
    """Order some rows, none of them the last, and say what kind of place each is.

    The kinds take turns, and the rest are so ordered that any first few are evenly spread.

    Args:
        own: The subject's own kinds of place, which lead.
    """
    dates = history.dates
    moves = pd.Series(history.moves).abs()
    # Padded, since row -1 stands for the moment before the first price.
    surprise = np.append((moves / moves.rolling(_USUAL_ROWS, 5).mean().shift()).fillna(0), 0)
    waits = np.append(np.diff(dates).astype(float), 0)
    spread = rows[np.argsort((rows * _GOLDEN) % 1)]
    ends = {
        unit: np.append(np.diff(dates.astype(f"M8[{unit}]")).astype(bool), False) for unit in "MY"
    }
    outliers = _highest(surprise, rows)
    kinds = {
        **own,
        "outlier": outliers,
        "before a gap": _highest(waits, rows),
        "last rows": rows[::-1],
        "first rows": rows,
        "before an outlier": outliers - 1,
        "month's end": spread[ends["M"][spread]],
        "before a weekend": spread[waits[spread] > np.median(waits)],
        "year's end": spread[ends["Y"][spread]],
        "repeated price": spread[(moves.to_numpy() == 0)[spread]],
        "high or low": np.append(*(_highest(side * history.close, rows)[:1] for side in (1, -1))),
        "evenly spread": spread,
    }
    found: dict[int, str] = {}
    for turn in zip_longest(*(each[np.isin(each, rows)][:_EACH] for each in kinds.values())):
        for place, row in zip(kinds, turn, strict=True):
            if row is not None:
                found.setdefault(int(row), place)
    return found | {row: ELSEWHERE for row in spread.tolist() if row not in found}


def _highest(values: Floats, rows: Ints) -> Ints:
    return rows[np.argsort(-values[rows], kind="stable")][:_EACH]
