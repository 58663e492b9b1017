"""Event buckets as tables, and how they scored against the past frequencies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crudecast.arrays import Bools, Floats, Ints
from crudecast.engine import Record
from crudecast.evaluation.layout import dates_ahead
from crudecast.features.event_effects import Effect
from crudecast.forecasters.events.buckets import Cases
from crudecast.forecasters.events.moves import FREQUENCIES, EventModel, Volatility, VolatilityFit
from crudecast.market.events import NEXT, ORDINARY
from crudecast.market.history import History
from crudecast.scores.probability import ranked_probability_score
from crudecast.scores.significance import diebold_mariano, holm
from crudecast.scores.undefined import mean, ratio

ALL_DAYS = "all days"


def event_table(record: Record, models: Mapping[str, EventModel]) -> pd.DataFrame:
    """Lay out one row for each model, cutoff, kind and bucket, in that order.

    Returns:
        ``unique_id, model, cutoff, ds, kind, n, bucket, probability``; ``y``, 1 for the bucket that
        the move fell in, else 0, and NaN until known or across a roll of unknown size; ``due``,
        true for the one kind that could be forecast at the cutoff; and ``happened``, true for the
        kinds that came.
    """
    history, cutoffs = record.history, record.cutoffs
    cases = Cases.of(history)
    happened = np.pad(cases.flags, ((0, 0), (0, 1))).T[cutoffs + 1]
    so_far, tables = cases.flags.cumsum(axis=1).T, []
    for name, model in models.items():
        chances, labels = record.rows(model), model.buckets.labels
        seen = so_far[cutoffs] - so_far[np.maximum(cutoffs + 1 - model.window, 0)]
        fell = np.where(np.isnan(cases.moves), np.nan, cases.buckets(model.buckets, history.close))
        fell = np.append(fell, np.nan)[cutoffs + 1, None, None]
        columns = {
            "cutoff": history.dates[cutoffs, None, None],
            "ds": dates_ahead(history, 1)[cutoffs + 1, None, None],
            "kind": np.array(cases.kinds, object)[:, None],
            "n": seen[:, :, None],
            "bucket": np.array(labels, object),
            "probability": chances,
            "y": np.where(np.isnan(fell), np.nan, fell == np.arange(len(labels))),
            "due": _due(history, cases.kinds, record.cutoffs, chances)[:, :, None],
            "happened": happened[:, :, None],
        }
        flat = {key: np.broadcast_to(each, chances.shape).ravel() for key, each in columns.items()}
        tables.append(pd.DataFrame({"unique_id": history.name, "model": name} | flat))
    return pd.concat(tables, ignore_index=True)


def _due(history: History, kinds: list[str], cutoffs: Ints, chances: Floats) -> Bools:
    """Pick, of the kinds scheduled before the next close, that with the largest moves."""
    sizes = np.full(chances.shape[:2], -1.0)
    sizes[:, kinds.index(ORDINARY)] = -0.5
    for kind, bars in history.group(NEXT).items():
        place, soon = kinds.index(kind), bars[cutoffs] == 1
        sizes[soon, place] = (chances[soon, place] * np.arange(chances.shape[2])).sum(axis=1)
    return sizes.argmax(axis=1)[:, None] == np.arange(len(kinds))


def event_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Score an ``event_table`` that includes the model ``frequencies``.

    ``all days`` scores the kind that was due at each cutoff, which is a true forecast. A kind's own
    row scores its probabilities on the days when it came, whether or not that was foreseeable.

    Returns:
        ``unique_id, days, model, n``; ``rps``, the mean ranked probability score; ``ratio``, that
        over the frequencies'; and ``pvalue``, of the Diebold-Mariano test, by Holm's rule over the
        models.
    """
    scores = []
    for series, rows in table.groupby("unique_id", sort=False):
        size, models, known = rows["bucket"].nunique(), rows["model"].unique(), rows["y"].notna()
        groups = [(ALL_DAYS, rows[known & rows["due"]])]
        groups += [(k, rows[rows["happened"] & (rows["kind"] == k)]) for k in rows["kind"].unique()]
        for days, chosen in groups:
            losses = {model: _losses(chosen[chosen["model"] == model], size) for model in models}
            base = losses[FREQUENCIES]
            pvalues = holm(np.array([diebold_mariano(own, base).pvalue for own in losses.values()]))
            scores += [
                (series, days, model, len(own), mean(own), ratio(own.sum(), base.sum()), pvalue)
                for (model, own), pvalue in zip(losses.items(), pvalues, strict=True)
            ]
    columns = ["unique_id", "days", "model", "n", "rps", "ratio", "pvalue"]
    return pd.DataFrame(scores, columns=columns)


def _losses(rows: pd.DataFrame, size: int) -> Floats:
    fell, chances = (rows[name].to_numpy().reshape(-1, size) for name in ("y", "probability"))
    return ranked_probability_score(fell.argmax(axis=1), chances)


def past_events(record: Record, model: Volatility) -> pd.DataFrame:
    """Sum up each kind's cases as known at the last cutoff.

    Returns:
        ``unique_id, kind, n``; the ``seen``, ``effect``, ``low`` and ``high`` of ``Effect``; and
        the plain share of cases in each bucket, under its label.
    """
    history = record.history.rows(0, record.cutoffs[-1] + 1).tail(model.window)
    cases, fit = Cases.of(history), record.fits[model]
    counts, _ = model.counts(history, cases)
    unmeasured = [Effect(*[np.nan] * 4)] * len(cases.kinds)
    effects = (
        model.effects(fit, history, cases)[1] if isinstance(fit, VolatilityFit) else unmeasured
    )
    rows = [
        (history.name, kind, n, *effect, *(ratio(c, n) for c in count))
        for kind, n, effect, count in zip(cases.kinds, counts.sum(1), effects, counts, strict=True)
    ]
    columns = ["unique_id", "kind", "n", "seen", "effect", "low", "high"]
    return pd.DataFrame(rows, columns=columns + model.buckets.labels)
