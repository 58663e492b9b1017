"""Direction forecasts as a table, and how they scored against the base rate.

A table holds ``unique_id, ds, cutoff, y`` and a column of probabilities for each model, among them
``base-rate``. ``y`` is 1 for a rise, else 0, and NaN until known.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crudecast.arrays import Floats
from crudecast.engine import Record
from crudecast.evaluation.comparisons import Verdict, probability_verdicts
from crudecast.evaluation.layout import dates_ahead
from crudecast.forecasters.direction.classifiers import BASE_RATE, Classifier
from crudecast.scores.probability import Calibration, Roc, auc, brier, calibration, confusion, roc
from crudecast.scores.significance import diebold_mariano, holm, pesaran_timmermann
from crudecast.scores.undefined import ratio

_KEYS = ["unique_id", "ds", "cutoff", "y"]


def direction_table(record: Record, models: Mapping[str, Classifier]) -> pd.DataFrame:
    """Lay out one row for each cutoff. The base rate stands in where a fit failed.

    The first model says what counts as a rise, so all must agree on ``same_day``.
    """
    history, horizon, cutoffs = record.history, record.job.horizon, record.cutoffs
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


@dataclass(frozen=True, eq=False)
class DirectionScoreboard:
    """The evidence on a direction table, each part computed when first read."""

    frame: pd.DataFrame
    horizon: int = 1

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each series' and model's scores.

        The columns are ``unique_id, model, n``; the four counts of ``Confusion``; ``accuracy,
        sensitivity, specificity, auc, brier``; ``ratio``, the Brier score over the base rate's; and
        ``pvalue``, of the Diebold-Mariano test of that, by Holm's rule over the models.
        """
        scores = self.summary.copy()
        scores.insert(
            scores.columns.get_loc("brier"), "auc", [auc(y, p) for *_, y, p in self._known]
        )
        return scores

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The ``scores`` but for ``auc``, which has to load scikit-learn."""
        rows = []
        for name, model, y, chance in self._known:
            calls = confusion(y, chance)
            rates = {key: getattr(calls, key) for key in ("accuracy", "sensitivity", "specificity")}
            own, base = self.losses(name)[[model, BASE_RATE]].to_numpy().T
            rows.append(
                {"unique_id": name, "model": model, "n": len(y), **calls._asdict(), **rates}
                | {"brier": brier(y, chance), "ratio": ratio(own.sum(), base.sum())}
                | {"pvalue": diebold_mariano(own, base, self.horizon).pvalue}
            )
        scores = pd.DataFrame(rows)
        adjusted = scores.groupby("unique_id")["pvalue"].transform(lambda p: holm(p.to_numpy()))
        return scores.assign(pvalue=adjusted)

    @cached_property
    def standings(self) -> dict[tuple, Verdict]:
        """The verdict on each series and model."""
        return probability_verdicts(self.summary, BASE_RATE, self.horizon)

    @cached_property
    def pesaran_timmermann(self) -> list[float]:
        """For each row of ``scores``, the p-value that rises are called better than by chance."""
        return [
            pesaran_timmermann(y - 0.5, np.where(chance > 0.5, 1.0, -1.0), self.horizon).pvalue
            for _, _, y, chance in self._known
        ]

    @cached_property
    def calibration(self) -> dict[tuple[str, str], Calibration]:
        """How often a rise followed each tenth of probability, by series and model."""
        return {(name, model): calibration(y, p) for name, model, y, p in self._known if len(y)}

    @cached_property
    def roc(self) -> dict[tuple[str, str], Roc]:
        """The ROC curves, by series and model, where both outcomes occur."""
        return {(n, m): roc(y, p) for n, m, y, p in self._known if y.any() and not y.all()}

    def losses(self, unique_id: str) -> pd.DataFrame:
        """Give each model's squared error on one series, by cutoff."""
        rows = self.frame[self.frame["unique_id"] == unique_id].dropna(subset="y")
        return rows.drop(columns=_KEYS).sub(rows["y"], axis=0).set_axis(rows["cutoff"]) ** 2

    def saved(self, unique_id: str) -> pd.DataFrame:
        """Give the squared error that each model had saved on the base rate by each cutoff."""
        losses = self.losses(unique_id)
        return losses.rsub(losses[BASE_RATE], axis=0).cumsum()

    @cached_property
    def _known(self) -> list[tuple[str, str, Floats, Floats]]:
        return [
            (name, model, rows["y"].dropna().to_numpy(), rows[model][rows["y"].notna()].to_numpy())
            for name, rows in self.frame.groupby("unique_id", sort=False)
            for model in rows.columns.drop(_KEYS)
        ]
