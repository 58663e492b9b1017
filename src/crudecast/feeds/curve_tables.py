"""A table of futures prices as quotes: a date, a contract and a price in each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crudecast.arrays import Dates, Floats
from crudecast.errors import InputError
from crudecast.feeds import cleaning
from crudecast.feeds.contract_labels import contract_in, contracts_in, market_in, names_contracts
from crudecast.feeds.identity import stated_unit
from crudecast.feeds.reading.columns import choose_columns
from crudecast.feeds.reading.shapes import as_texts
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import CLOSES, meaning, words_of
from crudecast.feeds.side_tables import frame_of, split_suffix, unused_notes
from crudecast.market.tickers import Contract
from crudecast.plurals import counted, quoted

_SETTLEMENT_FLAG = "s"
_NO_CLOSES = ("open", "high", "low", "volume", "other")


@dataclass(frozen=True, eq=False)
class Strip:
    """One contract's prices, NaN where it is not quoted, with its label and its stated unit."""

    contract: Contract
    label: str
    dates: Dates
    prices: Floats
    unit: str


def strips_in(
    table: DatedTable, wanted: str | None, as_of: np.datetime64 | None
) -> tuple[list[Strip], list[str]]:
    """Read a table with a column for each contract, or a row for each date and contract.

    Args:
        wanted: The name of the column or columns of prices.

    Returns:
        The contracts' prices up to ``as_of``, none if the table names no contract; and notes.
    """
    columns = (table.find(wanted) if wanted else []) or table.columns
    if headed := _headed_columns(table, columns):
        return _from_columns(table, headed, as_of)
    naming = [c for c in table.columns if names_contracts(c.name, c.sample())]
    return _from_rows(table, naming, wanted, as_of) if naming else ([], [])


def _headed_columns(table: DatedTable, columns: Sequence[Column]) -> dict[Contract, Column]:
    """Find each contract's column: its settlement, if it has several."""
    rivals: dict[Contract, list[Column]] = {}
    named = contracts_in([column.name for column in columns])
    for column, contract in zip(columns, named, strict=True):
        above = [contract_in(label) for label in column.labels if label != column.name]
        labelled = [each for each in (contract, *above) if each]
        if labelled and meaning(column.name)[0] not in _NO_CLOSES:
            best = next((each for each in labelled if each.market), labelled[0])
            rivals.setdefault(best, []).append(column)
    for contract, found in rivals.items():
        found.sort(key=_distrust)
        if found[1:] and _distrust(found[0]) == _distrust(found[1]):
            name = found[0].name if contract.rank is None else f"m{contract.rank}"
            raise InputError(f"{table.label} has two columns for {name}. Rename or remove one.")
    return {contract: found[0] for contract, found in rivals.items()}


def _distrust(column: Column) -> tuple[bool, int]:
    role = meaning(column.name)[0]
    return "adj" in words_of(column.name), CLOSES.index(role) if role in CLOSES else len(CLOSES)


def _from_columns(
    table: DatedTable, headed: Mapping[Contract, Column], as_of: np.datetime64 | None
) -> tuple[list[Strip], list[str]]:
    bare = {c.name: split_suffix(c, _SETTLEMENT_FLAG)[0] for c in headed.values()}
    frame = frame_of(table, bare, as_of)
    dates = frame.index.to_numpy()
    strips = [
        Strip(contract, c.name, dates, frame[c.name].to_numpy(), stated_unit(table, c))
        for contract, c in headed.items()
    ]
    unused = unused_notes(column for column in table.columns if column.name not in bare)
    return strips, [*frame.attrs["notes"], *unused]


def _from_rows(
    table: DatedTable, naming: Sequence[Column], wanted: str | None, as_of: np.datetime64 | None
) -> tuple[list[Strip], list[str]]:
    key = max(naming, key=lambda c: sum(bool(e and e.market) for e in contracts_in(c.sample())))
    texts = [c for c in table.columns if c not in naming and not c.numeric]
    markets = next((c for c in texts if any(map(market_in, c.sample()))), None)
    others = [split_suffix(c, _SETTLEMENT_FLAG)[0] for c in table.columns if c not in naming]
    price = choose_columns(replace(table, columns=tuple(others)), wanted)["close"]
    unit = stated_unit(table, price)
    used = (key.name, price.name, markets and markets.name)
    notes = [*unused_notes(column for column in table.columns if column.name not in used)]

    columns = (price, key, markets) if markets else (price, key)
    table = cleaning.in_order(replace(table, columns=columns), None)
    known = cleaning.in_order(table, as_of)
    prices, assumed = known.numbers(known.columns[0])
    keys = pd.DataFrame({"label": as_texts(table.columns[1].cells), "market": ""})
    if markets:
        keys["market"] = as_texts(table.columns[2].cells)
    groups: dict = keys.groupby(["label", "market"]).indices
    strips, unread = [], []
    contracts = contracts_in([label for label, _ in groups])
    for ((label, product), places), contract in zip(groups.items(), contracts, strict=True):
        rows = places[places < len(known)]
        if contract is None:
            unread += [(label, len(rows))] if len(rows) else []
            continue
        owner = contract.owner or market_in(product) or product.upper()
        if len(rows):
            rows = rows[~cleaning.repeated_rows(table.take(rows), [prices[rows]])]
        strips.append(
            Strip(replace(contract, owner=owner), label, table.dates[rows], prices[rows], unit)
        )
    if unread:
        count, names = sum(n for _, n in unread), quoted([name for name, _ in unread], 5)
        notes.append(f"Left out {counted(count, 'row')} of no single contract: {names}.")
    return strips, [*table.notes, *assumed, *notes]
