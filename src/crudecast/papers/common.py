"""What the three reproductions share: finding their data, and the published figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crudecast.api.requests import ReproduceRequest
from crudecast.api.run import Run
from crudecast.arrays import Ints
from crudecast.engine import Model, Record
from crudecast.errors import InputError, flag
from crudecast.feeds.options import Loading, Reading, Source
from crudecast.feeds.quotes import read_series
from crudecast.market.calendars import ONE_DAY
from crudecast.market.history import History
from crudecast.report.document import Block

COLUMNS = ["market", "protocol", "model", "step", "metric", "value", "paper"]
CAUSAL, HINDSIGHT = "causal", "hindsight"
_KEYS = ["market", "model", "step", "metric"]
_NAMED = {
    "wti_futures": "wti-futures",
    "brent_futures": "brent-futures",
    "wti_spot": "wti",
    "brent_spot": "brent",
    "gold": "gold",
    "usd_twd": "usd-twd",
}


@dataclass
class Study:
    """One reproduction as it is being put together."""

    run: Run[ReproduceRequest]
    answer: str = ""
    figures: list[pd.DataFrame] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, Any]:
        """The user's changes to the paper's settings."""
        return dict(self.run.request.settings or {})

    def history(self, source: Source, last: str, **beside: Any) -> History:
        """Load one series up to the end of the paper's sample."""
        options = Loading(as_of=last, no_cache=self.run.request.no_cache, **beside)
        return self.run.only(self.run.read(source, options, replay=False))

    def walk(
        self, history: History, models: Mapping[str, Model], horizon: int, cutoffs: Ints
    ) -> Record:
        """Run models on one series."""
        return self.run.walk(models, horizon, lambda *_: cutoffs, [history])[0]

    def file(self, name: str) -> Path | None:
        """Find one of the user's files by its name without the ending."""
        folder = self.run.request.data
        return min(Path(folder).glob(f"{name}.*"), default=None) if folder else None

    def source(self, name: str, last: str) -> Source | None:
        """Find a series that reaches ``last``, or note that it cannot be had."""
        request = self.run.request
        source = self.file(name) if request.data else _NAMED.get(name)
        try:
            if source is None:
                where = (
                    request.data or f"a folder given with {flag('data')}, as no free source has it"
                )
                raise InputError(f"Put {name}.csv in {where}.")
            quotes = read_series(source, Reading(as_of=last, no_cache=request.no_cache))
            if quotes[0].dates[-1] < np.datetime64(last) - 7 * ONE_DAY:
                raise InputError(f"It ends before {last}, the end of the paper's sample.")
        except InputError as error:
            self.run.notes.append(f"Went without {name}. {error}")
            return None
        return source

    def add(self, paper: str, market: str, protocol: str, scores: pd.DataFrame) -> pd.DataFrame:
        """Keep ``model, step, <metric>...`` in the long layout, beside the published figures."""
        long = scores.melt(["model", "step"], var_name="metric").dropna(subset="value")
        long = long.assign(market=market, protocol=protocol, paper=np.nan)
        known = published(paper)
        # An empty market or model in the published table stands for any.
        for blank in ({}, {"market": ""}, {"market": "", "model": ""}):
            keys = pd.MultiIndex.from_frame(long.assign(**blank)[_KEYS])
            long["paper"] = np.fmax(long["paper"], known.reindex(keys).to_numpy())
        self.figures.append(long[COLUMNS])
        return self.figures[-1]


def published(paper: str) -> pd.Series:
    """A paper's printed figures, by market, model, step and metric."""
    with files(__package__).joinpath("published.csv").open(encoding="ascii") as file:
        table = pd.read_csv(file, keep_default_na=False).query("paper == @paper")
    figures = {
        (row.market, row.model, row.step, metric): float(value)
        for row in table.itertuples()
        for metric, value in (pair.split("=") for pair in row.figures.split())
    }
    return pd.Series(figures).rename_axis(_KEYS)


def side_by_side(figures: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """One row for each set of labels: the paper's figure, and then ours under each protocol."""
    ours = figures.pivot_table("value", labels, "protocol", sort=False)
    paper = figures.groupby(labels, sort=False)["paper"].first()
    return pd.concat([paper, ours], axis=1).reset_index()


def since(history: History, first: str) -> History:
    """Cut off the rows before the paper's sample."""
    return history.rows(int(history.dates.searchsorted(np.datetime64(first))), len(history))
