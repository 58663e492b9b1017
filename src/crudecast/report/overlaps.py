"""Which of a chart's lines would be hidden by others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.report.document import Trace

_LINE_WIDTH = 0.008
"""As a share of the chart's height."""


def covering(traces: Sequence[Trace]) -> list[int]:
    """Count, for each trace, the later lines that run along the whole of it."""
    lines = {
        place: trace.values.dropna().groupby(level=0).last()
        for place, trace in enumerate(traces)
        if trace.style in ("line", "guide") and trace.values.count()
    }
    counts = [0] * len(traces)
    if lines:
        heights = pd.concat(lines.values())
        near = _LINE_WIDTH * (heights.max() - heights.min())
        for place, line in lines.items():
            gaps = (line - _along(lines[later], line.index) for later in lines if later > place)
            counts[place] = sum(bool((gap.abs() <= near).all()) for gap in gaps)
    return counts


def _along(line: pd.Series, positions: pd.Index) -> pd.Series:
    """Read a line's height at another's positions, as it is drawn between its own points."""
    if positions.dtype.kind not in "Miuf" or line.index.dtype.kind not in "Miuf":
        return line.reindex(positions)
    ours, theirs = (each.to_numpy() for each in (line.index, positions))
    if positions.dtype.kind == "M":
        ours, theirs = (each.as_unit("us").asi8 for each in (line.index, positions))
    return pd.Series(np.interp(theirs, ours, line, left=np.nan, right=np.nan), positions)
