"""A book's file, curves and spot series, loaded and matched to each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crudecast.api.requests import RiskRequest
from crudecast.api.run import Run
from crudecast.api.what_if import Scenario
from crudecast.book.portfolio import Portfolio
from crudecast.book.positions import SPOT, Leg, positions_of, series_of, spot_named
from crudecast.dates import day
from crudecast.errors import InputError, flag
from crudecast.feeds.books import Line, read_book
from crudecast.feeds.curve_sources import LIVE
from crudecast.feeds.loading import load_drivers, load_fronts
from crudecast.feeds.options import Source
from crudecast.market.history import History
from crudecast.market.instruments import INSTRUMENTS, market_named
from crudecast.notes import About, Note


def load_book(run: Run[RiskRequest]) -> tuple[Portfolio, dict[Leg, float], dict[str, History]]:
    """Give the book, the prices that its scenarios set, and the series that either needs."""
    request, drivers = run.request, run.request.drivers or {}
    lines, notes = read_book(request.book, request)
    series = [series_of(line, drivers) for line in lines]
    curves = _curves(request, lines, series)
    prices = {_leg(each, curves, request): each.price for each in request.scenario or ()}
    if len(prices) < len(request.scenario or ()):
        raise InputError(f"{flag('scenario')} gives one contract two prices. Give each one.")
    wanted = {*series, *(leg.series for leg in prices)}
    given = [*curves, *(name + SPOT for name in drivers)]
    notes += [
        f"The prices of {name} are not used, since no line is valued on them."
        for name in given
        if name not in wanted
    ]
    used = replace(
        request,
        curve={name: each for name, each in curves.items() if name in wanted},
        drivers={name: each for name, each in drivers.items() if name + SPOT in wanted},
    )
    spots = {name + SPOT: each for name, each in load_drivers(used).items()}
    if all(each.unit for each in spots.values()):
        run.unused("it is for spot series that state no unit", "unit")
    markets = load_fronts(used, months=0) | {
        name: replace(each, name=name, unit=each.unit or request.unit or "")
        for name, each in spots.items()
    }
    for name, history in markets.items():
        if history.calendar.frequency != "daily":
            raise InputError(
                f"The prices of {name} are {history.calendar.frequency}, and a book is valued each"
                " day. Give daily ones."
            )
    if request.date_format:
        notes.append(f"{flag('date_format')} is used only for files whose dates read both ways.")
    run.keep(list(markets.values()))
    positions, assumed = positions_of(lines, series, markets, request.start)
    book = Portfolio(positions, markets)
    last = book.board.dates[-1]
    if ahead := [name for name, each in book.board.markets.items() if each.dates[-1] > last]:
        words, plain = (
            f"The last day with prices for every line is {date}, so the later ones of"
            f" {' and '.join(ahead)} are not used."
            for date in (last.astype("M8[D]"), day(last))
        )
        notes.append(Note(words, About.RISK, plain))
    run.notes += notes + assumed
    return book, prices, markets


def _curves(
    request: RiskRequest, lines: Sequence[Line], series: Sequence[str]
) -> dict[str, Source]:
    """Give the curves by market. One that names none is that of the only market left without."""
    curves = dict(request.curve or {})
    lacking = sorted({name for name in series if name in INSTRUMENTS} - curves.keys())
    if any(isinstance(each, str) and each == LIVE for each in curves.values()):
        raise InputError(
            f"A live curve has only a few weeks' past, and a book needs more. Give {flag('curve')}"
            " MARKET=FILE."
        )
    if "" in curves:
        own = curves.pop("")
        if len(lacking) != 1:
            raise InputError(
                f"A book's curves must say whose they are. Write {flag('curve')} MARKET=FILE for"
                " each."
            )
        curves |= dict.fromkeys(lacking, own)
    for line, name in zip(lines, series, strict=True):
        if name in INSTRUMENTS and name not in curves:
            raise line.refusal(f"{name} has no curve. Give {flag('curve')} {name}=FILE.")
    return curves


def _leg(scenario: Scenario, curves: dict[str, Source], request: RiskRequest) -> Leg:
    """Find what a scenario moves: a delivery month, or else the front contract or a spot price."""
    market, drivers = market_named(scenario.market), request.drivers or {}
    if market and market in curves:
        month = np.datetime64(scenario.month, "M") if scenario.month else None
        return Leg(market, month=None if month is None else int(month.astype(np.int64)))
    spot = spot_named(scenario.market.removesuffix(SPOT), drivers)
    if spot and not scenario.month:
        return Leg(spot)
    if spot:
        raise InputError(
            f"{flag('scenario')} {scenario} names a delivery month, and a spot price has none."
            f" Leave out @{scenario.month}."
        )
    raise InputError(
        f"{flag('scenario')} {scenario} names a market with no prices here. Choose from"
        f" {', '.join([*curves, *drivers])}, or give {flag('curve')} MARKET=FILE."
    )
