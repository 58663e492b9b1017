"""The significance tests of a scoreboard's tracks."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from crudecast.evaluation.tracks import Track
from crudecast.scores import bands, coverage, point, significance
from crudecast.scores.undefined import ratio


def against_benchmark(track: Track) -> dict[str, float]:
    """Test one track's squared errors and pinball loss against the benchmark's."""
    y, forecast, overlap = track.y, track.point, track.overlap
    ours, theirs = track.pinball_losses()
    return {
        "rmse-ratio": point.theil_u2(y, forecast, track.benchmark),
        "dm": significance.diebold_mariano(*track.squared_errors(), overlap).pvalue,
        "cw": significance.clark_west(y, forecast, track.benchmark, overlap).pvalue,
        "pinball-ratio": ratio(ours.sum(), theirs.sum()),
        "dm-pinball": significance.diebold_mariano(ours, theirs, overlap).pvalue,
    }


def further_tests(tracks: Sequence[Track]) -> pd.DataFrame:
    """Give each track's tests of direction and of coverage, and its place in the confidence set."""
    rivals: dict[tuple[str, int], list[Track]] = {}
    for track in tracks:
        rivals.setdefault((track.unique_id, track.step), []).append(track)
    mcs = {r: p for group in rivals.values() for r, p in _confidence_set(group).items()}
    pvalues = pd.Series([mcs[track] for track in tracks], dtype=float)
    inside = (pvalues >= significance.SIGNIFICANCE).astype("boolean").mask(pvalues.isna())
    return pd.DataFrame(map(_alone, tracks)).assign(**{"mcs": pvalues, "in-mcs": inside})


def _alone(track: Track) -> dict[str, float]:
    changes, overlap = (track.y - track.no_change, track.point - track.no_change), track.overlap
    row, banded = {"pt": significance.pesaran_timmermann(*changes, overlap).pvalue}, track.banded()
    for level, band in banded.bands.items():
        breached = bands.breaches(banded.y, *band)
        row[f"kupiec-{level:g}"] = coverage.kupiec(breached, level, overlap).pvalue
        row[f"christoffersen-{level:g}"] = coverage.christoffersen(breached, overlap).pvalue
    return row


def _confidence_set(rivals: list[Track]) -> dict[Track, float]:
    """Compare squared errors on the cutoffs that all the rivals share."""
    shared = reduce(np.intersect1d, (track.cutoff for track in rivals))
    losses = np.column_stack([r.squared_errors()[0][np.isin(r.cutoff, shared)] for r in rivals])
    pvalues = significance.model_confidence_set(losses, max(r.overlap for r in rivals))
    return dict(zip(rivals, pvalues.tolist(), strict=True))
