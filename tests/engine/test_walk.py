from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crudecast
from crudecast.engine.executors import Workers
from crudecast.engine.model import Job, Model, Reach, State
from crudecast.engine.record import Record
from crudecast.engine.schedule import refit_spans
from crudecast.engine.walk import walk
from crudecast.forecasters.point.member import Member
from tests.markets import QUIET, history_of, tiny, walk_prices

HISTORY = history_of(walk_prices(700))


@dataclass(frozen=True, kw_only=True)
class Witness(Model):
    """Reports what it was shown: the fit's last price, today's, its rows and its upstream rows."""

    upstream: Model | None = None

    def needs(self):
        return {"up": self.upstream} if self.upstream else {}

    def reach(self, job):
        return Reach(minimum=10, prices=50, record=20)

    def fit(self, history, job):
        recorded = np.isfinite(history["up"][:, 0]).sum() if self.upstream else 0
        return State(facts={"seen": [history.close[-1], len(history), recorded]})

    def predict(self, state, history, job):
        return np.array([*state.facts["seen"], history.close[-1]])


def walked(models, cutoffs, progress=None):
    record = Record(HISTORY, Job(4), cutoffs)
    walk([record], models, Workers(1), progress=progress)
    return record


def test_a_model_is_fitted_on_each_months_first_row_and_sees_a_bounded_past():
    model = Witness(refit="month", upstream=Witness())
    rows = walked([model], range(600, 700)).rows(model)
    close = pd.Series(HISTORY.close, HISTORY.dates)
    first_of_month = close.groupby(close.index.to_period("M")).transform("first")
    assert np.array_equal(rows[:, 0], first_of_month[600:])
    assert (rows[:, 1:3] == [50, 20]).all()
    assert np.array_equal(rows[:, 3], close[600:])


def test_a_models_rows_do_not_depend_on_what_else_is_walked():
    inner = Witness()
    daily, yearly = Witness(refit="day", upstream=inner), Witness(upstream=inner)
    alone = walked([daily], range(690, 700)).rows(daily)
    assert np.array_equal(walked([yearly, daily], range(690, 700)).rows(daily), alone)


def test_equal_models_are_computed_once():
    totals = []
    models = [
        Witness(upstream=Witness(refit="quarter"), refit=each) for each in ("year", "quarter")
    ]
    walked(models, range(699, 700), lambda done, total: totals.append(total))
    assert totals == [4] * 4  # One span each, and the two quarters of their one upstream model.


@given(st.sampled_from(["day", "week", "month", "quarter", "year"]), *[st.integers(0, 699)] * 3)
def test_a_cutoffs_refit_point_does_not_depend_on_the_run(period, ready, one, other):
    first, last = sorted((one, other))
    served = {
        cutoff: span.refit
        for span in refit_spans(HISTORY, period, ready, first, last)
        for cutoff in range(span.first, span.last + 1)
    }
    assert list(served) == list(range(max(first, ready), last + 1))
    for cutoff in list(served)[::50]:
        [live] = refit_spans(HISTORY.rows(0, cutoff + 1), period, ready, cutoff, cutoff)
        assert ready <= served[cutoff] == live.refit <= cutoff


def test_a_history_cannot_be_written_to():
    with pytest.raises(ValueError, match="read-only"):
        HISTORY.tail(5).close[0] = 1


def test_a_new_day_adds_one_row_and_retrains_nothing(monkeypatch):
    prices, options = walk_prices(), {"model": "vmd-kelm", "settings": tiny("vmd-kelm"), **QUIET}
    crudecast.forecast(prices[:-1], **options)
    calls, predict = [], Member.predict
    monkeypatch.setattr(Member, "fit", lambda *_: calls.append("fit"))
    monkeypatch.setattr(Member, "predict", lambda *a: calls.append("predict") or predict(*a))
    crudecast.forecast(prices, **options)
    assert calls == ["predict"]


def test_a_revised_price_is_never_served_from_the_cache():
    prices, options = walk_prices(), {"model": "kelm", "settings": tiny("kelm"), **QUIET}
    before = crudecast.forecast(prices, **options).to_frame()
    prices.iloc[-3] += 1
    revised = crudecast.forecast(prices, **options).to_frame()
    assert revised.equals(crudecast.forecast(prices, no_cache=True, **options).to_frame())
    assert not revised.equals(before)


def test_weeks_begin_on_monday():
    refits = [span.refit for span in refit_spans(HISTORY, "week", 0, 100, 150)]
    assert set(pd.DatetimeIndex(HISTORY.dates[refits]).day_name()) == {"Monday"}


def test_tasks_that_share_work_on_the_same_rows_go_to_one_worker():
    @dataclass(frozen=True, kw_only=True)
    class Sharer(Witness):
        label: str

        @property
        def shared_work(self):
            return self.label[0]

    class Watched(Workers):
        def submit(self, batch, left):
            batches.append([task.model.label for task in batch])
            return super().submit(batch, left)

    batches = []
    models = [Sharer(label=label) for label in ("a1", "a2", "b1")]
    walk([Record(HISTORY, Job(4), np.arange(600, 700))], models, Watched(1))
    assert batches == [["a1", "a2"], ["b1"]] * 2
