"""The chance that the next move falls in each bucket, for each kind of event that might come."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax, stdtr

from crudecast.arrays import Floats, Ints
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.schedule import Schedule, refit_setting
from crudecast.engine.settings import setting
from crudecast.features.event_effects import PRIOR_CASES, Effect, shrunk_effect
from crudecast.features.indicators import WARM_UP
from crudecast.features.returns import MEMORY, Returns, typical_move
from crudecast.features.volatility import TRAINING_ROWS, expected_moves, fit_volatility
from crudecast.forecasters.direction.classifiers import indicators_of
from crudecast.forecasters.events.buckets import Buckets, Cases
from crudecast.learners.standardiser import Standardiser
from crudecast.market.history import History

VOLATILITY, FREQUENCIES = "volatility", "frequencies"

_FEWEST_ROWS = 60
_ALL_DAYS_CASES = 4.0
_STUDENT_CASES = 50.0
_BUCKET_CASES = 0.5


@dataclass(frozen=True, kw_only=True)
class EventModel(Model):
    """Reads a history's ``event:`` columns, and answers for the move after its last close.

    A row is (kinds, 1 + buckets), in the order of ``Cases.kinds``: the kind's past cases, and then
    each bucket's probability if that kind of event comes before the next close.
    """

    window: int = setting(10_000, "rows searched for past events", 2 * MEMORY, 50_000)
    buckets: Buckets = field(default_factory=Buckets)

    def probabilities(self, state: State, history: History, cases: Cases) -> Floats:
        """Give (kinds, buckets) from what was learnt."""
        raise NotImplementedError

    def frequencies(self, history: History, cases: Cases) -> Floats:
        """Give (n_k + 4 q_k) / (n + 4) by kind and bucket, where q is the all-days frequency."""
        counts, overall = self.counts(history, cases)
        prior = overall / overall.sum() if overall.any() else 1 / len(overall)
        return (counts + _ALL_DAYS_CASES * prior) / (counts.sum(axis=1)[:, None] + _ALL_DAYS_CASES)

    def counts(self, history: History, cases: Cases) -> tuple[Ints, Ints]:
        """Count the past moves in each bucket: by kind, and over all days."""
        bucket = cases.buckets(self.buckets, history.close)
        groups = (*cases.flags, np.isfinite(cases.moves))
        size = len(self.buckets.edges) + 1
        counts = np.array([np.bincount(bucket[rows], minlength=size) for rows in groups])
        return counts[:-1], counts[-1]

    def reach(self, job: Job) -> Reach:
        return Reach(_FEWEST_ROWS, self.window)

    def stand_in(self, history: History, job: Job) -> Floats:
        return self.predict(State(), history, job)

    def predict(self, state: State, history: History, job: Job) -> Floats:
        history = history.tail(self.window)
        cases = Cases.of(history)
        if state.arrays:
            chances = self.probabilities(state, history, cases)
        else:
            chances = self.frequencies(history, cases)
        return np.column_stack([cases.flags.sum(axis=1), chances])


@dataclass(frozen=True, kw_only=True)
class Frequencies(EventModel):
    """How often each kind's past moves fell in each bucket, whatever the volatility."""

    refit: Schedule = "year"


@dataclass(frozen=True, kw_only=True)
class Volatility(EventModel):
    """Today's expected move times the kind's own effect, shrunk to none where cases are few.

    The move's distribution is that of past ordinary days, each over the move expected for it.
    """

    refit: Schedule = refit_setting("quarter")
    prior_cases: float = setting(PRIOR_CASES, "cases of no effect added to each kind", 0, 10_000)

    def fit(self, history: History, job: Job) -> State:
        state = fit_volatility(history.tail(TRAINING_ROWS), horizon=1)
        cases = Cases.of(history)
        ratios = cases.moves / np.append(np.nan, expected_moves(state, history)[:-1, 0])
        ratios[: Returns.of(history).settled] = np.nan
        state.arrays |= {
            "ratios": ratios,
            "ordinary ratios": np.sort(ratios[cases.flags[0] & np.isfinite(ratios)]),
            "fitted on": history.dates[-1:],
        }
        return state

    def effects(self, state: State, history: History, cases: Cases) -> tuple[float, list[Effect]]:
        """Give the absolute move to expect next, and each kind's effect against ordinary days.

        Events since the fit count too.
        """
        new = len(history) - len(history.upto(state.arrays["fitted on"][0]))
        expected = expected_moves(state, history.tail(new + MEMORY))[:, 0]
        fresh = cases.moves[len(history) - new :] / expected[-new - 1 : -1]
        ratios = np.append(state.arrays["ratios"], fresh)[-len(history) :]
        ordinary = np.where(cases.flags[0], 0, np.nan)
        others = [
            shrunk_effect(ratios, np.where(flags, 1, ordinary), self.prior_cases)
            for flags in cases.flags[1:]
        ]
        return expected[-1], [Effect(1.0, 1.0, np.nan, np.nan), *others]

    def probabilities(self, state: State, history: History, cases: Cases) -> Floats:
        expected, effects = self.effects(state, history, cases)
        sizes = np.maximum([effect.shrunk for effect in effects], 1e-3) * expected
        edges = self.buckets.in_prices(history.close[-1:]) / sizes[:, None]
        past = state.arrays["ordinary ratios"]
        # Student's t with four degrees of freedom has a mean absolute value of one, and keeps a
        # move larger than any seen from being called impossible.
        beyond = len(past) - past.searchsorted(edges) + _STUDENT_CASES * 2 * stdtr(4, -edges)
        beyond = np.minimum.accumulate(beyond / (len(past) + _STUDENT_CASES), axis=1)
        return np.abs(np.diff(beyond, prepend=1, append=0))


@dataclass(frozen=True, kw_only=True)
class Multinomial(EventModel):
    """The paper's way: multinomial logistic regression on the indicators and the kind.

    The indicators are free of units, so the size of recent moves against the first edge joins them.
    """

    ridge: float = setting(10.0, "penalty on the squared weights", 1e-3, 1e6)

    @property
    def name(self) -> str:
        return "logistic"

    def reach(self, job: Job) -> Reach:
        return Reach(WARM_UP + _FEWEST_ROWS, self.window)

    def fit(self, history: History, job: Job) -> State:
        from sklearn.linear_model import LogisticRegression

        cases = Cases.of(history)
        rows = np.flatnonzero(np.isfinite(cases.moves))
        rows = rows[rows > WARM_UP]
        inputs = self._inputs(history)[rows - 1]
        standardiser = Standardiser.fit(inputs)
        seen = cases.flags[1:, rows].any(axis=1)
        # The solver wants at least one column, and a price that never moves may leave none.
        x = np.column_stack([standardiser(inputs), cases.flags[1:][seen][:, rows].T, 0 * rows])
        # Half a case of each bucket, on an average ordinary day, makes every bucket possible.
        size = len(self.buckets.edges) + 1
        fit = LogisticRegression(C=1 / self.ridge, solver="newton-cholesky").fit(
            np.vstack([x, np.zeros((size, x.shape[1]))]),
            np.append(cases.buckets(self.buckets, history.close)[rows], np.arange(size)),
            sample_weight=np.append(np.ones(len(x)), np.full(size, _BUCKET_CASES)),
        )
        weights = np.column_stack([fit.coef_[:, :-1], fit.intercept_]).T
        weights = np.pad(weights, ((0, 0), (size - weights.shape[1], 0)))  # Two buckets give one.
        used = standardiser.usable.sum()
        by_kind = np.tile(weights[-1], (len(cases.kinds), 1))
        by_kind[1:][seen] += weights[used:-1]
        return State(vars(standardiser) | {"slopes": weights[:used].copy(), "by kind": by_kind})

    def probabilities(self, state: State, history: History, cases: Cases) -> Floats:
        x = Standardiser.from_arrays(state.arrays)(self._inputs(history.tail(MEMORY))[-1:])
        return softmax(x @ state.arrays["slopes"] + state.arrays["by kind"], axis=1)

    def _inputs(self, history: History) -> Floats:
        typical, edge = typical_move(history), self.buckets.in_prices(history.close)[:, 0]
        size = np.log(typical / np.clip(edge, typical / 1e3, typical * 1e3))
        return np.column_stack([*indicators_of(history).values(), size])


EVENT_MODELS: dict[str, Model] = {
    model.name: model for model in (Volatility(), Multinomial(), Frequencies())
}
