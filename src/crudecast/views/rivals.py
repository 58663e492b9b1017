"""Someone else's forecast, in an outlook's words and tables."""

import math
from collections.abc import Iterator

import pandas as pd

from crudecast.evaluation.rivals import Rival
from crudecast.plurals import counted
from crudecast.report.document import Block, Table, Text
from crudecast.scores.significance import SIGNIFICANCE
from crudecast.views import wording


def label(rival: Rival) -> str:
    """Name the rival with its day of issue."""
    return f"{rival.name} (issued {rival.issued:%Y-%m-%d})" if rival.issued else rival.name


def forecast_words(rival: Rival, rows: pd.DataFrame, model: str, close: float) -> str:
    """Give their price for the last month that they forecast."""
    month = rows[rival.name].last_valid_index()
    theirs, ours = (wording.price(rows.loc[month, name], close) for name in (rival.name, model))
    against = "" if month == rows.index[-1] else f", against our {ours}"
    return f" For {month:%Y-%m}, {label(rival)} has {theirs}{against}."


def record_words(rival: Rival, comparison: pd.DataFrame, frame: pd.DataFrame) -> str:
    """State the pooled ratio, and whether it is more than luck."""
    if comparison.empty:
        return f"No month that {rival.name} forecast is over yet."
    pooled, issues = comparison.iloc[-1], frame.dropna(subset="y")["cutoff"].nunique()
    over = f"Over {counted(pooled['n'], 'monthly average')} from {counted(issues, 'issue')}"
    over += "" if rival.name == "theirs" else f" of {rival.name}"
    ratio, p = pooled["ratio"], pooled["p"]
    if not math.isfinite(ratio):
        return f"{over}, they made no error."
    size = f"{abs(1 - ratio):.0%} {'less' if ratio < 1 else 'more'}"
    luck = f"which {'is unlikely to' if p < SIGNIFICANCE else 'could'} be luck (p = {p:.3f})"
    if math.isnan(p):
        luck = "though there are too few separate issues to rule out luck"
    return f"{over}, our squared error is {ratio:.3f} of theirs: {size}, {luck}."


def record_blocks(rival: Rival, comparison: pd.DataFrame, model: str) -> Iterator[Block]:
    """Show our squared error over theirs."""
    title = f"Squared error of {model} over that of {rival.name}"
    yield Table(title, comparison, {"ratio": ".3f", "p": ".3f"})
    yield Text(
        f"Under 1 beats {rival.name}. Our cutoff is the last close on or before each issue, and"
        " month 0 is its own. p (Diebold-Mariano) allows for the issues that overlap, and is left"
        " out where too few do not."
    )
