"""The papers' leak, on purpose: components cut from a decomposition of the whole series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import pandas as pd

from crudecast.arrays import Floats
from crudecast.engine import Model
from crudecast.engine.settings import rebuild
from crudecast.errors import InputError
from crudecast.evaluation.scoreboard import Scoreboard
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.forecasters.point.decompositions import Decomposition
from crudecast.market.history import History

LABEL = "Hindsight figures use later prices, and cannot be had in real time."
_MOST_TUNED = 2048

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, kw_only=True)
class WholeSeries(Decomposition):
    """Reads its edge from a column that holds the whole series' components."""

    column: str
    shared: ClassVar[bool] = False
    has_parts: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return self.column.rpartition(":")[2]

    def edge(self, history: History, lags: int) -> Floats:
        return history[self.column][-lags - 1 :].T


def with_hindsight(
    history: History, models: Mapping[str, M], seed: int
) -> tuple[History, dict[str, M]]:
    """Swap each decomposition for slices of one made from every row, later ones included."""
    swapped: dict[Decomposition, WholeSeries] = {}

    def swap(part: Any) -> Any:
        if not isinstance(part, Decomposition) or not part.has_parts:
            return part
        column = f"hindsight:{len(swapped)}:{part.name}"
        return swapped.setdefault(part, WholeSeries(window=part.window, column=column))

    leaking = {name: rebuild(model, swap) for name, model in models.items()}
    if not swapped:
        raise InputError(
            f"Hindsight swaps a model's decomposition, and {', '.join(models)} has none."
            " Name one that has, such as vmd-kelm or mxcrv."
        )
    columns = {}
    for decomposition, sliced in swapped.items():
        whole = replace(decomposition, window=_MOST_TUNED, padding=0)
        columns[sliced.column] = whole.tuned(whole.tune(history, seed)).split(history.close).T
    return history.with_columns(columns), leaking


def invented_accuracy(causal: Scoreboard, leaking: Scoreboard) -> pd.DataFrame:
    """Give each model's RMSE by step under both protocols, and the share that the leak hides."""
    honest, rmse = causal.scores, leaking.scores["rmse"]
    table = honest[["model", "step"]].assign(causal=honest["rmse"], hindsight=rmse)
    table[BENCHMARK] = honest["rmse"] / honest["u2"]
    table["invented"] = 1 - rmse / honest["rmse"]
    return table[table["model"] != BENCHMARK]
