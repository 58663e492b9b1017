"""Today's bill: its volumes and hedges checked, and then priced along joint paths."""

import numpy as np
import pandas as pd

from crudecast.api.buying import Buying, at
from crudecast.api.cutoffs import today
from crudecast.api.hedge_lines import hedges_in
from crudecast.api.options import MOST_MONTHS
from crudecast.api.scenarios import most_paths
from crudecast.api.stressing import Stressing
from crudecast.book.averages import priced
from crudecast.book.bill import Bill, check_unit
from crudecast.book.bill_stress import Stress, stress_tables
from crudecast.book.hedges import FUEL, RATE, Hedge, Purchase, swapped
from crudecast.book.policy import curve_by_month, policy_hedges
from crudecast.book.ratios import hedge_ratios
from crudecast.dates import month as spoken
from crudecast.engine import Model, Scenarios
from crudecast.errors import InputError, flag
from crudecast.feeds.hedges import HedgeFile
from crudecast.feeds.indexes import offered_markets
from crudecast.forecasters.scenarios.paths import BANDED_STEPS, Months
from crudecast.market.curve import Curve, curve_notes
from crudecast.market.months import days_through, past_averages
from crudecast.notes import About, Note


class Billing:
    """Whatever can be refused is, before any model runs.

    The bill is drawn from the series that it needs and no others, so that a further curve does not
    change it. Hedge ratios and scenarios are drawn from all.

    Attributes:
        months: How many the outlook has after the current one.
    """

    def __init__(self, buying: Buying, file: HedgeFile | None) -> None:
        self.buying, self.request, self.run = buying, buying.request, buying.run
        self.current = current = pd.Period(buying.history.dates[-1], "M")
        volumes = self._volumes()
        self.months = max(self.request.months, (volumes.index[-1] - current).n)
        first, self.last = min(volumes.index[0], current), current + self.months
        hedges = hedges_in(file, buying, first, self.last) if file else []
        hedges += self._swaps(volumes)
        bare = sorted({hedge.month for hedge in hedges} - set(volumes.index))
        if bare:
            words, plain = (
                f"No fuel is bought in {', '.join(months)}, but the hedges that settle then count"
                " toward the bill."
                for months in (map(str, bare), (spoken(str(each)) for each in bare))
            )
            self.run.notes.append(Note(words, About.BILL, plain))
        volumes = volumes.reindex(pd.PeriodIndex(sorted([*volumes.index, *bare])), fill_value=0.0)
        self.purchase = Purchase(volumes, buying.indexes[FUEL], hedges)
        self.needed = buying.names()
        for name in (FUEL, *self.needed):
            self._check_past(name)
        self._check_budget()
        self._offer_others()
        self.stressing = Stressing(buying, self.purchase, self.needed, self.last)

    def answer(
        self, name: str, bands: Model
    ) -> tuple[Scenarios, Bill, dict[str, Stress], dict[str, pd.DataFrame]]:
        """Give the fuel's months from the current one, the bill, its stresses and their tables."""
        buying, request, purchase = self.buying, self.request, self.purchase
        names, levels = buying.names(), request.level
        room = most_paths(buying.history, Months(self.months), 1 + len(names))
        own = buying.model(bands, self.months, self.needed, request.paths)
        wide = buying.model(bands, self.months, names, min(request.paths, room))
        models = {name: wide} | ({} if own == wide else {f"{name}'s bill": own})
        history = buying.together()
        self._note_indexes()
        [record] = self.run.walk({}, BANDED_STEPS, today, [history], levels[-1], models)

        drawn = self._split(record.latest(own), self.needed)
        prices, curves = self._prices(drawn), self._curves()
        bill = Bill.of(purchase, prices, curves, request.budget, request.hedge or (), levels)
        every = drawn if own == wide else self._split(record.latest(wide), names)
        prices = self._prices(every)
        indexes = [i for i in dict.fromkeys(buying.indexes.values()) if np.isfinite(i.per_fuel)]
        ratios = hedge_ratios(purchase, indexes, prices, curves, self.current, levels)
        stresses = self.stressing.answer(every, prices)
        tables = {"bill": bill.months, "cover": bill.cover}
        tables |= {"hedges": bill.hedges} if purchase.hedges else {}
        return drawn[FUEL], bill, stresses, tables | ratios | stress_tables(stresses)

    def _volumes(self) -> pd.Series:
        current, name = self.current, self.buying.history.name
        if self.request.volumes is None:
            words = f"Without {flag('volumes')}, one unit is bought each month."
            self.run.notes.append(Note(words, About.BILL, "One unit is bought each month."))
            return pd.Series(1.0, pd.period_range(current + 1, periods=self.request.months))
        volumes = self.buying.volumes()
        if not current <= volumes.index[-1] <= current + MOST_MONTHS:
            raise InputError(
                f"{flag('volumes')} ends in {volumes.index[-1]}, and the outlook for {name} runs"
                f" from {current} to {current + MOST_MONTHS} at most. End the volumes within that."
            )
        if volumes.index[0] < current:
            words, plain = (
                f"Volumes before {first} are priced at their months' actual averages."
                for first in (current, spoken(str(current)))
            )
            self.run.notes.append(Note(words, About.BILL, plain))
        return volumes

    def _swaps(self, volumes: pd.Series) -> list[Hedge]:
        buying, request, hedges = self.buying, self.request, []
        coming = volumes[self.current + 1 : self.current + request.months]
        for swap in request.hedge or ():
            if swap.price is not None:
                check_unit(flag("hedge"), swap.price, buying.history)
                hedges += swapped(swap, buying.indexes[FUEL], volumes, swap.price)
            elif coming.empty:
                raise InputError(
                    f"{flag('hedge')} {swap} swaps {request.months} months after {self.current},"
                    f" which have no volume. Give it a price, or raise {flag('months')}."
                )
            elif not Curve.of(series := buying.series[buying.indexes[swap.index].name]):
                remedy = f"{swap.index}=FILE" if swap.index else "FILE"
                raise InputError(
                    f"{flag('hedge')} {swap} needs the curve of {series.name}, which has none"
                    f" for today. Give {flag('curve')} {remedy}."
                )
        if request.policy:
            hedges += policy_hedges(request.policy, buying.indexes, buying.beside(), coming)
        return hedges

    def _check_past(self, name: str) -> None:
        series, months = self.buying.series[name], self.purchase.volumes.index
        for month in months[months < self.current].difference(past_averages(series).index):
            raise InputError(
                f"The bill has {month}, for which {series.name} lacks prices. Give longer prices,"
                f" or {flag('volumes')} of later months alone."
            )

    def _check_budget(self) -> None:
        history, fuel = self.buying.history, self.purchase.fuel
        if self.request.budget is not None:
            worth = fuel.worth / (self.buying.series[RATE].close[-1] if fuel.foreign else 1)
            in_money = history.with_columns({"close": worth * history.close})
            check_unit(flag("budget"), self.request.budget, in_money)

    def _offer_others(self) -> None:
        """Take in the markets that no hedge is on, as far as they can be drawn."""
        buying = self.buying
        for market in offered_markets(buying.history, self.request):
            held = dict(buying.indexes)
            try:
                with at(f"There is no hedge ratio for {market}"):
                    buying.matched(market)
                    for name in buying.names():
                        self._check_past(name)
            except InputError as error:
                buying.indexes = held
                if market != buying.history.calendar.market:
                    self.run.notes.append(str(error))

    def _note_indexes(self) -> None:
        for name in (each for each in self.needed if each != RATE):
            series = self.buying.series[name]
            notes = curve_notes(series, days_through(series, self.months))
            notes += [Note.of(note) for note in series.notes if note not in self.run.notes]
            self.run.notes += [note.led_by(f"Index {name}: ", About.BILL) for note in notes]

    def _curves(self) -> dict[str, pd.Series]:
        """Give the curves at which swaps are made. One on a spot price has a basis to its curve."""
        history = self.buying.history
        own = history.ranks[-1] or any(swap.index == FUEL for swap in self.request.policy)
        series = {n: self.buying.series[n] for n in [FUEL, *self.buying.names()] if n or own}
        return {n: curve_by_month(each, self.last) for n, each in series.items() if Curve.of(each)}

    def _split(self, stacked: Scenarios, names: list[str]) -> dict[str, Scenarios]:
        parts = (np.split(each, 1 + len(names)) for each in (stacked.values, stacked.centre))
        return dict(zip([FUEL, *names], map(Scenarios, *parts), strict=True))

    def _prices(self, drawn: dict[str, Scenarios]) -> dict[str, np.ndarray]:
        return {
            name: priced(self.buying.series[name], self.current, each, self.purchase.volumes.index)
            for name, each in drawn.items()
        }
