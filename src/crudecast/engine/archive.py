"""A walk's past spans as one cache entry, so that the next walk need not recall each task."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crudecast.engine.cache import Cache
from crudecast.engine.keys import cacheable, digests, subject
from crudecast.engine.model import Fit, Model
from crudecast.engine.plan import Node
from crudecast.engine.record import Record
from crudecast.engine.task import Outcome


class Archive:
    """The rows and notes of one series' models, but for each one's newest span.

    No row depends on later data, or on where its walk began. So the entry holds for as long as the
    series still begins with the rows that it was made from, whatever has been added since.
    """

    def __init__(self, cache: Cache | None, record: Record, nodes: Sequence[Node]) -> None:
        self._record, self._left = record, len(nodes)
        self._past: dict[Model, list[Node]] = defaultdict(list)
        for node in nodes:
            if not node.newest:
                self._past[node.model].append(node)
        self._cache = cache if self._past and all(map(cacheable, self._past)) else None
        self._known: dict[Node, Outcome] = {}
        self._notes: dict[Node, list[str]] = {}
        self._grown = False
        if self._cache:
            history = record.history
            self._key = subject((list(self._past), record.job, history.name), history).hex()
            self._read(self._cache)

    @property
    def is_empty(self) -> bool:
        """Whether it has none of the spans."""
        return not self._known

    def recall(self, node: Node) -> Outcome | None:
        """Give a span's outcome, if the entry has all its cutoffs. Its fit holds only notes."""
        return self._known.get(node)

    def add(self, node: Node, outcome: Outcome) -> None:
        """Hear of a finished span. After the last, write the entry if it lacked any."""
        self._notes[node] = outcome.fit.notes
        if self._known.pop(node, None) is None and not node.newest:
            self._grown = True
        self._left -= 1
        if outcome.failures:  # A failure is tried again, and later models may then differ too.
            self._cache = None
        if self._cache and self._grown and not self._left:
            self._write(self._cache)

    def _read(self, cache: Cache) -> None:
        length, digest, parts = cache.load(self._key) or (0, "", [])
        if not 0 < length <= len(self._record.history) or digest != self._digest(length):
            return
        for nodes, (cutoffs, rows, notes) in zip(self._past.values(), parts, strict=True):
            for node in nodes:
                first = cutoffs.searchsorted(node.cutoffs[0]) if len(node.cutoffs) else 0
                own, refit = slice(first, first + len(node.cutoffs)), str(node.span.refit)
                if refit in notes and np.array_equal(cutoffs[own], node.cutoffs):
                    self._known[node] = Outcome(Fit(notes=notes[refit]), rows[own])

    def _write(self, cache: Cache) -> None:
        parts = []
        for model, nodes in self._past.items():
            cutoffs = np.concatenate([node.cutoffs for node in nodes])
            notes = {str(node.span.refit): self._notes[node] for node in nodes}
            parts.append([cutoffs, self._record.rows(model, cutoffs), notes])
        length = 1 + max(nodes[-1].span.last for nodes in self._past.values())
        cache.store(self._key, [length, self._digest(length), parts])

    def _digest(self, length: int) -> str:
        return digests(b"", self._record.history.rows(0, length), length - 1)[0].hex()
