"""A chart as an SVG or PDF figure, drawn by Kaleido in a browser that reaches no network."""

import textwrap
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crudecast.errors import InputError, flag
from crudecast.report.document import Chart, Fan

WIDTH = 680
"""Pixels, at 96 to the inch: the 18 cm of a journal's full width."""
_POINTS = 150_000
"""More than on a page, which shares its size among many charts."""
_TITLE_LETTERS, _NOTE_LETTERS, _LINE_HEIGHT = 72, 100, 20
_OFFLINE = (
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_BROWSER = "Install Chrome, Chromium or Edge, or set BROWSER_PATH to its program"
_PAGE = f"{flag('report')} FILE.html draws every chart without it"


def check_renderer() -> None:
    """Refuse, before any work, to draw figures without Kaleido or a browser for it."""
    if find_spec("kaleido") is None:
        raise InputError(f"SVG and PDF figures need Kaleido. Run `pip install kaleido`; {_PAGE}.")
    from choreographer.browsers import Chromium

    program = Chromium.find_browser(skip_local=False)
    if not (program and Path(program).is_file()):
        missing = f"there is none at {program}" if program else "none was found"
        raise InputError(f"SVG and PDF figures need a browser, and {missing}. {_BROWSER}; {_PAGE}.")


def drawn(chart: Fan | Chart, label: str, format: str) -> bytes:
    """Give a chart as ``svg`` or ``pdf``, with its title, its source and any warning ``label``."""
    import kaleido
    from choreographer.browsers import Chromium

    class Offline(Chromium):
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), *_OFFLINE]

    figure = _for_paper(chart, label)
    size = {"format": format, "width": WIDTH, "height": figure.layout.height}
    try:
        # By default it would fetch MathJax, which no chart uses.
        return kaleido.calc_fig_sync(figure, size, kopts={"mathjax": False, "browser_cls": Offline})
    except Exception as error:  # The browser, its pipe and the script have errors of their own.
        reason = str(next(iter(error.args), type(error).__name__)).rstrip(".")
        raise InputError(f"The browser did not draw the figure: {reason}. {_BROWSER}.") from error


def _for_paper(chart: Fan | Chart, label: str) -> Any:
    """Wrap the title and what goes under it, which a page sets for itself and Plotly would cut."""
    from crudecast.report import charts

    figure = charts.figure(chart, label, _POINTS)
    title = textwrap.wrap(chart.title, _TITLE_LETTERS)
    under = [line for each in (label, chart.source) for line in textwrap.wrap(each, _NOTE_LETTERS)]
    extra = _LINE_HEIGHT * (len(title) + len(under) - 2)
    figure.update_layout(
        title={
            "text": "<br>".join(map(charts._text, title)),
            "subtitle": {"text": "<br>".join(map(charts._text, under))},
            "font": {"color": charts.INK},
        }
        | {"xref": "container", "x": 0.012, "yref": "container", "yanchor": "top", "y": 1}
        | {"pad": {"t": 24 if len(title) > 1 else 10}},
        height=figure.layout.height + extra,
        margin={"t": figure.layout.margin.t + extra, "r": 36},
    )
    return figure
