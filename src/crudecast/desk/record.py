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
    which, names = pd.factorize(models)

    def column(ending: str) -> np.ndarray:
        return rows.reindex(columns=names + ending).to_numpy()[np.arange(len(rows)), which]

    y, found = rows["y"].to_numpy(), {}
    for level in (80, 95):
        found[f"held_{level}"] = mean((column(f"-lo-{level}") <= y) & (y <= column(f"-hi-{level}")))
    errors = [np.sum((y - each) ** 2) for each in (column(""), rows[BENCHMARK].to_numpy())]
    return found | {"error_ratio": float(np.sqrt(ratio(*errors)))}


def changes_of(ledger: Ledger, todays: Iterable[int], others: pd.Index) -> pd.DataFrame:
    """Set today's entries beside the ones before them, so that a rerun shows the same."""
    entries = ledger.entries.sort_values("cutoff", kind="stable")
    alike = entries.groupby(["kind", "series", "unit"]).ngroup()
    ours = entries.index.to_series().mask(entries.index.isin(others))
    previous = ours.groupby(alike).shift().groupby(alike).ffill()
    return pd.DataFrame(
        [row for number in todays for row in _changes(ledger, number, previous[number])],
        columns=list(CHANGES),
    ).astype({"previous": float, "now": float, "previous_cutoff": "M8[s]"})


def _changes(ledger: Ledger, number: int, previous: float) -> Iterator[tuple]:
    now = ledger.entries.loc[number]
    before = None if np.isnan(previous) else ledger.entries.loc[int(previous)]
    figures = ledger.figures[now["kind"]]
    # A month keeps its date from one run to the next, and a horizon its step.
    place = {"outlook": "ds"}.get(now["kind"], "step")
    ours, theirs = (_by(place, figures, each) for each in (now, before))
    last = list(ours)[-1]

    def value(entry: pd.Series | None, own: dict, name: str | None) -> float:
        if entry is None or name is None:
            return np.nan if entry is None else entry["price"]
        return own.get(last, {}).get(name.format(entry["model"]), np.nan)

    items: dict[str, dict] = {
        "forecast": {"price": None, "forecast": "{}", "low": "{}-lo-80", "high": "{}-hi-80"},
        "var": {"var": VAR},
    }
    cutoff = None if before is None else before["cutoff"]
    for item, name in items.get(now["kind"], {now["kind"]: "{}"}).items():
        yield now["series"], item, value(before, theirs, name), value(now, ours, name), cutoff


def _by(
    place: str, figures: pd.DataFrame, entry: pd.Series | None
) -> dict[object, dict[str, float]]:
    """Give an entry's figures by date or by step, and then by name."""
    if entry is None:
        return {}
    own = figures.loc[entry.name : entry.name]
    rows = (dict(zip(own.columns, row, strict=True)) for row in own.to_numpy())
    return dict(zip(own.index.get_level_values(place), rows, strict=True))
