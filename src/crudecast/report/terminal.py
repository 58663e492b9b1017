"""A document as text for the terminal."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text as Styled

from crudecast.redaction import plain
from crudecast.report import cells, fans
from crudecast.report.document import Block, Document, Fan, Glance, Heading, Panel, Table, Text

CHART_ROWS = 11
# What each part of a fan chart is drawn with: in plain text, in colour, and its style.
PENS = {
    "past": ("*", "•", ""),
    "centre": ("o", "●", "bold cyan"),
    "outer": (".", "░", "cyan"),
    "inner": (":", "▒", "cyan"),
    "marks": ("x", "◆", "yellow"),
    "more marks": ("+", "▲", "magenta"),
}
ASCII_RULE = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
LINE_RULE = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def render(document: Document, width: int = 80, colour: bool = False) -> str:
    """Lay out the title, the answer and the blocks, but not the notes or the provenance.

    Args:
        document: What to say. Its text is never read as markup.
        width: Columns to fill. A wider table is split; no number is ever cut.
        colour: Use escape codes and drawing characters. Otherwise all that is added is ASCII.
    """
    opening = [_words(document.title, "bold"), *_label(document.label)]
    opening += [*(_words(each, "bold yellow") for each in document.alerts), _words(document.answer)]
    paragraphs: list[Sequence[RenderableType]] = [opening]
    for block in document.blocks:
        paragraphs += _paragraphs(block, document.label, width, colour)
    return "\n\n".join(_draw(parts, width, colour) for parts in paragraphs) + "\n"


def _paragraphs(
    block: Block, label: str, width: int, colour: bool
) -> Iterator[Sequence[RenderableType]]:
    match block:
        case Text(words):
            yield [_words(words)]
        case Heading(words):
            yield [_words(words, "bold"), _words("=" * min(len(words), width), "dim")]
        case Panel(words) if words:
            yield [_words(words, "bold")]
        case Glance(markets):
            for market in markets:
                figures = (market.price, market.change, *market.others)
                lines = (f"  {name:<14}{value}  {detail}" for name, value, detail in figures)
                yield [_words(f"{market.name}, {market.date}", "bold"), *map(_words, lines)]
        case Table(page_only=False):
            parts = cells.split(cells.columns(block.frame, block.formats), width)
            for place, part in enumerate(parts):
                title = _words(f"{block.title} (continued)" if place else block.title, "bold")
                yield [title, *_label(label), _grid(part, width, colour)]
        case Fan(page_only=False):
            named = f"{block.title} ({block.unit})" if block.unit else block.title
            yield [_words(named, "bold"), *_label(label), *_fan(block, width, colour)]


def _draw(parts: Sequence[RenderableType], width: int, colour: bool) -> str:
    screen = io.StringIO()
    for part in parts:
        # Rich would crop a table that cannot fit, so that one runs over instead.
        needed = part.width or 0 if isinstance(part, Grid) else 0
        Console(
            file=screen,
            width=max(width, needed),
            height=25,
            color_system="standard" if colour else None,
            force_terminal=colour,
            force_jupyter=False,
            legacy_windows=False,
            no_color=not colour,
        ).print(part)
    return "\n".join(line.rstrip() for line in screen.getvalue().splitlines()).strip("\n")


def _words(text: str, style: str = "") -> Styled:
    return Styled(plain(text), style)


def _label(label: str) -> list[Styled]:
    return [_words(label, "bold yellow")] if label else []


def _grid(part: Sequence[cells.TextColumn], width: int, colour: bool) -> Grid:
    widths = cells.widths(part, width)
    spare = width - sum(widths) - cells.GAP * (len(part) - 1)
    for place, column in enumerate(part):
        wanted = max(column.longest, len(column.name)) - widths[place]
        extra = max(0, min(wanted, spare))
        widths[place] += extra
        spare -= extra
    grid = Grid(
        box=LINE_RULE if colour else ASCII_RULE,
        width=width - spare,
        show_edge=False,
        pad_edge=False,
        padding=(0, cells.GAP - 1, 0, 0),
        header_style="",
        border_style="dim",
    )
    for column, size in zip(part, widths, strict=True):
        grid.add_column(
            Styled(column.name),
            width=size,
            overflow="fold",
            justify="right" if column.numeric else "left",
        )
    for row in zip(*(column.cells for column in part), strict=True):
        grid.add_row(*map(Styled, row))
    return grid


def _fan(fan: Fan, width: int, colour: bool) -> Iterator[Styled]:
    past, forecast = fans.recent_past(fan, spans=2, least=15), fans.from_last_price(fan)
    levels = fans.levels(fan)
    bands = dict(zip(("outer", "inner"), levels[:1] + levels[1:][-1:], strict=False))
    strokes = [(pen, forecast[f"lo-{n}"], forecast[f"hi-{n}"]) for pen, n in bands.items()]
    strokes += [("centre", forecast["centre"], forecast["centre"]), ("past", past, past)]
    drawn = [series for _, *pair in strokes for series in pair] + list(fan.marks.values())
    prices = pd.concat(drawn).dropna()
    if prices.empty:
        return
    low, high = prices.min(), prices.max()
    low, high = (low, high) if high > low else (low - 1, high + 1)
    heights = np.linspace(high, low, CHART_ROWS)
    ticks = [format(height, cells.number_format(heights)) for height in heights]
    margin = max(map(len, ticks))
    first, last = prices.index.min(), prices.index.max()
    times = np.linspace(first.timestamp(), last.timestamp(), max(width - margin - 2, 2))

    def rows(values: np.ndarray) -> np.ndarray:
        return np.rint((high - values) / (high - low) * (CHART_ROWS - 1))

    def across(series: pd.Series) -> np.ndarray:
        if series.empty:
            return np.full(len(times), np.nan)
        return rows(np.interp(times, _seconds(series), series, left=np.nan, right=np.nan))

    canvas = np.full((CHART_ROWS, len(times)), "", dtype=object)
    row = np.arange(CHART_ROWS)[:, None]
    for pen, lower, upper in strokes:
        canvas[(across(upper) <= row) & (row <= across(lower))] = pen
    pens = {name: "more marks" if place else "marks" for place, name in enumerate(fan.marks)}
    for name, pen in pens.items():
        marks = fan.marks[name].dropna()
        canvas[rows(marks.to_numpy()).astype(int), np.searchsorted(times, _seconds(marks))] = pen

    def glyph(pen: str) -> tuple[str, str]:
        return (PENS[pen][colour], PENS[pen][2]) if pen else (" ", "")

    for place, line in enumerate(canvas):
        axis = f"{ticks[place] if place % 2 == 0 else '':>{margin}} {'│' if colour else '|'}"
        yield Styled.assemble((axis, "dim"), *map(glyph, line))
    start, end = pd.Index([first, last]).strftime(cells.date_format(prices.index))
    yield Styled(f"{'':{margin + 2}}{start} {end:>{max(len(times) - len(start) - 1, 0)}}", "dim")
    legend = [("past", "price"), ("centre", fan.centre.lower())]
    legend += [(pen, f"{level}% {fan.band}") for pen, level in reversed(bands.items())]
    legend += [(pen, plain(name)) for name, pen in pens.items()]
    keys = (Styled.assemble(glyph(pen), " ", name) for pen, name in legend)
    yield Styled(" " * (margin + 2)) + Styled("   ").join(keys)


def _seconds(series: pd.Series) -> list[float]:
    return [date.timestamp() for date in series.index]
