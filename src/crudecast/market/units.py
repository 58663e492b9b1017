"""Units of price, such as USD/gallon, and conversions between their measures."""

import re
from dataclasses import dataclass

MEASURES = {
    "barrel": r"barrels?|bbls?",
    "gallon": r"gallons?|gals?",
    "litre": r"lit(?:re|er)s?|ltr?|l",
    "tonne": r"(?:metric )?ton(?:ne)?s?|mt|t",
    "MMBtu": r"mmbtus?|million btu",
}
"""Each measure, with a pattern for the ways in which it is written."""

_OTHER_UNITS = 3.0
_IN_BARRELS = {"barrel": 1.0, "gallon": 1 / 42, "litre": 1 / (42 * 3.785411784)}
_HUNDREDTHS = {"USc": "USD", "GBX": "GBP"}
_CURRENCIES = {
    "USD": r"(?:us ?)?\$|(?:us |u\.s\. )?dollars?",
    "USc": r"usc|usx|(?:us |u\.s\. )?cents?|¢|c|cts?",
    "EUR": r"€|euros?",
    "GBP": r"£|pounds?",
    "GBX": r"pence|p|(?-i:GBp)",
}
_SHORT = {"cpg": "USc/gallon", "ppl": "GBX/litre"}


@dataclass(frozen=True)
class Unit:
    """So much of a currency for one of a measure. Either may be empty, if it is unknown."""

    currency: str = ""
    measure: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.currency, self.measure)))

    @property
    def money(self) -> tuple[str, float]:
        """The currency that sums are stated in, and how much of it the price's own is."""
        whole = _HUNDREDTHS.get(self.currency)
        return (whole, 0.01) if whole else (self.currency, 1.0)


def measure_named(text: str) -> str | None:
    """Find the measure that a word such as ``bbl`` or ``liters`` stands for."""
    return _named(text, MEASURES)


def unit_in(text: str) -> Unit | None:
    """Read a text that is a unit, such as ``USD/gallon``, ``$/bbl`` or ``Dollars per Barrel``."""
    text = _SHORT.get(text.strip().lower(), text)
    parts = [part.strip() for part in re.split(r"/| per ", text, maxsplit=1, flags=re.IGNORECASE)]
    currency = _named(parts[0], _CURRENCIES)
    if currency is None and re.fullmatch("[A-Za-z]{3}", parts[0]) and not measure_named(parts[0]):
        currency = parts[0].upper()
    if currency is None or not parts[-1]:
        return None
    return Unit(currency, (measure_named(parts[1]) or parts[1]) if parts[1:] else "")


def measures_in(measure: str, other: str, barrels_a_tonne: float | None = None) -> float | None:
    """Count how many of ``other`` make one ``measure``; None if they do not convert."""
    if measure == other:
        return 1.0
    barrels = _IN_BARRELS | ({"tonne": barrels_a_tonne} if barrels_a_tonne else {})
    return barrels[measure] / barrels[other] if {measure, other} <= barrels.keys() else None


def in_other_units(first: float, second: float) -> bool:
    """Tell two prices that are too far apart to be of the same thing."""
    low, high = sorted([abs(first), abs(second)])
    return high > _OTHER_UNITS * low


def price_factor(unit: Unit, other: Unit, barrels_a_tonne: float | None = None) -> float | None:
    """Give what turns a price in ``unit`` into one in ``other``; None if that takes a rate."""
    (ours, our_size), (theirs, their_size) = unit.money, other.money
    measures = measures_in(other.measure, unit.measure, barrels_a_tonne)
    return measures * our_size / their_size if measures and ours == theirs else None


def _named(text: str, patterns: dict[str, str]) -> str | None:
    word = text.strip()
    return next((key for key, form in patterns.items() if re.fullmatch(form, word, re.I)), None)
