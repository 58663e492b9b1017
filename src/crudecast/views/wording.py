"""Numbers and stock phrases, as every result words them."""

import math
from collections.abc import Callable, Iterable, Sized

import numpy as np
import pandas as pd

from crudecast.market.curve import Roll
from crudecast.market.history import History
from crudecast.market.units import unit_in
from crudecast.plurals import counted
from crudecast.report.document import Table

Dating = Callable[[np.datetime64], str]

LIKELY = 80
"""The level of the band that is called the likely range."""
_BARS = {"daily": "trading day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}
_BARS |= {"yearly": "year", "hourly": "trading hour"}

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


def likely_band(columns: Iterable[str]) -> tuple[str, str, str]:
    """Give the level nearest to ``LIKELY`` among columns such as lo-80, and its two columns."""
    levels = [name.removeprefix("lo-") for name in columns if name.startswith("lo-")]
    level = min(levels, key=lambda each: abs(float(each) - LIKELY))
    return level, f"lo-{level}", f"hi-{level}"


def bars(count: int, history: History) -> str:
    """Word a horizon in the series' own bars, as in 10 trading days."""
    return counted(count, _BARS.get(history.calendar.frequency, "bar"))


def closed_at(history: History, dated: Dating | None = None) -> str:
    """Give the last close a sentence."""
    return f"{last_close(history, dated)}."


def last_close(history: History, dated: Dating | None = None) -> str:
    """Word the last close as a clause."""
    date = (dated or history.calendar.label)(history.dates[-1])
    verb = "is estimated" if history.estimated[-1] else "closed"
    close = f"{price(history.close[-1])} {history.unit}".rstrip()
    if history.averaged and history.calendar.slow:
        period = history.calendar.frequency.removesuffix("ly")
        return f"{history.name} averaged {close} in the {period} to {date}"
    return f"{history.name} {verb} at {close} on {date}"


def source(history: History) -> str:
    """Say whose prices a chart shows."""
    return f"{history.credit or 'own data'}; calculations by crudecast"


def roll(ahead: Roll, dated: Dating = str) -> str:
    """Say that an expiry lies ahead, and what it does to the quote."""
    crossing = f"After the expiry of {dated(ahead.expiry)} the quote moves to the next contract"
    if ahead.jump is None:
        return (
            f"{crossing}, by an amount that is unknown without that contract's price. That roll is"
            " no gain or loss, but the ranges allow for it."
        )
    said = (
        f"{crossing}, by {ahead.jump:+.4g}. The prices shown include that roll, which is no gain"
        " or loss."
    )
    if ahead.unknown:
        later = dated(ahead.unknown)
        said += f" The curve lacks the contract after {later}, and the ranges allow for that."
    return said


def quantity(amount: float, history: History) -> str:
    """Write an amount of what the price is for, as in 4,200 gallons."""
    measure = history.unit.partition("/")[2] or "unit"
    if abs(amount) != 1 and measure.islower() and len(measure) > 3:
        measure += "s"
    return f"{amount:,.10g} {measure}"


def series_prefix(name: str, among: Sized) -> str:
    """Start a sentence with its series' name, where there are several."""
    return f"{name}: " if len(among) > 1 else ""


def currency(history: History) -> str:
    """Name the money in a unit such as USD/barrel, or give nothing."""
    return unit.currency if (unit := unit_in(history.unit)) else ""


def money(amount: float, history: History) -> str:
    """Write a sum of money, without cents once it is large."""
    return money_in(amount, currency(history))


def money_in(amount: float, name: str) -> str:
    """Write a sum of a named currency, or of none."""
    figure = f"{amount:,.0f}" if 1000 <= abs(amount) < 1e15 else price(amount)
    return f"{figure} {name}".rstrip()


def amount(money: float) -> str:
    """Write a sum of money whose currency is named elsewhere."""
    return money_in(money, "")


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
