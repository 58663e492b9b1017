"""What a series is a price of: its market, contract and unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.feeds.contract_labels import contract_in
from crudecast.feeds.options import Reading
from crudecast.feeds.reading.columns import unit_of
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import meaning
from crudecast.feeds.sources.opening import Opened
from crudecast.market.instruments import INSTRUMENTS
from crudecast.market.tickers import Contract, tickers_in
from crudecast.market.units import unit_in

_QUOTES = {"spot": "spot", "futures": "front"}


@dataclass(frozen=True)
class Identity:
    """Whose price a series is, as ``Quotes`` has it.

    Attributes:
        ticker: The text that showed it, if it was a ticker.
    """

    market: str | None
    quote: str | None
    rank: int = 1
    ticker: str = ""
    notes: tuple[str, ...] = ()


def identify(opened: Opened, series: str, close: Column, options: Reading) -> Identity:
    """Tell the market and the contract from the options, the catalogue and the source's labels.

    Args:
        series: Its name in a long table, or empty.
    """
    labels = [series, *close.labels]
    if opened.entry:
        identity = _of_named(opened, options)
    elif ticker := _ticker(labels) or _file_ticker(opened.name, series, close):
        identity = _of_ticker(*ticker, _contract(labels), options)
    elif options.market and (named := _contract(labels)):
        identity = _of_contract(*named, options.market, options)
    else:
        identity = Identity(options.market, options.quote)
    if identity.quote == "front" and identity.market is None:
        raise InputError(
            f"{flag('quote')} front needs to know whose contracts they are. Add {flag('market')}"
            f" with one of: {', '.join(INSTRUMENTS)}."
        )
    return identity


def _of_named(opened: Opened, options: Reading) -> Identity:
    assert opened.entry
    market, quote = opened.entry.market, _QUOTES.get(opened.entry.kind)
    for option, own in (("market", market), ("quote", quote)):
        if own and (given := getattr(options, option)) not in (None, own):
            raise InputError(
                f"The {option} of {opened.name} is {own}, not {given}. Leave {flag(option)} out."
            )
    # A pump price or an index that borrows a market's calendar has none of its rolls.
    borrowed = "spot" if options.market else None
    return Identity(market or options.market, options.quote or quote or borrowed)


def _ticker(labels: Sequence[str]) -> tuple[str, Contract] | None:
    for label in labels:
        if len(found := tickers_in(label, plain=True)) == 1:
            return label, found.pop()
    return None


def _file_ticker(name: str, series: str, close: Column) -> tuple[str, Contract] | None:
    """Trust a file's name, unless the series or its column is named for something else."""
    own = series or (close.name if close.labels and meaning(close.name)[1] else "")
    return None if own and not contract_in(own) else _ticker([name])


def _contract(labels: Sequence[str]) -> tuple[str, Contract] | None:
    """Read a heading such as m2 or 2024-08, which says nothing without a market."""
    for label in labels:
        contract = None if label.isdigit() else contract_in(label)
        if contract is None or (contract.owner and not contract.market):
            continue
        # Titles hold months too, as in "Prices to June 2024".
        if contract.rank or (contract.month and len(label.split()) <= 2):
            return label, contract
    return None


def _of_ticker(
    label: str, contract: Contract, heading: tuple[str, Contract] | None, options: Reading
) -> Identity:
    assert contract.market
    if options.market not in (None, contract.market):
        raise InputError(
            f"{label!r} is a ticker of {contract.market}, not of {options.market}. Leave"
            f" {flag('market')} out, or rename the file or column if it is no ticker."
        )
    if heading and not heading[1].owner:
        label, contract = heading[0], Contract(contract.market, heading[1].rank)
    found = _of_contract(label, contract, contract.owner, options)
    return Identity(found.market, found.quote or "front", found.rank, label, found.notes)


def _of_contract(label: str, contract: Contract, market: str, options: Reading) -> Identity:
    title = INSTRUMENTS[market].title
    if options.quote in ("spot", "average") or contract.market not in (None, market):
        return Identity(market, options.quote)
    if contract.rank is None and options.quote is None:
        note = f"Took {label!r} to be a single {title} contract, which never rolls."
        return Identity(market, "spot", notes=(note,))
    rank = contract.rank or 1
    which = f"front-month {title}" if rank == 1 else f"{title}'s contract m{rank}"
    return Identity(market, options.quote, rank, notes=(f"Took {label!r} to be {which}.",))


def stated_unit(table: DatedTable, column: Column) -> str:
    """Give the unit that a table states for a column, spelt as results spell it, or nothing."""
    text = unit_of(table, column)
    return str(unit_in(text) or text)


def price_unit(
    opened: Opened, stated: str, identity: Identity, close: Floats, options: Reading
) -> tuple[str, str]:
    """Give the unit from the option, the source or the market, with a note or an empty one."""
    if opened.entry:
        if options.unit not in (None, own := opened.entry.unit):
            raise InputError(
                f"{opened.name} is in {own}, not {options.unit}. Leave {flag('unit')} out: it"
                " names a unit, and converts nothing."
            )
        return own, ""
    if options.unit and stated not in ("", options.unit):
        return options.unit, f"The source says {stated}; took its prices to be in {options.unit}."
    if options.unit or stated or identity.market is None:
        return options.unit or stated, ""
    instrument, median = INSTRUMENTS[identity.market], float(np.median(close))
    low, high = instrument.usual
    if low <= median <= high:
        return instrument.unit, ""
    if identity.ticker and instrument.unit == "USD/gallon" and low <= median / 100 <= high:
        return "USc/gallon", f"Took prices of about {median:.0f} to be in cents a gallon."
    return "", (
        f"Prices of about {median:.4g} do not look like {instrument.title}'s, in"
        f" {instrument.unit}. Give their unit with {flag('unit')}."
    )
