"""What if a price is reached, or some days come again? This loads no library."""

import re
from dataclasses import dataclass
from typing import Any

from crudecast.errors import InputError
from crudecast.feeds.options import Day, day
from crudecast.market.instruments import INSTRUMENTS, market_named
from crudecast.options import listed, number

MOST_SCENARIOS = 20
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])")


@dataclass(frozen=True)
class Scenario:
    """A price that is reached.

    Attributes:
        market: As typed, since it may name a series.
        month: As ``YYYY-MM``, if one was given.
    """

    market: str
    price: float
    month: str | None = None

    def __str__(self) -> str:
        when = f"@{self.month}" if self.month else ""
        return f"{self.market}={self.price:.15g}{when}"

    def spoken(self, link: str) -> str:
        """Word it as in 'Brent at 120 in Oct 2024', with ``link`` before any month."""
        known = market_named(self.market)
        from crudecast.dates import month  # It loads pandas, which help does without.

        when = f" {link} {month(self.month)}" if self.month else ""
        return f"{INSTRUMENTS[known].title if known else self.market} at {self.price:,.10g}{when}"


@dataclass(frozen=True)
class Replay:
    """The days from one close to a later one, each a ``datetime64[D]``."""

    start: Day
    end: Day

    def __str__(self) -> str:
        return f"{self.start}:{self.end}"


def scenarios(value: Any, name: str) -> tuple[Scenario, ...] | None:
    """Accept ``MARKET=PRICE`` or ``MARKET=PRICE@MONTH``, or a list of them."""
    found = tuple(dict.fromkeys(_scenario(str(each), name) for each in listed(value)))
    if len(found) > MOST_SCENARIOS:
        raise InputError(f"{name} is given {len(found)} times. Give at most {MOST_SCENARIOS}.")
    return found or None


def _scenario(text: str, name: str) -> Scenario:
    market, _, rest = (part.strip() for part in text.partition("="))
    price, at, month = (part.strip() for part in rest.partition("@"))
    if not (market and price) or (at and not _MONTH.fullmatch(month)):
        raise InputError(
            f"{name} {text} is no scenario. Write MARKET=PRICE or MARKET=PRICE@YYYY-MM, as in"
            " brent=120@2025-03."
        )
    return Scenario(market, number(price, f"{name} for {market}:"), month or None)


def replay(value: Any, name: str) -> Replay:
    """Accept ``START:END``, or a pair of dates."""
    ends = listed(value) if isinstance(value, list | tuple) else str(value).split(":")
    if len(ends) != 2 or not all(ends):
        raise InputError(
            f"{name} {value} is no span of days. Write START:END, as in 2020-03-06:2020-04-21."
        )
    start, end = (day(each, name).astype("M8[D]") for each in ends)
    if start >= end:
        raise InputError(f"{name} {start}:{end} has no days in it. Give the earlier date first.")
    return Replay(start, end)
