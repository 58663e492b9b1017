"""Dates that are fixed in advance, as they stood on any given evening."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from crudecast.arrays import Bools, Dates, Ints
from crudecast.market.calendars import ONE_DAY
from crudecast.market.publication import EIA_WEEKLY, after_holidays

ALWAYS, NEVER = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")
NO_DAY = np.datetime64("NaT", "D")
FIRST_REPORT = np.datetime64("1994-03-02")


@dataclass(frozen=True, eq=False)
class Schedule:
    """Days that were announced, all as ``datetime64[D]``.

    Attributes:
        days: In order. A day may be announced more than once.
        announced: For each, the evening from which it was expected.
        withdrawn: The evening from which it no longer was, or ``NEVER``.
    """

    days: Dates
    announced: Dates
    withdrawn: Dates

    @classmethod
    def fixed(cls, days: Dates) -> "Schedule":
        """Schedule some rising days that were known long ahead, and never moved."""
        return cls(days, np.full(len(days), ALWAYS), np.full(len(days), NEVER))

    @classmethod
    def of(cls, notices: Iterable[tuple]) -> "Schedule":
        """Schedule rows of ``day, announced, withdrawn``."""
        rows = np.array(list(notices), "M8[D]").reshape(-1, 3)
        return cls(*rows[rows[:, 0].argsort()].T)

    def __len__(self) -> int:
        return len(self.days)

    def __add__(self, other: "Schedule") -> "Schedule":
        rows = np.hstack([[s.days, s.announced, s.withdrawn] for s in (self, other)])
        return Schedule(*rows[:, rows[0].argsort()])

    @property
    def held(self) -> Dates:
        """The days that were not withdrawn."""
        return np.unique(self.days[self.withdrawn == NEVER])

    def expected_on(self, today: np.datetime64) -> Dates:
        """List the days that stood on one evening."""
        return np.unique(self.days[self._stands(slice(None), today)])

    def next_after(self, days: Dates) -> Dates:
        """Give the next day that was expected on the evening of each, or NaT if none was."""
        places = self.days.searchsorted(days, "right")
        rows = np.flatnonzero(places < len(self))
        while len(rows := rows[~self._stands(places[rows], days[rows])]):
            places[rows] += 1
            rows = rows[places[rows] < len(self)]
        return np.append(self.days, NO_DAY)[places]

    def _stands(self, places: Ints | slice, today: Dates | np.datetime64) -> Bools:
        return (self.announced[places] <= today) & (today < self.withdrawn[places])


def weekly_reports(through: np.datetime64) -> Schedule:
    """Schedule the EIA's weekly report, to some weeks past a day."""
    return _weekly_reports((max(through, FIRST_REPORT) + 60 * ONE_DAY).astype("M8[Y]"))


@cache
def _weekly_reports(year: np.datetime64) -> Schedule:
    end = (year + np.timedelta64(1, "Y")).astype("M8[D]")
    usual = np.arange(FIRST_REPORT, end, 7 * ONE_DAY)
    planned = after_holidays(usual)
    withdrawn, moved = np.full(len(usual), NEVER), []
    for change in EIA_WEEKLY.changes:
        if (week := usual == np.datetime64(change.usual)).any():
            withdrawn[week] = change.announced
            moved.append((change.released, change.announced, NEVER))
    return Schedule(planned, np.full(len(usual), ALWAYS), withdrawn) + Schedule.of(moved)
