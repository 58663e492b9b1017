"""Which of a key's entries are of another series than the one that it names today."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from crudecast.desk.entries import safe
from crudecast.desk.ledger import Ledger
from crudecast.desk.outcomes import Prices
from crudecast.desk.project import Question
from crudecast.feeds.sources.catalogue import look_up
from crudecast.market.contracts import same_price
from crudecast.market.history import History
from crudecast.plurals import counted

_POINTING = ("source", "column", "series")
_LARGEST_REVISION, _MOST_REVISED = 0.02, 2
"""Prices that are further off than this share, on more cutoffs running, were not just revised."""


def of_other_series(ledger: Ledger, questions: Iterable[Question], prices: Prices) -> pd.Series:
    """Say, by entry, why it cannot be set beside its key's prices; the rest are left out."""
    why = pd.Series("", ledger.entries.index)
    for question in (each for each in questions if each.key in prices and not each.is_book):
        own = ledger.entries[ledger.entries["series"] == question.key]
        series = prices[question.key][question.key]
        asked = {text: json.loads(text) for text in own["request"].unique()}
        pointers = own["request"].map({text: _pointer(keys) for text, keys in asked.items()})
        # A bridge's estimate is no published price, and a named source is always one series.
        named = look_up(question.request.source) is not None
        trusted = own["request"].isin([text for text in asked if named or "bridge" in asked[text]])
        for pointer, entries in own.groupby(pointers):
            if pointer == _pointer(safe(dict(question.written))):
                other = _overwritten(entries[~trusted[entries.index]], series)
            else:
                agree = same_price(entries["price"].to_numpy(), _closes(entries, series))
                other = entries.index[: 0 if agree.mean() >= 0.5 else None]
            why[other] = "it was another series then"
        # A bill's unit is its currency.
        why[own.index[(own["unit"] != series.unit) & (own["kind"] != "bill")]] = (
            "its unit has changed"
        )
    return why[why != ""]


def unscored_notes(ledger: Ledger, others: pd.Series) -> list[str]:
    """Name the entries that ``of_other_series`` found."""
    entries = ledger.entries.loc[others.index].assign(why=others).query("kind != 'bill'")
    return [
        f"The entries of {key} on {counted(cutoffs.nunique(), 'day')}, the last of them"
        f" {cutoffs.max():%Y-%m-%d}, are not scored: {why}."
        for (key, why), cutoffs in entries.groupby(["series", "why"])["cutoff"]
    ]


def _pointer(keys: dict) -> str:
    return json.dumps([keys.get(name) for name in _POINTING])


def _closes(entries: pd.DataFrame, series: History) -> np.ndarray:
    return pd.Series(series.close, series.dates).reindex(entries["cutoff"]).to_numpy()


def _overwritten(entries: pd.DataFrame, series: History) -> pd.Index:
    """Find the entries of a file that has since been filled with another series."""
    closes = _closes(entries, series)
    known = entries.assign(gap=np.abs(entries["price"] - closes)).dropna(subset="gap")
    apart = known["gap"] > _LARGEST_REVISION * known["price"].abs()
    days = apart.groupby(known["cutoff"]).any()
    running = days.groupby((~days).cumsum()).transform("sum")
    return known.index[apart & known["cutoff"].isin(days.index[running > _MOST_REVISED])]
