"""An exchange rate, the right way up: the price of one unit of the bill's currency."""

import re
from dataclasses import dataclass, replace

import numpy as np

from crudecast.errors import InputError, flag
from crudecast.feeds.loading import load_beside
from crudecast.feeds.options import Loading, Source
from crudecast.feeds.sources.catalogue import look_up
from crudecast.market.history import History
from crudecast.market.units import MEASURES, Unit, unit_in

# Loose bounds on how many of each a US dollar has bought since 1999.
# fmt: off
_A_DOLLAR = {
    "USD": (1, 1), "EUR": (0.6, 1.22), "GBP": (0.45, 0.98), "CHF": (0.65, 1.85), "CAD": (0.9, 1.7),
    "AUD": (0.9, 2.1), "NZD": (1.1, 2.6), "SGD": (1.1, 1.9), "JPY": (70, 250), "CNY": (5, 9),
    "HKD": (7, 9), "NOK": (4.5, 14), "SEK": (5.5, 14), "DKK": (4.5, 9.5), "PLN": (2, 6),
    "CZK": (14, 43), "HUF": (140, 550), "INR": (38, 150), "KRW": (850, 2000), "TWD": (25, 38),
    "THB": (27, 47), "MYR": (2.8, 5.5), "IDR": (6000, 25_000), "PHP": (37, 80), "BRL": (1.5, 9),
    "MXN": (8.5, 30), "CLP": (400, 1300), "ZAR": (5.5, 28), "TRY": (1.1, 200), "RUB": (20, 200),
    "ILS": (2.5, 5), "AED": (3.5, 3.8), "SAR": (3.6, 3.9), "QAR": (3.5, 3.9), "KWD": (0.26, 0.32),
}
# fmt: on
# Near par, size tells the way up only for years in which the first is known to have been dearer.
_DEARER = {
    ("EUR", "USD"): ("2003", "2026"),
    ("CHF", "USD"): ("2021", "2026"),
    ("USD", "CAD"): ("2014", "2026"),
    ("USD", "AUD"): ("2014", "2026"),
    ("GBP", "EUR"): ("1999", "2026"),
}
_NEAR_PAR, _FAR_OFF = 0.03, 3.0
_QUOTED_FIRST = ("EUR", "GBP", "AUD", "NZD", "USD")
_NAMES = {
    "CAD": r"\bcanadian dollars?",
    "AUD": r"\baustralian dollars?",
    "USD": r"(?:\bus ?)?\$|\b(?:u\.?s\.? )?dollars?\b",
    "EUR": r"€|\beuros?\b",
    "GBP": r"£|\b(?:british |u\.?k\.? )?pounds?(?: sterling)?\b|\bsterling\b",
    "JPY": r"\b(?:japanese )?yen\b",
    "CHF": r"\bswiss francs?",
}
_PRICE, _OF = "(?P<price>[A-Z]{3})", "(?P<of>[A-Z]{3})"
_PLAIN = (
    rf"{_PRICE} (?:PER(?: ONE| 1)?|(?:TO|FOR) (?:ONE|1|THE)) {_OF}",
    rf"{_OF} ?(?:IN |= ?){_PRICE}",
    rf"{_OF}{_PRICE}",
)
_EITHER_WAY = rf"{_OF} ?[-/ ] ?{_PRICE}"


@dataclass(frozen=True)
class _Pair:
    """The price ``of`` one currency in another. Unless ``plain``, it may mean the reverse."""

    label: str
    of: str
    price: str
    plain: bool


def load_rate(source: Source, currency: str, history: History, options: Loading) -> History:
    """Give the price of one unit of a currency, turning over a rate that is shown to be inverse."""
    rate = load_beside("fx", source, options)
    rate = rate.rows(0, int(rate.known.searchsorted(history.dates[-1], "right")))
    if (rate.close <= 0).any():
        raise InputError(
            f"{flag('fx')} has a rate of {rate.close.min():g}. Give the price of one {currency},"
            " which is above 0."
        )
    own = (unit_in(history.unit) or Unit()).money[0]
    pair = _pair_in(_labels(source, rate), {currency, own, *_A_DOLLAR})
    of_goods = (unit_in(rate.unit) or Unit()).measure in MEASURES
    if of_goods or (pair and currency not in (pair.of, pair.price)):
        said = pair.label if pair else rate.unit
        raise InputError(f"{flag('fx')} is in {said}. Give the price of one {currency}.")
    other = own if own not in ("", currency) else "USD"
    if pair:
        other = pair.price if pair.of == currency else pair.of
        rate = replace(rate, unit=str(Unit(other, currency)))
    if not len(rate) or other == currency:
        return rate
    upright, reason = _way_up(rate, pair, currency, other)
    if upright:
        note = f"Took the rates to be {other} per {currency}, {reason}."
        return replace(rate, notes=(*rate.notes, note))
    note = f"Took the rates to be {currency} per {other}, {reason}, and turned them over."
    inverse, unit = {"close": 1 / rate.close}, str(Unit(other, currency))
    return replace(rate, columns=inverse, unit=unit, notes=(*rate.notes, note))


def _way_up(rate: History, pair: _Pair | None, currency: str, other: str) -> tuple[bool, str]:
    """Tell whether the rates are prices of ``currency``, and how that is known."""
    sized, usual = _upright_by_size(rate, currency, other), f"about {np.median(rate.close):.4g}"
    remedy = f"Head them '{other} per {currency}' or '{currency} per {other}', whichever they are."
    if pair and pair.plain:
        if sized not in (None, upright := pair.of == currency):
            raise InputError(
                f"{flag('fx')}: {pair.label!r} means {pair.price} per {pair.of}, but rates of"
                f" {usual} are {pair.of} per {pair.price}. {remedy}"
            )
        return upright, f"as {pair.label!r} says"
    if sized is not None:
        return sized, f"from their size, {usual}"
    if pair is None:
        return True, f"as {flag('fx')} asks"
    if pair.of == currency and _precedence(currency) < _precedence(other):
        return True, f"as the market quotes {pair.label!r}"
    raise InputError(
        f"{flag('fx')}: {pair.label!r} can be read either way up, and rates of {usual} do not"
        f" settle it. {remedy}"
    )


def _upright_by_size(rate: History, currency: str, other: str) -> bool | None:
    """Tell the way up from what the currencies have been worth; None if that cannot tell."""
    if not {currency, other} <= _A_DOLLAR.keys():
        return None
    ours, theirs, usual = _A_DOLLAR[currency], _A_DOLLAR[other], float(np.median(rate.close))
    low, high = theirs[0] / ours[1], theirs[1] / ours[0]
    upright, inverse = low <= usual <= high, low <= 1 / usual <= high
    if upright != inverse:
        return upright
    if not any(low / _FAR_OFF <= each <= high * _FAR_OFF for each in (usual, 1 / usual)):
        raise InputError(
            f"{flag('fx')} has rates of about {usual:.4g}, and one {currency} costs {low:.2g} to"
            f" {high:.2g} {other}. Give the price of one {currency}."
        )
    if not low / _FAR_OFF <= usual <= high * _FAR_OFF:
        return False
    for (dearer, cheaper), years in _DEARER.items():
        start, stop = rate.dates.searchsorted(np.array(years, rate.dates.dtype))
        if upright and {dearer, cheaper} == {currency, other} and stop > start:
            above = np.log(np.median(rate.close[start:stop]))
            if abs(above) > _NEAR_PAR:
                return bool(above > 0) == (dearer == currency)
    return None


def _precedence(currency: str) -> int:
    return (*_QUOTED_FIRST, currency).index(currency)


def _labels(source: Source, rate: History) -> list[str]:
    """List what may name the two currencies, the surest first."""
    labels = [rate.taken.get("close", ""), rate.unit]
    if not isinstance(source, str):
        return labels
    if entry := look_up(source):
        return [entry.unit.replace("/", " per ")]
    service, _, name = source.partition(":")
    said = {"ecb": f"{name.upper()} per EUR", "yahoo": name}
    return [said.get(service.lower(), ""), *labels]


def _pair_in(labels: list[str], codes: set[str]) -> _Pair | None:
    for label in labels:
        text = label.replace("_", " ")
        for code, name in _NAMES.items():
            text = re.sub(name, code, text, flags=re.IGNORECASE)
        for form in (*_PLAIN, _EITHER_WAY):
            for match in re.finditer(rf"(?=\b{form}\b)", text.upper()):
                if match["of"] != match["price"] and {match["of"], match["price"]} <= codes:
                    return _Pair(label, match["of"], match["price"], form != _EITHER_WAY)
    return None
