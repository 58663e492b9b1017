"""A fitted hierarchy: its predictions, its certificate and what it selected."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crudecast.arrays import Bools, Floats, Ints
from crudecast.learners.hierarchy.graph import Node, as_nodes
from crudecast.learners.hierarchy.kernels import NodeKernels
from crudecast.learners.hierarchy.settings import HierarchySettings
from crudecast.learners.scaling import check_new_rows

# How many kernel values a prediction holds at once.
_BATCH = 2**20


@dataclass(frozen=True)
class HierarchyFit:
    """The result of ``fit_hierarchy``.

    Attributes:
        penalty: The penalty that was used.
        objective: Its value for the standardised target; predicting the mean scores 0.5.
        gap: The optimum over the whole graph lies between ``objective - gap`` and ``objective``.
        certified: Whether the gap is within the tolerance.
        nodes: Each input's degree in each node searched, shaped (nodes, inputs); the root is first.
        importance: The root mean square of each node's part of the fitted values, as a share of
            the target's standard deviation. Nodes that only complete the proof have next to none.
        shares: Each node's share of the norm, from which a warm start goes on.
        needed: The nodes that a warm start keeps.
        zeta: The weight of each node's kernel.
        alpha: The weight of each training row, in the target's units.
        intercept: In the target's units.
        x: The standardised training inputs.
        centre: The mean of each input.
        scale: The standard deviation of each input.
        settings: Those that it was fitted with.
    """

    penalty: float
    objective: float
    gap: float
    certified: bool
    nodes: Ints
    importance: Floats
    shares: Floats
    needed: Bools
    zeta: Floats
    alpha: Floats
    intercept: float
    x: Floats
    centre: Floats
    scale: Floats
    settings: HierarchySettings

    def predict(self, x: Floats) -> Floats:
        """Predict the target, in its own units, for inputs shaped (rows, inputs)."""
        check_new_rows(x, len(self.centre))
        points = (x - self.centre) / self.scale
        kernels, sums = self._kernels, np.empty(len(points))
        batch = _BATCH // (kernels.rows.size + 1) + 1
        for start in range(0, len(points), batch):
            values = kernels.at(points[start : start + batch, kernels.columns, None])
            sums[start : start + batch] = values @ self.alpha @ self.zeta
        return self.intercept + sums

    def selected(self, least: float = 0.01) -> dict[Node, float]:
        """Map the nodes whose importance is at least ``least`` to it, the greatest first.

        A node is a tuple of columns: ``(2,)`` is a main effect and ``(2, 5)`` an interaction. With
        the polynomial kernel, a column is repeated by its power.
        """
        order = np.argsort(-self.importance, kind="stable")
        order = order[self.importance[order] >= least]
        return dict(zip(as_nodes(self.nodes[order]), self.importance[order].tolist(), strict=True))

    @cached_property
    def _kernels(self) -> NodeKernels:
        return NodeKernels(self.nodes, self.x, self.settings)
