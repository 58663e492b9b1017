"""The audit of a function from prices to forecasts or features."""

import io
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Ints
from crudecast.errors import InputError, flag
from crudecast.evaluation.audit import alterations, own_prices
from crudecast.evaluation.audit.findings import Check, Doubt, Findings, worst
from crudecast.evaluation.audit.outputs import Output
from crudecast.evaluation.audit.places import ELSEWHERE, places
from crudecast.market.calendars import ONE_SECOND
from crudecast.market.history import History
from crudecast.plurals import counted

_FACTOR = 100.0
_FEWEST, _RELOADED = 12, 3
_SECONDS_WHERE_LEAKS_HIDE, _SECONDS_ELSEWHERE = 30.0, 2.0
_SHORTEST_FLAWED = 20
_DAY = np.timedelta64(1, "D")


@dataclass
class FunctionAudit:
    """One function on one series.

    Attributes:
        call: Runs the function on a history, with no memory of any other call.
        reload: Reads the source as it stood at a row.
        whole: What it gave for the history as it is.
    """

    name: str
    call: Callable[[History], Output]
    history: History
    reload: Callable[[int], History]
    whole: Output
    seed: int

    def run(self, rows: Ints, count: int | None) -> Findings:
        """Test ``count`` cutoffs among some rows; by default, as many as there is time for."""
        whole, dates = self.whole, self.history.dates
        if not len(whole.valued):
            raise InputError(f"{self.name} gave only NaN. Return forecasts or features.")
        found = Findings(
            forecasts=whole.named(whole.forecast),
            features=whole.named(~whole.forecast),
            ahead=bool(whole.valued[0] > dates[-1]),
        )
        found.doubts += self._doubts(found.ahead)
        if found.ahead:
            found.checks.append(Check(self.name, dates[-1], "last rows", 0))
        else:
            self._test(found, self._places(rows), count)
        return found

    def _places(self, rows: Ints) -> dict[int, str]:
        """Order the cutoffs that have an earlier value to compare and a later price to change."""
        whole, dates = self.whole, self.history.dates
        known = ~np.isnan(whole.values)
        first_rows = []
        for column, forecast in zip(known.T, whole.forecast, strict=True):
            last_seen = dates.searchsorted(whole.dates[column], "left" if forecast else "right") - 1
            first_rows.append(last_seen if forecast else np.maximum(last_seen, 0))
        valued = np.unique(np.concatenate(first_rows))
        rows = np.append(-1, rows) if rows[0] == 0 else rows
        rows = rows[(valued[0] <= rows) & (rows < len(dates) - 1)]
        if not len(rows):
            raise InputError(
                f"{self.name} gave nothing dated before the cutoffs, so there is nothing to"
                " compare. Have it return values for past dates, or audit it as a model with"
                f" {flag('model')}."
            )
        starts = np.array([each[0] for each in first_rows if len(each)])
        own = {"first values": np.append(np.unique(starts), valued), "last values": valued[::-1]}
        return places(self.history, rows, own)

    def _test(self, found: Findings, ordered: dict[int, str], count: int | None) -> None:
        chosen = list(ordered.items())[:count]
        likely = [each for each in chosen if each[1] != ELSEWHERE]
        checks, rest = found.checks, chosen[len(likely) :]
        reloaded = sorted(row for row, _ in likely[:_FEWEST])[-_RELOADED:]
        tried, cuts = 0, {}
        for cutoffs, fewest, seconds in (
            (likely, _FEWEST, _SECONDS_WHERE_LEAKS_HIDE),
            (rest, 0, _SECONDS_ELSEWHERE),
        ):
            deadline, leaking = _clock() + seconds, bool(found.leaking)
            for done, (row, place) in enumerate(cutoffs):
                if count is None and done >= fewest and (leaking or _clock() > deadline):
                    break
                tried += 1
                if check := self._changed(self.history, self.whole, row, place):
                    checks.append(check)
                    leaking |= bool(check.moved)
                    if place != ELSEWHERE and row >= 0:
                        cuts[len(checks) - 1] = self._cut(row, row in reloaded)
        if not checks:
            raise InputError(
                f"{self.name} fails whenever the prices are changed, so it cannot be audited."
                " Have it work from the prices that it is given, whatever they are."
            )
        if tried > len(checks):
            found.notes.append(
                f"{self.name} failed on the changed prices at"
                f" {counted(tried - len(checks), 'cutoff')}, which went untested."
            )
        self._compare_cuts(found, cuts)
        if count is None and not found.leaking:
            checks += self._flawed(sorted(ordered))

    def _changed(self, history: History, whole: Output, row: int, place: str) -> Check | None:
        """Jump against the next move; where leaks hide, also with it, and not at all."""
        against = 1 / _FACTOR if alterations.next_move_is_up(history, row) else _FACTOR
        checks = []
        for factor in (against, 1, 1 / against):
            if after := self._tried(alterations.with_other_future(history, row, factor, self.seed)):
                moved = whole.movement(after, "changed", history.dates[row + 1])
                cutoff = history.dates[row] if row >= 0 else history.dates[0] - _DAY
                checks.append(Check(self.name, cutoff, place, *moved))
                if place == ELSEWHERE or checks[-1].moved:
                    break
        return worst(checks) if checks else None

    def _cut(self, row: int, reloaded: bool) -> Output | None:
        return self._tried(self.reload(row) if reloaded else self.history.rows(0, row + 1))

    def _compare_cuts(self, found: Findings, cuts: dict[int, Output | None]) -> None:
        """Add what cutting showed to each check, unless the cut runs are other studies."""
        given = {at: cut for at, cut in cuts.items() if cut and len(cut.valued)}
        if any(cut.valued[0] < self.whole.valued[0] for cut in given.values()):
            found.notes.append(
                f"{self.name} starts earlier on shorter data, as a split by share does, so its"
                " runs on cut data are not compared."
            )
            return
        for at, cut in given.items():
            check = found.checks[at]
            moved = self.whole.movement(cut, "cut", check.cutoff + ONE_SECOND)
            if not check.moved:
                found.checks[at] = worst(
                    [check, Check(self.name, check.cutoff, check.place, *moved)]
                )

    def _flawed(self, rows: list[int]) -> Iterator[Check]:
        row = rows[len(rows) // 2]
        if row + _SHORTEST_FLAWED < len(self.history):
            for place, history in alterations.with_flaws(self.history, row):
                whole = self._tried(history)
                if whole and (check := self._changed(history, whole, row, place)):
                    yield check

    def _doubts(self, ahead: bool) -> Iterator[Doubt]:
        """Look for prices of its own, by running it on made-up ones."""
        whole, dates = self.whole, self.history.dates
        flat = self._tried(alterations.made_up(self.history, self.seed))
        if flat is None:
            return
        wild = self._tried(alterations.with_other_future(self.history, -1, 2, self.seed))
        deaf = ~(whole.changed_in(flat) | whole.changed_in(wild or flat))
        deaf &= ~np.isnan(whole.values).all(axis=0)
        if deaf.any():
            # A constant or a calendar feature can be had for any dates; looked-up prices cannot.
            later, had = self._tried(alterations.redated(self.history)), []
            if later:
                had = later.named(~np.isnan(later.values[later.dates > dates[-1]]).all(axis=0))
            deaf &= whole.forecast | ahead | ~np.isin(whole.names, had)
        rows = dates.searchsorted(flat.dates, "right") - 1
        once = (rows >= 0) & (np.diff(rows, prepend=-1) > 0)
        if deaf.any():
            yield Doubt(self.name, "ignores")
        elif once.any() and own_prices.tracks(self.history, rows[once], flat.values[once]):
            yield Doubt(self.name, "tracks")

    def _tried(self, history: History) -> Output | None:
        """Run on data that the function may well refuse, or warn or talk about."""
        silent = redirect_stdout(io.StringIO())
        with suppress(InputError), warnings.catch_warnings(action="ignore"), silent:
            return self.call(history)
        return None


def _clock() -> float:
    """Count processor time, which a busy machine does not stretch, unless the code only waits."""
    return time.process_time() + time.monotonic() / 10
