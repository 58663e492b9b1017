"""Scores, significance tests and verdicts for a backtest table, always beside no-change."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crudecast.evaluation.comparisons import Verdict
from crudecast.evaluation.hurdles import covers, history_in, misnamed_columns, naive_columns
from crudecast.evaluation.plausibility import Circumstances
from crudecast.evaluation.pvalues import against_benchmark, further_tests
from crudecast.evaluation.standings import standings_of
from crudecast.evaluation.tracks import BENCHMARK, Track, is_outlook, model_columns, tracks
from crudecast.forecasters.point.naive import NAIVE
from crudecast.market.history import History
from crudecast.scores import bands, point, significance
from crudecast.scores.undefined import mean

REGIMES = ("calm", "middle", "wild")
LABELS = ["unique_id", "model", "step"]
SCORES = ["n", "rmse", "mae", "mape", "r2", "var", "u1", "u2"]
SHARES = ["bias-share", "variance-share", "covariance-share"]
BAND_SCORES = ["picp", "pinaw", "cwc", "winkler"]
TESTS = [
    "n",
    "u2",
    "rmse-ratio",
    "dm",
    "dm-holm",
    "cw",
    "pt",
    "pinball-ratio",
    "dm-pinball",
    "mcs",
    "in-mcs",
]
_FEWEST_JUDGED_ON = 250
BAND_TESTS = ["kupiec", "christoffersen"]

Row = dict[str, Any]


class FirstStep(NamedTuple):
    """By date: the rows, each rival's squared error ``saved`` so far, and the first's breaches."""

    rows: pd.DataFrame
    saved: pd.DataFrame
    outside: dict[float, pd.Series]


@dataclass(frozen=True, eq=False)
class Scoreboard:
    """The evidence on a backtest, as tables that are each computed when first read.

    A model is scored on the rows where it, no-change and the outcome are all known.

    Attributes:
        frame: Columns ``unique_id, ds, cutoff, y, no-change`` and each model's ``<model>``,
            ``<model>-lo-80``, ``<model>-hi-80`` and so on. A row's step is its date's rank within
            its cutoff, unless there is a ``step`` column.
        benchmark: The model that every pairwise test is against.
        histories: By ``unique_id``, the series with its drivers. One that is not here, or
            lacks most of the cutoffs, is pieced together from the frame.
        replayed: Whether those are all that the models were given.
    """

    frame: pd.DataFrame
    benchmark: str = BENCHMARK
    histories: Mapping[str, History] = field(default_factory=dict)
    replayed: bool = False

    @cached_property
    def table(self) -> pd.DataFrame:
        """The frame, with a column for each other naive forecast that suits a series."""
        found: dict[str, list[pd.Series]] = {}
        frame = self.frame.reset_index(drop=True)
        for name, rows in frame.groupby("unique_id", sort=False):
            if history := self._histories.get(name):
                for column, values in naive_columns(rows, history).items():
                    found.setdefault(column, []).append(values)
        added = {column: pd.concat(parts) for column, parts in found.items()}
        return frame.assign(
            **{
                name: frame[name].fillna(each) if name in frame else each
                for name, each in added.items()
            }
        )

    @cached_property
    def misnamed(self) -> list[str]:
        """The frame's columns that would stand in for a naive forecast, and lower the bar."""
        found = (
            column
            for name, rows in self.frame.groupby("unique_id", sort=False)
            if (history := self._histories.get(name))
            for column in misnamed_columns(rows, history)
        )
        return list(dict.fromkeys(found))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Point and band scores for each ``unique_id``, ``model`` and ``step``."""
        return self._score_table(map(_scores, self._tracks))

    @cached_property
    def by_year(self) -> pd.DataFrame:
        """The scores for each ``year`` of the cutoff."""

        def rows() -> Iterator[Row]:
            for track in self._tracks:
                years = track.cutoff.astype("datetime64[Y]").astype(int) + 1970
                for year in np.unique(years):
                    yield {"year": year} | _scores(track.where(years == year))

        return self._score_table(rows(), "year")

    @cached_property
    def by_regime(self) -> pd.DataFrame:
        """The scores for each ``regime``: thirds by the volatility known at the cutoff."""
        rows = (
            {"regime": name} | _scores(track.where(track.regime == third))
            for track in self._tracks
            for third, name in enumerate(REGIMES)
            if third in track.regime
        )
        return self._score_table(rows, "regime")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """P-values for each ``unique_id``, ``model`` and ``step``; NaN where there is no test.

        Against the benchmark: ``dm`` (Diebold-Mariano on squared errors, two-sided), ``dm-holm``
        (adjusted for the number of steps), ``cw`` (Clark-West) and ``dm-pinball``, with
        ``rmse-ratio`` and ``pinball-ratio`` to show which way a difference runs. Against chance:
        ``pt`` (Pesaran-Timmermann).
        Among all models: ``mcs`` and ``in-mcs``, for the 95% model confidence set. For each
        band: ``kupiec-95``, ``christoffersen-95`` and so on.
        """
        table = pd.concat([self.pairwise, further_tests(self._tracks)], axis=1)
        return table.reindex(columns=[*LABELS, *TESTS, *self._by_level(BAND_TESTS)])

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        """Those of ``tests`` that are against the benchmark, which are quick."""
        rows = [_labels(track) | against_benchmark(track) for track in self._tracks]
        table = pd.DataFrame(rows, columns=[*LABELS, *TESTS]).drop(columns=["pt", "mcs", "in-mcs"])
        table["dm-holm"] = table.groupby(["unique_id", "model"])["dm"].transform(
            lambda pvalues: significance.holm(pvalues.to_numpy())
        )
        return table

    @cached_property
    def standings(self) -> dict[tuple[str, str], Verdict]:
        """The verdict on each ``unique_id`` and ``model``."""
        own: dict[str, list[Track]] = {}
        for track in self._tracks:
            own.setdefault(track.unique_id, []).append(track)
        return {
            (name, model): verdict
            for name, rows in self.table.groupby("unique_id", sort=False)
            for model, verdict in standings_of(
                rows, own.get(name, []), self.benchmark, self._circumstances(name, rows)
            ).items()
        }

    @cached_property
    def best(self) -> pd.DataFrame:
        """For each ``unique_id`` and ``step``, the ``model`` with the least RMSE.

        ``rmse-ratio`` and ``dm-holm`` set it against the benchmark. ``level-with`` lists the others
        in the model confidence set, so it is ``significant`` only if there are none.
        """
        rows = []
        for (name, step), rivals in self.tests.groupby(["unique_id", "step"], sort=False):
            # Of those that tie, a naive forecast has the better claim.
            skilled = ~rivals["model"].isin([BENCHMARK, *NAIVE])
            ranked = rivals.assign(skilled=skilled).sort_values(["rmse-ratio", "skilled"])
            first, rest = ranked.iloc[0], ranked.iloc[1:]
            level = rest["model"][rest["in-mcs"].fillna(True)]
            alone = len(rest) > 0 and level.empty
            rows.append(
                (name, step, *first[["model", "rmse-ratio", "dm-holm"]], alone, ", ".join(level))
            )
        columns = [
            "unique_id",
            "step",
            "model",
            "rmse-ratio",
            "dm-holm",
            "significant",
            "level-with",
        ]
        return pd.DataFrame(rows, columns=columns)

    def first_step(self, unique_id: str) -> FirstStep:
        """Follow one series' forecasts at their first step through time."""
        rows = self.frame[self.frame["unique_id"] == unique_id].dropna(subset="y")
        rows = rows.sort_values("ds").drop_duplicates("cutoff").set_index("ds")
        levels = model_columns(self.frame.columns)
        rivals = [model for model in levels if model not in (BENCHMARK, *NAIVE)] or [BENCHMARK]
        errors = rows[list(levels)].sub(rows["y"], axis=0) ** 2
        outside = {
            level: rows["y"][(rows["y"] < rows[lower]) | (rows["y"] > rows[upper])]
            for level, (lower, upper) in list(levels[rivals[0]].items())[-1:]
        }
        return FirstStep(rows, errors[rivals].rsub(errors[BENCHMARK], axis=0).cumsum(), outside)

    def calibration(self, unique_id: str) -> pd.DataFrame:
        """Give, by level, the percentage of one series' prices inside each model's bands."""
        scores = self.scores[self.scores["unique_id"] == unique_id]
        held = 100 * scores.groupby("model", sort=False)[self._by_level(["picp"])].mean().T
        return held.set_axis(self._levels).dropna(axis=1, how="all")

    @property
    def _levels(self) -> list[float]:
        return sorted(set().union(*model_columns(self.frame.columns).values()))

    @cached_property
    def _tracks(self) -> list[Track]:
        return list(tracks(self.table, self.benchmark))

    @cached_property
    def _histories(self) -> dict[str, History]:
        """Each series up to its last outcome. An outlook has the last close for no-change."""
        if is_outlook(self.frame):
            return {}
        return {
            name: self.histories[name].upto(rows["ds"].max().to_datetime64())
            if name in self.histories and covers(self.histories[name], rows)
            else history_in(rows)
            for name, rows in self.frame.groupby("unique_id", sort=False)
        }

    def _circumstances(self, name: str, rows: pd.DataFrame) -> Circumstances | None:
        if not (history := self._histories.get(name)):
            return None
        since = len(history) - int(history.dates.searchsorted(rows["cutoff"].min().to_datetime64()))
        history = history.tail(max(since, _FEWEST_JUDGED_ON))
        if self.replayed:
            return Circumstances(history, "known")
        return Circumstances(history, "ours" if model_columns(rows)[BENCHMARK] else "unknown")

    def _by_level(self, names: list[str]) -> list[str]:
        return [f"{name}-{level:g}" for level in self._levels for name in names]

    def _score_table(self, rows: Iterable[Row], *split: str) -> pd.DataFrame:
        columns = [*LABELS, *split, *SCORES, *SHARES, "pinball", *self._by_level(BAND_SCORES)]
        return pd.DataFrame(list(rows), columns=columns)


def _labels(track: Track) -> Row:
    return {name: getattr(track, name) for name in LABELS} | {
        "n": len(track.y),
        "u2": point.theil_u2(track.y, track.point, track.no_change),
    }


def _scores(track: Track) -> Row:
    y, forecast = track.y, track.point
    row = _labels(track) | {
        "rmse": point.rmse(y, forecast),
        "mae": point.mae(y, forecast),
        "mape": point.mape(y, forecast),
        "r2": point.r2(y, forecast),
        "var": point.var(y, forecast),
        "u1": point.theil_u1(y, forecast),
    }
    row.update(zip(SHARES, point.theil_shares(y, forecast), strict=True))
    banded = track.banded()
    if banded.bands:
        row["pinball"] = mean(bands.band_pinball(banded.y, banded.point, banded.bands))
    for level, band in banded.bands.items():
        row[f"picp-{level:g}"] = bands.picp(banded.y, *band)
        row[f"pinaw-{level:g}"] = bands.pinaw(banded.y, *band)
        row[f"cwc-{level:g}"] = bands.cwc(banded.y, *band, level)
        row[f"winkler-{level:g}"] = mean(bands.winkler(banded.y, *band, level))
    return row
