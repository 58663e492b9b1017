"""The one loop through time. A backtest is a walk, and so is a forecast."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from queue import SimpleQueue

from crudecast.engine.archive import Archive
from crudecast.engine.cache import Cache
from crudecast.engine.executors import Workers
from crudecast.engine.model import Model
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
    graph: dict[Node, list[Node]] = {}
    turns: dict[Node, tuple[int, int]] = {}
    archives = {}
    for record in records:
        graph |= (own := plan(record, models, fit_only))
        archives[record] = Archive(cache, record, list(own))
        # Tasks that others wait for go first, so that no core idles. Then they go by date, since
        # workers that began on one network together would each have to compile it.
        for node in sorted(own, key=lambda node: node.span.refit):
            turns[node] = -node.depth, len(turns)
    order = TopologicalSorter(graph)
    order.prepare()
    ready: list[tuple[tuple[int, int], Node]] = []
    running: dict[Future, dict[Node, Task]] = {}
    done: SimpleQueue[Future] = SimpleQueue()
    finished = 0

    def finish(node: Node, outcome: Outcome) -> None:
        nonlocal finished
        node.record.add(node.model, node.span, node.cutoffs, outcome)
        archives[node.record].add(node, outcome)
        order.done(node)
        finished += 1
        if progress:
            progress(finished, len(graph))

    def next_batch() -> dict[Node, Task]:
        """Finish the ready tasks that the cache can answer, until the others fill a batch."""
        batch: dict[Node, Task] = {}
        filled = 0.0
        while ready:
            share = workers.share(ready[0][1].model, len(graph) - finished)
            if batch and filled + share > 1 and not _share_work(next(reversed(batch)), ready[0][1]):
                break
            _, node = heappop(ready)
            if found := archives[node.record].recall(node):
                finish(node, found)
                continue
            task = node.record.task(node.model, node.span, node.cutoffs)
            if cache and (found := task.recall(cache, with_fit=node.newest)):
                finish(node, found)
            else:
                batch[node], filled = task, filled + share
        return batch

    with workers:
        while order.is_active():
            for node in order.get_ready():
                heappush(ready, (turns[node], node))
            if ready and len(running) < workers.capacity and done.empty():
                if batch := next_batch():
                    future = workers.submit(list(batch.values()), len(graph) - finished)
                    running[future] = batch
                    future.add_done_callback(done.put)
            else:
                batch = running.pop(future := done.get())
                outcomes = workers.outcomes(list(batch.values()), future)
                for (node, task), outcome in zip(batch.items(), outcomes, strict=True):
                    if cache:
                        task.remember(cache, outcome)
                    finish(node, outcome)
    if cache:
        cache.trim()


def _share_work(one: Node, other: Node) -> bool:
    same_rows, work = one.record is other.record and one.span == other.span, one.model.shared_work
    return same_rows and work is not None and work == other.model.shared_work
