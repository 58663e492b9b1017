"""The chance that the next move falls in each bucket, for each kind of event that might come."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax, stdtr

from crudecast.arrays import Floats, Ints
from crudecast.engine import Fit, Job, Model, Probabilities, Reach, Schedule, refit_setting, setting
from crudecast.features.event_effects import PRIOR_CASES, Effect, shrunk_effect
from crudecast.features.indicators import WARM_UP, indicators_of
from crudecast.features.returns import MEMORY, Returns, typical_move
from crudecast.features.volatility import TRAINING_ROWS, VolatilityRegression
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

    It gives (kinds, buckets), in the order of ``Cases.kinds``: each bucket's probability if that
    kind of event comes before the next close.
    """

    window: int = setting(10_000, "rows searched for past events", 2 * MEMORY, 50_000)
    buckets: Buckets = field(default_factory=Buckets)

    gives = Probabilities

    def probabilities(self, fit: Any, history: History, cases: Cases) -> Floats:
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

    def stand_in(self, history: History, job: Job) -> Probabilities:
        return Frequencies(window=self.window, buckets=self.buckets).predict(None, history, job)

    def predict(self, fit: Any, history: History, job: Job) -> Probabilities:
        history = history.tail(self.window)
        return Probabilities(self.probabilities(fit, history, Cases.of(history)))


@dataclass(frozen=True, kw_only=True)
class Frequencies(EventModel):
    """How often each kind's past moves fell in each bucket, whatever the volatility."""

    refit: Schedule = "year"


class VolatilityFit(Fit):
    """Each move up to the row ``dated`` over the one expected, and the ordinary days' sorted."""

    volatility: VolatilityRegression
    ratios: Floats
    ordinary: Floats
    dated: np.datetime64


@dataclass(frozen=True, kw_only=True)
class Volatility(EventModel):
    """Today's expected move times the kind's own effect, shrunk to none where cases are few.

    The move's distribution is that of past ordinary days, each over the move expected for it.
    """

    refit: Schedule = refit_setting("quarter")
    prior_cases: float = setting(PRIOR_CASES, "cases of no effect added to each kind", 0, 10_000)

    def fit(self, history: History, job: Job) -> VolatilityFit:
        volatility = VolatilityRegression.fit(history.tail(TRAINING_ROWS), horizon=1)
        cases = Cases.of(history)
        ratios = cases.moves / np.append(np.nan, volatility.expected_moves(history)[:-1, 0])
        ratios[: Returns.of(history).settled] = np.nan
        return VolatilityFit(
            volatility=volatility,
            ratios=ratios,
            ordinary=np.sort(ratios[cases.flags[0] & np.isfinite(ratios)]),
            dated=history.dates[-1],
            drivers=volatility.implied,
        )

    def effects(
        self, fit: VolatilityFit, history: History, cases: Cases
    ) -> tuple[float, list[Effect]]:
        """Give the absolute move to expect next, and each kind's effect against ordinary days.

        Events since the fit count too.
        """
        new = len(history) - len(history.upto(fit.dated))
        expected = fit.volatility.expected_moves(history.tail(new + MEMORY))[:, 0]
        fresh = cases.moves[len(history) - new :] / expected[-new - 1 : -1]
        ratios = np.append(fit.ratios, fresh)[-len(history) :]
        ordinary = np.where(cases.flags[0], 0, np.nan)
        others = [
            shrunk_effect(ratios, np.where(flags, 1, ordinary), self.prior_cases)
            for flags in cases.flags[1:]
        ]
        return expected[-1], [Effect(1.0, 1.0, np.nan, np.nan), *others]

    def probabilities(self, fit: VolatilityFit, history: History, cases: Cases) -> Floats:
        expected, effects = self.effects(fit, history, cases)
        sizes = np.maximum([effect.shrunk for effect in effects], 1e-3) * expected
        edges = self.buckets.in_prices(history.close[-1:]) / sizes[:, None]
        past = fit.ordinary
        # Student's t with four degrees of freedom has a mean absolute value of one, and keeps a
        # move larger than any seen from being called impossible.
        beyond = len(past) - past.searchsorted(edges) + _STUDENT_CASES * 2 * stdtr(4, -edges)
        beyond = np.minimum.accumulate(beyond / (len(past) + _STUDENT_CASES), axis=1)
        return np.abs(np.diff(beyond, prepend=1, append=0))


class MultinomialFit(Fit):
    """Each bucket's ``slopes`` on the inputs, and its intercept ``by_kind``."""

    standardiser: Standardiser
    slopes: Floats
    by_kind: Floats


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

    def fit(self, history: History, job: Job) -> MultinomialFit:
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
        counts = np.append(np.ones(len(x)), np.full(size, _BUCKET_CASES))
        # The weights carry the ridge, since scikit-learn is renaming its own parameter.
        fit = LogisticRegression(solver="newton-cholesky").fit(
            np.vstack([x, np.zeros((size, x.shape[1]))]),
            np.append(cases.buckets(self.buckets, history.close)[rows], np.arange(size)),
            sample_weight=counts / self.ridge,
        )
        weights = np.column_stack([fit.coef_[:, :-1], fit.intercept_]).T
        weights = np.pad(weights, ((0, 0), (size - weights.shape[1], 0)))  # Two buckets give one.
        used = standardiser.usable.sum()
        by_kind = np.tile(weights[-1], (len(cases.kinds), 1))
        by_kind[1:][seen] += weights[used:-1]
        return MultinomialFit(
            standardiser=standardiser, slopes=weights[:used].copy(), by_kind=by_kind
        )

    def probabilities(self, fit: MultinomialFit, history: History, cases: Cases) -> Floats:
        x = fit.standardiser(self._inputs(history.tail(MEMORY))[-1:])
        return softmax(x @ fit.slopes + fit.by_kind, axis=1)

    def _inputs(self, history: History) -> Floats:
        typical, edge = typical_move(history), self.buckets.in_prices(history.close)[:, 0]
        size = np.log(typical / np.clip(edge, typical / 1e3, typical * 1e3))
        return np.column_stack([*indicators_of(history).values(), size])


EVENT_MODELS: dict[str, Model] = {
    model.name: model for model in (Volatility(), Multinomial(), Frequencies())
}
