"""Scores, significance tests and verdicts for a backtest table, always beside no-change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from crudecast.errors import InputError
from crudecast.evaluation.tracks import BENCHMARK, KEYS, Track, model_columns, records
from crudecast.evaluation.verdicts import verdict
from crudecast.scores import bands, coverage, point, significance
from crudecast.scores.undefined import mean, ratio

REGIMES = ("calm", "middle", "wild")
LABELS = ["unique_id", "model", "step"]
SCORES = ["n", "rmse", "mae", "mape", "r2", "var", "u1", "u2"]
SHARES = ["bias-share", "variance-share", "covariance-share"]
BAND_SCORES = ["picp", "pinaw", "cwc", "winkler"]
TESTS = ["n", "u2", "dm", "dm-holm", "cw", "pt", "pinball-ratio", "dm-pinball", "mcs", "in-mcs"]
BAND_TESTS = ["kupiec", "christoffersen"]

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """The evidence on a backtest, as tables that are each computed when first read.

    A model is scored on the rows where it, no-change and the outcome are all known.
    """

    frame: pd.DataFrame

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Point and band scores for each ``unique_id``, ``model`` and ``step``."""
        return self._score_table(map(_scores, self._records))

    @cached_property
    def by_year(self) -> pd.DataFrame:
        """The scores for each ``year`` of the cutoff."""

        def rows() -> Iterator[Row]:
            for record in self._records:
                years = record.cutoff.astype("datetime64[Y]").astype(int) + 1970
                for year in np.unique(years):
                    yield {"year": year} | _scores(record.where(years == year))

        return self._score_table(rows(), "year")

    @cached_property
    def by_regime(self) -> pd.DataFrame:
        """The scores for each ``regime``: thirds by the volatility known at the cutoff."""
        rows = (
            {"regime": name} | _scores(record.where(record.regime == third))
            for record in self._records
            for third, name in enumerate(REGIMES)
            if third in record.regime
        )
        return self._score_table(rows, "regime")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """P-values for each ``unique_id``, ``model`` and ``step``; NaN where there is no test.

        Against no-change: ``dm`` (Diebold-Mariano on squared errors, two-sided), ``dm-holm``
        (adjusted for the number of steps), ``cw`` (Clark-West), ``pt`` (Pesaran-Timmermann) and
        ``dm-pinball``, with ``u2`` and ``pinball-ratio`` to show which way a difference runs.
        Among all models: ``mcs`` and ``in-mcs``, for the 95% model confidence set. For each
        band: ``kupiec-95``, ``christoffersen-95`` and so on.
        """
        rivals: dict[tuple[str, int], list[Track]] = {}
        for record in self._records:
            rivals.setdefault((record.unique_id, record.step), []).append(record)
        mcs = {r: p for group in rivals.values() for r, p in _confidence_set(group).items()}
        rows = [_tests(record) | {"mcs": mcs[record]} for record in self._records]
        table = pd.DataFrame(rows, columns=[*LABELS, *TESTS, *self._by_level(BAND_TESTS)])
        table["dm-holm"] = table.groupby(["unique_id", "model"])["dm"].transform(
            lambda pvalues: significance.holm(pvalues.to_numpy())
        )
        inside = (table["mcs"] >= significance.SIGNIFICANCE).astype("boolean")
        table["in-mcs"] = inside.mask(table["mcs"].isna())
        return table

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each ``unique_id`` and ``model``: ``skill``, and the ``verdict`` in a sentence."""
        rows = []
        for unique_id, series in self.frame.groupby("unique_id", sort=False):
            for model in model_columns(series.columns):
                if series[model].notna().any():
                    own = [r for r in self._records if (r.unique_id, r.model) == (unique_id, model)]
                    rows.append((unique_id, model, *verdict(model, own)))
        return pd.DataFrame(rows, columns=["unique_id", "model", "skill", "verdict"])

    @cached_property
    def _records(self) -> list[Track]:
        return list(records(self.frame))

    def _by_level(self, names: list[str]) -> list[str]:
        levels = {level for own in model_columns(self.frame.columns).values() for level in own}
        return [f"{name}-{level:g}" for level in sorted(levels) for name in names]

    def _score_table(self, rows: Iterable[Row], *split: str) -> pd.DataFrame:
        columns = [*LABELS, *split, *SCORES, *SHARES, "pinball", *self._by_level(BAND_SCORES)]
        return pd.DataFrame(list(rows), columns=columns)


def scoreboard(frame: pd.DataFrame) -> Scoreboard:
    """Score a backtest table.

    Args:
        frame: Columns ``unique_id, ds, cutoff, y, no-change`` and each model's ``<model>``,
            ``<model>-lo-80``, ``<model>-hi-80`` and so on. Rows whose ``y`` is NaN are not scored.
            A row's step is its date's rank within its cutoff, unless there is a ``step`` column.
    """
    needed = [*KEYS, "y", BENCHMARK]
    if missing := [name for name in needed if name not in frame]:
        raise InputError(
            f"The table has no column {', '.join(missing)}. Scoring needs {', '.join(needed)}: "
            "pass a backtest, or prepare the table with join_forecasts."
        )
    return Scoreboard(frame)


def _labels(record: Track) -> Row:
    return {name: getattr(record, name) for name in LABELS} | {
        "n": len(record.y),
        "u2": point.theil_u2(record.y, record.point, record.no_change),
    }


def _scores(record: Track) -> Row:
    y, forecast = record.y, record.point
    row = _labels(record) | {
        "rmse": point.rmse(y, forecast),
        "mae": point.mae(y, forecast),
        "mape": point.mape(y, forecast),
        "r2": point.r2(y, forecast),
        "var": point.var(y, forecast),
        "u1": point.theil_u1(y, forecast),
    }
    row.update(zip(SHARES, point.theil_shares(y, forecast), strict=True))
    banded = record.banded()
    if banded.bands:
        row["pinball"] = mean(bands.band_pinball(banded.y, banded.point, banded.bands))
    for level, band in banded.bands.items():
        row[f"picp-{level:g}"] = bands.picp(banded.y, *band)
        row[f"pinaw-{level:g}"] = bands.pinaw(banded.y, *band)
        row[f"cwc-{level:g}"] = bands.cwc(banded.y, *band, level)
        row[f"winkler-{level:g}"] = mean(bands.winkler(banded.y, *band, level))
    return row


def _tests(record: Track) -> Row:
    y, forecast, no_change, overlap = record.y, record.point, record.no_change, record.overlap
    ours, theirs = record.pinball_losses()
    row = _labels(record) | {
        "dm": significance.diebold_mariano(*record.squared_errors(), overlap).pvalue,
        "cw": significance.clark_west(y, forecast, no_change, overlap).pvalue,
        "pt": significance.pesaran_timmermann(y - no_change, forecast - no_change, overlap).pvalue,
        "pinball-ratio": ratio(ours.sum(), theirs.sum()),
        "dm-pinball": significance.diebold_mariano(ours, theirs, overlap).pvalue,
    }
    banded = record.banded()
    for level, band in banded.bands.items():
        breached = bands.breaches(banded.y, *band)
        row[f"kupiec-{level:g}"] = coverage.kupiec(breached, level, overlap).pvalue
        row[f"christoffersen-{level:g}"] = coverage.christoffersen(breached, overlap).pvalue
    return row


def _confidence_set(rivals: list[Track]) -> dict[Track, float]:
    """Compare squared errors on the cutoffs that all the rivals share."""
    shared = reduce(np.intersect1d, (record.cutoff for record in rivals))
    losses = np.column_stack([r.squared_errors()[0][np.isin(r.cutoff, shared)] for r in rivals])
    pvalues = significance.model_confidence_set(losses, max(r.overlap for r in rivals))
    return dict(zip(rivals, pvalues.tolist(), strict=True))
