"""Numbers and stock phrases, as every result words them."""

import math
from collections.abc import Sized

import pandas as pd

from crudecast.market.history import History
from crudecast.report.document import Table

NO_SIGNAL = (
    "Skill like this comes from trading that goes on after this price is fixed, here or in a market"
    " that closes later. It helps to price tomorrow's quote, but it is no trading signal: by the"
    " time it is known, today's price is gone."
)


def decimals(value: float) -> int:
    """Show four figures of a small price, cents of a usual one, and no fraction of a huge one."""
    if value == 0 or not math.isfinite(value):
        return 2
    digits = math.floor(math.log10(abs(value))) + 1
    return 0 if digits > 5 else max(2, 4 - digits)


def price(value: float, like: float | None = None) -> str:
    """Write a price, with as many decimals as suit ``like`` or else itself."""
    places = decimals(value if like is None else like)
    return f"{value:,.{places}f}" if places <= 8 and abs(value) < 1e15 else f"{value:.4g}"


def chance(probability: float) -> str:
    """Write a probability without claiming certainty that a simulation cannot give."""
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def closed_at(history: History) -> str:
    """Word the last close."""
    date = history.calendar.label(history.dates[-1])
    verb = "is estimated" if history.estimated[-1] else "closed"
    return f"{history.name} {verb} at {price(history.close[-1])} on {date}."


def series_prefix(name: str, among: Sized) -> str:
    """Start a sentence with its series' name, where there are several."""
    return f"{name}: " if len(among) > 1 else ""


def currency(history: History) -> str:
    """Name the money in a unit such as USD/barrel, or give nothing."""
    money, per, _ = history.unit.partition("/")
    return money.strip() if per else ""


def money(amount: float, history: History) -> str:
    """Write a sum of money, without cents once it is large."""
    figure = f"{amount:,.0f}" if 1000 <= abs(amount) < 1e15 else price(amount)
    return f"{figure} {currency(history)}".rstrip()


def titled(title: str, unit: str) -> str:
    """Add the unit to a title, where it is known."""
    return f"{title}, in {unit}" if unit else title


def price_format(history: History) -> str:
    """Choose a table's decimals for prices like the last close."""
    places = decimals(history.close[-1])
    return f",.{places}f" if places <= 6 else ".4g"


def price_table(title: str, frame: pd.DataFrame, history: History) -> Table:
    """Show a table whose columns after the first are prices like the last close."""
    formats = dict.fromkeys(frame.columns[1:], price_format(history))
    return Table(titled(title, history.unit), frame, formats)
