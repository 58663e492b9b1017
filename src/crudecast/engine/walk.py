"""The one loop through time. A backtest is a walk, and so is a forecast."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from queue import SimpleQueue

from crudecast.engine.archive import Archive
from crudecast.engine.cache import Cache
from crudecast.engine.executors import LONGEST_BATCH_SECONDS, Workers, run_batch
from crudecast.engine.model import Fit, Model
from crudecast.engine.plan import Node, plan
from crudecast.engine.record import Record
from crudecast.engine.task import Outcome, Task

Progress = Callable[[int, int], None]
"""Told how many tasks are finished, and how many there are."""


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
    plans = {record: plan(record, models, fit_only) for record in records}
    archives = {record: Archive(cache, record, list(own)) for record, own in plans.items()}
    graph = {node: waits for own in plans.values() for node, waits in own.items()}
    turns = {node: (-node.depth, turn) for turn, node in enumerate(graph)}
    order = TopologicalSorter(graph)
    order.prepare()
    ready: list[tuple[tuple[int, int], Node]] = []
    running: dict[Future, dict[Node, Task]] = {}
    done: SimpleQueue[Future] = SimpleQueue()
    finished: set[Node] = set()

    def finish(node: Node, outcome: Outcome) -> None:
        node.file(outcome)
        archives[node.record].add(node, outcome)
        finished.add(node)
        if progress:
            progress(len(finished), len(graph))

    def next_batch() -> dict[Node, Task]:
        """Finish the ready tasks that the cache can answer, until the others fill a batch."""
        batch: dict[Node, Task] = {}
        filled = 0.0
        while ready:
            share = workers.share(ready[0][1].model, len(graph) - len(finished))
            if batch and filled + share > 1 and not _share_work(next(reversed(batch)), ready[0][1]):
                break
            _, node = heappop(ready)
            if found := archives[node.record].recall(node):
                finish(node, found)
            if node in finished:
                order.done(node)
                continue
            task = node.task()
            if cache and (found := task.recall(cache, with_fit=node.newest)):
                finish(node, found)
                order.done(node)
            else:
                batch[node], filled = task, filled + share
        return batch

    with workers:
        unknown = [record for record in records if archives[record].is_empty]
        for record, outcomes in workers.for_each(_begin, unknown, models, fit_only):
            for node, outcome in zip(plans[record], outcomes, strict=False):
                if cache and node.newest:  # The archive keeps the others.
                    node.task().remember(cache, outcome)
                finish(node, outcome)
        while order.is_active():
            for node in order.get_ready():
                heappush(ready, (turns[node], node))
            if ready and len(running) < workers.capacity and done.empty():
                if batch := next_batch():
                    future = workers.submit(list(batch.values()), len(graph) - len(finished))
                    running[future] = batch
                    future.add_done_callback(done.put)
            else:
                batch = running.pop(future := done.get())
                outcomes = workers.outcomes(list(batch.values()), future)
                for (node, task), outcome in zip(batch.items(), outcomes, strict=True):
                    if cache:
                        task.remember(cache, outcome)
                    finish(node, outcome)
                    order.done(node)
    if cache:
        cache.trim()


def _begin(record: Record, models: Sequence[Model], fit_only: Sequence[Model]) -> list[Outcome]:
    """Run a series' first tasks on one worker: all of them, unless they take long."""
    outcomes, deadline = [], time.monotonic() + LONGEST_BATCH_SECONDS
    for node in plan(record, models, fit_only):
        [outcome], _ = run_batch([node.task()])
        node.file(outcome)
        outcomes.append(
            outcome if node.newest else outcome._replace(fit=Fit(notes=outcome.fit.notes))
        )
        if time.monotonic() > deadline:
            break
    return outcomes


def _share_work(one: Node, other: Node) -> bool:
    same_rows, work = one.record is other.record and one.span == other.span, one.model.shared_work
    return same_rows and work is not None and work == other.model.shared_work
