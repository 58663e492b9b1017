"""The record of a value at risk, beside the two textbook methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crudecast.arrays import Floats
from crudecast.book.exposure import SHORTFALL, VAR, VAR_LEVEL, VAR_TAIL, losses
from crudecast.engine import Model, Quantiles, Record
from crudecast.evaluation.layout import dates_ahead
from crudecast.evaluation.tables import Tables
from crudecast.features.returns import Returns
from crudecast.forecasters.density.rivals import RISKMETRICS_DECAY
from crudecast.market.contracts import holder_gains
from crudecast.market.history import History
from crudecast.scores import coverage
from crudecast.scores.bands import pinball
from crudecast.scores.undefined import mean


def risk_table(record: Record, model: Model, position: float | None, horizon: int) -> pd.DataFrame:
    """Lay out ``ds, cutoff, pnl`` and, given a position, ``var-99, es-97.5``."""
    history, cutoffs = record.history, record.cutoffs
    dates = {
        "ds": dates_ahead(history, horizon)[cutoffs + horizon],
        "cutoff": history.dates[cutoffs],
    }
    table = pd.DataFrame(dates).assign(pnl=np.nan)
    if position:
        table["pnl"] = position * holder_gains(history, horizon)[cutoffs] + 0.0
        ending = Quantiles(record.rows(model)[:, -1])
        table[VAR], table[SHORTFALL] = losses(ending, history.close[cutoffs], position)
    return table


@dataclass(frozen=True, eq=False)
class RiskRecord:
    """How a value at risk has held.

    Attributes:
        methods: By date, the ``pnl`` and each method's value at risk, the model's first.
        known: The rows of ``risk_table`` that have an outcome, and whether each is a ``breach``.
    """

    methods: pd.DataFrame
    known: pd.DataFrame
    horizon: int

    @classmethod
    def of(
        cls, table: pd.DataFrame, history: History, model: str, position: float | None, horizon: int
    ) -> "RiskRecord":
        """Set a ``risk_table`` beside the textbook methods."""
        if not position:
            return cls(pd.DataFrame(), pd.DataFrame(), horizon)
        rows = history.dates.searchsorted(table["cutoff"].to_numpy())
        rivals = {k: v[rows] for k, v in textbook_vars(history, position, horizon).items()}
        return cls.beside(table, model, rivals, horizon)

    @classmethod
    def beside(
        cls, table: pd.DataFrame, model: str, rivals: dict[str, Floats], horizon: int
    ) -> "RiskRecord":
        """Set a ``risk_table`` beside other methods' value at risk at the same cutoffs."""
        methods, pnl = {model: table[VAR].to_numpy()} | rivals, table["pnl"].to_numpy()
        known = table.assign(breach=-pnl > table[VAR]).dropna()
        return cls(pd.DataFrame({"pnl": pnl} | methods, table["ds"]), known, horizon)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each method's scores. Their tests wait to be read, as they load arch."""
        if self.methods.empty:
            return pd.DataFrame()
        columns = {name: each.to_numpy() for name, each in self.methods.items()}
        return scores(columns.pop("pnl"), columns, self.horizon)

    @property
    def model(self) -> str:
        """The name of the method that is ours."""
        return self.methods.columns[1]

    @property
    def breaches(self) -> pd.DataFrame:
        """Every loss beyond the value at risk, and its ``excess`` over that."""
        rows = self.known[self.known["breach"]].drop(columns="breach").reset_index(drop=True)
        return rows.assign(excess=-rows["pnl"] - rows[VAR])

    @property
    def tables(self) -> Tables:
        """Its tables for export, by name; none where there is no position."""
        if self.methods.empty:
            return Tables()
        return Tables(scores=partial(getattr, self, "scores"), breaches=self.breaches)


def textbook_vars(history: History, position: float, horizon: int) -> dict[str, Floats]:
    """Give each row's value at risk by historical simulation and by RiskMetrics' EWMA.

    The first takes the quantile of the last 250 returns, and the second a normal quantile of
    their exponentially weighted variance. Both grow with the root of the horizon.
    """
    base = Returns.of(history).base
    moves = pd.Series(history.moves).mask(history.estimated) / np.sqrt(history.steps)
    lost = (-np.sign(position) * moves / pd.Series(base).shift()).dropna()
    per_unit = {
        "historical": lost.rolling(coverage.BASEL_DAYS, min_periods=1).quantile(1 - VAR_TAIL),
        "ewma": -ndtri(VAR_TAIL) * (lost**2).ewm(alpha=1 - RISKMETRICS_DECAY).mean() ** 0.5,
    }
    size = abs(position) * np.sqrt(horizon) * base
    rows = range(len(history))
    return {name: size * each.reindex(rows).ffill().to_numpy() for name, each in per_unit.items()}


def scores(pnl: Floats, methods: Mapping[str, Floats], horizon: int) -> pd.DataFrame:
    """Score each method's value at risk on the cutoffs whose profit or loss is known.

    ``kupiec`` and ``christoffersen`` are p-values, and ``loss`` is the mean quantile loss.
    """
    known, rows = np.isfinite(pnl), []
    for name, at_risk in methods.items():
        breached = (-pnl > at_risk)[known]
        rows.append(
            {
                "method": name,
                "n": len(breached),
                "breaches": int(breached.sum()),
                "rate": mean(breached),
                "kupiec": coverage.kupiec(breached, VAR_LEVEL, horizon).pvalue,
                "christoffersen": coverage.christoffersen(breached, horizon).pvalue,
                "light": coverage.traffic_light(breached, VAR_LEVEL, horizon),
                "loss": mean(pinball(pnl, -at_risk, VAR_TAIL)[known]),
            }
        )
    return pd.DataFrame(rows)
