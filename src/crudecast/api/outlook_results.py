"""The results of ``outlook``: today's averages and bill, and the record of past ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crudecast.api.result import Result
from crudecast.book.averages import Averages
from crudecast.book.bill import Bill
from crudecast.evaluation.scoreboard import Scoreboard, scoreboard
from crudecast.evaluation.tracks import records
from crudecast.forecasters.registry import BENCHMARK, DEFAULT
from crudecast.forecasters.scenarios.paths import bands_around
from crudecast.market.curve import Curve
from crudecast.market.history import History
from crudecast.report.document import Block, Chart, Fan, Table, Text, Trace
from crudecast.scores.bands import picp
from crudecast.scores.significance import diebold_mariano
from crudecast.scores.undefined import ratio
from crudecast.views import evidence, wording

_PAST_MONTHS = 36


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outlook(Result):
    """Average prices by month, quarter and year, and what some volumes will cost.

    Attributes:
        averages: Each month's average on each path.
        bill: The total cost on each path, if volumes were given.
    """

    history: History
    levels: Sequence[float]
    averages: Averages
    bill: Bill | None

    @cached_property
    def periods(self) -> pd.DataFrame:
        """The centre and bands of each whole calendar quarter and year."""
        periods = self.averages.periods()
        if not periods:
            return pd.DataFrame()
        centres, draws = map(np.array, zip(*periods.values(), strict=True))
        return pd.DataFrame({"period": list(periods), **bands_around(centres, draws, self.levels)})

    @cached_property
    def bills(self) -> pd.DataFrame:
        """The bill's centre, bands, mean and chance of being over budget; empty without volumes."""
        return self.bill.table(self.levels) if self.bill else pd.DataFrame()

    def answer(self) -> str:
        last, level = self._fan_frame.iloc[-1], f"{self.levels[-1]:g}"
        centre, low, high = (
            wording.price(last[name], self.history.close[-1])
            for name in ("centre", f"lo-{level}", f"hi-{level}")
        )
        return (
            f"{wording.closed_at(self.history)} It is expected to average {centre} in"
            f" {last.name:%Y-%m}, with a {level}% band from {low} to {high}.{self._bill_words()}"
        )

    def blocks(self) -> list[Block]:
        history, fan, rows = self.history, self._fan_frame, self._rows
        past = self.averages.settled.tail(_PAST_MONTHS).to_timestamp()
        marks = {"futures curve": rows["curve"].iloc[1:]} if "curve" in rows else {}
        title = f"{history.name}: monthly averages"
        months = fan.join(rows.filter(["curve"])).reset_index(drop=True)
        months.insert(0, "month", fan.index.strftime("%Y-%m"))
        blocks: list[Block] = [
            Fan(title, history.unit, past, fan, marks),
            Text(self._centre_words()),
            self._price_table("Monthly averages", months),
        ]
        if len(self.periods):
            blocks.append(self._price_table("Quarters and years", self.periods))
        return blocks + (self._bill_tables(self.bill) if self.bill else [])

    def details(self) -> list[Block]:
        rows, unit = self._rows.iloc[1:], self.history.unit or "Price"
        blocks: list[Block] = []
        if "curve" in rows and len(rows):
            traces = [Trace("outlook", rows[DEFAULT]), Trace("futures curve", rows["curve"])]
            traces.append(Trace("last close", rows[BENCHMARK], "guide"))
            blocks.append(Chart("The outlook over the curve", "Month", unit, traces))
        if self.bill:
            blocks.append(self._bill_chart(self.bill))
        return blocks

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """The table by each month's first day, which is where an axis puts that month's name."""
        return self.frame.set_axis(self.averages.centre.index.to_timestamp())

    @cached_property
    def _fan_frame(self) -> pd.DataFrame:
        return evidence.fan_frame(self._rows, DEFAULT)

    def _price_table(self, title: str, frame: pd.DataFrame) -> Table:
        formats = dict.fromkeys(frame.columns[1:], wording.price_format(self.history))
        return Table(wording.titled(title, self.history.unit), frame, formats)

    def _centre_words(self) -> str:
        record = "Add --start to see how it has scored against the last close."
        curve, name = Curve.of(self.history), self.history.name
        if curve is None:
            return f"With no futures curve, the centre stays at {DEFAULT}'s forecast. {record}"
        gap = curve.close - curve.prices[0]
        size, contract = (wording.price(each, curve.close) for each in (abs(gap), curve.prices[0]))
        return (
            f"The centre is the curve's shape applied to {name}'s own price. The gap between the"
            f" two is {size}: {name} stands {'above' if gap > 0 else 'below' if gap else 'at'}"
            f" the curve's m{curve.numbers[0]} of {contract}. {record}"
        )

    def _bill_words(self) -> str:
        if self.bill is None:
            return ""
        bills, budget, swaps = self.bills, self.bill.budget, self.bill.swaps
        words = f" The bill centres on {wording.money(bills['centre'][0], self.history)}"
        if budget is not None:
            total = wording.money(budget * self.bill.volume, self.history)
            chances = [wording.chance(each) for each in bills["over-budget"]]
            words += f"; the chance that it exceeds the budget of {total} is {chances[0]}"
        if swaps:
            hedged = wording.money(bills["centre"][1], self.history)
            shares = (f"{100 * swap.fraction:g}% hedged at {swap.price:,.10g}" for swap in swaps)
            words += f", or {hedged if budget is None else chances[1]} with {' and '.join(shares)}"
        return f"{words}."

    def _bill_tables(self, bill: Bill) -> list[Block]:
        totals = self.bills.set_index("bill").drop(columns="over-budget", errors="ignore").T
        units = (totals / bill.volume).add_suffix(", a unit")
        formats = dict.fromkeys(units.columns, wording.price_format(self.history))
        title = f"The bill for a volume of {bill.volume:,.10g}"
        title = wording.titled(title, wording.currency(self.history))
        tables: list[Block] = [
            Table(title, totals.join(units).reset_index(names="figure"), formats)
        ]
        if bill.budget is not None:
            title = f"The chance of paying over {bill.budget:,.10g} a unit"
            tables.append(Table(title, self.bills[["bill", "over-budget"]], {"over-budget": ".1%"}))
        return tables

    def _bill_chart(self, bill: Bill) -> Chart:
        chances = np.linspace(99.5, 0.5, 100)
        traces = [
            Trace(name, pd.Series(chances, np.percentile(draws, 100 - chances) / bill.volume))
            for name, (_, draws) in bill.costs.items()
        ]
        if bill.budget is not None:
            traces.append(Trace("budget", pd.Series([0, 100], [bill.budget] * 2), "guide"))
        paid = wording.titled("Average price paid", self.history.unit)
        return Chart("The chance of a larger bill", paid, "Chance (%)", traces)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OutlookBacktest(Result):
    """What the outlook would have been at each month's last close, and how it scored."""

    history: History

    @cached_property
    def scoreboard(self) -> Scoreboard:
        """Scores, tests and verdicts, in which a step is a month and no-change the last close."""
        return scoreboard(self.frame)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By months ahead: squared errors over the last close's, a p-value and the coverage."""
        rows: dict[int, dict[str, float]] = {}
        for record in records(self.frame):
            row, errors = rows.setdefault(record.step, {}), record.squared_errors()
            if record.model == DEFAULT:
                row["n"] = len(record.y)
                row["p"] = diebold_mariano(*errors, record.overlap).pvalue
                row |= {f"in-{k:g}": picp(record.y, *band) for k, band in record.bands.items()}
            if record.model != BENCHMARK:
                row[record.model] = ratio(errors[0].sum(), errors[1].sum())
        table = pd.DataFrame.from_dict(rows, "index").rename_axis("months")
        order = table.filter(["n", DEFAULT, "last-average", "curve"]).columns
        return table[order.union(table.columns, sort=False)].reset_index()

    def answer(self) -> str:
        verdict = evidence.verdicts(self.scoreboard)[0]
        return f"With a month as the step and the last close as no-change, {verdict}"

    def blocks(self) -> list[Block]:
        if self.scores.empty:
            return []
        formats = {name: ".1%" if "in-" in name else ".3f" for name in self.scores.columns[2:]}
        key = (
            f"Under 1 beats the last close. p tests {DEFAULT} against it (Diebold-Mariano), and"
            " in-80 is the share of averages inside the 80% band. Far months overlap, so they"
            " hold much less evidence than n suggests."
        )
        fan, *_ = self._charts
        return [fan, Table("Squared error over the last close's", self.scores, formats), Text(key)]

    def details(self) -> list[Block]:
        return self._charts[1:]

    @cached_property
    def _charts(self) -> list[Block]:
        ours = self.frame.drop(columns=["last-average", "curve"], errors="ignore")
        return evidence.record_charts(scoreboard(ours), self.history.unit)
