"""A document as HTML: one self-contained page, or a fragment for a notebook."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from crudecast.report import cells, charts
from crudecast.report.document import Chart, Document, Fan, Glance, Heading, Panel, Table, Text

PAGE_POINTS = 80_000
PAGE_CELLS = 30_000
"""Shared among a page's charts and tables. Beside Plotly's 4.7 MB they keep it under 8 MB."""
FRAGMENT_ROWS = 60
TABLE_WIDTH = 108
"""Characters of a table that fit across a desktop page or a printed one."""

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

_DATE = Markup('<span class="date">{}</span>')
_NOTE_HEIGHT = 270
_SPOKEN_DATES = {"%Y-%m-%d": "%-d %b %Y", "%Y-%m": "%b %Y"}
_SPOKEN_TICKS = ("%H:%M\n%-d %b", "%-d %b", "%b %Y", "%Y")

View = dict[str, Any]


def _unbroken(words: str) -> Markup:
    """Escape words, and keep each date in them on one line."""
    parts = enumerate(cells.DATE.split(str(words)))
    return Markup().join(_DATE.format(part) if place % 2 else part for place, part in parts)


_TEMPLATES.filters["unbroken"] = _unbroken


def page(document: Document) -> str:
    """Give an interactive page that needs no network: answer, blocks, notes, then workings."""
    from plotly.offline import get_plotlyjs

    every = [*document.blocks, *document.workings]
    charts = sum(isinstance(block, Fan | Chart) for block in every)
    tables = [block.frame for block in every if isinstance(block, Table)]
    rows = max(map(len, tables), default=0)
    while rows > FRAGMENT_ROWS and sum(table.head(rows).size for table in tables) > PAGE_CELLS:
        rows = rows * 9 // 10
    views = [
        _chart(block, document, PAGE_POINTS // charts)
        if isinstance(block, Fan | Chart)
        else _view(block, rows)
        for block in every
    ]
    return _TEMPLATES.get_template("page.html").render(
        document=document,
        views=_in_panels(views[: len(document.blocks)]),
        workings=views[len(document.blocks) :],
        plotly=get_plotlyjs() if charts else "",
    )


def fragment(document: Document) -> str:
    """Give the answer, text, tables and notes as light HTML with no script, for a notebook."""
    views = [
        _view(block, FRAGMENT_ROWS)
        for block in document.blocks
        if not isinstance(block, Fan | Chart) and not (isinstance(block, Table) and block.page_only)
    ]
    return _TEMPLATES.get_template("fragment.html").render(
        document=document, views=_in_panels(views)
    )


def _in_panels(views: list[View]) -> list[View]:
    """Move into each panel what follows it, up to the next panel or heading."""
    outer: list[View] = []
    for view in views:
        inside = outer and outer[-1]["kind"] == "panel" and view["kind"] not in ("panel", "heading")
        (outer[-1]["views"] if inside else outer).append(view)
    # A grid for each run of panels, since in one that held headings too, printing splits charts.
    laid: list[View] = []
    for gridded, run in groupby(outer, lambda view: view["kind"] == "panel"):
        alike = list(run)
        laid += [{"kind": "grid", "views": alike}] if gridded else alike
    return laid


def _trend(prices: Sequence[float]) -> str:
    """Give a line's points in a box of 100 by 30."""
    low, high = min(prices), max(prices)
    heights = np.interp(prices, [low, high], [28, 2]) if high > low else np.full(len(prices), 15)
    across = np.linspace(0, 100, len(prices))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))


def _view(block: Text | Heading | Panel | Glance | Table, rows: int) -> View:
    match block:
        case Text(words, aside):
            return {"kind": "text", "words": words, "aside": aside}
        case Heading(words):
            return {"kind": "heading", "words": words}
        case Panel(title, wide, tall):
            return {"kind": "panel", "title": title, "wide": wide, "tall": tall, "views": []}
        case Glance(markets):
            return {"kind": "glance", "markets": [(each, _trend(each.trend)) for each in markets]}
    shown = block.frame.head(rows)
    return {
        "kind": "table",
        "title": block.title,
        "parts": cells.split(cells.columns(shown, block.formats), TABLE_WIDTH),
        "shown": len(shown),
        "total": len(block.frame),
    }


def _chart(block: Fan | Chart, document: Document, points: int) -> View:
    traces, layout = charts.specified(block, document.label, min(points, charts.POINTS))
    # The page sets the title and the label itself, since Plotly cannot wrap them on a phone.
    del layout["title"]
    layout["height"] -= charts.TITLE_HEIGHT
    layout["margin"]["t"] -= charts.TITLE_HEIGHT
    if document.market_note:
        layout["height"], axis = _NOTE_HEIGHT, layout["xaxis"]
        if axis["type"] == "date":
            axis["hoverformat"] = _SPOKEN_DATES.get(axis["hoverformat"], axis["hoverformat"])
            stops = zip(axis["tickformatstops"], _SPOKEN_TICKS, strict=True)
            axis["tickformatstops"] = [stop | {"value": spoken} for stop, spoken in stops]
    return {
        "kind": "chart",
        "source": block.source,
        "title": block.title,
        "height": layout["height"],
        "thinned": layout["meta"]["thinned"],
        "figure": {"data": traces, "layout": layout},
    }


def _for_plotly(value: np.ndarray | np.generic) -> Any:
    """Write an array as Plotly's typed one, which is short and can hold NaN."""
    if isinstance(value, np.generic):
        return value.item()
    return {"dtype": "f8", "bdata": b64encode(value.astype("<f8").tobytes()).decode()}


_TEMPLATES.policies["json.dumps_kwargs"] = {"default": _for_plotly, "separators": (",", ":")}
