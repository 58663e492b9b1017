"""What a position's risk and a book's have in common: a record."""

import numpy as np
import pandas as pd

from crudecast.api.result import Result
from crudecast.arrays import Floats
from crudecast.evaluation.breaches import RiskRecord
from crudecast.market.history import History
from crudecast.views.risk import RiskBacktestView


class RiskBacktest(Result):
    """What the value at risk would have been at each past cutoff, and how it held.

    Attributes:
        position: Units held, negative if short; None for a book, or for odds alone.
    """

    view = RiskBacktestView

    history: History
    position: float | None
    horizon: int
    record: RiskRecord

    @property
    def scores(self) -> pd.DataFrame:
        """Breaches, tests and quantile loss, for the model, historical simulation and EWMA."""
        return self.record.scores


def unscored_notes(pnl: Floats, cutoffs: int, why: str) -> list[str]:
    """Say how many of the profits that are due are unknown."""
    unknown = np.isnan(pnl).sum()
    return [f"{unknown:,} of {cutoffs:,} cutoffs are not scored, since {why}."] if unknown else []
