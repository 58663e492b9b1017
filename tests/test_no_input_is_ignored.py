"""The eighth guarantee: every option of every command is used, refused or named as unused."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import crudecast
from crudecast.api import requests
from crudecast.api.options import Request
from tests.futures import by_rank, moving_contracts
from tests.markets import walk_prices

PRICES = walk_prices(140, end="2021-02-01")
DAYS = PRICES.index
PAST = {"start": "2020-12-20"}
BOOK = pd.DataFrame({"market": ["wti"], "contract": "m2", "lots": 5})
SWAP = pd.DataFrame({"month": ["2021-03"], "type": "swap", "volume": 5, "strike": 60})
HEDGED = {"volumes": SWAP[["month", "volume"]], "hedges": SWAP.assign(type="call")}
QUESTIONS = {
    "forecast": {"model": "no-change", "horizon": 2},
    "backtest": {"model": "no-change", "horizon": 2} | PAST,
    "direction": {"model": "base-rate"},
    "events": {},
    "risk": {"model": "no-change", "position": 5},
    "risk odds": {"model": "no-change", "above": 68, "paths": 200},
    "risk record": {"model": "no-change", "position": 5} | PAST,
    "risk book": {"book": BOOK, "curve": {"wti": by_rank(*moving_contracts("wti", 90))}},
    "outlook": {"model": "no-change", "months": 2, "paths": 200},
    "outlook hedged": {"model": "no-change", "months": 2, "paths": 200} | HEDGED,
    "outlook record": {"model": "no-change", "months": 1, "paths": 200} | PAST,
    "paths": {"model": "no-change", "paths": 200},
    "brief": {"months": 1, "horizon": 2},
    "data": {},
    "audit": {"model": "no-change", "cutoffs": 1},
    "audit function": {"function": np.log},
    "decompose": {"method": "vmd", "settings": {"modes": 3}},
    "score": {},
}
OTHER_VALUES = {
    "column": "no such column",
    "series": "no such series",
    "sheet": "no such sheet",
    "date_format": "%d/%m/%Y",
    "encoding": "utf-16",
    "market": "brent",
    "quote": "front",
    "name": "Gulf jet",
    "unit": "EUR/litre",
    "as_of": "2021-01-20",
    "drivers": {"other": walk_prices(140, 1, end="2021-02-01")},
    "lags": {"other": 2},
    "curve": pd.DataFrame({"m1": PRICES * 1.05, "m2": PRICES * 1.1}),
    "bridge": "other",
    "model": "linear",
    "settings": {"adaptation": 0.05},
    "preset": "paper",
    "interval": "kde",
    "horizon": 4,
    "every": 2,
    "benchmark": "ewma",
    "tune": "adaptation=0.05,0.1",
    "level": 50,
    "start": "2021-01-05",
    "end": "2020-12-31",
    "events": pd.DataFrame({"date": DAYS[20::20], "kind": "storm"}),
    "surprises": pd.DataFrame({"actual": np.sin(range(140)), "consensus": 0.0}, DAYS),
    "surprise_lag": 3,
    "buckets": "1,2",
    "position": -3,
    "book": BOOK.assign(lots=-2),
    "above": 70,
    "below": 50,
    "paths": 300,
    "months": 3,
    "volumes": pd.DataFrame({"month": ["2021-03"], "volume": [10]}),
    "compare": pd.DataFrame({"issued": "2021-01-05", "month": ["2021-01", "2021-02"], "price": 60}),
    "budget": 60,
    "hedge": "0.5@60",
    "hedges": SWAP,
    "currency": "EUR",
    "fx": PRICES / 50,
    "scenario": "fuel=80@2021-03",
    "replay": "2020-11-02:2020-12-01",
    "function": np.sqrt,
    "hindsight": True,
    "cutoffs": 2,
    "method": "ceemdan",
    "data": PRICES,
    "table": "tests",
    "scores": "mape",
    "steps": 1,
}
# The first three are the subject itself. A seed or a rule for suspect prices is in force even
# where nothing is random or suspect.
ALWAYS_USED = {"source", "files", "paper", "seed", "suspect"}
KINDS = {
    kind.command: kind
    for kind in vars(requests).values()
    if isinstance(kind, type) and issubclass(kind, Request) and hasattr(kind, "command")
}
CASES = [
    (question, field.name)
    for question in QUESTIONS
    for field, option in KINDS[question.split()[0]].declared()
    if not option.neutral and field.name not in ALWAYS_USED
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("prices") / "prices.csv"
    PRICES.rename_axis("date").to_csv(path)
    return path


def shown(question, source, **changed):
    """All that the user sees but the provenance, which repeats any option."""
    command = question.split()[0]
    if command == "score":
        source = crudecast.backtest(source, model="linear", horizon=1, progress=False, **PAST)
    if "book" in QUESTIONS[question]:
        source = None
    quiet = {"progress": False} | ({"jobs": 1} if hasattr(KINDS[command], "jobs") else {})
    result = getattr(crudecast, command)(source, **QUESTIONS[question] | changed | quiet)
    text = repr(replace(result, provenance={}))
    # An audit passes alike under any settings, so only its list of the models' own shows them.
    facts = ["Unit", "Settings"] if command == "audit" else ["Unit"]
    return text, [result.provenance.get(each) for each in facts], result.to_frame().to_csv()


usually_shown = cache(shown)


def test_every_command_on_prices_is_covered():
    asked = {question.split()[0] for question in QUESTIONS}
    # The keys of a desk are tried in desk/test_project.py.
    assert set(KINDS) - asked == {"models", "cache", "reproduce", "init", "run"}


@pytest.mark.parametrize(("question", "option"), CASES)
def test_an_option_changes_what_is_shown_or_is_refused(question, option, source):
    usual = usually_shown(question, source)
    try:
        value = (
            "wti=90" if (question, option) == ("risk book", "scenario") else OTHER_VALUES[option]
        )
        changed = shown(question, source, **{option: value})
    except crudecast.InputError:
        return
    assert changed != usual
