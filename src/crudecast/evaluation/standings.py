"""One series' verdicts: against the benchmark, every naive forecast and the textbook's bands."""

from collections.abc import Iterable

import pandas as pd

from crudecast.evaluation.comparisons import Verdict, by_pinball, by_rmse, price_verdict
from crudecast.evaluation.hurdles import ewma_columns
from crudecast.evaluation.plausibility import Circumstances
from crudecast.evaluation.tracks import BENCHMARK, Track, model_columns, tracks
from crudecast.forecasters.point.naive import NAIVE
from crudecast.forecasters.registry import MODELS

TEXTBOOK = ("garch", "ewma")


def standings_of(
    rows: pd.DataFrame, own: Iterable[Track], benchmark: str, context: Circumstances | None
) -> dict[str, Verdict]:
    """Judge each model in a series' ``rows``, whose tracks against the benchmark are ``own``."""
    bands = model_columns(rows.columns)
    models = [model for model in bands if rows[model].notna().any()]
    main = _by_model(own)
    naive = [name for name in (BENCHMARK, *NAIVE) if name in models and name != benchmark]
    hurdles = {name: _by_model(tracks(rows, name)) for name in naive}
    rivals = [name for name in TEXTBOOK if name in models and bands[name]]
    if context and context.inputs == "known" and bands[BENCHMARK] and not rivals:
        rows = rows.assign(**ewma_columns(rows, context.history, list(bands[BENCHMARK])))
        rivals = ["ewma"]
    textbook = {name: _by_model(tracks(rows, name)) for name in rivals if name != benchmark}

    found: dict[str, Verdict] = {}
    for model in sorted(models, key=lambda model: model not in MODELS):
        verdict = price_verdict(model, main.get(model, []), benchmark)._replace(
            hurdles={
                name: by_rmse(each.get(model, []), name in NAIVE) for name, each in hurdles.items()
            },
            textbook={
                name: by_pinball(each[model])
                for name, each in textbook.items()
                if model in each and bands[model] and model not in TEXTBOOK
            },
        )
        if context and not verdict.naive:
            led = any(each.reason and each.reason.kind == "follows" for each in found.values())
            against = hurdles.get(verdict.hardest, main).get(model, [])
            verdict = context.judged(verdict, against, led)
        found[model] = verdict
    return {model: found[model] for model in models}


def _by_model(found: Iterable[Track]) -> dict[str, list[Track]]:
    grouped: dict[str, list[Track]] = {}
    for track in found:
        grouped.setdefault(track.model, []).append(track)
    return grouped
