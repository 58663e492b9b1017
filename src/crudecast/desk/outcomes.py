"""The ledger's entries beside what then happened. Outcomes are found by date, never by count."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crudecast.arrays import Floats, Ints
from crudecast.book.exposure import SHORTFALL, VAR
from crudecast.desk.entries import OWN
from crudecast.desk.ledger import Ledger
from crudecast.desk.timing import published
from crudecast.evaluation.outlooks import RIVALS
from crudecast.evaluation.tracks import BOUND
from crudecast.market.contracts import contract_gains, fronts, gains_between, holder_gains
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.months import settled_averages

Prices = Mapping[str, Mapping[str, History]]
"""For each key of the desk: a book's markets, or a series under its own key."""

ABOUT = ["step", "issued", "live", "first", "entry", "version"]


def issued_table(ledger: Ledger, kind: str, prices: Prices, others: pd.Index) -> pd.DataFrame:
    """Lay out one kind of entry as its command does, followed by ``ABOUT``.

    A row is ``live`` if its entry is and its price was still to come. It is ``first``, and so the
    one to score, unless an earlier entry, live if this is, has the same cutoff and date. The
    entries of ``others`` are of another series, so they are never first and have no outcome.
    """
    wide = ledger.figures[kind]
    names = [VAR, SHORTFALL] if kind == "var" else sorted(wide, key=_column_order)
    rows = wide.reindex(columns=names).reset_index()
    about = ledger.entries[["series", "cutoff", "issued", "live", "first_open", "version"]]
    rows = rows.join(about, on="entry").rename(columns={"series": "unique_id"})
    rows["live"] = rows["live"].astype(bool) & (rows["ds"] >= rows["first_open"])
    rows["ours"] = ~rows["entry"].isin(others)
    rows["first"] = rows["ours"] & ~rows.duplicated(["unique_id", "cutoff", "ds", "live", "ours"])
    outcome = "pnl" if kind == "var" else "y"
    rows[outcome] = np.nan
    for key, own in rows[rows["ours"]].groupby("unique_id"):
        markets = {name: published(each) for name, each in prices.get(key, {}).items()}
        if kind == "var":
            rows.loc[own.index, outcome] = _profits(own, ledger.holdings, markets)
        elif series := markets.get(key):
            rows.loc[own.index, outcome] = _prices(series, own["ds"], kind == "outlook")
    return rows[["unique_id", "ds", "cutoff", outcome, *names, *ABOUT]]


def _column_order(name: str) -> tuple[bool, str, float]:
    """Put each model before its bounds, from the lowest to the highest, and benchmarks last."""
    bound = BOUND.fullmatch(name)
    model = bound["model"] if bound else name
    level = float(bound["level"]) * (1 if bound["side"] == "hi" else -1) if bound else -np.inf
    return model in RIVALS, model, level


def _prices(series: History, dates: pd.Series, monthly: bool) -> Floats:
    if monthly:
        return settled_averages(series).reindex(dates.dt.to_period("M")).to_numpy()
    return pd.Series(series.close, series.dates).reindex(dates).to_numpy()


def _profits(rows: pd.DataFrame, holdings: pd.DataFrame, markets: Mapping[str, History]) -> Floats:
    """Give what the holder of each entry's contracts made. It is NaN if any price is missing."""
    held = holdings.merge(rows[["entry", "cutoff", "ds"]], on="entry")
    gains = pd.Series(np.nan, held.index)
    for (market, contract), own in held.groupby(["market", "contract"]):
        if history := markets.get(market):
            days = pd.Index(history.dates)
            starts, ends = days.get_indexer(own["cutoff"]), days.get_indexer(own["ds"])
            known = (starts >= 0) & (ends >= 0)
            if known.any():
                found = _gains(history, market, contract, starts[known], ends[known])
                gains[own.index[known]] = found * own["size"].to_numpy(float)[known]
    totals = gains.groupby(held["entry"]).sum(skipna=False)
    return totals.reindex(rows["entry"]).to_numpy(float)


def _gains(history: History, market: str, contract: str, starts: Ints, ends: Ints) -> Floats:
    if contract == OWN:
        by_span = {span: holder_gains(history, span) for span in set(ends - starts)}
        return np.array([by_span[end - at][at] for at, end in zip(starts, ends, strict=True)])
    if market not in INSTRUMENTS:
        return gains_between(history, starts, ends)
    if contract.startswith("m"):
        return contract_gains(history, starts, ends, np.full(len(starts), int(contract[1:])))
    month = np.datetime64(contract, "M").astype(np.int64)
    ranks = month - fronts(history.calendar, history.dates)[starts] + 1
    return contract_gains(history, starts, ends, ranks)
