"""A forecast's first lines, in plain words: what is known, the range, and only then the level."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from crudecast.dates import day
from crudecast.evaluation.comparisons import Verdict
from crudecast.evaluation.tracks import BENCHMARK
from crudecast.market.history import History
from crudecast.report.document import Fan
from crudecast.views import wording
from crudecast.views.wording import Dating

if TYPE_CHECKING:
    from crudecast.api.leads import Lead

FEWEST_CASES = 20
_PAST_ROWS = 60
_RULES = {
    "averaged-walk": "a quarter of the last move carries on",
    "past-mean": "it goes back to its usual level",
    "last-close": "the next average will be the last close",
}


def priced(value: float, history: History) -> str:
    """Write a price with its unit."""
    return f"{wording.price(value, history.close[-1])} {history.unit}".rstrip()


def span(low: float, high: float, history: History, word: str = "to") -> str:
    """Write a range of prices."""
    return f" {word} ".join(wording.price(each, history.close[-1]) for each in (low, high))


def between(low: float, high: float, history: History) -> str:
    """Write a range of prices with its unit, as in 'between 80 and 90 USD/barrel'."""
    return f"between {span(low, high, history, 'and')} {history.unit}".rstrip()


def sign(lead: "Lead", history: History) -> int:
    """Give the last move's sign, or 0 if it is unknown or too small to show."""
    shown = round(lead.change, wording.decimals(history.close[-1]))
    return int(np.sign(np.nan_to_num(shown)))


def move(lead: "Lead", history: History) -> str:
    """Word the last move, as in 'up 0.77 (0.9%)'; or nothing if it is unknown."""
    if not (way := sign(lead, history)):
        return "" if math.isnan(lead.change) else "unchanged"
    share = "" if math.isnan(lead.share) else f" ({abs(lead.share):.1%})"
    size = wording.price(abs(lead.change), history.close[-1])
    return f"{'up' if way > 0 else 'down'} {size}{share}"


def last_price(lead: "Lead", history: History, dated: Dating) -> str:
    """Say where the price is and how it moved."""
    said = [wording.last_close(history, dated)]
    if moved := move(lead, history):
        said.append(f"{moved} on the same contract" if lead.rolled else moved)
    return ", ".join(said) + "."


def likely(lead: "Lead", history: History, dated: Dating) -> str:
    """Give the range at the horizon."""
    ends = span(lead.low, lead.high, history, "and")
    if history.averaged and history.calendar.slow:
        return (
            f"Its average for the period to {dated(lead.end.date)} is {lead.level:g}% likely to be"
            f" between {ends}."
        )
    return f"On {dated(lead.end.date)} it is {lead.level:g}% likely to be between {ends}."


def record(lead: "Lead") -> str:
    """Say how such ranges have held."""
    if lead.cases < FEWEST_CASES:
        return "Such ranges have too short a record to judge."
    return f"Of the last {lead.cases:,} such ranges, {lead.held:.0%} held the price."


def level(lead: "Lead", history: History, dated: Dating, named: bool = True) -> str:
    """Give the forecast where it has skill or its model was chosen, and else say there is none."""
    model, judged = lead.verdict.model, lead.verdict.main.judged
    if lead.proven:
        return (
            f"The forecast for {dated(lead.proven.date)} is {priced(lead.proven.price, history)};"
            f" such forecasts have missed by {100 * lead.saving:.2g}% less than assuming no change."
        )
    if model == BENCHMARK:
        return "That range assumes no change in the price."
    if lead.verdict.doubt:
        return (
            "Do not rely on it: its record is too good to be true, which points to a fault in the"
            " prices or the model, such as smoothing."
        )
    if rule := _RULES.get(model if lead.verdict.naive else lead.verdict.hardest):
        return (
            f"The middle of that range is {priced(lead.end.price, history)}. Past forecasts did no"
            f" better than the rule of thumb that {rule}."
        )
    if model == "auto" and judged:
        return (
            "Where in that range it will end cannot be forecast: past forecasts did no better than"
            " assuming no change."
        )
    record = "has done no better than assuming no change"
    whose = f"By {model}, the" if named else "The chosen model's"
    return (
        f"{'The' if model == 'auto' else whose} forecast is"
        f" {priced(lead.end.price, history)}, but it"
        f" {record if judged else 'has too short a record to judge'}."
    )


def fan(lead: "Lead", history: History, bands: pd.DataFrame, year: bool = True) -> Fan:
    """Draw the last prices and the ``bands`` by date, under the range that they come to."""
    return Fan(
        f"Likely to be {between(lead.low, lead.high, history)} on {day(lead.end.date, year)}",
        history.unit,
        pd.Series(history.close, history.dates).tail(_PAST_ROWS),
        bands,
        source=wording.source(history),
        centre="Forecast" if lead.proven else "Middle",
        band="range",
    )


def standing(verdict: Verdict, benchmark: str) -> str:
    """Say, naming no model, whether forecasts of chances have beaten a ``benchmark``."""
    if verdict.model == verdict.benchmark:
        return f"These forecasts are simply {benchmark}"
    if not verdict.main.judged:
        return "These forecasts have too short a record to judge"
    return f"These forecasts have {'beaten' if verdict.main.better else 'not beaten'} {benchmark}"
