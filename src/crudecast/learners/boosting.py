"""XGBoost with its four settings chosen by MOSMA."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crudecast.arrays import Floats
from crudecast.errors import needing
from crudecast.search.mosma import Front, mosma

_REMEDY = "pip install --force-reinstall xgboost (on macOS, brew install libomp)"
with needing("XGBoost", "the stacks and their mxq bands", _REMEDY):
    import xgboost

_BINS = 128
# Searching a geometric grid loses little, and lets many candidates share one boosting run.
_DEPTHS = np.array([1, 2, 3, 6, 100])
_RATES = np.geomspace(0.01, 0.5, 7)
_GAMMAS = np.geomspace(0.01, 1.5, 4)
_TREE_COUNTS = 24


class Candidate(NamedTuple):
    """The four settings of the first paper's Table 3."""

    trees: int
    depth: int
    rate: float
    gamma: float


@dataclass(frozen=True)
class Space:
    """The candidates that a search may try, laid out on the unit cube."""

    trees: int
    depth: int

    def candidate(self, point: Floats) -> Candidate:
        """Round a point of the cube to the grid."""
        pairs = zip(self._grids, point.tolist(), strict=True)
        return Candidate(*(grid[min(int(u * len(grid)), len(grid) - 1)] for grid, u in pairs))

    @cached_property
    def _grids(self) -> list[list]:
        trees = np.geomspace(1, self.trees, _TREE_COUNTS).round().astype(int)
        depths = np.append(_DEPTHS[self.depth > _DEPTHS], self.depth)
        return [grid.tolist() for grid in (trees, depths, _RATES, _GAMMAS)]


class Booster:
    """Boosted trees for the mean, which start from zero, or for quantiles, from the sample's."""

    def __init__(self, trees: xgboost.Booster) -> None:
        self._trees = trees

    def predict(self, x: Floats, trees: int = 0) -> Floats:
        """Predict with the first ``trees`` trees, by default all."""
        values = self._trees.inplace_predict(x, iteration_range=(0, trees), validate_features=False)
        return values.astype(np.float64)

    def to_bytes(self) -> NDArray[np.uint8]:
        """Serialise in XGBoost's own binary JSON."""
        return np.frombuffer(self._trees.save_raw("ubj"), np.uint8)

    @classmethod
    def from_bytes(cls, raw: NDArray[np.uint8]) -> "Booster":
        """Undo ``to_bytes``."""
        return cls(xgboost.Booster({"nthread": 1}, model_file=bytearray(raw)))


class Runs:
    """Boosting runs on one training set. A run holds every smaller tree count, and can grow."""

    def __init__(self, x: Floats, y: Floats, leaf: float, quantiles: Sequence[float] = ()) -> None:
        self._data = xgboost.QuantileDMatrix(x, y, max_bin=_BINS, nthread=1)
        self._fixed: dict = {"nthread": 1, "max_bin": _BINS, "base_score": 0}
        self._fixed["min_child_weight"] = max(round(leaf * len(y)), 1)
        if len(quantiles):
            self._fixed |= {"objective": "reg:quantileerror", "quantile_alpha": np.array(quantiles)}
            # From 3.4 on, XGBoost takes steps too short to get from zero to a tail in a few trees.
            self._fixed["base_score"] = np.quantile(y, quantiles).tolist()
        self._runs: dict[tuple, xgboost.Booster] = {}

    def grown(self, candidate: Candidate) -> Booster:
        """Give a booster whose first ``candidate.trees`` trees are the candidate's."""
        trees, depth, rate, gamma = candidate
        if candidate[1:] not in self._runs:
            settings = self._fixed | {"max_depth": depth, "eta": rate, "gamma": gamma}
            self._runs[candidate[1:]] = xgboost.Booster(settings, [self._data])
        run = self._runs[candidate[1:]]
        for iteration in range(run.num_boosted_rounds(), trees):
            run.update(self._data, iteration)
        return Booster(run)


def search(
    predictions: Callable[[Candidate], Floats],
    costs: Callable[[Floats], tuple[float, float]],
    space: Space,
    agents: int,
    iterations: int,
    seed: int,
) -> tuple[Front, list[Candidate]]:
    """Run MOSMA on the costs of each candidate's validation predictions, scoring each once."""
    cost = cache(lambda candidate: costs(predictions(candidate)))

    def score(points: Floats) -> Floats:
        return np.array([cost(space.candidate(point)) for point in points])

    front = mosma(score, dimensions=4, agents=agents, iterations=iterations, seed=seed)
    return front, [space.candidate(point) for point in front.points]
