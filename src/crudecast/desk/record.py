"""The record as issued, and what changed since the last run."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from crudecast.api.desk_page import CHANGES, RECORD
from crudecast.book.exposure import VAR
from crudecast.desk.ledger import Ledger
from crudecast.desk.outcomes import Prices, issued_table
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.scores.undefined import mean, ratio

TABLES = {"forecast": "ledger", "outlook": "outlooks", "var": "risk"}
"""The name of each scored kind's table."""


def issued_tables(ledger: Ledger, prices: Prices, others: pd.Index) -> dict[str, pd.DataFrame]:
    """Give every forecast, outlook and value at risk, with its outcome where that is known."""
    return {name: issued_table(ledger, kind, prices, others) for kind, name in TABLES.items()}


def record_of(ledger: Ledger, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Sum up each series' first entries, with all their steps pooled and the live ones apart."""
    rows = []
    for kind, name in TABLES.items():
        first = tables[name][tables[name]["first"]]
        for (key, live), own in first.groupby(["unique_id", "live"]):
            known = own.dropna(subset="pnl" if kind == "var" else "y")
            row = {"series": key, "kind": kind, "live": live, "issued": own["cutoff"].nunique()}
            row["scored"] = known["cutoff"].nunique()
            if kind == "var":
                row["breaches"] = int((-known["pnl"] > known[VAR]).sum())
            elif len(known):
                row |= _scores(known, ledger.entries["model"][known["entry"]].to_numpy())
            rows.append(row)
    return pd.DataFrame(rows, columns=list(RECORD))


def _scores(rows: pd.DataFrame, models: np.ndarray) -> dict[str, float]:
    """Score each row by the model that led its entry."""

    def column(ending: str) -> np.ndarray:
        return rows.to_numpy()[np.arange(len(rows)), rows.columns.get_indexer(models + ending)]

    y, found = rows["y"].to_numpy(), {}
    for level in (80, 95):
        found[f"held_{level}"] = mean((column(f"-lo-{level}") <= y) & (y <= column(f"-hi-{level}")))
    errors = [np.sum((y - each) ** 2) for each in (column(""), rows[BENCHMARK].to_numpy())]
    return found | {"error_ratio": float(np.sqrt(ratio(*errors)))}


def changes_of(ledger: Ledger, todays: Iterable[int], others: pd.Index) -> pd.DataFrame:
    """Set today's entries beside the ones before them, so that a rerun shows the same."""
    return pd.DataFrame(
        [row for number in todays for row in _changes(ledger, number, others)],
        columns=list(CHANGES),
    ).astype({"previous": float, "now": float, "previous_cutoff": "M8[s]"})


def _changes(ledger: Ledger, number: int, others: pd.Index) -> Iterator[tuple]:
    entries, figures = ledger.entries, ledger.figures
    now, alike = entries.loc[number], ["kind", "series", "unit"]
    same = entries[(entries[alike] == now[alike]).all(axis=1) & ~entries.index.isin(others)]
    revised = (same["cutoff"] == now["cutoff"]) & (same.index < number)
    earlier = same[(same["cutoff"] < now["cutoff"]) | revised].sort_values("cutoff", kind="stable")
    before = earlier.iloc[-1] if len(earlier) else None
    last = figures[figures["entry"] == number].iloc[-1]
    # A month keeps its date from one run to the next, and a horizon its step.
    place = {"outlook": "ds"}.get(now["kind"], "step")

    def value(entry: pd.Series | None, name: str | None) -> float:
        if entry is None or name is None:
            return np.nan if entry is None else entry["price"]
        own = figures[(figures["entry"] == entry.name) & (figures[place] == last[place])]
        return own.set_index("name")["value"].get(name.format(entry["model"]), np.nan)

    items: dict[str, dict] = {
        "forecast": {"price": None, "forecast": "{}", "low": "{}-lo-80", "high": "{}-hi-80"},
        "var": {"var": VAR},
    }
    cutoff = None if before is None else before["cutoff"]
    for item, name in items.get(now["kind"], {now["kind"]: "{}"}).items():
        yield now["series"], item, value(before, name), value(now, name), cutoff
