"""What models find, as values. ``views.findings`` puts them into words and charts."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from crudecast.arrays import Dates, Floats


class MemberRecord(NamedTuple):
    """A member's weight one step ahead, and its RMSE over no-change's on so many cutoffs."""

    member: str
    weight: float
    cutoffs: int
    ratio: float


class Members(NamedTuple):
    """A shrinkage combination's members, and whether any has ``earned`` a weight at any step.

    They move the forecast from ``base``, the naive forecast that suits the series. Those that
    are ``resting`` were not run, each for the reason given.
    """

    records: Sequence[MemberRecord]
    earned: bool
    base: str = "no-change"
    resting: Mapping[str, str] = MappingProxyType({})


class Tuning(NamedTuple):
    """Each candidate's mean loss over so many cutoffs, at a tuned model's last refit."""

    model: str
    losses: Mapping[str, float]
    cutoffs: int


class Pending(NamedTuple):
    """The ``change`` in price that a model expects within ``bars`` if its drivers move no more."""

    model: str
    change: float
    bars: int
    drivers: Sequence[str]


class BlendWeights(NamedTuple):
    """A blend's weight on each member."""

    weights: Sequence[tuple[str, float]]


class Selection(NamedTuple):
    """The terms that hierarchical kernel learning selected, with its certificate."""

    terms: Mapping[str, float]
    penalty: float
    certified: bool
    gap: float


class ParetoFront(NamedTuple):
    """The two costs of each point on MOSMA's front, and which point was chosen."""

    costs: Floats
    chosen: int


class Components(NamedTuple):
    """A decomposition's parts by name, and the search for its settings if there was one."""

    method: str
    dates: Dates
    parts: Mapping[str, Floats]
    settings: Mapping[str, float]
    convergence: Sequence[float]
    at_bound: bool


class VolatilityReading(NamedTuple):
    """Volatility over its median, the next absolute move, its inputs, and due events' effects."""

    relative: float
    next_move: float
    inputs: Sequence[str]
    events: Mapping[str, float]


class InputWeights(NamedTuple):
    """A logistic fit's log-odds for one deviation of each input, and if a driver has any."""

    weights: Mapping[str, float]
    driven: bool
