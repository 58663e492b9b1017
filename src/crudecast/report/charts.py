"""Plotly figures, defined once for the page and the notebook."""

import html
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crudecast.redaction import plain
from crudecast.report import cells, fans
from crudecast.report.document import Chart, Fan, Trace
from crudecast.report.overlaps import covering
from crudecast.report.thinning import shared_rows, thin

POINTS = 16_000
"""The points that one chart draws at most, over all its traces."""
TRACE_POINTS = 3_000
FEW_POINTS = 24
HEIGHT, PANEL_HEIGHT, TITLE_HEIGHT = 420, 84, 60

INK, MUTED, RULE, GRID, WARNING = "#1c2530", "#5d6875", "#b9c0c8", "rgba(28,37,48,0.08)", "#8a4b00"
# Okabe and Ito's colours, which stay distinct under colour blindness, less their faint yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
DASHES = ("solid", "6px,2px", "2px,2px")
PATTERNS = ("", "/", ".")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")
FONT = 'system-ui, -apple-system, "Segoe UI", "Liberation Sans", sans-serif'
DAY = 86_400_000
DATE_TICKS = [
    {"dtickrange": [None, DAY - 1], "value": "%H:%M\n%Y-%m-%d"},
    {"dtickrange": [DAY, 27 * DAY], "value": "%Y-%m-%d"},
    {"dtickrange": [27 * DAY, "M11"], "value": "%Y-%m"},
    {"dtickrange": ["M12", None], "value": "%Y"},
]

Spec = dict[str, Any]
Reading = tuple[Spec, list[pd.Series]]
"""A trace, and the value or the two bounds that its hover shows."""


def figure(block: Fan | Chart, label: str = "", points: int = POINTS) -> Any:
    """Draw a chart as a Plotly figure."""
    import plotly.graph_objects as go

    return go.Figure(*specified(block, label, points))


def specified(block: Fan | Chart, label: str, points: int) -> tuple[list[Spec], Spec]:
    """Give a chart's traces and layout. A page takes them so, as Plotly's checks are slow.

    Args:
        block: What to draw.
        label: A warning to show under the title.
        points: Longer series are thinned to about this many points in all, keeping their highs
            and lows. ``layout.meta["thinned"]`` says whether any was.
    """
    traces, layout = _fan(block, points) if isinstance(block, Fan) else _chart(block, points)
    title: Spec = {"text": _text(block.title), "x": 0, "xref": "paper", "font": {"size": 16}}
    if label:
        title["subtitle"] = {"text": _text(label), "font": {"color": WARNING}}
    style = {
        "template": {},
        "title": title,
        "height": HEIGHT,
        "margin": {"l": 8, "r": 12, "t": TITLE_HEIGHT + 8, "b": 8},
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": True,
        "legend": {"orientation": "h", "traceorder": "normal", "font": {"color": INK}}
        | {"x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "modebar": {"remove": ["sendChartToCloud", "select2d", "lasso2d"]},
        "hovermode": "x unified",
        "hoverlabel": {"bgcolor": "white", "bordercolor": RULE, "namelength": -1}
        | {"font": {"color": INK}},
    }
    return traces, style | layout


def _fan(fan: Fan, points: int) -> tuple[list[Spec], Spec]:
    past, whole = fans.recent_past(fan, spans=5, least=40), fans.from_last_price(fan)
    levels = fans.levels(fan)
    each = min(TRACE_POINTS, points // (4 + 2 * len(levels) + len(fan.marks)))
    edges = [f"{side}-{level}" for level in levels[:1] for side in ("lo", "hi")] or ["centre"]
    rows = shared_rows([past, *(whole[edge] for edge in edges)], [*fan.marks.values()], each)
    forecast = whole[whole.index.isin(rows)]
    readings: list[Reading] = []
    digits = cells.number_format(whole["centre"]).removeprefix("z")
    traces = []
    for place, level in enumerate(levels):
        lower, upper = forecast[f"lo-{level}"], forecast[f"hi-{level}"]
        edge = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "legendgroup": level}
        band = {
            "name": f"{level}% {fan.band}",
            "legendrank": 2000 - place,
            "fill": "tonexty",
            "fillcolor": f"rgba(0,114,178,{0.13 + 0.14 * place / len(levels):.2f})",
            "customdata": lower.to_numpy(float),
            "hovertemplate": f"%{{customdata:{digits}}} to %{{y:{digits}}}",
        }
        traces.append(edge | _xy(lower) | {"showlegend": False, "hoverinfo": "skip"})
        traces.append(edge | _xy(upper) | band)
        readings.append((traces[-1], [lower, upper]))
    drawn = [(Trace("Price", past), COLOURS.index(INK)), (Trace(fan.centre, whole["centre"]), 0)]
    drawn += [(Trace(*mark, "dots"), pen) for pen, mark in enumerate(fan.marks.items(), start=1)]
    for trace, pen in drawn:
        kept = _on(rows, trace)
        traces.append(_trace(kept, pen))
        readings.append((traces[-1], [kept.values]))
    return traces + _same_day_hover(readings, rows), {
        "xaxis": _x_axis("", past.index.append(whole.index)),
        "yaxis": _y_axis(fan.unit or "Price", whole["centre"]),
        "meta": {"thinned": any(not trace.values.index.isin(rows).all() for trace, _ in drawn)},
    }


def _chart(chart: Chart, points: int) -> tuple[list[Spec], Spec]:
    series = [trace.values for trace in chart.traces] or [pd.Series(dtype=float)]
    pooled = pd.concat([values for values in series if len(values)] or series)
    positions = pooled.index.nunique()
    # A trace with gaps is spelled out for the hover, which takes the room of two more.
    room = sum(1 if values.count() == positions else 3 for values in series)
    each = min(TRACE_POINTS, max(points // room, 100))
    in_step = pooled.index.dtype.kind in "Miu"
    if in_step:
        marks = [trace.values for trace in chart.traces if trace.style == "dots"]
        lines = [trace.values for trace in chart.traces if trace.style != "dots"]
        rows = shared_rows(lines, marks, each)
        kept = [_on(rows, trace) for trace in chart.traces]
    else:
        kept = [
            replace(trace, values=trace.values.iloc[thin(trace.values.to_numpy(float), each)])
            for trace in chart.traces
        ]
    # A guide is grey, so it uses up no colour.
    pens = np.cumsum([trace.style != "guide" for trace in kept]) - 1
    traces = [
        _trace(trace, 0 if chart.panels else pen) for trace, pen in zip(kept, pens, strict=True)
    ]
    for spec, above in zip(traces, [] if chart.panels else covering(kept), strict=False):
        if above:
            spec["line"]["width"] += 3.5 * above
            spec["opacity"] = 0.45
    layout: Spec = {
        "xaxis": _x_axis(chart.x_label, pooled.index),
        "yaxis": _y_axis(chart.y_label, pooled),
        "showlegend": len(traces) > 1 and not chart.panels,
        "bargap": 0.3,
        "meta": {"thinned": sum(len(trace.values) for trace in kept) < len(pooled)},
    }
    if layout["xaxis"]["type"] == "linear" and pooled.index.dtype.kind == "f":
        # Such traces seldom share their horizontal positions.
        layout["hovermode"] = "closest"
    if chart.panels and traces:
        _stack(chart, traces, layout)
    if in_step:
        readings = [(spec, [trace.values]) for spec, trace in zip(traces, kept, strict=True)]
        traces += _same_day_hover(readings, rows)
    return traces, layout


def _on(rows: pd.Index, trace: Trace) -> Trace:
    return replace(trace, values=trace.values[trace.values.index.isin(rows)])


def _same_day_hover(readings: list[Reading], rows: pd.Index) -> list[Spec]:
    """Move the hover of traces that lack some rows to an unseen trace that has them all.

    Plotly lists each trace's nearest point, which for such a trace may be another day's.
    """
    lines = [""] * len(rows)
    for spec, columns in readings:
        values = np.column_stack([each.to_numpy(float) for each in columns])
        whole = ~np.isnan(values).any(axis=1)
        known = dict(zip(rows.get_indexer(columns[0].index[whole]), values[whole], strict=True))
        if 0 < len(known) < len(rows):
            digits = cells.number_format(columns[-1])
            for place, row in known.items():
                lines[place] += (
                    f"<br>{spec['name']} : {' to '.join(format(v, digits) for v in row)}"
                )
            spec["hoverinfo"] = "skip"
            spec.pop("hovertemplate", None)
    if not any(lines):
        return []
    # Any height within the first axis's range will do, and leaves that range as it is.
    heights = (columns[0].dropna() for spec, columns in readings if spec.get("yaxis", "y") == "y")
    height = next((each.iloc[0] for each in heights if len(each)), 0.0)
    unseen = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "showlegend": False}
    unseen["text"] = [line.removeprefix("<br>") for line in lines]
    unseen |= {"hoverinfo": "x+text", "name": "", "legendrank": 3000}  # Listed last.
    return [unseen | _xy(pd.Series(height, rows))]


def _stack(chart: Chart, traces: list[Spec], layout: Spec) -> None:
    """Give each trace a named panel of its own, above one horizontal axis."""
    count = len(traces)
    note = {"xref": "paper", "yref": "paper", "yanchor": "top", "showarrow": False}
    notes = [note | {"text": _text(chart.y_label), "x": 1, "xanchor": "right", "y": 1}]
    for place, (trace, spec) in enumerate(zip(chart.traces, traces, strict=True)):
        number, top = str(place + 1) if place else "", (count - place) / count
        spec["yaxis"] = f"y{number}"
        domain = [(count - place - 1) / count, top - 0.27 / count]
        layout[f"yaxis{number}"] = (
            _y_axis("", trace.values) | _end_ticks(trace.values) | {"domain": domain}
        )
        name = {"text": spec["name"], "font": {"color": INK}, "x": 0, "xanchor": "left", "y": top}
        notes.append(note | name)
    layout["xaxis"]["anchor"] = traces[-1]["yaxis"]
    height = max(HEIGHT, PANEL_HEIGHT * count + 110)
    layout |= {"annotations": notes, "hoversubplots": "axis", "height": height}


def _end_ticks(values: pd.Series) -> Spec:
    """Put round ticks near both extremes; in a panel this low, Plotly often marks only zero."""
    low, high = values.min(), values.max()
    if not 0 < high - low < np.inf:
        return {"nticks": 2}
    unit = 10 ** np.floor(np.log10((high - low) / 4))
    return {"tickvals": [np.ceil(low / unit) * unit, np.floor(high / unit) * unit]}


def _trace(trace: Trace, pen: int) -> Spec:
    """Draw a series with the ``pen``-th colour; dashes and patterns vary once colours run out."""
    values = trace.values
    lap, colour = pen // len(COLOURS) % len(DASHES), COLOURS[pen % len(COLOURS)]
    spec = _xy(values) | {"type": "scatter", "name": _text(trace.name), "mode": "lines"}
    spec["yhoverformat"] = cells.number_format(values).removeprefix("z")
    match trace.style:
        case "bars":
            del spec["mode"]
            marker: Spec = {
                "color": colour,
                "pattern": {"shape": PATTERNS[lap]},
                "line": {"width": 0},
            }
            return spec | {"type": "bar", "marker": marker}
        case "dots":
            size = 8 if len(values) <= 4 * FEW_POINTS else 5
            marker = {"color": colour, "size": size, "symbol": SYMBOLS[pen % len(SYMBOLS)]}
            return spec | {"mode": "markers", "marker": marker}
        case "guide":
            return spec | {"line": {"color": MUTED, "width": 1.2, "dash": "5px,4px"}}
    if len(values) <= FEW_POINTS:
        spec |= {"mode": "lines+markers", "marker": {"size": 5}}
    width = 1.8 if len(values) <= 400 else 1.1
    return spec | {"line": {"color": colour, "width": width, "dash": DASHES[lap]}}


def _xy(values: pd.Series) -> Spec:
    index = values.index
    if index.dtype.kind == "M":
        index = index.tz_localize(None)
        x = index.strftime(cells.date_format(index)).tolist()
    else:
        x = index.to_numpy(float) if index.dtype.kind in "iuf" else [_text(name) for name in index]
    return {"x": x, "y": values.to_numpy(float)}


def _x_axis(title: str, positions: pd.Index) -> Spec:
    axis = _axis(title) | {"showgrid": False, "showline": True, "linecolor": RULE}
    axis |= {"ticklabeloverflow": "allow"}
    axis |= {"ticks": "outside", "tickcolor": RULE, "spikecolor": RULE, "spikethickness": 1}
    if positions.dtype.kind == "M":
        shown = cells.date_format(positions.tz_localize(None))
        if shown == "%Y-%m-%d" and len(positions) > 1 and (positions.day == 1).all():
            shown = "%Y-%m"
        return axis | {
            "type": "date",
            "hoverformat": shown,
            "tickformatstops": DATE_TICKS,
            "tickangle": 0,
        }
    if positions.dtype.kind == "f":
        return axis | {"type": "linear", "hoverformat": ".4~g"}
    if positions.dtype.kind in "iu":
        few = len(positions) and positions.max() - positions.min() <= 12
        return axis | {"type": "linear", "tickformat": "d", "dtick": 1 if few else None}
    return axis | {"type": "category"}


def _y_axis(title: str, values: pd.Series) -> Spec:
    both_signs = bool((values < 0).any() and (values > 0).any())
    return _axis(title) | {"gridcolor": GRID, "zeroline": both_signs, "zerolinecolor": RULE}


def _axis(title: str) -> Spec:
    return {
        "title": {"text": _text(title), "standoff": 10, "font": {"size": 12}},
        "automargin": True,
        "zeroline": False,
        "ticklabelstandoff": 3,
        "exponentformat": "power",
        "minexponent": 6,
        "separatethousands": True,
    }


def _text(words: object) -> str:
    """Escape what Plotly would read as HTML, as mathematics or as a hover template."""
    return html.escape(plain(words), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")
