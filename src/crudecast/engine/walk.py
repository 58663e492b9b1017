"""The one loop through time. A backtest is a walk, and so is a forecast."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from crudecast.engine.cache import Cache
from crudecast.engine.executors import Workers
from crudecast.engine.model import Model
from crudecast.engine.record import Record
from crudecast.engine.schedule import RefitSpan, refit_spans
from crudecast.engine.task import Outcome, Task

Progress = Callable[[int, int], None]
"""Told how many tasks are finished, and how many there are."""


class Node(NamedTuple):
    """One model over one refit span of one series."""

    record: Record
    model: Model
    span: RefitSpan


def walk(
    records: Sequence[Record],
    models: Sequence[Model],
    workers: Workers,
    cache: Cache | None = None,
    progress: Progress | None = None,
    fit_only: Sequence[Model] = (),
) -> None:
    """Fill each series' record with the models' forecasts at its cutoffs.

    Args:
        fit_only: Further models to fit for the last cutoff, so that ``Record.latest`` can ask them.
    """
    graph = {n: waits for each in records for n, waits in plan(each, models, fit_only).items()}
    needed = {need for needs in _needs([*models, *fit_only]).values() for need in needs}
    order = TopologicalSorter(graph)
    order.prepare()
    ready: deque[Node] = deque()
    running: dict[Future, tuple[Node, Task]] = {}
    finished = 0

    def task_of(node: Node) -> Task:
        record, model, span = node
        cutoffs = np.arange(span.first, span.last + 1)
        if model not in needed:
            cutoffs = np.intersect1d(
                cutoffs, record.cutoffs[: None if model in models else 0], True
            )
        task = record.task(model, span, cutoffs)
        if cache:
            task.recall(cache, with_fit=span.last == record.spans[model][-1])
        return task

    def finish(node: Node, task: Task, outcome: Outcome) -> None:
        nonlocal finished
        node.record.add(node.model, node.span, task, outcome)
        order.done(node)
        finished += 1
        if progress:
            progress(finished, len(graph))

    with workers:
        while order.is_active():
            ready.extend(order.get_ready())
            if ready and len(running) < workers.capacity:
                node = ready.popleft()
                task = task_of(node)
                if task.fit and task.finished:
                    finish(node, task, Outcome(task.fit, task.rows))
                else:
                    running[workers.submit(task, len(graph) - finished)] = node, task
                done = {future for future in running if future.done()}
            else:
                done = wait(running, return_when=FIRST_COMPLETED).done
            for future in done:
                node, task = running.pop(future)
                if cache:
                    task.remember(cache, future.result())
                finish(node, task, future.result())
    if cache:
        cache.trim()


def plan(
    record: Record, models: Sequence[Model], fit_only: Sequence[Model] = ()
) -> dict[Node, list[Node]]:
    """Work back from the cutoffs asked for to every fit needed, and what each waits for."""
    upstream_first = list(TopologicalSorter(_needs([*models, *fit_only])).static_order())
    last = int(record.cutoffs[-1])
    wanted = dict.fromkeys(fit_only, last) | dict.fromkeys(models, int(record.cutoffs[0]))
    nodes: dict[Model, list[Node]] = {model: [] for model in upstream_first}
    for model in reversed(upstream_first):
        reach = model.reach(record.job)
        first = wanted.get(model, last + 1)
        if own := refit_spans(record.history, model.refit, reach.minimum - 1, first, last):
            nodes[model] = [Node(record, model, span) for span in own]
            record.spans[model] = range(own[0].first, last + 1)
            for name, need in model.needs_on(record.history).items():
                wanted[need] = min(wanted.get(need, last), reach.first_recorded(name, own[0].refit))

    graph: dict[Node, list[Node]] = {node: [] for m in upstream_first for node in nodes[m]}
    for model in upstream_first:
        reach = model.reach(record.job)
        for name, need in model.needs_on(record.history).items():
            ends = np.array([node.span.last for node in nodes[need]])
            for node in nodes[model]:
                first = reach.first_recorded(name, node.span.refit)
                low, high = ends.searchsorted([first, node.span.last])
                graph[node] += nodes[need][low : high + 1]
    return graph


def _needs(models: Iterable[Model]) -> dict[Model, list[Model]]:
    return {each: list(each.needs().values()) for model in models for each in model.family()}
