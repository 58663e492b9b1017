"""The graph of input subsets, of which only a small part is ever listed.

A node is a sorted tuple of inputs, each repeated by its degree: ``(0, 0, 3)`` is the second kernel
of input 0 times the first of input 3, and ``()`` is the root.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crudecast.arrays import Bools, Floats, Ints
from crudecast.learners.hierarchy.settings import HierarchySettings

Node = tuple[int, ...]


def sources(nodes: Sequence[Node], inputs: Iterable[int], top_degree: int) -> list[Node]:
    """List the nodes outside an ancestor-closed set whose parents all lie inside it."""
    inside = set(nodes)
    # Appending only inputs that keep the tuple sorted reaches each child from one parent.
    children = (
        (*node, column)
        for column in inputs
        for node in nodes
        if not node or (column >= node[-1] and node.count(column) < top_degree)
    )
    return [
        child for child in children if child not in inside and inside.issuperset(_parents(child))
    ]


def as_degrees(nodes: Sequence[Node], inputs: int) -> Ints:
    """Write nodes as each input's degree, shaped (nodes, inputs)."""
    return np.array([np.bincount(node, minlength=inputs) for node in nodes])


def as_nodes(degrees: Ints) -> list[Node]:
    """Undo ``as_degrees``."""
    columns = np.arange(degrees.shape[1])
    return [tuple(columns.repeat(row).tolist()) for row in degrees]


def ancestry(degrees: Ints) -> Bools:
    """Mark [v, w] where v is an ancestor of w, or w itself."""
    return np.all(degrees[:, None] <= degrees, axis=2)


def node_costs(nodes: Sequence[Node], settings: HierarchySettings) -> Floats:
    """Give each node's weight d_v in the norm."""
    costs = [settings.depth_cost ** len(node) if node else settings.root_cost for node in nodes]
    return np.array(costs, dtype=float)


def _parents(node: Node) -> Iterator[Node]:
    return (node[:place] + node[place + 1 :] for place in range(len(node)))
