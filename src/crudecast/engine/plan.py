"""Which fits a walk needs, and what each waits for."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np

from crudecast.arrays import Ints
from crudecast.engine.model import Model
from crudecast.engine.record import Record
from crudecast.engine.schedule import RefitSpan, refit_spans
from crudecast.engine.task import Outcome, Task


@dataclass(eq=False)
class Node:
    """One model over one refit span of one series.

    Attributes:
        cutoffs: The rows to predict: all of the span's, if another model reads them.
        newest: Whether this is the model's last span, whose fit the record keeps.
        depth: The longest chain of models that wait for it.
    """

    record: Record
    model: Model
    span: RefitSpan
    cutoffs: Ints
    newest: bool
    depth: int

    def task(self) -> Task:
        """Cut what it may see, once those that it waits for are on the record."""
        return self.record.task(self.model, self.span, self.cutoffs)

    def file(self, outcome: Outcome) -> None:
        """Put its outcome on the record."""
        self.record.add(self.model, self.span, self.cutoffs, outcome)


def plan(
    record: Record, models: Sequence[Model], fit_only: Sequence[Model] = ()
) -> dict[Node, list[Node]]:
    """Work back from the cutoffs asked for to every fit needed, and what each waits for.

    Tasks that others wait for come first, so that no core idles. Then they go by date, since
    workers that began on one network together would each have to compile it.
    """
    family = (each for model in (*models, *fit_only) for each in model.family())
    needs = {each: each.needs().values() for each in family}
    upstream_first = list(TopologicalSorter(needs).static_order())
    last = int(record.cutoffs[-1])
    wanted = dict.fromkeys(fit_only, last) | dict.fromkeys(models, int(record.cutoffs[0]))
    depths = dict.fromkeys(upstream_first, 0)
    nodes: dict[Model, list[Node]] = {model: [] for model in upstream_first}
    for model in reversed(upstream_first):
        reach, depth = model.reach(record.job), depths[model]
        first = wanted.get(model, last + 1)
        if own := refit_spans(record.history, model.refit, reach.minimum - 1, first, last):
            record.spans[model] = range(own[0].first, last + 1)
            asked = record.cutoffs[: None if model in models else 0]
            rows = np.arange(own[0].first, last + 1) if depth else asked
            for span in own:
                cutoffs = rows[slice(*rows.searchsorted([span.first, span.last + 1]))]
                nodes[model].append(Node(record, model, span, cutoffs, span.last == last, depth))
            for name, need in model.needs_on(record.history).items():
                wanted[need] = min(wanted.get(need, last), reach.first_recorded(name, own[0].refit))
                depths[need] = max(depths[need], depth + 1)

    graph: dict[Node, list[Node]] = {node: [] for m in upstream_first for node in nodes[m]}
    for model in upstream_first:
        reach = model.reach(record.job)
        for name, need in model.needs_on(record.history).items():
            upstream = nodes[need]
            ends = np.array([node.span.last for node in upstream])
            for node in nodes[model]:
                first = reach.first_recorded(name, node.span.refit)
                low, high = ends.searchsorted([first, node.span.last])
                graph[node] += upstream[low : high + 1]
    return {node: graph[node] for node in sorted(graph, key=lambda n: (-n.depth, n.span.refit))}
