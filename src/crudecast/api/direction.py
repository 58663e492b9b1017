"""``direction``: the chance of a rise, beside the base rate."""

from collections.abc import Mapping, Sequence

import pandas as pd

from crudecast.api.cutoffs import between, recent
from crudecast.api.requests import DirectionRequest
from crudecast.api.result import Result
from crudecast.api.run import Run
from crudecast.api.verbs import verb
from crudecast.evaluation.direction import DirectionScoreboard, direction_table
from crudecast.features.indicators import missing_indicators
from crudecast.forecasters import registry
from crudecast.forecasters.direction.classifiers import BASE_RATE
from crudecast.forecasters.findings import InputWeights
from crudecast.market.history import History
from crudecast.views.direction import DirectionBacktestView, DirectionView


class DirectionBacktest(Result):
    """What each model would have said at each past cutoff, and how that scored.

    Attributes:
        scoreboard: The evidence from every cutoff walked.
        weights: What each newest fit rests on, by series and model.
    """

    view = DirectionBacktestView

    histories: Sequence[History]
    models: Sequence[str]
    scoreboard: DirectionScoreboard
    weights: Mapping[tuple[str, str], InputWeights]

    @property
    def scores(self) -> pd.DataFrame:
        """Each series' and model's counts, scores and test against the base rate."""
        return self.scoreboard.scores


class Direction(DirectionBacktest):
    """Today's chance of a rise, and each model's recent record beside the base rate."""

    view = DirectionView


def run_direction(run: Run[DirectionRequest]) -> Direction | DirectionBacktest:
    """Give the probability that the close ``horizon`` steps on is higher than the last.

    The default is lasso-penalised logistic regression on randomly projected technical indicators.

    Example:
        >>> list(crudecast.direction("sample").to_frame())[4:]
        ['sparse-logistic', 'base-rate']
    """
    request = run.request
    models = registry.of_family(
        "direction", request.model, [BASE_RATE], request.preset, request.settings
    )
    records = run.walk(models, request.horizon, recent if request.live else between(request))
    for history in run.histories if len(models) > 1 else ():
        run.note(history, missing_indicators(history))
    walked = pd.concat([direction_table(record, models) for record in records], ignore_index=True)
    last = walked.groupby("unique_id", sort=False).tail(1).reset_index(drop=True)
    return run.result(
        Direction if request.live else DirectionBacktest,
        "Direction of {}",
        frame=last if request.live else walked,
        histories=run.histories,
        models=list(models),
        scoreboard=DirectionScoreboard(walked, request.horizon),
        weights={
            (record.history.name, name): found
            for record in records
            for name, model in models.items()
            for found in record.findings(model)
        },
    )


direction = verb(DirectionRequest, run_direction)
