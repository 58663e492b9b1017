"""Monthly averages as a table, beside their rivals, and how they scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crudecast.engine import Quantiles
from crudecast.evaluation.layout import named
from crudecast.evaluation.tracks import BENCHMARK, LAST_AVERAGE, tracks
from crudecast.market.curve import Curve, curve_averages
from crudecast.market.history import History
from crudecast.market.months import days_through, monthly_averages
from crudecast.scores.bands import picp
from crudecast.scores.significance import diebold_mariano
from crudecast.scores.undefined import ratio

RIVALS = (BENCHMARK, LAST_AVERAGE, "curve")


def outlook_table(
    seen: History, model: str, forecast: Quantiles, levels: Sequence[float], settled: pd.Series
) -> pd.DataFrame:
    """Lay out one cutoff's months as ``forecast`` does its steps.

    Args:
        seen: The history up to the cutoff.
        settled: The averages of the months that are over, later ones included.
    """
    today, ahead = seen.dates[-1], len(forecast.median) - 1
    months, left = pd.period_range(today, periods=ahead + 1, freq="M"), days_through(seen, ahead)
    over = pd.Period(seen.calendar.after(today, 1)[0], "M") - 1
    rivals = {
        BENCHMARK: monthly_averages(seen, ahead, np.full(len(left), seen.close[-1])),
        LAST_AVERAGE: settled[:over].iloc[-1],
    }
    if Curve.of(seen):
        rivals["curve"] = curve_averages(seen, ahead)
    keys = {"unique_id": seen.name, "ds": months.end_time.normalize().as_unit("s")}
    keys |= {"cutoff": np.repeat(today, len(months)), "y": settled.reindex(months).to_numpy()}
    return pd.DataFrame(keys | named(model, forecast.bands(levels)) | rivals)


def outlook_scores(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """Give, by months ahead, squared errors over the last close's, a p-value and the coverage."""
    rows: dict[int, dict[str, float]] = {}
    for track in tracks(table):
        row, errors = rows.setdefault(track.step, {}), track.squared_errors()
        if track.model == model:
            row |= {"n": len(track.y), "p": diebold_mariano(*errors, track.overlap).pvalue}
            row |= {f"in-{k:g}": picp(track.y, *band) for k, band in track.bands.items()}
        if track.model != BENCHMARK:
            row[track.model] = ratio(errors[0].sum(), errors[1].sum())
    scores = pd.DataFrame.from_dict(rows, "index").rename_axis("months")
    order = scores.filter(["n", model, *RIVALS, *table]).columns
    return scores[order.union(scores.columns, sort=False)].reset_index()
