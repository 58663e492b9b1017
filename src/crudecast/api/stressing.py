"""``outlook``'s scenarios and replays: checked first, and priced once the paths are drawn."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crudecast import dates
from crudecast.api.buying import Buying, at
from crudecast.api.hedge_lines import names_the_fuel
from crudecast.api.what_if import Scenario
from crudecast.book.averages import priced
from crudecast.book.bill import check_unit
from crudecast.book.bill_stress import Stress, conditioned, replayed
from crudecast.book.hedges import FUEL, RATE, Prices, Purchase
from crudecast.engine import Scenarios
from crudecast.errors import InputError, flag
from crudecast.market.instruments import market_named
from crudecast.market.months import months_behind
from crudecast.notes import About, Note

_SLACK = 5.0
"""How far outside the recent range a scenario may go, which is further than a strike."""


class Stressing:
    """The cases that a request asks about.

    Args:
        needed: The series that the bill needs beside the fuel.
        last: The outlook's last month.
    """

    def __init__(
        self, buying: Buying, purchase: Purchase, needed: Sequence[str], last: pd.Period
    ) -> None:
        self.buying, self.purchase, self.last = buying, purchase, last
        self.current = pd.Period(buying.history.dates[-1], "M")
        self.reached: dict[tuple[str, pd.Period], Scenario] = {}
        for scenario in buying.request.scenario or ():
            with at(f"{flag('scenario')} {scenario}"):
                self._add(scenario)
        self.replayed = self._replay([FUEL, *needed]) if buying.request.replay else None

    def answer(self, drawn: Mapping[str, Scenarios], prices: Prices) -> dict[str, Stress]:
        """Price each case, given every series' months from the current one and in the bill's."""
        stresses = {"replay": self.replayed} if self.replayed else {}
        if not self.reached:
            return stresses
        given = []
        for (name, month), scenario in self.reached.items():
            series = self.buying.series[name]
            given.append(priced(series, self.current, drawn[name], pd.PeriodIndex([month]))[0])
            if not np.ptp(given[-1][1:]):
                raise InputError(
                    f"{flag('scenario')} {scenario}: the average of {month} can no longer move."
                    " Give a later month."
                )
        levels = np.array([each.price for each in self.reached.values()])
        asked = " and ".join(map(str, self.reached.values()))
        spoken = "With " + " and ".join(each.spoken("in") for each in self.reached.values())
        moved = conditioned(prices, np.array(given), levels)
        return {"scenario": Stress.of(asked, spoken, self.purchase, moved), **stresses}

    def _add(self, scenario: Scenario) -> None:
        name = self._series_for(scenario.market)
        month = pd.Period(scenario.month or self.purchase.volumes.index[-1], "M")
        if not self.current <= month <= self.last:
            raise InputError(
                f"The outlook runs from {self.current} to {self.last}. Give one of those months, or"
                f" raise {flag('months')}."
            )
        if (name, month) in self.reached:
            raise InputError(f"{self.reached[name, month]} prices that month too. Give one.")
        check_unit("it", scenario.price, self.buying.series[name], _SLACK)
        self.reached[name, month] = Scenario(scenario.market, scenario.price, str(month))

    def _series_for(self, text: str) -> str:
        buying, market = self.buying, market_named(text)
        if market in buying.indexes:
            return buying.indexes[market].name
        if names_the_fuel(text, buying.history):
            return FUEL
        if text.upper() in (RATE.upper(), buying.currency) and RATE in buying.names():
            return RATE
        if market:
            return buying.index(market).name
        raise InputError(
            f"No series here is called {text!r}. Give {buying.history.name}, a market such as"
            f" brent, or the {flag('currency')}."
        )

    def _replay(self, names: Sequence[str]) -> Stress:
        span, months, prices = self.buying.request.replay, self.purchase.volumes.index, {}
        for name in names:
            series = self.buying.series[name]
            path = replayed(series, span.start, span.end, months_behind(series, self.last))
            ahead = path[self.current.ordinal - self.last.ordinal - 1 :]
            prices[name] = priced(series, self.current, Scenarios(ahead[:, None], ahead), months)
        left = months[-1].end_time - pd.Timestamp(self.buying.history.dates[-1])
        if span.end - span.start > left:
            words, plain = (
                f"The bill ends in {end}, so only the first {left.days} days of {replay} count."
                for end, replay in (
                    (months[-1], flag("replay")),
                    (dates.month(str(months[-1])), "the replay"),
                )
            )
            self.buying.run.notes.append(Note(words, About.BILL, plain))
        centres = {name: each[:, :1] for name, each in prices.items()}
        spoken = f"If {dates.day(span.start)} to {dates.day(span.end)} came again"
        return Stress.of(str(span), spoken, self.purchase, centres)
