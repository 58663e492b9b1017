"""Direction forecasts as a table, and how they scored against the base rate.

A table holds ``unique_id, ds, cutoff, y`` and a column of probabilities for each model, among them
``base-rate``. ``y`` is 1 for a rise, else 0, and NaN until known.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.engine.record import Record
from crudecast.evaluation.layout import dates_ahead
from crudecast.forecasters.direction.classifiers import BASE_RATE, Classifier
from crudecast.scores.probability import auc, brier, confusion
from crudecast.scores.significance import diebold_mariano, holm, pesaran_timmermann
from crudecast.scores.undefined import ratio

_KEYS = ("unique_id", "ds", "cutoff", "y")


def direction_table(record: Record, models: Mapping[str, Classifier]) -> pd.DataFrame:
    """Lay out one row for each cutoff. The base rate stands in where a fit failed.

    The first model says what counts as a rise, so all must agree on ``same_day``.
    """
    history, horizon, cutoffs = record.history, record.job.horizon, np.array(record.cutoffs)
    first = next(iter(models.values()))
    base = record.rows(models[BASE_RATE])[:, -1]
    own = {name: record.rows(model)[:, -1] for name, model in models.items()}
    guessed = np.pad(history.estimated, (0, horizon))[cutoffs + horizon]
    table = {
        "unique_id": history.name,
        "ds": dates_ahead(history, horizon)[cutoffs + (0 if first.same_day else horizon)],
        "cutoff": history.dates[cutoffs],
        "y": np.where(guessed, np.nan, first.labels(history, horizon)[cutoffs]),
    }
    return pd.DataFrame(table | {name: np.where(np.isnan(p), base, p) for name, p in own.items()})


def scored_rows(table: pd.DataFrame) -> Iterator[tuple[str, Floats, dict[str, Floats]]]:
    """Yield each series' name, its known outcomes, and each model's probabilities for them."""
    for name, rows in table.groupby("unique_id", sort=False):
        known = rows.dropna(subset="y")
        chances = {model: known[model].to_numpy() for model in table if model not in _KEYS}
        yield name, known["y"].to_numpy(), chances


def direction_scores(table: pd.DataFrame, horizon: int = 1) -> pd.DataFrame:
    """Score each series and model.

    Returns:
        ``unique_id, model, n``; the four counts of ``Confusion``; ``accuracy, sensitivity,
        specificity, auc, brier``; ``ratio``, the Brier score over the base rate's; and ``pvalue``,
        that of the Diebold-Mariano test of that difference, by Holm's rule over the models.
    """
    rows = []
    for name, y, chances in scored_rows(table):
        losses = {model: (y - chance) ** 2 for model, chance in chances.items()}
        tests = [diebold_mariano(own, losses[BASE_RATE], horizon) for own in losses.values()]
        pvalues = holm(np.array([test.pvalue for test in tests]))
        for (model, chance), pvalue in zip(chances.items(), pvalues, strict=True):
            calls = confusion(y, chance)
            rows.append(
                {"unique_id": name, "model": model, "n": len(y)}
                | calls._asdict()
                | {key: getattr(calls, key) for key in ("accuracy", "sensitivity", "specificity")}
                | {"auc": auc(y, chance), "brier": brier(y, chance)}
                | {"ratio": ratio(losses[model].sum(), losses[BASE_RATE].sum()), "pvalue": pvalue}
            )
    return pd.DataFrame(rows)


def luck_of_calls(table: pd.DataFrame, horizon: int = 1) -> list[float]:
    """Give Pesaran and Timmermann's p-value for each row of ``direction_scores``."""
    return [
        pesaran_timmermann(y - 0.5, np.where(chance > 0.5, 1.0, -1.0), horizon).pvalue
        for _, y, chances in scored_rows(table)
        for chance in chances.values()
    ]
