"""A series set beside its market's curve: in one unit, checked against it, and with its rolls."""

from dataclasses import replace

import numpy as np
import pandas as pd

from crudecast.errors import InputError, flag
from crudecast.feeds.quotes import Quotes
from crudecast.market import contracts
from crudecast.market.expiry_evidence import likeliest_markets
from crudecast.market.history import CURVE, ROLL
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.units import in_other_units, price_factor, unit_in
from crudecast.notes import About, Note
from crudecast.plurals import counted

_SWITCHES_EARLY = 5
"""Days before an expiry from which Yahoo's newest bars may already be the next contract's."""


def with_contracts(quotes: Quotes, curve: pd.DataFrame | None) -> Quotes:
    """Add the curve on the series' own dates, and the rolls of the rank that it follows."""
    calendar = quotes.calendar
    if curve is not None:
        quotes = _with_curve(quotes, curve)
    declared, told = _declared_rank(quotes)
    ranks = contracts.ranks_matched(quotes, declared, told)
    if calendar.market is None:
        if curve is not None and ranks[-1]:
            raise _no_market(quotes, curve, ranks[-1])
        return quotes
    if curve is not None and ranks.any():
        mended, early = contracts.early_switches_undone(quotes, ranks)
        if early.any():
            quotes = replace(quotes, columns=mended.columns).noting(
                f"On {counted(int(early.sum()), 'day')} before an expiry, the last of them"
                f" {calendar.label(quotes.dates[early][-1])}, the prices were already the next"
                " contract's. The curve's are used."
            )
    quotes = replace(quotes, columns=contracts.with_rolls(quotes, ranks).columns)
    if quotes.address.startswith("yahoo:") and ranks[-1]:
        quotes = _doubting_newest(quotes)
    return quotes


def roll_notes(history: Quotes) -> list[str]:
    """Say which contract a series was taken to be, and which rolls are unknown."""
    rank, notes = history.ranks[-1], []
    if _declared_rank(history)[0] and history.group(CURVE) and not rank:
        notes.append(
            "The recent prices are none of the curve's contracts, so they are taken as a spot"
            f" price, with no rolls; {flag('quote')} front says otherwise."
        )
    elif rank > 1:
        notes.append(f"The prices are those of m{rank}, and roll as that contract does.")
    if unknown := int(np.isnan(history.moves[1:]).sum()):
        notes.append(
            f"The contract changes on {counted(unknown, 'day')} by an unknown amount, so those"
            f" changes count as no move; a {flag('curve')} for those days gives it."
        )
    return notes


def _declared_rank(quotes: Quotes) -> tuple[int, bool]:
    """Give the rank that a series has until its curve shows another, and whether that is sure."""
    calendar = quotes.calendar
    if calendar.spot or quotes.quote in ("spot", "average"):
        return 0, True
    # Without a curve every monthly change would be an unknown roll.
    often = calendar.intraday or calendar.frequency in ("daily", "weekly")
    if not (calendar.market and often):
        return 0, False
    return quotes.rank or 0, quotes.quote == "front" and bool(quotes.rank)


def _with_curve(quotes: Quotes, curve: pd.DataFrame) -> Quotes:
    curve, notes = _in_unit_of(quotes, curve)
    if quotes.calendar.intraday:  # A settlement is known once its day is over.
        later = curve.set_axis(curve.index + pd.Timedelta(days=1))
        table = later.reindex(quotes.dates, method="ffill", tolerance=pd.Timedelta(days=4))
    else:
        table = curve.reindex(quotes.dates)
    if table.iloc[-1].isna().all():
        notes.append(f"The curve has no prices for {quotes.calendar.label(quotes.dates[-1])}.")
    columns = {CURVE + name: values.to_numpy(float) for name, values in table.items()}
    return replace(quotes, columns={**quotes.columns, **columns}).noting(*notes)


def _in_unit_of(quotes: Quotes, curve: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    notes = [f"Curve: {note}" for note in curve.attrs["notes"]]
    instrument = INSTRUMENTS.get(quotes.calendar.market or "")
    stated = curve.attrs["unit"]
    theirs = unit_in(stated or (instrument.unit if instrument else ""))
    ours = unit_in(quotes.unit)
    if curve.empty or not (ours and theirs) or ours == theirs:
        return curve, notes
    factor = price_factor(theirs, ours, quotes.density)
    # A curve that names no unit may be in the market's, or already in the series' own.
    first = curve.bfill(axis=1).iloc[:, 0].dropna()
    close = quotes.close[min(quotes.dates.searchsorted(first.index[0]), len(quotes) - 1)]
    if factor is None or not (stated or in_other_units(close, first.iloc[0])):
        return curve, notes
    return curve * factor, [*notes, f"Curve: converted from {theirs} to {ours}."]


def _doubting_newest(quotes: Quotes) -> Quotes:
    """Take as unknown the newest changes that may hold Yahoo's early switch of contract."""
    assert quotes.calendar.market
    left = contracts.days_to_expiry(quotes.calendar.market, quotes.dates[-_SWITCHES_EARLY:])
    near = (left <= np.timedelta64(_SWITCHES_EARLY, "D")) & (left >= left[-1])
    rows = len(quotes) - len(left) + np.flatnonzero(near)
    rows = rows[np.isnan(contracts.Strip(quotes).prices[rows, 1])]
    if not (len(rows) and quotes.calendar.frequency == "daily"):
        return quotes
    roll = quotes[ROLL].copy()
    roll[rows] = np.nan
    words = "So close to an expiry Yahoo's newest prices may already be the next contract's."
    doubted = replace(quotes, columns={**quotes.columns, ROLL: roll})
    return doubted.noting(Note.for_all(words, About.PRICE))


def _no_market(quotes: Quotes, curve: pd.DataFrame, rank: int) -> InputError:
    fitting = likeliest_markets(curve)
    hint = f"The curve rolls as {' or '.join(fitting)} does. " if fitting else ""
    return InputError(
        f"{quotes.name} is the curve's m{rank}, so it jumps at each expiry, and those jumps are no"
        f" gain or loss. {hint}Give {flag('market')}, one of: {', '.join(fitting or INSTRUMENTS)}."
    )
