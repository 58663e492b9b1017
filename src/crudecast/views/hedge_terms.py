"""A bill's hedges as a treasurer names them: swaps, collars, calls and puts, by market."""

import math
from collections.abc import Iterator

import pandas as pd

from crudecast.dates import month
from crudecast.market.instruments import INSTRUMENTS
from crudecast.plurals import counted
from crudecast.views import wording

_OVER = 1.005
"""The least cover that is written as more than 100%."""


def described(hedges: pd.DataFrame, unit: str) -> str:
    """Describe ``Bill.hedges``, with one clause for each market and kind.

    Args:
        unit: That of the fuel's own price.
    """
    held = hedges[hedges["volume"] != 0]
    if held.empty:
        return ""
    kinds = pd.concat([_kinds(legs) for _, legs in held.groupby(["index", "month"])])
    alike = held.groupby(["index", kinds], sort=False)
    clauses = (_clause(index, kind, legs, unit) for (index, kind), legs in alike)
    return f"The hedges are {'; '.join(clauses)}."


def months_named(months: pd.Series) -> str:
    """Name the first and the last of some months, which are written as 2025-01."""
    return " to ".join(dict.fromkeys(map(month, (months.min(), months.max()))))


def excess(cover: pd.DataFrame) -> Iterator[str]:
    """Say which months of ``Bill.cover`` have more hedges than fuel."""
    months = cover[:-1]
    over = months[months["cover"] >= _OVER]
    if over.empty:
        return
    most = over.loc[over["cover"].idxmax()]
    said = f"{month(most['month'])} is {most['cover']:.0%} hedged"
    if len(over) > 1:
        said += f", and {counted(len(over) - 1, 'other month')} over 100%"
    yield f"{said}. Hedges beyond the fuel bought are a bet that prices rise."


def _kinds(legs: pd.DataFrame) -> pd.Series:
    """Name one market's hedges of one month. Calls over as many sold puts are a collar."""
    bought, kind = legs["volume"] > 0, legs["type"]
    kinds = (kind + "s").where(bought, kind + "s sold")
    calls, puts = legs[kinds == "calls"], legs[kinds == "puts sold"]
    matched = math.isclose(calls["volume"].sum(), -puts["volume"].sum())
    if matched and puts["strike"].max() <= calls["strike"].min():
        return kinds.replace(["calls", "puts sold"], "collars")
    return kinds


def _clause(index: str, kind: str, legs: pd.DataFrame, unit: str) -> str:
    terms = f"at {_strikes(legs)}"
    if kind == "collars":
        floor, cap = (_strikes(legs[legs["type"] == each]) for each in ("put", "call"))
        terms = f"with a floor of {floor} and a cap of {cap}"
    months = legs["month"].drop_duplicates()
    when = months_named(months)
    if len(months) < len(pd.period_range(months.min(), months.max(), freq="M")):
        when = f"{len(months)} months from {when}"
    if index in INSTRUMENTS:
        return f"{INSTRUMENTS[index].title} {kind} {terms} for {when}"
    return f"fuel {kind} {f'{terms} {unit}'.rstrip()} for {when}"


def _strikes(legs: pd.DataFrame) -> str:
    low, high = legs["strike"].min(), legs["strike"].max()
    return " to ".join(dict.fromkeys(wording.price(each, high) for each in (low, high)))
