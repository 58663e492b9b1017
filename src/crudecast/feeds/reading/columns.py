"""Which column is the close, which are its bars, and which names the series of a long table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.errors import InputError, flag
from crudecast.feeds.reading.shapes import Cells, as_texts, is_filled
from crudecast.feeds.reading.tables import Column, DatedTable
from crudecast.feeds.reading.words import CLOSES, SERIES_ID, fold, meaning, words_of
from crudecast.plurals import quoted

BARS = ("open", "high", "low", "close", "volume")

_CONTAINED = 0.98
_SIGN_TEST_DEVIATIONS = 3.0
_MOST_BAR_COLUMNS = 6
_MOST_KEYS = 8
_INERT = re.compile(r"^'(?=\s*[-=+@])")
_ID_NAMES = (SERIES_ID, ["id"], ["series"], ["symbol"], ["ticker"], ["item", "id"])
_UNIT = re.compile(
    r"(?:(?:US |U\.S\. )?(?:dollars?|cents|euros?)"
    r" per (?:(?:metric|short|troy|thousand|cubic) )*\w+(?: btu)?"
    r"|(?:thousand|million) barrels(?: per day)?"
    r"|(?:US\$|US[Dc]|EUR|GBP|cents|[$€£¢]) ?(?:/| per ) ?(?:troy )?\w+"
    r"|(?<![^\W_])(?:(?:c|cts?|cent) ?(?:/| per ) ?gal(?:lon)?s?|cpg|(?-i:ppl)"
    r"|(?:p|pence|GBX) ?(?:/| per ) ?(?:lit(?:re|er)|ltr?|(?-i:l)|therm))(?![^\W_]))",
    re.IGNORECASE,
)


def split_series(table: DatedTable) -> dict[str, DatedTable]:
    """Split a long table by the one or two columns that name its series. Any other has one."""
    dates = np.sort(table.dates)
    repeats = int(np.sum(dates[1:] == dates[:-1]))
    long = 4 * repeats >= len(table)
    ids = _ID_NAMES if long else _ID_NAMES[:1]
    named = [column for column in table.columns if words_of(column.name) in ids]
    names = {column: _names_in(column) for column in named + (_text_columns(table) if long else [])}
    for keys in chain(combinations(names, 1), combinations(list(names)[:_MOST_KEYS], 2)):
        codes, found = pd.factorize(reduce(lambda a, b: a + " / " + b, (names[k] for k in keys)))
        pairs = pd.DataFrame({"series": codes, "date": table.dates})
        certain = words_of(keys[0].name) == SERIES_ID
        if certain or (2 * len(found) <= len(table) and 10 * pairs.duplicated().sum() <= repeats):
            rest = reduce(DatedTable.without, keys, table)
            rest = replace(rest, named_by=" / ".join(key.name for key in keys))
            return {
                found[code]: replace(rest.take(rows), series=found[code])
                for code, rows in pairs.groupby("series").indices.items()
            }
    return {table.series: table}


def only_series(table: DatedTable, name: str) -> DatedTable | None:
    """Keep the rows that hold a name, or the columns under it; None if there are none."""
    if found := series_named(table, name):
        return found
    for column in _text_columns(table):
        codes, names = pd.factorize(_names_in(column))
        for code in (code for code, each in enumerate(names) if _alike(each, name)):
            rest = table.without(column).take(codes == code)
            return replace(rest, series=names[code], named_by=column.name)
    columns = tuple(table.find(name))
    return replace(table, columns=columns, series=name) if columns else None


def series_named(table: DatedTable, name: str) -> DatedTable | None:
    """Look up one series of a long table, in any letter case."""
    parts = split_series(table)
    return parts.get(name) or next((p for n, p in parts.items() if _alike(n, name)), None)


def _alike(name: str, other: str) -> bool:
    return fold(name).rstrip(".") == fold(other).rstrip(".")


def _text_columns(table: DatedTable) -> list[Column]:
    return [c for c in table.columns if c.cells.dtype == object and not c.numeric]


def _names_in(column: Column) -> Cells:
    """Give a column's text, without the quote that keeps a spreadsheet from running it."""
    codes, names = pd.factorize(as_texts(column.cells))
    names = [_INERT.sub("", name).strip() for name in names]
    if words_of(column.name) != SERIES_ID:  # A name that people type varies in its letters' case.
        first: dict[str, str] = {}
        names = [first.setdefault(fold(name).rstrip("."), name) for name in names]
    return np.array(names, object)[codes]


def choose_columns(table: DatedTable, wanted: str | None) -> dict[str, Column]:
    """Give the close and its bars, keyed by role, from a table in date order."""
    usable = [column for column in table.columns if column.numeric or _plain_close(column)]
    if len(usable) > 1:
        usable = [column for column in usable if not _is_filler(column)] or usable
    candidates = usable if wanted is None else table.find(wanted)
    if not candidates:
        raise no_column(table.label, wanted, usable or table.columns)
    lone = len(candidates) == 1 and (wanted or len(table.columns) == 1 or _only_price(candidates))
    close = candidates[0] if lone else _named_close(candidates)
    bars = _named_bars(close, usable) if close else {}
    if len(bars) < 3:
        shaped = _bars_by_shape(table, usable if lone else candidates)
        if shaped and (close is None or close is shaped["close"]):
            return {**bars, **shaped}
    close = close or _only_price(candidates)
    if close is None:
        raise InputError(
            f"{table.label} has no one column that is clearly the price. "
            f"{how_to_choose(table)} from: {quoted(column.name for column in candidates)}."
        )
    return {**(bars or _named_bars(close, usable)), "close": close}


def unit_of(table: DatedTable, close: Column) -> str:
    """Read the unit from the close's headers or from a column of units, if either gives one."""
    beside = [c for c in table.columns if words_of(c.name) in (["unit"], ["units"])]
    for text in (*close.labels, *(cell for column in beside for cell in column.sample()[:1])):
        if match := _UNIT.search(text):
            return match[0]
    return ""


def how_to_choose(table: DatedTable) -> str:
    """Say how a column of this table is named, for the target and for a driver."""
    series = "#SERIES" if table.series else ""
    return f"Choose with {flag('column')} (for a driver, FILE{series}#COLUMN)"


def no_column(label: str, wanted: str | None, columns: Sequence[Column]) -> InputError:
    """Word the refusal of a column that is not there, with the likeliest others first."""
    if wanted is None:
        return InputError(
            f"{label} has dates but no column of numbers. Check the file, or name the price "
            f"with {flag('column')} to see which cell is not understood; if its text is garbled, "
            f"give {flag('encoding')}."
        )
    return InputError(
        f"{label} has no column {wanted!r}. Give {flag('column')} one of:"
        f" {likeliest(wanted, [column.name for column in columns])}."
    )


def likeliest(wanted: str, names: Sequence[str]) -> str:
    """List names, starting with those that share most words with the one that was asked for."""
    words = words_of(wanted)
    return quoted(sorted(names, key=lambda name: -sum(word in fold(name) for word in words)))


def _plain_close(column: Column) -> bool:
    role, subject = meaning(column.name)
    return role in CLOSES and not subject


def _is_filler(column: Column) -> bool:
    """Spot row numbers, parts of the date, and stray cells under no name."""
    words = words_of(column.name)
    if words in (["year"], ["month"], ["day"], ["week"]):
        return True
    if column.labels and words[:1] not in ([], ["unnamed"], ["index"], ["no"], ["id"]):
        return False
    filled = is_filled(column.cells)
    return bool(2 * filled.sum() < len(filled)) or _counts_rows(column)


def _counts_rows(column: Column) -> bool:
    steps = np.diff(pd.to_numeric(column.cells, errors="coerce").astype(float))
    return len(steps) > 0 and bool(np.mean(np.abs(steps) == 1) > 0.9)


def _named_close(columns: list[Column]) -> Column | None:
    """Take the most trusted kind of close, unless the columns are about several things."""

    def rank(column: Column) -> tuple[bool, int]:
        adjusted = bool({"adj", "adjusted"} & set(words_of(column.name)))
        return adjusted, CLOSES.index(meaning(column.name)[0])

    closes = sorted((c for c in columns if meaning(c.name)[0] in CLOSES), key=rank)
    if not closes or (len(closes) > 1 and rank(closes[0]) == rank(closes[1])):
        return None
    subject = meaning(closes[0].name)[1]
    if any(meaning(column.name)[1] - subject for column in closes):
        return None
    unnamed = any(not meaning(column.name)[0] for column in columns)
    # "WTI price" beside "Brent" is one of two prices; "Price" beside "Rigs" is the only one.
    if subject and unnamed and len(_named_bars(closes[0], columns)) < 3:
        return None
    return closes[0]


def _only_price(columns: list[Column]) -> Column | None:
    prices = [column for column in columns if meaning(column.name)[0] not in ("other", "volume")]
    return prices[0] if len(prices) == 1 and meaning(prices[0].name)[0] not in BARS[:3] else None


def _named_bars(close: Column, columns: list[Column]) -> dict[str, Column]:
    """Find the open, high, low and volume that are about the same thing as the close."""
    role, subject = meaning(close.name)
    prices = [c for c in columns if meaning(c.name)[0] in (*CLOSES, "")]
    alone = all(meaning(c.name)[1] <= subject for c in prices)
    bars = {}
    for wanted in ("open", "high", "low", "volume") if role in (*CLOSES, "") else ():
        found = [column for column in columns if meaning(column.name)[0] == wanted]
        same = [column for column in found if meaning(column.name)[1] == subject]
        bare = [column for column in found if alone and not meaning(column.name)[1]]
        if same or bare:
            bars[wanted] = (same or bare)[0]
    return bars


def _bars_by_shape(table: DatedTable, columns: list[Column]) -> dict[str, Column]:
    """Tell open, high, low and close apart by how they relate, or return nothing."""
    columns = [column for column in columns if meaning(column.name)[0] not in ("other", "volume")]
    if not 4 <= len(columns) <= 2 * _MOST_BAR_COLUMNS:
        return {}
    values = np.array([table.numbers(column, strict=False)[0][-2000:] for column in columns])
    frame = pd.DataFrame(values.T)
    level = frame.abs().median().to_numpy()
    alike = [
        at
        for at in range(len(columns))
        if np.sum(frame.sub(frame[at], axis=0).abs().median() <= 0.2 * level[at]) >= 4
        and not any(np.array_equal(values[at], earlier, equal_nan=True) for earlier in values[:at])
    ]
    if len(alike) > _MOST_BAR_COLUMNS:
        return {}
    fits = [order for order in permutations(alike, 4) if _are_bars(values[list(order)])]
    if len(fits) != 1:
        return {}
    bars = {role: columns[at] for role, at in zip(BARS, fits[0], strict=False)}
    if any(meaning(bars[role].name)[0] not in (role, "") for role in BARS[:3]):
        return {}
    return bars


def _are_bars(prices: Floats) -> bool:
    """Demand that high and low contain the others, and that opens follow yesterday's closes."""
    opens, high, low, close = prices[:, np.isfinite(prices).all(axis=0)]
    inside = (high >= np.maximum(opens, close)) & (low <= np.minimum(opens, close))
    if len(inside) < 2 or inside.mean() < _CONTAINED:
        return False
    gap, move = np.abs(opens[1:] - close[:-1]), np.abs(np.diff(close))
    lead = np.abs(close[1:] - opens[:-1]) - gap
    wins, losses = np.sum(lead > 0), np.sum(lead < 0)
    clear = wins - losses > _SIGN_TEST_DEVIATIONS * np.sqrt(wins + losses) and wins > 2 * losses
    # In a trend one contract of a curve also trails its neighbour, but by more than it moves.
    crossing = min(np.mean(close > opens), np.mean(close < opens)) > 0.05
    return bool(clear and crossing and np.median(gap) < np.median(move))
