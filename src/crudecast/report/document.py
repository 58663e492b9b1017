"""A result as plain content, which the terminal, the page and the notebook each draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd


@dataclass(frozen=True)
class Text:
    """A paragraph of plain words, never markup. An ``aside`` is a note on what it follows."""

    words: str
    aside: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """A titled table. The frame's index is not shown, and NaN prints as a dash.

    Attributes:
        formats: A format specification by column, such as ``.1%``, or ``p`` for p-values. Other
            floats get decimals that suit their column's size.
        page_only: Leave it out of the terminal.
    """

    title: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    page_only: bool = False


@dataclass(frozen=True, eq=False)
class Fan:
    """Past prices and a forecast with its bands. The one chart that the terminal draws too.

    Attributes:
        past: Prices by date.
        forecast: By date: ``centre``, and ``lo-80``, ``hi-80`` and so on for each level.
        marks: Further series by date, drawn as dots and keyed by their legend.
        source: Whose figures they are.
        centre: What the legend calls the forecast's line.
        band: What it calls a band.
    """

    title: str
    unit: str
    past: pd.Series
    forecast: pd.DataFrame
    marks: Mapping[str, pd.Series] = field(default_factory=dict)
    page_only: bool = False
    source: str = ""
    centre: str = "Forecast"
    band: str = "band"


@dataclass(frozen=True, eq=False)
class Trace:
    """One named series in a chart; its index gives the horizontal positions.

    ``guide`` is a muted, dashed line for a reference such as no-change or the diagonal.
    """

    name: str
    values: pd.Series
    style: Literal["line", "dots", "bars", "guide"] = "line"


@dataclass(frozen=True, eq=False)
class Chart:
    """Traces on shared axes, or with ``panels`` one above the other."""

    title: str
    x_label: str
    y_label: str
    traces: Sequence[Trace]
    panels: bool = False
    source: str = ""


@dataclass(frozen=True)
class Heading:
    """The start of a part of a long document."""

    words: str


@dataclass(frozen=True)
class Panel:
    """The start of some blocks that stay together, in half of a page's width unless ``wide``.

    Two others can stand beside a ``tall`` one.
    """

    title: str = ""
    wide: bool = False
    tall: bool = False


class Figure(NamedTuple):
    """A ``value`` in words, under its ``name`` and over a ``detail``."""

    name: str
    value: str
    detail: str = ""


class Market(NamedTuple):
    """One row of a ``Glance``.

    Attributes:
        sign: That of its change.
        trend: Recent prices, for a line the size of a word.
    """

    name: str
    date: str
    price: Figure
    change: Figure
    sign: int
    others: Sequence[Figure]
    trend: Sequence[float]


@dataclass(frozen=True, eq=False)
class Glance:
    """Every market's main figures, which need no script and fit a phone's first screen."""

    markets: Sequence[Market]


Block = Text | Table | Fan | Chart | Heading | Panel | Glance


@dataclass(frozen=True)
class Document:
    """All that a result has to say.

    Attributes:
        answer: The result in a sentence; it comes first.
        notes: What was dropped, assumed or left out.
        provenance: The data's span and digest, the settings, the version and the command.
        label: A warning that every chart and table must carry, such as hindsight's.
        alerts: What a reader must know before the answer, such as that a price is old.
        workings: What a page folds away at its end, with the provenance.
        market_note: It is for a reader who does not run crudecast, so it is set compactly, and
            its notes, which speak of files and options, are folded away too.
    """

    title: str
    answer: str
    blocks: Sequence[Block]
    notes: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)
    label: str = ""
    alerts: Sequence[str] = ()
    workings: Sequence[Block] = ()
    market_note: bool = False
