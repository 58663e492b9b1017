"""``outlook --start`` with a standing policy of swaps: each cutoff's bills, and what was paid."""

import numpy as np
import pandas as pd

from crudecast.api.buying import Buying
from crudecast.arrays import Ints
from crudecast.book.bill import by_month
from crudecast.book.hedges import FUEL
from crudecast.book.policy import PolicyBills, series_named
from crudecast.engine import Model, Quantiles, Record
from crudecast.errors import InputError, flag
from crudecast.evaluation.bills import bill_record
from crudecast.feeds.indexes import FEWEST_ROWS, is_current
from crudecast.market.curve import Curve
from crudecast.market.history import History
from crudecast.market.months import settled_averages


class Replaying:
    """At each cutoff the next months are bought and swapped afresh, at that day's curves."""

    def __init__(self, buying: Buying) -> None:
        self.buying, self.request = buying, buying.request
        self.history = buying.together()

    def model(self, bands: Model) -> tuple[PolicyBills, History]:
        """Give the model to walk, and the history to walk it on."""
        buying, request = self.buying, self.request
        indexes = tuple(buying.indexes[name] for name in (FUEL, *(s.index for s in request.policy)))
        terms = {"policy": request.policy, "indexes": indexes, "pattern": self._pattern()}
        names = buying.names()
        model = buying.model(bands, request.months, names, request.paths, PolicyBills, **terms)
        return model, self.history

    def cutoffs(self, rows: Ints) -> Ints:
        """Keep those at which the swaps could have been made."""
        kept = rows[[self._can_swap(self.history.rows(0, row + 1)) for row in rows]]
        lack = f"a curve to swap at, or {FEWEST_ROWS} prices up to that day of each index and rate"
        if not len(kept):
            raise InputError(
                f"Every cutoff lacks {lack}. Give a {flag('curve')} with those days' prices."
            )
        if len(kept) < len(rows):
            left_out = f"{len(rows) - len(kept)} of {len(rows)}"
            self.buying.run.notes.append(f"Left out {left_out} cutoffs, which lack {lack}.")
        return kept

    def tables(self, record: Record, model: Model) -> dict[str, pd.DataFrame]:
        """Give ``bill``, today's table for each cutoff with what was paid, and ``record``."""
        assert isinstance(model, PolicyBills)
        came = {name: settled_averages(series_named(self.history, name)) for name in model.names}
        levels, tables = self.request.level, []
        for row, found in zip(record.cutoffs, record.rows(model), strict=True):
            purchase = model.purchase(self.history.rows(0, row + 1))
            months = purchase.volumes.index
            paid = purchase.costs(
                {n: a.reindex(months).to_numpy()[:, None] for n, a in came.items()}
            )
            _, *bills = map(Quantiles, np.split(found, 3))
            table = by_month(purchase, bills, levels)
            table.insert(0, "cutoff", self.history.dates[row])
            table["paid-unhedged"], table["paid-hedged"] = paid.unhedged[:, 0], paid.hedged[:, 0]
            tables.append(table)
        table = pd.concat(tables, ignore_index=True)
        return {"bill": table, "record": bill_record(table, levels)}

    def _can_swap(self, seen: History) -> bool:
        buying = self.buying
        drawn = (is_current(series_named(seen, name), seen.dates[-1]) for name in buying.names())
        swapped = (buying.indexes[swap.index].name for swap in self.request.policy)
        return all(drawn) and all(Curve.of(series_named(seen, name)) for name in swapped)

    def _pattern(self) -> tuple[float, ...]:
        """Give each month of the year its mean volume over the years that the file spans."""
        notes = self.buying.run.notes
        if self.request.volumes is None:
            notes.append(f"Without {flag('volumes')}, one unit is bought each month.")
            return (1.0,) * 12
        volumes = self.buying.volumes()
        volumes = volumes.reindex(pd.period_range(*volumes.index[[0, -1]]), fill_value=0.0)
        means = volumes.groupby(volumes.index.month).mean().reindex(range(1, 13), fill_value=0.0)
        notes.append(
            f"The volumes repeat by month of the year, and {(means > 0).sum()} of the 12 have any."
        )
        return tuple(map(float, means))
