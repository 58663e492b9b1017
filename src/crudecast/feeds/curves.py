"""Futures curves, read from a user's file and laid out by rank."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Ints
from crudecast.errors import InputError, flag
from crudecast.feeds.boards import UNDATED, boards_in
from crudecast.feeds.contract_labels import by_trade_date
from crudecast.feeds.curve_tables import Strip, strips_in
from crudecast.feeds.options import Reading, Source
from crudecast.feeds.reading.grids import Grid
from crudecast.feeds.sources.opening import Opened, grids_in, open_beside
from crudecast.market.expiry import front_month
from crudecast.market.instruments import INSTRUMENTS
from crudecast.plurals import counted, quoted

_MOST_RANKS = 240


def read_curve(
    source: Source, options: Reading, market: str | None, last: np.datetime64
) -> pd.DataFrame:
    """Read futures prices up to ``as_of``, whether by rank, delivery month or ticker.

    Args:
        options: The target's, shared as ``open_beside`` says.
        market: Whose contracts are wanted, and whose expiries turn months into ranks.
        last: The target's last date, on which an undated board is taken to stand.

    Returns:
        The columns m1, m2 and so on by rising date, NaN where unquoted. ``attrs`` has ``notes``,
        the ``market`` that its own labels name or None, and the ``unit`` that they state or "".
    """
    day = last.astype("M8[D]")

    def find(
        content: bytes | pd.DataFrame | pd.Series, label: str, sheet: str | None, shared: Reading
    ) -> list[Grid]:
        boards = boards_in(content, label, sheet, shared, day)
        return boards or list(map(by_trade_date, grids_in(content, label, sheet, shared)))

    opened = open_beside(source, options, find)
    label, strips, notes = _pick_sheet(opened, market, options.as_of)
    owners = {strip.contract.owner for strip in strips}
    kept = _owners_kept(owners, market, label)
    if others := [strip.label for strip in strips if strip.contract.owner not in kept]:
        count = counted(len(others), "contract")
        notes.append(f"Left out {count} of another market, such as {others[0]!r}.")
    strips = [strip for strip in strips if strip.contract.owner in kept]
    if len(units := sorted({strip.unit for strip in strips} - {""})) > 1:
        raise InputError(f"{label} has prices in {' and '.join(units)}. Convert them to one unit.")
    own = next(filter(None, (strip.contract.market for strip in strips)), None)
    curve = by_rank(strips, market or own, label)
    notes = [*opened.notes, *notes, *curve.attrs["notes"]]
    curve.attrs.update(notes=tuple(dict.fromkeys(notes)), market=own, unit="".join(units))
    return curve


def _pick_sheet(
    opened: Opened, market: str | None, as_of: np.datetime64 | None
) -> tuple[str, list[Strip], list[str]]:
    """Give the label, contracts and notes of the one sheet with contracts, or with the market's."""
    sheets: dict[str, tuple[list[Strip], list[str]]] = {}
    for table in opened.tables:
        if opened.column and not table.find(opened.column):
            continue
        strips, notes = strips_in(table, opened.column, as_of)
        if table.date_name == UNDATED:
            day = table.dates[0].astype("M8[D]")
            notes.append(f"The board has no date, so it is taken to be of {day}, the last price's.")
        if strips:
            earlier, noted = sheets.get(table.label, ([], []))
            sheets[table.label] = earlier + strips, noted + notes
    if not sheets:
        names = quoted(c.name for c in opened.tables[0].columns) or "only dates"
        lacks = f"no column {opened.column!r} of contracts" if opened.column else "no contracts"
        raise InputError(
            f"{opened.tables[0].label} has {lacks}: its columns are {names}. Name them m1 for the"
            " front contract, m2 for the next, and so on, or by delivery month or ticker, as in"
            " 2024-09 or CLU24; or give such names in a column 'contract'."
        )
    for owner in (market, ""):
        fits = [
            k for k, (found, _) in sheets.items() if any(s.contract.owner == owner for s in found)
        ]
        if fits and market:
            sheets = {label: sheets[label] for label in fits}
            break
    if len(sheets) > 1:
        names = ", ".join(
            dict.fromkeys(repr(t.grid.sheet) for t in opened.tables if t.label in sheets)
        )
        raise InputError(
            f"{next(iter(sheets)).rpartition(', sheet ')[0]} has curves on several sheets. Choose"
            f" with FILE#SHEET! from: {names}."
        )
    ((label, found),) = sheets.items()
    return label, *found


def _owners_kept(owners: set[str], market: str | None, label: str) -> set[str]:
    """Choose whose contracts to keep: the market's and unmarked ones, or else the only ones."""
    if kept := owners & {market or "", ""}:
        return kept
    names = " and ".join(sorted(owners))
    if market and owners & INSTRUMENTS.keys():
        raise InputError(
            f"{label} holds contracts of {names}, and the market is {market}. Give {market}'s"
            f" curve, or correct {flag('market')}."
        )
    if len(owners) > 1:
        remedy = "Keep one market's" if market else f"Choose with {flag('market')}"
        raise InputError(f"{label} holds contracts of {names}. {remedy}.")
    return owners


def by_rank(strips: Sequence[Strip], market: str | None, label: str) -> pd.DataFrame:
    """Lay contracts' prices out as m1, m2 and so on, with ``attrs["notes"]``."""
    index, notes = np.unique(np.concatenate([strip.dates for strip in strips])), []
    which = np.repeat(np.arange(len(strips)), [len(strip.dates) for strip in strips])
    rows = index.searchsorted(np.concatenate([strip.dates for strip in strips]))
    prices = np.concatenate([strip.prices for strip in strips])
    # Vendors write 0 for a contract that has no quote. A negative number is a price.
    if zeros := int(np.sum(prices == 0)):
        notes.append(f"Took {counted(zeros, 'price')} of 0 to mean that there was no quote.")
    priced = ~np.isnan(prices) & (prices != 0)
    which, rows, prices = which[priced], rows[priced], prices[priced]

    given = [strip.contract.rank for strip in strips if strip.contract.rank is not None]
    if given and len(given) < len(strips):
        raise InputError(f"{label} names some contracts by rank and some by month. Keep one kind.")
    if given:
        if shift := int(min(given) == 0):
            notes.append("The ranks start from 0, so that is taken to be the front contract, m1.")
        ranks, columns = np.array(given)[which] + shift, np.unique(given) + shift
    else:
        ranks = _ranks(strips, which, rows, index, market) if len(prices) else rows
        if market is None:
            notes.append(
                "The nearest month quoted on each date is taken to be the front contract;"
                f" {flag('market')} ranks them by their expiries."
            )
        if len(prices) and not 1 <= ranks.max() <= _MOST_RANKS:
            raise InputError(
                f"{label} has contracts such as {strips[which[ranks.argmax()]].label}, which were"
                f" not trading on {index[rows[ranks.argmax()]].astype('M8[D]')}. Check the months"
                " and the dates."
            )
        if expired := int(np.sum(ranks < 1)):
            notes.append(f"Left out {counted(expired, 'price')} of contracts that had expired.")
        which, rows, prices, ranks = (each[ranks >= 1] for each in (which, rows, prices, ranks))
        columns = np.arange(ranks.max(initial=1)) + 1

    table, places = np.full((len(index), len(columns)), np.nan), columns.searchsorted(ranks)
    table[rows, places] = prices
    for at in np.flatnonzero(table[rows, places] != prices)[:1]:
        raise InputError(
            f"{label} has two prices for {strips[which[at]].label} on"
            f" {index[rows[at]].astype('M8[D]')}. Name each contract once."
        )
    names = [f"m{rank}" for rank in columns]
    curve = pd.DataFrame(table, pd.DatetimeIndex(index, name="date"), names)
    if len(curve) and (empty := list(curve.columns[curve.isna().all()])):
        notes.append(f"There is no quote for {quoted(empty, 6)}.")
    curve.attrs["notes"] = tuple(notes)
    return curve


def _ranks(
    strips: Sequence[Strip], which: Ints, rows: Ints, index: Dates, market: str | None
) -> Ints:
    """Rank each quote by its delivery month: under 1 if it had expired."""
    months = np.zeros(len(rows), np.int64)
    for at, strip in enumerate(strips):
        own = slice(*which.searchsorted([at, at + 1]))
        dates = index[rows[own]]
        # CLU4 comes round each decade, so its year is told from the start of each run of quotes.
        fresh = np.diff(dates, prepend=dates[:1]) > np.timedelta64(366, "D")
        starts = np.maximum.accumulate(np.where(fresh, np.arange(len(dates)), 0))
        months[own] = strip.contract.delivery(dates[starts]).astype(np.int64)
    if market:
        return months - front_month(market, index).astype(np.int64)[rows] + 1
    # Whatever the market, a contract has expired once its delivery month is over.
    live = months >= index.astype("M8[M]").astype(np.int64)[rows]
    nearest = np.full(len(index), months.max() + 1)
    np.minimum.at(nearest, rows[live], months[live])
    return months - nearest[rows] + 1
