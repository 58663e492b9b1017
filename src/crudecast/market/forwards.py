"""What each day's futures curve says about the days after it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crudecast.arrays import Floats, Ints
from crudecast.market.calendars import ONE_MONTH
from crudecast.market.contracts import fresh_rows
from crudecast.market.expiry import expiry_dates
from crudecast.market.history import CURVE, History
from crudecast.market.interpolation import interpolate


@dataclass(frozen=True, eq=False)
class Forwards:
    """Monthly futures contracts, by rank.

    Attributes:
        prices: (rows, ranks), with a row for each of the series' and NaN where unquoted.
        ranks: Rising, with 1 for the front contract.
        clock: For each row and then each future step, the count of expiries: a whole number on
            a last trading day, rising evenly to the next. Its origin does not matter.
    """

    prices: Floats
    ranks: Ints
    clock: Floats

    @classmethod
    def of(cls, history: History, steps: int) -> "Forwards | None":
        """Take a history's curve, if it has one, to look so many steps past its last row."""
        if not (columns := history.group(CURVE)):
            return None
        own = int(history.ranks[-1])
        prices = {int(name[1:]): each for name, each in columns.items()}
        if own:
            quoted = np.isfinite(list(prices.values())).any(axis=0)
            given = prices.get(own, np.nan)
            prices[own] = np.where(quoted & np.isnan(given), history.close, given)
        ranks, later = sorted(prices), history.calendar.after(history.dates[-1], steps + 1)
        days = np.append(history.dates, later).astype("M8[D]")
        months = np.arange(
            days[0].astype("M8[M]") - 2 * ONE_MONTH, days[-1].astype("M8[M]") + 4 * ONE_MONTH
        )
        ends = expiry_dates(history.calendar.market, months).astype(np.int64)
        clock = np.interp(days.astype(np.int64), ends, range(len(ends)))
        return cls(np.column_stack([prices[rank] for rank in ranks]), np.array(ranks), clock)

    @cached_property
    def newest(self) -> Ints:
        """For each row, the row whose curve it uses, or -1 if none is fresh."""
        return fresh_rows(self.prices)

    def along(self, rank: int | None, rows: Ints, steps: Ints) -> Floats:
        """Price rising steps after each row, (rows, steps); NaN without a fresh curve.

        A ranked series is each contract in turn, and a spot price meets each on its expiry.
        The curve is straight between the contracts quoted, and flat beyond them.
        """
        quoted = self.newest[rows]
        later = self.clock.take(rows[:, None] + steps, mode="clip")
        places = 1 + later if rank is None else rank + np.ceil(later)
        places -= np.ceil(self.clock[quoted, None])
        return interpolate(self.prices, self.ranks.astype(np.float64), quoted, places)

    def sizes(self, rows: Ints, columns: Ints) -> Floats:
        """Give absolute returns, (rows, columns); NaN where a rank passes to another contract."""
        before, after = (self.prices[each[:, None], columns] for each in (rows - 1, rows))
        same = np.ceil(self.clock[rows - 1]) == np.ceil(self.clock[rows])
        return np.abs(after - before) / np.where(same[:, None] & (before > 0), before, np.nan)
