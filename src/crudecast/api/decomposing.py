"""``decompose``: a series as the sum of its components."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from crudecast import signal
from crudecast.api.choices import Settings
from crudecast.api.result import Result
from crudecast.api.run import Day, Options, Run, between
from crudecast.arrays import Floats
from crudecast.engine.model import State
from crudecast.engine.settings import check_names, configure
from crudecast.errors import InputError, unknown
from crudecast.feeds.options import Source
from crudecast.forecasters.point.decompositions import Ceemdan, Decomposition, Vmd
from crudecast.forecasters.registry import split_names
from crudecast.market.history import History
from crudecast.report.document import Block, Table, Text
from crudecast.views import findings as explain

_TUNING_ROWS = 1024
_ENTROPY_ROWS = 5000
_FEWEST_ROWS = 16
METHODS = {"vmd": Vmd(window=_TUNING_ROWS, padding=0), "ceemdan": Ceemdan(padding=0)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Components(Result):
    """The columns ``date, close, vmd-mode-1, ...``; each method's columns sum to ``close``."""

    history: History
    parts: dict[str, dict[str, Floats]]
    states: dict[str, State]

    def answer(self) -> str:
        counts = " and ".join(f"{len(p)} by {name.upper()}" for name, p in self.parts.items())
        return f"{self.history.name}'s {len(self.history):,} prices, in components: {counts}."

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for method, parts in self.parts.items():
            choice = explain.vmd_choice(self.states[method])
            title = method.upper() + f" ({choice})" * bool(choice)
            frame = pd.DataFrame([_describe(name, part) for name, part in parts.items()])
            blocks.append(Table(title, frame, {"period in bars": ",.1f", "sample entropy": ".3f"}))
        caution = (
            "Each value here depends on later prices as well as earlier ones, so these components"
            " must not be inputs to a backtest. The models decompose afresh at every cutoff."
        )
        return [*blocks, Text(caution)]

    def details(self) -> list[Block]:
        blocks: list[Block] = []
        for method, parts in self.parts.items():
            title = f"{method.upper()} components"
            chart = explain.component_chart(title, self.history.dates, parts, self.history.unit)
            blocks += [chart, *explain.rime_chart(self.states[method])]
        return blocks


def decompose(
    source: Source,
    *,
    method: str | list[str] = "vmd,ceemdan",
    start: Day | None = None,
    end: Day | None = None,
    settings: Settings = None,
    **options: Unpack[Options],
) -> Components:
    """Decompose the prices from ``start`` to ``end`` by RIME-VMD, CEEMDAN or both."""
    run = Run(
        "decompose", options, source=source, method=method, start=start, end=end, settings=settings
    )
    names = [name.lower() for name in split_names(method)]
    for name in set(names or [""]) - METHODS.keys():
        raise unknown("method", name, METHODS)
    methods: tuple[Decomposition, ...] = tuple(METHODS[name] for name in names)
    check_names(methods, settings or {})
    history = run.only(run.read(source))
    rows = between(start or history.dates[0], end)(history, 0)
    history = history.rows(rows.start, rows.stop)
    if len(history) < _FEWEST_ROWS:
        raise InputError(
            f"{history.name} has {len(history)} rows there, and a decomposition needs"
            f" {_FEWEST_ROWS}. Give a longer span."
        )
    parts, states = {}, {}
    with run.progress():
        for each in configure(methods, settings or {}):
            states[each.name] = each.tune(history, run.seed)
            parts[each.name] = each.named(each.tuned(states[each.name]).components(history.close))
    columns = {f"{m}-{name}": part for m, named in parts.items() for name, part in named.items()}
    frame = pd.DataFrame({"date": history.dates, "close": history.close, **columns})
    account = run.account(f"Components of {history.name}")
    return Components(frame=frame, history=history, parts=parts, states=states, **account)


def _describe(name: str, part: Floats) -> dict[str, object]:
    crossings = np.count_nonzero(np.diff(part > part.mean()))
    return {
        "component": name,
        "period in bars": 2 * len(part) / crossings if crossings else np.nan,
        "deviation": part.std(),
        "sample entropy": signal.sample_entropy(part[-_ENTROPY_ROWS:]),
        "last value": part[-1],
    }
