"""A document as HTML: one self-contained page, or a fragment for a notebook."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from crudecast.report import cells
from crudecast.report.document import Chart, Document, Fan, Heading, Table, Text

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

View = dict[str, Any]


def page(document: Document) -> str:
    """Give an interactive page that needs no network: answer, blocks, notes, then provenance."""
    from plotly.offline import get_plotlyjs

    charts = sum(isinstance(block, Fan | Chart) for block in document.blocks)
    tables = [block.frame for block in document.blocks if isinstance(block, Table)]
    rows = max(map(len, tables), default=0)
    while rows > FRAGMENT_ROWS and sum(table.head(rows).size for table in tables) > PAGE_CELLS:
        rows = rows * 9 // 10
    views = [
        _chart(block, document.label, PAGE_POINTS // charts)
        if isinstance(block, Fan | Chart)
        else _view(block, rows)
        for block in document.blocks
    ]
    template = _TEMPLATES.get_template("page.html")
    return template.render(document=document, views=views, plotly=get_plotlyjs() if charts else "")


def fragment(document: Document) -> str:
    """Give the answer, text, tables and notes as light HTML with no script, for a notebook."""
    views = [
        _view(block, FRAGMENT_ROWS)
        for block in document.blocks
        if isinstance(block, Text | Heading) or (isinstance(block, Table) and not block.page_only)
    ]
    return _TEMPLATES.get_template("fragment.html").render(document=document, views=views)


def _view(block: Text | Heading | Table, rows: int) -> View:
    if not isinstance(block, Table):
        return {"kind": "heading" if isinstance(block, Heading) else "text", "words": block.words}
    shown = block.frame.head(rows)
    return {
        "kind": "table",
        "title": block.title,
        "parts": cells.split(cells.columns(shown, block.formats), TABLE_WIDTH),
        "shown": len(shown),
        "total": len(block.frame),
    }


def _chart(block: Fan | Chart, label: str, points: int) -> View:
    from crudecast.report import charts

    figure = charts.figure(block, label, min(points, charts.POINTS))
    # The page sets the title and the label itself, since Plotly cannot wrap them on a phone.
    layout = figure.layout
    layout.update(title=None, height=layout.height - charts.TITLE_HEIGHT)
    layout.margin.t -= charts.TITLE_HEIGHT
    return {
        "kind": "chart",
        "title": block.title,
        "height": layout.height,
        "thinned": layout.meta["thinned"],
        "figure": json.loads(figure.to_json()),
    }
