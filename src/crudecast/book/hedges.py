"""Swaps, calls and puts on monthly averages, and what they and the fuel cost along paths."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.market.instruments import INSTRUMENTS, market_named
from crudecast.options import listed

FUEL, RATE = "", "fx"
"""Beside the markets' names, those of the fuel's own price and of the exchange rate."""

Prices: TypeAlias = Mapping[str, Floats]
"""By name, each series' averages in the months of a purchase: (months, cases)."""


@dataclass(frozen=True)
class Swap:
    """A ``fraction`` of each month's volume, fixed at a ``price`` or else at an index's curve."""

    fraction: float
    price: float | None
    index: str = FUEL

    @classmethod
    def parse(cls, text: str) -> "Swap":
        """Read ``FRACTION@PRICE``, ``FRACTION@curve`` or ``FRACTION@MARKET``."""
        share, _, level = (part.strip() for part in str(text).partition("@"))
        index = FUEL if level.lower() == "curve" else market_named(level)
        try:
            fraction, price = float(share), float(level) if index is None else None
        except ValueError:
            fraction = price = math.nan
        if not (0 <= fraction <= 1 and math.isfinite(price or 0)):
            raise InputError(
                f"{flag('hedge')} {text} is not a fraction from 0 to 1, an @ and a price. For half"
                " of the volumes at 2.45, write 0.5@2.45. The price may also be curve, or one of:"
                f" {', '.join(INSTRUMENTS)}."
            )
        return cls(fraction, price, index or FUEL)

    def __str__(self) -> str:
        level = (self.index or "curve") if self.price is None else f"{self.price:.15g}"
        return f"{self.fraction:.15g}@{level}"


def swaps_of(hedges: str | Sequence[str]) -> tuple[Swap, ...]:
    """Read one hedge or several, which together cover at most all of the volumes."""
    # Only a comma before a whole further hedge parts two, so that 0.5@2,45 is refused as written.
    texts = (text for each in listed(hedges) for text in re.split(r",\s*(?=[^,@]+@)", str(each)))
    swaps = tuple(map(Swap.parse, texts))
    if (total := math.fsum(swap.fraction for swap in swaps)) > 1 + 1e-9:
        raise InputError(
            f"The fractions in {flag('hedge')} add up to {total:g}, and each is a share of the same"
            " volumes. Keep their sum to 1 or less."
        )
    return swaps


@dataclass(frozen=True)
class Index:
    """How a price turns into the bill's money.

    Attributes:
        per_fuel: How many of its measure match one of the fuel's, barrel for barrel; NaN if none.
        worth: The bill's money in one of its own, or if ``foreign`` that times the rate.
    """

    name: str
    per_fuel: float = 1.0
    worth: float = 1.0
    foreign: bool = False

    def money(self, prices: Prices) -> Floats:
        """Give what one of its money is worth in each month, as a factor for ``prices``."""
        return self.worth / (prices[RATE] if self.foreign else np.ones((len(prices[FUEL]), 1)))


@dataclass(frozen=True)
class Hedge:
    """One month of a swap, call or put, in its index's unit. A negative volume is sold.

    Attributes:
        line: Its number in the file, or the ``Swap`` that it comes from.
    """

    line: str
    month: pd.Period
    index: Index
    type: str
    volume: float
    strike: float
    premium: float = 0.0

    def pays(self, average: Floats) -> Floats:
        """Give what one unit pays its buyer."""
        if self.type == "swap":
            return average - self.strike
        return np.maximum(
            average - self.strike if self.type == "call" else self.strike - average, 0
        )


def swapped(
    swap: Swap, index: Index, volumes: pd.Series, strikes: pd.Series | float
) -> list[Hedge]:
    """Swap a share of each of these volumes."""
    strikes, share = pd.Series(strikes, volumes.index), swap.fraction * index.per_fuel
    return [
        Hedge(str(swap), month, index, "swap", share * volume, strike)
        for month, volume, strike in zip(volumes.index, volumes, strikes, strict=True)
    ]


class Costs(NamedTuple):
    """Money in each month and then in all: (months + 1, cases).

    Attributes:
        received: What the hedges pay, before their ``premiums``.
    """

    unhedged: Floats
    received: Floats
    premiums: Floats

    @property
    def hedged(self) -> Floats:
        """The bill with the hedges. One that only rounding moves is certain."""
        bill = self.unhedged - self.received + self.premiums
        rounding = 1e-12 * np.abs(self.unhedged).max(axis=1, keepdims=True)
        return np.where(np.ptp(bill, axis=1, keepdims=True) <= rounding, bill[:, :1], bill)


@dataclass(frozen=True, eq=False)
class Purchase:
    """Fuel bought at each month's average, and its hedges.

    Attributes:
        volumes: By month, for each that has fuel or a hedge.
    """

    volumes: pd.Series
    fuel: Index
    hedges: Sequence[Hedge] = ()

    @property
    def rows(self) -> pd.DataFrame:
        """``month`` and ``volume``, for each month and then the ``total``."""
        months = [*self.volumes.index.astype(str), "total"]
        return pd.DataFrame({"month": months, "volume": [*self.volumes, self.volumes.sum()]})

    @property
    def lines(self) -> pd.DataFrame:
        """The hedges' terms, with a row for each month of a line."""
        terms = [
            (h.line, str(h.month), h.index.name or "fuel", h.type, h.volume, h.strike, h.premium)
            for h in self.hedges
        ]
        names = ["line", "month", "index", "type", "volume", "strike", "premium"]
        return pd.DataFrame(terms, columns=names)

    def row(self, hedge: Hedge) -> int:
        """Place a hedge's month among the purchase's."""
        return self.volumes.index.get_loc(hedge.month)

    def settled(self, prices: Prices) -> Iterator[tuple[Floats, Floats]]:
        """Yield what each hedge pays and what its premium costs, in the bill's money."""
        money = {index: index.money(prices) for index in {hedge.index for hedge in self.hedges}}
        for hedge in self.hedges:
            row = self.row(hedge)
            size = hedge.volume * money[hedge.index][row]
            yield size * hedge.pays(prices[hedge.index.name][row]), size * hedge.premium

    def costs(self, prices: Prices) -> Costs:
        """Price the fuel and the hedges in each case."""
        fuel = self.volumes.to_numpy()[:, None] * prices[FUEL] * self.fuel.money(prices)
        received, premiums = np.zeros_like(fuel), np.zeros_like(fuel)
        for hedge, (pays, premium) in zip(self.hedges, self.settled(prices), strict=True):
            received[self.row(hedge)] += pays
            premiums[self.row(hedge)] += premium
        return Costs(*(np.vstack([each, each.sum(axis=0)]) for each in (fuel, received, premiums)))
