"""Bring a stale spot price up to date with the changes of a fresher one."""

from dataclasses import replace

import numpy as np

from crudecast.arrays import Floats
from crudecast.dates import day
from crudecast.errors import InputError, flag
from crudecast.feeds.alignment import publication_of
from crudecast.feeds.quotes import Quotes
from crudecast.market.contracts import same_price
from crudecast.market.history import ESTIMATED, ROLL
from crudecast.notes import About, Note
from crudecast.plurals import counted

MOST_DAYS = 30
_FEWEST_SHARED = 40
_SHARED_USED = 250
_RECENT = 20
_ROLLS_RECALLED = 3
_ASTRAY = 0.5
"""Around an expiry spot follows neither contract. WTI and Brent stray by this share of the roll."""


def bridged(
    target: Quotes, driver: Quotes, name: str, lag: int | None, today: np.datetime64
) -> Quotes:
    """Add a row for each of the driver's later days: the last price plus the driver's change.

    Only the driver's values that were published by ``today``, under its ``lag``, are used.
    The column ``estimated`` is 0 on real rows. On added ones it is the mean absolute error that
    the same estimate has had over the past year, for a gap of that many days, with more weight on
    the last month, and more where the driver rolls by an unknown amount.
    """
    if {target.calendar.frequency, driver.calendar.frequency} != {"daily"}:
        raise InputError(f"A bridge needs daily prices in both the target and {name}.")
    driver = driver.published_by(today, publication_of(driver, lag, name))
    if not len(driver.dates):
        return target
    later = (driver.dates > target.dates[-1]) & target.calendar.is_open(driver.dates)
    days = int(later.sum())
    if not days:
        return target
    _, ours, theirs = np.intersect1d(target.dates, driver.dates, return_indices=True)
    unshared = len(target.dates) - 1 - ours.max(initial=0)
    if days + unshared > MOST_DAYS or len(ours) < _FEWEST_SHARED:
        raise InputError(
            f"{name} shares {len(ours)} days with the target and runs {days + unshared} past them."
            f" A bridge needs {_FEWEST_SHARED} shared and spans at most {MOST_DAYS}."
            " Give newer prices."
        )
    ours, theirs = ours[-_SHARED_USED:], theirs[-_SHARED_USED:]
    spot, futures = target.close[ours], driver.close[theirs]
    # Prices in one unit move barrel for barrel; in different units, in proportion.
    ratio = np.abs(spot).mean() / (np.abs(futures).mean() or 1)
    scale = 1.0 if 2 / 3 < ratio < 3 / 2 else ratio
    # The changes are those of one contract, unless the target is that same series and rolls too.
    rolls = np.zeros(len(driver))
    if same_price(spot, futures).mean() < 0.5:
        rolls = driver.columns.get(ROLL, rolls)
        if target.quote != "front":
            target = replace(target, calendar=replace(target.calendar, spot=True))
    held = scale * (driver.close - np.nancumsum(rolls))
    # Whatever the target did after their last shared day, the driver's change since includes.
    estimates = spot[-1] + held[later] - held[theirs[-1]]

    basis, unknown = spot - held[theirs], np.isnan(rolls).cumsum()
    spans = unshared + np.arange(1, days + 1)
    errors = np.array([np.abs(basis[span:] - basis[:-span]).mean() for span in spans])
    errors *= _lately(np.abs(np.diff(basis)))
    # An unknown roll is as large as the last few were, which show as jumps of the basis.
    jumps = np.abs(np.diff(basis))[np.diff(unknown[theirs]) > 0][-_ROLLS_RECALLED:]
    jump = max(jumps.sum() / max(len(jumps), 1), np.abs(np.diff(spot[-_FEWEST_SHARED:])).mean() / 2)
    crossed = unknown[later] - unknown[theirs[-1]]
    known = np.nancumsum(np.abs(rolls))
    errors = np.hypot(errors, jump * crossed + _ASTRAY * scale * (known[later] - known[theirs[-1]]))
    values = {key: np.append(old, np.full(days, np.nan)) for key, old in target.columns.items()}
    values["close"] = np.append(target.close, estimates)
    values[ESTIMATED] = np.append(
        np.zeros(len(target.dates)), np.maximum(errors, np.finfo(float).tiny)
    )
    label, dates = target.calendar.label, np.append(target.dates, driver.dates[later])
    note = (
        f"The last published price is of {label(target.dates[-1])}. The {counted(days, 'day')} to"
        f" {label(dates[-1])} are estimated from the changes of {name}, the bands are widened for"
        " that, and the horizon counts from the newest day."
    )
    if crossed.any():
        note += (
            f" Its contract changes in those days by an amount that only a {flag('curve')} gives."
        )
    plain = (
        f"Prices after {day(target.dates[-1])} are not yet published. They are estimated from"
        " futures, and the range is wider for that."
    )
    filled = replace(target, dates=dates, columns=values, bridge=name)
    return filled.noting(Note(note, About.PRICE, plain))


def _lately(misses: Floats) -> float:
    """Give the recent errors over the whole year's, taking the middle between the two."""
    usual = misses.mean()
    return (1 + misses[-_RECENT:].mean() / usual) / 2 if usual else 1.0
