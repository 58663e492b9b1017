"""A setting chosen at each refit, from the out-of-sample records of its candidates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crudecast.arrays import Floats
from crudecast.engine import Fit, Job, Model, Quantiles, Reach
from crudecast.engine.forecasts import GRID
from crudecast.features.returns import MEMORY, OUTLIER, typical_move
from crudecast.forecasters.findings import Tuning
from crudecast.market.history import History
from crudecast.scores.bands import pinball

_CANDIDATE = "candidate:"
_RECORD, _FEWEST_CUTOFFS = 250, 30


class TunedFit(Fit):
    """Each candidate's mean loss over so many ``cutoffs``, and the place of the one ``chosen``."""

    losses: Floats
    cutoffs: int
    chosen: int


@dataclass(frozen=True, kw_only=True)
class Tuned(Model):
    """The candidate with the least squared error on its last 250 forecasts with known outcomes.

    Errors are in typical moves and all steps are pooled. A tie goes to the first candidate.
    """

    candidates: tuple[Model, ...]
    labels: tuple[str, ...]

    @property
    def name(self) -> str:
        return getattr(self.candidates[0], "centre", self.candidates[0]).name

    def needs(self) -> Mapping[str, Model]:
        return {f"{_CANDIDATE}{place}": each for place, each in enumerate(self.candidates)}

    def reach(self, job: Job) -> Reach:
        ready = max(each.reach(job).minimum for each in self.candidates)
        rows = _RECORD + job.horizon
        return Reach(ready + _FEWEST_CUTOFFS + job.horizon, prices=rows + MEMORY, record=rows)

    def losses(self, errors: Floats) -> Floats:
        """Score errors, (candidates, rows, horizon, values), as (candidates, rows, horizon)."""
        return np.clip(errors, -2 * OUTLIER, 2 * OUTLIER)[..., 0] ** 2

    def fit(self, history: History, job: Job) -> TunedFit:
        rows = np.stack([self._rows(history, place, job) for place in range(len(self.candidates))])
        outcomes = history.close[:, None] + history.outcomes(job.horizon)
        sizes = np.outer(typical_move(history), np.sqrt(np.arange(1, job.horizon + 1)))
        losses = self.losses((outcomes[..., None] - rows) / sizes[..., None])
        shared = np.isfinite(losses.sum(axis=0))
        if not shared.any():
            raise ArithmeticError("the candidates share no record")
        means = losses[:, shared].mean(axis=1)
        chosen = int(means.argmin())
        notes = [f"tuning chose {self.labels[chosen]}"]
        return TunedFit(losses=means, cutoffs=int(shared[:, 0].sum()), chosen=chosen, notes=notes)

    def predict(self, fit: TunedFit, history: History, job: Job) -> Floats:
        row = self._rows(history.tail(1), fit.chosen, job)[0]
        return row if self.gives is Quantiles else row[:, 0]

    def explain(self, fit: TunedFit, history: History, job: Job) -> list[Tuning]:
        return [Tuning(self.name, dict(zip(self.labels, fit.losses, strict=True)), fit.cutoffs)]

    def _rows(self, history: History, place: int, job: Job) -> Floats:
        rows = history[f"{_CANDIDATE}{place}"].reshape(len(history), job.horizon, -1)
        width = len(GRID) if self.gives is Quantiles else 1
        return np.broadcast_to(rows, (*rows.shape[:2], width))


@dataclass(frozen=True, kw_only=True)
class TunedBands(Tuned):
    """The same for whole distributions, by their pinball loss."""

    gives = Quantiles

    def losses(self, errors: Floats) -> Floats:
        return pinball(errors, np.zeros_like(errors), GRID).mean(axis=-1)

    def vet(self, level: float, rows: int, job: Job) -> list[str]:
        return [note for each in self.candidates for note in each.vet(level, rows, job)]
