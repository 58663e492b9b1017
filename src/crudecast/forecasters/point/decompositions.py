"""Decompositions of a trailing window, and the edges that members learn from.

A decomposition is two-sided, so a component's newest values are revised as prices arrive. Each
cutoff's window is therefore decomposed afresh, and members are trained on what was seen then.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

import numpy as np

from crudecast import signal
from crudecast.arrays import Dates, Floats
from crudecast.engine import Fit, Forecast, Job, Model, Reach, Schedule, setting
from crudecast.engine.parameters import name_of
from crudecast.engine.subclasses import compare_by_attributes, is_users
from crudecast.errors import InputError, blaming, flag
from crudecast.forecasters.findings import Components
from crudecast.market.history import History
from crudecast.search.rime import rime

_MODES = (3, 12)
_ALPHA = (100, 3000)
_NO_MATCH = 10.0
"""The cost of an infinite entropy; finite ones on these windows stay under about 3."""
_REMEMBERED = 2048
"""Edges and searches kept, at about 4 kB each: more than one fit and its year of cutoffs need."""

T = TypeVar("T")


@dataclass(frozen=True)
class Tuning:
    """The ``settings`` that a search chose, its best cost so far, and if it ended at a bound."""

    settings: dict[str, Any] = field(default_factory=dict)
    convergence: Sequence[float] = ()
    at_bound: bool = False


@dataclass(frozen=True, kw_only=True)
class Decomposition:
    """A way to split a window of prices into a fixed number of components that sum to it."""

    window: int = setting(256, "prices in each decomposition", 32, 4096)
    padding: int = setting(50, "copies of the last price added to steady the edge", 0, 1000)

    shared: ClassVar[bool] = True
    """Whether ``tune`` leaves it as it is, so that all members and refits can share its edges."""
    has_parts: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if is_users(cls) and "__eq__" not in vars(cls):
            compare_by_attributes(cls)

    @property
    def name(self) -> str:
        """What models built on it are called."""
        return type(self).__name__.lower()

    def split(self, prices: Floats) -> Floats:
        """Give components by time."""
        raise NotImplementedError

    def tune(self, history: History, seed: int) -> Tuning:
        """Choose settings at a refit."""
        return Tuning()

    def tuned(self, tuning: Tuning) -> "Decomposition":
        """Apply what ``tune`` chose."""
        return replace(self, **tuning.settings)

    def components(self, prices: Floats) -> Floats:
        """Split prices with the padding added and then taken off again."""
        padded = np.append(prices, np.full(self.padding, prices[-1]))
        if not is_users(type(self)):
            return self.split(padded)[:, : len(prices)]
        with blaming(f"{type(self).__name__}.split"):
            found = np.asarray(self.split(padded), dtype=np.float64)
        return self.checked(found, padded)[:, : len(prices)]

    def checked(self, parts: Floats, prices: Floats) -> Floats:
        """Refuse what a user's code gave if it is not components by time."""
        if parts.shape[1:] != prices.shape or not np.isfinite(parts).all():
            raise InputError(
                f"{self.name} split {len(prices)} prices into an array shaped {parts.shape}."
                " Return finite components by time, with one column for each price."
            )
        return parts

    def check_counts(self, *counts: int) -> None:
        """Refuse windows that were split into different numbers of components."""
        if min(counts) < max(counts):
            raise InputError(
                f"{self.name} split one window into {min(counts)} components and another into"
                f" {max(counts)}. Their number must never vary, since each has its own learner."
                f" Fix it with Splitter(function=..., parts=3), or {flag('settings')} parts=3."
            )

    def described(self, tuning: Tuning, dates: Dates, prices: Floats) -> Components:
        """Split prices and name the components; the last is what the others leave."""
        *modes, residual = self.tuned(tuning).components(prices)
        parts = {f"mode-{i}": mode for i, mode in enumerate(modes, 1)} | {"residual": residual}
        return Components(self.name, dates, parts, **vars(tuning))

    def edge(self, history: History, lags: int) -> Floats:
        """Each component's newest ``lags + 1`` values, as decomposed at the last date."""
        return self._edge_of(history.tail(self.window).held, lags)

    def _edge_of(self, prices: Floats, lags: int) -> Floats:
        return self.components(prices)[:, -lags - 1 :].copy()


@dataclass(frozen=True, kw_only=True)
class Whole(Decomposition):
    """The price itself, as the only component."""

    window: int = 64
    padding: int = 0
    shared: ClassVar[bool] = False
    has_parts: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return ""

    def split(self, prices: Floats) -> Floats:
        return prices[None]


@dataclass(frozen=True, kw_only=True)
class Ceemdan(Decomposition):
    """Complete ensemble empirical mode decomposition with adaptive noise."""

    trials: int = setting(100, "noise realisations", 2, 2000)
    noise: float = setting(0.2, "noise, as a share of the deviation", 0.001, 2)
    sifts: int = setting(10, "sifts for each mode", 1, 100)

    def split(self, prices: Floats) -> Floats:
        # The same noise at every cutoff, so that only prices change the components.
        return signal.ceemdan(prices, self.trials, self.noise, self.sifts)


@dataclass(frozen=True, kw_only=True)
class Vmd(Decomposition):
    """Variational mode decomposition, with its two settings chosen by RIME."""

    modes: int = setting(0, "modes, K; 0 lets RIME choose", 0, _MODES[1])
    alpha: float = setting(0.0, "bandwidth penalty; 0 lets RIME choose", 0, 1e6)
    entropy: str = setting("least", "whose entropy RIME lowers", choices=("least", "mean"))
    rime_agents: int = setting(10, "RIME's population", 2, 1000)
    rime_iterations: int = setting(20, "RIME's iterations", 1, 1000)
    rime_angle: str = setting(
        "paper", "RIME's angle: as printed, or in its authors' code", choices=("paper", "code")
    )
    shared: ClassVar[bool] = False

    def split(self, prices: Floats) -> Floats:
        return signal.vmd(prices, self.modes, self.alpha)

    def tune(self, history: History, seed: int) -> Tuning:
        if self.modes and self.alpha:
            return Tuning()
        return self._once(Vmd._search, history, seed)

    def edge(self, history: History, lags: int) -> Floats:
        return self._once(Vmd._edge_of, history, lags)

    def _once(self, method: Callable[..., T], history: History, argument: int) -> T:
        """Apply a method to the window, unless a member with another learner just has."""
        prices = history.tail(self.window).held
        if type(self) is not Vmd:  # A subclass's methods may depend on more than its settings.
            return method(self, prices, argument)
        return _remembered(method, self, prices.tobytes(), argument)

    def _search(self, prices: Floats, seed: int) -> Tuning:
        def rounded(point: Floats) -> tuple[int, float]:
            return self.modes or round(point[0]), self.alpha or float(round(point[1]))

        cost = lru_cache(maxsize=None)(lambda pair: self._cost(prices, *pair))
        lower, upper = np.array([_MODES, _ALPHA], dtype=np.float64).T
        search: dict[str, Any] = {"agents": self.rime_agents, "iterations": self.rime_iterations}
        search |= {"seed": seed, "angle": self.rime_angle}
        found = rime(lambda point: cost(rounded(point)), lower, upper, **search)
        modes, alpha = rounded(found.best)
        at_bound = modes in _MODES or alpha in _ALPHA
        return Tuning({"modes": modes, "alpha": alpha}, found.trace.tolist(), at_bound)

    def _cost(self, prices: Floats, modes: int, alpha: float) -> float:
        *parts, residual = signal.vmd(prices, modes, alpha)
        entropies = np.fmin([signal.sample_entropy(part) for part in parts], _NO_MATCH)
        if self.entropy == "least":
            return float(entropies.min())
        # The mean alone is lowest when the noise is all pushed into the unscored residual.
        spill = residual.std() > 0.25 * np.diff(prices).std()
        return float(entropies.mean() + _NO_MATCH * spill)


@lru_cache(maxsize=_REMEMBERED)
def _remembered(method: Callable, vmd: Vmd, prices: bytes, argument: int) -> Any:
    return method(vmd, np.frombuffer(prices), argument)


@dataclass(frozen=True, kw_only=True)
class Splitter(Decomposition):
    """A user's function from a window of prices to components by time."""

    function: Callable[[Floats], Floats] = field(hash=False)
    parts: int = setting(0, "components kept, besides the remainder; 0 for all", 0, 100)

    @property
    def name(self) -> str:
        return name_of(self.function).replace("<lambda>", "splitter")

    def split(self, prices: Floats) -> Floats:
        with blaming(f"{self.name}(prices)"):
            found = np.atleast_2d(np.asarray(self.function(prices.copy()), dtype=np.float64))
        parts = self.checked(found, prices)
        if self.parts:
            # The one that holds the level goes to the remainder, so that it keeps its place.
            level = np.abs(parts.mean(axis=1)) > abs(prices.mean()) / 2
            parts = parts[~level][: self.parts]
            parts = np.pad(parts, ((0, self.parts - len(parts)), (0, 0)))
        return np.vstack([parts, prices - parts.sum(axis=0)])


class EdgesFit(Fit):
    """How many components every window must have; 0 where that cannot vary."""

    count: int


@dataclass(frozen=True, kw_only=True)
class Edges(Model):
    """Records a shared decomposition's edge at every cutoff, for all the members built on it."""

    decomposition: Decomposition
    lags: int
    refit: Schedule = "quarter"

    gives = Forecast

    def reach(self, job: Job) -> Reach:
        return Reach(minimum=self.decomposition.window, prices=self.decomposition.window)

    def fit(self, history: History, job: Job) -> EdgesFit:
        if type(self.decomposition) is Ceemdan:
            return EdgesFit(count=0)
        # Refits do not see one another, so each takes its count from the same made-up window.
        steps = np.random.default_rng(0).normal(0, 0.02, self.decomposition.window)
        return EdgesFit(count=len(self.decomposition.components(100 * np.exp(steps.cumsum()))))

    def predict(self, fit: EdgesFit, history: History, job: Job) -> Forecast:
        edge = self.decomposition.edge(history, self.lags)
        self.decomposition.check_counts(len(edge), fit.count or len(edge))
        return Forecast(edge)
